"""Colours for a game's text in a terminal."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from meeplezoo.envs.kit.drawing.style import seat_colour


class Tint(NamedTuple):
    start: int
    stop: int
    style: str
    """In the words of the library Rich."""


def seat_style(seat: int) -> str:
    return f"bold #ffffff on {seat_colour(seat)}"


def matching(
    text: str, styles: Mapping[str, str], start: int = 0, stop: int | None = None
) -> Iterator[Tint]:
    """A tint for each match of each pattern. The style "seat" goes by the pattern's group."""
    for pattern, style in styles.items():
        for match in re.compile(pattern).finditer(text, start, len(text) if stop is None else stop):
            yield Tint(*match.span(), seat_style(int(match[1])) if style == "seat" else style)
