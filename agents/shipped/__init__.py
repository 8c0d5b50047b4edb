"""The agent `ppo`. Each game's policy was trained by the recipe of the same name beside it."""

from importlib.resources import as_file, files

from meeplezoo.agents.files import load_policy
from meeplezoo.envs.core.game import Game
from meeplezoo.envs.core.strategy import BuiltInAgent


def load_ppo(game: Game, seed: int | None, greedy: bool = False) -> BuiltInAgent:
    weights = files(__name__).joinpath(f"{game.id}.npz")
    if not weights.is_file():
        raise ValueError(f"{game.id} has no shipped policy: train one, and load its policy.npz")
    with as_file(weights) as path:
        return load_policy(path, game, seed, greedy, what=f"the agent 'ppo' of {game.id}")
