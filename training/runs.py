"""A training run and its folder."""

import dataclasses
import importlib.metadata
import json
import math
import os
import shutil
from pathlib import Path
from typing import Any, Final

from meeplezoo.agents.loading import load_agent
from meeplezoo.envs.core.errors import MissingExtraError, check_choice, quoted
from meeplezoo.envs.core.files import atomic_write
from meeplezoo.envs.core.game import Game, load_game
from meeplezoo.envs.core.memory import check_memory
from meeplezoo.envs.core.randomness import derive_seed
from meeplezoo.envs.core.stamp import stamp
from meeplezoo.training.settings import GAME_DEFAULTS, SETTINGS, TrainConfig

RUN_FORMAT: Final = 1
_PACKAGES: Final = ("meeplezoo", "numpy", "numba", "torch", "stable-baselines3", "sb3-contrib")


def train(
    game: str | Game, *, out: str | os.PathLike[str], progress: bool = True, **settings: Any
) -> Path:
    """Train a policy with MaskablePPO, and give the path of the exported `policy.npz`.

    `settings` are the fields of `TrainConfig` and the game's options. `out` must be a new or
    empty folder; it also gets `run.json`, SB3's `model.zip` and TensorBoard's logs.
    """
    game, config = _configure(load_game(game), settings)
    observation = 4 * math.prod(game.encoder(config.encoder).space.shape)
    check_memory("a rollout", 2 * config.rollout_size * (observation + 4 * game.num_actions))
    opponent = None
    if config.opponent != "self":
        opponent = load_agent(config.opponent, game, derive_seed(config.seed, 0))
    folder = Path(out).expanduser()
    _check_unused(folder)
    try:
        from meeplezoo.training import learner
    except ImportError as error:
        raise MissingExtraError.naming("train", "training", error) from None
    _claim(folder, game, config)
    try:
        return learner.learn(game, config, opponent, folder, progress)
    except BaseException:
        if not (folder / "model.zip").exists():  # nothing was learned, so free the folder again
            shutil.rmtree(folder / "tensorboard", ignore_errors=True)
            (folder / "run.json").unlink(missing_ok=True)
        raise


def _configure(game: Game, settings: dict[str, Any]) -> tuple[Game, TrainConfig]:
    for name in settings:
        check_choice("setting", name, [*SETTINGS, *game.options])
    ours = {name: value for name, value in settings.items() if name in SETTINGS}
    options = {name: value for name, value in settings.items() if name not in SETTINGS}
    return load_game(game, **options), TrainConfig(**{**GAME_DEFAULTS.get(game.name, {}), **ours})


def _check_unused(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise FileExistsError(
            f"{quoted(str(folder))} is in use, and a run is never overwritten: "
            "name a new or empty folder"
        )


def _claim(folder: Path, game: Game, config: TrainConfig) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    _check_unused(folder)
    (folder / "tensorboard").mkdir()  # of two runs that start at once, only one gets past this
    run = stamp(game, RUN_FORMAT) | {
        "settings": dataclasses.asdict(config),
        "versions": {name: importlib.metadata.version(name) for name in _PACKAGES},
    }
    with atomic_write(folder / "run.json") as file:
        file.write(json.dumps(run, indent=2).encode() + b"\n")
