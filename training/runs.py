"""A training run and its folder."""

import json
import math
import os
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Final

from meeplezoo.envs.core.errors import MissingExtraError, check_choice, quoted
from meeplezoo.envs.core.files import read_json, read_toml, write_json
from meeplezoo.envs.core.game import Game, load_game
from meeplezoo.envs.core.memory import check_memory
from meeplezoo.envs.core.stamp import check_options, check_stamp, stamp
from meeplezoo.training import folders
from meeplezoo.training.settings import SETTINGS, TrainConfig

RUN_FORMAT: Final = 1
_RUN: Final = "run.json"
_PACKAGES: Final = ("meeplezoo", "numpy", "numba", "torch", "stable-baselines3", "sb3-contrib")
_MAY_CHANGE: Final = ("steps", "checkpoint_seconds", "device", "threads")
_MOST_BYTES: Final = 1 << 20
_OBJECT: Final = "python object"


def train(
    game: str | Game,
    *,
    out: str | os.PathLike[str],
    config: str | os.PathLike[str] | TrainConfig | None = None,
    resume: bool = False,
    callbacks: Sequence[Any] = (),
    progress: bool = True,
    **settings: Any,
) -> Path:
    """Train with MaskablePPO, and give the path of the best policy.

    `settings` are the fields of `TrainConfig` and the game's options. They override those of
    `config`: a TOML file, or a whole `TrainConfig`, as from `TrainConfig.for_game`. `out` must be
    a new or empty folder, unless `resume` goes on with the run in it. `callbacks` are SB3's.
    """
    folder, given = Path(out).expanduser(), _settings_of(config, load_game(game)) | settings
    stored = None
    if resume and (folder / _RUN).exists():
        stored = read_json("the run", folder / _RUN, _MOST_BYTES)
    else:
        folders.check_unused(folder, _in_use(folder))
    game, chosen = _configure(game, given, stored)
    games = [load_game(game, players=count) for count in chosen.player_counts] or [game]
    _check_size(game, chosen)
    try:
        from meeplezoo.training.learner import CHECKPOINT, Learner
    except ImportError as error:
        raise MissingExtraError.naming("train", "training", error) from None
    learner = Learner(games, chosen, callbacks if isinstance(callbacks, Sequence) else [callbacks])
    with folders.held(folder):
        if stored is None:
            folders.check_unused(folder, _in_use(folder))
        run = {"settings": _described(chosen), **_versions(stored or {})}
        write_json(folder / _RUN, stamp(game, RUN_FORMAT) | run)
        try:
            return learner.run(folder, progress)
        except BaseException:
            if stored is None and not (folder / CHECKPOINT).exists():  # nothing was learned
                shutil.rmtree(folder / "tensorboard", ignore_errors=True)
                (folder / _RUN).unlink()
            raise


def _versions(stored: Mapping[str, Any]) -> dict[str, Any]:
    """Those that the run began with, and any others that it went on with."""
    now = folders.versions(_PACKAGES)
    first, later = stored.get("versions", now), stored.get("resumed_with", [])
    return {"versions": first, "resumed_with": later + [now] * (now not in [first, *later])}


def _in_use(folder: Path) -> str:
    advice = "go on with --resume (resume=True), or " * (folder / _RUN).exists()
    return f"a run is never overwritten: {advice}name a new or empty folder"


def _settings_of(config: object, game: Game) -> dict[str, Any]:
    if config is None or isinstance(config, TrainConfig):
        return dict(vars(config)) if config else {}
    if not isinstance(config, str | os.PathLike):
        raise ValueError(f"config must be a TOML file or a TrainConfig, not {quoted(config)}")
    settings = {}
    for key, value in read_toml("config", Path(config), _MOST_BYTES).items():
        name = key.replace("-", "_")
        try:
            check_choice("setting", name, [*SETTINGS, *game.options])
            settings[name] = (
                SETTINGS[name].metadata["check"](name, value) if name in SETTINGS else value
            )
        except ValueError as error:
            raise ValueError(f"config {quoted(os.fspath(config))}: {error}") from None
    return settings


def _configure(
    named: str | Game, given: Mapping[str, Any], stored: Any
) -> tuple[Game, TrainConfig]:
    game = load_game(named)
    for name in given:
        check_choice("setting", name, [*SETTINGS, *game.options])
    ours = {name: value for name, value in given.items() if name in SETTINGS}
    options = {name: value for name, value in given.items() if name not in SETTINGS}
    if stored is None:
        config = TrainConfig.for_game(game, **ours)
        game = load_game(game, **options)
    else:
        check_stamp("the run", stored, game, RUN_FORMAT)
        config = _resumed(stored.get("settings"), ours)
        game = load_game(game, **(options if named is game else stored["options"] | options))
        check_options("the run", stored, game)
    if "players" in options and {*config.player_counts} - {game.players}:
        raise ValueError("players and player_counts disagree: give one of them")
    return game, config


def _resumed(stored: object, given: Mapping[str, Any]) -> TrainConfig:
    """The run's own settings, which those given again must agree with."""
    if not isinstance(stored, dict) or not stored.keys() <= SETTINGS.keys():
        raise ValueError(f"the run is damaged: its settings are {quoted(stored)}")
    for name, value in stored.items():
        if name not in given and f'"{_OBJECT}"' in json.dumps(value):
            raise ValueError(f"to resume, pass {name} again: the run cannot store {quoted(value)}")
    config = TrainConfig(**{**stored, **given})
    for name, value in _described(config).items():
        if name not in _MAY_CHANGE and value != stored.get(name, value):
            raise ValueError(
                f"the run has {name}={quoted(stored[name])}, not {quoted(value)}; on resuming, "
                f"only these may change: {', '.join(_MAY_CHANGE)}"
            )
    if config.steps < stored.get("steps", 0):
        raise ValueError(
            f"the run has steps={stored['steps']}, which can be raised but not lowered"
        )
    return config


def _described(config: TrainConfig) -> dict[str, Any]:
    def describe(value: Any) -> dict[str, str]:
        return {_OBJECT: getattr(value, "__qualname__", type(value).__qualname__)}

    described: dict[str, Any] = json.loads(json.dumps(vars(config), default=describe))
    return described


def _check_size(game: Game, config: TrainConfig) -> None:
    encoder = game.encoder(config.encoder)
    whole = math.prod(encoder.space.shape)
    kept = getattr(encoder, "_context", whole) if config.policy == "rows" else whole
    stored = config._rollout_size * (8 * kept + 8 * game.num_actions)
    check_memory("a rollout", stored + config.num_envs * 12 * whole)
