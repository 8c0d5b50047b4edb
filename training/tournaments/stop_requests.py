"""Tells a request to stop from an entrant's fault, though either may come as any exception.

Python runs a signal handler inside whatever code is running, so its `sys.exit()` seems to come
from the entrant. The two differ only in that the handler is in the traceback.
"""

import functools
import inspect
import signal
import sys
import traceback
from collections.abc import Iterable, Iterator
from types import CodeType
from typing import Final

_NAMES: Final = ("SIGTERM", "SIGINT", "SIGHUP", "SIGQUIT", "SIGUSR1", "SIGUSR2", "SIGXCPU")
STOP_SIGNALS: Final = [int(getattr(signal, name)) for name in _NAMES if hasattr(signal, name)]
"""Those by which a person or a cluster's scheduler asks a process to stop."""


class StopRequests:
    """Make one before play, since a handler may remove itself before it raises."""

    def __init__(self) -> None:
        self._handlers = _handlers(signal.valid_signals())
        self._earlier = sys.exception()  # what the caller is handling is every error's context

    def behind(self, error: BaseException) -> BaseException | None:
        """The request that this error is, or that the entrant turned into it."""
        # Of the handlers set since, an alarm's is not one: it is an entrant's own time limit.
        handlers = self._handlers | _handlers(STOP_SIGNALS)
        for one in _with_causes(error, {id(self._earlier)}):
            frames = traceback.walk_tb(one.__traceback__)
            if isinstance(one, KeyboardInterrupt) or any(f.f_code in handlers for f, _ in frames):
                return one
        return None


def _handlers(signals: Iterable[int]) -> set[CodeType]:
    found = set()
    for handler in filter(callable, map(signal.getsignal, signals)):
        while isinstance(handler, functools.partial):
            handler = handler.func
        function = handler if inspect.isroutine(handler) else type(handler).__call__
        if code := getattr(function, "__code__", None):
            found.add(code)
    return found


def _with_causes(error: BaseException | None, seen: set[int]) -> Iterator[BaseException]:
    if error is None or id(error) in seen:
        return
    seen.add(id(error))
    yield error
    members = error.exceptions if isinstance(error, BaseExceptionGroup) else ()
    for other in (error.__cause__, error.__context__, *members):
        yield from _with_causes(other, seen)
