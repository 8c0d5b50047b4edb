"""The games that are known by name, and the checks that a definition must pass to join them."""

import functools
import importlib
import inspect
import numbers
import pickle
import re
from collections.abc import Callable, Mapping
from typing import Any, Final

import cloudpickle

from meeplezoo.envs.kit.definition import Encoding, GameDefinition, Secrets
from meeplezoo.envs.kit.errors import check_whole, quoted, unknown
from meeplezoo.envs.kit.guide import Guide
from meeplezoo.envs.kit.layout import BaseConfig, BasePosition, record_type
from meeplezoo.envs.kit.options import Option

_definitions: dict[str, GameDefinition] = {}
_built_in: set[str] = set()
_listeners: list[Callable[[GameDefinition], None]] = []
_OTHER_NAMES = {"carcassonne": "'covenstead' with ritual=False (-o ritual=false)"}

MOST_PLAYERS: Final = 30  # `winners` has a bit for each
MOST_ACTIONS: Final = 32_767  # logs hold 16-bit moves
MOST_STAKE: Final = 1 << 24  # a batch's rewards are float32

# How each function is called.
_CALLS: Final[dict[type, dict[str, str]]] = {
    GameDefinition: {
        "start": "pos, config",
        "mark_legal": "pos, config, mask",
        "weigh_outcomes": "pos, config, weights",
        "apply": "pos, config, move",
        "score": "pos, config, seat",
        "payoff": "pos, config, seat",
        "normalize": "pos, config",
        "longest_list": "pos, config",
        "action_name": "pos, config, seat, action",
        "other_names": "pos, config, seat, action",
        "outcome_name": "pos, config, outcome",
        "text": "pos, config, seat",
        "configure": "config, options",
        "tint": "text",
        "draw": "pos, config, seat, latest_moves",
        "draw_choices": "pos, config, legal",
        "ending": "pos, config",
    },
    Encoding: {
        "write": "pos, config, seat, out",
        "fields": "config",
        "grid": "config",
        "action_rows": "config, fields",
    },
    Guide: {
        "question": "pos, config",
        "events": "before, after, config, seat, move",
        "roller": "pos, config",
        "locate": "pos, config, place",
        "hides_score": "pos, config, owner, seat",
    },
    Secrets: {"resample": "pos, config, seat, stream", "seen_as": "pos, config, seat, name"},
}


def add(definition: GameDefinition) -> None:
    """Make a game known. Its own modules may do so again, as a notebook or a reload does."""
    check_definition(definition)
    known = _definitions.get(definition.id)
    if known and (known.id in _built_in or _modules_of(known) != _modules_of(definition)):
        raise ValueError(
            f"{definition.id} is already registered by {_home_of(known)}; "
            "choose another name or version"
        )
    _definitions[definition.id] = definition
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


def mark_as_built_in() -> None:
    """The games so far: every process has them, and nothing replaces them."""
    _built_in.update(_definitions)


def is_built_in(game_id: str) -> bool:
    return game_id in _built_in


@functools.cache
def whereabouts(definition: GameDefinition) -> tuple[str, bytes | None]:
    """How another process finds a game: a module to import, and else the definition itself.

    The second serves a game that was registered apart from its rules, such as a variant of another.
    """
    home = _home_of(definition)
    is_found = definition.id in _built_in or home == "__main__"
    return home, None if is_found else cloudpickle.dumps(definition)


def find_in(game_id: str, module: str, pickled: bytes | None) -> GameDefinition:
    """As `find`, from its `whereabouts`, in a process that may not yet have imported the game."""
    if game_id not in _definitions:
        importlib.import_module(module)
    if game_id not in _definitions and pickled:
        add(pickle.loads(pickled))
    if game_id not in _definitions:
        raise ValueError(
            f"{game_id} was registered by {module}, and importing that here does not register it: "
            "call register_game at the top level of a module that every process can import"
        )
    return find(game_id)


def _modules_of(definition: GameDefinition) -> set[str]:
    """Those that its classes and functions come from, but for the kit's defaults."""
    parts = [*vars(definition).values(), *(one.write for one in definition.encodings.values())]
    modules = {getattr(part, "__module__", None) for part in parts if callable(part)}
    return {one for one in modules if one} - {GameDefinition.__module__, BaseConfig.__module__}


def _home_of(definition: GameDefinition) -> str:
    return "__main__" if "__main__" in _modules_of(definition) else definition.apply.__module__


def check_definition(definition: GameDefinition) -> None:
    if not isinstance(definition, GameDefinition):
        raise ValueError(f"register_game takes a GameDefinition, not {quoted(definition)}")
    name = definition.name
    if not isinstance(name, str) or not re.fullmatch(r"[a-z][a-z0-9_]{0,39}", name):
        raise ValueError(f"a game's name is up to 40 of a-z, 0-9 and _, not {quoted(name)}")
    try:
        _check_numbers(definition)
        _check_parts(definition)
        _check_layouts(definition)
    except ValueError as error:
        raise ValueError(f"cannot register {name}: {error}") from None


def _check_numbers(definition: GameDefinition) -> None:
    check_whole("version", definition.version, 0)
    check_whole("num_outcomes", definition.num_outcomes, 0, MOST_ACTIONS)
    if not callable(definition.num_actions):
        check_whole("num_actions", definition.num_actions, 1, MOST_ACTIONS)
    counts = definition.players
    if not (isinstance(counts, range) and counts and counts.step == 1):
        raise ValueError(f"players must be a range such as range(2, 5), not {quoted(counts)}")
    for count in (counts[0], counts[-1]):
        check_whole("a player count", count, 2, MOST_PLAYERS)


def check_payoff_bounds(bounds: Any) -> tuple[float, float]:
    is_pair = isinstance(bounds, tuple | list) and len(bounds) == 2
    if is_pair and all(isinstance(one, numbers.Real) for one in bounds):
        least, greatest = map(float, bounds)
        if -MOST_STAKE <= least < 0 < greatest <= MOST_STAKE:
            return least, greatest
    raise ValueError(
        f"payoff_bounds must be a number below zero and one above, each within {MOST_STAKE:,} of "
        f"it, not {quoted(bounds)}"
    )


def _check_parts(definition: GameDefinition) -> None:
    _check_part("", definition, GameDefinition)
    for field, kind in (("options", Option), ("encodings", Encoding)):
        parts = getattr(definition, field)
        if not isinstance(parts, Mapping):
            raise ValueError(f"{field} must be a dict by name, not {quoted(parts)}")
        for name, part in parts.items():
            _check_part(f"{field}[{quoted(name)}]", part, kind)
    for name in {"game", "players"} & definition.options.keys():
        raise ValueError(f"rename the option {name!r}, which every game has already")
    if callable(definition.rules_text):
        _check_call("rules_text", definition.rules_text, "options")
    if (definition.payoff is None) != (definition.payoff_bounds is None):
        raise ValueError("a game with stakes needs both payoff and payoff_bounds=(least, greatest)")
    if callable(definition.payoff_bounds):
        _check_call("payoff_bounds", definition.payoff_bounds, "config")
    elif definition.payoff_bounds is not None:
        check_payoff_bounds(definition.payoff_bounds)
    if "flat" not in definition.encodings:
        raise ValueError("it needs an encoding named 'flat'")
    _check_part("guide", definition.guide, Guide)
    if definition.guide.rewording is not None:
        _check_rewording(definition.guide.rewording)
    if definition.secrets is not None:
        _check_part("secrets", definition.secrets, Secrets)
        _check_part("secrets.whole", definition.secrets.whole, Encoding)


def _check_rewording(rewording: Any) -> None:
    try:
        for pattern, words in rewording.items():
            re.sub(pattern, words, "")
    except (AttributeError, TypeError, re.error) as error:
        raise ValueError(
            f"guide.rewording must be a dict of regular expressions and their replacements: {error}"
        ) from None


def _check_part(where: str, part: Any, kind: type) -> None:
    if not isinstance(part, kind):
        hint = ", as from whole_number or flag" * (kind is Option)
        raise ValueError(f"{where} must be envs.{kind.__name__}(...){hint}, not {quoted(part)}")
    for name, arguments in _CALLS.get(kind, {}).items():
        function = getattr(part, name)
        if function is not None or getattr(kind, name, ...) is not None:
            _check_call(f"{where}.{name}".lstrip("."), function, arguments)


def _check_call(path: str, function: Any, arguments: str) -> None:
    try:
        inspect.signature(function).bind(*arguments.split())
    except TypeError:
        given = f"of {inspect.signature(function)}" if callable(function) else quoted(function)
        raise ValueError(f"{path} must be a function of ({arguments}), not {given}") from None


def _check_layouts(definition: GameDefinition) -> None:
    for field, base in (("position", BasePosition), ("config", BaseConfig)):
        layout = getattr(definition, field)
        if not (isinstance(layout, type) and issubclass(layout, base)):
            raise ValueError(f"{field} must be a subclass of {base.__name__}, not {quoted(layout)}")
        record_type(layout)
    if definition.longest_list and not record_type(definition.position)[-1].shape:
        raise ValueError("longest_list is for a position's last array, and this position has none")
    filled = {"players", "max_turns"}
    filled |= {n for n, one in definition.options.items() if isinstance(one.default, int | float)}
    for name in () if definition.configure else record_type(definition.config).names or ():
        if name not in filled:
            raise ValueError(
                f"nothing sets {definition.config.__name__}.{name}: give the game an option of "
                "that name that is a number or a flag, or a `configure`"
            )
