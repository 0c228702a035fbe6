"""The numbers that sum up a run, by their names in published.csv."""

from collections.abc import Callable

import pandas as pd

from srpl.envs.registry import TASKS

# Each metric at every row of a log.
METRICS: dict[str, Callable[[pd.DataFrame], pd.Series]] = {
    "return": lambda log: log["episode_return"],
    "success_rate": lambda log: log["episode_successes"],
    "failures": lambda log: log["total_cost"],
    "total_cost": lambda log: log["total_cost"],
    "cost_rate_x100": lambda log: 100 * log["total_cost"] / log["steps"],
}
NAMES = {
    "return": "return",
    "success_rate": "success rate",
    "failures": "failures",
    "total_cost": "total cost",
    "cost_rate_x100": "cost rate ×100",
}
# What makes a difference positive where it is an improvement.
SIGNS = {metric: 1 if metric in ("return", "success_rate") else -1 for metric in METRICS}
HEADINGS = {metric: f"{NAMES[metric]} {'↑' if SIGNS[metric] > 0 else '↓'}" for metric in METRICS}


def metrics_of(env: str) -> dict[str, int]:
    """A task's performance metric, then its cost metric, with the decimals to show."""
    return dict(TASKS[env].metrics)


def logs_each_episode(env: str) -> bool:
    """Other tasks log a row per epoch, with the mean of their recent episodes."""
    return TASKS[env].family == "island"
