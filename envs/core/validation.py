"""The checks of a game's definition that need none of its code to run."""

import inspect
import re
from collections.abc import Mapping
from typing import Any, Final

from meeplezoo.envs.kit.definition import Encoding, GameDefinition, Secrets
from meeplezoo.envs.kit.errors import check_whole, quoted
from meeplezoo.envs.kit.layout import BaseConfig, BasePosition, record_type
from meeplezoo.envs.kit.options import Option

MOST_PLAYERS: Final = 30  # `winners` has a bit for each
MOST_ACTIONS: Final = 32_767  # logs hold 16-bit moves

# How each function is called.
_CALLS: Final[dict[type, dict[str, str]]] = {
    GameDefinition: {
        "start": "pos, config",
        "mark_legal": "pos, config, mask",
        "weigh_outcomes": "pos, config, weights",
        "apply": "pos, config, move",
        "score": "pos, config, seat",
        "normalize": "pos, config",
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
    Secrets: {"resample": "pos, config, seat, stream", "seen_as": "pos, config, seat, name"},
}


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
    if "flat" not in definition.encodings:
        raise ValueError("it needs an encoding named 'flat'")
    if definition.secrets is not None:
        _check_part("secrets", definition.secrets, Secrets)
        _check_part("secrets.whole", definition.secrets.whole, Encoding)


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
    filled = {"players", "max_turns"}
    filled |= {n for n, one in definition.options.items() if isinstance(one.default, int | float)}
    for name in () if definition.configure else record_type(definition.config).names or ():
        if name not in filled:
            raise ValueError(
                f"nothing sets {definition.config.__name__}.{name}: give the game an option of "
                "that name that is a number or a flag, or a `configure`"
            )
