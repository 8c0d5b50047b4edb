"""The decorator that rules are written under, and bit counting for sets held in one word."""

import weakref
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, is_jitted, overload, register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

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


def count_bits(bits: int | np.uint64) -> int:
    return int(bits).bit_count()


def lowest_bit(bits: int | np.uint64) -> int:
    """The index of the lowest set bit. There must be one."""
    return (int(bits) & -int(bits)).bit_length() - 1


def _use_instruction(function: Callable[..., int], emit: Callable[[Any, Any], Any]) -> None:
    """Have compiled code run one machine instruction where Python runs `function`."""

    def typed(_context: Any, bits: Any) -> Any:
        return types.int64(types.uint64), lambda _c, builder, _s, args: emit(builder, args[0])

    instruction = intrinsic(typed)
    overload(function, strict=False, jit_options={"forceinline": True})(
        lambda bits: lambda bits: instruction(np.uint64(bits))
    )


_use_instruction(count_bits, lambda builder, bits: builder.ctpop(bits))
_use_instruction(lowest_bit, lambda builder, bits: builder.cttz(bits, cgutils.false_bit))
