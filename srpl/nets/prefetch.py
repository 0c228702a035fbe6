"""Asking the CPU for rows before they are read, so that their cache misses overlap."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core.cgutils import get_or_insert_function, int32_t, voidptr_t
from numba.extending import intrinsic

from srpl.core.compiled import vectorised
from srpl.nets.mlp import CACHE_LINE


@vectorised
def prefetch_rows(matrix: np.ndarray, chosen: np.ndarray) -> None:
    """A hint, which changes no value and cannot fault."""
    first, row_bytes = np.intp(matrix.ctypes.data), matrix.strides[0]
    for row in chosen:
        start = first + row * row_bytes
        for line in range(start - start % CACHE_LINE, start + row_bytes, CACHE_LINE):
            _prefetch(line)


@intrinsic
def _prefetch(_typing: Any, _address: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        kind = ir.FunctionType(ir.VoidType(), [voidptr_t, int32_t, int32_t, int32_t])
        prefetch = get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        to_read, nearest_cache, as_data = map(int32_t, (0, 3, 1))
        address = builder.inttoptr(arguments[0], voidptr_t)
        builder.call(prefetch, [address, to_read, nearest_cache, as_data])

    return types.void(types.intp), generate
