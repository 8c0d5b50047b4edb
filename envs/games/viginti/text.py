"""Viginti in words: its moves, its board, and how it was won."""

import string
from collections.abc import Iterator

from meeplezoo.envs.games.viginti.layout import (
    CHOOSING,
    CUBE,
    FIRST,
    FULL_PAD,
    LETTERS,
    NONE,
    PAWN_ON_DOUBLES,
    PICKING,
    PLACING,
    SQUARE,
    Config,
    Position,
)
from meeplezoo.envs.games.viginti.rules import BLACK_CUBE_ROLL
from meeplezoo.envs.kit import GAME_OVER, counted
from meeplezoo.envs.kit.drawing import Tint, matching

_LEGEND = (
    "r: red   .: gray   Y: yellow   B, W: the cubes' homes   [1]: player_1's pawn   <@>: walking"
)
PIECES = ("pawn", "pawn", "Black Cube", "White Cube")  # by gait


def square_name(config: Config, square: int) -> str:
    rank, file = divmod(int(square), int(config.files))
    return f"{string.ascii_lowercase[file]}{rank + 1}"


def action_name(pos: Position, config: Config, seat: int, action: int) -> str:
    if action < SQUARE:
        return "cube" if action == CUBE else "pawns"
    verb = {PLACING: "place", PICKING: "pick"}.get(pos.phase, "to")
    return f"{verb} {square_name(config, action - SQUARE)}"


def outcome_name(pos: Position, config: Config, outcome: int) -> str:
    return f"roll {outcome + 1}" if outcome < FIRST else f"first {outcome - FIRST}"


def text(pos: Position, config: Config, seat: int | None) -> str:
    files = int(config.files)
    cells = [f" {LETTERS[colour]} " for colour in config.colour[: config.area]]
    for owner in range(config.players):
        for square in pos.squares[owner, : pos.standing[owner]]:
            cells[square] = f"[{owner}]"
    if pos.walker != NONE:
        cells[pos.walker] = "<@>"
    ranks = [
        f"{rank + 1:2} " + "".join(cells[rank * files : (rank + 1) * files]).rstrip()
        for rank in reversed(range(config.ranks))
    ]
    labels = "    " + "  ".join(string.ascii_lowercase[:files])
    seats = [_seat(pos, config, owner) for owner in range(config.players)]
    limit = f"The game is cut off after {counted(config.max_turns, 'turn')}."
    return "\n".join([*ranks, labels, _LEGEND, limit, "", *seats, *_turn(pos, config)])


def tint(text: str) -> Iterator[Tint]:
    squares = {r"\br\b": "red", r"\.": "dim", r"\bY\b": "black on yellow", r"\b[BW]\b": "bold"}
    pieces = {r"\[(\d)\]": "seat", "<@>": "bold reverse"}
    return matching(text, squares | pieces, stop=text.index(_LEGEND) + len(_LEGEND))


def _seat(pos: Position, config: Config, seat: int) -> str:
    if not pos.left[seat]:
        return f"player_{seat}: out"
    squares = [square_name(config, at) for at in sorted(pos.squares[seat, : pos.standing[seat]])]
    where = f" ({' '.join(squares)})" if squares else ""
    return f"player_{seat}: pawns {pos.left[seat]}{where}, pad {pos.pads[seat]} of {FULL_PAD}"


def _turn(pos: Position, config: Config) -> Iterator[str]:
    if pos.player == GAME_OVER or pos.mover == NONE:
        return
    if pos.phase == PLACING:
        yield f"Set-up: {pos.placed} of {config.players * config.pawns} pawns are placed."
        return
    doubles = ": doubles, so the yellow squares are open" if pos.gait == PAWN_ON_DOUBLES else ""
    yield f"player_{pos.mover}'s D20 is {pos.d20 or '?'} and D12 is {pos.d12 or '?'}{doubles}."
    if pos.phase == CHOOSING:
        yield f"That roll allows the {'Black' if pos.d20 == BLACK_CUBE_ROLL else 'White'} Cube."
    if pos.walker != NONE:
        yield f"The {PIECES[pos.gait]} on {square_name(config, pos.walker)} is walking."
    if pos.steps:
        yield f"Steps left: {pos.steps}."


def ending(pos: Position, config: Config) -> dict[str, str | float]:
    return {"winner_pawns_left": int(pos.left.max())}
