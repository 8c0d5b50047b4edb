"""Reading JSON and TOML files, and writing any file whole or not at all."""

import contextlib
import json
import os
import secrets
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, BinaryIO, Final

from meeplezoo.envs.kit.errors import quoted
from meeplezoo.envs.kit.typed_files import parse_toml, read_typed_text

DRAFTS: Final = ".*.????????.tmp"  # what `atomic_write` leaves if its process is killed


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
