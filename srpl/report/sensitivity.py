"""Table 1's verdicts at the other value of two settings that the paper leaves open."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import pandas as pd

from srpl.config.schema import flatten
from srpl.paper.series import Series
from srpl.report import curves
from srpl.report.effect_verdicts import ALL, Gain, gain, judge_gains
from srpl.report.effects import decimals_of, published_text
from srpl.report.entries import Entry, interval_entry, mean_entry, verdict_entry
from srpl.report.judged import choice_of, other_choices
from srpl.report.metrics import NAMES, metrics_of
from srpl.report.number_verdicts import Number, number
from srpl.report.results import Results, summarise
from srpl.report.tables import write_table

HEADER = [
    *("Setting", "Of", "Published", "At Table 1's value", "Verdict"),
    *("At the other value", "Its verdict", "Depends on it"),
]
NOTE = (
    "A method's row has its mean ± sd, and a gain's its 95% interval. We looked both settings up "
    "again only after our numbers had missed the published ones. A mean over pairs keeps Table 1's "
    "runs wherever the other value's are unfinished."
)


class Trial(NamedTuple):
    """One number or gain, at both values."""

    other_series: Series
    usual: Number | Gain
    other: Number | Gain

    @property
    def depends(self) -> bool | None:
        verdicts = self.usual.verdict, self.other.verdict
        return verdicts[0].name != verdicts[1].name if all(v.given for v in verdicts) else None


def write(results: Results) -> None:
    trials = list(_trials(results))
    decided = [trial.depends for trial in trials if trial.depends is not None]
    results.findings.append(
        f"Of these {len(trials)} verdicts, {sum(decided)} change with the setting and "
        f"{len(decided) - sum(decided)} do not. {len(trials) - len(decided)} lack runs at one "
        "value or both."
    )
    records, rows = [_record(results, t) for t in trials], [_row(results, t) for t in trials]
    write_table(results, pd.DataFrame(records), [HEADER, *rows], NOTE)
    panels = tuple(replace(s, panel=f"{s.env}, {s.algo}") for s in results.target.series)
    curves.write(results.part("sensitivity-curves", series=panels))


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
    def estimate(found: Number | Gain) -> float | None:
        if isinstance(found, Number):
            return summarise(found.cells[0].final(found.metric))["mean"]
        return found.difference.estimate if found.difference else None

    names = "setting", "table1_value", "other_value", "env", "subject"
    return dict(zip(names, (*_setting(results, trial), *_subject(trial.usual)), strict=True)) | {
        "metric": trial.usual.metric,
        "table1_estimate": estimate(trial.usual),
        "table1_verdict": trial.usual.verdict.name,
        "other_estimate": estimate(trial.other),
        "other_verdict": trial.other.verdict.name,
        "depends": trial.depends,
    }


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
    return [
        Entry(key, notes=[f"{usual:g} in Table 1, or {other:g}"]),
        Entry(about, notes=["sds" if env == ALL else NAMES[found.metric]]),
        "" if env == ALL else Entry(printed),
        *shown(trial.usual),
        *shown(trial.other),
        {None: "unknown", True: "YES", False: "no"}[trial.depends],
    ]
