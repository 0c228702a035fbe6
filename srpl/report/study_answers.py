"""The study's comparisons, and its answers by the rules that docs/study.md registered."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from srpl.paper.study import Question
from srpl.report.gains import difference, effect
from srpl.report.metrics import NAMES, SIGNS, metrics_of
from srpl.report.results import Cell, StudyResults
from srpl.report.statistics import Difference, holm
from srpl.report.tables import with_interval
from srpl.report.verdict_rules import MIN_SEEDS, Effect

LEVEL = 0.05


class Test(NamedTuple):
    """One metric of an arm, set against its baseline's."""

    question: Question
    arm: Cell
    baseline: Cell
    metric: str
    primary: bool
    change: Difference | None  # None until both have every seed, at the planned settings
    # Holm's p, at its lowest and highest over whatever the unfinished primary tests may give.
    adjusted: tuple[float, float] | None = None

    @property
    def effect(self) -> Effect | None:
        """Beside the published gain, where SRPL is all that sets the arm apart."""
        ours, theirs = self.arm.series, self.baseline.series
        own = {key: value for key, value in ours.changes.items() if not key.startswith("s2c.")}
        if not self.change or not ours.srpl or own != theirs.changes:
            return None
        return effect(self.arm, self.baseline, self.metric)

    @property
    def shown(self) -> str:
        assert self.change
        decimals = metrics_of(self.arm.series.env)[self.metric]
        return with_interval(self.change.estimate, *self.change.interval(), decimals)

    def moved(self, sign: int) -> bool | None:
        """Is it better (1) or worse (−1) at the adjusted level? None if that is still open."""
        assert self.change and self.adjusted
        lowest, highest = self.adjusted
        if sign * SIGNS[self.metric] * self.change.estimate <= 0 or lowest >= LEVEL:
            return False
        return True if highest < LEVEL else None


def is_complete(cell: Cell) -> bool:
    """Some of the registered seeds, or others than those, would be no fair sample."""
    ended = sorted([*cell.seeds, *cell.diverged])
    return ended == list(cell.series.seeds) and len(cell.runs) >= MIN_SEEDS and not cell.changed


def run_tests(library: StudyResults, questions: Iterable[Question]) -> list[Test]:
    tests = []
    for question in questions:
        for index, pair in enumerate(question.comparisons):
            arm, baseline = map(library.cell, pair)
            ready, primary = is_complete(arm) and is_complete(baseline), index < question.primary
            for metric in metrics_of(arm.series.env):
                change = difference(arm, baseline, metric) if ready else None
                tests.append(Test(question, arm, baseline, metric, primary, change))
    return _with_holm(tests)


def _with_holm(tests: list[Test]) -> list[Test]:
    family = [index for index, test in enumerate(tests) if test.primary]
    changes = [tests[index].change for index in family]
    bounds = np.transpose([holm([c.p if c else unknown for c in changes]) for unknown in (0, 1)])
    for index, (lowest, highest) in zip(family, bounds.tolist(), strict=True):
        if tests[index].change:
            tests[index] = tests[index]._replace(adjusted=(lowest, highest))
    return tests


def answer(question: Question, tests: Sequence[Test]) -> str:
    """Empty while none of its comparisons has every seed."""
    own = [test for test in tests if test.question.number == question.number]
    pairs = list(zip(own[::2], own[1::2], strict=True))
    sentences = [_sentence(*pair) for pair in pairs if pair[0].change]
    if not sentences:
        return ""
    if waiting := len(pairs) - len(sentences):
        sentences.append(f"{waiting} of its {len(pairs)} comparisons still lack seeds.")
    return f"Question {question.number}, {question.title}. {' '.join(sentences)}"


def _sentence(performance: Test, cost: Test) -> str:
    arm, baseline = performance.arm, performance.baseline
    changes = " and ".join(f"{NAMES[test.metric]} by {test.shown}" for test in (performance, cost))
    text = (
        f"On {arm.series.env}, {arm.series.name} differs from {baseline.series.name} in {changes}"
    )
    if diverged := len(arm.diverged) + len(baseline.diverged):
        text += f", without {diverged} seed(s) that diverged"
    if not performance.primary:
        return f"{text} (secondary)."
    better, costlier, cheaper = performance.moved(1), cost.moved(-1), cost.moved(1)
    if better is False or costlier:
        ruling = "it does not give SRPL's gain"
    elif better and costlier is False:
        ruling = "it gives SRPL's gain"
    else:
        ruling = "whether it gives SRPL's gain depends on the other primary tests"
    fell = {True: "falls", False: "is not shown to fall", None: "may yet be shown to fall"}[cheaper]
    return f"{text}. By the registered rule {ruling}, and its cost {fell}."
