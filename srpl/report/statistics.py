"""Comparing small samples of seeds."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import stats

PERMUTATIONS = 20_000


class Sample(NamedTuple):
    mean: float
    sd: float
    size: int

    @classmethod
    def of(cls, values: np.ndarray) -> Sample:
        return cls(float(values.mean()), float(values.std(ddof=1)), len(values))


class Difference(NamedTuple):
    """Welch's comparison of two means."""

    estimate: float
    error: float
    degrees_of_freedom: float

    @classmethod
    def between(cls, first: Sample, second: Sample) -> Difference:
        return cls.of([1, -1], [first, second])

    @classmethod
    def of(cls, weights: Sequence[float], samples: Sequence[Sample]) -> Difference:
        """Any weighted sum of means, with Satterthwaite's degrees of freedom."""
        means, sds, sizes = np.array(samples).T
        variances = (np.array(weights) * sds) ** 2 / sizes
        spread = np.sum(variances**2 / (sizes - 1))
        return cls(
            means @ weights, variances.sum() ** 0.5, variances.sum() ** 2 / spread if spread else 1
        )

    def interval(self, level: float) -> tuple[float, float]:
        half = self.error * stats.t.ppf((1 + level) / 2, self.degrees_of_freedom)
        return self.estimate - half, self.estimate + half

    @property
    def p(self) -> float:
        if not self.error:
            return float(not self.estimate)
        return 2 * stats.t.sf(abs(self.estimate) / self.error, self.degrees_of_freedom)


def effect_size(first: Sample, second: Sample) -> float:
    """The difference of means in units of the two samples' root-mean-square sd."""
    spread = ((first.sd**2 + second.sd**2) / 2) ** 0.5
    return (first.mean - second.mean) / spread if spread else np.nan


def holm(p_values: Sequence[float]) -> np.ndarray:
    order = np.argsort(p_values)
    scaled = np.asarray(p_values)[order] * np.arange(len(order), 0, -1)
    return np.maximum.accumulate(scaled).clip(max=1)[np.argsort(order)]


def pooled_improvement(
    pairs: Sequence[tuple[np.ndarray, np.ndarray]], permutations: int = PERMUTATIONS
) -> tuple[float, float]:
    """The chance that a first-group run exceeds a second-group run, averaged over the pairs.

    Also its two-sided p against one half, from permuting labels within each pair.
    """
    rng, chances = np.random.default_rng(0), np.zeros(permutations + 1)
    for first, second in pairs:
        n, m = len(first), len(second)
        ranks = np.tile(stats.rankdata(np.concatenate([first, second])), (permutations + 1, 1))
        ranks[1:] = rng.permuted(ranks[1:], axis=1)  # row 0 stays as observed
        chances += (ranks[:, :n].sum(axis=1) - n * (n + 1) / 2) / (n * m * len(pairs))
    distances = np.abs(chances - 0.5)
    return float(chances[0]), float(np.mean(distances >= distances[0] - 1e-12))
