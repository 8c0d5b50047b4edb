"""A finished tournament's games and statistics. This is the inside of a `TournamentResult`."""

import functools
from typing import Any

from meeplezoo.envs.core.history import play_logged
from meeplezoo.envs.core.state import State, unwrap_state
from meeplezoo.training.tournaments.results import standings
from meeplezoo.training.tournaments.results.archive import Archive
from meeplezoo.training.tournaments.results.balance import balance
from meeplezoo.training.tournaments.results.rows import GameRows
from meeplezoo.training.tournaments.set_up import Setup


class Finished:
    def __init__(self, setup: Setup, archive: Archive) -> None:
        self.setup, self.game = setup, setup.game
        self.rows = GameRows(setup, archive)
        self.ratings, self.pairwise = standings.standings(setup.names, self.rows)
        self.forfeits = standings.forfeits(setup.names, self.rows)
        self._archive = archive

    @functools.cached_property
    def balance(self) -> dict[str, Any]:
        return balance(self.rows)

    def replay(self, number: int) -> State:
        batch, place = divmod(number, self.setup.batch_size)
        played = self._archive.get(batch, self.setup.size_of(batch), with_moves=True)
        lengths = played.columns["moves"]
        state = self.game.new_state(int(self.setup.schedule.seeds[number]))
        for move in played.moves[lengths[:place].sum() :][: lengths[place]].tolist():
            play_logged(unwrap_state(state), move)
        return state

    def record(self, number: int) -> dict[str, Any]:
        names = [self.setup.names[entrant] for entrant in self.rows.seating[number]]
        return self.replay(number).record() | {"names": names}
