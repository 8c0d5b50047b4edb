"""Games in which the learner holds one seat, and an opponent all the others."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from meeplezoo.envs.adapters.one_seat import START_TRIES, never_moved
from meeplezoo.envs.core.batch import GameBatch
from meeplezoo.envs.core.encoders import BoundEncoder
from meeplezoo.envs.core.game import Game
from meeplezoo.envs.core.layout import Array
from meeplezoo.envs.core.players import (
    Agent,
    copy_agent,
    for_other_seats,
    play_rows,
    remembers,
    reset_agent,
)
from meeplezoo.envs.core.randomness import derive_seed, new_streams


class Table:
    """`count` streams of one game. `pay` weighs the outcome and the lead in scores."""

    def __init__(
        self, game: Game, count: int, opponent: Agent, encoder: BoundEncoder, pay: Array
    ) -> None:
        self.game, self.count, self.opponent, self.encoder = game, count, opponent, encoder
        self.rows = np.arange(count)
        self._pay = pay

    def start(self, seed: int) -> None:
        self.games = GameBatch._starting(self.game, new_streams(derive_seed(seed, 1), self.count))
        self.seats = np.zeros(self.count, np.int64)
        self._earned = np.zeros(self.count)
        self.reseed(seed)
        self._copy_opponent()
        self._begin(self.rows)

    def reseed(self, seed: int) -> None:
        """Seed all but the dice, which each game carries."""
        self._seat_draws = np.random.default_rng(derive_seed(seed, 2))
        reset_agent(self.opponent, derive_seed(seed, 3))

    def observe(self, out: Array) -> None:
        self.encoder._into(self.games, self.seats, out)

    def answer(self) -> tuple[Array, dict[int, dict[str, Any]]]:
        """Play on to the learner's next decisions. Gives its rewards, and the games that ended."""
        games = self.games
        self._let_opponent_play(self.rows)
        before, self._earned = self._earned, self._worth(games._note("totals"), self.rows)
        rewards, endings = self._earned - before, {}
        if len(ended := np.flatnonzero(games.is_over)):
            sights = self.encoder._of_rows(games, ended, self.seats[ended])
            truncated, returns = games.truncated, games.returns
            for row, observation in zip(ended.tolist(), sights, strict=True):
                endings[row] = {
                    "TimeLimit.truncated": bool(truncated[row]),
                    "terminal_observation": observation,
                    "is_success": bool(returns[row, self.seats[row]] > 0),
                }
            self._begin(ended)
        return rewards, endings

    def saved(self) -> dict[str, Array]:
        """The games in progress as dice and moves, which outlive any change of layout."""
        lengths = self.games._note("length").copy()
        return {
            "seats": self.seats.copy(),
            "dice": self.games._note("first_dice").copy().view(np.int64),
            "lengths": lengths,
            "moves": self.games._logs[:, : lengths.max()].copy(),
        }

    def restore(self, saved: Mapping[str, Array]) -> None:
        self.games = GameBatch._with_dice(self.game, saved["dice"].view(np.uint64))
        for made, moves in enumerate(saved["moves"].T.astype(np.int64)):
            rows = self.rows[saved["lengths"] > made]
            self.games._apply(rows, moves[rows])
        self.seats = saved["seats"].copy()
        self._earned = self._worth(self.games._note("totals"), self.rows)
        self.seat_opponent()

    def seat_opponent(self) -> None:
        """Have `opponent` take over the games in progress, with no memory of them."""
        self._copy_opponent()
        for twin, dice in zip(self._twins, self.games._note("first_dice").tolist(), strict=False):
            reset_agent(twin, derive_seed(dice))

    def _worth(self, totals: Array, rows: Array) -> Array:
        worth: Array = (totals[rows, :, self.seats[rows]] * self._pay).sum(axis=1)
        return worth

    def _copy_opponent(self) -> None:
        copies = self.count if remembers(self.opponent) else 0
        self._twins = [for_other_seats(copy_agent(self.opponent), self.game) for _ in range(copies)]

    def _begin(self, rows: Array) -> None:
        """Start games in these streams, and play on to the learner's first decision."""
        opening = self.game._opening._note("totals")
        for _ in range(START_TRIES):
            self.games._restart(rows)
            self.seats[rows] = self._seat_draws.integers(self.game.players, size=len(rows))
            self._earned[rows] = self._pay @ opening[:, self.seats[rows]]
            for row in rows if self._twins else ():
                reset_agent(self._twins[row], int(self._seat_draws.integers(2**63)))
            self._let_opponent_play(rows)
            rows = rows[self.games.is_over[rows]]
            if not len(rows):
                return
        raise never_moved("the learner")

    def _let_opponent_play(self, rows: Array) -> None:
        to_move = self.games._note("position")["player"]  # a view, so it stays up to date
        while True:
            players = to_move[rows]
            rows = rows[(players >= 0) & (players != self.seats[rows])]
            if not len(rows):
                return
            if self._twins:
                for row in rows:
                    play_rows(self._twins[row], self.games, np.array([row]))
            else:
                play_rows(self.opponent, self.games, rows)
