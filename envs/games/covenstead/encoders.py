"""Covenstead for networks: facts, the claimed features, and a row for every choice.

Seats are listed from the viewer onwards. Rows speak for the seat to move; a rival is any other.
"""

from collections.abc import Mapping
from typing import Any, Final

import numpy as np

from meeplezoo.envs.games.covenstead import board, preview, rules, summary
from meeplezoo.envs.games.covenstead.features import (
    Feature,
    claimed_roots,
    count_cities,
    feature_of,
    is_finished,
    leaders,
    meeples_of,
    worth,
)
from meeplezoo.envs.games.covenstead.layout import (
    CELLS,
    CHAIRS,
    DEPLOYING,
    MEEPLE,
    MEEPLE_CHOICES,
    MEEPLES,
    MOST_PLAYERS,
    PHASES,
    PLACE,
    PLACING,
    Config,
    Position,
)
from meeplezoo.envs.games.covenstead.tiles import (
    CENTRE,
    CITY,
    COPIES,
    DESIGNS,
    FIELD,
    NONE,
    SEGMENT_COUNT,
    TILES,
)
from meeplezoo.envs.kit import (
    GAME_OVER,
    ActionRows,
    Array,
    Encoding,
    count_bits,
    lowest_bit,
    offsets,
    places,
    scratch,
    seat_after,
    squash,
    wide,
)
from meeplezoo.envs.kit.lean import compiled

FEATURE_ROW: Final = {"kind": 4, "worth": 1, "gaps": 1, "cities": 1, "finished": 1}
CLAIM_ROW: Final = FEATURE_ROW | {"meeples": MOST_PLAYERS}
MEEPLE_ROW: Final = FEATURE_ROW | {"free": 1}
CELL_ROW: Final = {"x": 1, "y": 1, "edges": 4, "tiles_around": 1, "cloisters": 1}
TILE_ROW: Final = {"design": 1, "turns": 1, "x": 1, "y": 1, "meeple": 1, "meeple_port": 1}
PLACEMENT_ROW: Final = dict.fromkeys(
    (
        "fits",
        "my_points",  # from what it finishes
        "rival_points",
        "meeples_freed",  # mine, less the rivals'
        "my_stake",  # the change in what unfinished features would score at the end
        "rival_stake",
        "my_gaps",  # the change in the open edges of cities
        "rival_gaps",
        "free_finished",  # the best that a meeple could claim: finished, unfinished, and a field
        "free_open",
        "free_field",
    ),
    1,
)
_CLAIM_WIDTH, _MEEPLE_WIDTH, _CELL_WIDTH, _PLACEMENT_WIDTH = (
    sum(row.values()) for row in (CLAIM_ROW, MEEPLE_ROW, CELL_ROW, PLACEMENT_ROW)
)
_TILE_WIDTH: Final = len(TILE_ROW)
FIELDS: Final = {
    "mover": MOST_PLAYERS,
    "phase": PHASES,
    "in_play": MOST_PLAYERS,
    "scores": MOST_PLAYERS,
    "stakes": MOST_PLAYERS,  # what each seat's claims would score if the game ended now
    "lead": 1,  # over the best rival, stakes included
    "supplies": MOST_PLAYERS,
    "tile_in_hand": DESIGNS,
    "pile": DESIGNS,
    "tiles_left": 1,
    "options": 2,  # ritual, farmers
    "ritual_seats": CHAIRS * MOST_PLAYERS,
    "seat_values": CHAIRS,
    "next_seat_value": 1,
    "victim": CHAIRS,
    "claims": MOST_PLAYERS * MEEPLES * _CLAIM_WIDTH,
    "tiles": TILES * _TILE_WIDTH,  # in the order laid; with these, nothing is left out
    "meeple_choices": MEEPLE_CHOICES * _MEEPLE_WIDTH,
    "cells": CELLS * _CELL_WIDTH,
    "placements": 4 * CELLS * _PLACEMENT_WIDTH,
}
_AT: Final = offsets(FIELDS)
_CLAIM: Final = offsets(CLAIM_ROW)
_MEEPLE: Final = offsets(MEEPLE_ROW)
_CELL: Final = offsets(CELL_ROW)
_ROW: Final = offsets(PLACEMENT_ROW)
_TILE: Final = offsets(TILE_ROW)


@compiled
def write_feature(pos: Position, feature: Feature, out: Array, at: int) -> None:
    out[at + _CLAIM.kind + feature.kind] = 1
    out[at + _CLAIM.worth] = squash(worth(pos, feature), 6)
    out[at + _CLAIM.gaps] = squash(feature.gaps, 4)
    out[at + _CLAIM.finished] = is_finished(feature)
    if feature.kind == FIELD:
        out[at + _CLAIM.cities] = squash(count_cities(pos, feature.cities), 3)


@compiled
def write_claims(pos: Position, config: Config, seat: int, out: Array) -> None:
    """A row for each feature that holds meeples, and what they add up to."""
    roots, stakes = scratch(), scratch()
    for index in range(claimed_roots(pos, roots)):
        feature, at = feature_of(pos, roots[index]), _AT.claims + index * _CLAIM_WIDTH
        write_feature(pos, feature, out, at)
        points, winners = worth(pos, feature), leaders(feature.meeples)
        for place in range(config.players):
            other = seat_after(seat, place, config.players)
            out[at + _CLAIM.meeples + place] = meeples_of(feature.meeples, other) / MEEPLES
            stakes[place] += points * (winners >> other & 1) * (pos.player != GAME_OVER)
    best_rival = 0
    for place in range(config.players):
        out[_AT.stakes + place] = squash(stakes[place], 30)
        if place:
            rival = seat_after(seat, place, config.players)
            best_rival = max(best_rival, pos.points[rival] + stakes[place])
    out[_AT.lead] = squash(pos.points[seat] + stakes[0] - best_rival, 20)


@compiled
def write_facts(pos: Position, config: Config, seat: int, at: Any, out: Array) -> None:
    """`at` has the offsets of the encoding's fields."""
    for place in range(config.players):
        other = seat_after(seat, place, config.players)
        out[at.mover + place] = pos.mover == other
        out[at.in_play + place] = 1
        out[at.scores + place] = squash(pos.points[other], 60)
        out[at.supplies + place] = pos.supply[other] / MEEPLES
        for chair in range(pos.seated):
            out[at.ritual_seats + chair * MOST_PLAYERS + place] = pos.sitters[chair] == other
    out[at.phase + pos.phase] = 1
    for design in range(DESIGNS):
        out[at.tile_in_hand + design] = pos.in_hand == design
        out[at.pile + design] = pos.pile[design] / COPIES[design]
    out[at.tiles_left] = pos.tiles_left / TILES
    out[at.options], out[at.options + 1] = config.ritual, config.farmers
    for chair in range(CHAIRS if config.ritual else 0):
        out[at.seat_values + chair] = squash(config.seat_values[chair], 6)
        out[at.victim + chair] = pos.victim == chair
        if chair == pos.seated:
            out[at.next_seat_value] = out[at.seat_values + chair]


@compiled
def write_tiles(pos: Position, config: Config, seat: int, out: Array) -> None:
    for tile in range(pos.laid):
        at = _AT.tiles + tile * _TILE_WIDTH
        out[at + _TILE.design] = (pos.design[tile] + 1) * (1 / DESIGNS)
        out[at + _TILE.turns] = pos.turns[tile] / 4
        out[at + _TILE.x], out[at + _TILE.y] = pos.x[tile] * (1 / TILES), pos.y[tile] * (1 / TILES)
        if pos.meeple_owner[tile] != NONE:
            place = seat_after(pos.meeple_owner[tile], config.players - seat, config.players)
            out[at + _TILE.meeple] = (place + 1) / MOST_PLAYERS
            out[at + _TILE.meeple_port] = pos.meeple_port[tile] / CENTRE


@compiled
def write_cell(pos: Position, cell: int, out: Array) -> None:
    at = _AT.cells + cell * _CELL_WIDTH
    x, y = board.cell_place(pos, cell)
    out[at + _CELL.x], out[at + _CELL.y] = x * (1 / TILES), y * (1 / TILES)
    for side in range(4):
        out[at + _CELL.edges + side] = board.demand_on(pos.cell_demands[cell], side) * (1 / 3)


@compiled
def write_surroundings(pos: Position, cell: int, out: Array) -> None:
    x, y = board.cell_place(pos, cell)
    balance = 0
    for index in range(pos.cloister_count):
        tile = wide(pos.cloisters[index])
        if board.is_beside(pos, tile, x, y) and pos.meeples[pos.segment_at[tile, CENTRE]]:
            balance += 1 if pos.meeple_owner[tile] == pos.mover else -1
    at = _AT.cells + cell * _CELL_WIDTH
    out[at + _CELL.tiles_around] = board.tiles_around(pos, x, y) / 8
    out[at + _CELL.cloisters] = squash(balance, 1)


@compiled
def tally(pos: Position, config: Config, feature: Feature, sign: int, row: Array) -> None:
    """Add a feature's part to a placement's row, or take it away."""
    if feature.meeples:
        tally_claimed(pos, feature, sign, row)
    else:
        column = _ROW.free_finished if is_finished(feature) else _ROW.free_open
        column = _ROW.free_field if feature.kind == FIELD else column
        row[column] = max(row[column], worth(pos, feature))


@compiled
def tally_claimed(pos: Position, feature: Feature, sign: int, row: Array) -> None:
    winners, points = leaders(feature.meeples), sign * worth(pos, feature)
    mine = winners >> wide(pos.mover) & 1
    rivals = count_bits(winners) - mine
    if is_finished(feature):
        row[_ROW.my_points] += points * mine
        row[_ROW.rival_points] += points * rivals
        for seat in range(MOST_PLAYERS):
            count = meeples_of(feature.meeples, seat)
            row[_ROW.meeples_freed] += count if seat == pos.mover else -count
    else:
        row[_ROW.my_stake] += points * mine
        row[_ROW.rival_stake] += points * rivals
    if feature.kind == CITY:
        row[_ROW.my_gaps] += sign * feature.gaps * mine
        row[_ROW.rival_gaps] += sign * feature.gaps * rivals


@compiled
def write_placements(pos: Position, config: Config, out: Array) -> None:
    roots, beside, row = scratch(), scratch(), scratch()
    for cell in range(pos.cell_count):
        fitting = board.fitting_turns(pos, pos.in_hand, cell)
        if not fitting:
            continue
        preview.survey(pos, cell, roots)
        write_surroundings(pos, cell, out)
        beside[:_PLACEMENT_WIDTH] = 0
        preview.visit_cloisters(pos, config, cell, tally, beside)
        while fitting:
            turns = lowest_bit(fitting)
            fitting &= fitting - 1
            for column in range(_PLACEMENT_WIDTH):
                row[column] = beside[column]
            preview.visit(pos, config, cell, turns, roots, tally, row)
            written = out[_AT.placements + (4 * cell + turns) * _PLACEMENT_WIDTH :]
            for column in range(_PLACEMENT_WIDTH):
                written[column] = squash(row[column], 4)
            written[_ROW.fits] = 1


@compiled
def write_meeple_choices(pos: Position, out: Array) -> None:
    for index in range(SEGMENT_COUNT[pos.design[pos.laid - 1]]):
        action, root = rules.meeple_choice(pos, index)
        at = _AT.meeple_choices + (action - MEEPLE) * _MEEPLE_WIDTH
        write_feature(pos, feature_of(pos, root), out, at)
        out[at + _MEEPLE.free] = not pos.meeples[root]


@compiled
def write_position(pos: Position, config: Config, seat: int, out: Array) -> None:
    write_facts(pos, config, seat, _AT, out)
    write_claims(pos, config, seat, out)
    write_tiles(pos, config, seat, out)


@compiled
def write_flat(pos: Position, config: Config, seat: int, out: Array) -> None:
    write_position(pos, config, seat, out)
    for cell in range(min(pos.cell_count, CELLS)):
        write_cell(pos, cell, out)
    if pos.phase == PLACING:
        write_placements(pos, config, out)
    elif pos.phase == DEPLOYING:
        write_meeple_choices(pos, out)


def _choice_rows(config: Config, fields: Mapping[str, slice]) -> list[ActionRows]:
    cells = places(fields["cells"], _CELL_WIDTH).repeat(4, axis=0)
    placements = np.hstack([places(fields["placements"], _PLACEMENT_WIDTH), cells])
    return [
        ActionRows(PLACE + np.arange(4 * CELLS), placements),
        ActionRows(
            MEEPLE + np.arange(MEEPLE_CHOICES), places(fields["meeple_choices"], _MEEPLE_WIDTH)
        ),
    ]


ENCODINGS: Final = {
    "flat": Encoding(
        write=write_flat,
        fields=lambda _: FIELDS,
        bounds=(-1.0, 1.0),
        action_rows=_choice_rows,
        rows_from="tiles",
        derived=("meeple_choices", "cells", "placements"),
    ),
    "summary": summary.ENCODING,
}
