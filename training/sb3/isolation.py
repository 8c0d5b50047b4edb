"""SB3 seeds the global random generators and draws from them. This keeps that from the caller."""

import contextlib
import random
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import torch
from stable_baselines3.common.callbacks import BaseCallback, CallbackList, ConvertCallback

from meeplezoo.envs.kit.errors import quoted


class GlobalGenerators:
    """Those of Python, of NumPy, and of torch on the CPU and on the training's own device."""

    def __init__(self, device: torch.device) -> None:
        self._devices = [] if device.type == "cpu" else [device]

    @contextlib.contextmanager
    def borrowed(self) -> Iterator[None]:
        """Afterwards, the caller's generators go on from where the caller left them."""
        self._set_aside = self._states()
        try:
            yield
        finally:
            self._restore(self._set_aside)

    @contextlib.contextmanager
    def given_back(self) -> Iterator[None]:
        """Within `borrowed`, for the caller's own code."""
        ours = self._states()
        self._restore(self._set_aside)
        try:
            yield
        finally:
            self._set_aside = self._states()
            self._restore(ours)

    def seed(self, seed: int) -> None:
        """Not by `torch.manual_seed`, which seeds every device, even those that start later."""
        random.seed(seed)
        np.random.seed(seed % 2**32)  # noqa: NPY002
        torch.default_generator.manual_seed(seed)
        for device in self._devices:
            state = torch.Generator(device).manual_seed(seed).get_state()
            getattr(torch, device.type).set_rng_state(state, device)

    def _states(self) -> list[Any]:
        on_devices = [getattr(torch, one.type).get_rng_state(one) for one in self._devices]
        numpy = np.random.get_state(legacy=False)  # noqa: NPY002
        return [random.getstate(), numpy, torch.get_rng_state(), *on_devices]

    def _restore(self, states: list[Any]) -> None:
        python, numpy, cpu, *on_devices = states
        random.setstate(python)
        np.random.set_state(numpy)  # noqa: NPY002
        torch.set_rng_state(cpu)
        for device, state in zip(self._devices, on_devices, strict=True):
            getattr(torch, device.type).set_rng_state(state, device)


class CallersCallbacks(CallbackList):
    """The user's callbacks, which draw from the user's own generators."""

    def __init__(self, callbacks: Sequence[Any], generators: GlobalGenerators) -> None:
        super().__init__([_check_callback(callback) for callback in callbacks])
        self._as_caller = generators.given_back if callbacks else contextlib.nullcontext

    def _init_callback(self) -> None:
        with self._as_caller():
            super()._init_callback()

    def _on_training_start(self) -> None:
        with self._as_caller():
            super()._on_training_start()

    def _on_rollout_start(self) -> None:
        with self._as_caller():
            super()._on_rollout_start()

    def _on_step(self) -> bool:
        with self._as_caller():
            return super()._on_step()

    def _on_rollout_end(self) -> None:
        with self._as_caller():
            super()._on_rollout_end()

    def _on_training_end(self) -> None:
        with self._as_caller():
            super()._on_training_end()


def _check_callback(callback: BaseCallback | Callable[..., bool]) -> BaseCallback:
    if isinstance(callback, BaseCallback):
        return callback
    if isinstance(callback, type) or not callable(callback):
        raise ValueError(f"each of callbacks must be an SB3 callback, not {quoted(callback)}")
    return ConvertCallback(callback)
