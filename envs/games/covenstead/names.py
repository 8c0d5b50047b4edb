"""The names of Covenstead's moves."""

from collections.abc import Iterator
from typing import Final

from meeplezoo.envs.games.covenstead.board import cell_place
from meeplezoo.envs.games.covenstead.layout import MEEPLE, PLACE, RITUAL, ROLL, Config, Position
from meeplezoo.envs.games.covenstead.tiles import (
    CITY,
    LETTERS,
    SEGMENT_AT,
    SEGMENTS,
    SIDES,
    look_of,
)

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


def other_names(pos: Position, config: Config, seat: int, action: int) -> Iterator[str]:
    """A tile by each rotation that looks the same, and a segment by each of its ports."""
    if action < MEEPLE:
        turns = (action - PLACE) % 4
        for other in range(turns + 1, 4):
            if look_of(pos.in_hand, other) == look_of(pos.in_hand, turns):
                yield action_name(pos, config, seat, action - turns + other)
    elif action < RITUAL:
        design, turns, choice = pos.design[pos.laid - 1], pos.turns[pos.laid - 1], action - MEEPLE
        first = choice if choice < 4 else choice - 4
        segment = SEGMENTS[design][turns][SEGMENT_AT[design, turns, first]]
        for port in sorted(segment.ports - {first}):
            yield _AFTER_THE_TILE[port + (0 if segment.kind == CITY else 4)]


def outcome_name(pos: Position, config: Config, outcome: int) -> str:
    return f"draw {LETTERS[outcome]}" if outcome < ROLL else f"roll {outcome - ROLL + 1}"
