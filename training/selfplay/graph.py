"""Runs the steps of several batches side by side on a GPU, with one call from the host."""

from collections.abc import Callable, Sequence

import torch


class Graph:
    """Calls tasks that only queue work, always on the same tensors, and never wait for the GPU.

    A game's kernel takes as long for a few games as for many, and leaves most of a card idle.
    """

    def __init__(self, tasks: Sequence[Callable[[], None]], device: torch.device) -> None:
        self._tasks, self._device = tasks, device
        self._graph: torch.cuda.CUDAGraph | None = None

    def __call__(self) -> None:
        if self._graph:
            self._graph.replay()
            return
        for task in self._tasks:  # which also loads the kernels, as a capture would not allow
            task()
        if self._device.type == "cuda":
            self._graph = self._captured()

    def _captured(self) -> torch.cuda.CUDAGraph:
        with torch.cuda.device(self._device):
            graph = torch.cuda.CUDAGraph()
            trunk, *branches = (torch.cuda.Stream() for _ in range(len(self._tasks) + 1))  # type: ignore[no-untyped-call]
            with torch.cuda.graph(graph, stream=trunk, capture_error_mode="thread_local"):
                for branch in branches:
                    branch.wait_stream(trunk)
                for branch, task in zip(branches, self._tasks, strict=True):
                    with torch.cuda.stream(branch):
                        task()
                for branch in branches:
                    trunk.wait_stream(branch)
        return graph
