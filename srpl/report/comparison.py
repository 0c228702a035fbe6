"""Any set of runs as a table, as curves and as return against cost, each set against others."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import pandas as pd

from srpl.report import curves, frontier
from srpl.report.entries import interval_columns, interval_entry, mean_entry, p_text, size_text
from srpl.report.gains import difference
from srpl.report.metrics import HEADINGS, metrics_of
from srpl.report.results import Cell, Results, summarise
from srpl.report.statistics import Difference, Sample, effect_size, holm
from srpl.report.tables import write_table
from srpl.report.verdict_rules import MIN_SEEDS

COLUMNS = [
    *("env", "method", "metric", "mean", "sd", "seeds", "difference", "low_95", "high_95", "p"),
    *("against", "effect_size", "p_holm"),
]
HEADER = [
    *("Task", "Method", "Metric", "Mean ± sd", "Seeds"),
    *("Against", "Difference (95% interval)", "Effect size", "Holm's p"),
]
NOTE = (
    f"Sample sd over seeds. A difference needs {MIN_SEEDS} seeds on each side, and has Welch's "
    "interval. Its effect size is in units of the two series' sd. Holm's p corrects for every "
    "difference in this table."
)


class Line(NamedTuple):
    cell: Cell
    against: Cell | None
    metric: str
    gap: Difference | None


def write(results: Results) -> None:
    lines = list(_lines(results))
    adjusted = iter(holm([line.gap.p for line in lines if line.gap]))
    records = [_record(line) | ({"p_holm": next(adjusted)} if line.gap else {}) for line in lines]
    numbers = pd.DataFrame(records, columns=COLUMNS)
    rows = [_row(*both) for both in zip(lines, numbers.itertuples(), strict=True)]
    write_table(results, numbers, [HEADER, *rows], NOTE)
    curves.write(results.part(f"{results.target.name}-curves"))
    frontier.write(results.part(f"{results.target.name}-tradeoff"))


def _lines(results: Results) -> Iterator[Line]:
    """A series that is set against several others has lines for each."""
    for cell in results.cells:
        references: list[Cell | None] = [*_references(results, cell)]
        for against in references or [None]:
            for metric in metrics_of(cell.series.env):
                gap = None
                if against and min(len(cell.runs), len(against.runs)) >= MIN_SEEDS:
                    gap = difference(cell, against, metric)
                yield Line(cell, against, metric, gap)


def _references(results: Results, cell: Cell) -> list[Cell]:
    """Those that the target names, or else an SR variant's own baseline."""
    ours = cell.series
    if named := results.target.comparisons:
        return [results.library.cell(other) for one, other in named if one == ours]
    shared = {key: value for key, value in ours.changes.items() if not key.startswith("s2c.")}
    wanted = ours.env, ours.algo, False, shared
    return [
        other
        for other in results.cells
        if ours.srpl
        and (other.series.env, other.series.algo, other.series.srpl, other.series.changes) == wanted
    ]


def _record(line: Line) -> dict[str, Any]:
    cell, against, metric, gap = line
    record: dict[str, Any] = {"env": cell.series.env, "method": cell.series.name, "metric": metric}
    record |= summarise(cell.final(metric)) | interval_columns(gap)
    if against:
        record["against"] = against.series.name
    if against and gap:
        record["effect_size"] = effect_size(*(Sample.of(c.final(metric)) for c in (cell, against)))
    return record


def _row(line: Line, record: Any) -> list[str]:
    cell, against, metric, gap = line
    return [
        cell.series.env,
        cell.series.name,
        HEADINGS[metric],
        mean_entry(cell, metric, counted=False),
        str(len(cell.runs)),
        against.series.name if against else "",
        interval_entry(gap, metrics_of(cell.series.env)[metric]),
        size_text(record.effect_size),
        p_text(record.p_holm),
    ]
