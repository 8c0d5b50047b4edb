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
from meeplezoo.envs.core.players import Agent, Decisions, choose_for, reset_agent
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
        self._games = GameBatch._with_dice(job.game, dice)
        self._made = self._games._note("length")
        self._players = self._games._note("position")["player"]
        self._faults: dict[int, Fault] = {}
        # Those that are reset for the games in hand.
        self._agents: dict[tuple[int, ...], Agent] = {}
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
        players = self._players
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
                actions = self._ask(number, rows)
            except BaseException as error:  # one by one shows whose game it was
                self._judge(entrant, error)
            else:
                return self._vetted(entrant, rows, actions)
        return np.array([self._move(number, row) for row in rows.tolist()], np.int64)

    def _move(self, number: int, row: int) -> int:
        entrant, rows = self._job.entrants[number], np.array([row])
        since, fault = self._batch.doomed.get((number, row), (0, None))
        if fault is None or self._made[row] < since:
            try:
                actions = self._ask(number, rows)
            except BaseException as error:
                fault = self._judge(entrant, error)
            else:
                return int(self._vetted(entrant, rows, actions)[0])
        self._faults[row] = fault
        return FORFEIT

    def _ask(self, number: int, rows: Array) -> Array:
        with self._watch.asking(number, rows[0] if len(rows) == 1 else MANY, self._made[rows[0]]):
            agent, decisions = self._agent(number, rows[0]), Decisions(self._games, rows)
            if hasattr(agent, "act_batch"):
                return choose_for(agent, decisions)
            view = decisions.views()[0]
            state = view._state.clone()  # the agent may play on with the view's own
            return np.array([state._check(agent.act(view))])

    def _agent(self, number: int, row: int) -> Agent:
        """One that remembers has a copy for each seat, or it would see all their secrets."""
        entrant = self._job.entrants[number]
        key = (number, int(self._players[row])) if entrant.remembers else (number,)
        if key not in self._agents:
            seed = derive_seed(self._seed, *key)
            with self._watch.paused():
                agent = entrant.ready(self._job.game, seed)
                if entrant.remembers and any(agent is other for other in self._agents.values()):
                    agent = entrant.twin(self._job.game, key[-1])
            reset_agent(agent, seed)
            self._agents[key] = agent
        return self._agents[key]

    def _vetted(self, entrant: Entrant, rows: Array, actions: Array) -> Array:
        if self._job.game._engine.first_illegal(self._games._table, rows, actions) >= 0:
            for index, row in enumerate(rows.tolist()):
                try:
                    self._games.state(row)._check(actions[index])
                except IllegalActionError as error:
                    self._faults[row], actions[index] = self._judge(entrant, error), FORFEIT
        return actions

    def _judge(self, entrant: Entrant, error: BaseException) -> Fault:
        if isinstance(error, KeyboardInterrupt):
            raise error
        illegal = isinstance(error, IllegalActionError)
        if self._job.forgives and not entrant.is_ours:
            cause = str(error) if illegal else f"{type(error).__name__}: {error}"
            return Fault("illegal" if illegal else "error", cause[:_LONGEST_CAUSE])
        if illegal:
            raise IllegalActionError(f"the entrant {quoted(entrant.name)}: {error}") from None
        error.add_note(f"The entrant {quoted(entrant.name)} was to move.")
        raise error
