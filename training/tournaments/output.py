"""The files of a finished tournament. Each is the same however the games were shared out."""

import csv
import functools
import importlib.metadata
import io
from pathlib import Path

from meeplezoo.envs.core.files import atomic_write, write_json
from meeplezoo.envs.replays import write_replay
from meeplezoo.training.display import as_cell
from meeplezoo.training.tournaments.report import page
from meeplezoo.training.tournaments.result import TournamentResult
from meeplezoo.training.tournaments.samples import samples


def write_all(folder: Path, result: TournamentResult) -> None:
    _write_games(folder / "games.csv", result)
    tables = {
        name: getattr(result, name) for name in ("ratings", "pairwise", "forfeits", "balance")
    }
    version = {"meeplezoo": importlib.metadata.version("meeplezoo")}
    write_json(folder / "results.json", result._setup.as_json() | version | tables)
    picked = samples(result)
    for number in picked:
        write_replay(result.record(number), folder / "replays" / f"{number}.html")
    with atomic_write(folder / "report.html") as file:
        file.write(page(result, picked).encode())


def _write_games(path: Path, result: TournamentResult) -> None:
    cell = functools.lru_cache(maxsize=1024)(as_cell)
    with atomic_write(path) as file:
        text = io.TextIOWrapper(file, "utf-8", newline="")
        writer = csv.writer(text)
        writer.writerow(map(cell, result._rows[0]))
        writer.writerows(
            [cell(value) if type(value) is str else value for value in row.values()]
            for row in result._rows
        )
        text.detach()
