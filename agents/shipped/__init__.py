"""The agents `ppo` and `expert`. Each policy was trained by the recipes that bear its name."""

from contextlib import AbstractContextManager
from importlib.resources import as_file, files
from pathlib import Path
from typing import Final, NamedTuple

from meeplezoo.agents.files import load_policy
from meeplezoo.agents.search.network import UNTUNED, Tuning
from meeplezoo.envs.core.built_in_agent import BuiltInAgent
from meeplezoo.envs.core.game import Game


class Expert(NamedTuple):
    simulations: int
    tuning: Tuning = UNTUNED


_LOOKING_AHEAD: Final = {"covenstead-v0": Expert(96), "hununga-v0": Expert(96)}
_EXPERTS: Final = _LOOKING_AHEAD | {
    "viginti-v0": Expert(32),
    "wiraqocha-v0": Expert(48, Tuning(turns=0)),  # whose turns have dozens of decisions
}
_MULTIPLAYER_EXPERTS: Final = _EXPERTS | {
    # With more seats, values differ less, and depend more on how the other seats happen to play.
    "viginti-v0": Expert(96, Tuning(trust=20.0, evaluation_share=0.5)),
    "wiraqocha-v0": Expert(24),
}


def load_ppo(game: Game, seed: int | None, greedy: bool = False) -> BuiltInAgent:
    with _file(game, "") as path:
        return load_policy(path, game, seed, greedy, what=f"the agent 'ppo' of {game.id}")


def load_expert(
    game: Game, seed: int | None, simulations: int | None = None, greedy: bool = True
) -> BuiltInAgent:
    expert, what = expert_of(game), f"the agent 'expert' of {game.id}"
    budget = expert.simulations if simulations is None else simulations
    with expert_file(game) as path:
        return load_policy(path, game, seed, greedy, None, budget, what=what, tuning=expert.tuning)


def load_suite_network(game: Game) -> BuiltInAgent:
    """The opponent that suite 1 froze. It has a file of its own where the expert has moved on."""
    has_own = files(__name__).joinpath(f"{game.id}-suite-1.npz").is_file()
    with _file(game, "-suite-1" if has_own else "-expert") as path:
        return load_policy(path, game, 0, greedy=True)


def expert_of(game: Game) -> Expert:
    experts = _EXPERTS if game.players == 2 else _MULTIPLAYER_EXPERTS
    return experts.get(game.id, Expert(0))  # the lack of a file then gives the error


def expert_file(game: Game) -> AbstractContextManager[Path]:
    return _file(game, "-expert")


def selfplay_file(game: Game) -> AbstractContextManager[Path]:
    """The strongest network that the algorithm "selfplay" can start from."""
    return _file(game, "-suite-1" if game.id in _LOOKING_AHEAD else "-expert")


def _file(game: Game, suffix: str) -> AbstractContextManager[Path]:
    weights = files(__name__).joinpath(f"{game.id}{suffix}.npz")
    if not weights.is_file():
        raise ValueError(f"{game.id} has no shipped policy: train one, and load its policy.npz")
    return as_file(weights)
