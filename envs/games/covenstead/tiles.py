"""The tile set of tiles.txt, as tables for compiled code.

A tile meets its neighbours at ports: an edge for a city or a road, a half-edge for a field.
Tables are indexed by design, which is a tile's letter as a number, and by clockwise quarter turns.
"""

from importlib.resources import files
from typing import Final, NamedTuple

import numpy as np

from meeplezoo.envs.kit import Array

CITY, ROAD, FIELD, CLOISTER = range(4)
KIND_NAMES: Final = ("city", "road", "field", "cloister")

SIDES: Final = "NESW"
HALF_EDGE: Final = 4  # ports 0 to 3 are the edges, then come the eight half-edges
PORTS: Final = 12
CENTRE: Final = PORTS  # where a cloister lies; it meets nothing
SIDE_OF_PORT: Final = (0, 1, 2, 3, 0, 0, 1, 1, 2, 2, 3, 3)
FACING_PORT: Final = (2, 3, 0, 1, 9, 8, 11, 10, 5, 4, 7, 6)
MOST_SEGMENTS: Final = 8
NONE: Final = -1


class Segment(NamedTuple):
    kind: int
    ports: frozenset[int]
    pennant: bool
    borders: frozenset[int]  # for a field, an edge of each city beside it

    def turned(self, turns: int) -> "Segment":
        def turn(port: int) -> int:
            if port < HALF_EDGE:
                return (port + turns) % 4
            return port if port == CENTRE else HALF_EDGE + (port - HALF_EDGE + 2 * turns) % 8

        ports, borders = (frozenset(map(turn, group)) for group in (self.ports, self.borders))
        return self._replace(ports=ports, borders=borders)


def _read_segment(word: str) -> Segment:
    kind, _, rest = word.partition(":")
    places, _, borders = rest.removesuffix("!").partition("/")
    ports = {HALF_EDGE + int(at) if at.isdigit() else SIDES.index(at) for at in places} or {CENTRE}
    cities = frozenset(map(SIDES.index, borders))
    return Segment(KIND_NAMES.index(kind), frozenset(ports), word.endswith("!"), cities)


_TEXT = files(__package__).joinpath("tiles.txt").read_text(encoding="utf-8")
_LINES = [line.split() for line in _TEXT.splitlines() if line and not line.startswith("#")]

LETTERS: Final = "".join(words[0] for words in _LINES)
DESIGNS: Final = len(LETTERS)
COPIES: Final = np.array([int(words[1]) for words in _LINES], np.int8)
TILES: Final = int(COPIES.sum())
START_DESIGN: Final = LETTERS.index("D")
SEGMENTS: Final = [
    [[_read_segment(word).turned(turns) for word in words[2:]] for turns in range(4)]
    for words in _LINES
]


def _bits(numbers: frozenset[int]) -> int:
    return sum(1 << number for number in numbers)


def _segment_tables() -> tuple[Array, ...]:
    tables = np.zeros((4, DESIGNS, 4, MOST_SEGMENTS), np.int16)
    for design, turns in np.ndindex(DESIGNS, 4):
        for index, (kind, ports, pennant, borders) in enumerate(SEGMENTS[design][turns]):
            tables[:, design, turns, index] = kind, _bits(ports), pennant, _bits(borders)
    return tuple(tables)


def _segment_at_ports() -> Array:
    table = np.full((DESIGNS, 4, PORTS + 1), NONE, np.int8)
    for design, turns in np.ndindex(DESIGNS, 4):
        for index, segment in enumerate(SEGMENTS[design][turns]):
            table[design, turns, list(segment.ports)] = index
    return table


SEGMENT_COUNT: Final = np.array([len(turns[0]) for turns in SEGMENTS], np.int8)
SEGMENT_KIND, SEGMENT_PORTS, SEGMENT_PENNANT, SEGMENT_BORDERS = _segment_tables()
SEGMENT_AT: Final = _segment_at_ports()
EDGE_KIND: Final = np.where(
    SEGMENT_AT[..., :4] == NONE, FIELD, np.take_along_axis(SEGMENT_KIND, SEGMENT_AT[..., :4], 2)
).astype(np.int8)


def look_of(design: int, turns: int) -> set[tuple[object, ...]]:
    return {segment[:3] for segment in SEGMENTS[design][turns]}


def _fitting_turns() -> Array:
    """For a design and a cell's demands, a bit for each rotation that fits.

    Demands are two bits a side: 0 for no neighbour, or 1 + the kind of edge that it shows.
    Of rotations that look the same, only the lowest counts.
    """
    demands = np.arange(256)[:, np.newaxis] >> 2 * np.arange(4) & 3
    table = np.zeros((DESIGNS, 256), np.int8)
    for design in range(DESIGNS):
        looks = [look_of(design, turns) for turns in range(4)]
        for turns in range(4):
            if looks.index(looks[turns]) == turns:
                fits = ((demands == 0) | (demands == 1 + EDGE_KIND[design, turns])).all(axis=1)
                table[design, fits] |= 1 << turns
    return table


FITTING_TURNS: Final = _fitting_turns()


def distinct_turns(design: int) -> list[int]:
    return [turns for turns in range(4) if FITTING_TURNS[design, 0] >> turns & 1]


def _ports_met(demands: int) -> int:
    """A city meets a neighbour at its edge, a field at both half-edges, and a road at all three."""
    by_demand = ((), (0,), (0, 1, 2), (1, 2))
    sides = [(side, HALF_EDGE + 2 * side, HALF_EDGE + 2 * side + 1) for side in range(4)]
    return sum(1 << sides[side][n] for side in range(4) for n in by_demand[demands >> 2 * side & 3])


PORTS_MET: Final = np.array([_ports_met(demands) for demands in range(256)], np.int16)
