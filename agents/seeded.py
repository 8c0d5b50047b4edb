"""The random agent, and the seeding that all our agents share."""

import numpy as np

from meeplezoo.envs.core.layout import Array
from meeplezoo.envs.core.players import ArrayAgent, Decisions
from meeplezoo.envs.core.randomness import check_seed


class SeededAgent(ArrayAgent):
    def __init__(self, seed: int | None) -> None:
        self.reset(seed)

    def reset(self, seed: int | None = None) -> None:
        self._generator = np.random.default_rng(check_seed(seed))

    def _streams(self, count: int) -> Array:
        """A fresh stream for each decision, so that how much one draws affects no other."""
        words: Array = self._generator.bit_generator.random_raw((count, 1))
        return words | np.uint64(1)


class RandomAgent(SeededAgent):
    """Plays each legal action with equal probability."""

    def _choose(self, decisions: Decisions) -> Array:
        count = len(decisions.masks)
        actions = np.empty(count, np.int64)
        sample = decisions.game._engine.sample_actions
        sample(decisions.masks, self._streams(count), actions)
        return actions
