"""The compiled side of the evaluator that makes each move by a look-ahead.

A simulation finishes the root's move, rolls the dice, and takes the value of the best move of the
seat that is next. So, as in GNU Backgammon, the best few moves are judged one turn deeper.
"""

from typing import Final, NamedTuple

import numpy as np

from meeplezoo.agents import table
from meeplezoo.agents.afterstates import lookahead
from meeplezoo.agents.afterstates.lookahead import ACTION, SIBLINGS, look_ahead
from meeplezoo.agents.networks.values import ValueNetwork
from meeplezoo.agents.search.simulation import STOP, stratified_roll
from meeplezoo.agents.search.workspace import (
    SearchSettings,
    Simulation,
    Workspace,
)
from meeplezoo.envs.compiler.cloning import template
from meeplezoo.envs.compiler.keys import position_key
from meeplezoo.envs.compiler.slot import OUTCOME, Config, Slot
from meeplezoo.envs.core.game import Game
from meeplezoo.envs.kit.fields import seat_after
from meeplezoo.envs.kit.intrinsics import wide
from meeplezoo.envs.kit.layout import Array

_HOPELESS: Final = 0.2  # so far behind the best action, another is not searched
_LOGIT: Final = 50.0  # for each unit of worth
_DEEPER_AFTER: Final = 72  # simulations of one action, which have by then met nearly every roll
_MOST_ACTIONS: Final = 100  # in a simulation, for a game whose turns may not end
_MOST_REMEMBERED: Final = 1 << 16

BEST_ACTION, RETURNS = table.KEY + 1, table.KEY + 2  # in `known`; a return for each seat follows


class Tree(NamedTuple):
    lookahead: lookahead.Tree
    known: Array  # a hash table of the decisions that were looked at, which simulations meet again
    room: Array  # how many more it takes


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
    slot, ahead, players = slots[lane, 0], tree.lookahead, wide(config.players)
    key = wide(position_key(slots[lane], config, work.slots[-1]) >> np.uint64(12)) + 1
    entry = tree.known[table.find(tree.known, key)]
    if not entry[table.KEY]:
        # With secrets, simulations seldom meet again, so each look-ahead must be cheap.
        followed = 0 if simulation.made and ahead.has_secrets else lookahead.FOLLOWED
        best, _ = look_ahead(slots[lane], config, simulation.choices, followed, ahead)
        entry[BEST_ACTION] = ahead.edges[best, ACTION]
        for place in range(players):
            seat = seat_after(wide(slot.position.player), place, players)
            entry[RETURNS + seat] = ahead.means[best, OUTCOME, place]
        if tree.room[0]:
            entry[table.KEY], tree.room[0] = key, tree.room[0] - 1
        for edge in range(0 if simulation.made else ahead.edges[0, SIBLINGS]):
            action, behind = ahead.edges[edge, ACTION], ahead.ratings[best] - ahead.ratings[edge]
            work.mask[action], work.ratings[action] = behind < _HOPELESS, -behind * _LOGIT
    horizon = simulation.horizon + (simulation.number > _DEEPER_AFTER)
    if 0 < simulation.made < _MOST_ACTIONS and simulation.turn < horizon:
        return int(entry[BEST_ACTION])
    for seat in range(players):
        slot.totals[OUTCOME, seat] = entry[RETURNS + seat]
    return STOP


@template
def roll(weights: Array, simulation: Simulation) -> int:
    return wide(stratified_roll(weights, simulation))


@template
def stops_at_turn(slot: Slot, config: Config, simulation: Simulation, tree: Tree) -> bool:
    """Never, since a look-ahead needs a seat with a choice."""
    return False


@template
def back_up(tree: Tree, simulation: Simulation, returns: Array) -> None:
    """No simulation learns from another."""


def new_tree(game: Game, network: ValueNetwork, simulations: int) -> Tree:
    room = min(4 * simulations, _MOST_REMEMBERED)
    known = np.zeros((table.rows_for(room), RETURNS + game.players))
    return Tree(lookahead.new_tree(game, network), known, np.array([room]))
