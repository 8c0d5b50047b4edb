"""A tournament as one page that needs no other file, and runs no script."""

import importlib.metadata
import itertools
import json
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any, Final

from meeplezoo.training.reporting import charts, pages
from meeplezoo.training.reporting.pages import document, escaped, note, table, table_of_markup
from meeplezoo.training.tournaments.results import terminal
from meeplezoo.training.tournaments.results.result import TournamentResult
from meeplezoo.training.tournaments.results.standings import Pair

_MOST_CLOSE_PAIRS: Final = 200
_OF_A_COMPARISON: Final = (
    "The first of those two is B, and the second is A. The games stopped once they showed this "
    "verdict. Its interval allows for that, and the intervals below do not."
)


def page(result: TournamentResult, samples: Mapping[int, str], verdict: str = "") -> str:
    challenger = result.setup.challenger
    kind = f"{result.labels[challenger]} against the field" if challenger else "A round robin"
    opening = note(
        f"{kind}. Each lineup plays once for each seat, on one seed, with the entrants rotated. "
        "Intervals are 95%, and count those games as one sample."
    )
    if verdict:
        opening = f"<p><strong>{escaped(verdict)}</strong></p>{note(_OF_A_COMPARISON)}{opening}"
    sections = [
        section(result) for section in (_ratings, _checkpoints, _pairwise, _forfeits, _balance)
    ]
    parts = itertools.chain([opening], *sections, _replays(result, samples), _setup(result))
    return document(terminal.title(result), parts)


def _named(result: TournamentResult, name: str) -> str:
    return pages.named(result.labels[name], name)


def _ratings(result: TournamentResult) -> Iterator[str]:
    game = result.game
    yield "<h2>Payoffs</h2>" if game.has_stakes else "<h2>Ratings</h2>"
    headings, rows = terminal.ranking(result)
    names = (_named(result, row["name"]) for row in result.ratings)
    yield table("ratings", headings, ([n, *row[1:]] for n, row in zip(names, rows, strict=True)))
    spans = [(result.labels[r["name"]], r["rating"], r["low"], r["high"]) for r in result.ratings]
    yield charts.intervals(headings[1], spans, 0, partial(terminal.rating_text, game), width=740)
    (scale,) = (
        terminal.scale_remarks(result)
        if game.has_stakes
        else [
            f"Bradley-Terry strengths on the Elo scale, with {terminal.zero(result)} at zero. An "
            "arrow is a bound, from games that all went one way."
        ]
    )
    yield note(
        f"{scale} Wins are for each seat held: a shared win is split, and a game that is cut off "
        "is nobody's."
    )
    yield from map(note, terminal.luck_remarks(result))
    if result.forfeits and game.players > 2:
        yield (
            '<p class="note">A forfeit is a loss for the offender, and says nothing of the others. '
            "It is left out of their wins, unless only one other entrant was in the game.</p>"
        )
    yield from pages.full_names(result.labels)
    yield "<h3>Each entrant and the next</h3>"
    yield _differences(result, "neighbours", terminal.neighbours(result))
    close_pairs = [pair for pair in result.pairwise if not pair["significant"]]
    if not close_pairs:
        yield "<p>Every difference between two ratings is significant.</p>"
        return
    yield "<p>These differences are <strong>not significant</strong>:</p>"
    yield _differences(result, "doubts", close_pairs[:_MOST_CLOSE_PAIRS])
    if (more := len(close_pairs) - _MOST_CLOSE_PAIRS) > 0:
        yield f"<p>And {more:,} more, which results.json lists.</p>"


def _checkpoints(result: TournamentResult) -> Iterator[str]:
    """A run's kept policies are named by their steps."""
    agents = {one["name"]: one["agent"] for one in result.setup.entrants}
    runs: dict[str, list[tuple[float, ...]]] = {}
    for row in result.ratings:
        found = re.fullmatch(
            r"(.*[/\\]|(?:sb3:)?)(\d+)(\.(?:npz|zip)(?::.*)?)", agents[row["name"]]
        )
        if found and math.isfinite(row["high"] - row["low"]):
            point = (int(found[2]), row["rating"], row["low"], row["high"])
            runs.setdefault(f"{found[1]}*{found[3]}", []).append(point)
    if lines := {run: sorted(points) for run, points in runs.items() if len(points) > 1}:
        title = f"{terminal.ranking(result)[0][1]} against steps"
        yield "<h2>Checkpoints</h2>"
        yield charts.curves(title, "steps", lines, are_shares=False)
        yield note("A band is the 95% interval. A checkpoint that has only a bound is left out.")


def _differences(result: TournamentResult, name: str, pairs: Sequence[Pair]) -> str:
    rows = (
        (
            _named(result, pair["first"]),
            _named(result, pair["second"]),
            *terminal.gap(result.game, pair),
        )
        for pair in pairs
    )
    return table(name, ("Entrant", "Over", "Difference", "95% interval"), rows, "wordy")


def _pairwise(result: TournamentResult) -> Iterator[str]:
    names, cells = [row["name"] for row in result.ratings], {}
    heat = partial(_payoff_heat, result) if result.game.has_stakes else _heat
    for pair in result.pairwise:
        cells[pair["first"], pair["second"]] = heat(pair, False)
        cells[pair["second"], pair["first"]] = heat(pair, True)
    labels = [f"<th>{_named(result, name)}</th>" for name in names]
    lines = (
        label + "".join(cells.get((name, rival), "<td></td>") for rival in names)
        for name, label in zip(names, labels, strict=True)
    )
    yield "<h2>Head to head</h2>"
    yield table_of_markup("pairwise", "heat", "<th></th>" + "".join(labels), lines)
    cell = (
        "The row's payoff against the column, in the games that both played."
        if result.game.has_stakes
        else "The row's share against the column, in the games that either of them won or "
        "forfeited; a game that is cut off or shared counts half, and a third entrant's forfeit "
        "does not count."
    )
    yield note(f"{cell} A ranking hides cycles, which show here as blue below the diagonal.")


def _heat(pair: Pair, turned: bool) -> str:
    share, low, high = pair["share"], pair["share_low"], pair["share_high"]
    if share is None or low is None or high is None:
        return "<td>none</td>"
    if turned:
        share, low, high = 1 - share, 1 - high, 1 - low
    return _cell(pair, 2 * share - 1, f"{share:.0%}", f"{100 * low:.0f} to {100 * high:.0f}")


def _payoff_heat(result: TournamentResult, pair: Pair, turned: bool) -> str:
    mean, low, high = pair["payoff"], pair["payoff_low"], pair["payoff_high"]
    if mean is None or low is None or high is None:
        return "<td>none</td>"
    if turned:
        mean, low, high = -mean, -high, -low
    largest = max(abs(other["payoff"] or 0) for other in result.pairwise)
    return _cell(pair, mean / (largest or 1), *terminal.figures(result.game, mean, low, high))


def _cell(pair: Pair, heat: float, value: str, interval: str) -> str:
    """`heat` runs from -1 to 1."""
    colour = "0,114,178" if heat > 0 else "213,94,0"
    return (
        f'<td style="background:rgba({colour},{0.55 * abs(heat):.2f})" '
        f'title="{pair["duels"]:,} duels">{value}<small>{interval}</small></td>'
    )


def _forfeits(result: TournamentResult) -> Iterator[str]:
    if result.forfeits:
        yield "<h2>Forfeits</h2>"
        headings = ("Entrant", "Kind", "Games", "First in game", "Its cause")
        rows = ((row | {"name": _named(result, row["name"])}).values() for row in result.forfeits)
        yield table("forfeits", headings, rows, "wordy paths")


def _balance(result: TournamentResult) -> Iterator[str]:
    facts, figures = result.balance, []
    yield "<h2>Balance</h2>"
    yield (
        f"<p>Of {facts['games']:,} games, {facts['truncated']:,} were cut off and "
        f"{facts['forfeited']:,} forfeited. Forfeits are left out below.</p>"
    )
    if facts["seats"] and result.game.has_stakes:
        spans = [
            (f"player_{s['seat']}", s["payoff"], s["payoff_low"], s["payoff_high"])
            for s in facts["seats"]
        ]
        shown = partial(terminal.rating_text, result.game)
        chart = charts.intervals("Payoff by seat", spans, 0, shown)
        figures.append((chart, "Among games that were decided."))
    elif facts["seats"]:
        even = 1 / len(facts["seats"])
        spans = [
            (f"player_{s['seat']}", s["win_share"], s["low"], s["high"]) for s in facts["seats"]
        ]
        chart = charts.intervals("Wins by seat", spans, even, "{:.1%}".format)
        figures.append((chart, f"Among games that were decided. The line is even, at {even:.1%}."))
    described = {f"{name} in a game": values for name, values in facts["lengths"].items()}
    for name, values in (facts["endings"] | described).items():
        figures.append(_figure(name.replace("_", " ").capitalize(), values))
    yield '<div class="figures" id="balance">'
    yield from (f"<figure>{c}<figcaption>{escaped(t)}</figcaption></figure>" for c, t in figures)
    yield "</div>"


def _figure(title: str, values: Mapping[str, Any]) -> tuple[str, str]:
    if "counts" in values:
        won = sum(values["counts"].values())
        return charts.bars(title, values["counts"]), f"Among the {won:,} games that were won."
    caption = (
        f"Mean {values['mean']:,.1f}, median {values['median']:,.0f}; "
        f"80% lie from {values['10%']:,.0f} to {values['90%']:,.0f}."
    )
    return charts.histogram(title, **values["histogram"]), caption


def _replays(result: TournamentResult, samples: Mapping[int, str]) -> Iterator[str]:
    yield '<h2>Replays</h2>\n<ul id="replays">'
    for number, reason in samples.items():
        row = result.rows[number]
        seats = ", ".join(
            result.labels[row[f"player_{seat}"]] for seat in range(result.game.players)
        )
        link = f'<a href="replays/{number}.html">Game {number}</a>'
        yield f"<li>{link}, {reason}: {escaped(seats)}</li>"
    yield '</ul>\n<p class="note">For any other: <code>meeplezoo replay FOLDER --game N</code></p>'


def _setup(result: TournamentResult) -> Iterator[str]:
    setup = result.setup
    facts: Sequence[tuple[str, object]] = [
        ("meeplezoo", importlib.metadata.version("meeplezoo")),
        *((name, json.dumps(value)) for name, value in setup.game.options.items()),
        ("batch_size", ", ".join(dict.fromkeys(str(stage.batch_size) for stage in setup.stages))),
        ("move_timeout", setup.move_timeout or "none"),
    ]
    yield "<h2>Set-up</h2>"
    entrants = ([_named(result, e["name"]), e["weights"], e["agent"]] for e in setup.entrants)
    yield table("entrants", ("Entrant", "Checksum", "Agent"), entrants, "wordy paths")
    yield table("settings", ("Setting", "Value"), facts, "wordy paths")
