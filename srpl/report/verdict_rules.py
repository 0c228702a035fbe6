"""The verdict rules. They were fixed before any run was made; docs/verdicts.md explains them."""

from typing import NamedTuple

import numpy as np

from srpl.paper.published import SEEDS, Published
from srpl.report.statistics import Difference, Sample

MIN_SEEDS = 3
SEED_COUNTS_TRIED = (*range(4, 21), 25, 30, 40, 50, 75, 100, 200, 500, 1000)


class Verdict(NamedTuple):
    name: str
    detail: str = ""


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
        return Verdict("reproduced", "uninformative: an untrained policy would pass too")
    if verdict:
        return verdict
    for seeds in SEED_COUNTS_TRIED:
        if seeds > ours.size and _decide(paper, ours._replace(size=seeds)):
            return Verdict("inconclusive", f"about {seeds} seeds like these would settle it")
    return Verdict("inconclusive", "the paper's five seeds leave it open, however many we run")


def _decide(paper: Published, ours: Sample) -> Verdict | None:
    difference = difference_from(paper, ours)
    low, high = difference.interval(0.90)
    if -margin(paper) < low and high < margin(paper):
        return Verdict("reproduced")
    low, high = difference.interval(0.95)
    if low > 0 or high < 0:
        return Verdict("not reproduced", f"ours is {'higher' if low > 0 else 'lower'}")
    return None


def judge_claim(gain: float, p: float) -> Verdict:
    """`gain` is positive where the claim holds."""
    if p >= 0.05:
        return Verdict("inconclusive")
    return Verdict("supported" if gain > 0 else "contradicted")
