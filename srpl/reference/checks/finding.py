"""One measured gap between our engine and the reference."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike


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
