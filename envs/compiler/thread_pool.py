"""A thread pool that shares out the rows of a batch.

A step of a thousand games takes less time than waking a sleeping thread does. So between steps a
thread spins on a flag for a moment, without holding the GIL, before it goes to sleep. The
flags only shorten the waits: work and results always travel through queues.
"""

import functools
import os
import threading
from collections.abc import Callable
from queue import SimpleQueue
from typing import Any, Final

import numpy as np

from meeplezoo.envs.compiler.cloning import Compiler
from meeplezoo.envs.kit.errors import check_whole
from meeplezoo.envs.kit.intrinsics import peek
from meeplezoo.envs.kit.jit import compiled
from meeplezoo.envs.kit.layout import Array

MOST_THREADS: Final = 256
_SPINS: Final = 600_000  # about a fifth of a millisecond
_CACHE_LINE: Final = 16  # flags are this far apart, so that no two share a line of the cache
_IGNORED: Final = np.zeros(2, np.int64)


def check_threads(threads: object) -> int:
    return check_whole("threads", threads, 1, MOST_THREADS)


@compiled
def signal_start(start_flag: Array) -> None:
    """A driver calls this first. It has just released the GIL, which the pool can now take."""
    start_flag[0] = start_flag[1]


def _spin(mine: Array, value: int, watched: Array, until: int) -> None:
    """Raise one flag, and then spin on another for a while."""
    mine[0] = value
    for _ in range(_SPINS):
        if peek(watched) >= until:
            return


@functools.cache
def _compiled_spin() -> Callable[..., None]:
    return Compiler("threads").compile(_spin, "(int64[::1], int64, int64[::1], int64)")


class _ThreadPool:
    def __init__(self, threads: int) -> None:
        self._start_flag, self._spare, *self._done = np.zeros((2 + threads, _CACHE_LINE), np.int64)
        self._jobs: list[SimpleQueue[Any]] = [SimpleQueue() for _ in range(threads)]
        self._results: list[SimpleQueue[Any]] = [SimpleQueue() for _ in range(threads)]
        self._round = 0
        # Spinning only helps while each thread has a core to itself.
        self._spin: Callable[..., None] = (
            _compiled_spin() if threads < (os.cpu_count() or 1) else lambda *flags: None
        )
        for thread in range(threads):
            threading.Thread(target=self._serve, args=(thread,), daemon=True).start()

    def _serve(self, thread: int) -> None:
        jobs, results, done = self._jobs[thread], self._results[thread], self._done[thread]
        rounds = 0
        while True:
            results.put(_attempt(*jobs.get()))
            rounds += 1
            self._spin(done, rounds, self._start_flag, rounds + 1)

    def run(self, driver: Callable[..., Any], edges: list[int], args: tuple[Any, ...]) -> list[Any]:
        self._round += 1
        self._start_flag[1] = self._round
        for thread, jobs in enumerate(self._jobs, 1):
            jobs.put((driver, edges[thread], edges[thread + 1], _IGNORED, args))
        outcomes = [_attempt(driver, edges[0], edges[1], self._start_flag, args)]
        for done, results in zip(self._done, self._results, strict=True):
            self._spin(self._spare, 0, done, self._round)
            outcomes.append(results.get())
        return outcomes


def _attempt(
    driver: Callable[..., Any], first: int, stop: int, start_flag: Array, args: Any
) -> Any:
    """Errors come back as values, so that all threads have stopped writing before one is raised."""
    try:
        return driver(first, stop, start_flag, *args)
    except BaseException as error:
        return error


_idle: dict[tuple[int, int], list[_ThreadPool]] = {}


def run_split(driver: Callable[..., Any], rows: range, threads: int, *args: Any) -> list[Any]:
    """Call `driver(first, stop, start_flag, *args)` on a share of `rows` in each thread."""
    shares = min(threads, len(rows))
    if shares <= 1:
        return [driver(rows.start, rows.stop, _IGNORED, *args)]
    pools = _idle.setdefault((os.getpid(), shares), [])  # a forked child inherits no threads
    try:
        pool = pools.pop()
    except IndexError:
        pool = _ThreadPool(shares - 1)
    edges = [rows.start + len(rows) * share // shares for share in range(shares + 1)]
    outcomes = pool.run(driver, edges, args)
    pools.append(pool)
    for outcome in outcomes:
        if isinstance(outcome, BaseException):
            raise outcome
    return outcomes
