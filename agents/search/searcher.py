"""Runs the search for some decisions, with any evaluator, and reads its results."""

import abc
from collections.abc import Iterator
from typing import Any, Generic, TypeVar

import numpy as np

from meeplezoo.agents.networks.policy import softmax
from meeplezoo.agents.search.halving import advance
from meeplezoo.agents.search.simulation import Evaluator
from meeplezoo.agents.search.workspace import (
    LOGIT_GAP,
    VALUE_GAP,
    VISITS,
    SearchSettings,
    Workspace,
    new_workspace,
)
from meeplezoo.envs.compiler.engine import do_nothing
from meeplezoo.envs.core.built_in_agent import Analysis, BuiltInAgent, Decisions
from meeplezoo.envs.core.game import Game
from meeplezoo.envs.kit.layout import Array

Tree = TypeVar("Tree")


class Searcher(BuiltInAgent, Generic[Tree]):
    """The search. A subclass names its evaluator, and does that evaluator's work in Python."""

    evaluator: Evaluator[Tree]

    def choose(self, decisions: Decisions) -> Array:
        actions: Array = decisions.masks.argmax(axis=1)
        with_a_choice = np.flatnonzero(decisions.masks.sum(axis=1) > 1)
        for rows, work in self._search(decisions, with_a_choice, needs_values=False):
            actions[rows] = work.moves[:, 0]
        return actions

    def analyze_decisions(self, decisions: Decisions) -> Analysis:
        seats, every = decisions.seats(), np.arange(len(decisions.masks))
        statistics, totals = [], []
        for rows, work in self._search(decisions, every, needs_values=True):
            places, best = np.arange(len(rows)), work.moves[:, 0]
            work.statistics[places, LOGIT_GAP, best] += 1e-9  # it won any tie
            statistics.append(work.statistics)
            totals.append(work.totals[places, best] / work.statistics[places, VISITS, best, None])
        visits, value_gaps, logit_gaps = (
            np.concatenate(statistics)[:, row] for row in (VISITS, VALUE_GAP, LOGIT_GAP)
        )
        values = np.concatenate(totals)
        action_values = (values[every, seats, np.newaxis] + value_gaps).clip(-1, 1)
        return Analysis(
            probabilities=softmax(np.where(visits, logit_gaps, -np.inf)),
            values=values * decisions.game.stake,
            action_values=np.where(visits, action_values * decisions.game.stake, np.nan),
            visits=visits.astype(np.int64),
        )

    def compile(self, decisions: Decisions) -> None:
        self.analyze_decisions(decisions)

    def _search(
        self, decisions: Decisions, rows: Array, needs_values: bool
    ) -> Iterator[tuple[Array, Workspace]]:
        """Search these decisions a few at a time, and yield each few with their workspace."""
        game, streams = decisions.game, self._streams(len(decisions.masks))
        if not len(rows):
            return
        settings = self._settings(game)._replace(needs_values=needs_values)
        slots, count = decisions.slots(), self._searches_at_once(game, settings)
        definition, more = game.definition, self._knowledge(game) | game.engine.key_globals
        encode = definition.encodings["flat"].write if definition.secrets else do_nothing
        more |= {"evaluator": self.evaluator, "encode": encode}
        for first in range(0, len(rows), count):
            some = rows[first : first + count]
            work = new_workspace(game, settings, streams[some], self._reads_history)
            tree = self._new_tree(game, settings, len(some))
            arguments = (slots[some], decisions.raw_configs, settings, work, tree)
            game.engine.call(advance, *arguments, **more)
            while self._evaluate(decisions, some, work, tree):
                game.engine.call(advance, *arguments, **more)
            yield some, work

    # For a subclass

    @abc.abstractmethod
    def _settings(self, game: Game) -> SearchSettings: ...

    @abc.abstractmethod
    def _new_tree(self, game: Game, settings: SearchSettings, searches: int) -> Tree: ...

    def _knowledge(self, game: Game) -> dict[str, Any]:
        """The functions of one game that the evaluator calls, as its globals."""
        return {}

    def _searches_at_once(self, game: Game, settings: SearchSettings) -> int:
        return 1

    @property
    def _reads_history(self) -> bool:
        return False

    def _evaluate(self, decisions: Decisions, rows: Array, work: Workspace, tree: Tree) -> bool:
        """Answer the simulations that wait. Gives whether any did."""
        return False
