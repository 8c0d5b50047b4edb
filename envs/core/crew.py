"""Threads that share the rows of a batch.

A step of a thousand games takes less time than waking a sleeping thread does. So between steps a
helper watches a flag for a moment, outside the interpreter's lock, before it goes to sleep. The
flags only shorten the waits: work and results always travel through queues.
"""

import functools
import os
import threading
from collections.abc import Callable
from queue import SimpleQueue
from typing import Any, Final

import numpy as np

from meeplezoo.envs.core.compiler import Compiler
from meeplezoo.envs.core.errors import check_whole
from meeplezoo.envs.core.jit import compiled, peek
from meeplezoo.envs.core.layout import Array

MOST_THREADS: Final = 256
_GLANCES: Final = 600_000  # about a fifth of a millisecond
_LINE: Final = 16  # flags are this far apart, so that no two share a line of the cache
_IGNORED: Final = np.zeros(2, np.int64)


def check_threads(threads: object) -> int:
    return check_whole("threads", threads, 1, MOST_THREADS)


@compiled
def open_gate(gate: Array) -> None:
    """A driver's first act. It has just released the lock, so helpers can take it at once."""
    gate[0] = gate[1]


def _watch(mine: Array, value: int, watched: Array, until: int) -> None:
    """Raise one flag, and then watch another for a while."""
    mine[0] = value
    for _ in range(_GLANCES):
        if peek(watched) >= until:
            return


@functools.cache
def _watcher() -> Callable[..., None]:
    return Compiler("threads").compile(_watch, "(int64[::1], int64, int64[::1], int64)")


class _Crew:
    def __init__(self, helpers: int) -> None:
        self._gate, self._spare, *self._done = np.zeros((2 + helpers, _LINE), np.int64)
        self._jobs: list[SimpleQueue[Any]] = [SimpleQueue() for _ in range(helpers)]
        self._results: list[SimpleQueue[Any]] = [SimpleQueue() for _ in range(helpers)]
        self._round = 0
        # Watching only pays while each thread has a core to itself.
        self._watch: Callable[..., None] = (
            _watcher() if helpers < (os.cpu_count() or 1) else lambda *flags: None
        )
        for helper in range(helpers):
            threading.Thread(target=self._help, args=(helper,), daemon=True).start()

    def _help(self, helper: int) -> None:
        jobs, results, done = self._jobs[helper], self._results[helper], self._done[helper]
        rounds = 0
        while True:
            results.put(_attempt(*jobs.get()))
            rounds += 1
            self._watch(done, rounds, self._gate, rounds + 1)

    def run(self, driver: Callable[..., Any], edges: list[int], args: tuple[Any, ...]) -> list[Any]:
        self._round += 1
        self._gate[1] = self._round
        for helper, jobs in enumerate(self._jobs, 1):
            jobs.put((driver, edges[helper], edges[helper + 1], _IGNORED, args))
        outcomes = [_attempt(driver, edges[0], edges[1], self._gate, args)]
        for done, results in zip(self._done, self._results, strict=True):
            self._watch(self._spare, 0, done, self._round)
            outcomes.append(results.get())
        return outcomes


def _attempt(driver: Callable[..., Any], first: int, stop: int, gate: Array, args: Any) -> Any:
    """Errors come back as values, so that all threads have stopped writing before one is raised."""
    try:
        return driver(first, stop, gate, *args)
    except BaseException as error:
        return error


_idle: dict[tuple[int, int], list[_Crew]] = {}


def run_split(driver: Callable[..., Any], rows: range, threads: int, *args: Any) -> list[Any]:
    """Call `driver(first, stop, gate, *args)` on a share of `rows` in each thread."""
    shares = min(threads, len(rows))
    if shares <= 1:
        return [driver(rows.start, rows.stop, _IGNORED, *args)]
    crews = _idle.setdefault((os.getpid(), shares), [])  # a forked child inherits no threads
    try:
        crew = crews.pop()
    except IndexError:
        crew = _Crew(shares - 1)
    edges = [rows.start + len(rows) * share // shares for share in range(shares + 1)]
    outcomes = crew.run(driver, edges, args)
    crews.append(crew)
    for outcome in outcomes:
        if isinstance(outcome, BaseException):
            raise outcome
    return outcomes
