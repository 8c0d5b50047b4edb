"""The compiled search. `Compiler` clones it with a game's rules and an evaluator's functions."""

from typing import Any

from meeplezoo.agents.search import halving
from meeplezoo.agents.search.simulation import RANKING, begin, play_on
from meeplezoo.agents.search.workspace import (
    LOGIT,
    SEARCH,
    SIMULATION,
    Search,
    SearchSettings,
    Workspace,
)
from meeplezoo.envs.compiler.cloning import template
from meeplezoo.envs.compiler.slot import OUTCOME
from meeplezoo.envs.kit.intrinsics import wide
from meeplezoo.envs.kit.layout import Array, BaseConfig

rules: Any = None  # in a clone, the game's functions and record types


@template
def play_round(
    roots: Array,
    index: int,
    config: BaseConfig,
    search: Search,
    settings: SearchSettings,
    work: Workspace,
    tree: Any,
) -> bool:
    """Take one search's round as far as its simulations can go. Gives whether it is over."""
    slots, simulations = work.slots.view(rules.SLOT), work.simulations.view(SIMULATION)
    size = search.each * search.candidates
    for lane in range(index * settings.lanes, (index + 1) * settings.lanes):
        simulation = simulations[lane, 0]
        while simulation.is_running or search.started < size:
            if not simulation.is_running:
                # Each candidate's nth simulation has the same secrets and dice.
                number, place = divmod(wide(search.started), wide(search.candidates))
                simulation.search, simulation.first = index, work.moves[index, place]
                simulation.number, simulation.stream = search.played + number, search.stream
                slots[lane, 0] = roots[index, 0]
                begin(slots[lane, 0], config, simulation, settings.turns)
                search.started += 1
            if not play_on(slots, lane, config, simulation, settings, work, tree):
                break
            search.finished += 1
            returns = slots[lane, 0].totals[OUTCOME]
            for seat in range(config.players if search.played else 0):
                work.totals[index, simulation.first, seat] += returns[seat]
    return search.finished == size


@template
def end_round(index: int, search: Search, settings: SearchSettings, work: Workspace) -> None:
    moves, statistics = work.moves[index], work.statistics[index]
    if search.played:
        totals = work.totals[index, :, search.seat]
        halving.halve(search, moves, statistics, totals, settings.trust)
    else:
        ties = work.simulations.view(SIMULATION)[index * settings.lanes, 0].choices
        search.candidates = halving.shortlist(work.mask, work.ratings, search.left, ties, moves)
        for move in moves[: search.candidates if settings.uses_priors else 0]:
            statistics[LOGIT, move] = work.ratings[move]
    search.is_done = search.candidates == 1 and (search.played > 0 or not settings.needs_values)
    halving.begin_round(search)


def advance(
    raw_roots: Array, raw_config: Array, settings: SearchSettings, work: Workspace, tree: Any
) -> None:
    """Take the search of each root on, until it is done or all its simulations wait."""
    roots, config = raw_roots.view(rules.SLOT), raw_config.view(rules.CONFIG)[0]
    for index in range(len(roots)):
        search = work.searches.view(SEARCH)[index, 0]
        if not search.each:
            # The first round only rates the moves: a call of its own would compile the rules again.
            search.seat, search.left = roots[index, 0].position.player, settings.simulations
            work.moves[index, 0], search.candidates, search.each = RANKING, 1, 1
        while not search.is_done:
            if not play_round(roots, index, config, search, settings, work, tree):
                break
            end_round(index, search, settings, work)
