"""Reading files that people typed, and writing files whole or not at all."""

import codecs
import contextlib
import json
import os
import re
import secrets
import tomllib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, BinaryIO, Final

from meeplezoo.envs.core.errors import quoted

DRAFTS: Final = ".*.????????.tmp"  # what `atomic_write` leaves if its process is killed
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


def read_toml(option: str, path: Path, most_bytes: int) -> dict[str, Any]:
    return _parsed(option, path, most_bytes, parse_toml, "TOML")  # type: ignore[no-any-return]


def read_json(option: str, path: Path, most_bytes: int) -> Any:
    return _parsed(option, path, most_bytes, json.loads, "JSON")


def _parsed(
    option: str, path: Path, most_bytes: int, parse: Callable[[str], Any], kind: str
) -> Any:
    text = read_typed_text(option, path, most_bytes)
    try:
        return parse(text)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{option} {quoted(str(path))} is not valid {kind}: {error}") from None


def write_json(path: Path, value: object) -> None:
    with atomic_write(path) as file:
        file.write(json.dumps(value, indent=2, allow_nan=False).encode() + b"\n")


@contextlib.contextmanager
def atomic_write(path: Path) -> Iterator[BinaryIO]:
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}.tmp")
    try:
        with draft.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
