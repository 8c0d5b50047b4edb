"""Pictures as pixels. This needs the 'render' extra."""

import atexit
import functools
import io
import os
from pathlib import Path
from typing import Any

import numpy as np

from meeplezoo.envs.kit.errors import MissingExtraError
from meeplezoo.envs.kit.layout import Array
from meeplezoo.envs.storage.files import temporary_file


def check_installed(feature: str) -> None:
    try:
        import PIL  # noqa: F401
        import resvg_py  # noqa: F401
    except ImportError as error:
        raise MissingExtraError.naming("render", feature, error) from None


def image(svg: str, width: int | None = None) -> Any:
    """A Pillow image, in RGB."""
    import resvg_py
    from PIL import Image

    png = resvg_py.svg_to_bytes(svg, width=width, skip_system_fonts=True, font_files=[_font()])
    return Image.open(io.BytesIO(png)).convert("RGB")


def pixels(svg: str) -> Array:
    return np.array(image(svg))


def _font() -> str:
    """Pillow's own font, since a server may have none, and resvg would then drop all text."""
    path = _font_file(os.getpid())
    if not path.exists():  # temporary folders get cleaned under long runs
        _font_file.cache_clear()
    return str(_font_file(os.getpid()))


@functools.cache
def _font_file(_process: int) -> Path:
    from PIL import ImageFont

    font: Any = ImageFont.load_default(10)
    path = temporary_file(font.font_bytes, ".ttf")
    atexit.register(path.unlink, missing_ok=True)
    return path
