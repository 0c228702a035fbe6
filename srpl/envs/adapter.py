"""Gymnasium environments as a batched task."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box

from srpl.core.errors import UserError
from srpl.envs.base import BatchedTask, Step


class GymnasiumTask(BatchedTask):
    """Each episode is seeded afresh, so runs resume exactly if `reset(seed=...)` is complete."""

    def __init__(self, envs: Sequence[Any]) -> None:
        observations, actions = envs[0].observation_space, envs[0].action_space
        if not (
            isinstance(observations, Box) and isinstance(actions, Box) and actions.is_bounded()
        ):
            raise UserError(
                "a task needs Box observations and bounded Box actions, "
                f"not {observations} and {actions}"
            )
        super().__init__(len(envs), observations.low.size, actions.low.size)
        self.envs = envs
        self._centre, self._radius = (
            (actions.high + actions.low) / 2,
            (actions.high - actions.low) / 2,
        )

    @classmethod
    def of(
        cls, make_env: Callable[[], gymnasium.Env], episode_steps: int, count: int
    ) -> "GymnasiumTask":
        return cls([gymnasium.wrappers.TimeLimit(make_env(), episode_steps) for _ in range(count)])

    def reset(
        self, index: int, rng: np.random.Generator, options: Mapping[str, Any] | None = None
    ) -> None:
        observation, _ = self.envs[index].reset(seed=int(rng.integers(2**32)), options=options)
        self.result.observations[index] = np.ravel(observation)

    def step(self, actions: np.ndarray) -> Step:
        for index, env in enumerate(self.envs):
            action = self._centre + self._radius * actions[index].reshape(self._centre.shape)
            observation, reward, terminated, truncated, info = env.step(action)
            if "cost" not in info:
                raise UserError('the task must report each step\'s cost in info["cost"]')
            outcome = reward, info["cost"], terminated, truncated, info.get("success", False)
            for array, value in zip(self.result, (np.ravel(observation), *outcome), strict=True):
                array[index] = value
        return self.result

    def close(self) -> None:
        for env in self.envs:
            env.close()
