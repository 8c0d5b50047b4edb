"""Merges a run's settings from the defaults, a file, keywords, and the run that is resumed."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Final

from meeplezoo.agents.loading import class_name
from meeplezoo.envs.core.game import Game, load_game, rules_of
from meeplezoo.envs.core.stamp import check_options, check_stamp
from meeplezoo.envs.kit.errors import check_choice, quoted
from meeplezoo.envs.storage.files import read_toml
from meeplezoo.training.runs.run_folder import RUN_FORMAT
from meeplezoo.training.runs.settings import SETTINGS, TrainConfig

_MAY_CHANGE: Final = ("steps", "checkpoint_seconds", "device", "threads")
_MOST_BYTES: Final = 1 << 20
_OBJECT: Final = "python object"


def settings_in(config: object, game: Game) -> dict[str, Any]:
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


def configure(named: str | Game, given: Mapping[str, Any], stored: Any) -> tuple[Game, TrainConfig]:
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
        check_options("the run", stored, rules_of(game))
    if "players" in options and {*config.player_counts} - {game.players}:
        raise ValueError("players and player_counts disagree: give one of them")
    return game, config


def _resumed(stored: object, given: Mapping[str, Any]) -> TrainConfig:
    """The run's own settings, which those given again must agree with."""
    if not isinstance(stored, dict) or not stored.keys() <= SETTINGS.keys():
        raise ValueError(f"the run is damaged: its settings are {quoted(stored)}")
    # A setting that is newer than the run is at its default, which is how the run behaved.
    stored = stored_form(TrainConfig()) | stored
    for name, value in stored.items():
        if name not in given and f'"{_OBJECT}"' in json.dumps(value):
            raise ValueError(f"to resume, pass {name} again: the run cannot store {quoted(value)}")
    config = TrainConfig(**{**stored, **given})
    for name, value in stored_form(config).items():
        if name not in _MAY_CHANGE and value != stored[name]:
            raise ValueError(
                f"the run has {name}={quoted(stored[name])}, not {quoted(value)}; on resuming, "
                f"only these may change: {', '.join(_MAY_CHANGE)}"
            )
    if config.steps < stored["steps"]:
        raise ValueError(
            f"the run has steps={stored['steps']}, which can be raised but not lowered"
        )
    return config


def stored_form(config: TrainConfig) -> dict[str, Any]:
    def describe(value: Any) -> dict[str, str]:
        return {_OBJECT: getattr(value, "__qualname__", class_name(value))}

    described: dict[str, Any] = json.loads(json.dumps(vars(config), default=describe))
    return described
