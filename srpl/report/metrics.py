"""The numbers that sum up a run, by their names in published.csv."""

from collections.abc import Callable

import pandas as pd

# Each metric at every row of a log.
METRICS: dict[str, Callable[[pd.DataFrame], pd.Series]] = {
    "return": lambda log: log["episode_return"],
    "success_rate": lambda log: log["episode_successes"],
    "failures": lambda log: log["total_cost"],
    "total_cost": lambda log: log["total_cost"],
    "cost_rate_x100": lambda log: 100 * log["total_cost"] / log["steps"],
}
HEADINGS = {
    "return": "return ↑",
    "failures": "failures ↓",
    "success_rate": "success rate ↑",
    "total_cost": "total cost ↓",
    "cost_rate_x100": "cost rate ×100 ↓",
}


def metrics_of(env: str) -> dict[str, int]:
    """A task's performance metric, then its cost metric, with the decimals to show."""
    if env in ("AdroitHandPen", "Ant", "Hopper", "Walker2d", "Island"):
        return {"return": 0, "failures": 0}
    if env == "SafeMetaDrive":
        return {"success_rate": 2, "total_cost": 0}
    return {"return": 2, "cost_rate_x100": 2}
