"""Two pipes between a worker and its parent, and the messages that go through them.

They are not the standard streams, since anything may print to those, even as Python starts.
"""

import os
import queue
import subprocess
import sys
from collections.abc import Mapping, Sequence
from typing import IO, Any, Final, NamedTuple

import cloudpickle

if sys.platform == "win32":
    import msvcrt
else:
    import fcntl

_STDERR: Final = 2
_LOWEST_DESCRIPTOR: Final = 10  # those below are the standard streams', or a shell script's


class Channel(NamedTuple):
    """One process's ends of the two pipes."""

    incoming: IO[bytes]
    outgoing: IO[bytes]

    def send(self, message: object) -> None:
        data = cloudpickle.dumps(message)
        self.outgoing.write(len(data).to_bytes(8) + data)
        self.outgoing.flush()

    def relay(self, inbox: "queue.SimpleQueue[bytes]") -> None:
        """Pass whole messages on, until the other process is gone."""
        with self.incoming as pipe:
            while len(head := pipe.read(8)) == 8:
                data = pipe.read(int.from_bytes(head))
                if len(data) == int.from_bytes(head):
                    inbox.put(data)


def start_child(
    command: Sequence[str], environment: Mapping[str, str]
) -> tuple["subprocess.Popen[bytes]", Channel]:
    """Start a process, with two more arguments that it hands to `connect_to_parent`.

    It has nothing to read on standard input, and what it prints goes to our standard error.
    """
    output = _STDERR if _is_open(_STDERR) else subprocess.DEVNULL
    (their_incoming, outgoing), (incoming, their_outgoing) = _pipe(), _pipe()
    try:
        numbers, inheriting = _inherited([their_incoming, their_outgoing])
        process = subprocess.Popen(
            [*command, *map(str, numbers)],
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            env=environment,
            start_new_session=True,  # so that what an agent starts can be stopped with it
            **inheriting,
        )
    except BaseException:
        os.close(incoming)
        os.close(outgoing)
        raise
    finally:
        os.close(their_incoming)
        os.close(their_outgoing)
    return process, Channel(os.fdopen(incoming, "rb"), os.fdopen(outgoing, "wb"))


def connect_to_parent(arguments: Sequence[str]) -> Channel:
    ends = list(map(int, arguments))
    if sys.platform == "win32":
        ends = [msvcrt.open_osfhandle(handle, 0) for handle in ends]
    for end in ends:
        os.set_inheritable(end, False)  # or a program that an agent starts would hold it open
    return Channel(os.fdopen(ends[0], "rb"), os.fdopen(ends[1], "wb"))


def _is_open(descriptor: int) -> bool:
    try:
        os.fstat(descriptor)
    except OSError:
        return False
    return True


def _pipe() -> list[int]:
    ends = list(os.pipe())
    if sys.platform != "win32":
        for index, end in enumerate(ends):
            ends[index] = fcntl.fcntl(end, fcntl.F_DUPFD_CLOEXEC, _LOWEST_DESCRIPTOR)
            os.close(end)
    return ends


def _inherited(ends: list[int]) -> tuple[list[int], dict[str, Any]]:
    """The numbers by which a child knows these ends, and what makes `Popen` pass them on."""
    if sys.platform == "win32":
        handles = [msvcrt.get_osfhandle(end) for end in ends]
        for handle in handles:
            os.set_handle_inheritable(handle, True)
        startup = subprocess.STARTUPINFO(lpAttributeList={"handle_list": handles})
        return handles, {"startupinfo": startup}
    return ends, {"pass_fds": ends}
