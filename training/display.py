"""Tables and progress for the terminal. Whatever a user named is shown as plain text."""

from __future__ import annotations

import contextlib
import io
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, TypeVar

from rich import box
from rich.console import Console, RenderableType
from rich.progress import BarColumn, Progress, TextColumn, TimeRemainingColumn
from rich.table import Table
from rich.text import Text

if TYPE_CHECKING:
    from meeplezoo.training.round_robin import TournamentResult

Item = TypeVar("Item")


def printable(text: str) -> str:
    """The text with line breaks, escape codes and other control characters spelt out."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def as_cell(text: str) -> str:
    """The text for a CSV file, in which no spreadsheet may take it for a formula."""
    shown = printable(text)
    return f"'{shown}" if shown.lstrip().startswith(("=", "+", "-", "@")) else shown


def ratings_table(result: TournamentResult) -> Table:
    cut_off = sum(row["truncated"] for row in result.games)
    table = Table(
        title=f"{result.game.id}, {result.game.players} players: {len(result.games):,} games, "
        f"seed {result.seed}" + (f", {cut_off:,} cut off" if cut_off else ""),
        title_justify="left",
        box=box.SIMPLE_HEAD,
    )
    table.add_column("Entrant", overflow="fold")
    for heading in ("Rating", "95% interval", "Wins", "95% interval", "Games"):
        table.add_column(heading, justify="right", no_wrap=True)
    for row in result.ratings:
        table.add_row(
            Text(printable(row["name"])),
            f"{round(row['rating']):+}",
            f"{round(row['low']):+} to {round(row['high']):+}",
            f"{row['win_share']:.1%}",
            f"{100 * row['win_share_low']:.1f} to {100 * row['win_share_high']:.1f}",
            f"{row['games']:,}",
        )
    return table


def plain_text(renderable: RenderableType) -> str:
    file = io.StringIO()
    Console(file=file, width=200, color_system=None, force_jupyter=False).print(renderable)
    return "\n".join(line.rstrip() for line in file.getvalue().splitlines()).rstrip()


@contextlib.contextmanager
def progress_meter(
    total: int, unit: str, shown: bool = True
) -> Iterator[Callable[[int, str], None]]:
    """Gives `report(done, remark)`: a bar in a terminal, and elsewhere a line for each tenth."""
    console = Console(stderr=True)
    count = TextColumn(f"{{task.completed:,.0f}}/{total:,} {unit}")
    remarks = TextColumn("{task.description}", markup=False)
    columns = (BarColumn(20), count, TimeRemainingColumn(elapsed_when_finished=True), remarks)
    live = shown and (console.is_terminal or console.is_jupyter)
    bar = Progress(*columns, console=console, disable=not live, refresh_per_second=2)
    task = bar.add_task("", total=total)
    tenths = 0

    def report(done: int, remark: str) -> None:
        nonlocal tenths
        bar.update(task, completed=done, description=remark)
        if shown and not live and 10 * done // total > tenths:
            tenths = 10 * done // total
            print(f"{done:,}/{total:,} {unit}  {remark}".rstrip(), file=sys.stderr)

    with bar if live else contextlib.nullcontext():
        yield report


def track(items: Iterable[Item], total: int, unit: str) -> Iterator[Item]:
    with progress_meter(total, unit) as report:
        for done, item in enumerate(items, 1):
            report(done, "")
            yield item
