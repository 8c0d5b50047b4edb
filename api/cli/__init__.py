"""The command line. Each command has a file of its own."""

import io
import os
import sys
from pathlib import Path
from typing import Annotated, NoReturn

import typer

import meeplezoo as mz
from meeplezoo.cli import demo, games, play, replay, tournament, train
from meeplezoo.cli.importing import import_users
from meeplezoo.envs.kit.errors import CompileError, MissingExtraError
from meeplezoo.training.reporting.display import printable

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


app.command()(games.games)
app.command()(demo.demo)
app.command()(train.train)
app.command()(tournament.tournament)
app.command()(play.play)
app.command()(replay.replay)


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
