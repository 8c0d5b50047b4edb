"""The names of Hununga's squares and moves."""

from typing import Final

from meeplezoo.envs.games.hununga.layout import (
    FROM,
    PASS,
    RAISE,
    REROLL,
    SQUARES,
    TAKE,
    TO,
    USE,
    Config,
    Position,
    turned,
)

FILES: Final = "abcdefgh"
SQUARE_NAMES: Final = tuple(f"{file}{rank}" for rank in range(1, 9) for file in FILES)


def action_name(pos: Position, config: Config, seat: int, action: int) -> str:
    if action == PASS:
        return "pass"
    if action >= REROLL:
        return f"reroll {pos.dice[action - REROLL]}"
    if action >= RAISE:
        return f"raise {action - RAISE + 1}"
    square = SQUARE_NAMES[turned(action % SQUARES, seat)]
    if action < TO:
        return f"use {pos.dice[(action - USE) // SQUARES]} {square}"
    return f"{'to' if action < TAKE else 'take' if action < FROM else 'from'} {square}"


def outcome_name(pos: Position, config: Config, outcome: int) -> str:
    return f"roll {outcome + 1}"
