"""`meeplezoo tournament`."""

import re
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console

from meeplezoo import training
from meeplezoo.agents.loading import baselines
from meeplezoo.cli.arguments import GameName, Options, Players, Seed, game_options
from meeplezoo.envs.core.game import load_game
from meeplezoo.envs.kit.errors import quoted
from meeplezoo.training.reporting.display import printable

_NAMED = re.compile(r"([^=:/\\]+)=(.+)", re.DOTALL)


def tournament(
    game: GameName,
    entrants: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[NAME=]AGENT...",
            help="Two or more of: random, heuristic, mcts, ppo, FILE.npz, sb3:FILE.zip, "
            "MODULE:FACTORY. By default, the first four.",
        ),
    ] = None,
    games: Annotated[int, typer.Option(help="In all; rounded up to whole rotations.")] = 1000,
    seed: Seed = 0,
    players: Players = None,
    option: Options = None,
    challenger: Annotated[
        str | None, typer.Option(metavar="NAME", help="Play this entrant against the field.")
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="Keep the results here; the same command goes on."),
    ] = None,
    on_illegal: Annotated[
        str, typer.Option(metavar="forfeit|raise", help="What an entrant's fault leads to.")
    ] = "forfeit",
    move_timeout: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="A slower move forfeits the game.")
    ] = None,
    workers: Annotated[int | None, typer.Option(help="Processes that play at once.")] = None,
    backend: Annotated[
        str, typer.Option(metavar="local|ray", help="Ray joins RAY_ADDRESS, or starts its own.")
    ] = "local",
    batch_size: Annotated[
        int | None, typer.Option(help="Games that are played and saved together.")
    ] = None,
) -> None:
    """Play a tournament with the seats rotated, and print the ranking."""
    loaded = load_game(game, **game_options(game, players, option))
    result = training.tournament(
        loaded,
        _named(entrants) if entrants else baselines(loaded),
        games=games,
        seed=seed,
        challenger=challenger,
        out=out,
        on_illegal=on_illegal,
        move_timeout=move_timeout,
        workers=workers,
        backend=backend,
        batch_size=batch_size,
    )
    Console().print(result)
    if rate := result.games_per_second:
        typer.echo(f"Played {rate:,.{0 if rate >= 100 else 1}f} games a second.", err=True)
    if out:
        print(f"Wrote {printable(str(out / 'report.html'))}, results.json and games.csv")


def _named(typed: list[str]) -> dict[str, str] | list[str]:
    matches = [None if Path(text).is_file() else _NAMED.fullmatch(text) for text in typed]
    if not any(matches):
        return typed
    named: dict[str, str] = {}
    for text, match in zip(typed, matches, strict=True):
        name, spec = match.groups() if match else (text, text)
        if name in named:
            raise ValueError(f"two entrants are named {quoted(name)}")
        named[name] = spec
    return named
