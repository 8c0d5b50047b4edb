"""What both trainers need of torch."""

import contextlib
import itertools
from collections.abc import Iterator

import torch
from threadpoolctl import threadpool_limits
from torch import Tensor, nn

from meeplezoo.envs.kit.errors import quoted
from meeplezoo.training.runs.checkpoints import Snapshot


def snapshot_of(policy: nn.Module) -> Snapshot:
    return {name: values.to("cpu", copy=True) for name, values in policy.state_dict().items()}


def dense_layers(*widths: int, last_gain: float) -> nn.ModuleList:
    layers = [nn.Linear(*pair) for pair in itertools.pairwise(widths)]
    for layer in layers:
        nn.init.orthogonal_(layer.weight, last_gain if layer is layers[-1] else 2**0.5)
        nn.init.zeros_(layer.bias)
    return nn.ModuleList(layers)


def through(layers: nn.ModuleList, values: Tensor) -> Tensor:
    for index, layer in enumerate(layers):
        values = layer(values.relu_() if index else values)
    return values


@contextlib.contextmanager
def torch_threads(count: int) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        with threadpool_limits(1, "blas"):  # NumPy's own threads would spin beside torch's
            yield
    finally:
        torch.set_num_threads(before)


@contextlib.contextmanager
def tensor_cores(device: torch.device, wanted: bool) -> Iterator[None]:
    """Whether a GPU may multiply matrices in TensorFloat-32, which is coarser and far faster."""
    if device.type != "cuda":
        yield
        return
    before = torch.get_float32_matmul_precision()
    torch.set_float32_matmul_precision("high" if wanted else "highest")
    try:
        yield
    finally:
        torch.set_float32_matmul_precision(before)


def usable_device(name: str) -> torch.device:
    """Stable-Baselines3 would fall back to the CPU without a word."""
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    try:
        torch.zeros(1, device=name).item()
    except Exception as error:  # each kind of device fails in its own way
        raise ValueError(f"device {quoted(name)} cannot be used: {quoted(str(error))}") from None
    return torch.device(name)
