"""Text for tables that remembers what it came from, so that the report can link and filter it."""

import math
from collections.abc import Sequence
from typing import Self

from srpl.report.judged import Judged
from srpl.report.results import Cell, Measure, summarise
from srpl.report.scores import final
from srpl.report.statistics import Difference
from srpl.report.tables import mean_and_sd, with_interval
from srpl.report.verdict_rules import Verdict


class Entry(str):
    """In Markdown and LaTeX it is plain text, with its notes in brackets."""

    main: str
    cells: Sequence[Cell]  # whose runs lie behind it
    notes: Sequence[str]
    verdict: bool  # whether `main` is one
    items: Sequence[str]  # what `main` joins, to be shown one below the other
    parts: Sequence[list[str]]  # a table that breaks its row down

    def __new__(
        cls,
        main: str,
        cells: Sequence[Cell] = (),
        notes: Sequence[str] = (),
        *,
        verdict: bool = False,
        items: Sequence[str] = (),
        parts: Sequence[list[str]] = (),
    ) -> Self:
        entry = super().__new__(cls, f"{main} ({'; '.join(notes)})" if notes else main)
        entry.main, entry.cells, entry.notes = str(main), cells, notes
        entry.verdict, entry.items, entry.parts = verdict, items, parts
        return entry


def mean_entry(cell: Cell, measure: Measure | str, counted: bool = True) -> Entry:
    """Mean ± sd of a measure or a final metric. It says if seeds are missing."""
    measure = final(cell, measure) if isinstance(measure, str) else measure
    found = summarise(measure.values)
    notes = [f"n={found['seeds']}"] * (counted and 0 < found["seeds"] < len(cell.planned))
    text = mean_and_sd(found["mean"], found["sd"], measure.decimals)
    return Entry("diverged" if cell.diverged and not cell.runs else text, [cell], notes)


def interval_entry(found: Difference | None, decimals: int, cells: Sequence[Cell] = ()) -> Entry:
    return Entry(with_interval(found.estimate, *found.interval(), decimals) if found else "", cells)


def verdict_entry(found: Judged | Verdict) -> Entry:
    judged = found if isinstance(found, Judged) else Judged(verdict=found, cells=[])
    return Entry(judged.verdict.label, judged.cells, judged.notes, verdict=True)


def p_text(p: float) -> str:
    """Rounding never carries it across the level that decides a verdict."""
    if 0.0495 <= p < 0.05:
        return "< 0.05"
    return "" if math.isnan(p) else "< 0.001" if p < 0.001 else f"{p:.2g}"


def size_text(effect_size: float) -> str:
    return "" if math.isnan(effect_size) else f"{effect_size:+z.1f}"


def interval_columns(found: Difference | None, name: str = "difference") -> dict[str, float]:
    """For a CSV."""
    if not found:
        return {}
    low, high = found.interval()
    return {name: found.estimate, "low_95": low, "high_95": high, "p": found.p}
