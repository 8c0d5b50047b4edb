"""Writes a replay, as a page or as a GIF."""

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, BinaryIO, Final

import numpy as np

from meeplezoo.envs.core import picture
from meeplezoo.envs.core.state import State
from meeplezoo.envs.kit.errors import check_choice, check_whole
from meeplezoo.envs.rendering import raster
from meeplezoo.envs.rendering.replay_page import frames, page, viewers_of
from meeplezoo.envs.storage.files import atomic_write
from meeplezoo.envs.storage.records import final_state, names_in, read_record

MOST_GIF_FRAMES: Final = 300
_GIF_WIDTH: Final = 720
_FRAME_MS, _LAST_FRAME_MS = 300, 3000


def write_replay(
    record: Mapping[str, Any] | State | str | os.PathLike[str],
    out: str | os.PathLike[str],
    *,
    seat: int | None = None,
    analyze: Callable[[State, Sequence[int | None]], Sequence[Mapping[str, Any]]] | None = None,
) -> Path:
    """As `meeplezoo.write_replay`. `analyze` is handed in, since agents are a layer above this."""
    path = Path(out).expanduser()
    is_gif = check_choice("kind of file", path.suffix.lower(), (".html", ".htm", ".gif")) == ".gif"
    if is_gif and analyze:
        raise ValueError("an analysis goes on a page, and not in a GIF")
    if is_gif:
        raster.check_installed("a GIF")
    if isinstance(record, State):
        record = record.record()
    source = None
    if isinstance(record, str | os.PathLike):
        source, record = Path(record).name, read_record(Path(record))
    end = final_state(record)
    names = names_in(record, end.game.players)
    if seat is not None:
        seat = check_whole("seat", seat, 0, end.game.players - 1)
    path.parent.mkdir(parents=True, exist_ok=True)
    with atomic_write(path) as file:
        if is_gif:
            _write_gif(file, end, seat)
        else:
            analyses = analyze(end, viewers_of(end, seat)) if analyze else ()
            file.write(page(end, seat, names, analyses=analyses, source=source).encode())
    return path


def _write_gif(file: BinaryIO, end: State, seat: int | None) -> None:
    """A frame for each move, or for a long game as many as fit, evenly."""
    shown = set(np.linspace(0, len(end.log.moves), MOST_GIF_FRAMES).round().tolist())
    images = [
        raster.image(picture.in_frame([*frame.parts(), frame.marks()]), _GIF_WIDTH).quantize(
            method=2
        )
        for number, (frame,) in enumerate(frames(end, [seat]))
        if number in shown
    ]
    durations = [_FRAME_MS] * (len(images) - 1) + [_LAST_FRAME_MS]
    images[0].save(file, "GIF", save_all=True, append_images=images[1:], duration=durations, loop=0)
