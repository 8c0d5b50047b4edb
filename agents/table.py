"""The keys by which a search knows a move or a decision, and the hash table that holds them.

A move is known by a hash of the moves and outcomes that led to it. In a game with secrets it is
known by what its seat has observed and chosen, so all the samples that look alike to it share it.
"""

from typing import Final

import numpy as np

from meeplezoo.envs.kit.intrinsics import wide
from meeplezoo.envs.kit.jit import compiled
from meeplezoo.envs.kit.layout import Array

KEY: Final = 0  # the column of a table that holds its keys, or 0 in an empty row
ROOT: Final = 1

_PRIME: Final = 2**42 - 11  # keys fit a float, and times the next number an int64
_MULTIPLIER: Final = 1_048_583
_MOVES: Final = 1 << 15


def rows_for(entries: int) -> int:
    """A power of two, so large that the table stays half empty."""
    return 2 << entries.bit_length()


@compiled
def key_after(key: int, player: int, move: int) -> int:
    return (key * _MULTIPLIER + (player + 1) * _MOVES + move) % _PRIME + 1


@compiled
def key_of_observation(key: int, observation: Array) -> int:
    words = observation.view(np.int32)
    for index in range(len(words)):
        if words[index]:
            key = (key * _MULTIPLIER + index) % _PRIME
            key = (key * _MULTIPLIER + wide(words[index])) % _PRIME
    return key


@compiled
def find(table: Array, key: int) -> int:
    """The key's row, or the empty one that it would take."""
    row = (key ^ key >> 13) & len(table) - 1
    while table[row, KEY] != 0 and table[row, KEY] != key:
        row = row + 1 & len(table) - 1
    return row
