"""The encoding "summary": the pieces, the dice that are left, and what each side threatens.

It is made for the positions after a die is spent, and so says nothing of a piece in use.
"""

from typing import Final

import numpy as np

from meeplezoo.envs.games.hununga import rules
from meeplezoo.envs.games.hununga.layout import (
    ACTIVATING,
    HIGH,
    LOW,
    PRIEST,
    RESURRECTION_SQUARES,
    SQUARES,
    Config,
    Position,
    turned,
)
from meeplezoo.envs.games.hununga.threats import on_either_die
from meeplezoo.envs.games.hununga.walks import (
    OBJECTIVE,
    Squares,
    beside,
    only,
    split_first,
    steps_to_objective,
    survey_walks,
)
from meeplezoo.envs.kit import Array, Encoding, count_bits, offsets, ones, raise_to, scratch, wide
from meeplezoo.envs.kit.lean import compiled, compiled_apart

_FACES: Final = 6
_RINGS: Final = 4  # on the objective, one step from it, two, and farther
# What one face of a die would let a side do.
FACE: Final = ones("enters captures victim takes_holder takes_and_enters clears takes_priest")
_FACE_WIDTH: Final = len(FACE)
SIDE: Final = ones("marker token rolls_next may_raise") | {
    "points_needed": 4,
    "holders": 4,
    "captured": PRIEST,
    "rings": _RINGS * PRIEST,  # its pieces by ring and strength
    "exposed": _RINGS * PRIEST,  # the same, each by its chance to be taken
    "faces": _FACES * _FACE_WIDTH,
    "on_either_die": _FACE_WIDTH,
    "die_left": _FACES,
    "with_die_left": _FACE_WIDTH,
    "pieces": SQUARES,
    "strengths": SQUARES,
    "priest": SQUARES,
}
_SIDE_WIDTH: Final = sum(SIDE.values())
_SIDE, _FACE = offsets(SIDE), offsets(FACE)
_RING_OF: Final = np.minimum([steps_to_objective(square) for square in range(SQUARES)], _RINGS - 1)


@compiled_apart
def write_threats(pos: Position, owner: int, attackers: Squares, row: Array, rivals: Array) -> None:
    """By `attackers`, which are some of the owner's pieces. `rivals` is the other side's row."""
    ends, enemies = scratch().view(np.uint64), pos.pieces[1 - owner]
    # By the steps of a walk: the squares that it lets a piece attack, and those from the objective.
    attacked, from_objective = ends[_FACES + 1 :], ends[2 * _FACES + 1 :]
    survey_walks(attackers, rules.free_squares(pos), _FACES, ends)
    for steps in range(_FACES):
        row[_SIDE.faces + steps * _FACE_WIDTH + _FACE.enters] = bool(ends[steps + 1] & OBJECTIVE)
        attacked[steps] = beside(ends[steps])
        from_objective[steps] = beside(ends[steps] & OBJECTIVE)
    is_alone = count_bits(enemies & OBJECTIVE) == 1
    while enemies:
        square, enemies = split_first(enemies)
        strength, faces, holds = wide(pos.strength[square]), 0, bool(only(square) & OBJECTIVE)
        for steps in range(_FACES + 1 - strength):
            if attacked[steps] & only(square):
                faces, face = faces + 1, row[_SIDE.faces + (steps + strength - 1) * _FACE_WIDTH :]
                face[_FACE.captures] = 1
                raise_to(face, _FACE.victim, strength / PRIEST)
                raise_to(face, _FACE.takes_holder, holds)
                raise_to(face, _FACE.takes_and_enters, bool(from_objective[steps] & only(square)))
                raise_to(face, _FACE.clears, holds and is_alone)
                raise_to(face, _FACE.takes_priest, strength == PRIEST)
        at = _SIDE.exposed + _RING_OF[square] * PRIEST + strength - 1
        rivals[at] += np.float32(on_either_die(faces))
    for column in range(_FACE_WIDTH):
        faces = 0
        for pips in range(_FACES):
            faces += row[_SIDE.faces + pips * _FACE_WIDTH + column] > 0
        row[_SIDE.on_either_die + column] = on_either_die(faces)


@compiled
def write_side(pos: Position, config: Config, owner: int, row: Array) -> None:
    pieces = pos.pieces[owner]
    row[_SIDE.marker], row[_SIDE.token] = pos.marker == owner, pos.tokens[owner]
    row[_SIDE.rolls_next] = pos.mover == owner and pos.player < 0
    row[_SIDE.may_raise] = not pos.strength[RESURRECTION_SQUARES[owner]]
    needed = min(config.points_to_win - pos.points[owner], 4)
    row[_SIDE.points_needed : _SIDE.points_needed + needed] = 1
    row[_SIDE.holders : _SIDE.holders + count_bits(pieces & OBJECTIVE)] = 1
    for strength in range(1, PRIEST + 1):
        row[_SIDE.captured + strength - 1] = pos.captured[owner, strength] > 0
    while pieces:
        square, pieces = split_first(pieces)
        strength, seen = wide(pos.strength[square]), turned(square, owner)
        row[_SIDE.rings + _RING_OF[square] * PRIEST + strength - 1] += 1
        row[_SIDE.pieces + seen], row[_SIDE.strengths + seen] = 0.5, strength / PRIEST / 2
        row[_SIDE.priest + seen] = (strength == PRIEST) / 2


@compiled
def write(pos: Position, config: Config, seat: int, out: Array) -> None:
    for side in range(2):
        owner, row = seat ^ side, out[side * _SIDE_WIDTH :]
        write_side(pos, config, owner, row)
        has_dice = pos.mover == owner and (pos.dice[LOW] or pos.dice[HIGH])
        attackers = rules.rested_pieces(pos) if has_dice else pos.pieces[owner]
        write_threats(pos, owner, attackers, row, out[(1 - side) * _SIDE_WIDTH :])
        for die in range(2 if has_dice else 0):
            pips = wide(pos.dice[die])
            if pips and not pos.spent[die]:
                row[_SIDE.die_left + pips - 1] = 1
                for column in range(_FACE_WIDTH):
                    can = row[_SIDE.faces + (pips - 1) * _FACE_WIDTH + column]
                    raise_to(row, _SIDE.with_die_left + column, can)


@compiled
def die_is_spent(pos: Position, config: Config) -> bool:
    return bool(pos.phase == ACTIVATING)


ENCODING: Final = Encoding(
    write=write,
    fields=lambda _: {"sides": 2 * _SIDE_WIDTH},
    bounds=(0.0, 12.0),
    move_ends=die_is_spent,
)
