"""The files of a finished tournament. Each is the same however the games were shared out."""

import csv
import functools
import importlib.metadata
import io
from pathlib import Path

from meeplezoo.envs.rendering.replay import write_replay
from meeplezoo.envs.storage.files import atomic_write, write_json
from meeplezoo.training.reporting.display import as_cell
from meeplezoo.training.tournaments.results.analysis import Analysis
from meeplezoo.training.tournaments.results.report import page
from meeplezoo.training.tournaments.results.samples import samples


def write_all(folder: Path, analysis: Analysis) -> None:
    _write_games(folder / "games.csv", analysis)
    tables = {
        name: getattr(analysis, name) for name in ("ratings", "pairwise", "forfeits", "balance")
    }
    version = {"meeplezoo": importlib.metadata.version("meeplezoo")}
    write_json(folder / "results.json", analysis.setup.as_json() | version | tables)
    picked = samples(analysis)
    for number in picked:
        write_replay(analysis.record(number), folder / "replays" / f"{number}.html")
    with atomic_write(folder / "report.html") as file:
        file.write(page(analysis, picked).encode())


def _write_games(path: Path, analysis: Analysis) -> None:
    cell = functools.lru_cache(maxsize=1024)(as_cell)
    with atomic_write(path) as file:
        text = io.TextIOWrapper(file, "utf-8", newline="")
        writer = csv.writer(text)
        writer.writerow(map(cell, analysis.rows[0]))
        writer.writerows(
            [cell(value) if type(value) is str else value for value in row.values()]
            for row in analysis.rows
        )
        text.detach()
