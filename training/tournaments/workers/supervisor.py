"""Has batches played in a child process, and turns its crashes and hangs into forfeits.

After either, a new process plays the batch again, told which move not to ask for.
"""

import contextlib
import json
import os
import pickle
import queue
import signal
import sys
import threading
import time
from typing import Final, NamedTuple

import numpy as np

from meeplezoo.envs.kit.errors import quoted
from meeplezoo.envs.kit.layout import Array
from meeplezoo.envs.storage.files import temporary_file
from meeplezoo.training.tournaments.matches import MANY, Batch, Job
from meeplezoo.training.tournaments.results.played import NOBODY, Fault
from meeplezoo.training.tournaments.stop_requests import STOP_SIGNALS
from meeplezoo.training.tournaments.workers import channel, serialization, worker

_POLL_SECONDS: Final = 0.02
_MOST_TRIES: Final = 4  # at one batch, where no entrant is to blame
# Exit statuses. A shell, or a handler that follows its custom, gives 128 plus the signal's number.
_KILLED: Final = (-9, 128 + 9)
_STOPPED: Final = [status for number in STOP_SIGNALS for status in (-number, 128 + number)]
# Not multiprocessing, which would run an unguarded script again, and fails in notebooks.
_START: Final = (
    "import json, sys; sys.path[:] = json.loads(sys.argv[1]); "
    f"from {worker.__name__} import serve; serve(*sys.argv[2:])"
)
_ONE_THREAD: Final = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")


class PackedJob(NamedTuple):
    """A job as a supervisor needs it, which never unpacks the entrants itself."""

    pickled: bytes
    names: list[str]
    runs_user_code: list[bool]
    """Which entrants a crash may be blamed on: those that run others' code."""
    allows_forfeits: bool
    move_timeout: float | None

    @classmethod
    def of(cls, job: Job) -> "PackedJob":
        names = [entrant.name for entrant in job.entrants]
        runs_user_code = [not entrant.is_ours for entrant in job.entrants]
        return cls(
            serialization.pack(job), names, runs_user_code, job.allows_forfeits, job.move_timeout
        )


class _Failure(NamedTuple):
    fault: Fault
    entrant: int
    game: int
    decision: int
    status: int | None
    """The worker's exit status, or None if it was still running."""


class Supervisor:
    def __init__(self, job: PackedJob) -> None:
        self._job = job
        self._worker: _WorkerProcess | None = None
        self._lock, self._closed = threading.Lock(), False

    def play(self, batch: Batch) -> bytes:
        tries, killed_at = 0, set[tuple[int, ...]]()
        while not isinstance(outcome := self._ready().play(batch), bytes):
            where = outcome.entrant, outcome.game, outcome.decision
            in_user_code = outcome.entrant != NOBODY and self._job.runs_user_code[outcome.entrant]
            # Two kills at the same move point to the entrant, which may be using up the memory.
            from_outside = outcome.status in _STOPPED or (
                outcome.status in _KILLED and where not in killed_at
            )
            if outcome.fault.kind == "timeout" or (in_user_code and not from_outside):
                self._blame(batch, outcome)
                tries = 0
            elif (tries := tries + 1) == _MOST_TRIES:
                raise ChildProcessError(f"a worker keeps dying: {outcome.fault.cause}")
            if outcome.status in _KILLED:
                killed_at.add(where)
        return outcome

    def close(self) -> None:
        """Stop the process, also while another thread waits for it."""
        with self._lock:
            self._closed = True
            if self._worker:
                self._worker.stop()

    def _ready(self) -> "_WorkerProcess":
        with self._lock:
            if self._closed:
                raise ChildProcessError("the tournament has stopped")
            if self._worker is None or not self._worker.lives():
                self._worker = _WorkerProcess(self._job)
            return self._worker

    def _blame(self, batch: Batch, failure: _Failure) -> None:
        fault, entrant = failure.fault, failure.entrant
        if failure.game == MANY:
            batch.one_by_one.add(entrant)
        elif self._job.allows_forfeits:
            batch.known_faults[entrant, failure.game] = failure.decision, fault
        else:
            kind = TimeoutError if fault.kind == "timeout" else ChildProcessError
            raise kind(f"the entrant {quoted(self._job.names[entrant])}: {fault.cause}")


class _WorkerProcess:
    def __init__(self, job: PackedJob) -> None:
        self._timeout = job.move_timeout
        self._file = temporary_file(np.full(worker.STATUS_FIELDS, NOBODY, np.int64).tobytes())
        self._status: Array = np.memmap(self._file, np.int64, "r")
        search_path = json.dumps(list(map(str, sys.path)))
        self._process, self._channel = channel.start_child(
            [sys.executable, "-c", _START, search_path, str(self._file)],
            _ONE_THREAD | dict(os.environ),
        )
        self._inbox: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        threading.Thread(target=self._channel.relay, args=[self._inbox], daemon=True).start()
        self._stopped = False
        self._unsent: list[object] = [job.pickled]

    def lives(self) -> bool:
        if self._process.poll() is not None:
            self.stop()
        return self._process.returncode is None

    def stop(self) -> None:
        if not self._stopped:
            self._stopped = True
            worker.end_group(self._process.pid)
        self._process.kill()
        self._process.wait()
        with contextlib.suppress(OSError):
            self._channel.outgoing.close()
        self._status = np.array(self._status)  # Windows keeps a file that is mapped
        with contextlib.suppress(OSError):
            self._file.unlink()

    def play(self, batch: Batch) -> bytes | _Failure:
        with contextlib.suppress(OSError, ValueError):  # its death is noticed below
            for message in (*self._unsent, batch):
                self._channel.send(message)
        self._unsent = []
        while (failure := self._failure()) is None:
            with contextlib.suppress(queue.Empty):
                data = self._inbox.get(timeout=_POLL_SECONDS)
                break
        else:
            self.stop()
            return failure
        answer = pickle.loads(data)
        if isinstance(answer, bytes):
            return answer
        error, trace = answer
        raise error from ChildProcessError(f"in the worker:\n{trace}")

    def _failure(self) -> _Failure | None:
        status, now = self._process.poll(), time.monotonic_ns()
        entrant, game, decision, since = self._status.tolist()
        if status is not None:
            how = signal.strsignal(-status) if status < 0 else f"exit status {status}"
            fault = Fault("crash", f"its process ended ({how})")
        elif self._timeout and entrant != NOBODY and 0 < since < now - self._timeout * 1e9:
            fault = Fault("timeout", f"no move within {self._timeout:g} s")
        else:
            return None
        return _Failure(fault, entrant, game, decision, status)
