"""One game in progress."""

from __future__ import annotations

import array
import difflib
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Final, SupportsIndex

import numpy as np

from meeplezoo.envs.compiler.slot import FORFEIT, OUTCOME, ROLL
from meeplezoo.envs.core import history
from meeplezoo.envs.core.history import MoveLog, Reseedings, Sample
from meeplezoo.envs.core.picture import current_svg
from meeplezoo.envs.core.view import View
from meeplezoo.envs.kit.errors import IllegalActionError, as_whole, check_whole, counted, quoted
from meeplezoo.envs.kit.layout import CHANCE, GAME_OVER, Array
from meeplezoo.envs.kit.options import check_flag
from meeplezoo.envs.kit.randomness import MANUAL, check_seed, derive_seed, new_stream

if TYPE_CHECKING:
    from meeplezoo.envs.core.game import Game

_EXAMPLES: Final = 6  # legal actions named in an error


class State:
    """One game in progress, with all its secrets and its future dice.

    Get one from `Game.new_state`. Hand agents a `view` of it, and never the state itself. A state
    can be copied and pickled at any time, and the copy goes on identically.

    Example:
        >>> import meeplezoo as mz
        >>> game = mz.load_game("hununga")
        >>> state, agent = game.new_state(seed=0), mz.load_agent("random", game, seed=0)
        >>> while not state.is_over:
        ...     state.apply(agent.act(state.view()))
        >>> sorted(state.returns.tolist())
        [-1.0, 1.0]
    """

    __slots__ = ("_moves", "_player", "_sample", "_streams", "game", "mask", "slots")

    def __init__(
        self,
        game: Game,
        slots: Array,
        mask: Array,
        player: int,
        moves: array.array[int],
        streams: Reseedings,
        sample: Sample | None,
    ) -> None:
        self.game = game
        """The `Game` that is being played."""
        # Others may read these two, but only the state's own methods change them.
        self.slots, self.mask = slots, mask  # the first is one slot, as a row of bytes
        self._player = player
        # The parts of a MoveLog, held apart so that a copy makes one object less.
        self._moves, self._streams, self._sample = moves, streams, sample

    @property
    def player(self) -> int:
        """The seat to move, counted from 0, or else CHANCE or GAME_OVER."""
        return self._player

    @property
    def is_over(self) -> bool:
        """Whether the game has ended, by its rules, by a forfeit or by `max_turns`."""
        return self._player == GAME_OVER

    @property
    def truncated(self) -> bool:
        """Whether `max_turns` cut the game off."""
        return bool(self.field("truncated"))

    @property
    def scores(self) -> Array:
        """int64, shaped (players,): each seat's standing, in the game's own points."""
        return self.field("scores")[: self.game.players].astype(np.int64)

    @property
    def returns(self) -> Array:
        """float64, shaped (players,): each seat's result. A sole winner gets 1.

        In a game with stakes they are its payoffs. They sum to zero, and are all zero until the
        game is decided.
        """
        return self.totals(OUTCOME)

    def legal_actions(self) -> list[int]:
        """The legal actions in rising order. At a chance node, the possible outcomes."""
        actions: list[int] = self._allowed().nonzero()[0].tolist()
        return actions

    def chance_outcomes(self) -> list[tuple[int, float]]:
        """Each possible outcome with its probability. The list is empty except at a chance node."""
        weights = self.field("weights").tolist()
        total = sum(weights)
        return [(outcome, weight / total) for outcome, weight in enumerate(weights) if weight]

    def action_name(self, action: SupportsIndex) -> str:
        """What an action's number means to the seat to move, or an outcome's at a chance node."""
        if self._player == CHANCE:
            return self.outcome_name(action)
        return self.action_name_for(max(self._player, 0), action)

    def parse_action(self, name: str) -> int:
        """The number of the legal action with this name, or else an `IllegalActionError`.

        Letter case and spacing do not matter, and a move may have several names.
        """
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

    def apply(self, action: SupportsIndex | str) -> None:
        """Play an action, or at a chance node an outcome, given by its number or its name.

        Raises:
            IllegalActionError: It is not legal now. The state is then unchanged.
        """
        self.play(self.parse_action(action) if isinstance(action, str) else action)

    def forfeit(self) -> None:
        """End the game against the seat to move, which gets the least return that there is."""
        if self._player < 0:
            raise IllegalActionError("no seat is to move, so none can forfeit")
        self._perform(FORFEIT)
        self._moves.append(FORFEIT)

    def clone(self, *, seed: int | None = None, manual_chance: bool | None = None) -> State:
        """An independent copy, which by default has the same future dice.

        Args:
            seed: Give the copy new dice, which roll by themselves.
            manual_chance: True leaves the copy's rolls to the caller, and False has them roll by
                themselves. None keeps them as they are.
        """
        copy = State(
            self.game,
            self.slots.copy(),
            self.mask.copy(),
            self._player,
            self._moves[:],
            self._streams,
            self._sample,
        )
        if manual_chance is not None and check_flag("manual_chance", manual_chance):
            copy.set_dice(MANUAL)
        elif seed is not None or (manual_chance is not None and self.field("dice")[0] == MANUAL):
            copy.set_dice(new_stream(seed))
        return copy

    def view(self, seat: int | None = None) -> View:
        """All that a seat may know now. By default it is the seat to move, or 0 if none is."""
        if seat is None:
            seat = max(self._player, 0)
        else:
            seat = check_whole("seat", seat, 0, self.game.players - 1)
        return View(self.clone(), seat)

    def record(self) -> dict[str, Any]:
        """The game, its options, and every move and roll by name, ready for `json.dump`.

        `Game.replay` turns it back into a state, and `write_replay` into a page.
        """
        return history.record_of(self)

    def svg(self) -> str:
        """The position as an SVG picture, with nothing hidden. A notebook shows it by itself."""
        return current_svg(self, None)

    _repr_svg_ = svg

    def __str__(self) -> str:
        return self.text()

    def __repr__(self) -> str:
        return f"<State of {self.game.id}: {self.status()}>"

    def __copy__(self) -> State:
        return self.clone()

    def __deepcopy__(self, memo: object) -> State:
        return self.clone()

    def __reduce__(self) -> tuple[Any, ...]:
        # Moves, not bytes: a saved state then outlives a change in the position's layout.
        saved = history.saved_form(self.game, self.log)
        return history.restore_state, (self.game, saved)

    # The rest is for the package's own use.

    @property
    def position(self) -> Any:
        """The record that the rules work on."""
        return self.field("position")

    @property
    def log(self) -> MoveLog:
        """A copy, which later moves do not change."""
        return MoveLog(self._moves[:], self._streams, self._sample)

    def field(self, name: str) -> Array:
        """A field of the slot."""
        value: Array = np.ndarray((), self.game.engine.slot_type, self.slots)[name][()]
        return value

    def totals(self, kind: int) -> Array:
        """What each seat has earned so far under one kind of reward."""
        return self.field("totals")[kind, : self.game.players].copy()

    def scores_shown(self, seat: int | None) -> list[int | None]:
        """The scores as a person at that seat is shown them, with None for any that is hidden."""
        hides, config = self.game.definition.guide.hides_score, self.game.config
        scores: list[int | None] = self.scores.tolist()
        if hides is None or seat is None:
            return scores
        return [None if hides(self.position, config, n, seat) else s for n, s in enumerate(scores)]

    def mask_for(self, seat: int) -> Array:
        return self.mask.copy() if self._player == seat else np.zeros(len(self.mask), np.int8)

    def play(self, action: Any) -> None:
        """Play an action or outcome by its number, or raise IllegalActionError."""
        if type(action) is np.int64:
            action = int(action)
        if type(action) is not int or not 0 <= action < len(self.mask) or not self.mask[action]:
            action = self.check(action)
        game = self.game  # as `_perform`, whose call would add a tenth to the time of a move
        self._player = game.engine.move_one(self.slots, game.raw_config, action, self.mask)
        self._moves.append(action)

    def set_dice(self, stream: int) -> None:
        """Roll from this stream from now on, or leave the rolls to the caller if it is MANUAL."""
        self.field("dice")[0] = stream
        self._streams += ((len(self._moves), stream),)
        if self._player == CHANCE:
            self._perform(ROLL)

    def _perform(self, move: int) -> None:
        game = self.game
        self._player = game.engine.move_one(self.slots, game.raw_config, move, self.mask)

    def resampled(self, seat: int, seed: int | None, manual_chance: bool) -> State:
        """As `View.sample_state`."""
        seed, state = check_seed(seed), self
        if self.game.definition.secrets:
            state = self.game.opening(self.sample(seat, new_stream(derive_seed(seed, 1))))
        return state.clone(seed=seed, manual_chance=manual_chance)

    def sample(self, seat: int, stream: int) -> Sample:
        """This position, with all that the seat does not know drawn from the stream."""
        game, slots = self.game, self.slots.copy()
        game.fields_of(slots)["dice"] = MANUAL
        seats, streams = np.array([seat], np.int64), np.array([[stream]], np.uint64)
        game.engine.resample(slots, game.raw_config, seats, streams)
        return Sample(slots.tobytes(), self.log, seat)

    def outcome_name(self, move: object) -> str:
        definition = self.game.definition
        outcome = _check_range(move, definition.num_outcomes, "outcome")
        return definition.outcome_name(self.position, self.game.config, outcome)

    def action_name_for(self, seat: int, action: object) -> str:
        game = self.game
        number = _check_range(action, game.num_actions, "action")
        return game.definition.action_name(self.position, game.config, seat, number)

    def named_moves(self) -> Iterator[tuple[int, str]]:
        """Each legal move with its name."""
        definition, pos, config = self.game.definition, self.position, self.game.config
        for move in self.legal_actions():
            if self._player == CHANCE:
                yield move, definition.outcome_name(pos, config, move)
            else:
                yield move, definition.action_name(pos, config, self._player, move)

    def other_names(self) -> Iterator[tuple[int, str]]:
        """Each further name that a legal action goes by, with that action."""
        definition, pos, config = self.game.definition, self.position, self.game.config
        for move in self.legal_actions() if self._player >= 0 else ():
            yield from (
                (move, one) for one in definition.other_names(pos, config, self._player, move)
            )

    def moves_by_name(self) -> dict[str, int]:
        """The legal moves by all their names."""
        return {name: move for move, name in (*self.other_names(), *self.named_moves())}

    def check(self, action: object) -> int:
        """The action as an int, if it is legal."""
        number = as_whole(action)
        if number is None:
            raise self._illegal(f"{quoted(action)} (not a whole number)")
        allowed = self._allowed()
        if not 0 <= number < len(allowed):
            raise self._illegal(f"{quoted(number)} (outside 0 to {len(allowed) - 1})")
        if not allowed[number]:
            raise self._illegal(f"{number} ({self.action_name(number)!r})")
        return number

    def _allowed(self) -> Array:
        return self.field("weights") if self._player == CHANCE else self.mask

    def _illegal(self, what: str, examples: list[int] | None = None) -> IllegalActionError:
        if self.is_over:
            return IllegalActionError(f"cannot play {what}: the game is over")
        legal = self.legal_actions()
        listed = [f"{one} ({self.action_name(one)!r})" for one in examples or legal[:_EXAMPLES]]
        more = f" and {len(legal) - len(listed)} more" if len(legal) > len(listed) else ""
        who = "at this chance node" if self._player == CHANCE else f"for player_{self._player}"
        return IllegalActionError(f"illegal action {what} {who}; legal: {', '.join(listed)}{more}")

    def status(self) -> str:
        if self._player >= 0:
            return f"player_{self._player} to move"
        if self._player == CHANCE:
            return "chance to move"
        if self.truncated:
            return "game over: cut off by max_turns"
        returns = self.totals(OUTCOME)
        if self.field("forfeited"):
            return f"game over: player_{returns.argmin()} forfeited"
        winners = {f"player_{seat}": returns[seat] for seat in np.flatnonzero(returns > 0)}
        if not winners:
            return "game over: a draw"
        if self.game.has_stakes:
            return "game over: " + " and ".join(f"{n} won {gain:g}" for n, gain in winners.items())
        return f"game over: {' and '.join(winners)} won"

    def text(self, seat: int | None = None) -> str:
        """The position as `seat` knows it, or for None with nothing hidden."""
        game, pos = self.game, self.position
        viewer = "" if seat is None else f" You are player_{seat}."
        turns = counted(pos.turn, "turn")
        heading = f"{game.name.capitalize()}, after {turns}: {self.status()}.{viewer}"
        return f"{heading}\n\n{game.definition.text(pos, game.config, seat)}"


def plain_name(name: str) -> str:
    return "".join(name.split()).casefold()


def _check_range(value: object, count: int, kind: str) -> int:
    number = as_whole(value)
    if number is None or not 0 <= number < count:
        raise IllegalActionError(f"there is no {kind} {quoted(value)}: they are 0 to {count - 1}")
    return number
