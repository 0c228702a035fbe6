"""SafeMetaDrive behind the batched task interface."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from srpl.envs.base import BatchedTask, Step
from srpl.envs.driving.stock import ACTION_SIZE, OBSERVATION_SIZE, SCENARIOS, make_stock_env
from srpl.errors import UserError


class SafeMetaDrive(BatchedTask):
    """Drive to the end of one of 100 maps. Crashes and leaving the road cost 1 a step."""

    def __init__(self, count: int = 1) -> None:
        if count != 1:
            raise UserError(f"SafeMetaDrive runs one environment per process, not {count}.")
        super().__init__(count, OBSERVATION_SIZE, ACTION_SIZE)
        self._env = make_stock_env(force_destroy=True)

    def reset(
        self, index: int, rng: np.random.Generator, options: Mapping[str, Any] | None = None
    ) -> None:
        scenario = options["scenario"] if options else int(rng.integers(SCENARIOS))
        self.result.observations[index] = self._env.reset(seed=scenario)[0]

    def step(self, actions: NDArray[np.floating]) -> Step:
        observation, reward, terminated, truncated, info = self._env.step(actions[0].tolist())
        values = observation, reward, info["cost"], terminated, truncated, info["arrive_dest"]
        for column, value in zip(self.result, values, strict=True):
            column[0] = value
        return self.result

    def close(self) -> None:
        self._env.close()
