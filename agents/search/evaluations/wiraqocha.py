"""Wiraqocha: how near each victory is, what the seat's tiles yield, and how safe it all is."""

from typing import Final

from meeplezoo.agents.heuristics.wiraqocha_worth import POWER
from meeplezoo.agents.search.evaluations.linear import places_and_values, weigh
from meeplezoo.envs.games.wiraqocha import attacks, parts, troops, valley, victory
from meeplezoo.envs.games.wiraqocha.layout import HIGHEST_GUARD, Config, Position
from meeplezoo.envs.games.wiraqocha.parts import NONE
from meeplezoo.envs.kit import Array, compiled, count_bits, has, wide

WEIGHTS: Final = {
    "leviathan": 1.799,
    "crystals": 1.875,
    "relics": 0.293,
    "leviathan_cubed": 0.766,
    "crystals_cubed": 0.185,
    "relics_cubed": 1.048,
    "objective": 2.572,
    "step": -0.597,
    "income": 0.102,
    "dice": 0.281,
    "rerolls": -0.005,
    "extraction": 0.147,
    "crystals_a_turn": 0.027,
    "income_for_leviathan": -0.040,
    "cubes": 0.092,
    "powers": 0.036,
    "tiles": 0.062,
    "buried": -0.102,
    "drills": -0.110,
    "explorers_for_relics": -0.115,
    "flyers": -0.053,
    "guards": -0.152,
    "camp_out": -0.023,
    "camp_defence": 0.113,
    "open_to_looting": -0.155,
    "to_move": 0.238,
}
_TERM, _VALUES = places_and_values(WEIGHTS)
# Not fitted, since the heuristic seldom strands itself. Without it the search musters for income
# alone, and then rules the valley until the game is cut off.
STRANDED: Final = -1.5


@compiled
def nearness(pos: Position, config: Config, seat: int, route: int) -> float:
    """Screens change nothing: every gain is public, so samples hold the true counts."""
    return victory.progress(pos, config, seat, route) / victory.DONE


@compiled
def describe_progress(pos: Position, config: Config, seat: int, terms: Array) -> None:
    for route in range(parts.OPEN_ROUTES):
        if victory.is_open(pos, seat, route):
            near = nearness(pos, config, seat, route)
            terms[_TERM.leviathan + route], terms[_TERM.leviathan_cubed + route] = near, near**3
    if pos.step[seat]:
        near = nearness(pos, config, seat, wide(pos.objective[seat]))
        terms[_TERM.objective] = (near * pos.step[seat] / victory.LAST_STEP) ** 2
        terms[_TERM.step] = pos.step[seat] / victory.LAST_STEP


@compiled
def describe_forces(pos: Position, seat: int, terms: Array) -> None:
    relics_left = count_bits(pos.relic_tiles) / 4
    for tile in range(parts.TILES):
        if has(pos.held[seat], tile):
            terms[_TERM.tiles] += 1
            terms[_TERM.guards] += (tile != pos.camp[seat]) * pos.guard[tile] / HIGHEST_GUARD
    for disc in range(parts.DISCS):
        alive = wide(pos.reserve[seat, disc] + pos.unseen[seat, disc])
        alive += count_bits(valley.tiles_with(pos, seat, 1 << disc))
        terms[_TERM.buried] += pos.graveyard[seat, disc]
        terms[_TERM.drills] += has(parts.DRILLS, disc) * alive
        terms[_TERM.flyers] += has(parts.FLYERS, disc) * alive
        terms[_TERM.explorers_for_relics] += has(parts.EXPLORERS, disc) * alive * relics_left


@compiled
def describe(pos: Position, config: Config, seat: int, terms: Array) -> None:
    describe_progress(pos, config, seat, terms)
    describe_forces(pos, seat, terms)
    income, dice, rerolls, extraction = valley.yields(pos, config, seat)
    terms[_TERM.income], terms[_TERM.dice], terms[_TERM.rerolls] = income, dice, rerolls
    terms[_TERM.extraction], terms[_TERM.crystals_a_turn] = extraction, extraction // 2
    terms[_TERM.income_for_leviathan] = income * terms[_TERM.leviathan]
    terms[_TERM.cubes], terms[_TERM.to_move] = pos.cubes[seat], pos.mover == seat
    for card in range(parts.CARDS):
        terms[_TERM.powers] += has(pos.cards[seat], card) * POWER[card]
    camp, defence = wide(pos.camp[seat]), 0.0
    if camp != NONE:
        defence = 1.0 if camp == pos.field else attacks.defence_of(pos, camp) / HIGHEST_GUARD
        terms[_TERM.camp_out], terms[_TERM.camp_defence] = 1, defence**2
        wealth = terms[_TERM.crystals] + terms[_TERM.relics] + terms[_TERM.leviathan]
        terms[_TERM.open_to_looting] = wealth * (1 - defence**2)


@compiled
def is_stranded(pos: Position, seat: int) -> bool:
    """With no drill it can reach neither the crystals nor the Leviathan."""
    discs = troops.in_reserve(pos, seat) | troops.present(pos.graveyard[seat])
    return not discs & parts.DRILLS and not valley.tiles_with(pos, seat, parts.DRILLS)


@compiled
def evaluate(pos: Position, config: Config, seat: int) -> float:
    return weigh(describe, _VALUES, pos, config, seat) + STRANDED * is_stranded(pos, seat)
