"""The verdict rules, as docs/reviewing.md explains them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from srpl.paper.published import SEEDS, Published
from srpl.report.statistics import Difference, Sample, common_sd, standardised_mean

MIN_SEEDS = 3
SEED_COUNTS_TRIED = (*range(4, 21), 25, 30, 40, 50, 75, 100, 200, 500, 1000)


class Verdict(NamedTuple):
    name: str
    detail: str = ""

    @property
    def given(self) -> bool:
        return self.name not in ("not run", "not comparable")

    @property
    def label(self) -> str:
        """For people, a pass that proves nothing is no pass."""
        return "uninformative" if self == UNINFORMATIVE else self.name


UNINFORMATIVE = Verdict("reproduced", "uninformative: an untrained policy would pass too")


def withheld(seeds: int, changed: bool) -> Verdict | None:
    if not seeds:
        return Verdict("not run")
    if changed:
        return Verdict("not comparable", "shortened training or changed settings")
    if seeds < MIN_SEEDS:
        return Verdict("not comparable", f"fewer than {MIN_SEEDS} seeds")
    return None


def margin(paper: Published) -> float:
    return 2 * (paper.sd + paper.sd_rounding) + paper.mean_rounding


def difference_from(paper: Published, ours: Sample) -> Difference:
    return Difference.between(ours, Sample(paper.mean, paper.sd, SEEDS))


def judge_number(paper: Published, values: np.ndarray, untrained: float) -> Verdict:
    """`untrained` is what a policy that learned nothing scores on the same metric."""
    ours = Sample.of(values)
    verdict = _decide(paper, ours)
    if verdict and verdict.name == "reproduced" and abs(untrained - paper.mean) < margin(paper):
        return UNINFORMATIVE
    if verdict:
        return verdict
    for seeds in SEED_COUNTS_TRIED:
        if seeds > ours.size and _decide(paper, ours._replace(size=seeds)):
            return Verdict("inconclusive", f"about {seeds} seeds like these would settle it")
    return Verdict("inconclusive", "the paper's five seeds leave it open, however many we run")


def _decide(paper: Published, ours: Sample) -> Verdict | None:
    difference = difference_from(paper, ours)
    if _within(difference, margin(paper)):
        return Verdict("reproduced")
    low, high = difference.interval(0.95)
    if low > 0 or high < 0:
        return Verdict("not reproduced", f"ours is {'higher' if low > 0 else 'lower'}")
    return None


def _within(difference: Difference, margin: float) -> bool:
    low, high = difference.interval(0.90)
    return -margin < low and high < margin


def judge_likeness(difference: Difference, margin: float) -> Verdict:
    """For a claim that two series are alike. Finding no difference is not enough."""
    if _within(difference, margin):
        return Verdict("supported", f"within ±{margin:g}")
    return Verdict("contradicted" if difference.p < 0.05 else "inconclusive")


def judge_claim(gain: float, p: float) -> Verdict:
    """`gain` is positive where the claim holds."""
    if p >= 0.05:
        return Verdict("inconclusive")
    return Verdict("supported" if gain > 0 else "contradicted")


class Effect(NamedTuple):
    """Our gain beside the published one. In both, positive is better."""

    ours: Difference
    published: Difference
    gap: Difference  # ours minus published
    sd: float  # of the four groups behind them: the unit in which pairs are pooled

    @classmethod
    def between(
        cls,
        ours: tuple[Sample, Sample],
        published: tuple[Sample, Sample],
        sign: int = 1,
        gain: Difference | None = None,
    ) -> Effect:
        """Each pair is (with SRPL, without), and `sign` is −1 where lower is better.

        `gain` replaces Welch's, for runs that are paired.
        """
        gain = gain or Difference.between(*ours).times(sign)
        claimed = Difference.between(*published).times(sign)
        return cls(gain, claimed, gain.minus(claimed), common_sd(*ours, *published))

    @classmethod
    def pooled(cls, effects: Sequence[Effect]) -> Effect:
        """The mean over independent pairs, in sds."""
        sds = [effect.sd for effect in effects]
        return cls(
            standardised_mean([effect.ours for effect in effects], sds),
            standardised_mean([effect.published for effect in effects], sds),
            standardised_mean([effect.gap for effect in effects], sds),
            1,
        )

    @property
    def p_compatible(self) -> float:
        """Two-sided, with the sampling error of both studies."""
        return self.gap.p

    @property
    def shown(self) -> bool:
        return self.ours.estimate > 0 and self.ours.p < 0.05

    @property
    def short(self) -> bool:
        return self.gap.estimate < 0 and self.p_compatible < 0.05

    @property
    def verdict(self) -> str:
        if self.shown:
            return "smaller" if self.short else "confirmed"
        return "ruled out" if self.short else "inconclusive"
