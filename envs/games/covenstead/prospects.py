"""What the tiles in the pile could do in an empty cell: fill it, end a feature there, or join two.

A set of turned tiles is two words, each with the designs of two of the four turns.
"""

from collections.abc import Callable
from typing import Final

import numpy as np

from meeplezoo.envs.games.covenstead.layout import Position
from meeplezoo.envs.games.covenstead.tiles import (
    DESIGNS,
    EDGE_KIND,
    NONE,
    PORTS,
    PORTS_MET,
    SEGMENT_AT,
    SEGMENT_PORTS,
)
from meeplezoo.envs.kit import Array, count_bits, wide
from meeplezoo.envs.kit.lean import compiled

Pile = tuple[int, int, int, int]
"""For each binary digit of a design's number of copies, the designs that have it."""


def _turned_tiles(shape: tuple[int, ...], holds: Callable[..., Array]) -> Array:
    """For each index, the set of those for which `holds(*index)`, by design and turns, is true."""
    bits = 1 << np.arange(DESIGNS)[:, np.newaxis] + DESIGNS * (np.arange(4) % 2)
    sets = [
        (bits * holds(*index)).reshape(DESIGNS, 2, 2).sum((0, 2)) for index in np.ndindex(shape)
    ]
    return np.reshape(sets, (*shape, 2))


def _fit(demands: int) -> Array:
    wanted = demands >> 2 * np.arange(4) & 3
    return np.asarray(((wanted == 0) | (wanted == 1 + EDGE_KIND)).all(axis=2))


def _end(side: int, met: int) -> Array:
    """The segment on that side reaches only those that are met."""
    ports = np.take_along_axis(SEGMENT_PORTS, SEGMENT_AT[..., side, np.newaxis], 2)[..., 0]
    return np.asarray((SEGMENT_AT[..., side] != NONE) & (ports & ~met == 0))


_FIT: Final = _turned_tiles((256,), _fit)
_END: Final = _turned_tiles((4, 16), _end)
_JOIN: Final = _turned_tiles((PORTS, PORTS), lambda a, b: SEGMENT_AT[..., a] == SEGMENT_AT[..., b])


@compiled
def pile_of(pos: Position) -> Pile:
    ones = twos = fours = eights = 0
    for design in range(DESIGNS):
        copies = wide(pos.pile[design])
        ones, twos = ones | (copies & 1) << design, twos | (copies >> 1 & 1) << design
        fours, eights = fours | (copies >> 2 & 1) << design, eights | (copies >> 3) << design
    return ones, twos, fours, eights


@compiled
def _count(pile: Pile, turned: int) -> int:
    designs, count = turned | turned >> DESIGNS, 0
    for digit in range(4):
        count += count_bits(designs & pile[digit]) << digit
    return count


@compiled
def _count_among(pile: Pile, demands: int, tiles: Array) -> int:
    return _count(pile, _FIT[demands, 0] & tiles[0] | _FIT[demands, 1] & tiles[1])


@compiled
def count_fitting(pile: Pile, demands: int) -> int:
    return _count_among(pile, demands, _FIT[demands])


@compiled
def count_ending(pile: Pile, demands: int, side: int) -> int:
    """The tiles that fit, and leave the city or road on that side no new gap."""
    return _count_among(pile, demands, _END[side, PORTS_MET[demands] & 15])


@compiled
def count_joining(pile: Pile, demands: int, port: int, other: int) -> int:
    return _count_among(pile, demands, _JOIN[port, other])
