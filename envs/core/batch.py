"""Many games of one kind, held in arrays and moved together."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from meeplezoo.envs.core.encoders import observer_of
from meeplezoo.envs.core.inner_batch import InnerBatch, whole_numbers
from meeplezoo.envs.core.state import State, unwrap_state
from meeplezoo.envs.core.view import Encoder
from meeplezoo.envs.kit.layout import Array
from meeplezoo.envs.kit.options import check_flag
from meeplezoo.envs.kit.randomness import MANUAL, check_seed, new_streams

if TYPE_CHECKING:
    from meeplezoo.envs.core.game import Game


class GameBatch:
    """Many games that are moved and observed together in compiled code, for a batched search.

    Get one from `Game.batch`. Every array has a row for each game. Unlike those of a `BatchEnv`,
    these games never restart. Each keeps the dice of the state that it came from, whether those
    roll by themselves or are left to the caller.

    Example:
        >>> import meeplezoo as mz
        >>> game = mz.load_game("hununga")
        >>> games = game.batch([game.new_state(seed) for seed in range(3)])
        >>> games.apply(games.action_mask.argmax(axis=1))
        >>> games.observe().shape
        (3, 618)
    """

    def __init__(self, game: Game, inner: InnerBatch) -> None:
        self.game = game
        """The `Game` that is being played."""
        self._inner = inner

    def __len__(self) -> int:
        return len(self._inner)

    @property
    def player(self) -> Array:
        """int64, shaped (games,): the seat to move, CHANCE or GAME_OVER."""
        return self._inner.player

    @property
    def is_over(self) -> Array:
        """bool, shaped (games,): whether each game has ended."""
        return self._inner.is_over

    @property
    def truncated(self) -> Array:
        """bool, shaped (games,): whether `max_turns` cut each game off."""
        return self._inner.truncated

    @property
    def action_mask(self) -> Array:
        """int8, shaped (games, num_actions): 1 for each legal action of the seat to move."""
        return self._inner.masks.copy()

    @property
    def scores(self) -> Array:
        """int64, shaped (games, players): each seat's standing, in the game's own points."""
        return self._inner.scores

    @property
    def returns(self) -> Array:
        """float64, shaped (games, players): each seat's result, or zero while undecided."""
        return self._inner.returns

    def chance(self) -> Array:
        """float64, shaped (games, num_outcomes): the outcomes' probabilities at a chance node.

        The rows of other games are zero.
        """
        weights = self._inner.field("weights")[:, : self.game.num_outcomes]
        probabilities: Array = weights / np.maximum(weights.sum(axis=1, keepdims=True), 1)
        return probabilities

    def observe(self, seat: ArrayLike | None = None, encoder: str | Encoder = "flat") -> Array:
        """Each game as one of its seats sees it.

        Args:
            seat: One seat for all games, or one for each. By default it is the seat to move, or 0
                where none is.
            encoder: The name of one of the game's encodings, or an `Encoder`.

        Returns:
            An array shaped (games, *space.shape). The games' own encodings are float32.
        """
        inner, seats = self._inner, self._inner.check_seats(seat)
        return observer_of(self.game.encoder(encoder)).of_rows(inner, inner.all_rows(), seats)

    def take(
        self, indices: ArrayLike, *, seed: int | None = None, manual_chance: bool | None = None
    ) -> GameBatch:
        """A new batch of copies of these games, which by default have the same future dice.

        A search that expands one position many times must pass `seed` or `manual_chance`, or it
        will see the same rolls each time. Secrets are copied as they are.

        Args:
            indices: Whole numbers, shaped (copies,). An index may come more than once.
            seed: Give each copy new dice of its own, which roll by themselves.
            manual_chance: True leaves the copies' rolls to the caller, and False has them roll by
                themselves. None keeps them as they are.
        """
        rows = whole_numbers("indices", indices, np.size(indices))
        if len(rows):
            self._inner.check_row(int(rows.min()))
            self._inner.check_row(int(rows.max()))
        copies = self._inner.take(rows)
        changed = copies.all_rows()
        if manual_chance is not None and check_flag("manual_chance", manual_chance):
            copies.set_dice(changed, np.full(len(changed), MANUAL, np.uint64))
        elif seed is not None or manual_chance is not None:
            if seed is None:
                changed = np.flatnonzero(copies.field("dice") == MANUAL)
            copies.set_dice(changed, new_streams(check_seed(seed), len(changed))[:, 0])
        return GameBatch(self.game, copies)

    def apply(self, actions: ArrayLike) -> None:
        """Play an action, or at a chance node an outcome, in each game.

        Args:
            actions: Whole numbers, shaped (games,). Finished games ignore theirs.

        Raises:
            IllegalActionError: One of them is not legal. None is then played.
        """
        moves = whole_numbers("actions", actions, len(self))
        rows = np.flatnonzero(~self.is_over)
        self._inner.apply(rows, moves[rows])

    def state(self, index: int) -> State:
        """A copy of one game, with its history and its future dice."""
        return State(self.game, self._inner.state(self._inner.check_row(index)))

    def __reduce__(self) -> tuple[Any, ...]:
        return restore_batch, (
            self.game,
            [State(self.game, origin) for origin in self._inner.origins],
            self._inner.field("origin").tolist(),
            [self.state(row) for row in range(len(self))],
        )

    def __deepcopy__(self, memo: object) -> GameBatch:
        return self.take(self._inner.all_rows())


def unwrap_batch(batch: GameBatch) -> InnerBatch:
    return batch._inner  # noqa: SLF001


def restore_batch(
    game: Game, origins: Sequence[State], came_from: Sequence[int], states: Sequence[State]
) -> GameBatch:
    """Pickles name this function, so it keeps its name and its place."""
    starts, games = ([unwrap_state(state) for state in some] for some in (origins, states))
    rules = unwrap_batch(game.batch([])).rules
    return GameBatch(game, InnerBatch.resuming(rules, starts, came_from, games))
