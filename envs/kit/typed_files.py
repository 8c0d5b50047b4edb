"""Reading files that people type, such as a board that an option names."""

import codecs
import os
import re
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any, Final

from meeplezoo.envs.kit.errors import quoted

_PLAIN: Final = str.maketrans("\u201c\u201d\u2018\u2019\u00a0", "\"\"'' ", "\ufeff")


def read_typed_text(option: str, path: Path, most_bytes: int) -> str:
    """The text of the file that an option names, in whichever encoding an editor saved it."""
    what = f"{option} {quoted(str(path))}"
    try:
        path = path.expanduser()
        if not path.is_file():
            raise ValueError(f"{what} is not a file" if path.exists() else f"{what} does not exist")
        if path.stat().st_size > most_bytes:
            raise ValueError(f"{what} is larger than the limit of {most_bytes >> 10} KiB")
        data = path.read_bytes()
    except (OSError, RuntimeError) as error:
        raise ValueError(f"{what} cannot be read: {quoted(error)}") from None
    wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        return data.decode("utf-16" if wide else "utf-8-sig")
    except UnicodeDecodeError:  # only titles and comments go beyond ASCII
        return data.decode("cp1252", errors="replace")


def text_or_file(
    option: str, given: object, is_text: Callable[[str], bool], most_bytes: int
) -> tuple[str, object]:
    """What errors should call an option, and its value, with a file's text in place of its path.

    A string is a path unless it has several lines, or `is_text` knows it.
    """
    if isinstance(given, str) and len(given) > most_bytes:
        raise ValueError(f"{option} is longer than {most_bytes:,} characters")
    if isinstance(given, str) and ("\n" in given or "\r" in given or is_text(given)):
        return option, given
    if not isinstance(given, str | os.PathLike):
        return option, given
    return f"{option} {quoted(os.fspath(given))}", read_typed_text(option, Path(given), most_bytes)


def parse_toml(text: str) -> dict[str, Any]:
    """As it is typed, or failing that, as it was before a word processor had it."""
    text = re.sub(r"\r\n?", "\n", text)
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError:
        return tomllib.loads(text.translate(_PLAIN))
