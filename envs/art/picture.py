"""A whole picture: a heading with the status and the last move, and under it the game's drawing."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Final

from meeplezoo.envs.art import look, shapes
from meeplezoo.envs.core.errors import counted
from meeplezoo.envs.core.layout import CHANCE
from meeplezoo.envs.core.trail import Move

if TYPE_CHECKING:
    from meeplezoo.envs.core.state import State

LATEST_MOVES: Final = 64  # that a drawing is handed
FONTS: Final = "Aileron, Helvetica, Arial, sans-serif"
OPENING: Final = (
    f'<svg xmlns="{shapes.NAMESPACE}" viewBox="0 0 {look.WIDTH} {look.HEIGHT}" '
    f'width="{look.WIDTH}" height="{look.HEIGHT}" font-family="{FONTS}" fill="{look.INK}" '
    'stroke-linejoin="round" stroke-linecap="round" role="img" style="max-width:100%;height:auto">'
)
_PAPER: Final = shapes.rect(0, 0, look.WIDTH, look.HEIGHT, look.PAPER)


def svg(state: State, seat: int | None, latest: Sequence[Move]) -> str:
    return "\n".join([OPENING, *parts(state, seat, latest), "</svg>\n"])


def parts(state: State, seat: int | None, latest: Sequence[Move]) -> Iterator[str]:
    """The picture's elements. A replay stores each that recurs only once."""
    game, pos = state.game, state._position()
    title, status = game.name.capitalize(), state._status()
    sight = "" if seat is None or not game._definition.secrets else f", as player_{seat} sees it"
    yield _PAPER + shapes.text(14, 22, title, 22, font_weight="bold")
    yield shapes.text(14, 44, f"after {counted(pos.turn, 'turn')}{sight}", 13, fill=look.FAINT)
    yield shapes.text(look.WIDTH - 14, 21, status, 17, "end", font_weight="bold")
    yield shapes.text(look.WIDTH - 14, 44, _last_move(latest), 13, "end", fill=look.FAINT)
    if game._definition.draw:
        yield from game._definition.draw(pos, game._config, seat, latest)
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
    lines = game._definition.text(state._position(), game._config, seat).splitlines() or [""]
    tall = look.BOTTOM - look.TOP
    size = min(18, tall / len(lines) / 1.25, look.BOARD_WIDTH / max(1, *map(len, lines)) / 0.62)
    for row, words in enumerate(lines):
        y = look.TOP + 1.25 * size * (row + 0.5)
        yield "".join(
            shapes.text(look.BOARD_LEFT + 0.62 * size * (column + 0.5), y, char, size, "middle")
            for column, char in enumerate(words)
            if not char.isspace()
        )
    each = min(46, tall / game.players)
    for other, score in enumerate(state.scores.tolist()):
        yield look.seat_card(other, look.TOP + each * other, each - 8, score, other == state.player)
