"""The agent `mcts`, and how a game offers it an evaluation."""

from collections.abc import Callable
from typing import Any, Final, NamedTuple

import numba
import numpy as np

from meeplezoo.agents.heuristics.agent import has_heuristic, heuristic_for
from meeplezoo.agents.search import tree
from meeplezoo.agents.search.simulation import MOST_DEPTH, Plan, Room, search
from meeplezoo.agents.seeded import SeededAgent
from meeplezoo.envs.core import registry
from meeplezoo.envs.core.engine import _unchanged
from meeplezoo.envs.core.errors import check_whole, quoted
from meeplezoo.envs.core.game import Game
from meeplezoo.envs.core.layout import Array
from meeplezoo.envs.core.options import MOST_TURNS, check_flag
from meeplezoo.envs.core.players import Decisions
from meeplezoo.envs.core.view import View

MOST_SIMULATIONS: Final = 1_000_000
_SIMULATIONS: Final = 400
_TO_THE_END: Final = 2**31

Evaluate = Callable[[Any, Any, int], float]


def _even(pos: Any, config: Any, seat: int) -> float:
    """Stands in for an evaluation."""
    return 0.0


def _indifferent(pos: Any, config: Any, mask: Array, ratings: Array) -> None:
    """Stands in for a heuristic."""


class _Evaluation(NamedTuple):
    evaluate: Evaluate = _even
    turns: int = _TO_THE_END
    simulations: int = _SIMULATIONS


_evaluations: dict[str, _Evaluation] = {}


def register_evaluation(
    game: str, evaluate: Evaluate, *, turns: int = 1, simulations: int = _SIMULATIONS
) -> None:
    """Let `mcts` stop its simulations once `turns` turns have ended, and set its default budget.

    The compiled `evaluate(pos, config, seat)` gives a seat's strength as a turn begins, leaving
    `pos` as it is. The softmax of the seats' strengths is taken for their chances to win.
    """
    if not callable(evaluate):
        raise ValueError(f"an evaluation is a function, not {quoted(evaluate)}")
    _evaluations[registry.find(game).id] = _Evaluation(
        evaluate,
        check_whole("turns", turns, 1, MOST_TURNS),
        check_whole("simulations", simulations, 1, MOST_SIMULATIONS),
    )


class MctsAgent(SeededAgent):
    """With `guided=false` it knows only the rules: its simulations play at random to the end."""

    def __init__(
        self,
        game: Game,
        seed: int | None,
        simulations: int | None = None,
        turns: int | None = None,
        guided: bool = True,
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

    def _choose(self, decisions: Decisions) -> Array:
        game, masks = decisions.game, decisions.masks
        actions: Array = masks.argmax(axis=1)
        streams = self._streams(len(masks))
        if len(open_rows := np.flatnonzero(masks.sum(axis=1) > 1)):
            plan, slots = self._plan(game), decisions.slots()
            room = _new_room(game, plan.simulations)
            run = _compiled_search(game, plan, room)
            for row in open_rows:  # a call for each, so that Ctrl-C is seen between them
                room.streams[0] = streams[row]
                actions[row] = run(slots[row : row + 1], game._raw_config, plan, room)
        return actions

    def _compile(self, view: View) -> None:
        _compiled_search(view.game, self._plan(view.game), _new_room(view.game, 1))

    def _plan(self, game: Game) -> Plan:
        offered = _evaluations.get(game.id, _Evaluation()) if self._guided else _Evaluation()
        rated, turns = self._guided and has_heuristic(game), self._turns or offered.turns
        return Plan(
            simulations=self._simulations or offered.simulations,
            turns=turns,
            guided=rated,
            widening=0.5 if rated else float(game.num_actions),
            exploration=1.0 if turns == _TO_THE_END else 0.2,  # estimates vary less than results
        )


def _new_room(game: Game, simulations: int) -> Room:
    return Room(
        slots=np.empty((2, game._engine.slot_type.itemsize), np.uint8),
        mask=np.empty(game.num_actions, np.int8),
        ratings=np.empty(game.num_actions),
        moves=np.empty(game.num_actions, np.int64),
        totals=np.empty(game.num_actions),
        table=np.empty((tree.table_rows(simulations), tree.COLUMNS)),
        path=np.empty((MOST_DEPTH, 2), np.int64),
        sight=np.empty(game._encoders["flat"]._size * bool(game._definition.secrets), np.float32),
        memories=np.empty(game.players, np.int64),
        streams=np.empty((3, 1), np.uint64),
    )


def _compiled_search(game: Game, plan: Plan, room: Room) -> Callable[..., int]:
    definition = game._definition
    arguments = (room.slots, game._raw_config, plan, room)
    return game._engine.compile(
        search,
        tuple(map(numba.typeof, arguments)),
        rate_actions=heuristic_for(game) if has_heuristic(game) else _indifferent,
        evaluate=_evaluations.get(game.id, _Evaluation()).evaluate,
        encode=definition.encodings["flat"].write if definition.secrets else _unchanged,
    )
