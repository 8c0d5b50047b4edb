"""One game in progress."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, SupportsIndex

from meeplezoo.envs.compiler.slot import OUTCOME
from meeplezoo.envs.core import history
from meeplezoo.envs.core.inner_state import InnerState
from meeplezoo.envs.core.svg_hook import svg_of
from meeplezoo.envs.core.view import View
from meeplezoo.envs.kit.errors import check_whole
from meeplezoo.envs.kit.layout import GAME_OVER, Array

if TYPE_CHECKING:
    from meeplezoo.envs.core.game import Game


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

    __slots__ = ("_game", "_inner")

    def __init__(self, game: Game, inner: InnerState) -> None:
        self._game = game
        self._inner = inner

    @property
    def game(self) -> Game:
        """The `Game` that is being played."""
        return self._game

    @property
    def player(self) -> int:
        """The seat to move, counted from 0, or else CHANCE or GAME_OVER."""
        return self._inner.player

    @property
    def is_over(self) -> bool:
        """Whether the game has ended, by its rules, by a forfeit or by `max_turns`."""
        return self._inner.player == GAME_OVER

    @property
    def truncated(self) -> bool:
        """Whether `max_turns` cut the game off."""
        return self._inner.truncated

    @property
    def scores(self) -> Array:
        """int64, shaped (players,): each seat's standing, in the game's own points."""
        return self._inner.scores

    @property
    def returns(self) -> Array:
        """float64, shaped (players,): each seat's result. A sole winner gets 1.

        They sum to zero, and are all zero until the game is decided.
        """
        return self._inner.totals(OUTCOME)

    def legal_actions(self) -> list[int]:
        """The legal actions in rising order. At a chance node, the possible outcomes."""
        return self._inner.legal_actions()

    def chance_outcomes(self) -> list[tuple[int, float]]:
        """Each possible outcome with its probability. The list is empty except at a chance node."""
        weights = self._inner.field("weights").tolist()
        total = sum(weights)
        return [(outcome, weight / total) for outcome, weight in enumerate(weights) if weight]

    def action_name(self, action: SupportsIndex) -> str:
        """What an action's number means to the seat to move, or an outcome's at a chance node."""
        return self._inner.move_name(action)

    def parse_action(self, name: str) -> int:
        """The number of the legal action with this name, or else an `IllegalActionError`.

        Letter case and spacing do not matter, and a move may have several names.
        """
        return self._inner.parse_move(name)

    def apply(self, action: SupportsIndex | str) -> None:
        """Play an action, or at a chance node an outcome, given by its number or its name.

        Raises:
            IllegalActionError: It is not legal now. The state is then unchanged.
        """
        inner = self._inner
        inner.apply(inner.parse_move(action) if isinstance(action, str) else action)

    def forfeit(self) -> None:
        """End the game against the seat to move: it gets -1, and the others share +1."""
        self._inner.forfeit()

    def clone(self, *, seed: int | None = None, manual_chance: bool | None = None) -> State:
        """An independent copy, which by default has the same future dice.

        Args:
            seed: Give the copy new dice, which roll by themselves.
            manual_chance: True leaves the copy's rolls to the caller, and False has them roll by
                themselves. None keeps them as they are.
        """
        return State(self._game, self._inner.clone(seed, manual_chance))

    def view(self, seat: int | None = None) -> View:
        """All that a seat may know now. By default it is the seat to move, or 0 if none is."""
        if seat is None:
            seat = max(self._inner.player, 0)
        else:
            seat = check_whole("seat", seat, 0, self._game.players - 1)
        return View(State(self._game, self._inner.clone()), seat)

    def record(self) -> dict[str, Any]:
        """The game, its options, and every move and roll by name, ready for `json.dump`.

        `Game.replay` turns it back into a state, and `write_replay` into a page.
        """
        return history.record_of(self._inner)

    def svg(self) -> str:
        """The position as an SVG picture, with nothing hidden. A notebook shows it by itself."""
        return svg_of(self._inner, None)

    _repr_svg_ = svg

    def __str__(self) -> str:
        return self._inner.text(None)

    def __repr__(self) -> str:
        return f"<State of {self._game.id}: {self._inner.status()}>"

    def __copy__(self) -> State:
        return self.clone()

    def __deepcopy__(self, memo: object) -> State:
        return self.clone()

    def __reduce__(self) -> tuple[Any, ...]:
        # Moves, not bytes: a saved state then outlives a change in the position's layout.
        saved = history.saved_form(self._inner.rules, self._inner.log)
        return history.restore_state, (self._game, saved)

    def __setstate__(self, saved: Mapping[str, Any]) -> None:
        self._inner = history.from_saved_form(self._inner.rules, saved)


def unwrap_state(state: State) -> InnerState:
    return state._inner  # noqa: SLF001


def view_of(game: Game, frozen: InnerState, seat: int) -> View:
    """A view that takes over `frozen`, which nothing may play on afterwards."""
    return View(State(game, frozen), seat)
