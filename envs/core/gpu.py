"""One GPU: torch owns its memory and its streams, and numba-cuda launches the kernels."""

import functools
from typing import Any, Final

import numpy as np
import torch
from numba import cuda

from meeplezoo.envs.compiler.cuda_engine import kernel_for
from meeplezoo.envs.compiler.engine import Driver
from meeplezoo.envs.kit.definition import GameDefinition
from meeplezoo.envs.kit.layout import Array

_BLOCK: Final = 64  # threads; few, since a thread that holds a game needs many registers
_FEWEST_BLOCKS: Final = 128  # numba-cuda warns of any launch with fewer


class Gpu:
    def __init__(self, device: torch.device, definition: GameDefinition) -> None:
        self.device, self._definition = device, definition
        self._capability = torch.cuda.get_device_capability(device)

    def check_memory(self, what: str, needed: int) -> None:
        """Refuse, before allocating, what could not fit."""
        device = self.device
        cached = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
        if needed > (free := torch.cuda.mem_get_info(device)[0] + cached):
            raise ValueError(
                f"{what} would take {needed / 2**30:,.1f} GiB, "
                f"and {device} has {free / 2**30:,.1f} GiB free"
            )

    def upload(self, array: Array) -> torch.Tensor:
        """A copy. Random streams become int64, since torch does little with uint64."""
        words = array.view(np.int64) if array.dtype == np.uint64 else array
        return torch.tensor(words, device=self.device)

    def new_alarm(self) -> Array:
        """A number in the host's memory that a kernel can set, and that is read without waiting."""
        with cuda.gpus[self.device.index]:
            alarm: Array = cuda.mapped_array(1, np.int64)
        alarm[0] = 0
        return alarm

    def launch(
        self, kernel: Driver, threads: int, *args: Any, encode: Driver | None = None
    ) -> None:
        """Queue a kernel on torch's current stream. Nothing checks its arguments' types."""
        blocks = max(-(-threads // _BLOCK), _FEWEST_BLOCKS)
        stream = torch.cuda.current_stream(self.device).cuda_stream
        with cuda.gpus[self.device.index]:
            compiled = kernel_for(self._definition, self._capability, kernel, encode)
            compiled[blocks, _BLOCK, _numba_stream(stream)](*_for_numba(args))

    def wait(self) -> None:
        torch.cuda.synchronize(self.device)


@functools.cache
def _numba_stream(handle: int) -> Any:
    """Always the same object, since numba-cuda keeps each one that it launches on."""
    return cuda.external_stream(handle)


def _for_numba(value: Any) -> Any:
    if isinstance(value, tuple):
        return tuple(map(_for_numba, value))
    return cuda.as_cuda_array(value, sync=False) if isinstance(value, torch.Tensor) else value


def padded(num_actions: int) -> int:
    """The width of masks on a GPU, which cannot read a word that is out of line."""
    return -(-num_actions // 8) * 8


def rules_failed(where: str) -> RuntimeError:
    return RuntimeError(
        f"the game's code raised an error in {where}, and a GPU cannot say which: "
        "the same seed on the CPU will show it"
    )
