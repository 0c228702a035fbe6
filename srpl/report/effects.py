"""effects.csv and its table: our gains beside the published ones."""

from dataclasses import replace

import pandas as pd

from srpl.report.answer import Answer, answer
from srpl.report.effect_verdicts import ALL, Gain, judge_gains
from srpl.report.entries import (
    Entry,
    interval_columns,
    interval_entry,
    mean_entry,
    p_text,
    verdict_entry,
)
from srpl.report.forest import draw_forest
from srpl.report.judged import marked
from srpl.report.metrics import NAMES, metrics_of
from srpl.report.results import Results, Rows
from srpl.report.tables import banner, markdown_table, write_table

COLUMNS = [
    *("env", "algo", "metric", "published_gain", "gain"),
    *("low_95", "high_95", "p_compatible", "verdict"),
]
HEADER = [
    *("Task", "Algorithm", "Metric", "Without SRPL", "With SRPL"),
    *("Our gain (95% interval)", "Published gain", "Compatible, p", "Verdict"),
]
NOTE = (
    "A gain is positive where SRPL is better. The mean over pairs is in sds, and its published "
    "gain is over the same pairs as ours. p tests our gain against the published one, with the "
    "sampling error of both."
)


def write(table1: Results) -> None:
    title = "SRPL's gain in Table 1, ours beside the published one"
    results = Results(table1.library, replace(table1.target, name="effects", title=title))
    gains = marked(judge_gains, results.library)
    found = answer(results, gains)
    results.findings += found.lines()
    write_table(results, pd.DataFrame(map(_record, gains), columns=COLUMNS), gain_rows(gains), NOTE)
    draw_forest(results, gains)
    table1.pictures += results.pictures
    table1.printed.append(summary(results, found, gains))


def summary(results: Results, found: Answer, gains: list[Gain]) -> str:
    """The answer and the gains that have a verdict, short enough for a terminal."""
    rows = [[*row[:3], *row[5:7], row[8]] for row in gain_rows([g for g in gains if g.effect])]
    table = f"\n{markdown_table(rows)}\n" if rows[1:] else ""
    return f"# Is the published gain there?\n\n{banner(results)}{found.markdown()}{table}"


def _record(gain: Gain) -> dict[str, object]:
    return {
        "env": gain.env,
        "algo": gain.algo,
        "metric": gain.metric,
        "published_gain": gain.published and gain.published.estimate,
        **interval_columns(gain.difference, "gain"),
        "p_compatible": gain.effect and gain.effect.p_compatible,
        "verdict": gain.verdict.name,
    }


def decimals_of(gain: Gain) -> int:
    return 2 if gain.env == ALL else metrics_of(gain.env)[gain.metric]


def published_text(gain: Gain) -> str:
    return f"{gain.published.estimate:+.{decimals_of(gain)}f}" if gain.published else ""


def gain_rows(gains: list[Gain]) -> Rows:
    rows = [HEADER]
    for gain in gains:
        if gain.env == ALL:
            names = ["All", gain.name, f"{gain.metric}, in sds", "", ""]
        else:
            means = (mean_entry(cell, gain.metric) for cell in reversed(gain.cells))
            names = [gain.env, gain.algo, NAMES[gain.metric], *means]
        ours = interval_entry(gain.difference, decimals_of(gain), gain.cells * (gain.env != ALL))
        p = p_text(gain.effect.p_compatible) if gain.effect else ""
        verdict = verdict_entry(gain)
        if gain.env == ALL:  # it belongs to no one task
            verdict = Entry(verdict.main, notes=verdict.notes, verdict=True)
        rows.append([*names, ours, published_text(gain), p, verdict])
    return rows
