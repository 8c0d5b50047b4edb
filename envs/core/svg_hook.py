"""Lets `State.svg` and `View.svg` reach the drawing code, which the core does not import."""

from collections.abc import Callable

from meeplezoo.envs.core.inner_state import InnerState

Renderer = Callable[[InnerState, int | None], str]

_renderer: Renderer  # `meeplezoo.envs` sets it as it is imported


def set_renderer(renderer: Renderer) -> None:
    global _renderer
    _renderer = renderer


def svg_of(state: InnerState, seat: int | None) -> str:
    """The position as `seat` knows it, or for None with nothing hidden."""
    return _renderer(state, seat)
