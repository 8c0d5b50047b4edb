"""The style that all pictures share. A seat has a colour, a shape and its number."""

import functools
import math
import re
import textwrap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Final, NamedTuple

from meeplezoo.envs.kit.drawing.shapes import (
    Point,
    cached,
    circle,
    line,
    placed,
    polygon,
    rect,
    text,
)

WIDTH, HEIGHT = 960, 640  # multiples of 16, as video encoders want
# A game draws its board in the left of these boxes, and all else in the right.
BOARD_LEFT, BOARD_WIDTH, TOP, BOTTOM = 12, 600, 60, 628
PANEL_LEFT, PANEL_WIDTH = 624, 324

PAPER: Final = "#f4efe4"
CARD: Final = "#fffdf8"
INK: Final = "#2b2a28"
FAINT: Final = "#6f6a60"
RULE: Final = "#d6cdba"
GOLD: Final = "#e8b422"
WHITE: Final = "#ffffff"
_SEAT_COLOURS: Final = ("#1f6fb2", "#cf4e1f", "#14805a", "#96489b", "#6b5b45")
# Corners, the first one's angle, and the radius that makes each look as large as the circle.
_SEAT_SHAPES: Final = ((0, 0, 1.0), (4, 45, 1.26), (3, -90, 1.35), (4, 0, 1.22), (5, -90, 1.12))
_PIPS: Final = ((4,), (2, 6), (2, 4, 6), (0, 2, 6, 8), (0, 2, 4, 6, 8), (0, 2, 3, 5, 6, 8))


def seat_colour(seat: int) -> str:
    """The colour of a seat, such as "#1f6fb2"."""
    return _SEAT_COLOURS[seat % len(_SEAT_COLOURS)]


def corners(x: float, y: float, radius: float, count: int, first: float = -90) -> list[Point]:
    """The `count` corners of a regular polygon around (x, y). `first` is an angle in degrees."""
    angles = (math.radians(first + 360 * corner / count) for corner in range(count))
    return [(x + radius * math.cos(angle), y + radius * math.sin(angle)) for angle in angles]


@functools.lru_cache(maxsize=4096)
def token(seat: int, x: float, y: float, radius: float, label: object = None) -> str:
    """A seat's piece around (x, y). It bears the seat's number, unless `label` is given."""
    count, first, size = _SEAT_SHAPES[seat % len(_SEAT_SHAPES)]
    colour, edge = seat_colour(seat), min(1.5, radius / 8)
    outline = corners(x, y + 0.15 * radius * (count == 3), radius * size, count, first)
    shape = polygon(outline, colour, stroke=INK, stroke_width=edge)
    if not count:
        shape = circle(x, y, radius, colour, stroke=INK, stroke_width=edge)
    words = str(seat if label is None else label)
    height = radius * (1.25 if len(words) < 2 else 0.95) * (0.88 if count == 3 else 1)
    y += 0.12 * radius * (count == 3)
    return shape + text(x, y, words, height, "middle", fill=WHITE, font_weight="bold")


@functools.lru_cache(maxsize=1024)
def die(x: float, y: float, size: float, value: int, sides: int = 6, faded: bool = False) -> str:
    """A die around (x, y) that shows `value`. A value of 0 is a die that is not yet rolled."""
    body = rect(-20, -20, 40, 40, WHITE, rx=7, stroke=INK, stroke_width=2)
    if sides != 6:
        body = polygon(
            corners(0, 0, 25, 6 if sides == 20 else 5), WHITE, stroke=INK, stroke_width=2
        )
    if sides == 6 and 1 <= value <= 6:
        body += "".join(circle(p % 3 * 11 - 11, p // 3 * 11 - 11, 4, INK) for p in _PIPS[value - 1])
    else:
        body += text(0, 0, value or "?", 22, "middle", font_weight="bold")
    veil = rect(-26, -26, 52, 52, CARD, opacity=0.72) if faded else ""
    return placed(x, y, body + veil, size / 40)


def arrow(points: list[Point], colour: str, width: float, opacity: float = 1.0) -> str:
    """A line through these (x, y) points, with a head at the last."""
    (x, y), (from_x, from_y) = points[-1], points[-2]
    angle = math.degrees(math.atan2(y - from_y, x - from_x))
    head = polygon(corners(x, y, 2.2 * width, 3, angle), colour, opacity=opacity)
    return line(points, colour, width, opacity=opacity) + head


def card(top: float, height: float, title: str = "", edge: str = RULE) -> str:
    """A box across the panel, which is the right-hand part of a picture."""
    width = 1 if edge == RULE else 3
    box = rect(PANEL_LEFT, top, PANEL_WIDTH, height, CARD, rx=8, stroke=edge, stroke_width=width)
    return box + (text(PANEL_LEFT + 12, top + 17, title, 13, fill=FAINT) if title else "")


def seat_card(seat: int, top: float, height: float, score: object, to_move: bool) -> str:
    """A seat's box in the panel. Its first 36 units are a heading with the name and the score."""
    return _seat_card(seat, top, height, str(score), to_move)


@cached
def _seat_card(seat: int, top: float, height: float, score: str, to_move: bool) -> str:
    right, middle = PANEL_LEFT + PANEL_WIDTH - 12, top + 19
    return (
        card(top, height, edge=seat_colour(seat) if to_move else RULE)
        + token(seat, PANEL_LEFT + 23, middle, 11)
        + text(PANEL_LEFT + 43, middle, f"player_{seat}", 15, font_weight="bold")
        + text(PANEL_LEFT + 122, middle, "to move", 13, fill=seat_colour(seat)) * bool(to_move)
        + text(right, middle, score, 16, "end", font_weight="bold")
    )


@cached
def meter(x: float, y: float, width: float, share: float, colour: str) -> str:
    """A bar from (x, y) to the right, of which `share`, from 0 to 1, is filled."""
    filled = rect(x, y - 3, width * min(share, 1), 6, colour, rx=3) if share > 0 else ""
    return rect(x, y - 3, width, 6, RULE, rx=3) + filled


def notes(
    x: float, y: float, width: float, lines: Iterable[str], size: float = 12, most: int = 99
) -> str:
    """Lines of text from (x, y) down, wrapped to `width`, and made smaller to fit `most` lines."""
    return _notes(x, y, width, tuple(lines), size, most)


@cached
def _notes(x: float, y: float, width: float, lines: Sequence[str], size: float, most: int) -> str:
    while True:
        wrapped = [part for one in lines for part in textwrap.wrap(one, int(width / size / 0.5))]
        if len(wrapped) <= most or size < 7:
            return "".join(text(x, y + 1.3 * size * n, one, size) for n, one in enumerate(wrapped))
        size, most = size * most / (most + 1), most + 1


def axis_labels(left: float, top: float, cell: float, across: list[str], down: list[str]) -> str:
    """Labels below and to the left of a grid of square cells, whose corner is at (left, top)."""
    size, bottom = min(13.0, max(cell / 2.2, 7)), top + cell * len(down)
    columns = [(left + cell * (n + 0.5), bottom + 11, label) for n, label in enumerate(across)]
    rows = [(left - 12, top + cell * (n + 0.5), label) for n, label in enumerate(down)]
    return "".join(text(*place, size, "middle", fill=FAINT) for place in columns + rows)


def key(top: float, entries: Sequence[tuple[str, str]]) -> str:
    """A box from `top` to the panel's foot. Each entry is a sign, as SVG, and its meaning."""
    step = (BOTTOM - top - 14) / len(entries)
    lines = ((top + 7 + step * (n + 0.5), *entry) for n, entry in enumerate(entries))
    return card(top, BOTTOM - top) + "".join(
        placed(PANEL_LEFT + 28, y, sign) + text(PANEL_LEFT + 52, y, words, 13)
        for y, sign, words in lines
    )


class Tint(NamedTuple):
    """A part of a text to colour in a terminal.

    Attributes:
        start: The index of its first character.
        stop: The index after its last.
        style: In the notation of the library Rich, such as "bold red".
    """

    start: int
    stop: int
    style: str


def seat_style(seat: int) -> str:
    """The style that shows a text in a seat's colour."""
    return f"bold #ffffff on {seat_colour(seat)}"


def matching(
    text: str, styles: Mapping[str, str], start: int = 0, stop: int | None = None
) -> Iterator[Tint]:
    """A `Tint` for each match of each regular expression in `text[start:stop]`.

    `styles` gives each pattern's style. The style "seat" takes the colour of the seat whose number
    is the pattern's first group.

    Example:
        >>> list(matching("a 6", {r"\\d": "bold"}))
        [Tint(start=2, stop=3, style='bold')]
    """
    for pattern, style in styles.items():
        for match in re.compile(pattern).finditer(text, start, len(text) if stop is None else stop):
            yield Tint(*match.span(), seat_style(int(match[1])) if style == "seat" else style)
