"""Gymnasium environments as a batched task."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box

from srpl.core.errors import DivergedError, UserError
from srpl.envs.base import BatchedTask, Step
from srpl.envs.costs import cost_of


class GymnasiumTask(BatchedTask):
    """Each episode is seeded afresh, so runs resume exactly if `reset(seed=...)` is complete.

    Actions pass unclipped, as OmniSafe gives them to the stock simulators.
    """

    def __init__(self, envs: Sequence[Any], episode_steps: float = math.inf) -> None:
        observations, actions = envs[0].observation_space, envs[0].action_space
        if not (
            isinstance(observations, Box) and isinstance(actions, Box) and actions.is_bounded()
        ):
            raise UserError(
                "a task needs Box observations and bounded Box actions, "
                f"not {observations} and {actions}"
            )
        super().__init__(len(envs), observations.low.size, actions.low.size)
        self.envs, self._episode_steps, self._steps = envs, episode_steps, [0] * len(envs)
        self._space, self._whole = actions, actions.low.dtype.kind != "f"
        low, high = (x.astype(float) if self._whole else x for x in (actions.low, actions.high))
        self._centre, self._radius = (high + low) / 2, (high - low) / 2

    @staticmethod
    def of(make_env: Callable[[], gymnasium.Env], episode_steps: int, count: int) -> "UserTask":
        return UserTask([make_env() for _ in range(count)], episode_steps)

    def reset(
        self, index: int, rng: np.random.Generator, options: Mapping[str, Any] | None = None
    ) -> None:
        observation, _ = self.envs[index].reset(seed=int(rng.integers(2**32)), options=options)
        self._observe(index, observation)
        self._steps[index] = 0

    def step(self, actions: np.ndarray) -> Step:
        scaled = self._scale(actions.reshape(self.count, *self._centre.shape))
        for index, env in enumerate(self.envs):
            step = env.step(scaled[index])
            cost = cost_of(step)
            if not math.isfinite(cost):
                raise DivergedError(f"the task reported a cost of {cost}")
            self._observe(index, step[0])
            self._steps[index] += 1
            terminated, truncated, info = step[-3:]
            truncated = truncated or self._steps[index] >= self._episode_steps
            outcome = step[1], cost, terminated, truncated, info.get("success", False)
            for array, value in zip(self.result[1:], outcome, strict=True):
                array[index : index + 1] = value  # a slice takes a one-element array too
        return self.result

    def picture(self, index: int) -> np.ndarray | None:
        env = self.envs[index]
        return env.render() if getattr(env, "render_mode", None) == "rgb_array" else None

    def close(self) -> None:
        for env in self.envs:
            env.close()

    def _scale(self, actions: np.ndarray) -> np.ndarray:
        return self._centre + self._radius * actions

    def _observe(self, index: int, observation: Any) -> None:
        values = np.ravel(observation)
        if len(values) != self.observation_size:
            raise UserError(
                f"the task gave an observation of {len(values)} number(s), "
                f"but its observation_space has {self.observation_size}"
            )
        self.result.observations[index] = values


class UserTask(GymnasiumTask):
    """A registered task. Every action that it gets is a member of its action space."""

    def action_of(self, action: np.ndarray) -> np.ndarray:
        """What its environment gets for a policy's action."""
        return self._scale(action.reshape(self._centre.shape))

    def picture(self, index: int) -> np.ndarray | None:
        """Training makes it without a render mode, so it is given one here."""
        env = self.envs[index]
        own = getattr(env, "unwrapped", env)
        modes = getattr(own, "metadata", {}).get("render_modes")
        draws = getattr(type(own), "render", gymnasium.Env.render) is not gymnasium.Env.render
        if not draws or (modes and "rgb_array" not in modes):
            return None
        own.render_mode = "rgb_array"
        frame: Any = env.render()
        return frame.copy() if isinstance(frame, np.ndarray) and frame.ndim in (2, 3) else None

    def _scale(self, actions: np.ndarray) -> np.ndarray:
        scaled = super()._scale(actions).clip(self._space.low, self._space.high)
        return (scaled.round() if self._whole else scaled).astype(self._space.dtype)
