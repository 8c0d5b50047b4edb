"""Wiraqocha for networks: the turn, each seat, and a row for each disc, card and tile.

Seats are listed from the viewer onwards. Tiles keep their order wherever they were laid.
"""

from collections.abc import Mapping
from typing import Final

import numpy as np

from meeplezoo.envs.games.wiraqocha import (
    attacks,
    deck,
    dice,
    layout,
    parts,
    shrines,
    valley,
    victory,
)
from meeplezoo.envs.games.wiraqocha.layout import HIGHEST_DIE, MOST_PLAYERS, VERBS, Config, Position
from meeplezoo.envs.games.wiraqocha.parts import (
    CARDS,
    DISCS,
    NONE,
    OPEN_ROUTES,
    ROUTES,
    TILES,
    TROOPS,
)
from meeplezoo.envs.kit import (
    ActionRows,
    Array,
    Encoding,
    count_bits,
    has,
    offsets,
    ones,
    places,
    seat_after,
    squash,
    wide,
)
from meeplezoo.envs.kit.lean import compiled, compiled_apart

_OBJECTIVES: Final = ROUTES - OPEN_ROUTES

SEAT_ROW: Final = ones(
    "in_play mover cubes crystals relics score leviathan_cubes leviathan_crystals tiles camp_out "
    "income dice rerolls extraction unseen_discs has_reserved"
) | {
    "step": victory.LAST_STEP,
    "progress": ROUTES,
    "objective": _OBJECTIVES,
    "ruled_out": _OBJECTIVES,
}
DISC_ROW: Final = dict.fromkeys(("reserve", "unseen", "shown", "graveyard"), MOST_PLAYERS) | ones(
    "sent flies drills explores settles"
)
CARD_ROW: Final = {
    "owner": MOST_PLAYERS,
    "in_deck_at": deck.ORACLE_CARDS,
    "reserved_by": MOST_PLAYERS,
} | ones("face_up face_down cubes crystals improved spent wanted")
TILE_ROW: Final = {"owner": MOST_PLAYERS, "disc": DISCS, "shrine": 3} | ones(
    "laid row column mountain cubes dice rerolls vein relic jungle guard defence demon priest "
    "fortress field beside_mine objective target source"
)
_SEAT_WIDTH, _DISC_WIDTH, _CARD_WIDTH, _TILE_WIDTH = (
    sum(row.values()) for row in (SEAT_ROW, DISC_ROW, CARD_ROW, TILE_ROW)
)
FIELDS: Final = {
    "options": 2,  # expansion, screens
    "turns_used": 1,
    "first_round": 1,
    "stage": 3,
    "phase": layout.PHASES,
    "mustering": TROOPS,  # which disc's side is being chosen
    "verb": VERBS,
    "used": VERBS,
    "unused_dice": HIGHEST_DIE,
    "picked_dice": HIGHEST_DIE,
    "priest_values": HIGHEST_DIE,
    "dice_count": 1,
    "to_roll": 1,
    "rerolls": 1,
    "goods_wanted": 2,
    "unseen_disc_sent": 1,
    "deck": 2,  # its size, and how many of its top cards somebody has seen
    "seats": MOST_PLAYERS * _SEAT_WIDTH,
    "target": _TILE_WIDTH,  # a copy of that tile's row
    "discs": DISCS * _DISC_WIDTH,
    "cards": CARDS * _CARD_WIDTH,
    "tiles": TILES * _TILE_WIDTH,
}
_AT, _SEAT, _DISC, _CARD, _TILE = map(offsets, (FIELDS, SEAT_ROW, DISC_ROW, CARD_ROW, TILE_ROW))


@compiled
def write_turn(pos: Position, config: Config, out: Array) -> None:
    out[_AT.options], out[_AT.options + 1] = config.expansion, config.screens
    out[_AT.turns_used] = pos.turn / config.max_turns
    out[_AT.first_round] = pos.turn < config.players
    out[_AT.stage + pos.stage] = out[_AT.phase + pos.phase] = 1
    out[_AT.mustering + pos.mustered % TROOPS] = pos.phase == layout.MUSTERING
    for verb in range(VERBS):
        out[_AT.verb + verb], out[_AT.used + verb] = pos.verb == verb, has(pos.used, verb)
    priest = shrines.priest_values(pos)
    for index in range(HIGHEST_DIE):
        out[_AT.unused_dice + index] = squash(dice.count_of(pos.dice - pos.picked, index + 1), 1)
        out[_AT.picked_dice + index] = squash(dice.count_of(pos.picked, index + 1), 1)
        out[_AT.priest_values + index] = has(priest, index)
    out[_AT.dice_count] = squash(dice.count_above(pos.dice, 0), 3)
    out[_AT.to_roll], out[_AT.rerolls] = squash(pos.to_roll, 3), squash(pos.rerolls, 1)
    out[_AT.goods_wanted] = pos.booty == layout.CRYSTAL
    out[_AT.goods_wanted + 1] = pos.booty == layout.RELIC
    out[_AT.unseen_disc_sent] = pos.sent_unseen
    out[_AT.deck], out[_AT.deck + 1] = deck.deck_size(pos) / CARDS, pos.stacked / deck.ORACLE_CARDS


@compiled
def write_seat(pos: Position, config: Config, seat: int, private: bool, row: Array) -> None:
    row[_SEAT.in_play], row[_SEAT.mover] = 1, pos.mover == seat
    row[_SEAT.cubes] = squash(pos.cubes[seat], 4)
    row[_SEAT.tiles] = count_bits(pos.held[seat]) / (TROOPS + 3)
    row[_SEAT.camp_out] = pos.camp[seat] != NONE
    row[_SEAT.has_reserved] = has(pos.reservers, seat)
    for index, amount in enumerate(valley.yields(pos, config, seat)):
        row[_SEAT.income + index] = squash(amount, 3)
    for index, amount in enumerate(victory.leviathan(pos, config, seat)):
        row[_SEAT.leviathan_cubes + index] = squash(amount, 2 if index else 12)
    for step in range(pos.step[seat]):
        row[_SEAT.step + step] = 1
    wealth_shows = private or not config.screens
    for route in range(ROUTES if config.expansion else OPEN_ROUTES):
        if wealth_shows or route not in (parts.CRYSTALS, parts.RELICS):
            share = victory.progress(pos, config, seat, route) / victory.DONE
            row[_SEAT.progress + route] = share
            if wealth_shows and route < OPEN_ROUTES and victory.is_open(pos, seat, route):
                row[_SEAT.score] = max(row[_SEAT.score], share)
    if wealth_shows:
        row[_SEAT.crystals] = squash(pos.crystals[seat], 4)
        row[_SEAT.relics] = squash(pos.relics[seat], 2)
    for index in range(_OBJECTIVES):
        row[_SEAT.objective + index] = private and pos.objective[seat] == OPEN_ROUTES + index
        row[_SEAT.ruled_out + index] = has(pos.ruled_out[seat], OPEN_ROUTES + index)


@compiled
def write_holdings(pos: Position, seat: int, place: int, private: bool, out: Array) -> None:
    unseen = 0
    for disc in range(DISCS):
        at = _AT.discs + disc * _DISC_WIDTH + place
        out[at + _DISC.reserve] = pos.reserve[seat, disc] / 2
        out[at + _DISC.unseen] = pos.unseen[seat, disc] / 2 if private else 0.0
        out[at + _DISC.shown] = pos.shown[seat, disc] / 2
        out[at + _DISC.graveyard] = pos.graveyard[seat, disc] / 2
        unseen += wide(pos.unseen[seat, disc])
    out[_AT.seats + place * _SEAT_WIDTH + _SEAT.unseen_discs] = unseen / TROOPS
    for card in range(CARDS):
        out[_AT.cards + card * _CARD_WIDTH + _CARD.owner + place] = has(pos.cards[seat], card)


@compiled
def write_discs(pos: Position, sent_shows: bool, out: Array) -> None:
    for disc in range(DISCS):
        at = _AT.discs + disc * _DISC_WIDTH
        out[at + _DISC.sent] = sent_shows and pos.sent == disc
        for index, kind in enumerate((parts.FLYERS, parts.DRILLS, parts.EXPLORERS, parts.SETTLERS)):
            out[at + _DISC.flies + index] = has(kind, disc)


@compiled
def write_cards(pos: Position, config: Config, out: Array) -> None:
    for card in range(CARDS):
        row = out[_AT.cards + card * _CARD_WIDTH :]
        row[_CARD.face_up], row[_CARD.face_down] = (
            has(pos.market, card),
            has(pos.face_down, card),
        )
        row[_CARD.cubes] = squash(config.cube_cost[card], 5)
        row[_CARD.crystals] = squash(config.crystal_cost[card], 1)
        row[_CARD.improved] = has(pos.improved, card)
        row[_CARD.spent] = has(pos.wrecked, card)
        row[_CARD.wanted] = pos.booty == layout.CARD + card
    out[_AT.cards + parts.FIELD * _CARD_WIDTH + _CARD.spent] = pos.field_spent
    out[_AT.cards + parts.RAY * _CARD_WIDTH + _CARD.spent] = pos.ray_spent


@compiled
def write_order(config: Config, viewer: int, order: int, share: float, out: Array) -> None:
    """Add one of the orders in which the face-down cards may lie."""
    for column in range(deck.ORACLE_CARDS + config.players):
        place = column
        if column >= deck.ORACLE_CARDS:
            place = deck.ORACLE_CARDS + seat_after(
                viewer, column - deck.ORACLE_CARDS, config.players
            )
        if deck.card_at(order, place) != NONE:
            at = _AT.cards + deck.card_at(order, place) * _CARD_WIDTH + _CARD.in_deck_at + column
            out[at] = min(out[at] + share, 1.0)


@compiled
def write_tile(pos: Position, config: Config, viewer: int, tile: int, row: Array) -> None:
    row[_TILE.laid] = 1
    row[_TILE.row] = squash(config.row[pos.hex_of[tile]], 4)
    row[_TILE.column] = squash(config.column[pos.hex_of[tile]], 8)
    row[_TILE.mountain], row[_TILE.vein] = has(config.mountains, tile), has(config.veins, tile)
    row[_TILE.cubes], row[_TILE.dice] = squash(config.cubes[tile], 1), squash(config.dice[tile], 1)
    row[_TILE.rerolls], row[_TILE.relic] = (
        squash(config.rerolls[tile], 1),
        has(pos.relic_tiles, tile),
    )
    row[_TILE.beside_mine] = pos.neighbours[tile] & pos.held[viewer] != 0
    if pos.owner[tile] != NONE:
        row[_TILE.owner + (wide(pos.owner[tile]) - viewer) % wide(config.players)] = 1
        row[_TILE.disc + wide(pos.disc[tile])] = 1
        row[_TILE.guard] = pos.guard[tile] / layout.HIGHEST_GUARD
        row[_TILE.defence] = attacks.defence_of(pos, tile) / layout.HIGHEST_GUARD


@compiled
def _flag_tile(pos: Position, tile: int, column: int, value: float, out: Array) -> None:
    if tile != NONE and has(pos.valley, tile):
        out[_AT.tiles + tile * _TILE_WIDTH + column] = value


@compiled
def write_valley(pos: Position, config: Config, viewer: int, out: Array) -> None:
    wanted = victory.objective_tiles(pos, config, viewer)
    for tile in range(TILES):
        if has(pos.valley, tile):
            write_tile(pos, config, viewer, tile, out[_AT.tiles + tile * _TILE_WIDTH :])
            out[_AT.tiles + tile * _TILE_WIDTH + _TILE.objective] = has(wanted, tile)
    for index, marked in enumerate((pos.demon, pos.priest, pos.fortress, pos.field)):
        _flag_tile(pos, wide(marked), _TILE.demon + index, 1.0, out)
    for index, chosen in enumerate((pos.target, pos.source)):
        _flag_tile(pos, wide(chosen), _TILE.target + index, 1.0, out)
    for index, shrine in enumerate((parts.ORACLE, parts.DEMONS_CAVE, parts.SANCTUARY)):
        _flag_tile(pos, shrine, _TILE.shrine + index, 1.0, out)
    for face in range(1, HIGHEST_DIE + 1):
        _flag_tile(
            pos, wide(config.jungle[face]), _TILE.jungle, 0.5 + face / (2 * HIGHEST_DIE), out
        )
    for column in range(_TILE_WIDTH if pos.target != NONE else 0):
        out[_AT.target + column] = out[_AT.tiles + pos.target * _TILE_WIDTH + column]


@compiled_apart
def write(pos: Position, config: Config, viewer: int, whole: bool, out: Array) -> None:
    write_turn(pos, config, out)
    for place in range(config.players):
        seat, private = seat_after(viewer, place, wide(config.players)), whole or place == 0
        write_seat(pos, config, seat, private, out[_AT.seats + place * _SEAT_WIDTH :])
        write_holdings(pos, seat, place, private, out)
    write_discs(pos, whole or viewer == pos.mover or not pos.sent_unseen, out)
    write_cards(pos, config, out)
    count = 1 if whole else wide(pos.guess_count[viewer])
    for index in range(count):
        order = wide(pos.order) if whole else wide(pos.guesses[viewer, index])
        write_order(config, viewer, order, 1 / count, out)
    write_valley(pos, config, viewer, out)


@compiled
def write_flat(pos: Position, config: Config, seat: int, out: Array) -> None:
    write(pos, config, seat, False, out)


@compiled
def write_whole(pos: Position, config: Config, seat: int, out: Array) -> None:
    write(pos, config, seat, True, out)


def argument_rows(config: Config, fields: Mapping[str, slice]) -> list[ActionRows]:
    blocks = (
        ("tiles", layout.TILE, TILES, _TILE_WIDTH),
        ("discs", layout.DISC, DISCS, _DISC_WIDTH),
        ("cards", layout.CARD, CARDS, _CARD_WIDTH),
    )
    return [
        ActionRows(first + np.arange(count), places(fields[name], width))
        for name, first, count, width in blocks
    ]


ENCODINGS: Final = {
    "flat": Encoding(
        write=write_flat, fields=lambda _: FIELDS, action_rows=argument_rows, rows_from="discs"
    )
}
WHOLE: Final = Encoding(write=write_whole, fields=lambda _: FIELDS)
