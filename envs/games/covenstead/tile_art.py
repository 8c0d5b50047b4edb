"""Tiles and meeples as pictures. A tile is 100 units wide, around its own centre."""

import functools
from typing import Final

from meeplezoo.envs.games.covenstead.tiles import CENTRE, CITY, CLOISTER, HALF_EDGE, ROAD, SEGMENTS
from meeplezoo.envs.kit import drawing
from meeplezoo.envs.kit.drawing import INK, WHITE, Point, path, placed, rect, text

_EDGES: Final = ((0, -50), (50, 0), (0, 50), (-50, 0))
_GRASS, _STONE, _WALL, _DUST, _ROOF = "#b5cf8a", "#dcb27c", "#8a6238", "#fbf6e9", "#b0472f"
# By the edges that it covers, before turning: a city's outline, its wall, and its pennant's place.
_CITIES: Final = {
    (0,): ("M-50 -50Q0 14 50 -50", "Z", (0, -36)),
    (0, 1): ("M-50 -50Q10 -10 50 50", "V-50Z", (30, -30)),
    (1, 3): ("M-50 -50Q0 6 50 -50M50 50Q0 -6 -50 50", "", (0, 0)),
    (0, 1, 3): ("M-50 50Q0 -20 50 50", "V-50H-50Z", (-26, -24)),
    (0, 1, 2, 3): ("", "M-50 -50H50V50H-50Z", (-22, -20)),
}
_PENNANT: Final = path("M-9 -10H9V1Q9 9 0 13Q-9 9 -9 1Z", "#35507a", stroke=WHITE, stroke_width=2.5)
_CLOISTER: Final = (
    path("M-19 18V-4H19V18Z", _DUST, stroke=INK, stroke_width=2)
    + path("M-24 -4L0 -24L24 -4Z", _ROOF, stroke=INK, stroke_width=2)
    + path("M0 -24V-37M-5 -32H5M-4 18V7H4V18", "none", stroke=INK, stroke_width=2.5)
)
_MEEPLE: Final = (
    "M-6 -7A7.5 7.5 0 1 1 6 -7L17 -2L15 4L8 2L14 18H4L0 12L-4 18H-14L-8 2L-15 4L-17 -2Z"
)


@functools.cache
def tile(design: int, turns: int) -> str:
    segments = SEGMENTS[design][turns]
    roads = [sorted(segment.ports) for segment in segments if segment.kind == ROAD]
    outline = "".join(
        "M{} {}Q0 0 {} {}".format(*_EDGES[ports[0]], *(_EDGES[ports[1]] if ports[1:] else (0, 0)))
        for ports in roads
    )
    parts = [rect(-50, -50, 100, 100, _GRASS)]
    for colour, width in ((_WALL, 13), (_DUST, 8)) if roads else ():
        parts.append(
            path(outline, "none", stroke=colour, stroke_width=width, stroke_linecap="butt")
        )
    if len(roads) > 2:
        parts.append(rect(-10, -10, 20, 20, _ROOF, stroke=INK, stroke_width=2))
    parts += [_city(one.ports, one.pennant) for one in segments if one.kind == CITY]
    parts += [_CLOISTER for segment in segments if segment.kind == CLOISTER]
    return "".join(parts) + rect(-50, -50, 100, 100, "none", stroke=INK, stroke_opacity=0.3)


def _city(edges: frozenset[int], pennant: bool) -> str:
    for turns in range(4):
        unturned = tuple(sorted((edge - turns) % 4 for edge in edges))
        if unturned in _CITIES:
            break
    wall, rest, spot = _CITIES[unturned]
    ground = wall.replace("M50 50", "V50") + rest
    city = path(ground, _STONE) + path(wall, "none", stroke=_WALL, stroke_width=4) * bool(wall)
    return placed(0, 0, city + placed(*spot, _PENNANT, turn=-90 * turns) * pennant, turn=90 * turns)


def meeple_spot(design: int, turns: int, port: int) -> Point:
    """Where on its tile a meeple stands."""
    if port == CENTRE:
        return 24, 20  # beside the cloister, which then stays visible
    if port >= HALF_EDGE:
        side, second = divmod(port - HALF_EDGE, 2)
        spot = complex(25 if second else -25, -33) * 1j**side
        return spot.real, spot.imag
    segment = next(one for one in SEGMENTS[design][turns] if port in one.ports)
    x, y = _EDGES[port]
    if segment.kind == CITY or len(segment.ports) == 1:
        return 0.66 * x, 0.66 * y
    other_x, other_y = _EDGES[max(segment.ports - {port})]
    return (x + other_x) / 4, (y + other_y) / 4  # the middle of the road


@functools.cache
def meeple(seat: int, lying: bool = False) -> str:
    """36 units tall, with its seat's number. A farmer lies down."""
    body = path(_MEEPLE, drawing.seat_colour(seat), stroke=WHITE, stroke_width=1.5)
    number = text(-2 * lying, 2 * (not lying), seat, 15, "middle", fill=WHITE, font_weight="bold")
    return placed(0, 0, body, turn=90 * lying) + number
