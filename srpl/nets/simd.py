"""A row of 128 float32 values that compiled code keeps in vector registers.

Numba vectorises loops, but stores a row between one loop and the next, which costs more than
the arithmetic.
"""

from typing import Any

from llvmlite import ir
from numba import njit, types
from numba.core.cgutils import get_or_insert_function
from numba.extending import intrinsic, models, register_model

WIDTH = 128

_VECTOR = ir.VectorType(ir.FloatType(), WIDTH)
_MATRIX = types.Array(types.float32, 2, "C")
_FLAGS = "contract", "reassoc", "nsz"


class _RowType(types.Type):
    pass


register_model(_RowType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))
_ROW = _RowType("row in registers")

# For functions that take or give a row, which a call would pass through memory.
inlined = njit(forceinline=True, _nrt=False)  # type: ignore[call-overload]


@intrinsic
def load(_typing: Any, _matrix: Any, _index: Any) -> Any:
    """matrix[index]."""

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, *arguments), align=4)

    return _ROW(_MATRIX, types.intp), generate


@intrinsic
def store(_typing: Any, _matrix: Any, _index: Any, _row: Any) -> Any:
    """matrix[index] = row."""

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, *arguments[:2]), align=4)

    return types.void(_MATRIX, types.intp, _ROW), generate


@intrinsic
def add_scaled(_typing: Any, _total: Any, _scale: Any, _row: Any) -> Any:
    """total + scale · row."""

    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        total, scale, row = arguments
        first = builder.insert_element(_VECTOR(None), scale, ir.IntType(32)(0))
        scales = builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), WIDTH)(None))
        return builder.fadd(total, builder.fmul(scales, row, flags=_FLAGS), flags=_FLAGS)

    return _ROW(_ROW, types.float32, _ROW), generate


@intrinsic
def magnitudes(_typing: Any, _row: Any) -> Any:
    """abs(row)."""

    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        kind = ir.FunctionType(_VECTOR, [_VECTOR])
        fabs = get_or_insert_function(builder.module, kind, f"llvm.fabs.v{WIDTH}f32")
        return builder.call(fabs, arguments)

    return _ROW(_ROW), generate


@intrinsic
def positives(_typing: Any, _row: Any) -> Any:
    """Two words with a bit for each value that is above zero, or NaN."""
    words = types.UniTuple(types.uint64, 2)

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        bits = builder.fcmp_unordered(">", arguments[0], _VECTOR(None))
        both = builder.bitcast(bits, ir.VectorType(ir.IntType(64), 2))
        halves = [builder.extract_element(both, ir.IntType(32)(half)) for half in range(2)]
        return context.make_tuple(builder, words, halves)

    return words(_ROW), generate


@intrinsic
def relu_dot(_typing: Any, _row: Any, _weights: Any) -> Any:
    """max(row, 0) · weights."""

    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        (row, weights), zeros, number = arguments, _VECTOR(None), ir.FloatType()
        active = builder.select(builder.fcmp_ordered("<", row, zeros), zeros, row)
        kind, name = ir.FunctionType(number, [number, _VECTOR]), "llvm.vector.reduce.fadd"
        add_up = get_or_insert_function(builder.module, kind, f"{name}.v{WIDTH}f32")
        products = builder.fmul(active, weights, flags=_FLAGS)
        return builder.call(add_up, [number(0), products], fastmath=_FLAGS)

    return types.float32(_ROW, _ROW), generate


def _address(context: Any, builder: Any, matrix: Any, index: Any) -> Any:
    start = context.make_array(_MATRIX)(context, builder, matrix).data
    return builder.gep(builder.bitcast(start, _VECTOR.as_pointer()), [index])
