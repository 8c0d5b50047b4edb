"""A row of a float32 matrix as one value, which compiled code keeps in vector registers.

LLVM does not do that for a loop over a row whose length it cannot know. Vectors add and multiply
with each other, and multiply with a float32. In plain Python they are NumPy's arrays.
"""

import functools
import itertools
import operator
from collections.abc import Callable, Iterator
from typing import Any, Final

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from meeplezoo.envs.kit.layout import Array

_FLOAT: Final = ir.FloatType()


def load(matrix: Array, row: int, width: int) -> Array:
    """`matrix` is in C's order, and `width`, its number of columns, is a global constant."""
    return np.array(matrix[row, :width])


def store(matrix: Array, row: int, vector: Array) -> None:
    matrix[row] = vector


def positives(vector: Array) -> Array:
    """1 for each number above zero, and 0 for the others."""
    return (vector > 0).astype(np.float32)


def nonzeros(vector: Array) -> np.uint64:
    """A bit for each number that is not zero, of 64 at most."""
    return np.uint64(sum(1 << place for place in np.flatnonzero(vector).tolist()))


def total(vector: Array) -> Any:
    return vector.sum()


class _Vector(types.Type):  # type: ignore[misc]
    """Held in parts whose lengths are powers of two, since LLVM takes any other vector apart."""

    def __init__(self, width: int) -> None:
        lengths = [16] * (width // 16) + [length for length in (8, 4, 2, 1) if width & length]
        self.in_llvm = ir.LiteralStructType([ir.VectorType(_FLOAT, one) for one in lengths])
        super().__init__(f"Vector({width})")


register_model(_Vector)(lambda manager, kind: models.PrimitiveModel(manager, kind, kind.in_llvm))


def _parts(builder: Any, vector: Any) -> list[Any]:
    return [builder.extract_value(vector, index) for index in range(len(vector.type))]


def _addresses(context: Any, builder: Any, signature: Any, args: Any, kind: Any) -> Iterator[Any]:
    """Of each part of the row that the first two arguments name."""
    numbers = context.make_array(signature.args[0])(context, builder, args[0]).data
    row = context.cast(builder, args[1], signature.args[1], types.intp)
    start = builder.gep(numbers, [builder.mul(row, row.type(sum(part.count for part in kind)))])
    for part in kind:
        yield builder.bitcast(start, part.as_pointer())
        start = builder.gep(start, [row.type(part.count)])


def _load(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    addresses = _addresses(context, builder, signature, args, signature.return_type.in_llvm)
    return cgutils.make_anonymous_struct(builder, [builder.load(at, align=4) for at in addresses])


def _store(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    addresses = _addresses(context, builder, signature, args, args[2].type)
    for part, address in zip(_parts(builder, args[2]), addresses, strict=True):
        builder.store(part, address, align=4)
    return context.get_dummy_value()


def _total(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
    result = _FLOAT(0)
    for length, parts in itertools.groupby(_parts(builder, args[0]), lambda part: part.type.count):
        summed = functools.reduce(builder.fadd, parts)
        name, kind = f"llvm.vector.reduce.fadd.v{length}f32", [_FLOAT, summed.type]
        reduce = cgutils.get_or_insert_function(builder.module, ir.FunctionType(_FLOAT, kind), name)
        result = builder.call(reduce, [result, summed], fastmath=("reassoc",))
    return result


def _nonzeros(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
    word = ir.IntType(64)
    result, first = word(0), 0
    for part in _parts(builder, args[0]):
        flags = builder.fcmp_unordered("!=", part, part.type(None))
        bits = builder.zext(builder.bitcast(flags, ir.IntType(part.type.count)), word)
        result, first = builder.or_(result, builder.shl(bits, word(first))), first + part.type.count
    return result


def _by_part(emit: Callable[..., Any]) -> Callable[..., Any]:
    """Apply an instruction to each part. A float32 among the arguments fills a whole vector."""

    def filled(builder: Any, number: Any, kind: Any) -> Any:
        first = builder.insert_element(kind(None), number, cgutils.int32_t(0))
        everywhere = ir.VectorType(cgutils.int32_t, kind.count)(None)
        return builder.shuffle_vector(first, first, everywhere)

    def lower(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        operands = [
            [filled(builder, one, kind) for kind in args[0].type]
            if one.type == _FLOAT
            else _parts(builder, one)
            for one in args
        ]
        results = [emit(builder, *parts) for parts in zip(*operands, strict=True)]
        return cgutils.make_anonymous_struct(builder, results)

    return lower


_positives = _by_part(
    lambda emit, part: emit.uitofp(emit.fcmp_ordered(">", part, part.type(None)), part.type)
)
_add = _by_part(lambda emit, *parts: emit.fadd(*parts, flags=("contract",)))
_multiply = _by_part(lambda emit, *parts: emit.fmul(*parts, flags=("contract",)))


def _define(function: Any, typer: Callable[..., Any], emit: Any, *arguments: Any) -> None:
    type_callable(function)(lambda _context: typer)
    lower_builtin(function, *arguments)(emit)


def _loaded(matrix: Any, row: Any, width: Any) -> Any:
    return _Vector(width.literal_value) if isinstance(width, types.IntegerLiteral) else None


def _combined(vector: Any, other: Any) -> Any:
    return vector if isinstance(vector, _Vector) and other in (vector, types.float32) else None


_define(load, _loaded, _load, types.Array, types.Integer, types.Integer)
_define(store, lambda matrix, row, vector: types.none, _store, types.Array, types.Integer, _Vector)
_define(positives, lambda vector: vector, _positives, _Vector)
_define(nonzeros, lambda vector: types.uint64, _nonzeros, _Vector)
_define(total, lambda vector: types.float32, _total, _Vector)
_define(operator.add, _combined, _add, _Vector, _Vector)
_define(operator.mul, _combined, _multiply, _Vector, types.Any)
