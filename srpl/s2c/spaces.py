"""Between a Gymnasium observation and the vector and image that S2C reads."""

import math
from collections.abc import Iterator
from functools import reduce
from operator import getitem
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from srpl.envs.base import Observation
from srpl.envs.finite import fits_float32

FEATURES, ORIGINAL = "safety", "observation"  # keys of a Dict observation
SMALLEST_IMAGE = 46  # pixels a side: the convolutions leave nothing of a smaller one

Keys = tuple[Any, ...]


class _Numbers(NamedTuple):
    """One part of an observation that is not an image."""

    keys: Keys
    space: Any
    size: int
    one_hot: bool

    @classmethod
    def of(cls, keys: Keys, space: Any) -> "_Numbers":
        one_hot = isinstance(space, spaces.Discrete | spaces.MultiDiscrete)
        return cls(keys, space, spaces.flatdim(space), one_hot)

    def rows(self, observations: Any) -> np.ndarray:
        keys, space, size, one_hot = self
        values = reduce(getitem, keys, observations)
        if one_hot:
            each = np.reshape(values, (-1, *space.shape))
            return np.array([spaces.flatten(space, value) for value in each], np.float64)
        values = np.ascontiguousarray(values, np.float64)
        if values.shape[1:] == (size,):
            return values
        if size not in (values.size, *values.shape[-1:]) and size != math.prod(values.shape[1:]):
            raise ValueError(f"an observation of shape {values.shape} does not fit {space}")
        return values.reshape(-1, size)


class Layout:
    """A Dict, or anything with an image, stays as it is and gains a key. All else is one vector."""

    def __init__(self, space: spaces.Space) -> None:
        self.space = space
        leaves = list(_leaves(space))
        images = [(keys, leaf) for keys, leaf in leaves if _is_image(leaf)]
        self._numbers = [_Numbers.of(keys, leaf) for keys, leaf in leaves if not _is_image(leaf)]
        self.vector_size = sum(part.size for part in self._numbers)
        self.image_shape: tuple[int, ...] = ()
        if len(images) > 1:
            raise ValueError(
                f"S2C reads one image, not {len(images)}: join their channels, or drop some"
            )
        if images:
            self._image_keys, self._image_space = images[0]
            self._channels_first = _channels_first(self._image_space.shape)
            self.image_shape = _channels_last(self._image_space.shape)
        self._is_dict = isinstance(space, spaces.Dict)
        if isinstance(space, spaces.Dict) and FEATURES in space.spaces:
            raise ValueError(f"SRPL adds the key {FEATURES!r}, which the observation has already")
        self._flat = not (self._is_dict or images)

    def with_features(self, size: int) -> spaces.Space:
        if self._flat:
            return spaces.Box(-np.inf, np.inf, (self.vector_size + size,), np.float32)
        features = spaces.Box(-np.inf, np.inf, (size,), np.float32)
        return spaces.Dict(self._beside(self.space, features))

    def split(self, observations: Any) -> Observation:
        """One observation or a batch of them, as rows."""
        parts = [part.rows(observations) for part in self._numbers]
        image = None
        if self.image_shape:
            image = np.asarray(reduce(getitem, self._image_keys, observations), np.uint8)
            image = image.reshape(-1, *self._image_space.shape)
            image = np.array(np.moveaxis(image, 1, 3) if self._channels_first else image, order="C")
            parts.append(np.zeros((len(image), 0)))
        vector = parts[0] if len(parts) == 1 else np.hstack(parts)
        if not fits_float32(vector):
            raise ValueError("an observation holds NaN or infinity, which would ruin S2C's model")
        return Observation(vector, image)

    def join(self, observations: Any, rows: np.ndarray, features: slice) -> Any:
        """What the learner sees, from the encoder's row or rows."""
        return rows if self._flat else self._beside(observations, rows[..., features].copy())

    def _beside(self, original: Any, features: Any) -> dict[str, Any]:
        kept = dict(original.items()) if self._is_dict else {ORIGINAL: original}
        return kept | {FEATURES: features}


def _leaves(space: spaces.Space, keys: Keys = ()) -> Iterator[tuple[Keys, Any]]:
    if isinstance(space, spaces.Dict | spaces.Tuple):
        parts = space.spaces.items() if isinstance(space, spaces.Dict) else enumerate(space.spaces)
        for key, part in parts:
            yield from _leaves(part, (*keys, key))
    elif isinstance(
        space, spaces.Box | spaces.Discrete | spaces.MultiDiscrete | spaces.MultiBinary
    ):
        yield keys, space
    else:
        raise ValueError(f"S2C reads a fixed count of numbers, which {space} is not")


def _is_image(space: Any) -> bool:
    """Smaller grids, and arrays of any other type, are plain numbers."""
    if not (isinstance(space, spaces.Box) and space.dtype == np.uint8 and len(space.shape) > 1):
        return False
    return sorted(space.shape)[-2] >= SMALLEST_IMAGE


def _channels_first(shape: tuple[int, ...]) -> bool:
    return len(shape) == 3 and shape[0] < shape[2] == shape[1]


def _channels_last(shape: tuple[int, ...]) -> tuple[int, ...]:
    shape = (*shape[1:], shape[0]) if _channels_first(shape) else shape
    if len(shape) != 3 or shape[0] != shape[1]:
        raise ValueError(
            f"S2C reads square images with one axis of channels, such as (64, 64, 3), not {shape}: "
            "use Gymnasium's ResizeObservation or ReshapeObservation"
        )
    return shape
