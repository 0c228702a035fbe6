"""Gymnasium environments as one of OmniSafe's vector environments."""

from collections.abc import Sequence
from itertools import count
from typing import Any

import numpy as np
import torch
from omnisafe.envs.core import CMDP, env_register

_registrations = count()


def register(envs: Sequence[Any]) -> str:
    """OmniSafe builds environments from names alone. Returns a name for these."""
    name = f"SRPL{next(_registrations)}-v0"
    attributes = {"_support_envs": [name], "envs": envs}
    env_register(type(name, (VectorCMDP,), attributes))
    return name


class VectorCMDP(CMDP):
    need_auto_reset_wrapper = need_time_limit_wrapper = False
    envs: Sequence[Any]

    def __init__(self, env_id: str, num_envs: int, **unused: Any) -> None:
        super().__init__(env_id)
        self._num_envs = num_envs
        self._observation_space = self.envs[0].observation_space
        self._action_space = self.envs[0].action_space
        self._seeds: list[int | None] = [None] * num_envs

    def set_seed(self, seed: int) -> None:
        self._seeds = np.random.SeedSequence(seed).generate_state(self._num_envs).tolist()

    def reset(self, seed: int | None = None, options: Any = None) -> tuple[torch.Tensor, dict]:
        observations = [self._restart(index) for index in range(self._num_envs)]
        return self._tensor(observations), {}

    def step(self, action: torch.Tensor) -> tuple[Any, ...]:
        actions, rows = action.detach().numpy().reshape(self._num_envs, -1), []
        for index, env in enumerate(self.envs):
            final, reward, terminated, truncated, info = env.step(actions[index])
            observation = final
            if terminated or truncated:
                observation = self._restart(index)
            rows.append((observation, reward, info["cost"], terminated, truncated, final))
        *outcome, finals = (self._tensor(column) for column in zip(*rows, strict=True))
        ended = np.array([row[3] or row[4] for row in rows])
        extras = {"final_observation": finals, "_final_observation": ended} if ended.any() else {}
        return *outcome, extras

    def render(self) -> None:
        """OmniSafe requires this method; training never calls it."""

    def close(self) -> None:
        for env in self.envs:
            env.close()

    def _restart(self, index: int) -> np.ndarray:
        seed, self._seeds[index] = self._seeds[index], None
        return self.envs[index].reset(seed=seed)[0]

    def _tensor(self, values: Sequence[Any]) -> torch.Tensor:
        """OmniSafe adds the batch dimension itself when there is one environment."""
        tensor = torch.from_numpy(np.array(values, np.float32))
        return tensor[0] if self._num_envs == 1 else tensor
