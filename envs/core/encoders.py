"""Encoders turn views into arrays: a game's own, which are compiled, and those that users write."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np
from gymnasium.spaces import Box

from meeplezoo.envs.core.definition import ActionRows, Encoding
from meeplezoo.envs.core.errors import check_choice, quoted
from meeplezoo.envs.core.layout import Array
from meeplezoo.envs.core.view import View

if TYPE_CHECKING:
    from meeplezoo.envs.core.batch import GameBatch
    from meeplezoo.envs.core.game import Game
    from meeplezoo.envs.core.state import State


class Encoder(Protocol):
    """What `encoder=` takes besides a name."""

    @property
    def space(self) -> Box: ...

    def __call__(self, view: View, /) -> Array: ...


class CompiledEncoder:
    """One of a game's own encodings, under that game's options."""

    def __init__(self, game: Game, name: str, encoding: Encoding) -> None:
        self.name = name
        self.fields: dict[str, slice] = {}
        self._size = 0
        if not isinstance(lengths := encoding.fields(game._config), Mapping):
            raise ValueError(
                f"the {name} encoding's fields must give names with lengths, not {quoted(lengths)}"
            )
        if encoding.rows_from:
            check_choice("field for rows_from", encoding.rows_from, lengths)
        for field, length in lengths.items():
            self.fields[field] = slice(self._size, self._size + int(length))
            self._size += int(length)
        self._shape: tuple[int, ...] = (self._size,)
        if encoding.grid:
            rows, columns = map(int, encoding.grid(game._config))
            self._shape = (self._size // (rows * columns), rows, columns)
        self._context = self.fields[encoding.rows_from].start if encoding.rows_from else self._size
        self._game = game
        self._encoding = encoding
        self._seats = list(np.arange(game.players, dtype=np.int64).reshape(-1, 1))

    @property
    def space(self) -> Box:
        """A new one each time, since a space carries a random generator of its own."""
        return Box(*self._encoding.bounds, self._shape, np.float32)

    def action_rows(self) -> list[ActionRows]:
        """Which numbers of the flattened observation describe which action, where some do."""
        tables = self._encoding.action_rows
        return list(tables(self._game._config, self.fields)) if tables else []

    def __call__(self, view: View, /) -> Array:
        if not isinstance(view, View):
            raise ValueError(f"an encoder takes a View, as from state.view(), not {quoted(view)}")
        if view.game != self._game:
            raise ValueError(f"this encoder is for {self._game!r}, not {view.game!r}")
        return self._of_state(view._state, view.seat)

    def __reduce__(self) -> tuple[Any, ...]:
        return self._game.encoder, (self.name,)

    @functools.cached_property
    def _observe(self) -> Callable[..., None]:
        return self._game._engine.observe(self._encoding.write)

    def _of_state(self, state: State, seat: int) -> Array:
        out = np.empty((1, self._size), np.float32)
        self._observe(state._slots, self._game._raw_config, self._seats[seat], out)
        return out.reshape(self._shape)

    def _of_slots(self, slots: Array, seats: Array) -> Array:
        out = np.empty((len(slots), self._size), np.float32)
        self._observe(slots, self._game._raw_config, seats, out)
        return out.reshape(len(slots), *self._shape)

    def _of_rows(self, batch: GameBatch, rows: Array, seats: Array) -> Array:
        return self._of_slots(batch._slots[rows], seats)

    def _into(self, batch: GameBatch, seats: Array, out: Array) -> None:
        self._observe(batch._slots, self._game._raw_config, seats, out.reshape(len(batch), -1))


class CustomEncoder:
    """A user's encoder, held to its own space."""

    def __init__(self, encoder: Encoder) -> None:
        if not callable(encoder) or not isinstance(getattr(encoder, "space", None), Box):
            raise ValueError(
                "encoder must be a name, or an object with a gymnasium Box as its `space` "
                f"and a call from view to array, not {quoted(encoder)}"
            )
        self.space = encoder.space
        self._encoder = encoder

    def __call__(self, view: View, /) -> Array:
        observation = np.array(self._encoder(view), self.space.dtype)
        if observation.shape != self.space.shape:
            raise ValueError(
                f"the encoder gave shape {observation.shape}, and its space has {self.space.shape}"
            )
        return observation

    def _of_state(self, state: State, seat: int) -> Array:
        return self(state.view(seat))

    def _of_rows(self, batch: GameBatch, rows: Array, seats: Array) -> Array:
        out = np.empty((len(rows), *self.space.shape), self.space.dtype)
        for index, (row, seat) in enumerate(zip(rows, seats, strict=True)):
            out[index] = self(View(batch.state(row), int(seat)))
        return out

    def _into(self, batch: GameBatch, seats: Array, out: Array) -> None:
        out[...] = self._of_rows(batch, batch._all_rows(), seats)


BoundEncoder = CompiledEncoder | CustomEncoder
