"""The study's table of comparisons, its answers and its figures."""

from typing import Any

import pandas as pd

from srpl.paper.study import QUESTIONS
from srpl.report import study_figures
from srpl.report.entries import Entry
from srpl.report.metrics import HEADINGS, SIGNS, metrics_of
from srpl.report.results import Cell, Results, summarise
from srpl.report.study_answers import Test, answer, run_tests
from srpl.report.tables import mean_and_sd, write_table

COLUMNS = [
    *("question", "role", "env", "arm", "baseline", "metric", "mean", "sd", "seeds"),
    *("baseline_mean", "baseline_sd", "baseline_seeds", "difference", "low_95", "high_95"),
    *("p", "p_holm", "published_difference", "p_compatible", "verdict"),
]
HEADER = [
    "Question",
    "Arm",
    "Against",
    "Metric",
    "Arm: mean ± sd (seeds)",
    "Against: mean ± sd (seeds)",
    "Difference (95% interval)",
    "Holm's p",
    "Published gain",
]
NOTE = (
    "A difference is the arm's mean minus the other's, with Welch's interval, and waits for every "
    "registered seed of both. Holm's p corrects for the primary tests; while some are unfinished "
    "it is the highest that they allow. All other comparisons are secondary. gt_safety is "
    "privileged: it reads the simulator's true state."
)


def write(results: Results) -> None:
    chosen = [cell.series for cell in results.cells]
    tests = run_tests(results.library, QUESTIONS)
    results.findings += filter(None, (answer(question, tests) for question in QUESTIONS))
    tests = [test for test in tests if test.arm.series in chosen or test.baseline.series in chosen]
    numbers = pd.DataFrame(map(_record, tests), columns=COLUMNS)
    write_table(results, numbers, [HEADER, *map(_row, tests)], NOTE)
    study_figures.draw_arms(results.part("study-arms", "The study: every arm and seed"))
    study_figures.draw_diagnostics(
        results.part("study-diagnostics", "What S2C knows, and how much the policy uses it")
    )


def _record(test: Test) -> dict[str, Any]:
    theirs = summarise(test.baseline.final(test.metric))
    record = {
        "question": test.question.number,
        "role": "primary" if test.primary else "secondary",
        "env": test.arm.series.env,
        "arm": test.arm.series.name,
        "baseline": test.baseline.series.name,
        "metric": test.metric,
        **summarise(test.arm.final(test.metric)),
        **{f"baseline_{name}": value for name, value in theirs.items()},
    }
    if change := test.change:
        low, high = change.interval()
        record |= {"difference": change.estimate, "low_95": low, "high_95": high, "p": change.p}
    if test.adjusted:
        record["p_holm"] = test.adjusted[1]
    if effect := test.effect:
        record |= {
            "published_difference": SIGNS[test.metric] * effect.published.estimate,
            "p_compatible": effect.p_compatible,
            "verdict": effect.verdict,
        }
    return record


def _row(test: Test) -> list[str]:
    series, effect = test.arm.series, test.effect

    def outcome(cell: Cell) -> str:
        found, decimals = summarise(cell.final(test.metric)), metrics_of(series.env)[test.metric]
        diverged = f", {len(cell.diverged)} diverged" if cell.diverged else ""
        counts = f"{len(cell.runs)} of {len(cell.planned)}{diverged}"
        return Entry(mean_and_sd(found["mean"], found["sd"], decimals), [cell], [counts])

    return [
        f"{test.question.number}: {test.question.title}{', primary' * test.primary}",
        f"{series.name} on {series.env}",
        test.baseline.series.name,
        HEADINGS[test.metric],
        outcome(test.arm),
        outcome(test.baseline),
        test.shown if test.change else "",
        f"{test.adjusted[1]:.2g}" if test.adjusted else "",
        Entry(effect.verdict, verdict=True) if effect else "",
    ]
