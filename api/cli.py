"""The command line."""

import os
import sys
import tempfile
from collections.abc import Collection
from pathlib import Path
from typing import Annotated, Any, NoReturn

import typer
from rich import box
from rich.console import Console
from rich.table import Table

import meeplezoo as mz
from meeplezoo.agents.loading import parse_value
from meeplezoo.envs.core.errors import MissingExtraError, check_choice, quoted
from meeplezoo.training.display import printable, ratings_table
from meeplezoo.training.settings import SETTINGS

_DEMO_STEPS = 300_000

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)

GameName = Annotated[str, typer.Argument(metavar="GAME", help="As `meeplezoo games` lists it.")]
Players = Annotated[int | None, typer.Option(help="Seats at the table.  [default: the fewest]")]
Seed = Annotated[int, typer.Option(help="The same seed gives the same result.")]
Options = Annotated[
    list[str] | None,
    typer.Option("--option", "-o", metavar="NAME=VALUE", help="A game's option; repeat for more."),
]


@app.callback(invoke_without_command=True)
def _overview(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Show the version.")] = False,
) -> None:
    """Tabletop games as reinforcement-learning environments."""
    if version:
        print(f"meeplezoo {mz.__version__}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        print(context.get_help())


@app.command()
def games() -> None:
    """List the games and their options."""
    table = Table("Game", "Players", "About", "Options", box=box.SIMPLE_HEAD, leading=1)
    for game in map(mz.load_game, mz.games()):
        counts = game._definition.players
        seats = f"{counts[0]} to {counts[-1]}" if len(counts) > 1 else str(counts[0])
        table.add_row(game.id, seats, game._definition.summary, ", ".join(game._definition.options))
    Console(markup=False).print(table)


@app.command()
def demo(seed: Seed = 0) -> None:
    """Train a Hununga policy, and rank it against the heuristic and random play."""
    entrants: dict[str, Any] = {"heuristic": "heuristic", "random": "random"}
    with tempfile.TemporaryDirectory() as folder:
        print(f"Training a Hununga policy by self-play for {_DEMO_STEPS:,} steps.", flush=True)
        try:
            policy = mz.training.train("hununga", out=folder, steps=_DEMO_STEPS, seed=seed)
            entrants = {"just trained": policy, **entrants}
        except MissingExtraError as error:
            print(f"Skipped: {error}")
        print(f"Playing a tournament: {', '.join(entrants)}.", flush=True)
        Console().print(ratings_table(mz.tournament("hununga", entrants, games=3000, seed=seed)))


@app.command()
def train(
    game: GameName,
    out: Annotated[Path, typer.Option(metavar="FOLDER", help="A new or empty folder for the run.")],
    steps: Annotated[int, typer.Option(help="The learner's decisions.")] = 1_000_000,
    seed: Seed = 0,
    players: Players = None,
    option: Options = None,
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="NAME=VALUE", help="Any other field of TrainConfig."),
    ] = None,
) -> None:
    """Train a policy by self-play, and write FOLDER/policy.npz."""
    chosen: dict[str, Any] = {"steps": steps, "seed": seed} | _assignments(
        "--set", settings, SETTINGS
    )
    policy = mz.training.train(_load(game, players, option), out=out, **chosen)
    print(f"Wrote {printable(str(policy))}")


@app.command()
def tournament(
    game: GameName,
    entrants: Annotated[
        list[str],
        typer.Argument(
            metavar="AGENT...",
            help="Two or more of: random, heuristic, FILE.npz, sb3:FILE.zip, MODULE:FACTORY.",
        ),
    ],
    games: Annotated[int, typer.Option(help="In all; rounded up to whole rotations.")] = 1000,
    seed: Seed = 0,
    players: Players = None,
    option: Options = None,
) -> None:
    """Play a round robin with the seats rotated, and print the ranking."""
    loaded = _load(game, players, option)
    result = mz.tournament(loaded, entrants, games=games, seed=seed, progress=sys.stderr.isatty())
    Console().print(ratings_table(result))


def _load(name: str, players: int | None, assignments: list[str] | None) -> mz.Game:
    options = _assignments("--option", assignments, mz.load_game(name).options)
    if players is not None:
        options["players"] = players
    return mz.load_game(name, **options)


def _assignments(
    flag: str, assignments: list[str] | None, known: Collection[str]
) -> dict[str, Any]:
    values = {}
    for assignment in assignments or ():
        name, equals, value = assignment.partition("=")
        if not equals:
            raise ValueError(f"{flag} takes NAME=VALUE, not {quoted(assignment)}")
        values[check_choice(f"name for {flag}", name.strip().replace("-", "_"), known)] = (
            parse_value(value)
        )
    return values


def main() -> NoReturn:
    """Run a command. Whatever goes wrong is one line, unless MEEPLEZOO_DEBUG is set."""
    sys.path.append(str(Path.cwd()))  # for MODULE:FACTORY; last, so that it hides no package
    try:
        status = app(prog_name="meeplezoo", standalone_mode=False)
    except (KeyboardInterrupt, typer.Abort):
        status = 130
    except Exception as error:
        if os.environ.get("MEEPLEZOO_DEBUG"):
            raise
        message = " ".join([_describe(error), *getattr(error, "__notes__", ())])
        print(f"meeplezoo: error: {printable(message)}", file=sys.stderr)
        status = getattr(error, "exit_code", 1)
    sys.exit(status or 0)


def _describe(error: Exception) -> str:
    if hasattr(error, "format_message"):  # a mistake in the command's own words
        return str(error.format_message())
    if isinstance(error, ValueError | OSError | MissingExtraError):
        return str(error)
    return f"{type(error).__name__}: {error} (set MEEPLEZOO_DEBUG=1 for the traceback)"
