"""One copy of a batched task, behind Gymnasium's interface."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Dict, Discrete

from srpl.core.errors import UserError
from srpl.envs.registry import find_task


class TaskEnv(gymnasium.Env):
    """`info["cost"]` is the step's cost, and `info["success"]` its goal event."""

    def __init__(self, task: str, render_mode: str | None = None, **options: Any) -> None:
        spec = find_task(task)
        if render_mode is not None:
            raise UserError(f"{spec.name} has no render mode {render_mode!r}")
        for option in options:
            if option not in spec.options:
                known = ", ".join(spec.options) or "none"
                raise UserError(f"{spec.name} has no option {option!r}; its options: {known}")
        self.task = spec.build(1, **options)
        self.observation_space = Box(-np.inf, np.inf, (self.task.observation_size,), np.float64)
        if self.task.image_shape:
            image = Box(0, 255, self.task.image_shape, np.uint8)
            self.observation_space = Dict(sensors=self.observation_space, image=image)
        continuous = Box(-1.0, 1.0, (self.task.action_size,), np.float32)
        self.action_space = (
            Discrete(self.task.action_count) if self.task.action_count else continuous
        )
        self._running = False

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        self.task.reset(0, self.np_random, options)
        self._running = True
        return self._observation(), {}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if not self._running:
            raise gymnasium.error.ResetNeeded("no episode is running: call reset() first")
        if self.task.action_count and action not in self.action_space:
            raise ValueError(
                f"an action is a whole number below {self.task.action_count}, not {action!r}"
            )
        actions = np.array([[action] if self.task.action_count else action], np.float64)
        if actions.shape != (1, self.task.action_size) or not np.isfinite(actions).all():
            raise ValueError(f"an action is {self.task.action_size} finite numbers, not {action!r}")
        step = self.task.step(actions)
        terminated, truncated = bool(step.terminated[0]), bool(step.truncated[0])
        self._running = not (terminated or truncated)
        info = {"cost": float(step.costs[0]), "success": bool(step.successes[0])}
        return self._observation(), float(step.rewards[0]), terminated, truncated, info

    def close(self) -> None:
        self.task.close()

    def _observation(self) -> Any:
        plain = self.task.observation.vector[0].copy()
        return (
            {"sensors": plain, "image": self.task.observation.image[0].copy()}
            if self.task.observation.image is not None
            else plain
        )
