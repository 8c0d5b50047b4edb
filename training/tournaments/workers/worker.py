"""The process in which a `Supervisor` has batches played. They talk over its standard streams."""

import contextlib
import os
import pickle
import queue
import signal
import sys
import threading
import time
import traceback
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any, Final

import cloudpickle
import numpy as np
from numba.core import event

from meeplezoo.training.tournaments.matches import Monitor, play_batch
from meeplezoo.training.tournaments.results.played import NOBODY, to_bytes
from meeplezoo.training.tournaments.workers import serialization

# The status file, which both processes map: who is being asked what, and since when.
ENTRANT, GAME, DECISION, SINCE = range(4)
STATUS_FIELDS: Final = 4
OFF_THE_CLOCK: Final = 0
_IDLE_SECONDS: Final = 120


def send(stream: IO[bytes], message: object) -> None:
    data = cloudpickle.dumps(message)
    stream.write(len(data).to_bytes(8) + data)
    stream.flush()


def relay(stream: IO[bytes], inbox: "queue.SimpleQueue[bytes]") -> None:
    """Pass whole messages on, until the other end is gone."""
    with stream:
        while len(head := stream.read(8)) == 8:
            data = stream.read(int.from_bytes(head))
            if len(data) == int.from_bytes(head):
                inbox.put(data)


def end_group(worker: int) -> None:
    """End a worker and all that it started, on systems that have groups of processes."""
    if hasattr(os, "killpg"):
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(worker, signal.SIGKILL)


class _StatusFile(Monitor, event.Listener):  # type: ignore[misc]
    """It also listens to Numba: an entrant's clock stops while our code is being compiled."""

    def __init__(self, path: str) -> None:
        self._status = np.asarray(np.memmap(path, np.int64, "r+", shape=STATUS_FIELDS))
        self._pauses = 0
        with contextlib.suppress(OSError):  # now, since a killed parent could not
            Path(path).unlink()

    @contextlib.contextmanager
    def asking(self, entrant: int, game: int, decision: int) -> Iterator[None]:
        self._status[GAME:] = game, decision, time.monotonic_ns()
        self._status[ENTRANT] = entrant
        try:
            yield
        finally:
            self._status[ENTRANT] = NOBODY

    @contextlib.contextmanager
    def paused(self) -> Iterator[None]:
        self.on_start(None)
        try:
            yield
        finally:
            self.on_end(None)

    def on_start(self, _event: object) -> None:
        self._pauses += 1
        self._status[SINCE] = OFF_THE_CLOCK

    def on_end(self, _event: object) -> None:
        self._pauses -= 1
        if not self._pauses:
            self._status[SINCE] = time.monotonic_ns()


def serve(status_file: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to deal with
    # The streams are ours alone: what an agent prints goes to stderr, and it reads nothing.
    requests, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    inbox: queue.SimpleQueue[bytes] = queue.SimpleQueue()

    def listen() -> None:
        relay(requests, inbox)
        _leave()  # the parent is gone, even if an agent hangs

    threading.Thread(target=listen, daemon=True).start()
    monitor, packed, job = _StatusFile(status_file), pickle.loads(inbox.get()), None
    event.register("numba:compiler_lock", monitor)
    with contextlib.suppress(queue.Empty):  # on a cluster, nobody says when the last batch is done
        while batch := pickle.loads(inbox.get(timeout=_IDLE_SECONDS)):
            try:
                job = job or serialization.unpack(packed)
                send(answers, to_bytes(play_batch(job, batch, monitor)))
            except BaseException as error:
                send(answers, _portable(error))
    _leave()


def _leave() -> None:
    end_group(os.getpid())
    os._exit(0)


def _portable(error: BaseException) -> Any:
    """The error, or one like it that survives pickling, and its traceback."""
    try:
        pickle.loads(cloudpickle.dumps(error))
    except Exception:
        return RuntimeError(f"{type(error).__name__}: {error}"), traceback.format_exc()
    return error, traceback.format_exc()
