"""`meeplezoo train`. Each field of TrainConfig becomes a flag."""

import inspect
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

from meeplezoo import training
from meeplezoo.agents.loading import parse_value
from meeplezoo.cli.arguments import GameName, Options, Players, assignments, game_options
from meeplezoo.training.reporting.display import printable
from meeplezoo.training.runs.settings import GAME_DEFAULTS, SETTINGS, TrainConfig

_AGENT_LISTS = ("opponent", "evaluate_against")
_DEFAULTS = vars(TrainConfig())


def train(
    game: GameName,
    out: Annotated[Path, typer.Option(metavar="FOLDER", help="A new or empty folder for the run.")],
    config: Annotated[
        Path | None, typer.Option(metavar="FILE.toml", help="Settings and options; flags override.")
    ] = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="Go on with the run in FOLDER, if there is one.")
    ] = False,
    players: Players = None,
    option: Options = None,
    by_name: Annotated[list[str] | None, typer.Option("--set", hidden=True)] = None,
    **flags: Any,
) -> None:
    """Train a policy in a league, and write the best one to FOLDER/policy.npz."""
    settings = {name: _parsed(name, typed) for name, typed in flags.items() if typed is not None}
    settings |= assignments("--set", by_name, SETTINGS) | game_options(game, players, option)
    try:
        policy = training.train(game, out=out, config=config, resume=resume, **settings)
    except KeyboardInterrupt:
        typer.echo("Stopped. The same command with --resume goes on.", err=True)
        raise
    print(f"Wrote {printable(str(policy))}")


def _parsed(name: str, typed: Any) -> Any:
    if name in _AGENT_LISTS or isinstance(_DEFAULTS[name], str):
        return typed
    if isinstance(_DEFAULTS[name], tuple):
        return [parse_value(part) for part in typed.strip("[]() ").replace(",", " ").split()]
    return parse_value(typed if isinstance(_DEFAULTS[name], dict) else typed.replace("_", ""))


def _flags() -> Iterator[inspect.Parameter]:
    metavars = {int: "N", float: "X", str: "NAME", tuple: "N,N...", dict: "JSON"}
    for name, field in SETTINGS.items():
        default, repeats = _DEFAULTS[name], name in _AGENT_LISTS
        shown = (
            (" and " if repeats else ",").join(map(str, default))
            if isinstance(default, tuple)
            else json.dumps(default)
        )
        varies = any(name in defaults for defaults in GAME_DEFAULTS.values())
        remark = " Repeat for more." * repeats
        remark += f"  [default: {shown}{', or by game' * varies}]" if default else ""
        flag = typer.Option(
            metavar="AGENT" if repeats else metavars[type(default)],
            help=field.metadata["about"] + remark.replace('"', ""),
        )
        hint = Annotated[list[str] | None, flag] if repeats else Annotated[str | None, flag]
        yield inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=hint)


_WRITTEN = list(inspect.signature(train).parameters.values())[:-1]
train.__signature__ = inspect.Signature([*_WRITTEN, *_flags()])  # type: ignore[attr-defined]
