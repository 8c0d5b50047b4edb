"""The compiled side of the evaluator that plays by a game's heuristic, and stops at a turn."""

import math
from collections.abc import Callable
from typing import Any, Final, NamedTuple

import numpy as np

from meeplezoo.agents import table
from meeplezoo.agents.heuristic import RateActions, best_of
from meeplezoo.agents.search.simulation import STOP, key_of_view
from meeplezoo.agents.search.workspace import MOST_DEPTH, SearchSettings, Simulation, Workspace
from meeplezoo.envs.compiler.cloning import IN_A_CLONE, template
from meeplezoo.envs.compiler.drivers import CompiledRules, clear, stake_of
from meeplezoo.envs.compiler.slot import OUTCOME, Config, Slot
from meeplezoo.envs.kit.intrinsics import wide
from meeplezoo.envs.kit.jit import compiled
from meeplezoo.envs.kit.layout import Array
from meeplezoo.envs.kit.randomness import pick

Evaluate = Callable[[Any, Any, int], float]

rules: CompiledRules = IN_A_CLONE
rate_actions: RateActions = IN_A_CLONE
evaluate: Evaluate = IN_A_CLONE

# The columns of `moves`. A move is offered each time that it is legal where it could be chosen.
VISITS, OFFERS, TOTAL = range(table.KEY + 1, table.KEY + 4)
_DEEPER_AFTER: Final = 200  # visits to a move, before the tree grows past the horizon there


class Tree(NamedTuple):
    """Of one search. Each simulation adds one move."""

    moves: Array  # a hash table
    is_rated: bool
    widening: float


def new_tree(simulations: int, is_rated: bool, widening: float) -> Tree:
    return Tree(np.zeros((table.rows_for(simulations), TOTAL + 1)), is_rated, widening)


@compiled
def select(
    moves: Array,
    key: int,
    player: int,
    mask: Array,
    ratings: Array,
    widening: float,
    exploration: float,
    stream: Array,
) -> int:
    """UCB1 among the moves tried. Others join them, best rated first, as the visits grow.

    UCB1 is from Auer, Cesa-Bianchi and Fischer, "Finite-time Analysis of the Multiarmed Bandit
    Problem" (2002). Counting a move's offers in place of its parent's visits is from Cowling,
    Powley and Whitehouse, "Information Set Monte Carlo Tree Search" (2012).

    Leaves in `mask` only the moves that are untried.
    """
    best, best_bound, tried, untried, visits = -1, -math.inf, 0, 0, 0.0
    for move in range(len(mask)):
        if not mask[move]:
            continue
        entry = moves[table.find(moves, table.key_after(key, player, move))]
        if entry[VISITS] == 0:
            untried += 1
            continue
        mask[move], tried, visits = 0, tried + 1, visits + entry[VISITS]
        entry[OFFERS] += 1
        uncertainty = math.sqrt(math.log(entry[OFFERS]) / entry[VISITS])
        if entry[TOTAL] / entry[VISITS] + exploration * uncertainty > best_bound:
            best, best_bound = move, entry[TOTAL] / entry[VISITS] + exploration * uncertainty
    if untried and tried <= widening * math.sqrt(visits):
        return wide(best_of(mask, ratings, stream))
    return best


@template
def decide(
    slots: Array,
    lane: int,
    config: Config,
    simulation: Simulation,
    settings: SearchSettings,
    work: Workspace,
    tree: Tree,
) -> int:
    """By the tree until the simulation has added a move to it, and then by the heuristic."""
    pos, moves, mask, ratings = slots[lane, 0].position, tree.moves, work.mask, work.ratings
    clear(ratings)
    if tree.is_rated:
        slots[-1, 0] = slots[lane, 0]
        rate_actions(slots[-1, 0].position, config, mask, ratings)
    if not simulation.made:
        return STOP
    if not simulation.visits[0] or simulation.depth == MOST_DEPTH:
        simulation.visits[0] = 0
        return wide(best_of(mask, ratings, simulation.choices))
    player, key = wide(pos.player), wide(simulation.key)
    if len(work.observation):
        key = key_of_view(pos, config, simulation, work.observation)
    move = select(
        moves, key, player, mask, ratings, tree.widening, settings.exploration, simulation.choices
    )
    key = simulation.seat_keys[player] = table.key_after(key, player, move)
    row = table.find(moves, key)
    moves[row, table.KEY], moves[row, OFFERS] = key, max(moves[row, OFFERS], 1.0)
    simulation.path[simulation.depth, 0], simulation.path[simulation.depth, 1] = row, player
    simulation.depth += 1
    simulation.visits[0] = moves[row, VISITS]
    return move


@template
def roll(weights: Array, simulation: Simulation) -> int:
    return wide(pick(weights, simulation.dice))


@compiled
def returns_from_odds(values: Array, players: int) -> None:
    top, total = -math.inf, 0.0
    for seat in range(players):
        values[seat] = min(max(values[seat], -1e9), 1e9)
        top = max(top, values[seat])
    for seat in range(players):
        values[seat] = math.exp(values[seat] - top)
        total += values[seat]
    for seat in range(players):
        values[seat] = (players * values[seat] / total - 1) / (players - 1)


@template
def judge(slot: Slot, config: Config, returns: Array) -> None:
    """Fill in each seat's expected return by the game's evaluation, as a turn begins."""
    for seat in range(config.players):
        returns[seat] = evaluate(slot.position, config, seat)
        if math.isnan(returns[seat]):
            raise ValueError("the game's evaluation gave NaN")
        if rules.HAS_STAKES:
            returns[seat] = min(max(returns[seat] / stake_of(config), -1.0), 1.0)
    if not rules.HAS_STAKES:
        returns_from_odds(returns, wide(config.players))


@template
def stops_at_turn(slot: Slot, config: Config, simulation: Simulation, tree: Tree) -> bool:
    is_deep = simulation.depth > 0 and simulation.visits[0] >= _DEEPER_AFTER
    if simulation.turn < simulation.horizon or is_deep:
        return False
    judge(slot, config, slot.totals[OUTCOME])
    return True


@template
def back_up(tree: Tree, simulation: Simulation, returns: Array) -> None:
    for step in range(simulation.depth):
        tree.moves[simulation.path[step, 0], VISITS] += 1
        tree.moves[simulation.path[step, 0], TOTAL] += returns[simulation.path[step, 1]]
