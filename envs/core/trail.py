"""How a state came about, kept so cheaply that every state can afford it.

Automatic rolls are not listed: the stream that made them is, and it makes them again.
"""

from array import array
from dataclasses import dataclass
from typing import NamedTuple


class Move(NamedTuple):
    """One line of a game's history."""

    player: int
    """The seat that chose it, or CHANCE."""
    name: str


class Sample(NamedTuple):
    """A position whose secrets were drawn afresh. No real sequence of moves is known to give it."""

    slots: bytes
    history: "PastView"


class PastView(NamedTuple):
    """What one seat had seen before the sample, kept as a trail to be told only if asked for."""

    trail: "Trail"
    seat: int


@dataclass(slots=True)
class Trail:
    moves: "array[int]"
    """The moves that callers made."""
    streams: tuple[tuple[int, int], ...] = ()
    """Each time that the dice were set: after how many moves, and to which stream."""
    sample: Sample | None = None
    """Where the moves start from, if not from the opening."""

    def copy(self) -> "Trail":
        return Trail(self.moves[:], self.streams, self.sample)

    def set_dice(self, stream: int) -> None:
        self.streams += ((len(self.moves), stream),)


def new_trail(sample: Sample | None = None) -> Trail:
    return Trail(array("h"), (), sample)
