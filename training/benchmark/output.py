"""The files of a finished benchmark. All can be made again from its games."""

from pathlib import Path

from meeplezoo.envs.storage.files import side_file, write_chunks, write_json
from meeplezoo.training.benchmark import report, text
from meeplezoo.training.benchmark.runs import RESULTS_FILE, as_json
from meeplezoo.training.benchmark.tables import Tables


def write_all(folder: Path, tables: Tables) -> None:
    keys = ("partial", "scores", "shares", "improvements", "responses")
    rows = {key: getattr(tables, key) for key in keys}
    write_json(folder / RESULTS_FILE, as_json(tables.size, tables.runs, rows))
    writers = {"report.html": report.page, "scores.md": text.markdown, "scores.tex": text.latex}
    for name, writer in writers.items():
        with side_file():
            write_chunks(folder / name, [writer(tables).encode()])
