"""One game in progress."""

from __future__ import annotations

import difflib
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, SupportsIndex

import numpy as np

from meeplezoo.envs.art import picture
from meeplezoo.envs.core import history
from meeplezoo.envs.core.errors import IllegalActionError, as_whole, check_whole, counted, quoted
from meeplezoo.envs.core.layout import CHANCE, GAME_OVER, Array
from meeplezoo.envs.core.options import check_flag
from meeplezoo.envs.core.randomness import MANUAL, check_seed, derive_seed, new_stream
from meeplezoo.envs.core.slot import CATCH_UP, FORFEIT, OUTCOME
from meeplezoo.envs.core.trail import PastView, Sample, Trail, new_trail
from meeplezoo.envs.core.view import View

if TYPE_CHECKING:
    from meeplezoo.envs.core.game import Game

_EXAMPLES = 6  # legal actions named in an error


class State:
    """The whole truth of one game, secrets included. Get one from `Game.new_state`."""

    __slots__ = ("_game", "_mask", "_player", "_slots", "_trail")

    def __init__(self, game: Game, slots: Array, mask: Array, player: int, trail: Trail) -> None:
        self._game = game
        self._slots = slots  # one slot, as a row of bytes
        self._mask = mask
        self._player = player
        self._trail = trail

    @classmethod
    def _at(cls, game: Game, slots: Array, trail: Trail) -> State:
        """A state around a slot whose notes may be out of date."""
        state = cls(game, slots, np.empty(game.num_actions, np.int8), CHANCE, trail)
        state._perform(CATCH_UP)
        return state

    @property
    def game(self) -> Game:
        return self._game

    @property
    def player(self) -> int:
        """The seat to move, CHANCE or GAME_OVER."""
        return self._player

    @property
    def is_over(self) -> bool:
        return self._player == GAME_OVER

    @property
    def truncated(self) -> bool:
        """Whether `max_turns` cut the game off."""
        return bool(self._note("truncated"))

    @property
    def scores(self) -> Array:
        """Each seat's standing, in the game's own points."""
        return self._note("scores")[: self._game.players].astype(np.int64)

    @property
    def returns(self) -> Array:
        """Each seat's result. They sum to zero, and are all zero until the game is decided."""
        return self._totals(OUTCOME)

    def legal_actions(self) -> list[int]:
        """In rising order. At a chance node, the outcomes."""
        allowed = self._note("weights") if self._player == CHANCE else self._mask
        actions: list[int] = allowed.nonzero()[0].tolist()
        return actions

    def chance_outcomes(self) -> list[tuple[int, float]]:
        """Each outcome with its probability; none, away from a chance node."""
        weights = self._note("weights").tolist()
        total = sum(weights)
        return [(outcome, weight / total) for outcome, weight in enumerate(weights) if weight]

    def action_name(self, action: SupportsIndex) -> str:
        """What the number means to the player to move."""
        if self._player != CHANCE:
            return self._name_for(max(self._player, 0), action)
        game = self._game
        outcome = _check_range(action, game.num_outcomes, "outcome")
        return game._definition.outcome_name(self._position(), game._config, outcome)

    def parse_action(self, name: str) -> int:
        """The legal action of that name. Letter case and spacing do not matter."""
        if self.is_over:
            raise self._illegal(quoted(name))
        wanted = plain_name(name) if isinstance(name, str) else None
        names = {}
        for action, known in self._named_actions():
            if plain_name(known) == wanted:
                return action
            names[known] = action
        nearest = difflib.get_close_matches(str(name)[:80], names, _EXAMPLES, cutoff=0)
        raise self._illegal(quoted(name), [names[known] for known in nearest])

    def apply(self, action: SupportsIndex | str) -> None:
        """Play a legal action or outcome, given by number or by name."""
        if type(action) is not int or not 0 <= action < len(self._mask) or not self._mask[action]:
            action = self.parse_action(action) if isinstance(action, str) else self._check(action)
        self._perform(action)
        self._trail.moves.append(action)

    def forfeit(self) -> None:
        """End the game against the seat to move: it gets -1, and the others share +1."""
        if self._player < 0:
            raise IllegalActionError("no seat is to move, so none can forfeit")
        self._perform(FORFEIT)
        self._trail.moves.append(FORFEIT)

    def clone(self, *, seed: int | None = None, manual_chance: bool | None = None) -> State:
        """An independent copy with the same future dice.

        With a `seed` the copy rolls new dice by itself; `manual_chance` says who rolls them.
        """
        twin = State(
            self._game, self._slots.copy(), self._mask.copy(), self._player, self._trail.copy()
        )
        if manual_chance is not None and check_flag("manual_chance", manual_chance):
            twin._set_dice(MANUAL)
        elif seed is not None or (manual_chance is not None and self._note("dice")[0] == MANUAL):
            twin._set_dice(new_stream(seed))
        return twin

    def view(self, seat: int | None = None) -> View:
        """All that a seat may know now. By default the seat to move, or seat 0 if none is."""
        if seat is None:
            return View(self.clone(), max(self._player, 0))
        return View(self.clone(), check_whole("seat", seat, 0, self._game.players - 1))

    def record(self) -> dict[str, Any]:
        """The game, its options, and every move and roll by name, ready for `json.dump`."""
        return history.record_of(self)

    def svg(self) -> str:
        """The position as a picture, with nothing hidden. A notebook shows it by itself."""
        return self._svg(None)

    _repr_svg_ = svg

    def __str__(self) -> str:
        return self._text(None)

    def __repr__(self) -> str:
        return f"<State of {self._game.id}: {self._status()}>"

    def __copy__(self) -> State:
        return self.clone()

    def __deepcopy__(self, memo: object) -> State:
        return self.clone()

    def __reduce__(self) -> tuple[Any, ...]:
        # Moves, not bytes: a saved state then outlives a change in the position's layout.
        return history.restore_state, (self._game, history.saved_form(self._game, self._trail))

    def _note(self, name: str) -> Array:
        value: Array = self._slots.view(self._game._engine.slot_type)[name][0, 0]
        return value

    def _position(self) -> Any:
        return self._note("position")

    def _totals(self, kind: int) -> Array:
        return self._note("totals")[kind, : self._game.players].copy()

    def _perform(self, move: int) -> None:
        game = self._game
        self._player = game._engine.move_one(self._slots, game._raw_config, move, self._mask)

    def _set_dice(self, stream: int) -> None:
        self._note("dice")[0] = stream
        self._trail.set_dice(stream)
        if self._player == CHANCE:
            self._perform(CATCH_UP)

    def _resampled(self, seat: int, seed: int | None, manual_chance: bool) -> State:
        game, seed = self._game, check_seed(seed)
        state = self
        if game._definition.secrets:
            slots = self._slots.copy()
            slots.view(game._engine.slot_type)["dice"] = MANUAL
            stream = np.array([new_stream(derive_seed(seed, 1))], np.uint64)
            game._engine.resample(slots, game._raw_config, seat, stream)
            sample = Sample(slots.tobytes(), PastView(self._trail, seat))
            state = State._at(game, slots, new_trail(sample))
        return state.clone(seed=seed, manual_chance=manual_chance)

    def _name_for(self, seat: int, action: object) -> str:
        game = self._game
        number = _check_range(action, game.num_actions, "action")
        return game._definition.action_name(self._position(), game._config, seat, number)

    def _named_actions(self) -> Iterator[tuple[int, str]]:
        definition, pos, config = self._game._definition, self._position(), self._game._config
        for action in self.legal_actions():
            if self._player == CHANCE:
                yield action, definition.outcome_name(pos, config, action)
            else:
                yield action, definition.action_name(pos, config, self._player, action)

    def _check(self, action: object) -> int:
        """The action as an int, if it is legal."""
        number = as_whole(action)
        if number is None:
            raise self._illegal(f"{quoted(action)} (not a whole number)")
        chance = self._player == CHANCE
        allowed = self._note("weights") if chance else self._mask
        if not 0 <= number < len(allowed):
            raise self._illegal(f"{quoted(number)} (outside 0 to {len(allowed) - 1})")
        if not allowed[number]:
            raise self._illegal(f"{number} ({self.action_name(number)!r})")
        return number

    def _illegal(self, what: str, examples: list[int] | None = None) -> IllegalActionError:
        if self.is_over:
            return IllegalActionError(f"cannot play {what}: the game is over")
        legal = self.legal_actions()
        listed = [f"{one} ({self.action_name(one)!r})" for one in examples or legal[:_EXAMPLES]]
        more = f" and {len(legal) - len(listed)} more" if len(legal) > len(listed) else ""
        who = "at this chance node" if self._player == CHANCE else f"for player_{self._player}"
        return IllegalActionError(f"illegal action {what} {who}; legal: {', '.join(listed)}{more}")

    def _status(self) -> str:
        if self._player >= 0:
            return f"player_{self._player} to move"
        if self._player == CHANCE:
            return "chance to move"
        if self.truncated:
            return "game over: cut off by max_turns"
        if self._note("forfeited"):
            return f"game over: player_{self.returns.argmin()} forfeited"
        winners = [f"player_{seat}" for seat in np.flatnonzero(self.returns > 0)]
        return f"game over: {' and '.join(winners)} won" if winners else "game over: a draw"

    def _svg(self, seat: int | None) -> str:
        seats = () if seat is None else (seat,)
        latest = history.latest(self._game, self._trail, picture.LATEST_MOVES, *seats)
        return picture.svg(self, seat, latest)

    def _text(self, seat: int | None) -> str:
        game, pos = self._game, self._position()
        viewer = "" if seat is None else f" You are player_{seat}."
        turns = counted(pos.turn, "turn")
        heading = f"{game.name.capitalize()}, after {turns}: {self._status()}.{viewer}"
        return f"{heading}\n\n{game._definition.text(pos, game._config, seat)}"


def plain_name(name: str) -> str:
    return "".join(name.split()).casefold()


def _check_range(value: object, count: int, kind: str) -> int:
    number = as_whole(value)
    if number is None or not 0 <= number < count:
        raise IllegalActionError(f"there is no {kind} {quoted(value)}: they are 0 to {count - 1}")
    return number
