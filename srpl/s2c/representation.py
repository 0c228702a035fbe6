"""The model behind the Gymnasium wrappers: a normaliser and S2C, to share, save and copy."""

import json
import multiprocessing
import os
import warnings
from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium.spaces import Box, Space

from srpl.core.arrays import Arrays, restore
from srpl.core.files import replacing
from srpl.envs.base import Observation
from srpl.nets.architecture import PERCEPTRON, Architecture
from srpl.nets.normaliser import NORMALISERS, Normaliser
from srpl.s2c.encoder import Encoder
from srpl.s2c.model import S2C
from srpl.s2c.saved import DESCRIPTION, describe, read_model
from srpl.s2c.spaces import Layout
from srpl.s2c.standalone import IMAGES_AT_ONCE, build_s2c, checked_settings

HIDDEN_SIZES = 64, 64
EPOCH_STEPS = 20_000


class SafetyRepresentation:
    """The normaliser and the S2C model behind one or more wrapped environments.

    Set `frozen` to stop both from learning, as for evaluation.
    """

    def __init__(
        self,
        s2c: S2C,
        normalise: bool | str = True,
        seed: int | np.random.Generator = 0,
        layout: Layout | None = None,
        architecture: Architecture = PERCEPTRON,
    ) -> None:
        if normalise not in (True, False, "unclipped"):
            raise ValueError(f"normalise must be True, False or 'unclipped', not {normalise!r}")
        self._normalise = normalise if isinstance(normalise, str) else bool(normalise)
        self.s2c, self.frozen, self._rng = s2c, False, np.random.default_rng(seed)
        self.layout = layout or _layout_of(int(s2c.network.sizes[0]))
        self.observation_size = size = self.layout.vector_size
        self.normaliser = self._new_normaliser() if normalise else None
        self.encoder = Encoder(size, self.normaliser, {"s2c": s2c}, architecture)
        self.space = self.layout.with_features(s2c.size)
        self._holders = {os.getpid()}  # this process, and the one that sent it here

    @classmethod
    def create(
        cls,
        observation_size: int | Space,
        hidden_sizes: Sequence[int] | None = None,
        normalise: bool | str = True,
        seed: int = 0,
        epoch_steps: int | None = None,
        **settings: Any,
    ) -> "SafetyRepresentation":
        """For that many numbers, or for an observation space.

        `settings` are the `s2c.` keys, such as `horizon`. `epoch_steps` sizes `replay="epoch"`.
        """
        layout, rng = _layout_of(observation_size), np.random.default_rng(seed)
        if hidden_sizes is not None:
            settings["hidden_sizes"] = hidden_sizes
        checked = checked_settings(settings, layout)
        if epoch_steps is not None and checked.replay != "epoch":
            raise ValueError(f"epoch_steps does not apply to replay={checked.replay}")
        epoch_steps = _count("epoch_steps", EPOCH_STEPS if epoch_steps is None else epoch_steps)
        usual = HIDDEN_SIZES if hidden_sizes is None else ()
        s2c, architecture = build_s2c(layout, checked, usual, rng, epoch_steps)
        return cls(s2c, normalise, rng, layout, architecture)

    def __call__(self, observations: Any) -> Any:
        """What a wrapper would return for each observation, as a batch. It learns nothing."""
        rows, _ = self.encode(self.layout.split(observations), learn=False)
        return self.layout.join(observations, rows, self.encoder.feature_columns)

    def encode(self, observation: Observation, learn: bool) -> tuple[np.ndarray, np.ndarray]:
        """The encoder's rows, and the inputs that S2C read for them."""
        count = len(observation.vector)
        if observation.image is not None and count > IMAGES_AT_ONCE:
            raise ValueError(f"S2C reads at most {IMAGES_AT_ONCE:,} images at once, not {count:,}")
        rows = np.empty((count, self.encoder.size), np.float32)
        return rows, self.encoder.encode(observation, rows, learn and not self.frozen)["s2c"]

    def advance(self, steps: int) -> None:
        if steps and not self.frozen:
            self.s2c.advance(steps, self._rng)

    def check_shared(self) -> None:
        """A worker process has a copy, and what that learns never reaches the original."""
        parent = multiprocessing.parent_process()
        if parent and parent.pid in self._holders and not self.frozen:
            raise ValueError(
                "a learning representation cannot be shared between processes: use "
                "VectorSRPLWrapper or DummyVecEnv, freeze it, or give each worker its own"
            )

    def weights(self) -> Arrays:
        return self.encoder.weights()

    def save(self, path: str | PathLike[str]) -> None:
        """The model with its settings and statistics, but not its replay."""
        described = {DESCRIPTION: np.array(json.dumps(self._description()))}
        with replacing(Path(path).expanduser()) as file:
            np.savez(file, allow_pickle=False, **self.weights(), **described)

    def load(self, path: str | PathLike[str]) -> None:
        """From `save` or from an SR run. It then gives that model's outputs, or nothing changes."""
        weights, described = read_model(Path(path).expanduser())
        theirs = {"normalise": "normaliser.count" in weights, **(described or {})}
        ours = self._description()
        if self.s2c.settings.activation == "policy" and not self.layout.image_shape:
            del ours["activation"]  # that of the policy which it was trained with
        differing = [key for key in ours if theirs.get(key, ours[key]) != ours[key]]
        if differing:
            saved, own = (", ".join(f"{k}={x[k]!r}" for k in differing) for x in (theirs, ours))
            raise ValueError(f"{path} was saved with {saved}, but this representation has {own}")

        # A transferred model reads through statistics of its own.
        before = self.s2c.normaliser
        transferred = "s2c_normaliser.count" in weights
        self.s2c.normaliser = self._new_normaliser() if transferred else None
        if _shapes(weights) != _shapes(self.weights()):
            self.s2c.normaliser = before
            raise ValueError(f"{path} holds a model of another observation, size or variant")
        if described is None:
            warnings.warn(
                f"{path} is too old to record its settings, so they are taken to be this "
                "representation's; save it again to record them",
                stacklevel=2,
            )
        elif "activation" not in ours:
            self.s2c.network.relu = described["activation"] == "relu"
        restore(self.weights, weights)

    def _description(self) -> dict[str, Any]:
        network, shape = self.s2c.network, self.layout.image_shape
        described = describe(self.s2c.settings, network.sizes[1:-1], self._relu(), self._normalise)
        return described | {"observation_size": self.observation_size, "image_shape": list(shape)}

    def _new_normaliser(self) -> Normaliser:
        kind = self._normalise if isinstance(self._normalise, str) else "clipped"
        return NORMALISERS[kind](self.observation_size)

    def _state(self) -> Arrays:
        return self.weights() | self.encoder.arrays() | self.s2c.tallies()

    def _relu(self) -> bool:
        return not self.layout.image_shape and bool(self.s2c.network.relu)

    def __getstate__(self) -> dict[str, Any]:
        """As a checkpoint does, this leaves out scratch space and the replay's empty rows."""
        s2c = self.s2c
        hidden_sizes = s2c.network.sizes[1:-1].tolist()
        return {
            "model": (self.layout, s2c.settings, hidden_sizes, s2c.replay.capacity, self._relu()),
            "normalisers": (self._normalise, s2c.normaliser is not None),
            "arrays": {name: np.asarray(array) for name, array in self._state().items()},
            "learning": (self.frozen, s2c.learning, self._rng),
            "process": os.getpid(),
        }

    def __setstate__(self, state: Mapping[str, Any]) -> None:
        layout, settings, hidden_sizes, capacity, relu = state["model"]
        (normalise, transferred), (frozen, learning, rng) = state["normalisers"], state["learning"]
        s2c, architecture = build_s2c(
            layout, settings, hidden_sizes, np.random.default_rng(0), capacity, relu
        )
        s2c.learning = learning
        SafetyRepresentation.__init__(self, s2c, normalise, rng, layout, architecture)
        s2c.normaliser = self._new_normaliser() if transferred else None
        self.frozen = frozen
        restore(self._state, state["arrays"])
        self._holders.add(state["process"])


def _layout_of(space: int | Space) -> Layout:
    if isinstance(space, Space):
        return Layout(space)
    return Layout(Box(-np.inf, np.inf, (_count("observation_size", space),)))


def _count(name: str, value: Any) -> int:
    if not (isinstance(value, int | np.integer) and value > 0):
        raise ValueError(f"{name} must be a whole number from 1, not {value!r}")
    return int(value)


def _shapes(arrays: Arrays) -> dict[str, tuple[int, ...]]:
    return {name: array.shape for name, array in arrays.items()}
