"""Table 1: a performance and a cost metric for each task and method."""

import pandas as pd

from srpl.report import effects
from srpl.report.entries import mean_entry
from srpl.report.metrics import HEADINGS, metrics_of
from srpl.report.results import Results, summarise
from srpl.report.tables import write_table


def write(results: Results) -> None:
    effects.write(results)
    records, shown = [], {}
    for cell in results.cells:
        env, method = cell.series.env, cell.series.method
        for metric in metrics_of(env):
            summary = summarise(cell.final(metric))
            records.append({"env": env, "method": method, "metric": metric, **summary})
            shown[method, f"{env} {HEADINGS[metric]}"] = mean_entry(cell, metric)
    methods, columns = (dict.fromkeys(names) for names in zip(*shown, strict=True))
    rows = [[method, *(shown[method, column] for column in columns)] for method in methods]
    note = (
        f"Mean ± sample sd over {len(results.request.seeds)} seed(s). Return and success rate are "
        "from the last training episodes; failures and costs cover all of training."
    )
    write_table(results, pd.DataFrame(records), [["Method", *columns], *rows], note)
