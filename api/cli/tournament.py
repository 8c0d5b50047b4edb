"""`meeplezoo tournament`."""

import sys
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter
from rich.console import Console

from meeplezoo import training
from meeplezoo.agents.loading import baselines
from meeplezoo.cli.arguments import (
    GameName,
    Options,
    Players,
    Seed,
    Whole,
    game_options,
    name_and_agent,
)
from meeplezoo.envs.core.game import load_game
from meeplezoo.envs.kit.errors import quoted
from meeplezoo.envs.rendering.names import printable


def tournament(
    game: GameName,
    /,
    *entrants: str,
    games: Whole = 1000,
    seed: Seed = 0,
    players: Players = None,
    option: Options = (),
    challenger: Annotated[str | None, Parameter(metavar="NAME")] = None,
    anchor: Annotated[str | None, Parameter(metavar="NAME")] = None,
    out: Annotated[Path | None, Parameter(metavar="FOLDER")] = None,
    on_illegal: Annotated[str, Parameter(metavar="forfeit|raise")] = "forfeit",
    move_timeout: Annotated[float | None, Parameter(metavar="SECONDS")] = None,
    workers: Whole | None = None,
    backend: Annotated[str, Parameter(metavar="local|ray")] = "local",
    batch_size: Whole | None = None,
    luck: bool = False,
    values: Annotated[str | None, Parameter(metavar="AGENT")] = None,
) -> None:
    """Play a tournament with the seats rotated, and print the ranking.

    Args:
        entrants: Two or more agents, each as AGENT or NAME=AGENT: random, heuristic, mcts, ppo,
            expert, FILE.npz, sb3:FILE.zip or MODULE:FACTORY. By default, the first four play. A
            path with * enters every file that it matches.
        games: How many games are played in all, rounded up to whole rotations.
        challenger: Play this entrant against the field.
        anchor: Rate this entrant 0, and the others by their differences from it.
        out: Keep the results here. The same command then goes on with an unfinished tournament,
            and with more games or entrants it plays only what is missing.
        on_illegal: What an entrant's fault leads to.
        move_timeout: A slower move forfeits the game.
        workers: How many processes play at once.
        backend: Ray joins the cluster at RAY_ADDRESS, or starts its own.
        batch_size: How many games are played and saved together.
        luck: Also give each entrant's result with the luck taken out, by the expert's values.
        values: The same by this agent's values.
    """
    loaded = load_game(game, **game_options(game, players, option))
    result = training.tournament(
        loaded,
        _named(list(entrants)) if entrants else baselines(loaded),
        games=games,
        seed=seed,
        challenger=challenger,
        anchor=anchor,
        out=out,
        on_illegal=on_illegal,
        move_timeout=move_timeout,
        workers=workers,
        backend=backend,
        batch_size=batch_size,
        luck=values or luck,
    )
    Console().print(result)
    if rate := result.games_per_second:
        print(f"Played {rate:,.{0 if rate >= 100 else 1}f} games a second.", file=sys.stderr)
    if out:
        print(f"Wrote {printable(str(out / 'report.html'))}, results.json and games.csv")


def _named(typed: list[str]) -> dict[str, str] | list[str]:
    pairs = list(map(name_and_agent, typed))
    if not any(name for name, _ in pairs):
        return typed
    named: dict[str, str] = {}
    for given, spec in pairs:
        name = given or spec
        if name in named:
            raise ValueError(f"two entrants are named {quoted(name)}")
        named[name] = spec
    return named
