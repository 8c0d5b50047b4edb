"""One running game. This is the inside of a `State` and of a `View`."""

from __future__ import annotations

import array
import difflib
from collections.abc import Iterator
from typing import Any, Final

import numpy as np

from meeplezoo.envs.compiler.slot import FORFEIT, OUTCOME, ROLL
from meeplezoo.envs.core.move_log import MoveLog, Reseedings, Sample
from meeplezoo.envs.core.rules import Rules
from meeplezoo.envs.kit.errors import IllegalActionError, as_whole, counted, quoted
from meeplezoo.envs.kit.layout import CHANCE, GAME_OVER, Array
from meeplezoo.envs.kit.options import check_flag
from meeplezoo.envs.kit.randomness import MANUAL, check_seed, derive_seed, new_stream

_EXAMPLES: Final = 6  # legal actions named in an error


class InnerState:
    """Owns a game's slot, its action mask and its move log, and keeps the three in step.

    Others may read `slots`, `mask` and `player`, but only its own methods change them.
    """

    __slots__ = ("_moves", "_sample", "_streams", "mask", "player", "rules", "slots")

    def __init__(
        self,
        rules: Rules,
        slots: Array,
        mask: Array,
        player: int,
        moves: array.array[int],
        streams: Reseedings,
        sample: Sample | None,
    ) -> None:
        self.rules = rules
        self.slots = slots  # one slot, as a row of bytes
        self.mask = mask
        self.player = player
        # The parts of a MoveLog, held apart so that a copy makes one object less.
        self._moves = moves
        self._streams = streams
        self._sample = sample

    @classmethod
    def at(cls, rules: Rules, slots: Array, log: MoveLog) -> InnerState:
        """The state of the position in `slots`. Its mask and its totals are worked out anew."""
        mask, moves = np.empty(rules.num_actions, np.int8), array.array("h", log.moves)
        state = cls(rules, slots, mask, CHANCE, moves, log.streams, log.sample)
        state._perform(ROLL)
        return state

    @classmethod
    def opening(cls, rules: Rules, sample: Sample | None = None) -> InnerState:
        """Where a move log begins: before any die is rolled, or else at `sample`.

        Its dice are manual.
        """
        slots = rules.new_slots(1)
        if sample is None:
            rules.engine.start(slots, rules.raw_config)
        else:
            slots[0] = np.frombuffer(sample.slots, np.uint8)
        return cls.at(rules, slots, MoveLog((), (), sample))

    # Reading

    @property
    def is_over(self) -> bool:
        return self.player == GAME_OVER

    @property
    def truncated(self) -> bool:
        return bool(self.field("truncated"))

    @property
    def position(self) -> Any:
        """The record that the rules work on."""
        return self.field("position")

    @property
    def scores(self) -> Array:
        return self.field("scores")[: self.rules.players].astype(np.int64)

    @property
    def log(self) -> MoveLog:
        """A copy, which later moves do not change."""
        return MoveLog(self._moves[:], self._streams, self._sample)

    def field(self, name: str) -> Array:
        """A field of the slot."""
        value: Array = self.slots.view(self.rules.engine.slot_type)[name][0, 0]
        return value

    def totals(self, kind: int) -> Array:
        """What each seat has earned so far under one kind of reward."""
        return self.field("totals")[kind, : self.rules.players].copy()

    def mask_for(self, seat: int) -> Array:
        return self.mask.copy() if self.player == seat else np.zeros(len(self.mask), np.int8)

    def legal_actions(self) -> list[int]:
        allowed = self.field("weights") if self.player == CHANCE else self.mask
        actions: list[int] = allowed.nonzero()[0].tolist()
        return actions

    # Playing

    def apply(self, action: Any) -> None:
        """Play an action or outcome by its number, or raise IllegalActionError."""
        if type(action) is not int or not 0 <= action < len(self.mask) or not self.mask[action]:
            action = self.check(action)
        rules = self.rules  # as `_perform`, whose call would add a tenth to the time of a move
        self.player = rules.engine.move_one(self.slots, rules.raw_config, action, self.mask)
        self._moves.append(action)

    def forfeit(self) -> None:
        if self.player < 0:
            raise IllegalActionError("no seat is to move, so none can forfeit")
        self._perform(FORFEIT)
        self._moves.append(FORFEIT)

    def set_dice(self, stream: int) -> None:
        """Roll from this stream from now on, or leave the rolls to the caller if it is MANUAL."""
        self.field("dice")[0] = stream
        self._streams += ((len(self._moves), stream),)
        if self.player == CHANCE:
            self._perform(ROLL)

    def _perform(self, move: int) -> None:
        rules = self.rules
        self.player = rules.engine.move_one(self.slots, rules.raw_config, move, self.mask)

    # Copying

    def clone(self, seed: int | None = None, manual_chance: bool | None = None) -> InnerState:
        """As `State.clone`."""
        copy = InnerState(
            self.rules,
            self.slots.copy(),
            self.mask.copy(),
            self.player,
            self._moves[:],
            self._streams,
            self._sample,
        )
        if manual_chance is not None and check_flag("manual_chance", manual_chance):
            copy.set_dice(MANUAL)
        elif seed is not None or (manual_chance is not None and self.field("dice")[0] == MANUAL):
            copy.set_dice(new_stream(seed))
        return copy

    def resampled(self, seat: int, seed: int | None, manual_chance: bool) -> InnerState:
        """As `View.sample_state`."""
        seed, state = check_seed(seed), self
        if self.rules.definition.secrets:
            state = InnerState.opening(
                self.rules, self.sample(seat, new_stream(derive_seed(seed, 1)))
            )
        return state.clone(seed, manual_chance)

    def sample(self, seat: int, stream: int) -> Sample:
        """This position, with all that the seat does not know drawn from the stream."""
        rules, slots = self.rules, self.slots.copy()
        rules.fields_of(slots)["dice"] = MANUAL
        seats, streams = np.array([seat], np.int64), np.array([[stream]], np.uint64)
        rules.engine.resample(slots, rules.raw_config, seats, streams)
        return Sample(slots.tobytes(), self.log, seat)

    # Naming and checking moves

    def move_name(self, move: object) -> str:
        """What the number means now: an outcome at a chance node, and otherwise an action."""
        if self.player != CHANCE:
            return self.action_name(max(self.player, 0), move)
        return self.outcome_name(move)

    def outcome_name(self, move: object) -> str:
        definition = self.rules.definition
        outcome = _check_range(move, definition.num_outcomes, "outcome")
        return definition.outcome_name(self.position, self.rules.config, outcome)

    def action_name(self, seat: int, action: object) -> str:
        rules = self.rules
        number = _check_range(action, rules.num_actions, "action")
        return rules.definition.action_name(self.position, rules.config, seat, number)

    def named_moves(self) -> Iterator[tuple[int, str]]:
        """Each legal move with its name."""
        definition, pos, config = self.rules.definition, self.position, self.rules.config
        for move in self.legal_actions():
            if self.player == CHANCE:
                yield move, definition.outcome_name(pos, config, move)
            else:
                yield move, definition.action_name(pos, config, self.player, move)

    def other_names(self) -> Iterator[tuple[int, str]]:
        """Each further name that a legal action goes by, with that action."""
        definition, pos, config = self.rules.definition, self.position, self.rules.config
        for move in self.legal_actions() if self.player >= 0 else ():
            yield from (
                (move, one) for one in definition.other_names(pos, config, self.player, move)
            )

    def moves_by_name(self) -> dict[str, int]:
        """The legal moves by all their names."""
        return {name: move for move, name in (*self.other_names(), *self.named_moves())}

    def parse_move(self, name: str) -> int:
        if self.is_over:
            raise self._illegal(quoted(name))
        wanted = plain_name(name) if isinstance(name, str) else None
        names = {}
        for move, known in self.named_moves():
            if plain_name(known) == wanted:
                return move
            names[known] = move
        for move, known in self.other_names():
            if plain_name(known) == wanted:
                return move
        nearest = difflib.get_close_matches(str(name)[:80], names, _EXAMPLES, cutoff=0)
        raise self._illegal(quoted(name), [names[known] for known in nearest])

    def check(self, action: object) -> int:
        """The action as an int, if it is legal."""
        number = as_whole(action)
        if number is None:
            raise self._illegal(f"{quoted(action)} (not a whole number)")
        allowed = self.field("weights") if self.player == CHANCE else self.mask
        if not 0 <= number < len(allowed):
            raise self._illegal(f"{quoted(number)} (outside 0 to {len(allowed) - 1})")
        if not allowed[number]:
            raise self._illegal(f"{number} ({self.move_name(number)!r})")
        return number

    def _illegal(self, what: str, examples: list[int] | None = None) -> IllegalActionError:
        if self.is_over:
            return IllegalActionError(f"cannot play {what}: the game is over")
        legal = self.legal_actions()
        listed = [f"{one} ({self.move_name(one)!r})" for one in examples or legal[:_EXAMPLES]]
        more = f" and {len(legal) - len(listed)} more" if len(legal) > len(listed) else ""
        who = "at this chance node" if self.player == CHANCE else f"for player_{self.player}"
        return IllegalActionError(f"illegal action {what} {who}; legal: {', '.join(listed)}{more}")

    # In words

    def status(self) -> str:
        if self.player >= 0:
            return f"player_{self.player} to move"
        if self.player == CHANCE:
            return "chance to move"
        if self.truncated:
            return "game over: cut off by max_turns"
        returns = self.totals(OUTCOME)
        if self.field("forfeited"):
            return f"game over: player_{returns.argmin()} forfeited"
        winners = [f"player_{seat}" for seat in np.flatnonzero(returns > 0)]
        return f"game over: {' and '.join(winners)} won" if winners else "game over: a draw"

    def text(self, seat: int | None) -> str:
        """The position as `seat` knows it, or for None with nothing hidden."""
        rules, pos = self.rules, self.position
        viewer = "" if seat is None else f" You are player_{seat}."
        turns = counted(pos.turn, "turn")
        heading = f"{rules.name.capitalize()}, after {turns}: {self.status()}.{viewer}"
        return f"{heading}\n\n{rules.definition.text(pos, rules.config, seat)}"


def plain_name(name: str) -> str:
    return "".join(name.split()).casefold()


def _check_range(value: object, count: int, kind: str) -> int:
    number = as_whole(value)
    if number is None or not 0 <= number < count:
        raise IllegalActionError(f"there is no {kind} {quoted(value)}: they are 0 to {count - 1}")
    return number
