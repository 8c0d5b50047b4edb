"""A whole picture: a heading with the status and the last move, and under it the game's drawing."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Final

from meeplezoo.envs.core.history import latest_moves
from meeplezoo.envs.kit.definition import Move
from meeplezoo.envs.kit.drawing import shapes, style
from meeplezoo.envs.kit.drawing.shapes import framed
from meeplezoo.envs.kit.errors import counted
from meeplezoo.envs.kit.layout import CHANCE

if TYPE_CHECKING:
    from meeplezoo.envs.core.state import State

LATEST_MOVES: Final = 64  # how many of them a game's `draw` is given
_STYLE: Final = {
    "font_family": "Aileron, Helvetica, Arial, sans-serif",
    "fill": style.INK,
    "stroke_linejoin": "round",
    "stroke_linecap": "round",
}
_PAPER: Final = shapes.rect(0, 0, style.WIDTH, style.HEIGHT, style.PAPER)


def current_svg(state: State, seat: int | None) -> str:
    seats = () if seat is None else (seat,)
    return svg(state, seat, latest_moves(state.game, state.log, LATEST_MOVES, *seats))


def svg(state: State, seat: int | None, latest: Sequence[Move]) -> str:
    return in_frame(parts(state, seat, latest))


def in_frame(elements: Iterable[str]) -> str:
    return framed(style.WIDTH, style.HEIGHT, elements, **_STYLE)


def parts(state: State, seat: int | None, latest: Sequence[Move]) -> Iterator[str]:
    """The picture's elements. A replay stores each that recurs only once."""
    game, pos = state.game, state.position
    title, status = game.name.capitalize(), state.status()
    viewer = "" if seat is None or not game.definition.secrets else f", as player_{seat} sees it"
    yield _PAPER + shapes.text(14, 22, title, 22, font_weight="bold")
    yield shapes.text(14, 44, f"after {counted(pos.turn, 'turn')}{viewer}", 13, fill=style.FAINT)
    yield shapes.text(style.WIDTH - 14, 21, status, 17, "end", font_weight="bold")
    yield shapes.text(style.WIDTH - 14, 44, _last_move(latest), 13, "end", fill=style.FAINT)
    if game.definition.draw:
        yield from game.definition.draw(pos, game.config, seat, latest)
    else:
        yield from _as_text(state, seat)


def _last_move(latest: Sequence[Move]) -> str:
    """The last choice, and what chance has brought since."""
    choices = [number for number, move in enumerate(latest) if move.player != CHANCE]
    since = [move.name for move in latest[choices[-1] + 1 if choices else 0 :]]
    chance = "... " * (len(since) > 5) + ", ".join(since[-5:])
    if not choices:
        return f"last: {chance}" if since else ""
    player, name = latest[choices[-1]]
    return f"last: player_{player} {name}" + f"; then {chance}" * bool(since)


def _as_text(state: State, seat: int | None) -> Iterator[str]:
    """For a game that does not draw itself. Each letter is placed, since fonts differ."""
    game = state.game
    lines = game.definition.text(state.position, game.config, seat).splitlines() or [""]
    tall = style.BOTTOM - style.TOP
    size = min(18, tall / len(lines) / 1.25, style.BOARD_WIDTH / max(1, *map(len, lines)) / 0.62)
    for row, words in enumerate(lines):
        y = style.TOP + 1.25 * size * (row + 0.5)
        yield "".join(
            shapes.text(style.BOARD_LEFT + 0.62 * size * (column + 0.5), y, char, size, "middle")
            for column, char in enumerate(words)
            if not char.isspace()
        )
    each = min(46, tall / game.players)
    for other, score in enumerate(state.scores_shown(seat)):
        shown = "?" if score is None else str(score) * game.definition.has_score
        yield style.seat_card(
            other, style.TOP + each * other, each - 8, shown, other == state.player
        )
