"""What `tournament` gives back."""

import functools
from collections.abc import Mapping, Sequence
from typing import Any, Final

from meeplezoo.envs.core.errors import check_whole, quoted
from meeplezoo.envs.core.history import play_logged
from meeplezoo.envs.core.state import State
from meeplezoo.training.display import plain_text
from meeplezoo.training.tournaments import standings, terminal
from meeplezoo.training.tournaments.archive import Archive
from meeplezoo.training.tournaments.balance import balance
from meeplezoo.training.tournaments.rows import GameRows, Row
from meeplezoo.training.tournaments.set_up import Setup

_MOST_LISTED: Final = 100_000


class TournamentResult:
    """`ratings`, `pairwise`, `forfeits` and `games` go straight into `pandas.DataFrame`.

    Printing it gives the table. docs/tournaments.md lists the columns.
    """

    def __init__(self, setup: Setup, archive: Archive, rate: float | None = None) -> None:
        self._setup, self._archive, self._rows = setup, archive, GameRows(setup, archive)
        self.game, self.seed = setup.game, setup.seed
        self.ratings, self.pairwise = standings.standings(setup.names, self._rows)
        self.forfeits = standings.forfeits(setup.names, self._rows)
        self.games_per_second = rate
        """Of the games that this call played, if it played any."""

    @functools.cached_property
    def games(self) -> Sequence[Row]:
        """A list, or beyond 100,000 games a sequence that makes each row when it is read."""
        return list(self._rows) if len(self._rows) <= _MOST_LISTED else self._rows

    @functools.cached_property
    def balance(self) -> dict[str, Any]:
        return balance(self._rows)

    def replay(self, game: int | Mapping[str, Any]) -> State:
        """The end of one game, with its whole history, from its row or its number."""
        number = self._number(game)
        batch, place = divmod(number, self._setup.batch_size)
        played = self._archive.get(batch, self._setup.size_of(batch), with_moves=True)
        lengths = played.columns["moves"]
        state = self.game.new_state(int(self._setup.fixtures.seeds[number]))
        for move in played.moves[lengths[:place].sum() :][: lengths[place]].tolist():
            play_logged(state, move)
        return state

    def record(self, game: int | Mapping[str, Any]) -> dict[str, Any]:
        """That game's record, with the `names` of the entrants in its seats."""
        seating = self._rows.seating[self._number(game)]
        return self.replay(game).record() | {"names": [self._setup.names[n] for n in seating]}

    def _number(self, game: Any) -> int:
        if hasattr(game, "keys"):  # a dict, or a row from csv or pandas
            if "game" not in game:
                raise ValueError(f"a row has the game's number as 'game', unlike {quoted(game)}")
            game = int(game["game"])
        return check_whole("the number of a game", game, 0, len(self._rows) - 1)

    def __str__(self) -> str:
        return plain_text(terminal.summary(self))

    def __repr__(self) -> str:
        return f"<TournamentResult: {len(self._rows):,} games of {self.game.id}>"
