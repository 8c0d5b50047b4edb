"""Many games of one kind, held in arrays and moved together."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from meeplezoo.envs.core.errors import IllegalActionError, check_whole
from meeplezoo.envs.core.layout import GAME_OVER, Array
from meeplezoo.envs.core.slot import CATCH_UP, OUTCOME, RESTART
from meeplezoo.envs.core.state import State

if TYPE_CHECKING:
    from meeplezoo.envs.core.encoders import Encoder
    from meeplezoo.envs.core.game import Game

_FIRST_LOG_LENGTH = 24


class GameBatch:
    """Games for batched search, from `Game.batch`. They never restart by themselves.

    Each keeps the dice of the state that it came from, whether automatic or manual.
    """

    def __init__(self, game: Game, origins: Sequence[State], table: Sequence[Array]) -> None:
        self.game = game
        self._origins = origins  # a game is one of these states, followed by its row of `_logs`
        self._slots, self._masks, self._logs, self._starts = table

    @classmethod
    def _holding(cls, game: Game, states: Sequence[State]) -> GameBatch:
        batch = cls._blank(game, states, len(states))
        for row, state in enumerate(states):
            batch._slots[row], batch._masks[row] = state._slots[0], state._mask
        batch._note("origin")[:] = np.arange(len(states))
        batch._note("first_dice")[:] = batch._note("dice")[:, 0]
        batch._note("length")[:] = 0
        return batch

    @classmethod
    def _starting(cls, game: Game, streams: Array, starts: Sequence[State] = ()) -> GameBatch:
        """A game for each stream of dice, begun from one of `starts`, or else from the opening."""
        batch = cls._blank(game, starts or [game._opening], len(streams))
        batch._note("dice")[:] = streams
        batch._restart(batch._all_rows())
        return batch

    @classmethod
    def _with_dice(cls, game: Game, dice: Array) -> GameBatch:
        """New games that roll from exactly these streams, as `Game.new_state` would."""
        batch = cls._blank(game, [game._opening], len(dice))
        batch._slots[:] = batch._starts
        batch._note("first_dice")[:] = batch._note("dice")[:, 0] = dice
        batch._move(batch._all_rows(), np.full(len(dice), CATCH_UP, np.int64))
        batch._note("length")[:] = 0
        return batch

    @classmethod
    def _blank(cls, game: Game, origins: Sequence[State], count: int) -> GameBatch:
        width = game._engine.slot_type.itemsize
        table = (
            np.zeros((count, width), np.uint8),
            np.zeros((count, game.num_actions), np.int8),
            np.zeros((count, _FIRST_LOG_LENGTH), np.int16),
            np.array([state._slots for state in origins], np.uint8).reshape(-1, width),
        )
        return cls(game, [state.clone() for state in origins], table)

    def __len__(self) -> int:
        return len(self._slots)

    @property
    def player(self) -> Array:
        """For each game: the seat to move, CHANCE or GAME_OVER."""
        return self._note("position")["player"].astype(np.int64)

    @property
    def is_over(self) -> Array:
        over: Array = self.player == GAME_OVER
        return over

    @property
    def truncated(self) -> Array:
        return self._note("truncated").copy()

    @property
    def action_mask(self) -> Array:
        """Shaped (games, num_actions); zero where no seat is to move."""
        return self._masks.copy()

    @property
    def scores(self) -> Array:
        return self._note("scores")[:, : self.game.players].astype(np.int64)

    @property
    def returns(self) -> Array:
        return self._totals(OUTCOME).copy()

    def chance(self) -> Array:
        """The outcomes' probabilities, shaped (games, num_outcomes); zero off a chance node."""
        weights = self._note("weights")[:, : self.game.num_outcomes]
        probabilities: Array = weights / np.maximum(weights.sum(axis=1, keepdims=True), 1)
        return probabilities

    def observe(self, seat: ArrayLike | None = None, encoder: str | Encoder = "flat") -> Array:
        """Each game as `seat` sees it: one for all, or one each. The default is as in `view`."""
        if seat is None:
            seats = np.maximum(self.player, 0)
        else:
            wanted = np.full(len(self), seat) if np.ndim(seat) == 0 else seat
            seats = whole_numbers("seat", wanted, len(self))
            for extreme in (seats.min(initial=0), seats.max(initial=0)):
                check_whole("seat", int(extreme), 0, self.game.players - 1)
        return self.game.encoder(encoder)._of_rows(self, self._all_rows(), seats)

    def take(self, indices: ArrayLike) -> GameBatch:
        """A new batch of copies of these games. An index may come more than once."""
        rows = whole_numbers("indices", indices, np.size(indices))
        if len(rows):
            self._check_row(int(rows.min()))
            self._check_row(int(rows.max()))
        table = (self._slots[rows], self._masks[rows], self._logs[rows], self._starts)
        return GameBatch(self.game, self._origins, table)

    def apply(self, actions: ArrayLike) -> None:
        """Play an action or outcome in each game. Finished games ignore theirs.

        If any is illegal, none is played.
        """
        moves = whole_numbers("actions", actions, len(self))
        rows = np.flatnonzero(~self.is_over)
        self._apply(rows, moves[rows])

    def state(self, index: int) -> State:
        """A copy of one game, with its history and its future dice."""
        row = self._check_row(index)
        slots = self._slots[row][np.newaxis].copy()
        slot = slots.view(self.game._engine.slot_type)[0, 0]
        trail = self._origins[slot["origin"]]._trail.copy()
        trail.set_dice(int(slot["first_dice"]))
        trail.moves.frombytes(self._logs[row, : slot["length"]].tobytes())
        player = int(slot["position"]["player"])
        return State(self.game, slots, self._masks[row].copy(), player, trail)

    def __reduce__(self) -> tuple[Any, ...]:
        return restore_batch, (
            self.game,
            self._origins,
            self._note("origin").tolist(),
            [self.state(row) for row in range(len(self))],
        )

    def __deepcopy__(self, memo: object) -> GameBatch:
        return self.take(self._all_rows())

    @property
    def _table(self) -> tuple[Array, ...]:
        return self._slots, self._masks, self._logs, self._starts

    def _all_rows(self) -> Array:
        return np.arange(len(self), dtype=np.int64)

    def _note(self, name: str) -> Array:
        return self._slots.view(self.game._engine.slot_type)[name][:, 0]

    def _totals(self, kind: int) -> Array:
        return self._note("totals")[:, kind, : self.game.players]

    def _check_row(self, index: object) -> int:
        return check_whole("the index of a game", index, -len(self), len(self) - 1)

    def _check_moves(self, rows: Array, moves: Array) -> None:
        index = self.game._engine.first_illegal(self._table, rows, moves)
        if index >= 0:
            try:
                self.state(int(rows[index]))._check(moves[index])
            except IllegalActionError as error:
                raise IllegalActionError(f"game {rows[index]} of the batch: {error}") from None

    def _apply(self, rows: Array, moves: Array) -> None:
        self._check_moves(rows, moves)
        self._move(rows, moves)

    def _restart(self, rows: Array) -> None:
        self._move(rows, np.full(len(rows), RESTART, np.int64))

    def _move(self, rows: Array, moves: Array) -> None:
        self._make_room(
            self.game._engine.move_rows(self._table, self.game._raw_config, rows, moves)
        )

    def _make_room(self, longest: int) -> None:
        """Keep a free place in every log, since compiled code writes the next move unchecked."""
        if longest >= self._logs.shape[1]:
            logs = np.zeros((len(self), longest * 3 // 2), np.int16)
            logs[:, : self._logs.shape[1]] = self._logs
            self._logs = logs


def restore_batch(
    game: Game, origins: Sequence[State], came_from: Sequence[int], states: Sequence[State]
) -> GameBatch:
    """Pickles name this function: it must keep its name and its place."""
    batch = GameBatch._holding(game, states)
    batch._origins, batch._starts = origins, GameBatch._blank(game, origins, 0)._starts
    for row, (origin, state) in enumerate(zip(came_from, states, strict=True)):
        made, first_dice = state._trail.streams[-1]
        moves = state._trail.moves[made:]
        batch._make_room(len(moves))
        batch._logs[row, : len(moves)] = moves
        for name, value in (("origin", origin), ("first_dice", first_dice), ("length", len(moves))):
            batch._note(name)[row] = value
    return batch


def whole_numbers(name: str, values: ArrayLike, count: int) -> Array:
    """A fresh int64 copy of exactly `count` whole numbers, which is what drivers take."""
    try:
        numbers = np.asarray(values)
    except ValueError:
        raise ValueError(f"{name} must have shape ({count},), but the rows are ragged") from None
    if numbers.shape != (count,):
        raise ValueError(f"{name} must have shape ({count},), not {numbers.shape}")
    if numbers.dtype.kind not in "iu" and count:
        raise ValueError(f"{name} must be whole numbers, not {numbers.dtype}")
    return numbers.astype(np.int64)
