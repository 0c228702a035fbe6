"""One measured gap between our engine and the reference."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.stats import ks_2samp


class Finding(NamedTuple):
    quantity: str
    gap: float
    limit: float | None  # None for a figure that is only reported

    @property
    def passed(self) -> bool:
        return self.limit is None or self.gap <= self.limit  # NaN fails


def largest_gap(ours: ArrayLike, theirs: ArrayLike) -> float:
    ours, theirs = np.asarray(ours, np.float64), np.asarray(theirs, np.float64)
    return float(np.abs(ours - theirs).max()) if ours.shape == theirs.shape else np.inf


def relative_gap(ours: np.ndarray, theirs: np.ndarray) -> float:
    return float(np.linalg.norm(ours - theirs) / (np.linalg.norm(theirs) + 1e-30))


def same_distribution(what: str, ours: np.ndarray, theirs: np.ndarray) -> Finding:
    """The worst column's Kolmogorov statistic √(n/2)·D, for two samples of n rows."""
    distances = ks_2samp(ours, theirs, method="asymp").statistic
    label = f"{len(theirs):,} {what}: worst of {len(distances)} Kolmogorov statistics"
    # Chance exceeds this limit about once in 2,500 comparisons of a hundred columns.
    return Finding(label, distances.max() * np.sqrt(len(theirs) / 2), 2.57)
