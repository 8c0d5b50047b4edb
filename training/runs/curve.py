"""A run's learning curve, as curve.csv and curve.svg."""

import csv
import io
from collections.abc import Sequence
from pathlib import Path
from typing import TypedDict

from meeplezoo.envs.storage.files import side_file, write_chunks
from meeplezoo.training.reporting import charts
from meeplezoo.training.reporting.display import as_cell


class Point(TypedDict):
    """A row of curve.csv. The interval is 95%."""

    steps: int
    seconds: float
    opponent: str
    players: int
    games: int
    win_share: float
    low: float
    high: float


def write_curve(folder: Path, title: str, curve: Sequence[Point]) -> None:
    rows = io.StringIO()
    writer = csv.DictWriter(rows, list(Point.__annotations__))
    writer.writeheader()
    writer.writerows({**point, "opponent": as_cell(point["opponent"])} for point in curve)
    several = len({point["players"] for point in curve}) > 1
    lines: dict[str, list[tuple[float, ...]]] = {}
    for point in curve:
        label = point["opponent"] + several * f", {point['players']} players"
        lines.setdefault(label, []).append(
            (point["steps"], point["win_share"], point["low"], point["high"])
        )
    picture = charts.curves(title, "steps", lines)
    for name, text in (("curve.csv", rows.getvalue()), ("curve.svg", picture)):
        with side_file():
            write_chunks(folder / name, [text.encode()])
