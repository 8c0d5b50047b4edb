"""Hununga by rule of thumb: hold or contest the objective, capture, and bring pieces up.

Each way to spend one die is rated by what it changes. The second die is not planned with the first.
"""

from typing import Final

from meeplezoo.envs.games.hununga import rules, threats
from meeplezoo.envs.games.hununga.layout import (
    AIMING,
    CLOSING_IN,
    FROM,
    HIGH,
    LOW,
    NONE,
    PASS,
    PRIEST,
    RAISE,
    REROLL,
    RESURRECTION_SQUARES,
    SQUARES,
    TAKE,
    TO,
    USE,
    Config,
    Position,
    turned,
)
from meeplezoo.envs.games.hununga.walks import (
    OBJECTIVE,
    Squares,
    beside,
    only,
    split_first,
    steps_to_objective,
    walk_ends,
)
from meeplezoo.envs.kit import Array, compiled, count_bits

POINT: Final = 100.0
PIECE: Final = 8.0  # and STRENGTH for each pip that it takes to capture
STRENGTH: Final = 2.0
STEP: Final = 1.0  # for each step between a piece and the objective
# By the number of a side's pieces on the objective: the first keeps the other side from scoring.
HOLDERS: Final = (0.0, 60.0, 78.0, 88.0, 96.0)
STURDY_HOLDER: Final = 3.0  # for each pip that it takes to capture a holder
BESIDE_PRIEST: Final = 0.25 * POINT  # about the chance of a 6 in a turn
GOOD_DIE: Final = 12.0  # a die whose best use is worth less is worth a reroll
HOPELESS: Final = -1e9


@compiled
def worth_of_piece(square: int, strength: int) -> float:
    steps = steps_to_objective(square)
    return PIECE + STRENGTH * strength - STEP * steps + (steps == 0) * STURDY_HOLDER * strength


@compiled
def worth_of_formation(mine: Squares, theirs: Squares, priests: Squares) -> float:
    holding = HOLDERS[count_bits(mine & OBJECTIVE)] - HOLDERS[count_bits(theirs & OBJECTIVE)]
    threat = int(bool(beside(priests & theirs) & mine)) - int(bool(beside(priests & mine) & theirs))
    return holding + BESIDE_PRIEST * threat


@compiled
def gain(pos: Position, priests: Squares, piece: int, end: int, victim: int) -> float:
    """What walking `piece` to `end`, and capturing `victim` unless that is NONE, is worth."""
    mine, theirs = pos.pieces[pos.mover], pos.pieces[1 - pos.mover]
    strength = int(pos.strength[piece])
    change = worth_of_piece(end, strength) - worth_of_piece(piece, strength)
    change -= worth_of_formation(mine, theirs, priests)
    if strength == PRIEST:
        priests = priests ^ only(piece) | only(end)
    if victim != NONE:
        theirs ^= only(victim)
        change += worth_of_piece(victim, int(pos.strength[victim]))
        change += POINT * (pos.strength[victim] == PRIEST)
    return change + worth_of_formation(mine ^ only(piece) | only(end), theirs, priests)


@compiled
def best_end(pos: Position, priests: Squares, piece: int, ends: Squares, victim: int) -> float:
    best = HOPELESS
    while ends:
        end, ends = split_first(ends)
        best = max(best, gain(pos, priests, piece, end, victim))
    return best


@compiled
def best_capture(pos: Position, priests: Squares, piece: int, pips: int, victim: int) -> float:
    return best_end(pos, priests, piece, rules.attack_squares(pos, piece, pips, victim), victim)


@compiled
def best_use(pos: Position, priests: Squares, piece: int, pips: int) -> float:
    ends = walk_ends(piece, rules.free_squares(pos), pips, False)
    best = best_end(pos, priests, piece, ends, NONE)
    victims = rules.victims_of(pos, piece, pips)
    while victims:
        victim, victims = split_first(victims)
        best = max(best, best_capture(pos, priests, piece, pips, victim))
    return best


@compiled
def rate_activations(pos: Position, priests: Squares, mask: Array, ratings: Array) -> None:
    for die in (LOW, HIGH):
        best = 0.0
        for square in range(SQUARES):
            action = USE + die * SQUARES + square
            if mask[action]:
                piece = turned(square, pos.mover)
                ratings[action] = best_use(pos, priests, piece, int(pos.dice[die]))
                best = max(best, ratings[action])
        ratings[REROLL + die] = POINT + GOOD_DIE - best if best < GOOD_DIE else HOPELESS
    for strength in range(1, PRIEST + 1):
        ratings[RAISE + strength - 1] = worth_of_piece(RESURRECTION_SQUARES[0], strength)
    ratings[PASS] = 0.0


@compiled
def rate_actions(pos: Position, config: Config, mask: Array, ratings: Array) -> None:
    priests = threats.priest_of(pos, 0) | threats.priest_of(pos, 1)
    piece, pips = int(pos.piece), int(pos.dice[pos.die])
    if pos.phase not in (AIMING, CLOSING_IN):
        rate_activations(pos, priests, mask, ratings)
        return
    for number in range(SQUARES):
        square = turned(number, pos.mover)
        if mask[TO + number]:
            ratings[TO + number] = gain(pos, priests, piece, square, NONE)
        if mask[TAKE + number]:
            ratings[TAKE + number] = best_capture(pos, priests, piece, pips, square)
        if mask[FROM + number]:
            ratings[FROM + number] = gain(pos, priests, piece, square, int(pos.victim))
