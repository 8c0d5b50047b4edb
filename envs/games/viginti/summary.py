"""The encoding "summary": each seat's pawns, and how many of them each kind of walk could take.

It is made for the positions between two turns, and has no square of the board in it.
"""

from typing import Final

import numpy as np

from meeplezoo.envs.games.viginti import rules, tours
from meeplezoo.envs.games.viginti.layout import (
    BLACK_CUBE,
    D12,
    D20,
    FULL_PAD,
    MOST_PLAYERS,
    NONE,
    PAWN,
    PAWN_ON_DOUBLES,
    PICKING,
    ROLLING_DISTANCE,
    WALKING,
    WHITE_CUBE,
    YELLOW,
    Config,
    Position,
)
from meeplezoo.envs.kit import Array, Encoding, offsets, ones, scratch, seat_after, squash, wide
from meeplezoo.envs.kit.lean import compiled, compiled_apart

_COUNTED: Final = 5  # pawns, or captures, that have a number each
_USUAL_REACH: Final = 0.1
# What one kind of walk would do to one seat: the chance to take at least so many of its pawns.
THREAT: Final = {"at_least": _COUNTED} | ones("all mean mean_of_long_walk")
_THREAT_WIDTH: Final = sum(THREAT.values())
SEAT: Final = ones("mover pawns pad long_walk") | {
    "at_least": _COUNTED,
    "unplaced": _COUNTED,
    "reach": 3,  # the share of the board that a pawn can expect to reach: least, mean and most
    "on_yellow": 3,
    "by_pawns": (MOST_PLAYERS - 1) * _THREAT_WIDTH,  # of each rival, from the next seat on
    "by_neighbour": _THREAT_WIDTH,  # a pawn that is yet to come beside one of them
    "by_doubles": _THREAT_WIDTH,
    "by_cubes": 2 * _THREAT_WIDTH,
}
_SEAT_WIDTH: Final = sum(SEAT.values())
FIELDS: Final = ones("in_turn cube steps spare_steps") | {
    "captures": _COUNTED,  # the chance of at least so many, in the walk that is due or under way
    "seats": MOST_PLAYERS * _SEAT_WIDTH,
}
_AT, _SEAT, _THREAT = map(offsets, (FIELDS, SEAT, THREAT))
_SUMS: Final = np.add.outer(np.arange(1, D20 + 1), np.arange(1, D12 + 1))
_AT_LEAST: Final = np.array([(total <= _SUMS).mean() for total in range(D20 + D12 + 2)])


@compiled
def chance_of_long_walk(pos: Position, seat: int) -> float:
    """That the seat's pad is full after its next opening roll."""
    return float(_AT_LEAST[min(FULL_PAD - pos.pads[seat], D20 + D12 + 1)])


@compiled
def write_threat(cost: Array, pawns: int, long_walk: float, row: Array) -> None:
    """`long_walk` is the chance that the distance is rolled with the D20."""
    mean = mean_of_long = 0.0
    for captures in range(1, tours.captures_within(cost, D20) + 1):
        short, long = (
            tours.chance_to_walk(cost[captures], D12),
            tours.chance_to_walk(cost[captures], D20),
        )
        chance = short + long_walk * (long - short)
        mean, mean_of_long = mean + chance, mean_of_long + long
        if captures <= _COUNTED:
            row[_THREAT.at_least + captures - 1] = chance
        if captures == pawns:
            row[_THREAT.all] = chance
    row[_THREAT.mean], row[_THREAT.mean_of_long_walk] = mean / pawns, mean_of_long / pawns


@compiled_apart
def write_threats(pos: Position, config: Config, seat: int, row: Array) -> None:
    pawns, players = pos.squares[seat, : pos.standing[seat]], wide(config.players)
    left, cost, buffer = wide(pos.left[seat]), scratch(), scratch().view(np.int16)
    for place in range(1, players):
        rival = seat_after(seat, place, players)
        starts = pos.squares[rival, : pos.standing[rival]]
        tours.tours_from_any(config, PAWN, starts, pawns, cost)
        at = _SEAT.by_pawns + (place - 1) * _THREAT_WIDTH
        write_threat(cost, left, chance_of_long_walk(pos, rival), row[at:])
    tours.forget_tours(cost)
    for first in range(len(pawns)):
        tours.note_tour(config.distance[PAWN], pawns, first, 1, D20, 0, cost)
    write_threat(cost, left, 0.0, row[_SEAT.by_neighbour :])
    starts = buffer[: tours.list_enemies(pos, config, seat, buffer)]
    tours.tours_from_any(config, PAWN_ON_DOUBLES, starts, pawns, cost)
    write_threat(cost, left, 0.0, row[_SEAT.by_doubles :])
    for index, cube in enumerate((BLACK_CUBE, WHITE_CUBE)):
        tours.tours_from_any(config, cube, config.homes[cube : cube + 1], pawns, cost)
        write_threat(cost, left, 1.0, row[_SEAT.by_cubes + index * _THREAT_WIDTH :])


@compiled
def write_reach(config: Config, pawns: Array, row: Array) -> None:
    area = wide(config.area)
    least, total, most = area * D12, 0, 0
    for pawn in pawns:
        distances, rolls = config.distance[PAWN, pawn], 0
        for square in range(area):
            rolls += max(D12 - wide(distances[square]), 0)
        least, total, most = min(least, rolls), total + rolls, max(most, rolls)
    for at, rolls in enumerate((least * len(pawns), total, most * len(pawns))):
        row[at] = squash(rolls / max(len(pawns), 1) / (area * D12), _USUAL_REACH)


@compiled_apart
def write_walk(pos: Position, config: Config, out: Array) -> None:
    """The walk whose piece or distance is known, and that has not ended."""
    cost, buffer, walker = scratch(), scratch().view(np.int16), scratch().view(np.int16)[:1]
    walker[0], enemies = pos.walker, buffer[: tours.list_enemies(pos, config, pos.mover, buffer)]
    starts = pos.squares[pos.mover, : pos.standing[pos.mover]] if pos.walker == NONE else walker
    steps = wide(pos.steps) or rules.distance_die(pos)
    tours.best_tours(config, wide(pos.gait), starts, steps, enemies, cost)
    most = tours.captures_within(cost, steps)
    for captures in range(1, min(most, _COUNTED) + 1):
        chance = 1.0 if pos.steps else tours.chance_to_walk(cost[captures], steps)
        out[_AT.captures + captures - 1] = chance
    out[_AT.in_turn], out[_AT.cube] = 1, rules.is_cube(pos.gait)
    if pos.steps:
        out[_AT.steps], out[_AT.spare_steps] = steps / D20, (steps - cost[most]) / D20


@compiled
def write(pos: Position, config: Config, seat: int, out: Array) -> None:
    if pos.phase in (ROLLING_DISTANCE, PICKING, WALKING):
        write_walk(pos, config, out)
    for place in range(config.players):
        other, row = seat_after(seat, place, config.players), out[_AT.seats + place * _SEAT_WIDTH :]
        left, safe = wide(pos.left[other]), 0
        if not left:
            continue
        row[_SEAT.mover], row[_SEAT.pawns] = pos.mover == other, squash(left, _COUNTED)
        row[_SEAT.unplaced : _SEAT.unplaced + min(left - pos.standing[other], _COUNTED)] = 1
        row[_SEAT.pad] = pos.pads[other] / FULL_PAD
        row[_SEAT.long_walk] = chance_of_long_walk(pos, other)
        row[_SEAT.at_least : _SEAT.at_least + min(left, _COUNTED)] = 1
        for index in range(pos.standing[other]):
            safe += config.colour[pos.squares[other, index]] == YELLOW
        row[_SEAT.on_yellow : _SEAT.on_yellow + min(safe, 3)] = 1
        write_reach(config, pos.squares[other, : pos.standing[other]], row[_SEAT.reach :])
        write_threats(pos, config, other, row)


ENCODING: Final = Encoding(write=write, fields=lambda _: FIELDS)
