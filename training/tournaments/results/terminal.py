"""A tournament's result for the terminal, and the phrases that its report shares."""

from __future__ import annotations

import itertools
import math
from typing import TYPE_CHECKING, Final

from rich import box
from rich.console import Group
from rich.table import Table
from rich.text import Text

from meeplezoo.envs.core.game import Game
from meeplezoo.envs.rendering.names import name_remarks, printable
from meeplezoo.training.reporting.display import reuse_remarks
from meeplezoo.training.reporting.shares import payoff_text
from meeplezoo.training.tournaments.results.standings import Pair, Rating

if TYPE_CHECKING:
    from meeplezoo.training.tournaments.results.result import TournamentResult

_MOST_REMARKS: Final = 8


def title(result: TournamentResult) -> str:
    cut_off = int(result.rows.columns["truncated"].sum())
    return (
        f"{result.game.id}, {result.game.players} players: {len(result.rows):,} games, "
        f"seed {result.setup.seed}"
        + (f", {cut_off:,} cut off" if cut_off else "")
        + ("" if result.anchor is None else f", rated against {result.labels[result.anchor]}")
    )


def ranking(result: TournamentResult) -> tuple[list[str], list[list[str]]]:
    """The headings, and the cells of each entrant."""
    rated = "Payoff" if result.game.has_stakes else "Rating"
    headings = ["Entrant", rated, "95% interval", "Wins", "95% interval"]
    headings += ["Less luck", "95% interval"] * bool(result.judge)
    headings += ["Games", "Forfeits"][: 1 + bool(result.forfeits)]
    rows = [
        [
            result.labels[row["name"]],
            *figures(result.game, row["rating"], row["low"], row["high"]),
            *_share(row["win_share"], row["win_share_low"], row["win_share_high"]),
            *(_adjusted(result.game, row) if result.judge else ()),
            f"{row['games']:,}",
            f"{row['forfeits']:,}",
        ][: len(headings)]
        for row in result.ratings
    ]
    return headings, rows


def _adjusted(game: Game, row: Rating) -> tuple[str, str]:
    value, low, high = row["adjusted"], row["adjusted_low"], row["adjusted_high"]
    if game.has_stakes and value is not None and low is not None and high is not None:
        return figures(game, value, low, high)
    return _share(value, low, high)


def luck_remarks(result: TournamentResult) -> list[str]:
    what = "payoff" if result.game.has_stakes else "share of wins"
    remark = f"Less luck is the {what} without what the dice and draws gave, by {result.judge}."
    return [remark] * bool(result.judge)


def rating_text(game: Game, value: float) -> str:
    return payoff_text(value, game.stake) if game.has_stakes else f"{value:+z.0f}"


def figures(game: Game, value: float, low: float, high: float) -> tuple[str, str]:
    """A rating or a difference, and its interval. A bound has no estimate."""
    if math.isfinite(low) and math.isfinite(high):
        return rating_text(game, value), f"{rating_text(game, low)} to {rating_text(game, high)}"
    if math.isfinite(low) or math.isfinite(high):
        return "n/a", f"at least {low:+z.0f}" if math.isfinite(low) else f"at most {high:+z.0f}"
    return "n/a", "unknown"


def gap(game: Game, pair: Pair) -> tuple[str, str]:
    return figures(game, pair["difference"], pair["difference_low"], pair["difference_high"])


def neighbours(result: TournamentResult) -> list[Pair]:
    adjacent = set(itertools.pairwise(row["name"] for row in result.ratings))
    return [pair for pair in result.pairwise if (pair["first"], pair["second"]) in adjacent]


def zero(result: TournamentResult) -> str:
    """What is rated 0."""
    names = [result.labels[name] for name in result.at_zero]
    others = len(result.ratings) - len(names)
    if len(names) == 1:
        return names[0]
    if others > len(names):
        return f"the mean of {', '.join(names)}"
    left_out = [result.labels[r["name"]] for r in result.ratings if r["name"] not in result.at_zero]
    return "the mean" + f" without {', '.join(left_out)}" * bool(others)


def scale_remarks(result: TournamentResult) -> list[str]:
    if result.game.has_stakes:
        over = f", as a lead over {zero(result)}" if result.at_zero else ""
        return [f"The payoff is the mean for each game and seat{over}."]
    is_plain = result.anchor is not None or len(result.at_zero) == len(result.ratings)
    has_bound = any(math.isinf(row["high"] - row["low"]) for row in result.ratings)
    return [f"The rating 0 is that of {zero(result)}."] * (not is_plain) + [
        "Where every game went one way, there is only a bound."
    ] * has_bound


def _share(share: float | None, low: float | None, high: float | None) -> tuple[str, str]:
    if share is None or low is None or high is None:
        return "n/a", ""
    return f"{share:.1%}", f"{100 * low:.1f} to {100 * high:.1f}"


def summary(result: TournamentResult) -> Group:
    headings, rows = ranking(result)
    lines_of_tables = [[headings, *rows]]
    if result.judge:  # whose columns would leave the names no room in a terminal
        lines_of_tables = [
            [line[:5] + line[7:] for line in (headings, *rows)],
            [line[:1] + line[5:7] for line in (headings, *rows)],
        ]
    tables = [_table(*lines) for lines in lines_of_tables]
    adjacent = neighbours(result)
    close_pairs = [
        f"Not significant: {_over(result, pair)}."
        for pair in result.pairwise
        if not pair["significant"] and pair not in adjacent
    ]
    faults = [
        f"{result.labels[row['name']]} forfeited {row['count']:,} ({row['kind']}); "
        f"first in game {row['first_game']}: {row['first_cause']}"
        for row in result.forfeits
    ]
    lines = [_difference(result, pair) for pair in adjacent]
    lines += [*_first_few(close_pairs), *scale_remarks(result), *luck_remarks(result)]
    lines += [
        *_first_few(faults),
        *name_remarks(result.labels),
        *reuse_remarks(result.games_reused),
    ]
    return Group(Text(title(result)), *tables, *(Text(printable(line)) for line in lines))


def _table(headings: list[str], *rows: list[str]) -> Table:
    table = Table(box=box.SIMPLE_HEAD, collapse_padding=True, pad_edge=False)
    table.add_column(headings[0], overflow="fold")
    for heading in headings[1:]:
        table.add_column(heading, justify="right", no_wrap=True)
    for name, *cells in rows:
        table.add_row(Text(name), *cells)
    return table


def _over(result: TournamentResult, pair: Pair) -> str:
    return f"{result.labels[pair['first']]} over {result.labels[pair['second']]}"


def _difference(result: TournamentResult, pair: Pair) -> str:
    value, interval = gap(result.game, pair)
    shown = interval if value == "n/a" else f"{value} ({interval})"
    verdict = "" if pair["significant"] else ", not significant"
    return f"{_over(result, pair)}: {shown}{verdict}."


def _first_few(lines: list[str]) -> list[str]:
    more = len(lines) - _MOST_REMARKS
    return lines if more <= 1 else [*lines[:_MOST_REMARKS], f"And {more:,} more."]
