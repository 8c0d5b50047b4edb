"""Compiling through Numba's cache, when many processes share it or it is damaged."""

import contextlib
import functools
import pickle
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, Final

import filelock
import numba
from llvmlite import binding
from numba.core import event
from numba.core.codegen import get_host_cpu_features

_LONGEST_WAIT: Final = 300  # seconds; the process that holds the lock may have been suspended


@functools.cache
def toolchain() -> str:
    """What decides the machine code, besides the source.

    Numba keeps the code for every processor under one index, which two machines on a shared disk
    can mix up if they write at once. With this in a driver's name, each has an index of its own.
    """
    config = numba.config
    # The host counts only where Numba compiles for it, so a cache for "generic" works anywhere.
    processor = binding.get_host_cpu_name() if config.CPU_NAME is None else config.CPU_NAME
    features = get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
    return repr((numba.__version__, processor, features, config.OPT))


def compile_cached(function: Callable[..., Any], signature: Any, options: dict[str, Any]) -> Any:
    try:
        dispatcher = numba.njit(cache=True, **options)(function)
    except RuntimeError:  # no folder is writable, so every start compiles
        return numba.njit([signature], **options)(function)
    try:
        with _compile_lock(Path(dispatcher.stats.cache_path), function.__qualname__):
            _load_or_compile(dispatcher, signature)
    except OSError:  # the disk is full, or the files are another user's
        if not dispatcher.signatures:
            return numba.njit([signature], **options)(function)
    dispatcher.disable_compile()
    return dispatcher


def _load_or_compile(dispatcher: Any, signature: Any) -> None:
    try:
        dispatcher.compile(signature)
    except (EOFError, pickle.UnpicklingError, ImportError):  # the last: rules that are in no module
        dispatcher.recompile()  # empties the index
        dispatcher.compile(signature)


@contextlib.contextmanager
def _compile_lock(folder: Path, name: str) -> Iterator[None]:
    """Processes that start together wait for one of them to compile, and then load its work."""
    with contextlib.ExitStack() as stack:
        if not any(folder.glob(f"*{name}*.nbc")):
            lock = filelock.FileLock(folder / f"{name}.lock", _LONGEST_WAIT)
            # Some file systems have no locks. The event tells a tournament's clock of the wait.
            with (
                contextlib.suppress(OSError, NotImplementedError),
                event.trigger_event("numba:compiler_lock"),
            ):
                stack.enter_context(lock)
        yield
