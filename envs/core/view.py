"""What one seat may know of a game."""

from __future__ import annotations

from typing import TYPE_CHECKING, SupportsIndex

import numpy as np

from meeplezoo.envs.core import history
from meeplezoo.envs.core.errors import IllegalActionError, quoted
from meeplezoo.envs.core.layout import Array
from meeplezoo.envs.core.trail import Move

if TYPE_CHECKING:
    from meeplezoo.envs.core.encoders import Encoder
    from meeplezoo.envs.core.game import Game
    from meeplezoo.envs.core.state import State


class View:
    """One seat's knowledge at one moment; it stays as it is when the game goes on."""

    __slots__ = ("_seat", "_state")

    def __init__(self, frozen_state: State, seat: int) -> None:
        self._state = frozen_state
        self._seat = seat

    @property
    def game(self) -> Game:
        return self._state.game

    @property
    def seat(self) -> int:
        return self._seat

    @property
    def action_mask(self) -> Array:
        """An int8 for each action: 1 if it is legal. All zero while the seat waits."""
        return mask_for(self._state, self._seat)

    def observation(self, encoder: str | Encoder = "flat") -> Array:
        return self.game.encoder(encoder)(self)

    def legal_actions(self) -> list[int]:
        return self._state.legal_actions() if self._state.player == self._seat else []

    def action_name(self, action: SupportsIndex) -> str:
        return self._state._name_for(self._seat, action)

    def parse_action(self, name: str) -> int:
        if self._state.player != self._seat:
            raise IllegalActionError(
                f"cannot play {quoted(name)}: player_{self._seat} is not to move"
            )
        return self._state.parse_action(name)

    def text(self) -> str:
        return self._state._text(self._seat)

    def svg(self) -> str:
        """The same as a picture. A notebook shows it by itself."""
        return self._state._svg(self._seat)

    _repr_svg_ = svg

    def history(self) -> list[Move]:
        """Every move and roll so far, as this seat saw it. Takes time in proportion to them."""
        return history.seen_by(self.game, self._state._trail, self._seat)

    def sample_state(self, seed: int | None = None, manual_chance: bool = False) -> State:
        """A state that this seat cannot tell from the true one, with new secrets and new dice."""
        return self._state._resampled(self._seat, seed, manual_chance)

    def __str__(self) -> str:
        return self.text()

    def __repr__(self) -> str:
        return f"<View of {self.game.id} for player_{self._seat}>"


def mask_for(state: State, seat: int) -> Array:
    return state._mask.copy() if state._player == seat else np.zeros(len(state._mask), np.int8)
