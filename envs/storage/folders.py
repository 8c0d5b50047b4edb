"""The folder of a training run or a tournament, which one process writes at a time."""

import contextlib
import errno
import fnmatch
import importlib.metadata
import shutil
import sys
import tempfile
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Final

import filelock

from meeplezoo.envs.kit.errors import quoted
from meeplezoo.envs.storage.files import DRAFTS, UNSUPPORTED, errors_naming

_LOCK: Final = ".lock"
# What systems and tools put into folders that are otherwise empty, as patterns in lower case.
_CLUTTER: Final = (
    *(".ds_store", "._*", ".localized", "icon\r", ".fseventsd", ".spotlight-v100"),  # macOS
    *(".temporaryitems", ".trashes", ".documentrevisions-v100", ".volumeicon.icns"),
    *("thumbs.db", "ehthumbs.db", "desktop.ini"),  # Windows
    *("$recycle.bin", "system volume information"),
    *("lost+found", ".directory", ".trash", ".trash-*", ".fuse_hidden*"),  # Linux
    *(".nfs*", ".snapshot", ".snapshots", ".zfs", "@eadir"),  # file servers
    *(".gitkeep", ".keep", ".gitignore", ".ipynb_checkpoints"),
)


def is_unused(folder: Path) -> bool:
    """Whether it holds only clutter, and what a killed process leaves behind."""
    patterns = (_LOCK, DRAFTS, *_CLUTTER)
    return all(
        any(fnmatch.fnmatchcase(path.name.lower(), pattern) for pattern in patterns)
        for path in folder.iterdir()
    )


def check_unused(folder: Path, advice: str) -> None:
    if folder.exists() and not (folder.is_dir() and is_unused(folder)):
        raise FileExistsError(f"{quoted(str(folder))} is in use, and {advice}")


def clear_drafts(folder: Path) -> None:
    for draft in folder.glob(DRAFTS):
        with contextlib.suppress(OSError):  # one that stays does no harm
            draft.unlink()


@contextlib.contextmanager
def locked(folder: Path) -> Iterator[None]:
    """The operating system releases the lock, however the process ends."""
    is_new = not folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(folder / _LOCK)
    try:
        if _has_locks(folder):
            with errors_naming(folder / _LOCK):
                lock.acquire(timeout=0)
        else:  # a marker file in place of a lock would outlive a kill, and prevent resuming
            warnings.warn(
                f"the file system of {str(folder)!r} has no locks, so take care that only one "
                "process writes to that folder",
                stacklevel=3,
            )
    except filelock.Timeout:
        raise FileExistsError(f"another process is writing to {quoted(str(folder))}") from None
    try:
        clear_drafts(folder)
        yield
    finally:
        lock.release()
        if is_new and {path.name for path in folder.iterdir()} <= {_LOCK}:
            shutil.rmtree(folder, ignore_errors=True)


def _has_locks(folder: Path) -> bool:
    """Asked directly, since some versions of filelock take any failure for another's lock."""
    if sys.platform == "win32":
        return True
    import fcntl

    with errors_naming(folder), tempfile.TemporaryFile(dir=folder, prefix="._") as probe:
        try:
            fcntl.flock(probe, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError as error:
            return error.errno not in (errno.ENOLCK, *UNSUPPORTED)
    return True


def versions(packages: Iterable[str]) -> dict[str, str]:
    return {name: importlib.metadata.version(name) for name in packages}
