"""The decorator that rules are written under, and the few primitives that Numba lacks."""

import weakref
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import (
    is_jitted,
    lower_builtin,
    register_jitable,
    type_callable,
)
from numpy.typing import NDArray

Function = TypeVar("Function", bound=Callable[..., Any])

SCRATCH_SIZE = 40
OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True}

_registered: weakref.WeakSet[Callable[..., Any]] = weakref.WeakSet()


def compiled(function: Function) -> Function:
    """Compile `function` into any driver that calls it. Called from Python, it stays Python."""
    if not is_jitted(function) and function not in _registered:
        # The built-in games allocate nothing, so they can skip the counting of references.
        allocates = not (function.__module__ or "").startswith("meeplezoo.envs.")
        register_jitable(**OPTIONS, forceinline=True, _nrt=allocates)(function)
        _registered.add(function)
    return function


def wide(number: Any) -> int:
    """The number as a 64-bit int. Compiled, `int()` would leave a small integer small."""
    return int(number)


def scratch() -> NDArray[np.int64]:
    """SCRATCH_SIZE zeros to work in, without allocating. They last until the caller returns."""
    return np.zeros(SCRATCH_SIZE, np.int64)


def count_bits(bits: int | np.uint64) -> int:
    return int(bits).bit_count()


def lowest_bit(bits: int | np.uint64) -> int:
    """The index of the lowest set bit. There must be one."""
    return (int(bits) & -int(bits)).bit_length() - 1


def _on_one_word(function: Callable[..., int], emit: Callable[[Any, Any], Any]) -> None:
    """Have compiled code emit an instruction, on a 64-bit word, where Python calls `function`."""

    def result_type(number: Any) -> Any:
        return types.int64 if isinstance(number, types.Integer | types.Boolean) else None

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return emit(builder, context.cast(builder, args[0], signature.args[0], types.int64))

    type_callable(function)(lambda _context: result_type)
    lower_builtin(function, types.Any)(lower)


def _on_the_stack(context: Any, builder: Any, signature: Any, _args: Any) -> Any:
    array = context.make_array(signature.return_type)(context, builder)
    size, width = (context.get_constant(types.intp, n) for n in (SCRATCH_SIZE, 8))
    data = cgutils.alloca_once(builder, context.get_data_type(types.int64), SCRATCH_SIZE)
    cgutils.memset(builder, data, builder.mul(size, width), 0)
    context.populate_array(
        array, data=data, shape=[size], strides=[width], itemsize=width, meminfo=None
    )
    return array._getvalue()


_on_one_word(wide, lambda builder, word: word)
_on_one_word(count_bits, lambda builder, word: builder.ctpop(word))
_on_one_word(lowest_bit, lambda builder, word: builder.cttz(word, cgutils.false_bit))
type_callable(scratch)(lambda _context: lambda: types.int64[::1])
lower_builtin(scratch)(_on_the_stack)
