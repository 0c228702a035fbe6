"""SRPL for any learner: a Gymnasium wrapper that appends the S2C model's output."""

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box

from srpl.config.s2c import S2CSettings
from srpl.core.arrays import Arrays, restore
from srpl.core.files import replacing
from srpl.envs.base import Observation
from srpl.nets.normaliser import Normaliser
from srpl.s2c.encoder import Encoder
from srpl.s2c.model import S2C


class SafetyRepresentation:
    """The normaliser and the S2C model behind one or more wrapped environments.

    Set `frozen` to stop both from learning, as for evaluation.
    """

    def __init__(
        self, s2c: S2C, normalise: bool = True, seed: int | np.random.Generator = 0
    ) -> None:
        self.s2c, self.frozen, self._rng = s2c, False, np.random.default_rng(seed)
        self.observation_size = int(s2c.network.sizes[0])
        self.normaliser = Normaliser(self.observation_size) if normalise else None
        self._encoder = Encoder(self.observation_size, self.normaliser, {"s2c": s2c})
        self.space = Box(-np.inf, np.inf, (self.observation_size + s2c.size,), np.float32)

    @classmethod
    def create(
        cls,
        observation_size: int,
        hidden_sizes: Sequence[int] = (64, 64),
        normalise: bool = True,
        seed: int = 0,
        **settings: Any,
    ) -> "SafetyRepresentation":
        """`settings` are the `s2c.` keys, such as `horizon` and `bin_size`."""
        rng = np.random.default_rng(seed)
        return cls(
            S2C(observation_size, hidden_sizes, S2CSettings.with_changes(**settings), rng),
            normalise,
            rng,
        )

    @classmethod
    def for_space(
        cls,
        space: gymnasium.Space,
        shared: "SafetyRepresentation | None",
        settings: Mapping[str, Any],
    ) -> "SafetyRepresentation":
        if not isinstance(space, Box):
            raise ValueError(f"SRPL needs Box observations, not {space}: use FlattenObservation")
        if shared and (settings or shared.observation_size != space.low.size):
            raise ValueError("a shared representation has its own settings and observation size")
        return shared or cls.create(space.low.size, **settings)

    def __call__(self, observations: np.ndarray) -> np.ndarray:
        """A row of [normalised observation, S2C's output] for each observation."""
        rows = np.array(observations, np.float64, order="C").reshape(-1, self.observation_size)
        return self._encoder(Observation(rows), learn=not self.frozen)

    def advance(self, steps: int) -> None:
        if not self.frozen:
            self.s2c.advance(steps, self._rng)

    def weights(self) -> Arrays:
        return self._encoder.weights()

    def save(self, path: str | PathLike[str]) -> None:
        """The model with the statistics it was trained with, but not its replay."""
        with replacing(Path(path)) as file:
            np.savez(file, allow_pickle=False, **self.weights())

    def load(self, path: str | PathLike[str]) -> None:
        """From `save`, or from the weights.npz of an SR run with the same sizes."""
        with np.load(path) as saved:
            restore(self.weights, saved)


class Episode:
    """What one environment has seen and paid since its last reset."""

    def __init__(self, representation: SafetyRepresentation) -> None:
        self._representation = representation
        self.current = np.empty(0, np.float32)  # the input for the next action
        self._inputs: list[np.ndarray] = []
        self._costs: list[float] = []

    def record(self, cost: float, ended: bool) -> None:
        self._inputs.append(self.current)
        self._costs.append(float(cost))
        if ended:
            self.finish()

    def finish(self) -> None:
        shared = self._representation
        if self._costs and not shared.frozen:
            observed, predicted = np.hsplit(np.array(self._inputs), [shared.observation_size])
            shared.s2c.add_episode(observed, predicted, np.array(self._costs))
        self._inputs, self._costs = [], []


def cost_in(info: Mapping[str, Any]) -> Any:
    if "cost" not in info:
        raise ValueError('SRPL needs each step\'s cost in info["cost"]')
    return info["cost"]


class SRPLWrapper(gymnasium.Wrapper):
    """Observations become [normalised observation, S2C's probabilities].

    The environment reports each step's cost in `info["cost"]`, and S2C learns as it is stepped.
    Give `SafetyRepresentation.create`'s options, or another wrapper's `representation` to share.
    """

    def __init__(
        self,
        env: gymnasium.Env,
        representation: SafetyRepresentation | None = None,
        **settings: Any,
    ) -> None:
        super().__init__(env)
        self.representation = SafetyRepresentation.for_space(
            env.observation_space, representation, settings
        )
        self.observation_space = self.representation.space
        self._episode = Episode(self.representation)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        self._episode.finish()
        observation, info = self.env.reset(seed=seed, options=options)
        return self._observe(observation), info

    def step(self, action: Any) -> tuple[np.ndarray, Any, bool, bool, dict[str, Any]]:
        observation, reward, terminated, truncated, info = self.env.step(action)
        self._episode.record(cost_in(info), terminated or truncated)
        self.representation.advance(1)
        return self._observe(observation), reward, terminated, truncated, info

    def _observe(self, observation: np.ndarray) -> np.ndarray:
        self._episode.current = self.representation(observation)[0]
        return self._episode.current.copy()
