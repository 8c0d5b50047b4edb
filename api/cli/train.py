"""`meeplezoo train`."""

import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Final, TypedDict, Unpack

from cyclopts import Parameter

from meeplezoo import training
from meeplezoo.agents.loading import given_once, parse_value
from meeplezoo.cli.arguments import GameName, Options, Players, assignments, game_options
from meeplezoo.envs.core.game import load_game
from meeplezoo.envs.rendering.names import printable
from meeplezoo.training.runs.algorithms import ALGORITHMS, OWN_NETWORK
from meeplezoo.training.runs.configuring import own_names, settings_in
from meeplezoo.training.runs.settings import SETTINGS, TrainConfig

_AGENT_LISTS: Final = ("opponent", "evaluate_against")
_SETS: Final = ("option_sets", "evaluation_option_sets")
_REPEATED: Final = (*_AGENT_LISTS, *_SETS)


def _defaults(name: str) -> str:
    """As in "0.99; covenstead 0.98; selfplay 1.0; selfplay viginti 0.99"."""
    values = {"": getattr(TrainConfig, name, None)} | {
        f"{algorithm * (algorithm != TrainConfig.algorithm)} {game}": settings[name]
        for algorithm, entry in ALGORITHMS.items()
        for game, settings in {"": entry.defaults, **entry.defaults_by_game}.items()
        if name in settings
    }
    values["--network"] = OWN_NETWORK.get(name)
    return "; ".join(
        " ".join([*where.split(), ",".join(map(str, value if type(value) is tuple else [value]))])
        for where, value in values.items()
        if value is not None
    )


# Given TrainConfig itself, Cyclopts would fill in its defaults, which would then override those of
# the game, the file and the resumed run. A TypedDict holds only the flags that were typed.
_Flags = TypedDict(  # type: ignore[misc]
    "_Flags",
    {
        name: Annotated[
            list[str] if name in _REPEATED else str,
            Parameter(
                show_default=_defaults(name) or False, metavar="VALUE", allow_leading_hyphen=True
            ),
        ]
        if name != "keep_policies"
        else bool
        for name in SETTINGS
    },
    total=False,
)
_Flags.__doc__ = TrainConfig.__doc__


def train(
    game: GameName,
    /,
    *,
    out: Annotated[Path, Parameter(metavar="FOLDER")],
    config: Annotated[Path | None, Parameter(metavar="FILE.toml")] = None,
    resume: bool = False,
    players: Players = None,
    option: Options = (),
    by_name: Annotated[
        Sequence[str], Parameter(name="--set", metavar="NAME=VALUE", show_default=False)
    ] = (),
    **flags: Unpack[_Flags],
) -> None:
    """Train a policy in a league, and write the best one to FOLDER/policy.npz.

    Write a list of numbers as 64,64, and --policy-kwargs as JSON. Repeat --opponent and
    --evaluate-against for several agents, and --option-sets NAME=VALUE,NAME=VALUE for several sets.
    The defaults of a game, of the algorithm selfplay and of --network follow the general one.

    Args:
        out: A new or empty folder for the run.
        config: A file of settings and options, which flags override.
        resume: Go on with the run in FOLDER, if there is one.
        by_name: A setting of your own algorithm. Repeat for more.
    """
    by_flag = [
        (name, f"as --{name.replace('_', '-')}", _value(game, name, typed))
        for name, typed in flags.items()
    ]
    algorithm = {name: value for name, _, value in by_flag}.get("algorithm")
    algorithm = algorithm or settings_in(config, load_game(game)).get("algorithm")
    known = [*SETTINGS, *own_names(algorithm)]
    settings = given_once([*by_flag, *assignments("--set", by_name, known)])
    settings |= game_options(game, players, option)
    try:
        policy = training.train(game, out=out, config=config, resume=resume, **settings)
    except KeyboardInterrupt:
        print("Stopped. The same command with --resume goes on.", file=sys.stderr)
        raise
    print(f"Wrote {printable(str(policy))}")


def _value(game: str, name: str, typed: Any) -> Any:
    default = SETTINGS[name].default
    if name in _SETS:
        known = load_game(game).options
        sets = (re.split(r",(?=\s*[\w-]+=)", one) if one.strip() else [] for one in typed)
        return [given_once(assignments(f"--{name.replace('_', '-')}", one, known)) for one in sets]
    if name in _AGENT_LISTS or isinstance(default, str | bool | None):
        return typed
    if isinstance(default, tuple):
        return [parse_value(part) for part in typed.strip("[]() ").replace(",", " ").split()]
    return parse_value(typed.replace("_", "") if isinstance(default, int | float) else typed)
