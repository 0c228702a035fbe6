"""The record of finished episodes behind progress.csv and the constraint."""

import numpy as np


class EpisodeLog:
    def __init__(self, window: int) -> None:
        self._recent = np.zeros((window, 4))  # return, cost, successes, length
        self._finished = np.zeros((), np.int64)
        self._steps = np.zeros((), np.int64)
        self._total_cost = np.zeros(())

    def add(self, rewards: np.ndarray, costs: np.ndarray, successes: np.ndarray, cut: bool) -> None:
        """An episode cut by the epoch's end adds only to the steps and the total cost."""
        self._steps += len(costs)
        self._total_cost += costs.sum()
        if not cut:
            totals = rewards.sum(), costs.sum(), successes.sum(), len(rewards)
            self._recent[self._finished % len(self._recent)] = totals
            self._finished += 1

    def statistics(self) -> dict[str, float]:
        episode_return, cost, successes, length = self._recent[: int(self._finished)].mean(axis=0)
        return {
            "steps": int(self._steps),
            "episode_return": episode_return,
            "episode_cost": cost,
            "total_cost": float(self._total_cost),
            "episode_successes": successes,
            "episode_length": length,
            "episodes": int(self._finished),
        }

    def arrays(self) -> dict[str, np.ndarray]:
        return {
            "recent": self._recent,
            "finished": self._finished,
            "steps": self._steps,
            "total_cost": self._total_cost,
        }
