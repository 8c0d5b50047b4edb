"""The games that are known by name, each in all of its versions."""

import importlib
import re
from collections.abc import Callable

from meeplezoo.envs.core.validation import check_definition
from meeplezoo.envs.kit.definition import GameDefinition
from meeplezoo.envs.kit.errors import quoted, unknown

_definitions: dict[str, GameDefinition] = {}
_modules: dict[str, str] = {}
_listeners: list[Callable[[GameDefinition], None]] = []
_OTHER_NAMES = {"carcassonne": "'covenstead' with ritual=False (-o ritual=false)"}


def add(definition: GameDefinition, module: str) -> None:
    """Make a game known. Importing `module` must do the same in another process."""
    check_definition(definition)
    if _modules.get(definition.id, module) != module:
        raise ValueError(
            f"{definition.id} is already registered by {_modules[definition.id]}; "
            "choose another name or version"
        )
    _definitions[definition.id] = definition
    _modules[definition.id] = module
    for listener in _listeners:
        _tell(listener, definition.name)


def for_each_game(listener: Callable[[GameDefinition], None]) -> None:
    """Call it for every game that is registered, now or later."""
    _listeners.append(listener)
    for name in games():
        _tell(listener, name)


def _tell(listener: Callable[[GameDefinition], None], name: str) -> None:
    """Of each version, with the latest last."""
    versions = (known for known in _definitions.values() if known.name == name)
    for definition in sorted(versions, key=lambda known: known.version):
        listener(definition)


def games() -> list[str]:
    """The names of the registered games, in alphabetical order.

    Example:
        >>> import meeplezoo as mz
        >>> "hununga" in mz.games()
        True
    """
    return sorted({definition.name for definition in _definitions.values()})


def find(name: object) -> GameDefinition:
    """The version that "name-v0" pins, or for a bare name the latest."""
    if isinstance(name, str):
        if name in _definitions:
            return _definitions[name]
        versions = [known for known in _definitions.values() if known.name == name]
        if versions:
            return max(versions, key=lambda known: known.version)
        if advice := _OTHER_NAMES.get(name.strip().casefold().removesuffix("-v0")):
            raise ValueError(f"no game is named {quoted(name)}: for that game, use {advice}")
        if re.search(r"-v\d+$", name):
            raise unknown("game version", name, sorted(_definitions))
    raise unknown("game", name, games())


def is_registered(game_id: str) -> bool:
    return game_id in _definitions


def module_of(game_id: str) -> str:
    return _modules[game_id]


def find_in(module: str, game_id: str) -> GameDefinition:
    """As `find`, in a process that may not yet have imported the game."""
    if game_id not in _definitions:
        importlib.import_module(module)
    if game_id not in _definitions:
        raise ValueError(
            f"{game_id} was registered by {module}, and importing that here does not register it: "
            "call register_game at the top level of a module that every process can import"
        )
    return find(game_id)
