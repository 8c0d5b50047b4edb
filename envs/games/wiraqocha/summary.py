"""The encoding "summary": how near each seat is to each victory, what it yields, and its threats.

It is made for the positions between two verbs. A count fills as many numbers of its field with 1.
"""

from typing import Final

import numpy as np

from meeplezoo.envs.games.wiraqocha import (
    actions,
    deck,
    dice,
    hands,
    layout,
    parts,
    prospects,
    shrines,
    valley,
    verbs,
    victory,
)
from meeplezoo.envs.games.wiraqocha.layout import (
    HAND_CHANGES,
    HAND_FACES,
    MOST_PLAYERS,
    Config,
    Position,
)
from meeplezoo.envs.games.wiraqocha.parts import CARDS, DISCS, NONE, OPEN_ROUTES, ROUTES, TILES
from meeplezoo.envs.games.wiraqocha.prospects import AIM, AIMS, BOARD, LOOTINGS
from meeplezoo.envs.kit import (
    Array,
    Encoding,
    bit,
    count_bits,
    has,
    lowest_bit,
    offsets,
    ones,
    raise_to,
    scratch,
    seat_after,
    squash,
    wide,
)
from meeplezoo.envs.kit.lean import compiled, compiled_apart

_AIMS: Final = len(AIMS)
_KINDS: Final = (
    *(parts.CAMPS, parts.EXPLORERS, parts.DRILLS, parts.TRANSPORTS),
    *(bit(parts.HELICOPTER), bit(parts.PATROL), bit(parts.COLONIST)),
)
_KIND_OF: Final = np.argmax([[has(kind, disc) for disc in range(DISCS)] for kind in _KINDS], axis=0)
_ONCE_A_TURN: Final = (
    *(layout.HELP, layout.EXTRA, layout.BUY, layout.USE_FACTORY),
    *(layout.USE_FORTRESS, layout.USE_EXOSKELETON, layout.USE_PROBE),
)
_WAITS: Final = (layout.DEALING, layout.PEEKING, layout.SEALING, layout.INTERCEPTING)

# A field that begins with `near` fills up as what is lacking, or the turns that it takes, run out.
RACES: Final = {
    "crystals": 3,
    "near_crystals": 8,
    "near_crystals_turn": 5,
    "relics": 3,
    "near_relics": 3,
    "near_leviathan": 8,  # in pairs of cubes
    "near_leviathan_crystals": 2,
    "step": victory.LAST_STEP,
    "objective": ROUTES - OPEN_ROUTES,
    "near_objective": 4,
} | ones("wealth leviathan buried last_card last_card_affordable")
HOLDINGS: Final = {
    "cubes": 8,
    "income": 7,
    "dice": 3,
    "rerolls": 2,
    "extraction": 6,
    "guards": 3,
    "camp_defence": 5,
    "on_board": len(_KINDS),
    "in_reserve": len(_KINDS),
    "in_graveyard": len(_KINDS),
    "cards": CARDS,
    "shrines": 3,
} | ones(
    "in_play mover tiles jungles unseen colony camp_on_mountain camp_patrolled priest "
    "cursed improved field_ready ray_ready field_on_camp field_on_drill has_reserved "
    "zeppelin_on_relic zeppelin_on_vein"
)
# How many of the seat's tiles of each kind the others could take.
RISKS: Final = ones("any drills veins villages paying explorers flyers objective camp looting")
SEAT: Final = {
    "races": sum(RACES.values()),
    "holdings": sum(HOLDINGS.values()),
    "next_turn": _AIMS,
    "risks": len(RISKS),
}
_SEAT_WIDTH: Final = sum(SEAT.values())
TURN: Final = {
    "stage": 3,
    "waits_for": len(_WAITS),
    "used": len(_ONCE_A_TURN),
    "dice": 6,
    "faces": 2 * HAND_FACES,
    "to_roll": 6,
    "rerolls": 2,
    "affordable": CARDS,
    "paid": _AIMS,
    "paid_with_changes": _AIMS,
    "declared": _AIMS,
} | ones("in_mid_verb priest built")
FIELDS: Final = {
    "options": 2,  # expansion, screens
    "turn": sum(TURN.values()),
    "market": CARDS,
    "reserved": CARDS,
    "relics_lying": 4,
    "my_tiles": TILES,
    "their_tiles": TILES,
    "seats": MOST_PLAYERS * _SEAT_WIDTH,
}
_AT, _SEAT, _TURN = map(offsets, (FIELDS, SEAT, TURN))
_RACE, _HOLDS, _RISK = map(offsets, (RACES, HOLDINGS, RISKS))


@compiled
def fill(row: Array, start: int, stop: int, count: int) -> None:
    for at in range(start, min(start + wide(count), stop)):
        row[at] = 1


@compiled
def mark(row: Array, start: int, members: int, value: float) -> None:
    while members:
        row[start + lowest_bit(members)] = value
        members &= members - 1


@compiled
def cards_on_offer(pos: Position, seat: int, private: bool) -> int:
    has_reserved = private and has(pos.reservers, seat)
    return wide(pos.market) | (bit(deck.reserved_card(pos, seat)) if has_reserved else 0)


@compiled
def write_leviathan(
    pos: Position, config: Config, seat: int, private: bool, budget: int, row: Array
) -> None:
    cubes, crystals = victory.leviathan(pos, config, seat)
    row[_RACE.leviathan] = min(cubes / config.leviathan_cubes, 1.0)
    cubes, crystals = config.leviathan_cubes - cubes, config.leviathan_crystals - crystals
    fill(row, _RACE.near_leviathan, _RACE.near_leviathan_crystals, 8 - (cubes + 1) // 2)
    fill(row, _RACE.near_leviathan_crystals, _RACE.step, 2 - crystals)
    offered = cards_on_offer(pos, seat, private)
    while offered:
        card = lowest_bit(offered)
        if config.cube_cost[card] >= cubes and config.crystal_cost[card] >= crystals:
            row[_RACE.last_card] = 1
            raise_to(row, _RACE.last_card_affordable, config.cube_cost[card] <= budget)
        offered &= offered - 1


@compiled
def write_races(
    pos: Position, config: Config, seat: int, private: bool, extraction: int, row: Array
) -> None:
    if private or not config.screens:
        fill(row, _RACE.crystals, _RACE.near_crystals, pos.crystals[seat])
        fill(row, _RACE.relics, _RACE.near_relics, pos.relics[seat])
        row[_RACE.wealth] = squash(pos.crystals[seat], 6)
        if victory.is_open(pos, seat, parts.CRYSTALS):
            lacking, mined = config.crystals_to_win - pos.crystals[seat], extraction // 2
            fill(row, _RACE.near_crystals, _RACE.near_crystals_turn, 9 - lacking)
            turns = (lacking + mined - 1) // mined if mined else 6
            fill(row, _RACE.near_crystals_turn, _RACE.relics, 6 - turns)
        if victory.is_open(pos, seat, parts.RELICS):
            lacking = config.relics_to_win - pos.relics[seat]
            fill(row, _RACE.near_relics, _RACE.near_leviathan, 4 - lacking)
    if pos.step[seat]:
        fill(row, _RACE.step, _RACE.objective, pos.step[seat])
        wanted = prospects.likely_objective(pos, config, seat, private)
        if wanted and wanted & pos.valley == wanted:
            fill(row, _RACE.near_objective, _RACE.wealth, 4 - count_bits(wanted & ~pos.held[seat]))
        if private:
            row[_RACE.objective + pos.objective[seat] - OPEN_ROUTES] = 1
        if not private or pos.objective[seat] == parts.JUDGMENT:
            row[_RACE.buried] = victory.progress(pos, config, seat, parts.JUDGMENT) / victory.DONE


@compiled
def write_discs(pos: Position, seat: int, private: bool, board: Array, row: Array) -> None:
    for disc in range(DISCS):
        unseen, kind = wide(pos.unseen[seat, disc]), _KIND_OF[disc]
        row[_HOLDS.unseen] += np.float32(unseen * (not private) / 8)
        standing = count_bits(board[BOARD.discs + disc] & pos.held[seat])
        row[_HOLDS.on_board + kind] += np.float32(standing / 2)
        row[_HOLDS.in_reserve + kind] += np.float32(
            (pos.reserve[seat, disc] + unseen * private) / 2
        )
        row[_HOLDS.in_graveyard + kind] += np.float32(pos.graveyard[seat, disc] / 2)
    camp = wide(pos.camp[seat])
    row[_HOLDS.colony] = pos.shown[seat, parts.COLONY] + private * pos.unseen[seat, parts.COLONY]
    if camp != NONE:
        row[_HOLDS.field_on_camp] = camp == pos.field
        fill(row, _HOLDS.camp_defence, _HOLDS.on_board, prospects.defence_at(pos, camp) - 1)
        patrols = board[BOARD.discs + parts.PATROL] & pos.held[seat]
        row[_HOLDS.camp_patrolled] = patrols & pos.neighbours[camp] != 0


@compiled
def has_priest(pos: Position, seat: int) -> bool:
    return pos.priest not in (NONE, parts.SANCTUARY) and has(pos.held[seat], pos.priest)


@compiled
def write_holdings(pos: Position, config: Config, seat: int, board: Array, row: Array) -> None:
    held, working, cards = wide(pos.held[seat]), valley.working(pos, seat), wide(pos.cards[seat])
    row[_HOLDS.in_play], row[_HOLDS.mover] = 1, pos.mover == seat
    row[_HOLDS.tiles] = count_bits(held) / 8
    fill(row, _HOLDS.cubes, _HOLDS.income, pos.cubes[seat])
    fill(row, _HOLDS.guards, _HOLDS.camp_defence, count_bits(valley.guarded(pos, 0) & held))
    mark(row, _HOLDS.cards, cards, 1.0)
    mark(row, _HOLDS.shrines, working >> parts.ORACLE, 1.0)
    for face in range(1, 7):
        jungle = config.jungle[face]
        row[_HOLDS.jungles] += np.float32((jungle != NONE and has(working, jungle)) / 4)
    camp = wide(pos.camp[seat])
    row[_HOLDS.camp_on_mountain] = camp != NONE and has(config.mountains, camp)
    row[_HOLDS.priest], row[_HOLDS.cursed] = has_priest(pos, seat), working != held
    row[_HOLDS.improved] = count_bits(cards & pos.improved) / 2
    row[_HOLDS.field_ready] = has(cards, parts.FIELD) and not pos.field_spent
    row[_HOLDS.ray_ready] = has(cards, parts.RAY) and not pos.ray_spent
    if pos.field != NONE and has(held, pos.field):
        row[_HOLDS.field_on_drill] = has(parts.DRILLS, pos.disc[pos.field])
    zeppelins = prospects.tiles_under(board, parts.TRANSPORTS) & held
    row[_HOLDS.zeppelin_on_relic] = zeppelins & working & pos.relic_tiles != 0
    row[_HOLDS.zeppelin_on_vein] = zeppelins & config.veins != 0
    row[_HOLDS.has_reserved] = has(pos.reservers, seat)


@compiled
def changes_for(pos: Position, seat: int, cubes: int) -> int:
    return min(cubes // verbs.CHANGE_CUBES + has(pos.cards[seat], parts.EXOSKELETON), HAND_CHANGES)


@compiled_apart
def write_seat(
    pos: Position, config: Config, seat: int, private: bool, board: Array, out: Array
) -> tuple[int, int]:
    """Gives the dice of the seat's next turn, and the changes to them that it could pay for."""
    income, villages, rerolls, extraction = valley.yields(pos, config, seat)
    row = out[_SEAT.holdings :]
    fill(row, _HOLDS.income, _HOLDS.dice, income)
    fill(row, _HOLDS.dice, _HOLDS.rerolls, villages)
    fill(row, _HOLDS.rerolls, _HOLDS.extraction, rerolls)
    fill(row, _HOLDS.extraction, _HOLDS.guards, extraction)
    write_holdings(pos, config, seat, board, row)
    write_discs(pos, seat, private, board, row)
    write_races(pos, config, seat, private, extraction * (pos.camp[seat] != NONE), out)
    budget = min(wide(pos.cubes[seat]), actions.CUBES_KEPT) + income
    if victory.is_open(pos, seat, parts.LEVIATHAN):
        write_leviathan(pos, config, seat, private, budget, out)
    helped = 0 < pos.step[seat] < victory.LAST_STEP
    rolled = actions.DICE_A_TURN + villages + has_priest(pos, seat) + helped
    return rolled, changes_for(pos, seat, budget)


@compiled
def write_hand(
    pos: Position, config: Config, board: Array, aims: Array, changes: int, row: Array
) -> None:
    """Which aims the unused dice pay for. With a die still to roll, it is the chance of that."""
    hand, faces = hands.hand_of(config, pos.dice), 6 if pos.to_roll else 1
    for face in range(faces):
        rolled = wide(config.with_die[hand, face]) if pos.to_roll else hand
        paid, lent = (
            prospects.paid_by(pos, config, board, rolled, changes),
            shrines.priest_values(pos),
        )
        while lent:
            blessed = wide(config.with_die[rolled, min(lowest_bit(lent), HAND_FACES - 1)])
            paid |= prospects.paid_by(pos, config, board, blessed, changes) & parts.ALL_TILES
            lent &= lent - 1
        for aim in range(_AIMS):
            row[aim] += np.float32(aims[aim] & paid != 0)
    for aim in range(_AIMS):
        row[aim] /= np.float32(faces)


@compiled_apart
def write_attacks(pos: Position, config: Config, board: Array, aims: Array, row: Array) -> None:
    """What the mover can still achieve in this turn."""
    seat, chances = wide(pos.mover), scratch().view(np.float32)
    rolled = wide(pos.to_roll) + has_priest(pos, seat)
    if pos.stage != layout.PHASE_TWO:
        guards = count_bits(valley.guarded(pos, 0) & pos.held[seat])
        rolled += max(actions.DICE_A_TURN + valley.yields(pos, config, seat)[1] - guards, 0)
    for at in (_TURN.paid, _TURN.paid_with_changes):
        changes = changes_for(pos, seat, wide(pos.cubes[seat])) * (at != _TURN.paid)
        if pos.stage == layout.PHASE_TWO and pos.to_roll <= 1:
            write_hand(pos, config, board, aims, changes, row[at:])
        else:
            prospects.list_chances(pos, config, seat, rolled, changes, chances)
            for aim in range(_AIMS):
                row[at + aim] = prospects.chance_of_any(chances, aims[aim])
    if pos.target != NONE and pos.verb in (layout.CONQUER, layout.LOOT):
        for aim in range(_AIMS):
            row[_TURN.declared + aim] = has(
                aims[aim], pos.target + LOOTINGS * (pos.verb == layout.LOOT)
            )


@compiled
def write_turn(pos: Position, config: Config, private: bool, row: Array) -> None:
    seat = wide(pos.mover)
    row[_TURN.stage + pos.stage] = 1
    row[_TURN.in_mid_verb] = layout.NAMING <= pos.phase <= layout.PAYING
    for index, phase in enumerate(_WAITS):
        row[_TURN.waits_for + index] = pos.phase == phase
    for index, verb in enumerate(_ONCE_A_TURN):
        row[_TURN.used + index] = has(pos.used, verb)
    fill(row, _TURN.dice, _TURN.faces, dice.count_above(pos.dice, 0))
    for face in range(HAND_FACES):
        count = dice.count_of(pos.dice, face + 1) if face < 6 else dice.count_above(pos.dice, 6)
        fill(row, _TURN.faces + 2 * face, _TURN.faces + 2 * face + 2, count)
    fill(row, _TURN.to_roll, _TURN.rerolls, pos.to_roll)
    fill(row, _TURN.rerolls, _TURN.affordable, pos.rerolls * (pos.dice != 0 or pos.to_roll > 0))
    row[_TURN.priest] = shrines.priest_values(pos) != 0
    built = row[_TURN.built] = has(pos.used, layout.BUILD) or has(pos.used, layout.BUILD_RESERVED)
    offered = 0 if built else cards_on_offer(pos, seat, private)
    while offered:
        card = lowest_bit(offered)
        has_crystals = config.crystal_cost[card] <= (pos.crystals[seat] if private else 1)
        row[_TURN.affordable + card] = has_crystals and config.cube_cost[card] <= pos.cubes[seat]
        offered &= offered - 1


@compiled
def write_risks(
    pos: Position, config: Config, seat: int, wanted: int, board: Array, risks: Array, row: Array
) -> None:
    held, drills = wide(pos.held[seat]), prospects.tiles_under(board, parts.DRILLS)
    for at, tiles in (
        (_RISK.any, held),
        (_RISK.drills, drills),
        (_RISK.veins, drills & wide(config.veins)),
        (_RISK.villages, wide(board[BOARD.villages])),
        (_RISK.paying, wide(board[BOARD.paying])),
        (_RISK.explorers, prospects.tiles_under(board, parts.EXPLORERS)),
        (_RISK.flyers, wide(board[BOARD.flyers])),
        (_RISK.objective, wanted),
        (_RISK.camp, prospects.tiles_under(board, parts.CAMPS)),
    ):
        row[at] = squash(prospects.expected_of(risks, tiles & held), 1) * 2
    row[_RISK.looting] = prospects.expected_of(risks, held << LOOTINGS)


@compiled_apart
def write(pos: Position, config: Config, viewer: int, out: Array) -> None:
    board, aims, players = scratch(), scratch(), wide(config.players)
    chances, risks = scratch().view(np.float32), scratch().view(np.float32)
    prospects.survey(pos, config, board)
    out[_AT.options], out[_AT.options + 1] = config.expansion, config.screens
    mark(out, _AT.market, wide(pos.market), 0.5)
    mark(out, _AT.reserved, cards_on_offer(pos, viewer, True) & ~wide(pos.market), 0.5)
    fill(out, _AT.relics_lying, _AT.my_tiles, count_bits(pos.relic_tiles))
    write_turn(pos, config, viewer == pos.mover, out[_AT.turn :])
    for place in range(players):
        seat, row = seat_after(viewer, place, players), out[_AT.seats + place * _SEAT_WIDTH :]
        mark(out, _AT.their_tiles if place else _AT.my_tiles, wide(pos.held[seat]), 0.5)
        rolled, changes = write_seat(pos, config, seat, place == 0, board, row)
        prospects.list_aims(pos, config, seat, place == 0, board, aims)
        prospects.list_chances(pos, config, seat, rolled, changes, chances)
        for aim in range(_AIMS):
            row[_SEAT.next_turn + aim] = prospects.chance_of_any(chances, aims[aim])
        attempts = wide(aims[AIM.kill] | aims[AIM.crystal] | aims[AIM.loot_relic] | aims[AIM.card])
        while attempts:
            raise_to(risks, lowest_bit(attempts), chances[lowest_bit(attempts)])
            attempts &= attempts - 1
        if seat == pos.mover:
            write_attacks(pos, config, board, aims, out[_AT.turn :])
    for place in range(players):
        seat, row = seat_after(viewer, place, players), out[_AT.seats + place * _SEAT_WIDTH :]
        wanted = prospects.likely_objective(pos, config, seat, place == 0)
        write_risks(pos, config, seat, wanted, board, risks, row[_SEAT.risks :])


@compiled
def verb_is_done(pos: Position, config: Config) -> bool:
    return bool(pos.phase == layout.CHOOSING)


ENCODING: Final = Encoding(
    write=write, fields=lambda _: FIELDS, bounds=(0.0, 2.0), move_ends=verb_is_done
)
