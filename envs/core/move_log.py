"""How a state came about, kept so cheaply that every state can afford it.

The log does not list automatic rolls. It lists the random streams that made them, and replaying
it makes them again.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

Reseedings = tuple[tuple[int, int], ...]


class MoveLog(NamedTuple):
    moves: Sequence[int]
    """The moves that callers made."""
    streams: Reseedings
    """Each time that the dice were set: after how many moves, and to which stream."""
    sample: Sample | None
    """Where the moves start from, if not from the opening."""


class Sample(NamedTuple):
    """A position whose secrets were drawn afresh. No real sequence of moves is known to give it."""

    slots: bytes
    past: MoveLog
    """The game that it was sampled from."""
    seat: int
    """The seat whose view of that game it fits."""
