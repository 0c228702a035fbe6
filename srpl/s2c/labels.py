"""How many steps separate each state of an episode from the next cost."""

import numpy as np
from numpy.typing import ArrayLike, NDArray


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
