"""A learner's state is a dictionary of its live arrays, saved as .npz and restored in place."""

from collections.abc import Callable, Mapping
from typing import Protocol

import numpy as np

Arrays = dict[str, np.ndarray]


class HasArrays(Protocol):
    def arrays(self) -> Arrays: ...


def gather_arrays(**parts: HasArrays | None) -> Arrays:
    return {
        f"{prefix}.{name}": array
        for prefix, part in parts.items()
        if part is not None
        for name, array in part.arrays().items()
    }


def restore(live: Callable[[], Arrays], saved: Mapping[str, np.ndarray]) -> None:
    """Fill every live array. Restoring one can bring more into use, as a replay's count does."""
    restored: set[str] = set()
    while pending := {name: array for name, array in live().items() if name not in restored}:
        for name, array in pending.items():
            array[...] = saved[name].reshape(array.shape)
        restored.update(pending)
