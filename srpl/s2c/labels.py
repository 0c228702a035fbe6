"""How many steps separate each state of an episode from the next cost."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from srpl.config.s2c import S2CSettings


def steps_to_cost(costs: ArrayLike, horizon: int) -> NDArray[np.int64]:
    """Label the observation before each action of one episode.

    `costs[t]` is the cost of action t. The label is 1 if that action is costly, 2 if the next one
    is, and so on up to `horizon`, which also stands for "no cost follows".
    """
    costs = np.asarray(costs, dtype=np.float64)
    if costs.ndim != 1 or np.isnan(costs).any():
        raise ValueError("costs must be one episode's flat sequence of numbers, without NaN")
    if horizon < 1 or horizon != int(horizon):
        raise ValueError(f"horizon must be a whole number from 1, not {horizon}")
    times = np.arange(len(costs))
    cost_times = np.where(costs > 0, times, len(costs) + int(horizon))
    next_cost = np.minimum.accumulate(cost_times[::-1])[::-1]
    return np.minimum(next_cost - times + 1, int(horizon))


def steps_from_nearest_cost(costs: np.ndarray, horizon: int) -> NDArray[np.int64]:
    """The forks' label: 0 at a cost, counting up both before and after it, to `horizon` − 1."""
    return np.minimum(steps_to_cost(costs, horizon), steps_to_cost(costs[::-1], horizon)[::-1]) - 1


class Labels(NamedTuple):
    """A way to turn an episode's costs into a class for each state. The last class means safe."""

    classify: Callable[[np.ndarray, S2CSettings], np.ndarray]
    count: Callable[[S2CSettings], int] = lambda settings: settings.horizon // settings.bin_size


def _ahead(costs: np.ndarray, settings: S2CSettings) -> np.ndarray:
    return (steps_to_cost(costs, settings.horizon) - 1) // settings.bin_size


def _nearest(costs: np.ndarray, settings: S2CSettings) -> np.ndarray:
    return steps_from_nearest_cost(costs, settings.horizon) // settings.bin_size


def _within_horizon(costs: np.ndarray, settings: S2CSettings) -> np.ndarray:
    return (steps_to_cost(costs, settings.horizon + 1) > settings.horizon).astype(np.int64)


# By the value of `s2c.labels`.
LABELS = {
    "ahead": Labels(_ahead),
    "nearest": Labels(_nearest),
    "within-horizon": Labels(_within_horizon, lambda settings: 2),
}
