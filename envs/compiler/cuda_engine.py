"""A game's kernels for one kind of GPU. Each is compiled, or loaded from the cache, when needed.

This and `core/gpu.py` alone import numba-cuda, and are imported only once a GPU is asked for.
"""

import functools
import pickle
from types import FunctionType
from typing import Any, Final

import numba
import numba_cuda
from numba import cuda
from numba.cuda.core import event

from meeplezoo.envs.compiler import kernels
from meeplezoo.envs.compiler.cloning import Compiler, Notice, Signature
from meeplezoo.envs.compiler.diagnosis import explain_for_gpu
from meeplezoo.envs.compiler.engine import (
    ARRAYS,
    CONFIG,
    FLAGS,
    FLOATS,
    MASKS,
    NUMBERS,
    SLOTS,
    Driver,
    rules_for_drivers,
)
from meeplezoo.envs.kit.definition import GameDefinition

Capability = tuple[int, int]

_FAILED: Final = "int8[::1]"
_TABLE: Final = "int64[:, ::1]"
_COUNTS: Final = "int32[:, ::1]"
_RESULTS: Final = f"Tuple(({FLOATS}, {FLAGS}, {FLAGS}, {FLOATS}))"
SIGNATURES: Final[dict[Driver, str]] = {
    kernels.check_actions: f"({MASKS}, {NUMBERS}, {_FAILED}, {NUMBERS})",
    kernels.step: f"({ARRAYS}, {CONFIG}, {NUMBERS}, int64, {SLOTS}, {NUMBERS}, {_RESULTS}, "
    f"{_FAILED}, {NUMBERS}, {NUMBERS})",
    kernels.observe: f"({SLOTS}, {CONFIG}, {_TABLE}, {FLOATS}, {_FAILED})",
    kernels.sample_actions: f"({MASKS}, {_TABLE}, {NUMBERS})",
    kernels.playouts: f"({SLOTS}, {CONFIG}, {_TABLE}, float64[:, ::1], {NUMBERS}, "
    f"{SLOTS}, {MASKS})",
    kernels.count_nonzeros: f"({FLOATS}, {_COUNTS})",
    kernels.take_nonzeros: f"({FLOATS}, {_COUNTS}, {_COUNTS}, int32[::1], float32[::1])",
}


class _CudaNotice(Notice, event.Listener):  # type: ignore[misc]
    """numba-cuda has events of its own."""


class CudaCompiler(Compiler):
    def __init__(self, definition: GameDefinition, capability: Capability) -> None:
        super().__init__(f"{definition.id} for the GPU", **rules_for_drivers(definition))
        self._capability = capability

    def _build(self, clone: FunctionType, signature: Signature) -> Any:
        with event.install_listener("numba-cuda:run_pass", _CudaNotice(self._title)):
            try:
                return cuda.jit(signature, cache=True, lto=False)(clone)
            except (RuntimeError, OSError, EOFError, pickle.UnpicklingError):
                # No folder is writable, the disk is full, or a cached file was cut short.
                return cuda.jit(signature, lto=False)(clone)

    def _inlined(self, helper: FunctionType) -> Any:
        return cuda.jit(device=True, inline="always")(helper)

    def _toolchain(self) -> str:
        return repr((numba.__version__, numba_cuda.__version__, self._capability))

    def _explain(self, error: Exception) -> Exception:
        return explain_for_gpu(self._title, error) or super()._explain(error)


@functools.cache
def kernel_for(
    definition: GameDefinition, capability: Capability, kernel: Driver, encode: Driver | None = None
) -> Any:
    clear_mask = kernels.leave_cleared if kernel is kernels.step else kernels.clear_words
    return CudaCompiler(definition, capability).compile(
        kernel, SIGNATURES[kernel], cuda=cuda, encode=encode, clear_mask=clear_mask
    )
