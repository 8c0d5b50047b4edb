"""The names of Viginti's squares and moves."""

import string

from meeplezoo.envs.games.viginti.layout import (
    CUBE,
    FIRST,
    PICKING,
    PLACING,
    SQUARE,
    Config,
    Position,
)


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
