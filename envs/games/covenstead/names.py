"""The names of Covenstead's moves."""

from typing import Final

from meeplezoo.envs.games.covenstead.board import cell_place
from meeplezoo.envs.games.covenstead.layout import MEEPLE, PLACE, ROLL, Config, Position
from meeplezoo.envs.games.covenstead.tiles import LETTERS, SIDES

_AFTER_THE_TILE: Final = (
    *(f"meeple {kind} {side}" for kind in ("city", "road") for side in SIDES),
    *(f"meeple field {half_edge}" for half_edge in range(8)),
    *("meeple cloister", "ritual", "pass", "start", "wait"),
)


def action_name(pos: Position, config: Config, seat: int, action: int) -> str:
    if action >= MEEPLE:
        return _AFTER_THE_TILE[action - MEEPLE]
    cell, turns = divmod(action - PLACE, 4)
    place = "{},{}".format(*cell_place(pos, cell)) if cell < pos.cell_count else "nowhere"
    return f"tile {place} r{turns}"


def outcome_name(pos: Position, config: Config, outcome: int) -> str:
    return f"draw {LETTERS[outcome]}" if outcome < ROLL else f"roll {outcome - ROLL + 1}"
