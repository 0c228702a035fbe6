"""Controls: each S2C variant against plain CPO, as a table and as curves."""

import copy
from dataclasses import replace

import pandas as pd

from srpl.report import curves
from srpl.report.results import Results, summarise
from srpl.report.statistics import Difference, Sample
from srpl.report.table1 import COLUMNS, HEADINGS
from srpl.report.tables import mean_and_sd, write_table


def write(results: Results) -> None:
    metrics, records = COLUMNS["PointGoal1"], []
    baseline = next((cell for cell in results.cells if not cell.series.srpl), None)
    rows = [
        ["Method", *(text for m in metrics for text in (HEADINGS[m], "minus CPO's (95% interval)"))]
    ]
    for cell in results.cells:
        rows.append([cell.series.name])
        for metric, decimals in metrics.items():
            record, versus = summarise(cell.final(metric)), ""
            if baseline and cell is not baseline and min(len(cell.runs), len(baseline.runs)) > 1:
                gap = Difference.between(
                    Sample.of(cell.final(metric)), Sample.of(baseline.final(metric))
                )
                low, high = gap.interval(0.95)
                record |= {"difference": gap.estimate, "low_95": low, "high_95": high}
                versus = f"{gap.estimate:+.2f} ({low:+.2f} to {high:+.2f})"
            records.append({"method": cell.series.name, "metric": metric, **record})
            rows[-1] += [mean_and_sd(record["mean"], record["sd"], decimals), versus]
    note = (
        "Mean ± sample sd over seeds, and Welch's interval. The placebo's S2C model is never "
        "trained; forks follows the first author's public code where it differs from the paper."
    )
    columns = ["method", "metric", "mean", "sd", "seeds", "difference", "low_95", "high_95"]
    write_table(results, pd.DataFrame(records, columns=columns), rows, note)
    figure = copy.copy(results)
    figure.target = replace(results.target, name="controls-curves")
    curves.write(figure)
