"""Plays one batch of a tournament's games. Its result depends on nothing outside the batch."""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Final, NamedTuple

import numpy as np

from meeplezoo.envs.core.batch import GameBatch
from meeplezoo.envs.core.errors import IllegalActionError, quoted
from meeplezoo.envs.core.game import Game
from meeplezoo.envs.core.layout import Array
from meeplezoo.envs.core.players import Agent, ArrayAgent, Decisions, choose_for, reset_agent
from meeplezoo.envs.core.randomness import derive_seed, new_stream
from meeplezoo.envs.core.slot import FORFEIT
from meeplezoo.training.tournaments.entrants import Entrant
from meeplezoo.training.tournaments.played import Fault, Played, summed_up
from meeplezoo.training.tournaments.schedule import Fixtures

MANY: Final = -1  # in place of a game, where an entrant is asked about several
_LONGEST_CAUSE: Final = 200


class Job(NamedTuple):
    """What is the same for every batch."""

    game: Game
    entrants: Sequence[Entrant]
    seed: int
    forgives: bool
    """Whether an entrant's fault is a forfeit, or else an error."""
    move_timeout: float | None


@dataclass
class Batch:
    number: int
    fixtures: Fixtures
    # What earlier tries at this batch found out, at the cost of their process.
    doomed: dict[tuple[int, int], tuple[int, Fault]] = field(default_factory=dict)
    """For an entrant and a game: from which decision on it forfeits unasked, and why."""
    one_by_one: set[int] = field(default_factory=set)


class Watch:
    """Told of each question to an entrant. A worker's lets its parent know."""

    @contextlib.contextmanager
    def asking(self, entrant: int, game: int, decision: int) -> Iterator[None]:
        yield

    @contextlib.contextmanager
    def paused(self) -> Iterator[None]:
        yield


def play_batch(job: Job, batch: Batch, watch: Watch | None = None) -> Played:
    return _Matches(job, batch, watch or Watch()).play()


class _Matches:
    def __init__(self, job: Job, batch: Batch, watch: Watch) -> None:
        self._job, self._batch, self._watch = job, batch, watch
        self._seating = batch.fixtures.seating
        dice = np.array(list(map(new_stream, batch.fixtures.seeds.tolist())), np.uint64)
        self._games = GameBatch.with_dice(job.game, dice)
        self._made = self._games._note("length")
        self._faults: dict[int, Fault] = {}
        self._agents: dict[int, Agent] = {}  # those that are reset for the games in hand
        self._seed = 0

    def play(self) -> Played:
        remembers = np.array([entrant.remembers for entrant in self._job.entrants])
        alone = remembers[self._seating].any(axis=1)
        groups = [np.flatnonzero(~alone), *np.flatnonzero(alone)[:, np.newaxis]]
        for number, rows in enumerate(groups):
            self._seed = derive_seed(self._job.seed, 3, self._batch.number, number)
            self._agents.clear()
            self._play_together(rows)
        return summed_up(self._games, self._faults)

    def _play_together(self, rows: Array) -> None:
        players = self._games._note("position")["player"]
        while len(rows := rows[players[rows] >= 0]):
            to_move = self._seating[rows, players[rows]]
            for entrant in np.unique(to_move).tolist():
                theirs = rows[to_move == entrant]
                self._games._move(theirs, self._moves(entrant, theirs))

    def _moves(self, number: int, rows: Array) -> Array:
        """A legal action, or FORFEIT, for each of these games."""
        entrant = self._job.entrants[number]
        if len(rows) > 1 and not entrant.is_slow and number not in self._batch.one_by_one:
            try:
                return self._ask(number, rows)
            except (Exception, SystemExit) as error:  # one by one shows whose fault it was
                self._judge(entrant, error)
        return np.array([self._move(number, row) for row in rows.tolist()], np.int64)

    def _move(self, number: int, row: int) -> int:
        since, fault = self._batch.doomed.get((number, row), (None, None))
        if since is None or fault is None or self._made[row] < since:
            try:
                return int(self._ask(number, np.array([row]))[0])
            except (Exception, SystemExit) as error:
                fault = self._judge(self._job.entrants[number], error)
        self._faults[row] = fault
        return FORFEIT

    def _ask(self, number: int, rows: Array) -> Array:
        game, alone = self._job.game, len(rows) == 1
        with self._watch.asking(number, rows[0] if alone else MANY, self._made[rows[0]]):
            if number not in self._agents:
                with self._watch.paused():
                    agent = self._job.entrants[number].ready(game, derive_seed(self._seed, number))
                reset_agent(agent, derive_seed(self._seed, number))
                self._agents[number] = agent
            agent, decisions = self._agents[number], Decisions(self._games, rows)
            if alone and not isinstance(agent, ArrayAgent):
                view = decisions.views()[0]
                state = view._state.clone()  # the agent may have played on with its own
                return np.array([state._check(agent.act(view))])
            actions = choose_for(agent, decisions)
        if game._engine.first_illegal(self._games._table, rows, actions) >= 0:
            for row, action in zip(rows, actions, strict=True):
                self._games.state(row)._check(action)
        return actions

    def _judge(self, entrant: Entrant, error: BaseException) -> Fault:
        illegal = isinstance(error, IllegalActionError)
        if self._job.forgives and not entrant.is_ours:
            cause = str(error) if illegal else f"{type(error).__name__}: {error}"
            return Fault("illegal" if illegal else "error", cause[:_LONGEST_CAUSE])
        if illegal:
            raise IllegalActionError(f"the entrant {quoted(entrant.name)}: {error}") from None
        error.add_note(f"The entrant {quoted(entrant.name)} was to move.")
        raise error
