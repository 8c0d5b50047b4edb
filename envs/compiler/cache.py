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

_LONGEST_WAIT: Final = 300  # seconds; the process that holds the lock may have been suspended


@functools.cache
def toolchain() -> str:
    """What decides the machine code, besides the source.

    Numba keeps the code for every processor under one index, which two machines on a shared disk
    can mix up if they write at once. With this in a driver's name, each has an index of its own.
    """
    config, processor = numba.config, binding.get_host_cpu_name()
    with contextlib.suppress(RuntimeError):  # LLVM cannot list the features of every processor
        processor += binding.get_host_cpu_features().flatten()
    return repr((numba.__version__, processor, config.CPU_NAME, config.CPU_FEATURES, config.OPT))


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
