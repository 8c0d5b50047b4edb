"""The decisions that an agent is asked for at once, as arrays."""

import numpy as np

from meeplezoo.envs.core.game import Game, observer_for, rules_of
from meeplezoo.envs.core.inner_batch import InnerBatch
from meeplezoo.envs.core.inner_state import InnerState
from meeplezoo.envs.core.state import view_of
from meeplezoo.envs.core.view import Encoder, View, unwrap_view
from meeplezoo.envs.kit.layout import Array


class Decisions:
    """The seats to move in some rows of a batch."""

    def __init__(self, game: Game, batch: InnerBatch, rows: Array) -> None:
        self.game, self.rules = game, batch.rules
        self.masks = batch.masks[rows]
        self._batch, self._rows = batch, rows

    def seats(self) -> Array:
        return self._batch.field("position")["player"][self._rows].astype(np.int64)

    def slots(self) -> Array:
        """Copies, with the true secrets. A strategy resamples those before it reads a position."""
        return self._batch.slots[self._rows]

    def state(self, index: int) -> InnerState:
        """One game, with the true secrets. It must not be played on."""
        return self._batch.state(self._rows[index])

    def observations(self, encoder: str | Encoder) -> Array:
        return observer_for(self.game, encoder).of_rows(self._batch, self._rows, self.seats())

    def views(self) -> list[View]:
        states = map(self._batch.state, self._rows)
        return [view_of(self.game, state, state.player) for state in states]


class LoneDecision(Decisions):
    """One view, without the cost of building a batch around it."""

    def __init__(self, view: View) -> None:
        self.game, self.rules = view.game, rules_of(view.game)
        self.masks = view.action_mask[np.newaxis]
        self._view = view

    def seats(self) -> Array:
        return np.array([self._view.seat], np.int64)

    def slots(self) -> Array:
        return unwrap_view(self._view).slots.copy()

    def state(self, index: int) -> InnerState:
        return unwrap_view(self._view)

    def observations(self, encoder: str | Encoder) -> Array:
        return self._view.observation(encoder)[np.newaxis]

    def views(self) -> list[View]:
        return [self._view]
