"""The command line. Each command has a file of its own."""

import io
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, NoReturn

from cyclopts import App, CycloptsError, Group, Parameter, UnusedCliTokensError

import meeplezoo as mz
from meeplezoo.cli import benchmark, compare, dataset, demo, games, play, replay, tournament, train
from meeplezoo.cli.arguments import import_users
from meeplezoo.cli.compile import compile_games
from meeplezoo.envs.kit.errors import CompileError, MissingExtraError
from meeplezoo.envs.rendering.names import printable

app = App(
    name="meeplezoo",
    help_flags="--help",
    version=f"meeplezoo {mz.__version__}",
    # A later flag overrides an earlier one, and there are no flags such as --no-resume.
    default_parameter=Parameter(allow_repeating=True, negative=(), json_list=False),
    group_parameters=Group("Options", default_parameter=Parameter(allow_leading_hyphen=True)),
    parse_mode="strict",
    print_error=False,
    exit_on_error=False,
)
for command in (
    games.games,
    demo.demo,
    train.train,
    tournament.tournament,
    compare.compare,
    benchmark.benchmark,
    dataset.dataset,
    play.play,
    replay.replay,
):
    app.command(command)
app.command(compile_games, name="compile")


@app.meta.default
def _run(
    *words: Annotated[str, Parameter(show=False, allow_leading_hyphen=True)],
    modules: Annotated[
        Sequence[str], Parameter(name="--import", metavar="MODULE", show_default=False)
    ] = (),
) -> None:
    """Tabletop games as reinforcement-learning environments.

    Args:
        modules: Import this module or file first, for the games and agents that it registers.
    """
    for module in modules:
        import_users(module)
    app(words)


def main() -> NoReturn:
    """Run a command. Whatever goes wrong is one line, unless MEEPLEZOO_DEBUG is set."""
    sys.path.append(str(Path.cwd()))  # for MODULE:FACTORY; last, so that it hides no package
    if isinstance(sys.stdout, io.TextIOWrapper):  # a name may not fit the output's encoding
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app.meta(sys.argv[1:])
    except Exception as error:
        if os.environ.get("MEEPLEZOO_DEBUG"):
            raise
        message = " ".join([_describe(error), *getattr(error, "__notes__", ())])
        print(f"meeplezoo: error: {printable(message)}", file=sys.stderr)
        sys.exit(2 if isinstance(error, CycloptsError) else 1)
    sys.exit(0)


def _describe(error: Exception) -> str:
    if isinstance(error, UnusedCliTokensError):
        return f"unexpected arguments: {' '.join(error.unused_tokens or ())}"
    if isinstance(error, CompileError):
        return " | ".join(str(error).splitlines())
    if isinstance(error, ValueError) and str(error).startswith("unknown game"):
        return f"{error}. For your own, put --import FILE.py before the command"
    if isinstance(error, CycloptsError | ValueError | OSError | MissingExtraError):
        return str(error)
    return f"{type(error).__name__}: {error} (set MEEPLEZOO_DEBUG=1 for the traceback)"
