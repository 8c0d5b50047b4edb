"""The agent `random`."""

import numpy as np

from meeplezoo.envs.core.analysis import Analysis
from meeplezoo.envs.core.decisions import Decisions
from meeplezoo.envs.core.game import Game
from meeplezoo.envs.core.strategy import BuiltInAgent, Strategy
from meeplezoo.envs.kit.layout import Array


class RandomStrategy(Strategy):
    """Plays each legal action with equal probability."""

    kind = "RandomAgent"

    def choose(self, decisions: Decisions) -> Array:
        count = len(decisions.masks)
        actions = np.empty(count, np.int64)
        decisions.rules.engine.sample_actions(decisions.masks, self._streams(count), actions)
        return actions

    def analyze(self, decisions: Decisions) -> Analysis:
        return Analysis(decisions.masks / decisions.masks.sum(axis=1, keepdims=True))


def load_random(game: Game, seed: int | None) -> BuiltInAgent:
    return BuiltInAgent(RandomStrategy(seed))
