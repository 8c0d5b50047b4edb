"""Text and progress for the terminal. Whatever a user named is shown as plain text."""

import contextlib
import io
import sys
import time
from collections.abc import Callable, Iterator

from rich.console import Console, RenderableType
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn, TimeRemainingColumn
from rich.table import Column

from meeplezoo.envs.kit.errors import counted
from meeplezoo.envs.rendering.names import printable


def reuse_remarks(games: int) -> list[str]:
    return [f"Reused {counted(games, 'game')} from an earlier run in this folder."] * (games > 0)


def as_cell(text: str) -> str:
    """The text for a CSV file, in which no spreadsheet may take it for a formula."""
    shown = printable(text)
    return f"'{shown}" if shown.lstrip().startswith(("=", "+", "-", "@")) else shown


def plain_text(renderable: RenderableType) -> str:
    """With rules in ASCII, since Windows prints to a file in an encoding that lacks the others."""
    file = io.StringIO()
    Console(file=file, width=200, color_system=None, force_jupyter=False).print(renderable)
    lines = file.getvalue().replace("\u2500", "-").splitlines()
    return "\n".join(line.rstrip() for line in lines).rstrip()


@contextlib.contextmanager
def progress_meter(
    total: int, unit: str, wait: float, may_stop: bool = False
) -> Iterator[Callable[[int, str], None]]:
    """Gives `report(done, remark)`, which shows nothing for the first `wait` seconds.

    In a terminal it is a bar, and elsewhere a line for each tenth. Work that `may_stop` long before
    its total has no estimate of the time left, and a line whenever the count has doubled.
    """
    console = Console(stderr=True)
    count = TextColumn(f"{{task.completed:,.0f}}/{total:,} {unit}")
    rest = Column(ratio=1, overflow="fold")  # or a long name would crowd out the bar and the count
    remarks = TextColumn("{task.description}", markup=False, table_column=rest)
    clock = TimeElapsedColumn() if may_stop else TimeRemainingColumn(elapsed_when_finished=True)
    columns = (BarColumn(20), count, clock, remarks)
    bar = Progress(
        *columns, console=console, expand=True, refresh_per_second=2, speed_estimate_period=300
    )
    task, printed, due = bar.add_task("", total=total), 0, time.perf_counter() + wait

    def report(done: int, remark: str) -> None:
        nonlocal printed
        bar.update(task, completed=done, description=remark)
        if time.perf_counter() < due:
            return
        if console.is_terminal or console.is_jupyter:
            bar.start()
        elif (reached := done.bit_length() if may_stop else 10 * done // total) > printed:
            printed = reached
            print(f"{done:,}/{total:,} {unit}  {remark}".rstrip(), file=sys.stderr)

    try:
        yield report
    finally:
        if bar.live.is_started:
            bar.stop()
