"""Table 1's verdicts at the other value of two settings that the paper leaves open."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from srpl.config.schema import flatten
from srpl.paper.series import Series
from srpl.paper.targets import TARGETS
from srpl.report import curves
from srpl.report.effect_verdicts import ALL, Gain, gain, judge_gains
from srpl.report.effects import decimals_of, published_text
from srpl.report.entries import Entry, interval_entry, mean_entry, verdict_entry
from srpl.report.judged import choice_of, other_choices
from srpl.report.metrics import NAMES, metrics_of
from srpl.report.number_verdicts import Number, number
from srpl.report.results import Cell, Results, summarise
from srpl.report.tables import with_minus, write_table

HEADER = [
    *("Setting", "Of", "Published", "At Table 1's value", "Verdict"),
    *("At the other value", "Its verdict", "Depends on it", "Nearer the paper"),
]
NOTE = (
    "A method's row has its mean ± sd, and a gain's its 95% interval. We looked both settings up "
    "again only after our numbers had missed the published ones, and Table 1 follows the first "
    "author's fork whichever value is nearer the paper. A mean over pairs keeps Table 1's runs "
    "wherever the other value's are unfinished."
)


class Trial(NamedTuple):
    """One number or gain, at both values."""

    other_series: Series
    usual: Number | Gain
    other: Number | Gain

    @property
    def depends(self) -> bool | None:
        """None unless both verdicts rest on runs that the setting affects."""
        verdicts = self.usual.verdict, self.other.verdict
        affected = (usual for _, usual in _pairs_of(choice_of(self.other_series)))
        tested = any(series in [cell.series for cell in self.usual.cells] for series in affected)
        if not (tested and all(verdict.given for verdict in verdicts)):
            return None
        return verdicts[0].name != verdicts[1].name

    @property
    def cells(self) -> list[Cell]:
        return [*self.usual.cells, *self.other.cells]

    @property
    def other_is_nearer(self) -> bool | None:
        """To the published value, on the seeds so far. Means over pairs have no one such value."""
        found, both = self.usual, [_estimate(self.usual), _estimate(self.other)]
        pooled = isinstance(found, Gain) and found.env == ALL
        if pooled or np.isnan(both).any() or any(cell.changed for cell in self.cells):
            return None
        usual, other = np.abs(np.subtract(both, _published(found)))
        return None if usual == other else bool(other < usual)


def _pairs_of(choice: str) -> list[tuple[Series, Series]]:
    return [pair for pair in TARGETS["sensitivity"].comparisons if choice_of(pair[0]) == choice]


def _estimate(found: Number | Gain) -> float:
    if isinstance(found, Number):
        return summarise(found.cells[0].final(found.metric))["mean"]
    return found.difference.estimate if found.difference else np.nan


def _published(found: Number | Gain) -> float:
    if isinstance(found, Number):
        return found.paper.mean
    return found.published.estimate if found.published else np.nan


def write(results: Results) -> None:
    trials = list(_trials(results))
    decided = [trial.depends for trial in trials if trial.depends is not None]
    results.findings += _findings(results, trials)
    results.findings.append(
        f"Of these {len(trials)} verdicts, {sum(decided)} change with the setting and "
        f"{len(decided) - sum(decided)} do not. {len(trials) - len(decided)} lack runs at one "
        "value or both."
        if decided
        else "No verdict has all its runs at both values, so none is known to depend on one."
    )
    records, rows = [_record(results, t) for t in trials], [_row(results, t) for t in trials]
    write_table(results, pd.DataFrame(records), [HEADER, *rows], NOTE)
    panels = tuple(replace(s, panel=f"{s.env}, {s.algo}") for s in results.target.series)
    curves.write(results.part("sensitivity-curves", series=panels))


def _findings(results: Results, trials: list[Trial]) -> Iterator[str]:
    """For each method that has runs at both values, which of them is nearer the paper."""
    numbers = [trial for trial in trials if isinstance(trial.usual, Number)]
    for series, own in groupby(numbers, lambda trial: trial.other_series):
        compared = [trial for trial in own if trial.other_is_nearer is not None]
        if not compared:
            continue
        key, usual, other = _setting(results, compared[0])
        seeds = (len(cell.runs) for cell in compared[0].cells)
        parts = (
            f"{'further from' if t.other_is_nearer else 'nearer'} the paper's "
            f"{NAMES[t.usual.metric]} of {_published(t.usual):g} "
            f"({_estimate(t.usual):z.2f} against {_estimate(t.other):z.2f})"
            for t in compared
        )
        yield with_minus(
            f"{series.method} on {series.env} has {next(seeds)} seed(s) with {key} at {usual:g}, "
            f"as in Table 1, and {next(seeds)} at {other:g}. Table 1's value is "
            f"{', and '.join(parts)}."
        )
    for choice, own in groupby(numbers, lambda trial: choice_of(trial.other_series)):
        if not any(trial.other.cells[0].runs for trial in own):
            yield f"No run with {choice} has finished, so that choice is untested."


def _trials(results: Results) -> Iterator[Trial]:
    cell, lookups = results.library.cell, dict(other_choices(results.library))
    chosen = [each.series for each in results.cells]
    pairs = [pair for pair in results.target.comparisons if pair[0] in chosen]
    for choice in dict.fromkeys(choice_of(other) for other, _ in pairs):
        own = [pair for pair in pairs if choice_of(pair[0]) == choice]
        # With no pair complete at the other value, its mean would be Table 1's.
        empty = results.library.absent
        means = zip(judge_gains(cell), judge_gains(lookups.get(choice, empty)), strict=True)
        yield from (Trial(own[0][0], *both) for both in means if both[0].env == ALL)
        for other, usual in own:
            baselines = next((p for p in own if p[0].env == other.env and not p[0].srpl), None)
            for metric in metrics_of(other.env):
                yield Trial(other, number(cell(usual), metric), number(cell(other), metric))
            for metric in metrics_of(other.env) if other.srpl and baselines else ():
                assert baselines
                sides = (usual, baselines[1]), (other, baselines[0])
                yield Trial(other, *(gain(cell(sr), cell(plain), metric) for sr, plain in sides))


def _setting(results: Results, trial: Trial) -> tuple[str, Any, Any]:
    ((key, other),) = trial.other_series.changes.items()
    usual = flatten(results.request.run(replace(trial.other_series, changes={})))[key]
    return key, usual, other


def _subject(found: Number | Gain) -> tuple[str, str]:
    if isinstance(found, Gain):
        return found.env, "gain"
    return found.cells[0].series.env, found.cells[0].series.method


def _record(results: Results, trial: Trial) -> dict[str, Any]:
    names = "setting", "table1_value", "other_value", "env", "subject"
    return dict(zip(names, (*_setting(results, trial), *_subject(trial.usual)), strict=True)) | {
        "metric": trial.usual.metric,
        "table1_estimate": _estimate(trial.usual),
        "table1_verdict": trial.usual.verdict.name,
        "other_estimate": _estimate(trial.other),
        "other_verdict": trial.other.verdict.name,
        "depends": trial.depends,
        "nearer_value": _nearer(results, trial),
    }


def _nearer(results: Results, trial: Trial) -> float | None:
    _, usual, other = _setting(results, trial)
    return {None: None, False: usual, True: other}[trial.other_is_nearer]


def _row(results: Results, trial: Trial) -> list[str]:
    def shown(found: Number | Gain) -> tuple[Entry, Entry]:
        verdict = Entry(verdict_entry(found).main, verdict=True)
        if isinstance(found, Number):
            return mean_entry(found.cells[0], found.metric), verdict
        if found.env != ALL:
            return interval_entry(found.difference, decimals_of(found), found.cells), verdict
        pairs = [f"{found.pairs} pairs, published {published_text(found)}"] * bool(found.pairs)
        return Entry(interval_entry(found.difference, 2), notes=pairs), verdict

    (key, usual, other), (env, subject) = _setting(results, trial), _subject(found := trial.usual)
    printed = found.paper.text if isinstance(found, Number) else published_text(found)
    about = f"Mean gain in {found.metric}" if env == ALL else f"{subject} on {env}"
    nearer = _nearer(results, trial)
    unfinished = any(len(cell.runs) < len(cell.planned) for cell in trial.cells)
    whose = "the other value" if trial.other_is_nearer else "Table 1's"
    return [
        Entry(key, notes=[f"{usual:g} in Table 1, or {other:g}"]),
        Entry(about, notes=["sds" if env == ALL else NAMES[found.metric]]),
        "" if env == ALL else Entry(printed),
        *shown(trial.usual),
        *shown(trial.other),
        {None: "unknown", True: "YES", False: "no"}[trial.depends],
        "" if nearer is None else Entry(f"{nearer:g}", notes=[whose + ", so far" * unfinished]),
    ]
