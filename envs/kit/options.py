"""A game's options: their defaults, and the checks that turn a user's value into plain JSON."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from meeplezoo.envs.kit.errors import check_choice, check_whole, quoted

MOST_TURNS = 1_000_000


@dataclass(frozen=True)
class Option:
    """`parse(name, value)` gives the value's one JSON form, or raises ValueError."""

    default: Any
    parse: Callable[[str, Any], Any]


def whole_number(default: int, low: int, high: int) -> Option:
    return Option(default, lambda name, value: check_whole(name, value, low, high))


def turn_limit(default: int) -> Option:
    """The option `max_turns`, for a game that might otherwise never end."""
    return Option(default, _check_turn_limit)


def _check_turn_limit(name: str, value: object) -> int:
    if name != "max_turns":
        raise ValueError(f"a turn_limit works only as the option 'max_turns', not as {name!r}")
    return check_whole(name, value, 1, MOST_TURNS)


def flag(default: bool) -> Option:
    return Option(default, check_flag)


def check_flag(name: str, value: object) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise ValueError(f"{name} must be true or false, not {quoted(value)}")
    return bool(value)


def parse_options(
    owner: str, known: Mapping[str, Option], given: Mapping[str, Any]
) -> dict[str, Any]:
    """Every option of `owner` in its JSON form, with defaults for those not given."""
    for name in given:
        check_choice(f"{owner} option", name, known)
    return {
        name: option.parse(name, given.get(name, option.default)) for name, option in known.items()
    }
