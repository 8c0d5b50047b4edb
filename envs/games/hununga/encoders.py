"""Hununga for networks. The board is turned so that the viewer's corner is always square 0."""

from typing import Final

from meeplezoo.envs.games.hununga import summary
from meeplezoo.envs.games.hununga.layout import (
    MOST_PIECES,
    NONE,
    OBJECTIVE_SQUARES,
    PRIEST,
    RESURRECTION_SQUARES,
    SIDE,
    SQUARES,
    Config,
    Position,
    turned,
)
from meeplezoo.envs.games.hununga.walks import split_first
from meeplezoo.envs.kit import Array, Encoding, as_planes, offsets, spread_over_planes
from meeplezoo.envs.kit.lean import compiled

# A pair is the viewer's, then the opponent's.
PLANES: Final = {
    "pieces": 2,
    "strengths": 2,
    "priests": 2,
    "piece_in_use": 1,
    "victim": 1,
    "tired_piece": 1,
}
FACTS: Final = {
    "my_turn": 1,
    "phase": 4,
    "low_die": 6,  # which face, until it is spent
    "high_die": 6,
    "die_in_use": 6,
    "points": 2,
    "tokens": 2,
    "marker": 2,
    "captured": 2 * PRIEST,  # how many of each strength
    "turns_used": 1,
}
_PLANE: Final = offsets(as_planes(SQUARES, PLANES))
_FACT: Final = offsets(FACTS)
_BOARD_SIZE: Final = sum(PLANES.values()) * SQUARES
_FACT_COUNT: Final = sum(FACTS.values())


@compiled
def write_board(pos: Position, seat: int, out: Array) -> None:
    for side in range(2):
        pieces = pos.pieces[seat ^ side]
        while pieces:
            square, pieces = split_first(pieces)
            place = side * SQUARES + turned(square, seat)
            out[_PLANE.pieces + place] = 1
            out[_PLANE.strengths + place] = pos.strength[square] / PRIEST
            out[_PLANE.priests + place] = pos.strength[square] == PRIEST
    if pos.piece != NONE:
        out[_PLANE.piece_in_use + turned(pos.piece, seat)] = 1
    if pos.victim != NONE:
        out[_PLANE.victim + turned(pos.victim, seat)] = 1
    if pos.tired != NONE:
        out[_PLANE.tired_piece + turned(pos.tired, seat)] = 1


@compiled
def write_facts(pos: Position, config: Config, seat: int, out: Array) -> None:
    out[_FACT.my_turn] = pos.mover == seat
    out[_FACT.phase + pos.phase] = 1
    for die, field in enumerate((_FACT.low_die, _FACT.high_die)):
        if pos.dice[die] and not pos.spent[die]:
            out[field + pos.dice[die] - 1] = 1
    if pos.piece != NONE:
        out[_FACT.die_in_use + pos.dice[pos.die] - 1] = 1
    for side in range(2):
        owner = seat ^ side
        out[_FACT.points + side] = pos.points[owner] / config.points_to_win
        out[_FACT.tokens + side] = pos.tokens[owner]
        out[_FACT.marker + side] = pos.marker == owner
        for strength in range(1, PRIEST + 1):
            count = pos.captured[owner, strength]
            out[_FACT.captured + side * PRIEST + strength - 1] = count / MOST_PIECES
    out[_FACT.turns_used] = pos.turn / config.max_turns


@compiled
def write_flat(pos: Position, config: Config, seat: int, out: Array) -> None:
    write_board(pos, seat, out)
    write_facts(pos, config, seat, out[_BOARD_SIZE:])


@compiled
def write_planes(pos: Position, config: Config, seat: int, out: Array) -> None:
    write_flat(pos, config, seat, out)
    spread_over_planes(out[_BOARD_SIZE:], _FACT_COUNT, SQUARES)
    # A convolution cannot tell where it is, so the special squares are shown to it.
    landmarks = out[_BOARD_SIZE + _FACT_COUNT * SQUARES :]
    for square in OBJECTIVE_SQUARES:
        landmarks[square] = 1
    for side in range(2):
        landmarks[(1 + side) * SQUARES + RESURRECTION_SQUARES[side]] = 1


ENCODINGS: Final = {
    "flat": Encoding(write=write_flat, fields=lambda _: as_planes(SQUARES, PLANES) | FACTS),
    "planes": Encoding(
        write=write_planes,
        fields=lambda _: as_planes(SQUARES, PLANES | FACTS | {"objective": 1, "resurrection": 2}),
        grid=lambda _: (SIDE, SIDE),
    ),
    "summary": summary.ENCODING,
}
