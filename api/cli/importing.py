"""`meeplezoo --import`: a user's module, for the games and agents that it registers."""

import importlib
import importlib.util
import sys
from pathlib import Path

from meeplezoo.envs.compiler.diagnosis import place_of
from meeplezoo.envs.kit.errors import quoted

imported: list[str] = []  # by name, for other processes to import too


def import_users(typed: str) -> None:
    name = _name_for(typed) if typed.endswith(".py") else typed
    try:
        importlib.import_module(name)
    except Exception as error:
        kind = "" if isinstance(error, ValueError | ImportError) else f"{type(error).__name__}: "
        place = "".join(f" ({line})" for line in place_of(error))
        raise ValueError(f"cannot import {quoted(typed)}: {kind}{error}{place}") from error
    if name not in imported:
        imported.append(name)


def _name_for(file: str) -> str:
    """Its folder joins the path, so that workers can import it too."""
    path = Path(file).expanduser().resolve()
    if not path.is_file():
        raise FileNotFoundError(f"--import {quoted(file)} does not exist")
    if "." in path.stem:
        raise ValueError(f"rename {quoted(file)}: a module's name cannot hold a dot")
    sys.path.append(str(path.parent))
    found = importlib.util.find_spec(path.stem)
    if not found or Path(found.origin or "").resolve() != path:
        raise ValueError(f"rename {quoted(file)}: another module is named {path.stem!r}")
    return path.stem
