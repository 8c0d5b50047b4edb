"""The agent `mcts`, whose evaluator is a game's heuristic and evaluation."""

from typing import Any, Final, NamedTuple

from meeplezoo.agents.heuristic import has_heuristic, heuristic_for
from meeplezoo.agents.search import by_heuristic
from meeplezoo.agents.search.by_heuristic import Evaluate
from meeplezoo.agents.search.searcher import Searcher
from meeplezoo.agents.search.workspace import MOST_SIMULATIONS, SearchSettings
from meeplezoo.envs.core import registry
from meeplezoo.envs.core.built_in_agent import BuiltInAgent
from meeplezoo.envs.core.game import Game
from meeplezoo.envs.core.stamp import Identity
from meeplezoo.envs.kit.errors import check_whole, quoted
from meeplezoo.envs.kit.layout import Array
from meeplezoo.envs.kit.options import MOST_TURNS, check_flag

_SIMULATIONS: Final = 400
_TO_THE_END: Final = 2**31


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
            of the seats' strengths for their chances to win. In a game with stakes, it returns the
            seat's expected payoff instead.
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


class MctsAgent(Searcher[by_heuristic.Tree]):
    """With `guided=false` it knows only the rules: its simulations play at random to the end."""

    evaluator = by_heuristic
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

    def _settings(self, game: Game) -> SearchSettings:
        offered = _evaluations.get(game.id, Evaluation()) if self._guided else Evaluation()
        turns = self._turns or offered.turns
        return SearchSettings(
            simulations=self._simulations or offered.simulations,
            turns=turns,
            exploration=1.0 if turns == _TO_THE_END else 0.2,  # estimates vary less than results
            lanes=1,
            most_candidates=game.num_actions,
            uses_priors=False,
            trust=0.5,
        )

    def _knowledge(self, game: Game) -> dict[str, Any]:
        rate_actions = heuristic_for(game) if has_heuristic(game) else _indifferent
        evaluate = _evaluations.get(game.id, Evaluation()).evaluate
        return {"evaluate": evaluate, "rate_actions": rate_actions}

    def _new_tree(self, game: Game, settings: SearchSettings, searches: int) -> by_heuristic.Tree:
        is_rated = self._guided and has_heuristic(game)
        widening = 0.5 if is_rated else float(game.num_actions)
        return by_heuristic.new_tree(settings.simulations, is_rated, widening)


def load_search(
    game: Game,
    seed: int | None,
    simulations: int | None = None,
    turns: int | None = None,
    guided: bool = True,
) -> BuiltInAgent:
    return MctsAgent(game, seed, simulations, turns, guided)


def evaluation_for(game: Game) -> Evaluation | None:
    return _evaluations.get(game.id)
