"""The games that are known by name, each in all of its versions."""

import importlib
import re

from meeplezoo.envs.core.definition import GameDefinition
from meeplezoo.envs.core.engine import engine_for
from meeplezoo.envs.core.errors import check_whole, quoted, unknown

MOST_PLAYERS = 30  # `winners` has a bit for each
MOST_ACTIONS = 32_767  # logs hold 16-bit moves

_definitions: dict[str, GameDefinition] = {}
_modules: dict[str, str] = {}


def add(definition: GameDefinition, module: str) -> None:
    """Make a game known. Importing `module` must do the same in another process."""
    _check(definition)
    if _modules.get(definition.id, module) != module:
        raise ValueError(
            f"{definition.id} is already registered by {_modules[definition.id]}; "
            "choose another name or version"
        )
    _definitions[definition.id] = definition
    _modules[definition.id] = module


def _check(definition: GameDefinition) -> None:
    if not isinstance(definition, GameDefinition):
        raise ValueError(f"register_game takes a GameDefinition, not {quoted(definition)}")
    if not re.fullmatch(r"[a-z][a-z0-9_]{0,39}", definition.name):
        raise ValueError(
            f"a game's name is up to 40 of a-z, 0-9 and _, not {quoted(definition.name)}"
        )
    check_whole("version", definition.version, 0)
    check_whole("num_outcomes", definition.num_outcomes, 0, MOST_ACTIONS)
    counts = definition.players
    if not (isinstance(counts, range) and counts and counts.step == 1):
        raise ValueError(f"players must be a range such as range(2, 5), not {quoted(counts)}")
    for count in (counts[0], counts[-1]):
        check_whole("a player count", count, 2, MOST_PLAYERS)
    if "flat" not in definition.encodings:
        raise ValueError(f"{definition.id} needs an encoding named 'flat'")
    engine_for(definition)  # checks the layouts


def games() -> list[str]:
    """The names of the registered games."""
    return sorted({definition.name for definition in _definitions.values()})


def find(name: object) -> GameDefinition:
    """The version that "name-v0" pins, or for a bare name the latest."""
    if isinstance(name, str):
        if name in _definitions:
            return _definitions[name]
        versions = [known for known in _definitions.values() if known.name == name]
        if versions:
            return max(versions, key=lambda known: known.version)
        if re.search(r"-v\d+$", name):
            raise unknown("game version", name, sorted(_definitions))
    raise unknown("game", name, games())


def module_of(game_id: str) -> str:
    return _modules[game_id]


def find_in(module: str, game_id: str) -> GameDefinition:
    """As `find`, in a process that may not yet have imported the game."""
    if game_id not in _definitions:
        importlib.import_module(module)
    return find(game_id)
