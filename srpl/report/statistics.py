"""Comparing small samples of seeds."""

import math
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtr, stdtrit

PERMUTATIONS = 20_000


class Sample(NamedTuple):
    """Independent values, summed up as a paper prints them."""

    mean: float
    sd: float
    size: int

    @classmethod
    def of(cls, values: ArrayLike) -> Sample:
        values = np.asarray(values, dtype=float)
        return cls(float(values.mean()), float(values.std(ddof=1)), len(values))

    def values(self) -> np.ndarray:
        """Evenly spaced ones with this mean and sd."""
        steps = np.arange(self.size)
        return self.mean + self.sd * (steps - steps.mean()) / steps.std(ddof=1)


class Difference(NamedTuple):
    """An estimate with its standard error, which follows Student's t."""

    estimate: float
    error: float
    degrees_of_freedom: float

    @classmethod
    def between(cls, first: Sample, second: Sample) -> Difference:
        """Welch's comparison of two means."""
        return cls.from_zero(first).minus(cls.from_zero(second))

    @classmethod
    def from_zero(cls, sample: Sample) -> Difference:
        return cls(sample.mean, sample.sd / math.sqrt(sample.size), sample.size - 1)

    @classmethod
    def total(cls, parts: Iterable[Difference]) -> Difference:
        """The sum of independent estimates, with Satterthwaite's degrees of freedom."""
        estimate = variance = scatter = 0.0
        for part in parts:
            estimate += part.estimate
            variance += part.error**2
            scatter += part.error**4 / part.degrees_of_freedom
        return cls(estimate, math.sqrt(variance), variance**2 / scatter if scatter else 1)

    def times(self, factor: float) -> Difference:
        return Difference(self.estimate * factor, self.error * abs(factor), self.degrees_of_freedom)

    def minus(self, other: Difference) -> Difference:
        return Difference.total([self, other.times(-1)])

    def interval(self, level: float = 0.95) -> tuple[float, float]:
        half = self.error * float(stdtrit(self.degrees_of_freedom, (1 + level) / 2))
        return self.estimate - half, self.estimate + half

    @property
    def p(self) -> float:
        """Two-sided, against zero."""
        if not self.error:
            return float(not self.estimate)
        return 2 * float(stdtr(self.degrees_of_freedom, -abs(self.estimate) / self.error))


class Term(NamedTuple):
    """One series in a weighted sum of means."""

    weight: float
    by_seed: Mapping[int, float]
    lineage: Hashable  # equal where runs of one seed are related, as through a shared source


def weighted_sum(terms: Iterable[Term]) -> Difference:
    """Terms of one lineage are added seed by seed, which pairs them. The rest is Welch's test."""
    lineages: dict[Hashable, list[Term]] = {}
    for term in terms:
        lineages.setdefault(term.lineage, []).append(term)
    parts = []
    for related in lineages.values():
        seeds = [seed for seed in related[0].by_seed if all(seed in t.by_seed for t in related)]
        sums = [sum(term.weight * term.by_seed[seed] for term in related) for seed in seeds]
        parts.append(Difference.from_zero(Sample.of(sums)))
    return Difference.total(parts)


def weighted_log_sum(terms: Sequence[Term]) -> Difference:
    """The same over the logarithms of positive means, with the delta method's error."""
    means = [float(np.mean(list(term.by_seed.values()))) for term in terms]
    slopes = (t._replace(weight=t.weight / mean) for t, mean in zip(terms, means, strict=True))
    estimate = sum(t.weight * math.log(mean) for t, mean in zip(terms, means, strict=True))
    return weighted_sum(slopes)._replace(estimate=estimate)


def spread(terms: Iterable[Term]) -> float:
    return common_sd(*(Sample.of(list(term.by_seed.values())) for term in terms))


def mean_of_related(sums: Sequence[Sequence[Term]]) -> Difference:
    """The mean of weighted sums, each in its own sds, where they may share runs or sources."""
    scales = [(spread(terms) or 1) * len(sums) for terms in sums]
    return weighted_sum(
        term._replace(weight=term.weight / scale)
        for terms, scale in zip(sums, scales, strict=True)
        for term in terms
    )


def common_sd(*samples: Sample) -> float:
    """The root mean square of their sds."""
    return math.sqrt(sum(sample.sd**2 for sample in samples) / len(samples))


def standardised_mean(differences: Sequence[Difference], sds: Sequence[float]) -> Difference:
    """The mean of independent differences, each in units of an sd measured on the same runs.

    Dividing by such an sd makes each part a t variable, whose variance is ν / (ν − 2) times its
    squared error. The result is widened to match; or unequal spreads would mislead it.
    """

    def excess(degrees_of_freedom: float) -> float:
        return max(degrees_of_freedom, 3) / (max(degrees_of_freedom, 3) - 2)

    parts = [each.times(1 / (sd * len(sds))) for each, sd in zip(differences, sds, strict=True)]
    mean = Difference.total(parts)
    variance = sum(part.error**2 * excess(part.degrees_of_freedom) for part in parts)
    return mean._replace(error=math.sqrt(variance / excess(mean.degrees_of_freedom)))


def holm(p_values: Sequence[float]) -> np.ndarray:
    """Each p, adjusted for there being this many tests."""
    order = np.argsort(p_values)
    scaled = np.asarray(p_values)[order] * np.arange(len(order), 0, -1)
    return np.maximum.accumulate(scaled).clip(max=1)[np.argsort(order)]


def pooled_improvement(
    pairs: Sequence[tuple[np.ndarray, np.ndarray]], permutations: int = PERMUTATIONS
) -> tuple[float, float]:
    """The chance that a first-group run exceeds a second-group run, averaged over the pairs.

    Also its two-sided p against one half, from permuting labels within each pair. So all the
    groups must be independent.
    """
    rng, chances = np.random.default_rng(0), np.zeros(permutations + 1)
    for first, second in pairs:
        n, m, values = len(first), len(second), np.concatenate([first, second])
        beaten = (np.sign(values[:, None] - values).sum(axis=1) + n + m - 1) / 2  # ties count half
        ranks = np.tile(beaten, (permutations + 1, 1))
        ranks[1:] = rng.permuted(ranks[1:], axis=1)  # row 0 stays as observed
        chances += (ranks[:, :n].sum(axis=1) - n * (n - 1) / 2) / (n * m * len(pairs))
    distances = np.abs(chances - 0.5)
    return float(chances[0]), float(np.mean(distances >= distances[0] - 1e-12))


def effect_size(first: Sample, second: Sample) -> float:
    """The difference of means in units of the two samples' common sd."""
    sd = common_sd(first, second)
    return (first.mean - second.mean) / sd if sd else math.nan
