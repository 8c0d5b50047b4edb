"""A benchmark's scores as text: for the terminal, for Markdown and for LaTeX."""

import math
import re
import textwrap
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, Final

from rich import box
from rich.console import Group
from rich.table import Table
from rich.text import Text

from meeplezoo.envs.rendering.names import name_remarks, printable, short_names
from meeplezoo.training.benchmark import suite
from meeplezoo.training.benchmark.tables import ALL, Score, Tables
from meeplezoo.training.reporting import latex as tex
from meeplezoo.training.reporting.display import reuse_remarks

_MOST_PAIRS: Final = 10
_LATEX_LINE: Final = 88  # characters of agents' columns, which shrink a table to about 7 points


def title(tables: Tables) -> str:
    return suite.title(tables.size) + ", partial" * tables.partial


def span(low: float, high: float) -> str:
    return f"{low:z.1f} to {high:z.1f}"


def percent(row: Any, key: str) -> str:
    return f"{row[key]:.1%} ({span(100 * row['low'], 100 * row['high'])})"


def task_of(row: Score) -> str:
    return row["task"] + " (partial)" * row["partial"]


def shown_scores(tables: Tables) -> list[Score]:
    """An aggregate of one task is left out, since it would repeat that with another interval."""
    return [r for r in tables.scores if r["task"] != ALL or len(tables.groups[r["name"]]) > 1]


def totals(tables: Tables) -> list[Score]:
    """Each agent's aggregate, or else its one task."""
    return [
        r for r in shown_scores(tables) if r["task"] == ALL or len(tables.groups[r["name"]]) == 1
    ]


def by_task(tables: Tables, cell: Callable[[Score], str], names: Sequence[str]) -> list[list[str]]:
    """A row for each task, and a column for each of these agents."""
    found = {(row["task"], row["name"]): cell(row) for row in shown_scores(tables)}
    tasks = {task: task for task in tables.tasks}
    if any(task == ALL for task, _ in found):
        tasks[ALL] = "All (IQM)"
    rows = [[label, *(found.get((task, n), "") for n in names)] for task, label in tasks.items()]
    counted = [row for row in totals(tables) if row["name"] in names]
    for label, key in (("Seeds", "seeds"), ("Forfeits", "forfeits"), ("Truncated", "truncated")):
        rows.append([label, *(f"{row[key]:,}" for row in counted)])  # type: ignore[literal-required]
    return rows


def score_cell(row: Score) -> str:
    return f"{row['score']:z.1f} ({span(row['low'], row['high'])})" + ", partial" * row["partial"]


def notes(tables: Tables) -> Iterator[str]:
    """What a reader must know of the intervals and the aggregates."""
    if any(row["partial"] for row in totals(tables)):
        yield (
            f"A partial aggregate covers only some of the {len(suite.TASKS)} tasks, and does not "
            "compare with one over other tasks."
        )
    if lone_names(tables):
        yield "The interval for one policy covers the luck of the games, and not that of training."


def lone_names(tables: Tables) -> list[str]:
    """Those with one seed."""
    return [row["name"] for row in tables.scores if row["task"] == ALL and row["seeds"] == 1]


def interval_heading(tables: Tables) -> str:
    return "95% interval" + " for that one policy" * (lone_names(tables) == tables.names)


def headed(tables: Tables, name: str, shown: str | None = None) -> str:
    """An agent's short name, marked if its intervals are for one policy and others' are not."""
    lone = lone_names(tables)
    return (shown or tables.labels[name]) + " (one policy)" * (
        name in lone and lone != tables.names
    )


def corner(tables: Tables) -> str:
    """The heading of a table with a column for each agent."""
    return f"Score ({interval_heading(tables)})"


def forfeits(tables: Tables) -> Iterator[str]:
    for name in tables.names:
        if run := next((r for r in tables.runs if r.name == name and r.first_forfeit), None):
            label = tables.labels[name]
            yield f"The first forfeit of {label}, in {run.task}: {run.first_forfeit}"


def for_terminal(tables: Tables, reused: int) -> Group:
    table = Table(box=box.SIMPLE_HEAD, collapse_padding=True, pad_edge=False)
    table.add_column("Agent and task", overflow="fold")
    interval = interval_heading(tables).replace(" for that ", " for\nthat ")
    for heading in ("Score", interval, "Seeds", "Forfeits", "Truncated"):
        table.add_column(heading, justify="right", no_wrap=True)
    heads = totals(tables)
    for row in shown_scores(tables):
        if row in heads:  # a column of its own would leave the name 12 characters
            table.add_row(Text(headed(tables, row["name"])), style="bold")
        counts = (f"{count:,}" for count in (row["seeds"], row["forfeits"], row["truncated"]))
        cells = (f"{row['score']:z.1f}", span(row["low"], row["high"]), *counts)
        table.add_row(f"  {task_of(row)}", *cells, style="bold" if row in heads else None)
    neighbours = set(zip(tables.names, tables.names[1:], strict=False))
    pairs = [
        f"{headed(tables, row['first'])} outscores {headed(tables, row['second'])} with "
        f"probability {percent(row, 'probability')}."
        for row in tables.improvements
        if (row["first"], row["second"]) in neighbours
    ]
    responses = [
        f"A best response to {row['agent']} in {row['task']} wins {percent(row, 'win_share')}."
        for row in tables.responses
    ]
    lines = [*pairs[:_MOST_PAIRS], *responses, *forfeits(tables), *notes(tables)]
    lines += [*name_remarks(tables.labels), *reuse_remarks(reused)]
    return Group(Text(title(tables)), table, *(Text(printable(line)) for line in lines))


def _caption(tables: Tables) -> str:
    scale = "Random play scores 0 and the reference agent 100. The intervals are 95%."
    return " ".join([f"Scores on the {title(tables)}.", scale, *notes(tables)])


def markdown(tables: Tables) -> str:
    def escaped(text: str) -> str:
        # Any punctuation may be escaped, and an escaped full stop or colon makes no link.
        return re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", text)

    names = [headed(tables, name, escaped(label)) for name, label in tables.labels.items()]
    lines = [
        [corner(tables), *names],
        ["---", *["---:"] * len(names)],
        *by_task(tables, score_cell, tables.names),
    ]
    table = "\n".join(f"| {' | '.join(line)} |" for line in lines)
    remarks = map(escaped, name_remarks(tables.labels))
    return "\n\n".join([table, textwrap.fill(_caption(tables), 100), *remarks]) + "\n"


def latex(tables: Tables) -> str:
    """Agents that would not fit side by side go into further blocks, two to a table."""
    labels = short_names(tables.names, spelt=tex.settable)
    texts = [
        *(headed(tables, *one) for one in labels.items()),
        *map(score_cell, shown_scores(tables)),
    ]
    count = math.ceil(len(labels) / (_LATEX_LINE // max(map(len, texts))))
    size = math.ceil(len(labels) / count)
    blocks = [tables.names[first : first + size] for first in range(0, len(labels), size)]
    lines = [r"% Needs \usepackage{booktabs} and \usepackage{graphicx}."]
    for first in range(0, len(blocks), 2):
        caption = f"Scores on the {title(tables)}, continued." if first else _caption(tables)
        lines += [r"\begin{table}", r"\centering", r"\caption{" + caption.replace("%", r"\%") + "}"]
        for block in blocks[first : first + 2]:
            lines += _latex_block(tables, {name: labels[name] for name in block})
        lines.append(r"\end{table}")
    return "\n".join(lines) + "\n"


def _latex_block(tables: Tables, labels: Mapping[str, str]) -> list[str]:
    def cell(row: Score) -> str:
        interval = f"$[{row['low']:z.1f}, {row['high']:z.1f}]$" + ", partial" * row["partial"]
        return rf"${row['score']:z.1f}$ {{\scriptsize{interval}}}"

    names = [headed(tables, name, tex.escaped(label)) for name, label in labels.items()]
    cells = [["Task", *names], *by_task(tables, cell, list(labels))]
    head, *rows = (" & ".join(row) + r" \\" for row in cells)
    remarks = name_remarks({n: one for n, one in labels.items() if one != tex.settable(n)})
    return [
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{l{'r' * len(names)}}}",
        r"\toprule",
        rf"& \multicolumn{{{len(names)}}}{{c}}{{{tex.escaped(corner(tables))}}} \\",
        *(head, r"\midrule"),
        *(*rows[: len(tables.tasks)], r"\midrule", *rows[len(tables.tasks) :]),
        *(r"\bottomrule", r"\end{tabular}}\par\smallskip"),
        *(rf"{{\scriptsize\raggedright {tex.escaped(remark)}\par}}" for remark in remarks),
        r"\medskip",
    ]
