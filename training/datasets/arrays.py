"""A dataset as arrays. They grow in files, so that memory does not grow with the games."""

import contextlib
import gzip
import os
import shutil
import tempfile
import zipfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields
from pathlib import Path
from typing import IO, Any

import numpy as np

from meeplezoo.envs.compiler.slot import OUTCOME
from meeplezoo.envs.core.view import Encoder
from meeplezoo.envs.kit.layout import Array
from meeplezoo.envs.storage.files import drafted, errors_naming
from meeplezoo.training.datasets.episodes import Observed, observed_games
from meeplezoo.training.datasets.sources import Source


@dataclass(frozen=True, eq=False)
class Dataset:
    """Decisions in the order of their games and moves. Each array has a row for each decision.

    Get one from `dataset`. The arrays are mapped from temporary files, so they may be larger than
    memory. `len` gives the number of decisions.

    Attributes:
        observations: Shaped (n, *space.shape): the position as the mover saw it.
        action_masks: int8, shaped (n, num_actions): the mover's legal actions.
        actions: int64: the action that it played.
        players: int64: its seat.
        returns: float32: its result at the end of that game, or 0 if the game was not decided.
        game_index: int64: the number of the game in the source, from 0.
    """

    observations: Array
    action_masks: Array
    actions: Array
    players: Array
    returns: Array
    game_index: Array

    def __len__(self) -> int:
        return len(self.actions)

    def __repr__(self) -> str:
        return f"<Dataset of {len(self):,} decisions>"


def dataset(
    source: Source, encoder: str | Encoder = "flat", *, agents: Iterable[str] | str | None = None
) -> Dataset:
    """Turn finished games into arrays, for imitation and offline learning.

    Args:
        source: A tournament's result or its folder, a record, a record's file, a folder of such
            files or a `State`. A list or a generator of any of those works too.
        encoder: The name of one of the game's encodings, or an `Encoder`.
        agents: Keep only the decisions of the entrants with these names.

    Example:
        >>> import meeplezoo as mz
        >>> result = mz.tournament("hununga", ["heuristic", "random"], games=10)
        >>> data = mz.training.dataset(result, agents="heuristic")
        >>> data.observations.shape == (len(data), 618)
        True
    """
    with _spooled(observed_games(source, encoder, agents), None, False) as columns:
        mapped = {
            name: np.memmap(column.file, column.dtype, "c", shape=column.shape).view(np.ndarray)
            for name, column in columns.items()
        }
    return Dataset(**mapped)


def write_npz(games: Iterable[Observed], path: Path) -> int:
    """Gives the number of decisions."""
    with (
        _spooled(games, path.parent, True) as columns,
        drafted(path) as file,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        for name, column in columns.items():
            kind = np.lib.format.dtype_to_descr(column.dtype)
            heading = {"descr": kind, "fortran_order": False, "shape": column.shape}
            with archive.open(f"{name}.npy", "w", force_zip64=True) as entry:
                np.lib.format.write_array_header_1_0(entry, heading)
                shutil.copyfileobj(gzip.GzipFile(fileobj=column.file, mode="rb"), entry)
    return columns["actions"].shape[0]


@dataclass
class _Column:
    file: IO[bytes]
    dtype: Any = None
    shape: tuple[int, ...] = (0,)


@contextlib.contextmanager
def _spooled(
    games: Iterable[Observed], folder: Path | None, packed: bool
) -> Iterator[dict[str, _Column]]:
    with contextlib.ExitStack() as stack:
        columns = {
            field.name: _Column(stack.enter_context(tempfile.TemporaryFile(dir=folder)))
            for field in fields(Dataset)
        }
        for game in games:
            returns = game.end.totals(OUTCOME).astype(np.float32)[game.players]
            added: dict[str, Array] = {
                "returns": returns,
                "game_index": np.full(len(returns), game.number, np.int64),
            }
            for name, column in columns.items():
                rows: Array = added[name] if name in added else getattr(game, name)
                column.dtype, column.shape = (
                    rows.dtype,
                    (column.shape[0] + len(rows), *rows.shape[1:]),
                )
                with errors_naming(os.fspath(folder or tempfile.gettempdir())):
                    column.file.write(gzip.compress(rows.tobytes(), 1) if packed else rows.data)
        for column in columns.values():
            column.file.seek(0)
        yield columns
