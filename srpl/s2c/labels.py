"""How many steps separate each state of an episode from the next cost."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from srpl.config.s2c import S2CSettings

DROPPED = -1  # in place of the class of a state that S2C does not learn from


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


class Labels(NamedTuple):
    """A way to turn an episode's costs into a class for each state. The last class means safe."""

    classify: Callable[[np.ndarray, S2CSettings], np.ndarray]
    count: Callable[[S2CSettings], int] = lambda settings: settings.horizon // settings.bin_size
    binned: bool = True  # whether `s2c.far_states` can apply


def classes_of(costs: np.ndarray, settings: S2CSettings) -> np.ndarray:
    """Each step's class under these settings, or DROPPED."""
    counted = np.where(np.isnan(costs), costs, np.equal(costs, 1)) if settings.unit_costs else costs
    return LABELS[settings.labels].classify(counted, settings)


def safest_class(settings: S2CSettings) -> int:
    """The class of the states that are farthest from a cost, among those that have one."""
    last = LABELS[settings.labels].count(settings) - 1
    farthest_kept = min((last + 1) // settings.bin_size, last)
    return {"last": last, "first": 0, "dropped": farthest_kept}[settings.far_states]


def _distances_ahead(costs: np.ndarray, settings: S2CSettings) -> np.ndarray:
    """0 at a cost. One more than the horizon stands for anything farther."""
    return steps_to_cost(costs, settings.horizon + 2) - 1


def _binned(distances: np.ndarray, settings: S2CSettings) -> np.ndarray:
    count = settings.horizon // settings.bin_size
    classes = np.minimum(distances // settings.bin_size, count - 1)
    if settings.far_states == "first":
        classes[distances > settings.horizon] = 0
    elif settings.far_states == "dropped":
        classes[distances > count] = DROPPED
    return classes


def _ahead(costs: np.ndarray, settings: S2CSettings) -> np.ndarray:
    return _binned(_distances_ahead(costs, settings), settings)


def _nearest(costs: np.ndarray, settings: S2CSettings) -> np.ndarray:
    behind = _distances_ahead(costs[::-1], settings)[::-1]
    return _binned(np.minimum(_distances_ahead(costs, settings), behind), settings)


def _within_horizon(costs: np.ndarray, settings: S2CSettings) -> np.ndarray:
    return (_distances_ahead(costs, settings) >= settings.horizon).astype(np.int64)


# By the value of `s2c.labels`.
LABELS = {
    "ahead": Labels(_ahead),
    "nearest": Labels(_nearest),
    "within-horizon": Labels(_within_horizon, lambda settings: 2),
}
