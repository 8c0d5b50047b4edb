"""A game's options: their defaults, and the checks that turn a user's value into plain JSON."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from meeplezoo.envs.kit.errors import check_choice, check_whole, quoted

MOST_TURNS = 1_000_000


@dataclass(frozen=True)
class Option:
    """An option of a game. `whole_number`, `flag` and `turn_limit` make the usual kinds.

    Attributes:
        default: Its value where none is given. That goes through `parse` too.
        parse: Called as `parse(name, value)`. It returns the value in the one form that is stored,
            which JSON must be able to hold, or raises ValueError.

    Example:
        >>> side = Option(8, lambda name, value: check_whole(name, value, 4, 16))
    """

    default: Any
    parse: Callable[[str, Any], Any]


def whole_number(default: int, low: int, high: int) -> Option:
    """An option that is a whole number from `low` to `high`, both included."""
    return Option(default, lambda name, value: check_whole(name, value, low, high))


def turn_limit(default: int) -> Option:
    """The option "max_turns", for a game that might otherwise never end.

    The game is cut off, with no winner, when `pos.turn` reaches it. The limit is 1,000,000.
    """
    return Option(default, _check_turn_limit)


def _check_turn_limit(name: str, value: object) -> int:
    if name != "max_turns":
        raise ValueError(f"a turn_limit works only as the option 'max_turns', not as {name!r}")
    return check_whole(name, value, 1, MOST_TURNS)


def flag(default: bool) -> Option:
    """An option that is true or false."""
    return Option(default, check_flag)


def check_flag(name: str, value: object) -> bool:
    """`value` as a bool, or else a ValueError that calls it `name`."""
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
