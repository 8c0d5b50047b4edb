"""Viginti: a seat's pawns, less what it can expect to lose to each walk that may come."""

import math
from typing import Final

from meeplezoo.agents.search.evaluations.linear import places_and_values, weigh
from meeplezoo.envs.games.viginti import tours
from meeplezoo.envs.games.viginti.layout import (
    BLACK_CUBE,
    D12,
    D20,
    FULL_PAD,
    PAWN,
    WHITE_CUBE,
    YELLOW,
    Config,
    Position,
)
from meeplezoo.envs.kit import Array, compiled, scratch

WEIGHTS: Final = {
    "army": 1.182,
    "out": -7.165,
    "to_move": 0.015,
    "pad": 0.337,
    "on_yellow": 0.021,
    "to_pawns_now": -0.716,
    "to_pawns_later": -0.418,
    "to_long_walk": -0.274,
    "to_black_cube_now": -0.390,
    "to_black_cube_later": -0.330,
    "to_white_cube_now": -0.657,
    "to_white_cube_later": -0.646,
}
_TERM, _VALUES = places_and_values(WEIGHTS)
_NEARLY_FULL: Final = FULL_PAD - 25  # about one opening roll short


@compiled
def army(pawns: int) -> float:
    """The fewer the pawns, the more each one counts."""
    return math.log(pawns + 0.5)


@compiled
def expected_loss(config: Config, gait: int, starts: Array, die: int, pawns: Array) -> float:
    cost, loss, count = scratch(), 0.0, len(pawns)
    tours.best_tours(config, gait, starts, die, pawns, cost)
    for taken in range(1, tours.captures_within(cost, die) + 1):
        drop = army(count - taken + 1) - army(count - taken)
        loss += tours.chance_to_walk(cost[taken], die) * drop
    return loss


@compiled
def describe(pos: Position, config: Config, seat: int, terms: Array) -> None:
    pawns, moves = pos.squares[seat, : pos.standing[seat]], pos.mover == seat
    terms[_TERM.army], terms[_TERM.out] = army(len(pawns)), len(pawns) == 0
    if len(pawns) == 0:
        return
    terms[_TERM.to_move], terms[_TERM.pad] = moves, pos.pads[seat] / FULL_PAD
    for square in pawns:
        terms[_TERM.on_yellow] += (config.colour[square] == YELLOW) / len(pawns)
    for rival in range(config.players):
        if rival != seat:
            hunters = pos.squares[rival, : pos.standing[rival]]
            term = _TERM.to_pawns_now if rival == pos.mover else _TERM.to_pawns_later
            terms[term] += expected_loss(config, PAWN, hunters, D12, pawns)
            if pos.pads[rival] >= _NEARLY_FULL:
                terms[_TERM.to_long_walk] += expected_loss(config, PAWN, hunters, D20, pawns)
    for cube, term in (
        (BLACK_CUBE, _TERM.to_black_cube_now),
        (WHITE_CUBE, _TERM.to_white_cube_now),
    ):
        terms[term + moves] = expected_loss(config, cube, config.homes[cube : cube + 1], D20, pawns)


@compiled
def evaluate(pos: Position, config: Config, seat: int) -> float:
    return weigh(describe, _VALUES, pos, config, seat)
