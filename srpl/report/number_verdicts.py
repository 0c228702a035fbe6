"""A verdict on each number in Tables 1 and 2."""

from dataclasses import dataclass

import pandas as pd

from srpl.paper.published import Published, published
from srpl.paper.targets import TARGETS
from srpl.report.gains import withheld
from srpl.report.judged import Judged, Lookup
from srpl.report.metrics import METRICS, metrics_of
from srpl.report.results import Cell
from srpl.report.statistics import Sample
from srpl.report.verdict_rules import difference_from, judge_number


@dataclass(kw_only=True)
class Number(Judged):
    """Its difference is ours minus the published one."""

    table: int
    sensor: str
    metric: str
    paper: Published


def judge_numbers(cell_of: Lookup) -> list[Number]:
    """Table 2's lidar rows are Table 1's runs, so they are judged there alone."""
    return [
        number(cell_of(series), metric, table)
        for table in (1, 2)
        for series in TARGETS[f"table{table}"].series
        if series.changes.get("sensor") != "lidar"
        for metric in metrics_of(series.env)
    ]


def number(cell: Cell, metric: str, table: int = 1) -> Number:
    series, values, gap = cell.series, cell.final(metric), None
    sensor = series.changes.get("sensor", "")
    paper = published(table)[series.env, sensor, series.method, metric]
    if not (verdict := withheld([cell])):
        verdict = judge_number(paper, values, _untrained(cell, metric))
        gap = difference_from(paper, Sample.of(values))
    return Number(
        verdict=verdict,
        cells=[cell],
        difference=gap,
        table=table,
        sensor=sensor,
        metric=metric,
        paper=paper,
    )


def _untrained(cell: Cell, metric: str) -> float:
    """The metric if every epoch had gone like the first, which comes before any update."""
    rows = pd.concat([log.iloc[:1] for log in cell.logs])
    rows[["steps", "total_cost"]] *= len(cell.logs[0])
    return METRICS[metric](rows).mean()
