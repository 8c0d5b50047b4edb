"""`meeplezoo benchmark`."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter
from rich.console import Console

from meeplezoo.cli.arguments import Whole, name_and_agent
from meeplezoo.envs.rendering.names import printable
from meeplezoo.envs.storage.files import numbered
from meeplezoo.training.benchmark import running


def benchmark(
    *agents: str,
    games: Annotated[Sequence[str], Parameter(metavar="GAME,...", show_default="all")] = (),
    size: Annotated[str | None, Parameter(metavar="quick|full", show_default="quick")] = None,
    out: Annotated[Path | None, Parameter(metavar="FOLDER", show_default="benchmark-N")] = None,
    include: Annotated[Sequence[str], Parameter(metavar="[LABEL=]RESULT", show_default=False)] = (),
    exploit: Annotated[float | None, Parameter(metavar="SECONDS")] = None,
    on_illegal: Annotated[str, Parameter(metavar="forfeit|raise")] = "forfeit",
    move_timeout: Annotated[float | None, Parameter(metavar="SECONDS")] = None,
    workers: Whole | None = None,
    backend: Annotated[str, Parameter(metavar="local|ray")] = "local",
) -> None:
    """Score agents on the standard suite, on which random scores 0 and a reference agent 100.

    Args:
        agents: Each as AGENT or NAME=AGENT. A path may hold {game}. For several training seeds,
            repeat the name, or put a star in the path.
        games: Play only the tasks of these games.
        size: Full plays ten times the games, and is for papers.
        out: Keep the results here. The same command then goes on with an unfinished benchmark.
        include: The folder or results.json of an earlier benchmark, to report with this one.
            Repeat for more. A label is put in front of its names.
        exploit: Also train a best response to each policy, for so long in each task for two.
        on_illegal: What an agent's fault leads to.
        move_timeout: A slower move forfeits the game.
        workers: How many processes play at once.
        backend: Ray joins the cluster at RAY_ADDRESS, or starts its own.
    """
    named: dict[str, list[str]] = {}
    for name, spec in map(name_and_agent, agents):
        named.setdefault(name or spec, []).append(spec)
    folder = out or next(one for one in numbered(Path("benchmark")) if not one.exists())
    try:
        result = running.benchmark(
            named,
            games=[one for typed in games for one in typed.replace(",", " ").split()] or None,
            size=size,
            out=folder,
            include=_included(include),
            exploit=exploit,
            on_illegal=on_illegal,
            move_timeout=move_timeout,
            workers=workers,
            backend=backend,
        )
    except KeyboardInterrupt:
        if folder.exists():
            print(f"To go on, repeat it with --out {printable(str(folder))}", file=sys.stderr)
        raise
    Console().print(result)
    print(f"Wrote {printable(str(folder / 'report.html'))}, results.json, scores.md and scores.tex")


def _included(typed: Sequence[str]) -> dict[str, str] | list[str]:
    pairs = [(None, one) if Path(one).exists() else name_and_agent(one) for one in typed]
    if not any(label for label, _ in pairs):
        return list(typed)
    labelled = {label or "": path for label, path in pairs}
    if len(labelled) < len(pairs):
        raise ValueError("with labels, each --include needs its own, and only one may have none")
    return labelled
