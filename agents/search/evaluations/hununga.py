"""Hununga: points, the fight for the objective, and what is left to fight with."""

from typing import Final

import numpy as np

from meeplezoo.agents.search.evaluations.linear import places_and_values, weigh
from meeplezoo.envs.games.hununga import threats
from meeplezoo.envs.games.hununga.layout import PRIEST, Config, Position
from meeplezoo.envs.games.hununga.walks import OBJECTIVE, split_first, steps_to_objective
from meeplezoo.envs.kit import Array, compiled, count_bits, scratch, wide

WEIGHTS: Final = {
    "points": 0.292,
    "match_point": 0.369,
    "to_move": 0.273,
    "token": 0.066,
    "marker": 1.107,
    "marker_in_doubt": -1.132,
    "holds": 0.335,
    "holders": -0.075,
    "holder_strength": 0.007,
    "holders_exposed_now": -0.421,
    "holders_exposed_later": -0.354,
    "can_enter": -0.029,
    "pieces": 0.152,
    "strength": 0.098,
    "distance": -0.029,
    "beside_objective": 0.022,
    "priest": 0.327,
    "priest_exposed": -0.519,
}
_TERM, _VALUES = places_and_values(WEIGHTS)


@compiled
def describe(pos: Position, config: Config, seat: int, terms: Array) -> None:
    pieces, moves = pos.pieces[seat], pos.mover == seat
    terms[_TERM.points] = pos.points[seat]
    terms[_TERM.match_point] = pos.points[seat] + 1 == config.points_to_win
    terms[_TERM.to_move], terms[_TERM.token] = moves, pos.tokens[seat]
    terms[_TERM.holds], terms[_TERM.holders] = (
        bool(pieces & OBJECTIVE),
        count_bits(pieces & OBJECTIVE),
    )
    terms[_TERM.can_enter] = moves * threats.chance_to_enter(pos, seat)
    if pos.marker == seat:
        terms[_TERM.marker] = 1
        terms[_TERM.marker_in_doubt] = threats.chance_to_enter(pos, 1 - seat)
    reach, all_fall = scratch().view(np.uint64), float(terms[_TERM.holds])
    threats.survey_reach(pos, 1 - seat, reach)
    while pieces:
        square, pieces = split_first(pieces)
        strength, steps = wide(pos.strength[square]), steps_to_objective(square)
        exposed = threats.chance_to_take(reach, square, strength)
        terms[_TERM.pieces] += 1
        terms[_TERM.strength] += strength
        terms[_TERM.distance] += steps
        terms[_TERM.beside_objective] += steps == 1
        if strength == PRIEST:
            terms[_TERM.priest], terms[_TERM.priest_exposed] = 1, exposed * (1 - 0.5 * moves)
        if steps == 0:
            terms[_TERM.holder_strength] += strength
            all_fall *= exposed
    terms[_TERM.holders_exposed_later if moves else _TERM.holders_exposed_now] = all_fall


@compiled
def evaluate(pos: Position, config: Config, seat: int) -> float:
    return weigh(describe, _VALUES, pos, config, seat)
