"""A benchmark as one page that needs no other file, and runs no script."""

import itertools
from collections.abc import Iterator

import numpy as np

from meeplezoo.training.benchmark import statistics, suite, text
from meeplezoo.training.benchmark.opponents import OPPONENTS
from meeplezoo.training.benchmark.tables import ALL, Score, Tables
from meeplezoo.training.reporting import charts
from meeplezoo.training.reporting.pages import Markup, document, full_names, named, note, table


def page(tables: Tables) -> str:
    sections = (_scores, _profile, _improvements, _responses, _shares, _policies)
    return document(text.title(tables), itertools.chain(*(one(tables) for one in sections)))


def _headed(tables: Tables, name: str) -> str:
    return named(text.headed(tables, name), name)


def _cell(row: Score) -> str:
    interval = f"<small>{text.span(row['low'], row['high'])}</small>"
    return Markup(f"{row['score']:z.1f}{interval}" + "<small>partial</small>" * row["partial"])


def _scores(tables: Tables) -> Iterator[str]:
    yield note(
        f"Each policy played {suite.SIZES[tables.size]:,} games against each of {len(OPPONENTS)} "
        "opponents in each task. Random play scores 0 and the reference agent 100. "
        "Intervals are 95%."
    )
    yield "<h2>Scores</h2>"
    has_several, spans = len(tables.tasks) > 1, []
    for row in text.totals(tables):
        scope = " (partial)" * row["partial"] if row["task"] == ALL else f" ({row['task']})"
        label = text.headed(tables, row["name"]) + scope * has_several
        spans.append((label, row["score"], row["low"], row["high"]))
    what = "Interquartile mean of the scores" if has_several else f"Score in {tables.tasks[0]}"
    title = f"{what} ({text.interval_heading(tables)})"
    yield charts.intervals(title, spans, 100, "{:z.1f}".format, 740)
    headings = [text.corner(tables), *(_headed(tables, name) for name in tables.names)]
    yield table("scores", headings, text.by_task(tables, _cell, tables.names))
    yield from map(note, [*text.notes(tables), *text.forfeits(tables)])
    yield from full_names(tables.labels)


def _profile(tables: Tables) -> Iterator[str]:
    samples = {text.headed(tables, n): list(tables.samples[n].values()) for n in tables.names}
    scores = np.concatenate([one.values for tasks in samples.values() for one in tasks])
    thresholds = np.linspace(min(scores.min(), 0) - 3, max(scores.max(), 100) + 5, 200)
    lines = {
        name: np.column_stack([thresholds, *statistics.profile(tasks, thresholds)]).tolist()
        for name, tasks in samples.items()
    }
    yield "<h2>Performance profile</h2>"
    title = f"Share of runs that score more ({text.interval_heading(tables)})"
    yield charts.curves(title, "score", lines, dotted=False)
    yield note(
        "A run is one training seed in one task. A curve that is everywhere above another belongs "
        "to the better agent at every quantile. A band is the interval at each score by itself."
    )


def _improvements(tables: Tables) -> Iterator[str]:
    if tables.improvements:
        rows = (
            (
                *(_headed(tables, name) for name in (row["first"], row["second"])),
                text.percent(row, "probability"),
                row["tasks"],
            )
            for row in tables.improvements
        )
        yield "<h2>Probability of improvement</h2>"
        headings = ("Agent", "Over", f"Probability ({text.interval_heading(tables)})", "Tasks")
        yield table("improvements", headings, rows, "wordy")
        yield note(
            "The chance that a seed of the first agent outscores a seed of the second, in one of "
            "the tasks that both have played. It says nothing of the margin."
        )


def _responses(tables: Tables) -> Iterator[str]:
    if tables.responses:
        rows = (
            (
                named(tables.labels[row["name"]], row["name"]),
                row["task"],
                text.percent(row, "win_share"),
                *(f"{row[key]:,.0f}" for key in ("games", "seconds", "steps")),
                row["agent"],
            )
            for row in tables.responses
        )
        headings = ("Agent", "Task", "The response wins", "Games", "Seconds", "Steps", "Policy")
        yield "<h2>Best responses</h2>"
        yield table("responses", headings, rows, "wordy paths")
        yield note(
            "Each began as the expert's network, and trained against the one policy. What it wins "
            "is a lower bound, which a longer run may raise."
        )


def _shares(tables: Tables) -> Iterator[str]:
    yield "<h2>Shares of wins</h2>"
    yield note(
        "The agent holds one seat and the opponent all the others, so an even share is one over "
        "the number that ends the task's name. A truncated or forfeited game is not a win."
    )
    by_name = itertools.groupby(tables.shares, lambda row: row["name"])
    for number, (name, rows) in enumerate(by_name):
        lines = (
            [task, *(f"{row['win_share']:.1%}" for row in cells)]
            for task, cells in itertools.groupby(rows, lambda row: row["task"])
        )
        yield f"<h3>{named(tables.labels[name], name)}</h3>"
        yield table(f"shares-{number}", ["Task", *OPPONENTS], lines)


def _policies(tables: Tables) -> Iterator[str]:
    rows = dict.fromkeys(
        (
            named(tables.labels[run.name], run.name),
            suite.TASKS[run.task].game_name,
            run.checksum,
            ", ".join(map(" ".join, run.versions.items())),
            run.agent,
        )
        for run in tables.runs
    )
    yield "<h2>Policies</h2>"
    headings = ("Agent", "Game", "Checksum", "Played with", "Policy")
    yield table("policies", headings, rows, "wordy paths")
