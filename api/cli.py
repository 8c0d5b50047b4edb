"""The command line."""

import io
import os
import sys
import tempfile
from pathlib import Path
from typing import Annotated, Any, NoReturn

import typer
from rich import box
from rich.console import Console
from rich.table import Table

import meeplezoo as mz
from meeplezoo.commands.importing import import_users
from meeplezoo.commands.playing import play
from meeplezoo.commands.replaying import replay
from meeplezoo.commands.shared import Seed
from meeplezoo.commands.tournaments import tournament
from meeplezoo.commands.training import train
from meeplezoo.envs.core.errors import CompileError, MissingExtraError
from meeplezoo.training.display import printable
from meeplezoo.training.tournaments.terminal import summary

_DEMO_STEPS = 300_000

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)


@app.callback(invoke_without_command=True)
def _overview(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Show the version.")] = False,
    modules: Annotated[
        list[str] | None,
        typer.Option(
            "--import", metavar="MODULE", help="Import this first, for the games that it registers."
        ),
    ] = None,
) -> None:
    """Tabletop games as reinforcement-learning environments."""
    if version:
        print(f"meeplezoo {mz.__version__}")
        raise typer.Exit
    for module in modules or ():
        import_users(module)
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
        Console().print(summary(mz.tournament("hununga", entrants, games=3000, seed=seed)))


app.command()(train)
app.command()(tournament)
app.command()(play)
app.command()(replay)


def main() -> NoReturn:
    """Run a command. Whatever goes wrong is one line, unless MEEPLEZOO_DEBUG is set."""
    sys.path.append(str(Path.cwd()))  # for MODULE:FACTORY; last, so that it hides no package
    if isinstance(sys.stdout, io.TextIOWrapper):  # a name may not fit the output's encoding
        sys.stdout.reconfigure(errors="backslashreplace")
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
    if isinstance(error, CompileError):
        return " | ".join(str(error).splitlines())
    if isinstance(error, ValueError) and str(error).startswith("unknown game"):
        return f"{error}. For your own, put --import FILE.py before the command"
    if isinstance(error, ValueError | OSError | MissingExtraError):
        return str(error)
    return f"{type(error).__name__}: {error} (set MEEPLEZOO_DEBUG=1 for the traceback)"
