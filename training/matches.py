"""Playing fixtures between agents."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from meeplezoo.envs.core.errors import IllegalActionError, quoted
from meeplezoo.envs.core.game import Game
from meeplezoo.envs.core.players import Agent, play_rows, reset_agent
from meeplezoo.envs.core.randomness import derive_seed
from meeplezoo.training.schedule import Fixture

_GAMES_AT_ONCE = 512


class Outcome(NamedTuple):
    returns: list[float]
    scores: list[int]
    truncated: bool
    decisions: int


def play_fixtures(
    game: Game, agents: dict[str, Agent], fixtures: Sequence[Fixture], seed: int
) -> Iterator[Outcome]:
    """Each fixture's outcome, in order."""
    # An agent without `act_batch` may remember the game in hand, so it gets one game at a time.
    at_once = _GAMES_AT_ONCE if all(hasattr(one, "act_batch") for one in agents.values()) else 1
    for first in range(0, len(fixtures), at_once):
        chunk = fixtures[first : first + at_once]
        yield from _play_together(game, agents, chunk, derive_seed(seed, first))


def _play_together(
    game: Game, agents: dict[str, Agent], fixtures: Sequence[Fixture], seed: int
) -> Iterator[Outcome]:
    batch = game.batch(game.new_state(fixture.seed) for fixture in fixtures)
    seating = np.array([fixture.seating for fixture in fixtures])
    entrants = list(agents.items())
    present = np.unique(seating).tolist()
    for entrant in present:
        reset_agent(entrants[entrant][1], derive_seed(seed, entrant))
    while len(live := np.flatnonzero((players := batch.player) >= 0)):
        to_move = seating[live, players[live]]
        for entrant in present:
            name, agent = entrants[entrant]
            if len(rows := live[to_move == entrant]):
                try:
                    play_rows(agent, batch, rows)
                except IllegalActionError as error:
                    raise IllegalActionError(f"the entrant {quoted(name)}: {error}") from None
                except Exception as error:
                    error.add_note(f"The entrant {quoted(name)} was to move.")
                    raise
    columns = (batch.returns, batch.scores, batch.truncated, batch._note("length"))
    return map(Outcome, *(column.tolist() for column in columns))
