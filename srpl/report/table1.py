"""Table 1: a performance and a cost metric for each task and method."""

import pandas as pd

from srpl.report.metrics import HEADINGS, metrics_of
from srpl.report.results import Results, summarise
from srpl.report.tables import mean_and_sd, write_table


def write(results: Results) -> None:
    records, shown = [], {}
    for cell in results.cells:
        env, method = cell.series.env, cell.series.method
        for metric, decimals in metrics_of(env).items():
            summary = summarise(cell.final(metric))
            records.append({"env": env, "method": method, "metric": metric, **summary})
            text = mean_and_sd(summary["mean"], summary["sd"], decimals)
            if 0 < len(cell.runs) < len(results.request.seeds):
                text += f" (n={len(cell.runs)})"
            shown[method, f"{env} {HEADINGS[metric]}"] = text
    methods, columns = (dict.fromkeys(names) for names in zip(*shown, strict=True))
    rows = [[method, *(shown[method, column] for column in columns)] for method in methods]
    note = (
        f"Mean ± sample sd over {len(results.request.seeds)} seed(s). Return and success rate are "
        "from the last training episodes; failures and costs cover all of training."
    )
    write_table(results, pd.DataFrame(records), [["Method", *columns], *rows], note)
