"""The agent that searches with the values of afterstates."""

from typing import Any

from meeplezoo.agents.afterstates.lookahead import globals_for
from meeplezoo.agents.networks.values import ValueNetwork
from meeplezoo.agents.search import by_afterstates
from meeplezoo.agents.search.searcher import Searcher
from meeplezoo.agents.search.workspace import (
    MOST_SIMULATIONS,
    SearchSettings,
)
from meeplezoo.envs.core.game import Game
from meeplezoo.envs.core.stamp import Identity
from meeplezoo.envs.kit.errors import check_whole


class AfterstateSearch(Searcher[by_afterstates.Tree]):
    evaluator = by_afterstates
    gains_from_batches = False

    def __init__(
        self, policy: ValueNetwork, encoder: str, simulations: int, seed: int | None
    ) -> None:
        super().__init__(seed)
        self.policy, self.encoder = policy, encoder
        self._simulations = check_whole("simulations", simulations, 1, MOST_SIMULATIONS)

    def identity(self) -> Identity:
        return Identity([self.policy, self.encoder, self._simulations])

    def _settings(self, game: Game) -> SearchSettings:
        self.policy.check_players("the policy", game.players)
        return SearchSettings(
            simulations=self._simulations,
            turns=1,
            exploration=0.0,
            lanes=1,
            most_candidates=8,
            uses_priors=True,
            trust=1.0,
        )

    def _knowledge(self, game: Game) -> dict[str, Any]:
        return globals_for(game, self.encoder)

    def _new_tree(self, game: Game, settings: SearchSettings, searches: int) -> by_afterstates.Tree:
        return by_afterstates.new_tree(game, self.policy, settings.simulations)
