"""`meeplezoo train`."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Final, TypedDict, Unpack

from cyclopts import Parameter

from meeplezoo import training
from meeplezoo.agents.loading import given_once, parse_value
from meeplezoo.cli.arguments import GameName, Options, Players, assignments, game_options
from meeplezoo.training.reporting.display import printable
from meeplezoo.training.runs.settings import GAME_DEFAULTS, SETTINGS, TrainConfig

_AGENT_LISTS: Final = ("opponent", "evaluate_against")


def _defaults(name: str) -> str:
    """As in "0.99; covenstead 0.98"."""
    tuned = {f"{game} ": own[name] for game, own in GAME_DEFAULTS.items() if name in own}
    return "; ".join(
        game + (",".join(map(str, value)) if isinstance(value, tuple) else str(value))
        for game, value in {"": getattr(TrainConfig, name, ""), **tuned}.items()
    )


# Given TrainConfig itself, Cyclopts would fill in its defaults, which would then override those of
# the game, the file and the resumed run. A TypedDict holds only the flags that were typed.
_Flags = TypedDict(  # type: ignore[misc]
    "_Flags",
    {
        name: Annotated[
            list[str] if name in _AGENT_LISTS else str,
            Parameter(
                show_default=_defaults(name) or False, metavar="VALUE", allow_leading_hyphen=True
            ),
        ]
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
    by_name: Annotated[Sequence[str], Parameter(name="--set", show=False)] = (),
    **flags: Unpack[_Flags],
) -> None:
    """Train a policy in a league, and write the best one to FOLDER/policy.npz.

    Write a list of numbers as 64,64, and --policy-kwargs as JSON. Repeat --opponent and
    --evaluate-against for several agents. A game's own default is shown after the general one.

    Args:
        out: A new or empty folder for the run.
        config: A file of settings and options, which flags override.
        resume: Go on with the run in FOLDER, if there is one.
    """
    by_flag = [
        (name, f"as --{name.replace('_', '-')}", _value(name, typed))
        for name, typed in flags.items()
    ]
    settings = given_once([*by_flag, *assignments("--set", by_name, SETTINGS)])
    settings |= game_options(game, players, option)
    try:
        policy = training.train(game, out=out, config=config, resume=resume, **settings)
    except KeyboardInterrupt:
        print("Stopped. The same command with --resume goes on.", file=sys.stderr)
        raise
    print(f"Wrote {printable(str(policy))}")


def _value(name: str, typed: Any) -> Any:
    default = SETTINGS[name].default
    if name in _AGENT_LISTS or isinstance(default, str):
        return typed
    if isinstance(default, tuple):
        return [parse_value(part) for part in typed.strip("[]() ").replace(",", " ").split()]
    return parse_value(typed.replace("_", "") if isinstance(default, int | float) else typed)
