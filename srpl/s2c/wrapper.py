"""SRPL for any learner: a Gymnasium wrapper that appends the S2C model's output."""

from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box

from srpl.nets.normaliser import Normaliser
from srpl.runs.settings import S2CSettings
from srpl.s2c.model import S2C


class SafetyRepresentation:
    """The normaliser and the S2C model behind one or more wrapped environments."""

    def __init__(
        self, s2c: S2C, normalise: bool = True, seed: int | np.random.Generator = 0
    ) -> None:
        self.s2c, self.rng = s2c, np.random.default_rng(seed)
        self.observation_size = int(s2c.network.sizes[0])
        self.normaliser = Normaliser(self.observation_size) if normalise else None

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
            S2C(observation_size, hidden_sizes, S2CSettings(**settings), rng), normalise, rng
        )

    def __call__(self, observation: np.ndarray) -> np.ndarray:
        rows = np.array(observation, np.float64).reshape(1, self.observation_size)
        observed = self.normaliser(rows) if self.normaliser else rows.astype(np.float32)
        return np.append(observed, self.s2c(observed))


class SRPLWrapper(gymnasium.Wrapper):
    """Observations become [normalised observation, S2C's probabilities].

    The environment reports each step's cost in `info["cost"]`. S2C learns as it is stepped. Give
    several wrappers one `representation` to train one model on all their episodes.
    """

    def __init__(
        self, env: gymnasium.Env, representation: SafetyRepresentation | None = None
    ) -> None:
        super().__init__(env)
        space = env.observation_space
        if not isinstance(space, Box) or len(space.shape) != 1:
            raise ValueError(
                f"SRPL needs flat Box observations, not {space}: use FlattenObservation"
            )
        self.representation = representation or SafetyRepresentation.create(space.shape[0])
        size = space.shape[0] + self.representation.s2c.size
        self.observation_space = Box(-np.inf, np.inf, (size,), np.float32)
        self._inputs: list[np.ndarray] = []
        self._costs: list[float] = []

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        self._label_episode()
        observation, info = self.env.reset(seed=seed, options=options)
        self._inputs = [self.representation(observation)]
        return self._inputs[-1].copy(), info

    def step(self, action: Any) -> tuple[np.ndarray, Any, bool, bool, dict[str, Any]]:
        observation, reward, terminated, truncated, info = self.env.step(action)
        if "cost" not in info:
            raise KeyError('SRPL needs each step\'s cost in info["cost"]')
        self._costs.append(float(info["cost"]))
        if terminated or truncated:
            self._label_episode()
        self.representation.s2c.advance(1, self.representation.rng)
        self._inputs.append(self.representation(observation))
        return self._inputs[-1].copy(), reward, terminated, truncated, info

    def _label_episode(self) -> None:
        if self._costs:
            inputs = np.array(self._inputs[: len(self._costs)])
            observed, predicted = np.hsplit(inputs, [self.representation.observation_size])
            self.representation.s2c.add_episode(observed, predicted, np.array(self._costs))
        self._inputs, self._costs = [], []
