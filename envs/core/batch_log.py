"""A game's row in a batch's move logs: its moves, with marks where its dice or secrets changed.

A mark takes several entries: its kind, a seat, and a random stream.
"""

import array
from typing import Final

import numpy as np

from meeplezoo.envs.core.history import state_after
from meeplezoo.envs.core.move_log import MoveLog
from meeplezoo.envs.core.rules import Rules
from meeplezoo.envs.kit.layout import Array

NEW_DICE: Final = -4  # the game rolls from the stream from here on
RESAMPLED: Final = -5  # the stream redrew all that the seat did not know

# A stream is logged in parts of 15 bits, so that no part can be mistaken for a mark.
_SHIFTS: Final = np.arange(0, 64, 15, dtype=np.uint64)
_MARK_LENGTH: Final = 2 + len(_SHIFTS)


def marks(kind: int, streams: Array, seats: Array | int = 0) -> Array:
    """The entries of a mark for each stream, shaped (streams, entries)."""
    entries = np.empty((len(streams), _MARK_LENGTH), np.int16)
    entries[:, 0], entries[:, 1] = kind, seats
    entries[:, 2:] = streams[:, np.newaxis] >> _SHIFTS & np.uint64(0x7FFF)
    return entries


def read(rules: Rules, before: MoveLog, first_dice: int, entries: Array, marked: bool) -> MoveLog:
    """`before`, continued by a row's entries. They are searched for marks only if `marked`."""
    moves, sample, done = array.array("h", before.moves), before.sample, 0
    streams = (*before.streams, (len(moves), first_dice))
    for at in np.flatnonzero(entries <= NEW_DICE).tolist() if marked else ():
        moves.frombytes(entries[done:at].tobytes())
        done = at + _MARK_LENGTH
        stream = int((entries[at + 2 : done].astype(np.uint64) << _SHIFTS).sum())
        if entries[at] == NEW_DICE:
            streams += ((len(moves), stream),)
        else:
            past = state_after(rules, MoveLog(moves, streams, sample))
            moves, streams, sample = array.array("h"), (), past.sample(int(entries[at + 1]), stream)
    moves.frombytes(entries[done:].tobytes())
    return MoveLog(moves, streams, sample)
