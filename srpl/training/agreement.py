"""Whether one log could be another seed of some others."""

import csv
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import stats

LEVEL = 0.99


class Range(NamedTuple):
    """Where a further seed's value is expected, and where the stored one lies."""

    quantity: str
    stored: float
    low: float
    high: float

    @property
    def holds(self) -> bool:
        return bool(self.low <= self.stored <= self.high or np.isclose(self.stored, self.low))


def predicted_ranges(stored: Sequence[str], others: Sequence[Sequence[str]]) -> list[Range]:
    """Student's prediction intervals, from the lines of each log. Costs are skewed, so on logs."""
    own, rest = _summary(stored), np.array([_summary(log) for log in others])
    count, sd = len(rest), rest.std(axis=0, ddof=1)
    # A few seeds can tie on a small count of costs, which still varies as a Poisson count does.
    sd[1] = max(sd[1], 1 / np.sqrt(1 + abs(np.sinh(rest[:, 1].mean()))))
    width = stats.t.ppf((1 + LEVEL) / 2, count - 1) * sd
    ends = rest.mean(axis=0) + np.outer([-1, 1], width * np.sqrt(1 + 1 / count))
    returns, costs = np.vstack([own, ends]).T
    return [Range("mean return", *returns), Range("total cost", *np.sinh(costs))]


def _summary(lines: Sequence[str]) -> tuple[float, float]:
    rows = list(csv.DictReader(lines))
    returns = [float(row["episode_return"]) for row in rows]
    return float(np.mean(returns)), np.arcsinh(float(rows[-1]["total_cost"]))
