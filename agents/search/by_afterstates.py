"""The evaluator that makes each move by a look-ahead, and the agent that searches with it.

A simulation finishes the root's move, rolls the dice, and takes the value of the best move of the
seat that is next. So, as in GNU Backgammon, the best few moves are judged one turn deeper.
"""

import sys
from typing import Any, Final

from meeplezoo.agents.afterstates.lookahead import (
    ACTION,
    SIBLINGS,
    Tree,
    globals_for,
    look_ahead,
    new_tree,
)
from meeplezoo.agents.networks.values import ValueNetwork
from meeplezoo.agents.search.searcher import Searcher
from meeplezoo.agents.search.simulation import STOP, stratified_roll
from meeplezoo.agents.search.workspace import (
    MOST_SIMULATIONS,
    SearchSettings,
    Simulation,
    Workspace,
)
from meeplezoo.envs.compiler.cloning import template
from meeplezoo.envs.compiler.slot import OUTCOME, Config, Slot
from meeplezoo.envs.core.game import Game
from meeplezoo.envs.core.stamp import Identity
from meeplezoo.envs.kit.errors import check_whole
from meeplezoo.envs.kit.fields import seat_after
from meeplezoo.envs.kit.intrinsics import wide
from meeplezoo.envs.kit.layout import Array

_HOPELESS: Final = 0.2  # so far behind the best action, another is not searched
_LOGIT: Final = 50.0  # for each unit of worth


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
    slot = slots[lane, 0]
    best, _ = look_ahead(slots[lane], config, simulation.choices, tree)
    if not simulation.made:
        for edge in range(tree.edges[0, SIBLINGS]):
            action, behind = tree.edges[edge, ACTION], tree.ratings[best] - tree.ratings[edge]
            work.mask[action], work.ratings[action] = behind < _HOPELESS, -behind * _LOGIT
        return STOP
    if simulation.turn < simulation.horizon and simulation.made < 100:
        return wide(tree.edges[best, ACTION])
    for place in range(config.players):
        seat = seat_after(wide(slot.position.player), place, wide(config.players))
        slot.totals[OUTCOME, seat] = tree.means[best, OUTCOME, place]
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


class AfterstateSearch(Searcher[Tree]):
    evaluator = sys.modules[__name__]
    gains_from_batches = False

    def __init__(
        self, policy: ValueNetwork, encoder: str, simulations: int, seed: int | None
    ) -> None:
        super().__init__(seed)
        self.policy, self.encoder = policy, encoder
        self._simulations = check_whole("simulations", simulations, 1, MOST_SIMULATIONS)
        self.trust, self.turns, self.most = 1.0, 1, 8

    def identity(self) -> Identity:
        return Identity([self.policy, self.encoder, self._simulations])

    def _settings(self, game: Game) -> SearchSettings:
        self.policy.check_players("the policy", game.players)
        return SearchSettings(
            simulations=self._simulations,
            turns=self.turns,
            exploration=0.0,
            lanes=1,
            most_candidates=self.most,
            uses_priors=True,
            trust=self.trust,
        )

    def _knowledge(self, game: Game) -> dict[str, Any]:
        return globals_for(game, self.encoder)

    def _new_tree(self, game: Game, settings: SearchSettings, searches: int) -> Tree:
        return new_tree(game, self.policy)
