"""The agents `ppo` and `expert`. Each policy was trained by the recipes that bear its name."""

from contextlib import AbstractContextManager
from importlib.resources import as_file, files
from pathlib import Path
from typing import Final

from meeplezoo.agents.files import load_policy
from meeplezoo.envs.core.game import Game
from meeplezoo.envs.core.strategy import BuiltInAgent

EXPERT_SIMULATIONS: Final = {
    "covenstead-v0": 128,
    "hununga-v0": 64,
    "viginti-v0": 32,
    "wiraqocha-v0": 24,
}


def load_ppo(game: Game, seed: int | None, greedy: bool = False) -> BuiltInAgent:
    with _file(game, "") as path:
        return load_policy(path, game, seed, greedy, what=f"the agent 'ppo' of {game.id}")


def load_expert(
    game: Game, seed: int | None, simulations: int | None = None, greedy: bool = True
) -> BuiltInAgent:
    with expert_file(game) as path:
        budget = EXPERT_SIMULATIONS[game.id] if simulations is None else simulations
        what = f"the agent 'expert' of {game.id}"
        return load_policy(path, game, seed, greedy, simulations=budget, what=what)


def expert_file(game: Game) -> AbstractContextManager[Path]:
    return _file(game, "-expert")


def _file(game: Game, suffix: str) -> AbstractContextManager[Path]:
    weights = files(__name__).joinpath(f"{game.id}{suffix}.npz")
    if not weights.is_file():
        raise ValueError(f"{game.id} has no shipped policy: train one, and load its policy.npz")
    return as_file(weights)
