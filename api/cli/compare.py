"""`meeplezoo compare`."""

import sys
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from meeplezoo import training
from meeplezoo.cli.arguments import GameName, Options, Players, Seed, Whole, game_options
from meeplezoo.envs.core.game import load_game
from meeplezoo.envs.rendering.names import printable
from meeplezoo.training.reporting.display import reuse_remarks


def compare(
    game: GameName,
    b: str,
    a: str,
    /,
    *,
    margin: float = 0.02,
    games: Whole = 20_000,
    width: float | None = None,
    seed: Seed = 0,
    players: Players = None,
    option: Options = (),
    plain: bool = False,
    values: Annotated[str | None, Parameter(metavar="AGENT")] = None,
    out: Annotated[Path | None, Parameter(metavar="FOLDER")] = None,
    on_illegal: Annotated[str, Parameter(metavar="forfeit|raise")] = "forfeit",
    move_timeout: Annotated[float | None, Parameter(metavar="SECONDS")] = None,
    workers: Whole | None = None,
    backend: Annotated[str, Parameter(metavar="local|ray")] = "local",
    batch_size: Whole | None = None,
) -> None:
    """Say whether B is stronger than A, in as few games as that takes.

    Args:
        b: The agent in question: random, heuristic, mcts, ppo, expert, FILE.npz, sb3:FILE.zip or
            MODULE:FACTORY. It holds one seat.
        a: The agent that it is measured against, which holds the others.
        margin: They are equal if B's share of wins is within this of an even share.
        games: The most games that are played.
        width: Go on after a verdict, until the interval is no wider than this.
        plain: Leave the luck in.
        values: Take the luck out by this agent's values, in place of the expert's.
        out: Keep the games here. The same command then goes on from them.
        on_illegal: What an agent's fault leads to.
        move_timeout: A slower move forfeits the game.
        workers: How many processes play at once.
        backend: Ray joins the cluster at RAY_ADDRESS, or starts its own.
        batch_size: The fewest games between two looks at the result.
    """
    if plain and values:
        raise ValueError("--plain leaves the luck in, so it takes no --values")
    result = training.compare(
        load_game(game, **game_options(game, players, option)),
        b,
        a,
        margin=margin,
        seed=seed,
        luck=values or not plain,
        games=games,
        width=width,
        out=out,
        on_illegal=on_illegal,
        move_timeout=move_timeout,
        workers=workers,
        backend=backend,
        batch_size=batch_size,
    )
    remarks = reuse_remarks(result.tournament.games_reused)
    for row in result.tournament.forfeits:
        remarks.append(
            f"{row['name']} first forfeited in game {row['first_game']}: {row['first_cause']}"
        )
    if out:
        remarks.append(f"Wrote {out / 'report.html'}, comparison.json and games.csv")
    for remark in remarks:
        print(printable(remark), file=sys.stderr)
    print(result)
