"""MuJoCo's C functions and `mjData` for compiled code, which cannot call its Python bindings."""

from pathlib import Path
from typing import Any

import mujoco
import numpy as np
from llvmlite.binding import load_library_permanently
from mujoco.introspect.ast_nodes import ArrayType, PointerType
from mujoco.introspect.structs import STRUCTS
from numba import carray, types
from numba.extending import intrinsic

from srpl.core.compiled import kernel

load_library_permanently(str(next(Path(mujoco.__file__).parent.glob("libmujoco.*"))))

_NUMBERS = {"int": "i4", "mjtBool": "?", "mjtNum": "f8"} | dict.fromkeys(
    ("mjtSize", "size_t", "uint64_t", "uintptr_t"), "i8"
)


def stage(name: str) -> Any:
    """A function of the addresses of a model and its data."""
    return types.ExternalFunction(name, types.void(types.intp, types.intp))


def data_layout(*names: str) -> np.ndarray:
    """An empty array whose dtype places these fields of `mjData`. A pointer is an address.

    Kernels take it as an argument, so that their cache never outlives MuJoCo's layout.
    """
    layout = _layout(STRUCTS["mjData"])
    return np.empty(0, layout[sorted(set(names), key=list(layout.names or ()).index)])


@intrinsic
def pointer(_context: Any, address: Any) -> Any:
    """An address in the form that `numba.carray` takes."""

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.inttoptr(arguments[0], context.get_value_type(types.voidptr))

    return types.voidptr(address), generate


@kernel
def numbers(address: int, shape: int | tuple[int, ...]) -> np.ndarray:
    """The array of `mjtNum` at an address."""
    return carray(pointer(address), shape, np.float64)


def _layout(kind: Any) -> np.dtype:
    """A C type as NumPy's, from MuJoCo's description of its own headers."""
    if isinstance(kind, PointerType):
        return np.dtype(np.intp)
    if isinstance(kind, ArrayType):
        return np.dtype((_layout(kind.inner_type), kind.extents))
    if kind.name in _NUMBERS:
        return np.dtype(_NUMBERS[kind.name])
    fields = STRUCTS[kind.name].fields
    return np.dtype([(field.name, _layout(field.type)) for field in fields], align=True)
