"""The encoding "summary": what each seat has at stake, and its chances of collecting it.

It is made for the positions between two turns, and so says nothing of a tile in hand.
"""

import math
from typing import Final, NamedTuple

import numpy as np

from meeplezoo.envs.games.covenstead import board
from meeplezoo.envs.games.covenstead.features import (
    FIELD_POINTS,
    Feature,
    claimed_roots,
    count_cities,
    feature_of,
    joined,
    leaders,
    meeples_of,
    root_at,
    root_of,
    worth,
)
from meeplezoo.envs.games.covenstead.layout import (
    CHAIRS,
    DRAWING,
    MEEPLES,
    MOST_PLAYERS,
    ROLLING_VICTIM,
    Config,
    Position,
)
from meeplezoo.envs.games.covenstead.prospects import (
    Pile,
    count_ending,
    count_fitting,
    count_joining,
    pile_of,
)
from meeplezoo.envs.games.covenstead.tiles import (
    CENTRE,
    CITY,
    FACING_PORT,
    FIELD,
    HALF_EDGE,
    PORTS_MET,
    SIDE_OF_PORT,
    TILES,
)
from meeplezoo.envs.kit import (
    Array,
    Encoding,
    count_bits,
    has,
    lowest_bit,
    offsets,
    ones,
    raise_to,
    scratch,
    wide,
)
from meeplezoo.envs.kit.lean import compiled, compiled_apart

# For each kind of feature. Points count only where the seat has the most meeples. A field counts as
# returning while it is open, and its next points are the most that it could still get.
STAKES: Final = ones(
    "meeples returning idle trapped next_returning behind "
    "points likely next_points hopeless one_gap two_gaps gaps exposed shared safe"
)
_STAKES_WIDTH: Final = len(STAKES)
SEAT: Final = ones("lead lead_with_stakes turns last_turn moves_next spare none_spare") | {
    "supply": MEEPLES,
    "seated": 2,  # its meeples in the ritual, and the values of their seats
    "joins": 2 * 3,  # what it would gain and lose, if two cities, roads or fields were joined
    "stakes": 4 * _STAKES_WIDTH,
}
_SEAT_WIDTH: Final = sum(SEAT.values())
_STAGES: Final = (0, 1, 2, 3, 4, 6, 9, 14, 22, 36, 54)  # tiles left
FIELDS: Final = ones("ritual farmers ritual_is_held cloisters_left") | {
    "players": MOST_PLAYERS - 1,
    "tiles_left": 2 + len(_STAGES),
    "seated": CHAIRS,
    "to_finish": 2 * 2,  # unclaimed cities and roads that the next tile may finish: sum and best
    "to_claim": 2 * 2,  # or go on with
    "best_field": 2,  # that is unclaimed and open: its points, and the most that it could get
    "seats": MOST_PLAYERS * _SEAT_WIDTH,
}
_AT, _SEAT, _STAKES = map(offsets, (FIELDS, SEAT, STAKES))

_POINT: Final = 1 / 8
_BOUND: Final = 8.0


class Odds(NamedTuple):
    claimed: Array  # the roots of the features that hold meeples
    # For each of those
    finished: Array  # the chance that it ever is
    wait: Array  # for that, as a share of the rest of the game
    next_tile: Array  # the chance that the next tile ends it in its last gap
    # By root
    cities: Array  # a rougher chance to be finished, which also unclaimed cities have


@compiled
def add_to(out: Array, at: int, amount: float) -> None:
    out[at] += np.float32(amount)  # so that sums round alike uncompiled


@compiled
def chance_to_draw(tiles: float, seats: int, players: int) -> float:
    """Roughly: that one of so many seats draws one of so many tiles."""
    return 1 - math.exp(-tiles * seats / players)


@compiled
def row_of(owner: int, seat: int, players: int) -> int:
    place = owner - seat + (players if owner < seat else 0)
    return wide(_AT.seats + place * _SEAT_WIDTH)


@compiled
def note_gap(pos: Position, players: int, root: int, fitting: int, ending: int, odds: Odds) -> None:
    """So many tiles fit a cell that the feature waits on, and so many end it there."""
    for index in range(len(odds.claimed) if pos.meeples[root] else 0):
        if odds.claimed[index] == root:
            seats = count_bits(leaders(wide(pos.meeples[root])))
            useful = ending + (fitting - ending) * min(pos.tiles_left / 60, 0.5)
            odds.finished[index] *= chance_to_draw(useful, seats, players)
            odds.wait[index] += 1 / (1 + useful * seats / players)
            odds.next_tile[index] = ending / max(pos.tiles_left, 1)
    if pos.kind[root] == CITY:
        useful = (ending + fitting / 4) * (1 if pos.meeples[root] else 0.5)
        odds.cities[root] *= np.float32(useful / (useful + 2))


@compiled_apart
def write_join(
    pos: Position, players: int, roots: tuple[int, int], tiles: int, seat: int, out: Array
) -> None:
    """So many tiles would make one feature of the two."""
    one, other = feature_of(pos, roots[0]), feature_of(pos, roots[1])
    both, chance = joined(one, other), chance_to_draw(tiles, 1, players) * _POINT
    points = (worth(pos, one), worth(pos, other), worth(pos, both))
    most = (leaders(one.meeples), leaders(other.meeples), leaders(both.meeples))
    for owner in range(players):
        change = has(most[2], owner) * points[2]
        change -= has(most[0], owner) * points[0] + has(most[1], owner) * points[1]
        at = row_of(owner, seat, players) + _SEAT.joins + 2 * one.kind + (change < 0)
        add_to(out, at, chance * abs(change))


@compiled
def write_joins(
    pos: Position, players: int, pile: Pile, demands: int, roots: Array, seat: int, out: Array
) -> None:
    """`roots` has the feature that each of a cell's ports would meet."""
    ports, last = wide(PORTS_MET[demands]), (-1, -1)
    while ports:
        port = lowest_bit(ports)
        others = ports = ports & ports - 1
        while others:
            other = lowest_bit(others)
            others &= others - 1
            first, second = pair = min(roots[port], roots[other]), max(roots[port], roots[other])
            may_join = first != second and pos.kind[first] == pos.kind[second]
            if may_join and pair != last and pos.meeples[first] | pos.meeples[second]:
                tiles = count_joining(pile, demands, port, other)
                if tiles:
                    write_join(pos, players, pair, tiles, seat, out)
                    last = pair


@compiled
def note_unclaimed(pos: Position, root: int, fitting: int, ending: int, out: Array) -> None:
    feature = feature_of(pos, root)
    points, at = worth(pos, feature) * _POINT / max(pos.tiles_left, 1), 2 * feature.kind
    if feature.gaps == 1:
        add_to(out, _AT.to_finish + at, ending * points)
        raise_to(out, _AT.to_finish + at + 1, 2 * ending * points)
    add_to(out, _AT.to_claim + at, fitting * points / feature.gaps**2 / 2)
    raise_to(out, _AT.to_claim + at + 1, 2 * fitting * points / feature.gaps)


@compiled
def note_open_field(pos: Position, cities: int, out: Array) -> None:
    raise_to(out, _AT.best_field, count_cities(pos, cities & pos.finished_cities) / 3)
    raise_to(out, _AT.best_field + 1, count_cities(pos, cities) / 4)


@compiled_apart
def survey_cells(pos: Position, players: int, odds: Odds, seat: int, out: Array) -> None:
    """Fill in the `odds`, and write what one tile could join or claim."""
    pile, roots, last_field = pile_of(pos), scratch(), -1
    for cell in range(pos.cell_count):
        demands = wide(pos.cell_demands[cell])
        fitting, ports, claims = count_fitting(pile, demands), wide(PORTS_MET[demands]), 0
        while ports:
            port, ports = lowest_bit(ports), ports & ports - 1
            neighbour = pos.cell_neighbours[cell, SIDE_OF_PORT[port]]
            root = roots[port] = root_at(pos, neighbour, FACING_PORT[port])
            claims |= pos.meeples[root]
            if port < HALF_EDGE:
                ending = count_ending(pile, demands, port)
                note_gap(pos, players, root, fitting, ending, odds)
                if not pos.meeples[root]:
                    note_unclaimed(pos, root, fitting, ending, out)
            elif pos.cities[root] and not pos.meeples[root] and fitting and root != last_field:
                note_open_field(pos, wide(pos.cities[root]), out)
                last_field = root
        if claims and count_bits((demands | demands >> 1) & 0x55) > 1:  # two neighbours or more
            write_joins(pos, players, pile, demands, roots, seat, out)
        x, y = board.cell_place(pos, cell)
        for tile in pos.cloisters[: pos.cloister_count]:
            root = wide(pos.segment_at[tile, CENTRE])
            if pos.meeples[root] and board.is_beside(pos, wide(tile), x, y):
                note_gap(pos, players, root, fitting, fitting, odds)


@compiled
def points_to_come(pos: Position, field: Feature, odds: Odds) -> tuple[float, float]:
    """From the field's unfinished cities: the likely points, and the most."""
    likely, most, segments = 0.0, 0.0, field.cities & ~wide(pos.finished_cities)
    while segments:
        root = root_of(pos, lowest_bit(segments))
        segments &= ~wide(pos.cities[root])
        likely += FIELD_POINTS * np.float64(odds.cities[root])
        most += FIELD_POINTS * (odds.cities[root] > 0)
    return likely * _POINT, most * _POINT


@compiled_apart
def write_stakes(
    pos: Position, players: int, odds: Odds, index: int, seat: int, out: Array
) -> None:
    root = odds.claimed[index]
    feature, time = feature_of(pos, root), pos.tiles_left / TILES
    points, most = worth(pos, feature) * _POINT, leaders(feature.meeples)
    chance, wait = odds.finished[index], min(odds.wait[index], 1.0)
    next_chance = odds.next_tile[index] * (feature.gaps == 1)
    likely, next_points, gaps = points * chance, points * next_chance, min(feature.gaps, 8) / 6
    if feature.kind == FIELD:
        likely, next_points = points_to_come(pos, feature, odds)
        chance, wait, next_chance, gaps = (feature.gaps > 0) * 1.0, 1.0, 0.0, gaps * time
    exposure = min(feature.gaps, 6) / 4 * math.sqrt(time)
    for owner in range(players):
        count = meeples_of(feature.meeples, owner)
        if not count:
            continue
        row = out[row_of(owner, seat, players) :]
        stakes = row[_SEAT.stakes + feature.kind * _STAKES_WIDTH :]
        add_to(stakes, _STAKES.meeples, count / 2)
        add_to(stakes, _STAKES.returning, count * chance / 2)
        add_to(stakes, _STAKES.idle, count * wait * time)
        add_to(stakes, _STAKES.trapped, count * (chance == 0) * time)
        add_to(stakes, _STAKES.next_returning, count * next_chance)
        if not has(most, owner):
            add_to(stakes, _STAKES.behind, points)
            continue
        add_to(row, _SEAT.lead_with_stakes, points / 3)
        add_to(stakes, _STAKES.points, points)
        add_to(stakes, _STAKES.likely, likely)
        add_to(stakes, _STAKES.next_points, next_points)
        add_to(stakes, _STAKES.hopeless, points * (chance == 0))
        add_to(stakes, _STAKES.one_gap, likely * (feature.gaps == 1))
        add_to(stakes, _STAKES.two_gaps, likely * (feature.gaps == 2))
        add_to(stakes, _STAKES.gaps, gaps * chance)
        add_to(stakes, _STAKES.exposed, (points + likely) * exposure)
        add_to(stakes, _STAKES.shared, (points + likely) * (count_bits(most) > 1))
        add_to(stakes, _STAKES.safe, (points + likely) * (count > 1 and count_bits(most) == 1))


@compiled
def write_seats(pos: Position, config: Config, seat: int, out: Array) -> None:
    players, time = wide(config.players), pos.tiles_left / TILES
    first = (pos.mover + (pos.phase != DRAWING)) % players  # to draw
    for owner in range(players):
        row, spare = out[row_of(owner, seat, players) :], wide(pos.supply[owner])
        row[_SEAT.lead] = row[_SEAT.lead_with_stakes] = (pos.points[owner] - pos.points[seat]) / 24
        wait = (owner - first) % players
        turns = (pos.tiles_left - wait + players - 1) // players
        row[_SEAT.turns], row[_SEAT.moves_next] = min(turns, 6) / 6, wait == 0
        row[_SEAT.last_turn] = (pos.tiles_left - 1) % players == wait
        row[_SEAT.spare] = math.sqrt(min(spare, turns) * time)
        row[_SEAT.none_spare] = (spare == 0) * math.sqrt(time)
        row[_SEAT.supply : _SEAT.supply + min(spare, turns)] = 0.5
    for chair in range(pos.seated):
        row = out[row_of(wide(pos.sitters[chair]), seat, players) :]
        add_to(row, _SEAT.seated, 0.5)
        add_to(row, _SEAT.seated + 1, config.seat_values[chair] * _POINT)


@compiled
def write(pos: Position, config: Config, seat: int, out: Array) -> None:
    out[_AT.ritual], out[_AT.farmers] = config.ritual, config.farmers
    out[_AT.ritual_is_held] = pos.phase == ROLLING_VICTIM
    out[_AT.cloisters_left] = (pos.pile[0] + pos.pile[1]) / 6
    out[_AT.players + config.players - 2] = 1
    time = pos.tiles_left / TILES
    out[_AT.tiles_left], out[_AT.tiles_left + 1] = time, math.sqrt(time)
    for index, stage in enumerate(_STAGES):
        out[_AT.tiles_left + 2 + index] = 0.5 * (pos.tiles_left <= stage)
    out[_AT.seated : _AT.seated + pos.seated] = 0.5
    write_seats(pos, config, seat, out)
    roots, players = scratch(), wide(config.players)
    odds = Odds(
        roots[: claimed_roots(pos, roots)],
        scratch().view(np.float64),
        scratch().view(np.float64),
        scratch().view(np.float64),
        scratch().view(np.float32),
    )
    odds.finished[:] = odds.cities[:] = 1
    survey_cells(pos, players, odds, seat, out)
    for index in range(len(odds.claimed)):
        write_stakes(pos, players, odds, index, seat, out)
    own = out[_AT.seats + _SEAT.lead_with_stakes]
    for place in range(config.players):
        out[_AT.seats + place * _SEAT_WIDTH + _SEAT.lead_with_stakes] -= own
    for index in range(_AT.seats + config.players * _SEAT_WIDTH):
        out[index] = min(max(out[index], np.float32(-_BOUND)), np.float32(_BOUND))


ENCODING: Final = Encoding(write=write, fields=lambda _: FIELDS, bounds=(-_BOUND, _BOUND))
