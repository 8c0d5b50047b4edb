"""What `tournament` returns."""

import functools
from collections.abc import Mapping, Sequence
from typing import Any, Final

from rich.console import RenderableType

from meeplezoo.envs.core.history import play_logged
from meeplezoo.envs.core.state import State
from meeplezoo.envs.kit.errors import check_whole, quoted
from meeplezoo.envs.rendering.names import short_names
from meeplezoo.training.reporting.display import plain_text
from meeplezoo.training.tournaments.results import standings, terminal
from meeplezoo.training.tournaments.results.adjusted import Luck, adjusted_results
from meeplezoo.training.tournaments.results.archive import Archive
from meeplezoo.training.tournaments.results.balance import balance
from meeplezoo.training.tournaments.results.rows import GameRows, Row
from meeplezoo.training.tournaments.set_up import Setup

_MOST_LISTED: Final = 100_000


class TournamentResult:
    """The ratings and the games of a tournament. Printing it gives the ranking as a table.

    Get one from `tournament` or `load_tournament`. `ratings`, `pairwise`, `forfeits` and `games`
    are lists of dicts, ready for `pandas.DataFrame`. docs/tournaments.md lists their keys.

    Attributes:
        game: The `Game` that was played.
        seed: The tournament's seed.
        ratings: For each entrant, best first: its name, rating and share of wins, with intervals.
            In a game with stakes, the rating is the mean payoff.
        pairwise: For each two entrants: their share against each other, and their difference.
        forfeits: For each entrant and kind of fault: how often it forfeited, and the first cause.
        games_per_second: The rate of the games that this call played, or None if it played none.
        games_reused: How many games this call took from its folder, in place of playing them.

    Example:
        >>> import meeplezoo as mz
        >>> result = mz.tournament("hununga", ["random", "heuristic"], games=20)
        >>> result.ratings[0]["name"]
        'heuristic'
        >>> result.replay(result.games[0]).is_over
        True
    """

    def __init__(
        self,
        setup: Setup,
        archive: Archive,
        anchor: str | None,
        rate: float | None = None,
        reused: int = 0,
        luck: Luck | None = None,
    ) -> None:
        self.game, self.seed = setup.game, setup.seed
        self.setup, self.archive, self.anchor = setup, archive, anchor
        self.rows, self.labels = GameRows(setup, archive), short_names(setup.names)
        self.ratings, self.pairwise, self.at_zero = standings.standings(setup, self.rows, anchor)
        self.judge = luck and luck.judge
        adjusted = adjusted_results(setup, self.rows, luck) if luck else []
        for row in self.ratings if luck else ():
            found = adjusted[setup.names.index(row["name"])] or (None, None, None)
            row["adjusted"], row["adjusted_low"], row["adjusted_high"] = found
        self.forfeits = standings.forfeits(setup.names, self.rows)
        self.games_per_second, self.games_reused = rate, reused

    @functools.cached_property
    def games(self) -> Sequence[Row]:
        """A row for each game. Beyond 100,000 games, each row is made only when it is read."""
        return list(self.rows) if len(self.rows) <= _MOST_LISTED else self.rows

    @functools.cached_property
    def balance(self) -> dict[str, Any]:
        """What the games say of the game itself: wins by seat, lengths, and how games ended."""
        return balance(self.game, self.rows)

    def replay(self, game: int | Mapping[str, Any]) -> State:
        """The final `State` of one game, with its whole history, from its row or its number."""
        batch = self.setup.batch_of(number := self._number(game))
        place = number - self.setup.games_of(batch).start
        played = self.archive.get(batch, self.setup.size_of(batch), with_moves=True)
        lengths = played.columns["moves"]
        state = self.game.new_state(int(self.setup.schedule.seeds[number]))
        for move in played.moves[lengths[:place].sum() :][: lengths[place]].tolist():
            play_logged(state, move)
        return state

    def record(self, game: int | Mapping[str, Any]) -> dict[str, Any]:
        """The record of one game, from its row or its number, with the entrants' `names`."""
        names = [self.setup.names[entrant] for entrant in self.rows.seating[self._number(game)]]
        return self.replay(game).record() | {"names": names}

    def transcript(self, game: int | Mapping[str, Any]) -> list[dict[str, Any]]:
        """What the text agents that keep transcripts were asked in one game, and what they said.

        Each entry has the "game", the "decision" within it, the "seat", the "entrant" and the
        "messages". The rules, which are the first message of every decision, are left out.
        """
        batch = self.setup.batch_of(number := self._number(game))
        return [one for one in self.transcripts_of_batch(batch) if one["game"] == number]

    def transcripts_of_batch(self, batch: int) -> list[dict[str, Any]]:
        first, size = self.setup.games_of(batch).start, self.setup.size_of(batch)
        kept = self.archive.get(batch, size, with_moves=True).transcripts
        return [one | {"game": first + one["game"]} for one in kept]

    def _number(self, game: Any) -> int:
        if hasattr(game, "keys"):  # a dict, or a row from csv or pandas
            if "game" not in game:
                raise ValueError(f"a row has the game's number as 'game', unlike {quoted(game)}")
            game = int(game["game"])
        return check_whole("the number of a game", game, 0, len(self.rows) - 1)

    def __rich__(self) -> RenderableType:
        return terminal.summary(self)

    def __str__(self) -> str:
        return plain_text(self)

    def __repr__(self) -> str:
        return f"<TournamentResult: {len(self.rows):,} games of {self.game.id}>"
