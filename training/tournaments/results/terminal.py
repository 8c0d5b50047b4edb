"""A tournament's result for the terminal, and the phrases that its report shares."""

from typing import Final

from rich import box
from rich.console import Group
from rich.table import Table
from rich.text import Text

from meeplezoo.training.reporting.display import printable
from meeplezoo.training.tournaments.results.finished import Finished
from meeplezoo.training.tournaments.results.standings import Rating

_MOST_REMARKS: Final = 8


def title(finished: Finished) -> str:
    cut_off = int(finished.rows.columns["truncated"].sum())
    return (
        f"{finished.game.id}, {finished.game.players} players: {len(finished.rows):,} games, "
        f"seed {finished.setup.seed}"
        + (f", {cut_off:,} cut off" if cut_off else "")
        + ("" if finished.anchor is None else f", rated against {printable(finished.anchor)}")
    )


def ranking(finished: Finished) -> tuple[list[str], list[list[str]]]:
    """The headings, and the cells of each entrant."""
    headings = ["Entrant", "Rating", "95% interval", "Wins", "95% interval", "Games", "Forfeits"]
    shown = len(headings) - (not finished.forfeits)
    rows = [
        [
            row["name"],
            f"{round(row['rating']):+}",
            f"{round(row['low']):+} to {round(row['high']):+}",
            *_wins(row),
            f"{row['games']:,}",
            f"{row['forfeits']:,}",
        ][:shown]
        for row in finished.ratings
    ]
    return headings[:shown], rows


def _wins(row: Rating) -> tuple[str, str]:
    share, low, high = row["win_share"], row["win_share_low"], row["win_share_high"]
    if share is None or low is None or high is None:
        return "n/a", ""
    return f"{share:.1%}", f"{100 * low:.1f} to {100 * high:.1f}"


def summary(finished: Finished) -> Group:
    (first, *headings), rows = ranking(finished)
    table = Table(box=box.SIMPLE_HEAD, collapse_padding=True, pad_edge=False)
    table.add_column(first, overflow="fold")
    for heading in headings:
        table.add_column(heading, justify="right", no_wrap=True)
    for name, *cells in rows:
        table.add_row(Text(printable(name)), *cells)
    close_pairs = [
        f"Not significant: {pair['first']} over {pair['second']}."
        for pair in finished.pairwise
        if not pair["significant"]
    ]
    faults = [
        f"{row['name']} forfeited {row['count']:,} ({row['kind']}); "
        f"first in game {row['first_game']}: {row['first_cause']}"
        for row in finished.forfeits
    ]
    lines = [*_first_few(close_pairs), *_first_few(faults)]
    return Group(Text(title(finished)), table, *(Text(printable(line)) for line in lines))


def _first_few(lines: list[str]) -> list[str]:
    more = len(lines) - _MOST_REMARKS
    return lines if more <= 1 else [*lines[:_MOST_REMARKS], f"And {more:,} more."]
