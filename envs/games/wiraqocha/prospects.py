"""What a seat could attack, and how likely its dice are to pay for that.

A set of attacks is one word: a bit for each tile to conquer, and from `LOOTINGS` on, one for each
tile to loot. `board` lists the tiles by the disc on them, and then by their defence.
"""

from typing import Final

from meeplezoo.envs.games.wiraqocha import attacks, cards, parts, troops, victory
from meeplezoo.envs.games.wiraqocha.layout import DEFENCES, HAND_DICE, Config, Position
from meeplezoo.envs.games.wiraqocha.parts import DISCS, NONE, TILES
from meeplezoo.envs.kit import Array, bit, count_bits, has, lowest_bit, offsets, ones, wide
from meeplezoo.envs.kit.lean import compiled, compiled_apart

LOOTINGS: Final = 32
AIMS: Final = ones(
    "any relic near_relic vein new_disc new_drill new_settler new_village new_income village "
    "rich shrine objective kill kill_drill kill_village kill_camp kill_flyer kill_explorer "
    "crystal loot_relic card"
)
AIM: Final = offsets(AIMS)
BOARD: Final = offsets({"discs": DISCS, "defences": DEFENCES} | ones("villages paying rich flyers"))
_SHRINES: Final = bit(parts.ORACLE) | bit(parts.DEMONS_CAVE) | bit(parts.SANCTUARY)
_TROOPS: Final = bit(parts.JUGGERNAUT) - 1 & ~parts.CAMPS


@compiled
def tiles_under(board: Array, discs: int) -> int:
    tiles = 0
    while discs:
        tiles |= wide(board[BOARD.discs + lowest_bit(discs)])
        discs &= discs - 1
    return tiles


@compiled
def defence_at(pos: Position, tile: int) -> int:
    """The Fortress counts as two more."""
    defence = attacks.defence_of(pos, tile)
    return min(defence + 2, DEFENCES - 1) if defence and pos.fortress == tile else defence


@compiled_apart
def survey(pos: Position, config: Config, board: Array) -> None:
    villages = paying = rich = 0
    for tile in range(TILES):
        villages |= wide(config.dice[tile] > 0) << tile
        paying |= wide(config.cubes[tile] > 0) << tile
        rich |= wide(config.cubes[tile] > 1) << tile
    board[BOARD.villages], board[BOARD.paying], board[BOARD.rich] = villages, paying, rich
    tiles = 0
    for seat in range(config.players):
        tiles |= wide(pos.held[seat])
    board[BOARD.defences] = pos.valley & ~tiles
    while tiles:
        tile = lowest_bit(tiles)
        board[BOARD.discs + pos.disc[tile]] |= bit(tile)
        board[BOARD.defences + defence_at(pos, tile)] |= bit(tile)
        tiles &= tiles - 1
    board[BOARD.flyers] = tiles_under(board, parts.FLYERS)


@compiled
def likely_reserve(pos: Position, seat: int, private: bool) -> int:
    """To the others, an unseen disc may be any of which the seat has not shown both."""
    if private:
        return troops.in_reserve(pos, seat)
    discs = troops.present(pos.reserve[seat])
    for disc in range(parts.JUGGERNAUT if troops.present(pos.unseen[seat]) else 0):
        discs |= wide(pos.shown[seat, disc] < 2) << disc & _TROOPS
    return discs | bit(parts.CAMP) * wide(pos.camp[seat] == NONE)


@compiled
def likely_objective(pos: Position, config: Config, seat: int, private: bool) -> int:
    """Its tiles. The others must fear the one that the seat is nearest to."""
    if private or not pos.step[seat]:
        return victory.objective_tiles(pos, config, seat)
    found, lacking = 0, ~wide(pos.held[seat])
    for route in range(parts.OPEN_ROUTES, parts.JUDGMENT):
        wanted = victory.tiles_wanted(config, route)
        is_nearer = not found or count_bits(wanted & lacking) < count_bits(found & lacking)
        if is_nearer and not has(pos.ruled_out[seat], route):
            found = wanted
    return found


@compiled
def open_to(config: Config, board: Array, discs: int) -> int:
    """The tiles that some of these discs may conquer."""
    if has(discs, parts.HELICOPTER):
        return parts.ALL_TILES
    if discs & parts.FLYERS:
        return ~wide(board[BOARD.discs + parts.HELICOPTER])
    return ~wide(config.mountains | board[BOARD.flyers]) if discs else 0


@compiled
def list_lootings(pos: Position, config: Config, seat: int, flies: bool, aims: Array) -> None:
    aims[AIM.crystal] = aims[AIM.loot_relic] = aims[AIM.card] = 0
    for victim in range(config.players):
        tile = wide(pos.camp[victim])
        if victim == seat or tile == NONE:
            continue
        in_reach = tile != pos.field and (flies or not has(config.mountains, tile))
        if in_reach or has(pos.cards[seat], parts.TUNNELLER):
            crystal, relic, _ = attacks.booty_on_offer(pos, config, victim)
            aims[AIM.crystal] |= wide(crystal) << LOOTINGS + tile
            aims[AIM.loot_relic] |= wide(relic) << LOOTINGS + tile
            aims[AIM.card] |= wide(cards.stealable(pos, victim) != 0) << LOOTINGS + tile


@compiled_apart
def list_aims(
    pos: Position, config: Config, seat: int, private: bool, board: Array, aims: Array
) -> None:
    """For each of `AIMS`, the attacks that would achieve it, if the dice paid for them."""
    held, fresh = wide(pos.held[seat]), likely_reserve(pos, seat, private)
    beside, roaming, tiles = 0, 0, held
    while tiles:
        tile = lowest_bit(tiles)
        beside |= wide(pos.neighbours[tile])
        roaming |= bit(pos.disc[tile]) & (parts.FLYERS if has(config.mountains, tile) else -1)
        tiles &= tiles - 1
    free = wide(pos.valley) & ~held & ~(0 if pos.field == NONE else bit(pos.field))
    working = free & ~(0 if pos.demon in (NONE, parts.DEMONS_CAVE) else bit(pos.demon))
    for aim, kind in (
        (AIM.any, parts.ALL_DISCS),
        (AIM.relic, parts.EXPLORERS),
        (AIM.near_relic, parts.TRANSPORTS),
        (AIM.vein, parts.DRILLS),
    ):
        aims[aim] = open_to(config, board, fresh & kind) & beside
        aims[aim] |= open_to(config, board, roaming & kind)
    new = open_to(config, board, fresh) & beside | open_to(config, board, fresh & parts.CAMPS)
    every = aims[AIM.any] = (aims[AIM.any] | new) & free
    aims[AIM.relic] &= working & pos.relic_tiles
    aims[AIM.near_relic] &= working & pos.relic_tiles
    aims[AIM.vein] &= working & config.veins
    aims[AIM.new_disc] = new & free
    aims[AIM.new_drill] = open_to(config, board, fresh & parts.DRILLS) & beside & working
    aims[AIM.new_settler] = open_to(config, board, fresh & parts.SETTLERS) & beside & working
    aims[AIM.new_village] = new & working & board[BOARD.villages]
    aims[AIM.new_income] = new & working & board[BOARD.paying]
    aims[AIM.village] = every & working & board[BOARD.villages]
    aims[AIM.rich], aims[AIM.shrine] = every & working & board[BOARD.rich], every & _SHRINES
    aims[AIM.objective] = every & likely_objective(pos, config, seat, private)
    aims[AIM.kill] = every & tiles_under(board, parts.ALL_DISCS)
    aims[AIM.kill_village] = aims[AIM.kill] & board[BOARD.villages]
    aims[AIM.kill_drill] = every & tiles_under(board, parts.DRILLS)
    aims[AIM.kill_camp] = every & tiles_under(board, parts.CAMPS)
    aims[AIM.kill_flyer] = every & board[BOARD.flyers]
    aims[AIM.kill_explorer] = every & tiles_under(board, parts.EXPLORERS)
    list_lootings(pos, config, seat, (fresh | roaming) & parts.FLYERS != 0, aims)


@compiled
def paid_by(pos: Position, config: Config, board: Array, hand: int, changes: int) -> int:
    """The mover's attacks that the hand pays for."""
    pays, tiles = config.pays[hand, changes], 0
    for defence in range(DEFENCES):
        tiles |= wide(pays[defence] & board[BOARD.defences + defence])
    lootings = wide(pays[0]) if has(pos.cards[pos.mover], parts.TUNNELLER) else tiles
    return tiles | lootings << LOOTINGS


@compiled_apart
def list_chances(
    pos: Position, config: Config, seat: int, rolled: int, changes: int, chances: Array
) -> None:
    """By attack: the chance that so many dice pay for it."""
    odds = config.odds[min(rolled, HAND_DICE), changes]
    for tile in range(TILES):
        chances[tile] = odds[0, tile]
    for victim in range(config.players):
        tiles = wide(pos.held[victim]) * (victim != seat)
        while tiles:
            tile = lowest_bit(tiles)
            chances[tile] = odds[defence_at(pos, tile), tile]
            tunnels = has(pos.cards[seat], parts.TUNNELLER)
            chances[LOOTINGS + tile] = odds[0, tile] if tunnels else chances[tile]
            tiles &= tiles - 1


@compiled
def chance_of_any(chances: Array, attempts: int) -> float:
    """As if they were independent."""
    none = 1.0
    while attempts:
        none *= 1 - float(chances[lowest_bit(attempts)])
        attempts &= attempts - 1
    return 1 - none


@compiled
def expected_of(chances: Array, attempts: int) -> float:
    total = 0.0
    while attempts:
        total += float(chances[lowest_bit(attempts)])
        attempts &= attempts - 1
    return total
