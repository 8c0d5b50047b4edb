"""The stamp that records, policies and runs carry: format, game, version and options."""

import copy
from collections.abc import Mapping
from typing import Any, Protocol

from meeplezoo.envs.core.rules import Rules
from meeplezoo.envs.kit.errors import quoted
from meeplezoo.envs.kit.options import parse_options

_KINDS = {"format": int, "game": str, "version": int, "options": dict}


class Named(Protocol):
    """A `Game`, or its `Rules`."""

    name: str
    version: int
    id: str

    @property
    def options(self) -> dict[str, Any]: ...


def stamp(game: Named, format_number: int) -> dict[str, Any]:
    return {
        "format": format_number,
        "game": game.name,
        "version": game.version,
        "options": copy.deepcopy(game.options),
    }


def check_stamp_format(what: str, stored: object, newest_format: int) -> None:
    """Refuse data that is damaged, or from a later release."""
    if not isinstance(stored, Mapping):
        raise ValueError(f"{what} is damaged: expected a mapping, not {quoted(stored)}")
    for key, kind in _KINDS.items():
        if key not in stored:
            raise ValueError(f"{what} is damaged: it has no {key!r}")
        if type(stored[key]) is not kind:
            raise ValueError(f"{what} is damaged: its {key!r} is {quoted(stored[key])}")
    if not 1 <= stored["format"] <= newest_format:
        raise ValueError(
            f"{what} has format {stored['format']}, and this release of meeplezoo "
            f"reads formats up to {newest_format}"
        )


def check_stamp(what: str, stored: Any, game: Named, newest_format: int) -> None:
    """As `check_stamp_format`, and refuse data for another game or version."""
    check_stamp_format(what, stored, newest_format)
    stored_id = f"{stored['game']}-v{stored['version']}"
    if stored_id != game.id:
        raise ValueError(f"{what} is for {quoted(stored_id)}, not {game.id!r}")


def check_options(what: str, stored: Mapping[str, Any], rules: Rules) -> None:
    """Refuse stamped data that was made under other options. One left out is at its default."""
    ours = rules.options
    # The stored values are only compared, never parsed, so they cannot name a file to open.
    theirs = parse_options(rules.name, rules.definition.all_options, {}) | stored["options"]
    for name, value in theirs.items():
        if name not in ours:
            raise ValueError(f"{what} has the option {quoted(name)}, which {rules.id} lacks")
        if value != ours[name]:
            raise ValueError(
                f"{what} has {name}={quoted(value)}, and this game {name}={quoted(ours[name])}; "
                "load the game with the same options"
            )
