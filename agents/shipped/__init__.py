"""The agents `ppo` and `expert`. Each policy was trained by the recipe that bears its name."""

from contextlib import AbstractContextManager
from importlib.resources import as_file, files
from pathlib import Path
from typing import Final

from meeplezoo.agents.files import load_policy
from meeplezoo.envs.core.built_in_agent import BuiltInAgent
from meeplezoo.envs.core.game import Game

SIMULATIONS: Final = {"hununga-v0": 96, "viginti-v0": 0, "covenstead-v0": 96, "wiraqocha-v0": 32}
# Where the network from self-play explains the luck well, in a small part of a look-ahead's time.
JUDGED_BY_SELFPLAY: Final = ("hununga-v0", "viginti-v0")


def load_ppo(game: Game, seed: int | None, greedy: bool = False) -> BuiltInAgent:
    with _file(game, "") as path:
        return load_policy(path, game, seed, greedy, what=f"the agent 'ppo' of {game.id}")


def load_expert(
    game: Game, seed: int | None, simulations: int | None = None, greedy: bool = True
) -> BuiltInAgent:
    with expert_file(game) as path:
        budget = SIMULATIONS[game.id] if simulations is None else simulations
        what = f"the agent 'expert' of {game.id}"
        return load_policy(path, game, seed, greedy, None, budget, what=what)


def load_suite_network(game: Game) -> BuiltInAgent:
    with selfplay_file(game) as path:
        return load_policy(path, game, 0, greedy=True)


def expert_file(game: Game) -> AbstractContextManager[Path]:
    return _file(game, "-expert")


def selfplay_file(game: Game) -> AbstractContextManager[Path]:
    """The network from the algorithm "selfplay", which suite 1 froze as an opponent."""
    return _file(game, "-suite-1")


def _file(game: Game, suffix: str) -> AbstractContextManager[Path]:
    weights = files(__name__).joinpath(f"{game.id}{suffix}.npz")
    if not weights.is_file():
        raise ValueError(f"{game.id} has no shipped policy: train one, and load its policy.npz")
    return as_file(weights)
