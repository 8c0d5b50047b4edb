"""Merges a run's settings from the defaults, a file, keywords, and the run or policy before it."""

import json
import math
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Final, NamedTuple

import numpy as np

from meeplezoo.agents.afterstates.agent import AfterstateAgent
from meeplezoo.agents.loading import (
    given_once,
    is_built_in,
    load_agent,
    policy_file_in,
    split_options,
)
from meeplezoo.agents.networks.network import Network, StoredNetwork, Weights
from meeplezoo.agents.networks.policy import PolicyAgent
from meeplezoo.agents.networks.policy_file import name_of_code
from meeplezoo.agents.search.afterstates import AfterstateSearch
from meeplezoo.agents.search.network import SearchAgent
from meeplezoo.agents.shipped import selfplay_file
from meeplezoo.envs.core.encoders import CompiledEncoder
from meeplezoo.envs.core.game import Game, load_game, load_option_sets
from meeplezoo.envs.core.stamp import check_options, check_stamp
from meeplezoo.envs.kit.errors import check_choice, quoted
from meeplezoo.envs.storage.files import read_toml
from meeplezoo.training.runs.algorithms import ALGORITHMS, other_algorithms_for
from meeplezoo.training.runs.run_folder import FORMAT_1_SETTINGS, RUN_FORMAT
from meeplezoo.training.runs.settings import (
    MOST_STEPS,
    SETTINGS,
    TrainConfig,
    checked,
    own_settings_of,
)

_MAY_CHANGE: Final = (
    "steps",
    "seconds",
    "checkpoint_seconds",
    "device",
    "threads",
    "keep_policies",
)
_MOST_BYTES: Final = 1 << 20
_OBJECT: Final = "python object"
_CODE: Final = "python code"
_ARRAY: Final = "numpy array"
_NUMPY_TYPES: Final = {"ndarray", *(kind.__name__ for kind in np.sctypeDict.values())}
_LARGEST_ARRAY: Final = 1000  # so that run.json stays small enough to be read


def settings_in(config: object, game: Game, algorithm: object = None) -> dict[str, Any]:
    """`algorithm` is any that overrides the file's."""
    if config is None or isinstance(config, TrainConfig):
        return dict(vars(config)) if config else {}
    if not isinstance(config, str | os.PathLike):
        raise ValueError(f"config must be a TOML file or a TrainConfig, not {quoted(config)}")
    written = read_toml("config", Path(config), _MOST_BYTES)
    try:
        if (named := written.pop("game", game.id)) not in (game.name, game.id):
            raise ValueError(f"it has game = {quoted(named)}, but the run is for {game.id!r}")
        own = own_names(algorithm or written.get("algorithm"))
        return given_once(
            _entry(key, value, [*game.options, *own]) for key, value in written.items()
        )
    except ValueError as error:
        raise ValueError(f"config {quoted(os.fspath(config))}: {error}") from None


def _entry(key: str, value: object, others: list[str]) -> tuple[str, str, object]:
    name = check_choice("setting", key.replace("-", "_"), [*SETTINGS, *others])
    return name, f"as {key} = {quoted(value)}", checked(name, value) if name in SETTINGS else value


def own_names(algorithm: object) -> list[str]:
    """Those of the settings of a user's algorithm."""
    return [] if algorithm is None else list(own_settings_of(checked("algorithm", algorithm)))


def configure(named: str | Game, given: Mapping[str, Any], stored: Any) -> tuple[Game, TrainConfig]:
    game, own = load_game(named), own_names(given.get("algorithm"))
    known = game.options
    if both := [name for name in own if name in known]:
        raise ValueError(f"rename the algorithm's parameter {both[0]}: {game.id} has that option")
    if stored is not None:
        check_stamp("the run", stored, game, RUN_FORMAT)
        _check_code_is_named(stored.get("settings"), given)
    for name in given:
        check_choice("setting", name, [*SETTINGS, *known, *own])
    ours = {name: value for name, value in given.items() if name in SETTINGS}
    options = {name: value for name, value in given.items() if name not in (*SETTINGS, *own)}
    if by_name := {name: value for name, value in given.items() if name in own}:
        whole = checked("algorithm_settings", ours.get("algorithm_settings", {}))
        ours["algorithm_settings"] = whole | by_name
    if stored is None:
        config = TrainConfig.for_game(game, **ours)
        game = load_game(game, **options)
        if config.start_from is not None:
            start = load_start(load_game(game, **next(iter(config.option_sets), {})), config)
            config = TrainConfig.for_game(game, **start.settings | ours)
    else:
        config = _resumed(stored.get("settings"), ours)
        game = load_game(game, **(options if named is game else stored["options"] | options))
        check_options("the run", stored, game)
    if "players" in options and {*config.player_counts} - {game.players}:
        raise ValueError("players and player_counts disagree: give one of them")
    for name in (name for changes in config.option_sets for name in changes):
        if name in options or (name == "players" and config.player_counts):
            raise ValueError(f"{name} is given both in option_sets and outside them: keep one")
    if config.player_counts and any("players" in one for one in config.evaluation_option_sets):
        raise ValueError("players is given both in evaluation_option_sets and as player_counts")
    return game, config


def games_of(game: Game, config: TrainConfig) -> tuple[list[Game], list[Game]]:
    """Those to train on and those that are held out: each set of options at each player count."""

    tables = [load_game(game, players=count) for count in config.player_counts] or [game]

    def under(name: str) -> list[Game]:
        sets = getattr(config, name)
        by_table = [load_option_sets(name, table, sets or [{}]) for table in tables]
        return [one for games in zip(*by_table, strict=True) for one in games]

    games = under("option_sets")
    held_out = under("evaluation_option_sets") if config.evaluation_option_sets else []
    trained_on, counts = set(games), len(tables)
    for number, one in enumerate(held_out):
        if one in trained_on:
            raise ValueError(
                f"evaluation_option_sets[{number // counts}] is also trained on, so it would say "
                "nothing of new set-ups: take it out of one of them"
            )
    _check_one_network_plays([*games, *held_out], config)
    return games, held_out


def _check_one_network_plays(games: Sequence[Game], config: TrainConfig) -> None:
    encoders = (game.encoder(config.encoder) for game in games)
    sizes = (one.shape if isinstance(one, CompiledEncoder) else one.space.shape for one in encoders)
    shapes = set(zip(sizes, (game.num_actions for game in games), strict=True))
    if len(shapes) > 1:
        lists = ("player_counts", "option_sets", "evaluation_option_sets")
        varied = " and ".join(name for name in lists if getattr(config, name))
        raise ValueError(
            f"one network cannot play these {varied}: the observations and the numbers of "
            f"actions of {games[0].id} differ between them, as {sorted(shapes)}"
        )


def _check_code_is_named(stored: object, given: Mapping[str, Any]) -> None:
    """A folder may come from anyone, so it never chooses an algorithm or a network to import."""
    if not isinstance(stored, dict) or not stored.keys() <= SETTINGS.keys():
        raise ValueError(f"the run is damaged: its settings are {quoted(stored)}")
    for name, ours in (("algorithm", list(ALGORITHMS)), ("network", [None])):
        if name not in given and (value := stored.get(name, ours[0])) not in ours:
            raise ValueError(
                f"the run has the {name} {_shown(value)}, and a file never chooses code to import: "
                f"to resume, give it again as {name}= or as --{name} MODULE:NAME"
            )
    for name in {"opponent", "evaluate_against", "teacher"} - given.keys():
        specs = value if isinstance(value := stored.get(name), list) else [value]
        for spec in specs:
            if (
                isinstance(spec, str)
                and policy_file_in(spec)
                and "network" in split_options(spec)[1]
            ):
                raise ValueError(
                    f"the run has the {name} {quoted(spec)}, and a file never chooses code to "
                    f"import: to resume, give {name} again"
                )


def _shown(value: Any) -> str:
    return quoted(value.get(_CODE, value.get(_OBJECT, value)) if isinstance(value, dict) else value)


def _resumed(stored: Any, given: Mapping[str, Any]) -> TrainConfig:
    """The run's own settings, which those given again must agree with."""
    stored = {**FORMAT_1_SETTINGS, **stored}
    for name, default in stored_form(TrainConfig()).items():
        if other_algorithms_for(
            name, stored["algorithm"], stored["afterstates"] is True
        ):  # so the run never read it
            stored[name] = default
    stored_own = checked("algorithm_settings", stored.pop("algorithm_settings"))
    defaults = own_settings_of(checked("algorithm", given.get("algorithm", "ppo")))
    if lost := [name for name in stored_own if name not in defaults]:
        raise ValueError(
            f"the run has {lost[0]}={_shown(stored_own[lost[0]])}, and this algorithm has no such "
            f"setting: resume it with its own, {_shown(stored['algorithm'])}"
        )
    changed = {
        name: value
        for name, value in stored_own.items()
        if not _agrees(value, _as_stored(defaults[name]))
    }
    own = _restored(changed, checked("algorithm_settings", given.get("algorithm_settings", {})))
    config = TrainConfig(**_restored(stored, {**given, "algorithm_settings": own}))
    now, stored = stored_form(config), stored | stored_own
    for name, value in (now | now["algorithm_settings"]).items():
        if name in stored and name not in _MAY_CHANGE and not _agrees(stored[name], value):
            raise ValueError(
                f"the run has {name}={_shown(stored[name])}, not {_shown(value)}; on resuming, "
                f"only these may change: {', '.join(_MAY_CHANGE)}"
            )
    for name in ("steps", "seconds"):  # 0 seconds is no limit
        if (getattr(config, name) or math.inf) < (stored[name] or math.inf):
            had = (
                f"{name}={stored[name]}" if 0 < stored[name] < MOST_STEPS else f"no limit on {name}"
            )
            raise ValueError(f"the run has {had}, which can be raised but not lowered")
    return config


def _restored(stored: Mapping[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    kept = {name: value for name, value in stored.items() if name not in given}
    for name, value in kept.items():
        if f'"{_OBJECT}"' in json.dumps(value):
            raise ValueError(f"to resume, pass {name} again: the run cannot store {quoted(value)}")
    return {**json.loads(json.dumps(kept), object_hook=_restore_array), **given}


def _agrees(stored: Any, value: Any) -> bool:
    """Whether two stored forms are the same, as far as the run recorded its own."""
    stored, value = (one.get(_ARRAY, one) if type(one) is dict else one for one in (stored, value))
    if isinstance(stored, dict) and str(stored.get(_OBJECT)) in _NUMPY_TYPES:
        return True  # the first release kept only the type of NumPy's values
    if isinstance(stored, dict) and isinstance(value, dict):
        if stored.keys() == value.keys() == {_CODE}:
            return _is_same_code(str(stored[_CODE]), str(value[_CODE]))
        return stored.keys() == value.keys() and all(_agrees(stored[k], value[k]) for k in stored)
    if isinstance(stored, list) and isinstance(value, list):
        return len(stored) == len(value) and all(map(_agrees, stored, value))
    return bool(stored == value)


def _is_same_code(one: str, other: str) -> bool:
    """One file may be run as a script, imported by its name, or imported from a package."""
    modules, _, names = zip(one.partition(":"), other.partition(":"), strict=True)
    files = {module.rpartition(".")[2] for module in modules}
    return names[0] == names[1] and (len(files) == 1 or "__main__" in files)


def stored_form(config: TrainConfig) -> dict[str, Any]:
    """The settings as run.json holds them. What JSON cannot hold is noted by its type."""
    stored = dict(_as_stored(vars(config)))
    for name in ("algorithm", "network"):
        if callable(code := getattr(config, name)):
            stored[name] = {_CODE: name_of_code(code)}
    return stored


def _as_stored(value: Any) -> Any:
    text = json.dumps(value, default=_describe)
    return json.loads(text, parse_constant=lambda _: {_OBJECT: "float"})


def _describe(value: Any) -> dict[str, Any]:
    if type(value) is np.ndarray and value.dtype.kind in "biufU" and value.size <= _LARGEST_ARRAY:
        return {_ARRAY: value.tolist(), "dtype": value.dtype.str}
    return {_OBJECT: getattr(value, "__qualname__", type(value).__qualname__)}


def _restore_array(stored: dict[str, Any]) -> Any:
    is_array = stored.keys() == {_ARRAY, "dtype"}
    return np.array(stored[_ARRAY], stored["dtype"]) if is_array else stored


class Start(NamedTuple):
    weights: Weights
    settings: dict[str, Any]  # those that give a network of the same shape


def load_start(game: Game, config: TrainConfig) -> Start:
    spec = config.start_from or ""
    options: dict[str, Any] = {} if isinstance(config.encoder, str) else {"encoder": config.encoder}
    if config.network is not None and is_built_in(spec):
        raise ValueError(f"start_from={quoted(spec)} has no weights for a network of your own")
    if config.network is not None and "network" not in split_options(spec)[1]:
        options["network"] = config.network
    try:
        if split_options(spec)[0] == "expert" and not config.afterstates:
            with selfplay_file(game) as path:
                agent = load_agent(path, game, 0, **options)
        else:
            agent = load_agent(spec, game, 0, **options)
    except ValueError as error:
        raise ValueError(f"start_from: {error}") from None
    if isinstance(agent, AfterstateAgent | AfterstateSearch) != config.afterstates:
        kinds = ("a policy that scores actions", "the values of afterstates, from 'td'")
        raise ValueError(
            f"this run trains {kinds[config.afterstates]}, and start_from={quoted(spec)} "
            "holds no such network"
        )
    if isinstance(agent, AfterstateAgent | AfterstateSearch):
        weights = agent.policy.weights
        hidden = _widths(weights, "layers", axis=0)[:-1]
        return Start(weights, {"encoder": agent.encoder, "hidden": hidden})
    if not isinstance(agent, PolicyAgent | SearchAgent) or not isinstance(
        agent.policy, StoredNetwork
    ):
        raise ValueError(
            f"start_from must be a policy's .npz file or a shipped policy, not {quoted(spec)}"
        )
    weights = agent.policy.weights
    if config.network is not None:
        return Start(weights, {"encoder": agent.encoder})
    if not isinstance(agent.policy, Network):
        raise ValueError("start_from holds a network of your own: give it to the run as network=")
    settings = {"encoder": agent.encoder, "hidden": _widths(weights, "trunk", axis=0)}
    if row_hidden := _widths(weights, "rows.0.layers", axis=1):
        settings["row_hidden"] = row_hidden
    return Start(weights, settings)


def _widths(weights: Weights, name: str, axis: int) -> list[int]:
    names = (f"{name}.{layer}.weight" for layer in range(len(weights)))
    return [weights[layer].shape[axis] for layer in names if layer in weights]
