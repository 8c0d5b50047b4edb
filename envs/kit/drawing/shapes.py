"""SVG elements as strings. Keywords become attributes, and text is always escaped."""

import functools
import html
from collections.abc import Callable, Iterable
from typing import Any, Final, ParamSpec

NAMESPACE: Final = "http://www.w3.org/2000/svg"

Point = tuple[float, float]
Value = str | float
_Arguments = ParamSpec("_Arguments")

Legal = Callable[..., list[int]]


def cached(draw: Callable[_Arguments, str]) -> Callable[_Arguments, str]:
    """Keep the latest results, since a replay draws nearly the same shapes in every frame."""
    kept: Any = functools.lru_cache(maxsize=4096, typed=True)(draw)

    @functools.wraps(draw)
    def drawn(*arguments: _Arguments.args, **keywords: _Arguments.kwargs) -> str:
        try:
            return kept(*arguments, **keywords)  # type: ignore[no-any-return]
        except TypeError:  # an argument that cannot be a key, such as an array
            return draw(*arguments, **keywords)

    return drawn


def _number(value: Value) -> str:
    # Adding 0.0 turns -0.0 into 0.0, which a cache cannot tell apart.
    return html.escape(value) if isinstance(value, str) else f"{round(float(value) + 0.0, 2):g}"


def element(tag: str, content: str = "", **attributes: Value) -> str:
    """Any SVG element. `content` is SVG too, and is not escaped.

    Keywords become attributes, with "-" in place of "_". So do those of all the other shapes.

    Example:
        >>> element("line", x2=10, stroke_width=2)
        '<line x2="10" stroke-width="2"/>'
    """
    listed = "".join(f' {k.replace("_", "-")}="{_number(v)}"' for k, v in attributes.items())
    return f"<{tag}{listed}>{content}</{tag}>" if content else f"<{tag}{listed}/>"


@cached
def rect(x: float, y: float, width: float, height: float, fill: str, **more: Value) -> str:
    """A rectangle whose top left corner is at (x, y)."""
    return element("rect", "", x=x, y=y, width=width, height=height, fill=fill, **more)


@cached
def circle(x: float, y: float, radius: float, fill: str, **more: Value) -> str:
    """A circle around (x, y)."""
    return element("circle", "", cx=x, cy=y, r=radius, fill=fill, **more)


def _listed(points: Iterable[Point]) -> str:
    return " ".join(f"{_number(x)},{_number(y)}" for x, y in points)


def polygon(points: Iterable[Point], fill: str, **more: Value) -> str:
    """A closed shape through these (x, y) points."""
    return element("polygon", "", points=_listed(points), fill=fill, **more)


def line(points: Iterable[Point], stroke: str, width: float, **more: Value) -> str:
    """An open line through these (x, y) points."""
    style: dict[str, Value] = {"fill": "none", "stroke": stroke, "stroke_width": width}
    return element("polyline", "", points=_listed(points), **style, **more)


def path(outline: str, fill: str, **more: Value) -> str:
    """A shape whose `outline` is in SVG's path notation."""
    return element("path", "", d=outline, fill=fill, **more)


def text(
    x: float, y: float, words: object, size: float, anchor: str = "start", **more: Value
) -> str:
    """A line of text, which is escaped.

    `y` is the middle of the capitals. `anchor` says which part lies at `x`: "start", "middle" or
    "end".
    """
    return _text(x, y, str(words), size, anchor, **more)


@cached
def _text(x: float, y: float, words: str, size: float, anchor: str, **more: Value) -> str:
    if anchor != "start":
        more["text_anchor"] = anchor
    return element(
        "text", html.escape(_one_line(words)), x=x, y=y + 0.35 * size, font_size=size, **more
    )


def _one_line(words: str) -> str:
    return "".join(char if char.isprintable() else " " for char in words)


@cached
def placed(x: float, y: float, content: str, scale: float = 1, turn: float = 0) -> str:
    """The content, drawn around its own origin, moved to a place. `turn` is in degrees."""
    moves = f"translate({_number(x)} {_number(y)})" + f" scale({scale:.3g})" * (scale != 1)
    return element("g", content, transform=moves + f" rotate({turn:g})" * (turn != 0))


def framed(width: int, height: int, parts: Iterable[str], **style: Value) -> str:
    """A whole SVG file, with a line for each part. It shrinks to fit a narrow page."""
    size: dict[str, Value] = {"viewBox": f"0 0 {width} {height}", "width": width}
    attributes = {"xmlns": NAMESPACE, **size, "height": height, **style}
    attributes |= {"role": "img", "style": "max-width:100%;height:auto"}
    return element("svg", "\n".join(["", *parts, ""]), **attributes) + "\n"


def choice(content: str, *actions: int) -> str:
    """A shape that, when it is clicked, plays these actions in turn.

    Its last element is outlined.
    """
    return element("g", content, data_actions=" ".join(map(str, actions)))


def selector(content: str, key: str, selected: bool = False) -> str:
    """A shape that selects `key` in place of any other, as a piece is before it is moved."""
    return element("g", content, data_select=key, data_first=int(selected))


def when(key: str, content: str) -> str:
    """Content that is shown only while `key` is selected."""
    return element("g", content, data_when=key)


def button(
    label: str, *actions: int, about: str = "", confirm: bool = False, selects: str = ""
) -> str:
    """A choice that has no place in the picture. The page puts it on the board, by the question.

    It plays these actions, or else selects the key `selects`. `about` explains it. With `confirm`,
    the person must first agree to that, however they choose the action.
    """
    does = {"data_select": selects} if selects else {"data_actions": " ".join(map(str, actions))}
    words = {"data_button": _one_line(label), "data_tip": _one_line(about)}
    return element("g", "", **does, **words, data_confirm=int(confirm))


@cached
def tip(content: str, words: str) -> str:
    """Content that explains itself with these words, when it is pointed at or tapped."""
    return element("g", content, data_tip=_one_line(words))


def at_hand(content: str) -> str:
    """The part of a picture that a phone keeps in view below the board, such as the dice."""
    return element("g", content, data_at_hand=1)
