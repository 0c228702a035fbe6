"""One copy of a batched task, behind Gymnasium's interface."""

from typing import Any

import gymnasium
import numpy as np

from srpl.envs.base import BatchedTask
from srpl.envs.copies import RENDER_MODES, TaskCopies


class TaskEnv(gymnasium.Env):
    """`info["cost"]` is the step's cost, and `info["success"]` its goal event.

    It never truncates: `gymnasium.make` adds the time limit, so `max_episode_steps` decides it.
    """

    metadata = {"render_modes": RENDER_MODES}  # noqa: RUF012

    def __init__(self, task: str, render_mode: str | None = None, **options: Any) -> None:
        self._copies = copies = TaskCopies(task, 1, render_mode, options)
        self.metadata, self.render_mode = copies.metadata, render_mode
        self.observation_space = copies.observation_space()
        self.action_space = copies.action_space()
        self._running = False

    @property
    def task(self) -> BatchedTask:
        return self._copies.task

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        self._copies.reset(0, self.np_random, options)
        self._running = True
        return self._copies.observe(0), {}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if not self._running:
            raise gymnasium.error.ResetNeeded("no episode is running: call reset() first")
        step = self._copies.step([action])
        terminated = bool(step.terminated[0])
        self._running = not terminated
        info = {"cost": float(step.costs[0]), "success": bool(step.successes[0])}
        return self._copies.observe(0), float(step.rewards[0]), terminated, False, info

    def render(self) -> np.ndarray | None:
        return self._copies.frame(0) if self.render_mode else None

    def close(self) -> None:
        self.task.close()
