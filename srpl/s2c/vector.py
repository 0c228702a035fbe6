"""SRPL around a Gymnasium vector environment: one S2C model learns from all its copies."""

from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv, VectorWrapper
from gymnasium.vector.utils import batch_space

from srpl.s2c.wrapper import Episode, SafetyRepresentation, cost_in


class VectorSRPLWrapper(VectorWrapper):
    """As `SRPLWrapper`, in any of Gymnasium's autoreset modes."""

    def __init__(
        self, env: VectorEnv, representation: SafetyRepresentation | None = None, **settings: Any
    ) -> None:
        super().__init__(env)
        self.representation = SafetyRepresentation.for_space(
            env.single_observation_space, representation, settings
        )
        self.single_observation_space = self.representation.space
        self.observation_space = batch_space(self.representation.space, env.num_envs)
        self._mode = AutoresetMode(env.metadata.get("autoreset_mode", AutoresetMode.NEXT_STEP))
        self._episodes = [Episode(self.representation) for _ in range(env.num_envs)]
        self._only_resetting = np.zeros(env.num_envs, bool)

    def reset(
        self, *, seed: Any = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        chosen = np.array((options or {}).get("reset_mask", np.ones(self.num_envs, bool)))
        observations, info = self.env.reset(seed=seed, options=options)
        for index in np.flatnonzero(chosen):
            self._episodes[index].finish()
        self._only_resetting[chosen] = False
        return self._observe(observations), info

    def step(self, actions: Any) -> tuple[np.ndarray, Any, Any, Any, dict[str, Any]]:
        observations, rewards, terminated, truncated, info = self.env.step(actions)
        ended, acted = np.logical_or(terminated, truncated), np.flatnonzero(~self._only_resetting)
        same_step = self._mode == AutoresetMode.SAME_STEP
        for index in acted:
            restarted = same_step and ended[index]
            self._episodes[index].record(
                cost_in(info["final_info"] if restarted else info)[index], ended[index]
            )
            if restarted:
                info["final_obs"][index] = self.representation(info["final_obs"][index])[0]
        self._only_resetting = ended & (self._mode == AutoresetMode.NEXT_STEP)
        self.representation.advance(len(acted))
        return self._observe(observations), rewards, terminated, truncated, info

    def _observe(self, observations: np.ndarray) -> np.ndarray:
        inputs = self.representation(observations)
        for episode, row in zip(self._episodes, inputs, strict=True):
            episode.current = row
        return inputs.copy()
