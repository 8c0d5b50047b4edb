"""The folder of a training run or a tournament, which one process writes at a time."""

import contextlib
import importlib.metadata
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Final

import filelock

from meeplezoo.envs.kit.errors import quoted
from meeplezoo.envs.storage.files import DRAFTS

_LOCK: Final = ".lock"


def check_unused(folder: Path, advice: str) -> None:
    """Refuse a folder that holds more than a killed process leaves behind."""
    if not folder.exists():
        return
    if not folder.is_dir() or any(
        path.name != _LOCK and not path.match(DRAFTS) for path in folder.iterdir()
    ):
        raise FileExistsError(f"{quoted(str(folder))} is in use, and {advice}")


@contextlib.contextmanager
def locked(folder: Path) -> Iterator[None]:
    """The operating system releases the lock, however the process ends."""
    is_new = not folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(folder / _LOCK)
    try:
        lock.acquire(timeout=0)
    except filelock.Timeout:
        raise FileExistsError(f"another process is writing to {quoted(str(folder))}") from None
    try:
        for draft in folder.glob(DRAFTS):
            draft.unlink()
        yield
    finally:
        lock.release()
        if is_new and {path.name for path in folder.iterdir()} <= {_LOCK}:
            shutil.rmtree(folder, ignore_errors=True)


def versions(packages: Iterable[str]) -> dict[str, str]:
    return {name: importlib.metadata.version(name) for name in packages}
