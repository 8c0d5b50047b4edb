"""The agent `mcts`, and how a game offers it an evaluation."""

from collections.abc import Callable
from typing import Any, Final, NamedTuple

import numba
import numpy as np

from meeplezoo.agents.heuristics.agent import has_heuristic, heuristic_for
from meeplezoo.agents.search import tree
from meeplezoo.agents.search.simulation import MOST_DEPTH, SearchSettings, Workspace, search
from meeplezoo.envs.compiler.engine import do_nothing
from meeplezoo.envs.core import registry
from meeplezoo.envs.core.decisions import Decisions
from meeplezoo.envs.core.game import Game, observer_for, rules_of
from meeplezoo.envs.core.identity import Identity
from meeplezoo.envs.core.strategy import BuiltInAgent, Strategy
from meeplezoo.envs.kit.errors import check_whole, quoted
from meeplezoo.envs.kit.layout import Array
from meeplezoo.envs.kit.options import MOST_TURNS, check_flag

MOST_SIMULATIONS: Final = 1_000_000
_SIMULATIONS: Final = 400
_TO_THE_END: Final = 2**31

Evaluate = Callable[[Any, Any, int], float]


def _even(pos: Any, config: Any, seat: int) -> float:
    """Stands in for an evaluation."""
    return 0.0


def _indifferent(pos: Any, config: Any, mask: Array, ratings: Array) -> None:
    """Stands in for a heuristic."""


class Evaluation(NamedTuple):
    evaluate: Evaluate = _even
    turns: int = _TO_THE_END
    simulations: int = _SIMULATIONS


_evaluations: dict[str, Evaluation] = {}


def register_evaluation(
    game: str, evaluate: Evaluate, *, turns: int = 1, simulations: int = _SIMULATIONS
) -> None:
    """Give a game an evaluation, so that `mcts` need not play its simulations to the end.

    Args:
        game: A registered game's name.
        evaluate: A `@compiled` function of `(pos, config, seat)` that returns the seat's strength
            as a turn begins, as a float. It must leave `pos` as it is. The search takes the softmax
            of the seats' strengths for their chances to win.
        turns: A simulation is evaluated once so many turns have ended.
        simulations: The default budget of `mcts` in this game, for each decision.
    """
    if not callable(evaluate):
        raise ValueError(f"an evaluation is a function, not {quoted(evaluate)}")
    _evaluations[registry.find(game).id] = Evaluation(
        evaluate,
        check_whole("turns", turns, 1, MOST_TURNS),
        check_whole("simulations", simulations, 1, MOST_SIMULATIONS),
    )


class SearchStrategy(Strategy):
    """With `guided=false` it knows only the rules: its simulations play at random to the end."""

    kind = "MctsAgent"
    gains_from_batches = False

    def __init__(
        self, game: Game, seed: int | None, simulations: int | None, turns: int | None, guided: bool
    ) -> None:
        super().__init__(seed)
        self._guided = check_flag("guided", guided)
        self._simulations = self._turns = None
        if simulations is not None:
            self._simulations = check_whole("simulations", simulations, 1, MOST_SIMULATIONS)
        if turns is not None:
            self._turns = check_whole("turns", turns, 1, MOST_TURNS)
            if not guided or game.id not in _evaluations:
                raise ValueError(
                    f"turns needs an evaluation, and this search of {game.id} has none"
                )

    def identity(self) -> Identity:
        return Identity([self._guided, self._simulations, self._turns])

    def choose(self, decisions: Decisions) -> Array:
        game, masks = decisions.game, decisions.masks
        actions: Array = masks.argmax(axis=1)
        streams = self._streams(len(masks))
        if len(open_rows := np.flatnonzero(masks.sum(axis=1) > 1)):
            settings, slots = self._settings(game), decisions.slots()
            work = _new_workspace(game, settings.simulations)
            run = _compiled_search(game, settings, work)
            for row in open_rows:  # a call for each, so that Ctrl-C is seen between them
                work.streams[0] = streams[row]
                actions[row] = run(slots[row : row + 1], decisions.rules.raw_config, settings, work)
        return actions

    def compile(self, decisions: Decisions) -> None:
        game = decisions.game
        _compiled_search(game, self._settings(game), _new_workspace(game, 1))

    def _settings(self, game: Game) -> SearchSettings:
        offered = _evaluations.get(game.id, Evaluation()) if self._guided else Evaluation()
        rated, turns = self._guided and has_heuristic(game), self._turns or offered.turns
        return SearchSettings(
            simulations=self._simulations or offered.simulations,
            turns=turns,
            guided=rated,
            widening=0.5 if rated else float(game.num_actions),
            exploration=1.0 if turns == _TO_THE_END else 0.2,  # estimates vary less than results
        )


def load_search(
    game: Game,
    seed: int | None,
    simulations: int | None = None,
    turns: int | None = None,
    guided: bool = True,
) -> BuiltInAgent:
    return BuiltInAgent(SearchStrategy(game, seed, simulations, turns, guided))


def evaluation_for(game: Game) -> Evaluation | None:
    return _evaluations.get(game.id)


def _new_workspace(game: Game, simulations: int) -> Workspace:
    rules = rules_of(game)
    observed = observer_for(game, "flat").size if rules.definition.secrets else 0
    return Workspace(
        slots=rules.new_slots(2),
        mask=np.empty(game.num_actions, np.int8),
        ratings=np.empty(game.num_actions),
        moves=np.empty(game.num_actions, np.int64),
        totals=np.empty(game.num_actions),
        nodes=np.empty((tree.node_rows(simulations), tree.COLUMNS)),
        path=np.empty((MOST_DEPTH, 2), np.int64),
        observation=np.empty(observed, np.float32),
        seat_keys=np.empty(game.players, np.int64),
        streams=np.empty((3, 1), np.uint64),
    )


def _compiled_search(game: Game, settings: SearchSettings, work: Workspace) -> Callable[..., int]:
    rules = rules_of(game)
    definition = rules.definition
    arguments = (work.slots, rules.raw_config, settings, work)
    return rules.engine.compile(
        search,
        tuple(map(numba.typeof, arguments)),
        rate_actions=heuristic_for(game) if has_heuristic(game) else _indifferent,
        evaluate=_evaluations.get(game.id, Evaluation()).evaluate,
        encode=definition.encodings["flat"].write if definition.secrets else do_nothing,
    )
