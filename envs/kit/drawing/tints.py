"""Colours for a game's text in a terminal."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from meeplezoo.envs.kit.drawing.style import seat_colour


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
