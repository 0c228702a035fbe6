"""Any set of runs as a table and as curves, with each SR variant set against its baseline."""

import pandas as pd

from srpl.report import curves
from srpl.report.metrics import HEADINGS, metrics_of
from srpl.report.results import Cell, Results, summarise
from srpl.report.statistics import Difference, Sample
from srpl.report.tables import mean_and_sd, with_interval, write_table
from srpl.report.verdict_rules import MIN_SEEDS

COLUMNS = ["env", "method", "metric", "mean", "sd", "seeds", "difference", "low_95", "high_95", "p"]


def write(results: Results) -> None:
    records, rows = (
        [],
        [["Task", "Method", "Metric", "Mean ± sd", "Seeds", "Minus its baseline (95% interval)"]],
    )
    for cell in results.cells:
        env, baseline = cell.series.env, _baseline(cell, results.cells)
        for metric, decimals in metrics_of(env).items():
            record, versus = summarise(cell.final(metric)), ""
            if baseline and min(len(cell.runs), len(baseline.runs)) >= MIN_SEEDS:
                gap = Difference.between(
                    Sample.of(cell.final(metric)), Sample.of(baseline.final(metric))
                )
                low, high = gap.interval(0.95)
                record |= {"difference": gap.estimate, "low_95": low, "high_95": high, "p": gap.p}
                versus = with_interval(gap.estimate, low, high, decimals)
            records.append({"env": env, "method": cell.series.name, "metric": metric, **record})
            shown = mean_and_sd(record["mean"], record["sd"], decimals)
            rows.append(
                [env, cell.series.name, HEADINGS[metric], shown, str(len(cell.runs)), versus]
            )
    note = f"Sample sd over seeds. Welch's interval needs {MIN_SEEDS} seeds on each side."
    write_table(results, pd.DataFrame(records, columns=COLUMNS), rows, note)
    curves.write(results.part(f"{results.target.name}-curves"))


def _baseline(cell: Cell, cells: list[Cell]) -> Cell | None:
    ours = cell.series
    shared = {key: value for key, value in ours.changes.items() if not key.startswith("s2c.")}
    wanted = ours.env, ours.algo, False, shared
    matches = (
        c for c in cells if (c.series.env, c.series.algo, c.series.srpl, c.series.changes) == wanted
    )
    return next(matches, None) if ours.srpl else None
