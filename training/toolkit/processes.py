"""The processes that torchrun has started, each with its own games. Usually there is just one."""

import atexit
import contextlib
import datetime
import importlib
from collections.abc import Iterator, Sequence
from typing import Any, Final, TypeVar

import torch
from torch import Tensor, distributed

from meeplezoo.training.runs.torch_tools import is_under_torchrun

_Value = TypeVar("_Value")
_LONGEST_WAIT: Final = datetime.timedelta(hours=6)  # the others wait while the first evaluates


class Processes:
    def __init__(self, rank: int = 0, count: int = 1) -> None:
        self.rank, self.count = rank, count

    def average(self, tensors: Sequence[Tensor]) -> None:
        """In place, and in one message."""
        if self.count > 1:
            flat = torch.cat([tensor.flatten() for tensor in tensors]) / self.count
            distributed.all_reduce(flat)
            parts = flat.split([tensor.numel() for tensor in tensors])  # type: ignore[no-untyped-call]
            for tensor, part in zip(tensors, parts, strict=True):
                tensor.copy_(part.view_as(tensor))

    def share_first(self, tensors: Sequence[Tensor]) -> None:
        """Give every process the values that the first has."""
        for tensor in tensors if self.count > 1 else ():
            distributed.broadcast(tensor.detach(), 0)

    def of_each(self, value: _Value) -> list[_Value]:
        """Every process's value, in the order of their ranks."""
        values: list[Any] = [value] * self.count
        if self.count > 1:
            distributed.all_gather_object(values, value)
        return values


@contextlib.contextmanager
def joined_processes(device: torch.device) -> Iterator[Processes]:
    if not is_under_torchrun():
        yield Processes()
        return
    with torch.cuda.device(device) if device.type == "cuda" else contextlib.nullcontext():
        if not distributed.is_initialized():
            # An optimiser imports this, which would keep a group that exists by then. The group's
            # threads would outlive Python, and could abort the process as it ends.
            importlib.import_module("torch.distributed.nn")
            # It stays for any later run, since torchrun's store cannot serve a second group.
            with_gpus = torch.cuda.is_available() and distributed.is_nccl_available()
            backend = "cpu:gloo,cuda:nccl" if with_gpus else "gloo"
            distributed.init_process_group(backend, timeout=_LONGEST_WAIT)
            atexit.register(_leave_group)
        yield Processes(distributed.get_rank(), distributed.get_world_size())


def _leave_group() -> None:
    if distributed.is_initialized():
        distributed.destroy_process_group()
