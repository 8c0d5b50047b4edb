"""Many running games in arrays. This is the inside of a `GameBatch`, and of batch environments."""

from __future__ import annotations

import array
from collections.abc import Mapping, Sequence
from typing import Final

import numpy as np
from numpy.typing import ArrayLike

from meeplezoo.envs.compiler.engine import Driver
from meeplezoo.envs.compiler.slot import NEW_DICE, OUTCOME, RESTART, ROLL
from meeplezoo.envs.compiler.thread_pool import run_split
from meeplezoo.envs.core.inner_state import InnerState
from meeplezoo.envs.core.rules import Rules
from meeplezoo.envs.kit.errors import IllegalActionError, check_whole
from meeplezoo.envs.kit.layout import CHANCE, GAME_OVER, Array

_FIRST_LOG_LENGTH: Final = 24
# A stream is logged in parts of 15 bits, so that no part can be mistaken for NEW_DICE.
_STREAM_SHIFTS: Final = np.arange(0, 64, 15, dtype=np.uint64)


class InnerBatch:
    """Owns the slots, masks and move logs of many games, with a row for each game.

    A game is one of `origins` followed by the moves in its row of the logs. Others may read
    `slots` and `masks`, but only its own methods change them. `rows` is always an int64 array.
    """

    def __init__(
        self,
        rules: Rules,
        origins: Sequence[InnerState],
        arrays: Sequence[Array],
        logs_hold_dice: bool = False,
    ) -> None:
        self.rules = rules
        self.origins = origins
        self.slots, self.masks, self._logs, self._starts = arrays
        self._logs_hold_dice = logs_hold_dice  # if not, `state` need not search them

    # Making one

    @classmethod
    def holding(cls, rules: Rules, states: Sequence[InnerState]) -> InnerBatch:
        """Copies of these states."""
        batch = cls._blank(rules, states, len(states))
        for row, state in enumerate(states):
            batch.slots[row], batch.masks[row] = state.slots[0], state.mask
        batch.field("origin")[:] = batch.all_rows()
        batch.field("first_dice")[:] = batch.field("dice")[:, 0]
        batch.field("length")[:] = 0
        return batch

    @classmethod
    def resuming(
        cls,
        rules: Rules,
        origins: Sequence[InnerState],
        came_from: Sequence[int],
        states: Sequence[InnerState],
    ) -> InnerBatch:
        """Copies of these states, each of which was played on from the origin of that number."""
        batch = cls._blank(rules, origins, len(states))
        for row, (origin, state) in enumerate(zip(came_from, states, strict=True)):
            batch.put(row, origin, state)
        return batch

    @classmethod
    def starting(
        cls, rules: Rules, streams: Array, starts: Sequence[InnerState] = ()
    ) -> InnerBatch:
        """A game for each random stream, begun from one of `starts`, or else from the opening."""
        batch = cls._blank(rules, starts or [InnerState.opening(rules)], len(streams))
        batch.field("dice")[:] = streams
        batch.restart(batch.all_rows())
        return batch

    @classmethod
    def with_dice(cls, rules: Rules, dice: Array) -> InnerBatch:
        """New games that roll from exactly these streams, as `Game.new_state` would."""
        batch = cls._blank(rules, [InnerState.opening(rules)], len(dice))
        batch.slots[:] = batch.origins[0].slots
        batch.field("first_dice")[:] = batch.field("dice")[:, 0] = dice
        batch.play(batch.all_rows(), np.full(len(dice), ROLL, np.int64))
        batch.field("length")[:] = 0
        return batch

    @classmethod
    def from_saved(cls, rules: Rules, saved: Mapping[str, Array]) -> InnerBatch:
        """The games that `saved` gave."""
        batch = cls.with_dice(rules, saved["dice"].view(np.uint64))
        for made, moves in enumerate(saved["moves"].T.astype(np.int64)):
            rows = np.flatnonzero(saved["lengths"] > made)
            batch.apply(rows, moves[rows])
        return batch

    @classmethod
    def _blank(cls, rules: Rules, origins: Sequence[InnerState], count: int) -> InnerBatch:
        arrays = (
            rules.new_slots(count),
            np.zeros((count, rules.num_actions), np.int8),
            np.zeros((count, _FIRST_LOG_LENGTH), np.int16),
            np.array([state.slots for state in origins], np.uint8).reshape(-1, rules.slot_size),
        )
        return cls(rules, [state.clone() for state in origins], arrays)

    # Reading

    def __len__(self) -> int:
        return len(self.slots)

    def all_rows(self) -> Array:
        return np.arange(len(self), dtype=np.int64)

    def field(self, name: str) -> Array:
        """A field of every slot. It shares their memory, so it follows the games as they move."""
        return self.rules.fields_of(self.slots)[name]

    @property
    def player(self) -> Array:
        return self.field("position")["player"].astype(np.int64)

    @property
    def is_over(self) -> Array:
        over: Array = self.field("position")["player"] == GAME_OVER
        return over

    @property
    def truncated(self) -> Array:
        return self.field("truncated").copy()

    @property
    def scores(self) -> Array:
        return self.field("scores")[:, : self.rules.players].astype(np.int64)

    @property
    def returns(self) -> Array:
        return self.field("totals")[:, OUTCOME, : self.rules.players].copy()

    def all_moves(self) -> Array:
        """The logged moves of one game after another."""
        logged = np.arange(self._logs.shape[1]) < self.field("length")[:, np.newaxis]
        moves: Array = self._logs[logged]
        return moves

    def saved(self) -> dict[str, Array]:
        """Games from the opening as dice and moves, which outlive any change of layout."""
        lengths = self.field("length").copy()
        return {
            "dice": self.field("first_dice").copy().view(np.int64),
            "lengths": lengths,
            "moves": self._logs[:, : lengths.max()].copy(),
        }

    def check_row(self, index: object) -> int:
        return check_whole("the index of a game", index, -len(self), len(self) - 1)

    def check_seats(self, seat: ArrayLike | None) -> Array:
        """A seat for each game, from one seat or one each. By default, the seat to move."""
        if seat is None:
            seats: Array = np.maximum(self.player, 0)
            return seats
        return check_seats(seat, len(self), self.rules.players)

    # Copying

    def take(self, rows: Array) -> InnerBatch:
        arrays = (self.slots[rows], self.masks[rows], self._logs[rows], self._starts)
        return InnerBatch(self.rules, self.origins, arrays, self._logs_hold_dice)

    def finished(self, rows: Array, final_slots: Array) -> InnerBatch:
        """The games that the last `step` ended in these rows. The next overwrites their logs."""
        arrays = (final_slots, np.zeros_like(self.masks[rows]), self._logs[rows], self._starts)
        return InnerBatch(self.rules, self.origins, arrays, self._logs_hold_dice)

    def state(self, row: int) -> InnerState:
        """A copy of one game, with its history and its future dice."""
        slots = self.slots[row][np.newaxis].copy()
        slot = self.rules.fields_of(slots)[0]
        before = self.origins[slot["origin"]].log
        moves = array.array("h", before.moves)
        streams = (*before.streams, (len(moves), int(slot["first_dice"])))
        log = self._logs[row, : slot["length"]]
        while self._logs_hold_dice and len(marks := np.flatnonzero(log == NEW_DICE)):
            played, _, parts, log = np.split(
                log, marks[0] + np.array([0, 1, 1 + len(_STREAM_SHIFTS)])
            )
            moves.frombytes(played.tobytes())
            streams += ((len(moves), int((parts.astype(np.uint64) << _STREAM_SHIFTS).sum())),)
        moves.frombytes(log.tobytes())
        mask, player = self.masks[row].copy(), int(slot["position"]["player"])
        return InnerState(self.rules, slots, mask, player, moves, streams, before.sample)

    # Playing

    def put(self, row: int, origin: int, state: InnerState) -> None:
        """Replace a game by a copy of `state`, which was played on from that one of `origins`."""
        moves, streams, _ = state.log
        (made, first_dice), *later = streams[len(self.origins[origin].log.streams) :]
        self.slots[row], self.masks[row] = state.slots[0], state.mask
        for name, value in (("origin", origin), ("first_dice", first_dice), ("length", 0)):
            self.field(name)[row] = value
        rows = np.array([row])
        for upto, stream in later:
            self._log(rows, np.array([moves[made:upto]]))
            self._log_dice(rows, np.array([stream], np.uint64))
            made = upto
        self._log(rows, np.array([moves[made:]]))

    def set_dice(self, rows: Array, streams: Array) -> None:
        """Have these games roll from new streams, or leave their rolls to the caller for MANUAL."""
        self.field("dice")[rows, 0] = streams
        self._log_dice(rows, streams)
        due = rows[self.player[rows] == CHANCE]
        self.play(due, np.full(len(due), ROLL, np.int64))
        self.field("length")[due] -= 1  # ROLL is no move

    def _log_dice(self, rows: Array, streams: Array) -> None:
        parts = (streams[:, np.newaxis] >> _STREAM_SHIFTS & np.uint64(0x7FFF)).astype(np.int16)
        self._log(rows, np.insert(parts, 0, NEW_DICE, axis=1))
        self._logs_hold_dice = True

    def _log(self, rows: Array, entries: Array) -> None:
        """Append a row of `entries` to the log of each of these games."""
        places = self.field("length")[rows, np.newaxis] + np.arange(entries.shape[1])
        self._grow_logs(int(places.max(initial=0)) + 1)
        self._logs[rows[:, np.newaxis], places] = entries
        self.field("length")[rows] += entries.shape[1]

    def first_illegal(self, rows: Array, moves: Array) -> int:
        """The first index at which a move is not allowed in its row, or -1."""
        index: int = self.rules.engine.first_illegal(self._arrays(), rows, moves)
        return index

    def check_moves(self, rows: Array, moves: Array) -> None:
        if (index := self.first_illegal(rows, moves)) >= 0:
            try:
                self.state(int(rows[index])).check(moves[index])
            except IllegalActionError as error:
                raise IllegalActionError(f"game {rows[index]} of the batch: {error}") from None

    def apply(self, rows: Array, moves: Array) -> None:
        """Play a move in each of these rows. If any is illegal, none is played."""
        self.check_moves(rows, moves)
        self.play(rows, moves)

    def play(self, rows: Array, moves: Array) -> None:
        """Make and log moves that are known to be legal, or FORFEIT."""
        rules = self.rules
        self._grow_logs(rules.engine.move_rows(self._arrays(), rules.raw_config, rows, moves))

    def restart(self, rows: Array) -> None:
        self.play(rows, np.full(len(rows), RESTART, np.int64))

    def step(self, driver: Driver, threads: int, moves: Array, *outputs: object) -> None:
        """Run a `step` driver over all rows. The moves are known to be legal."""
        inputs = (self._arrays(), self.rules.raw_config, moves)
        self._grow_logs(max(run_split(driver, range(len(self)), threads, *inputs, *outputs)))

    def _arrays(self) -> tuple[Array, ...]:
        return self.slots, self.masks, self._logs, self._starts

    def _grow_logs(self, longest: int) -> None:
        """Keep a free place in every log, since compiled code writes the next move unchecked."""
        if longest >= self._logs.shape[1]:
            logs = np.zeros((len(self), longest * 3 // 2), np.int16)
            logs[:, : self._logs.shape[1]] = self._logs
            self._logs = logs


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


def check_seats(seat: ArrayLike, count: int, players: int) -> Array:
    seats = whole_numbers("seat", np.full(count, seat) if np.ndim(seat) == 0 else seat, count)
    for extreme in (seats.min(initial=0), seats.max(initial=0)):
        check_whole("seat", int(extreme), 0, players - 1)
    return seats
