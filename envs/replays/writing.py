"""Writes a replay, as a page or as a GIF."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, BinaryIO, Final

import numpy as np

from meeplezoo.envs.art import picture, raster
from meeplezoo.envs.core.errors import check_choice, check_whole
from meeplezoo.envs.core.files import atomic_write
from meeplezoo.envs.core.state import State
from meeplezoo.envs.replays.page import page
from meeplezoo.envs.replays.records import final_state, frames, names_in, read_record

MOST_GIF_FRAMES: Final = 300
_GIF_WIDTH: Final = 720
_FRAME_MS, _LAST_FRAME_MS = 300, 3000


def write_replay(
    record: Mapping[str, Any] | State | str | os.PathLike[str],
    out: str | os.PathLike[str],
    *,
    seat: int | None = None,
) -> Path:
    """Write a record, its file or a state's game as the page `out` (.html), or as a GIF (.gif).

    With `seat`, the file holds only what that seat saw.
    """
    path = Path(out).expanduser()
    is_gif = check_choice("kind of file", path.suffix.lower(), (".html", ".htm", ".gif")) == ".gif"
    if is_gif:
        raster.check_installed("a GIF")
    if isinstance(record, State):
        record = record.record()
    stored = read_record(Path(record)) if isinstance(record, str | os.PathLike) else record
    end = final_state(stored)
    names = names_in(stored, end.game.players)
    if seat is not None:
        seat = check_whole("seat", seat, 0, end.game.players - 1)
    sights = [seat]
    if seat is None and end.game._definition.secrets:
        sights += range(end.game.players)
    path.parent.mkdir(parents=True, exist_ok=True)
    with atomic_write(path) as file:
        if is_gif:
            _write_gif(file, end, seat)
        else:
            file.write(page(end, sights, names).encode())
    return path


def _write_gif(file: BinaryIO, end: State, seat: int | None) -> None:
    """A frame for each move, or for a long game as many as fit, evenly."""
    shown = set(np.linspace(0, len(end._trail.moves), MOST_GIF_FRAMES).round().tolist())
    images = [
        raster.image(picture.svg(state, seat, latest), _GIF_WIDTH).quantize(method=2)
        for number, (state, (latest,)) in enumerate(frames(end, [seat]))
        if number in shown
    ]
    durations = [_FRAME_MS] * (len(images) - 1) + [_LAST_FRAME_MS]
    images[0].save(file, "GIF", save_all=True, append_images=images[1:], duration=durations, loop=0)
