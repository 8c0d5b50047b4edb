"""Shapes that a person clicks in the browser, so that the page itself needs no rules."""

from collections.abc import Callable

from meeplezoo.envs.kit.drawing.shapes import element

Legal = Callable[..., list[int]]


def choice(content: str, *actions: int) -> str:
    """A shape that plays these actions, one after another. Its last element is highlighted."""
    return element("g", content, data_actions=" ".join(map(str, actions)))


def selector(content: str, key: str, selected: bool = False) -> str:
    """A shape that selects `key` in place of any other, as a piece is before it is moved."""
    return element("g", content, data_select=key, data_first=int(selected))


def when(key: str, content: str) -> str:
    """Content that is shown only while `key` is selected."""
    return element("g", content, data_when=key)
