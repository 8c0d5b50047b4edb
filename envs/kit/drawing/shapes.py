"""SVG elements as strings. Keywords become attributes, and text is always escaped."""

import html
from collections.abc import Iterable
from typing import Final

NAMESPACE: Final = "http://www.w3.org/2000/svg"

Point = tuple[float, float]
Value = str | float


def _number(value: Value) -> str:
    return html.escape(value) if isinstance(value, str) else f"{round(float(value), 2):g}"


def element(tag: str, content: str = "", **attributes: Value) -> str:
    listed = "".join(f' {k.replace("_", "-")}="{_number(v)}"' for k, v in attributes.items())
    return f"<{tag}{listed}>{content}</{tag}>" if content else f"<{tag}{listed}/>"


def rect(x: float, y: float, width: float, height: float, fill: str, **more: Value) -> str:
    return element("rect", "", x=x, y=y, width=width, height=height, fill=fill, **more)


def circle(x: float, y: float, radius: float, fill: str, **more: Value) -> str:
    return element("circle", "", cx=x, cy=y, r=radius, fill=fill, **more)


def _listed(points: Iterable[Point]) -> str:
    return " ".join(f"{_number(x)},{_number(y)}" for x, y in points)


def polygon(points: Iterable[Point], fill: str, **more: Value) -> str:
    return element("polygon", "", points=_listed(points), fill=fill, **more)


def line(points: Iterable[Point], stroke: str, width: float, **more: Value) -> str:
    style: dict[str, Value] = {"fill": "none", "stroke": stroke, "stroke_width": width}
    return element("polyline", "", points=_listed(points), **style, **more)


def path(outline: str, fill: str, **more: Value) -> str:
    return element("path", "", d=outline, fill=fill, **more)


def text(
    x: float, y: float, words: object, size: float, anchor: str = "start", **more: Value
) -> str:
    """`y` is the middle of the capitals."""
    shown = "".join(char if char.isprintable() else " " for char in str(words))
    if anchor != "start":
        more["text_anchor"] = anchor
    return element("text", html.escape(shown), x=x, y=y + 0.35 * size, font_size=size, **more)


def placed(x: float, y: float, content: str, scale: float = 1, turn: float = 0) -> str:
    """The content, drawn around its own origin, moved to a place. `turn` is in degrees."""
    moves = f"translate({_number(x)} {_number(y)})" + f" scale({scale:.3g})" * (scale != 1)
    return element("g", content, transform=moves + f" rotate({turn:g})" * (turn != 0))
