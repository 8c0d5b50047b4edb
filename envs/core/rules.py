"""A game's definition with its options chosen. This is the inside of a `Game`."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from meeplezoo.envs.compiler.engine import engine_for
from meeplezoo.envs.core import registry
from meeplezoo.envs.core.validation import MOST_ACTIONS
from meeplezoo.envs.kit.definition import GameDefinition
from meeplezoo.envs.kit.errors import check_whole, quoted
from meeplezoo.envs.kit.layout import Array
from meeplezoo.envs.kit.options import parse_options


class Rules:
    """Owns the options, the config that is made from them, and the compiled drivers.

    Nothing in it changes once it is made.
    """

    def __init__(self, definition: GameDefinition, options: Mapping[str, Any]) -> None:
        self.definition = definition
        self.name, self.version, self.id = definition.name, definition.version, definition.id
        self.engine = engine_for(definition)
        self.options = parse_options(definition.name, definition.all_options, options)
        self.players: int = self.options["players"]
        self.raw_config = np.zeros(self.engine.config_type.itemsize, np.uint8)
        """The config as bytes, which is how drivers take it."""
        self.config: Any = self.raw_config.view(self.engine.config_type)[0]
        self._configure()
        count = definition.num_actions
        count = count(self.config) if callable(count) else count
        self.num_actions = check_whole("num_actions", count, 1, MOST_ACTIONS)

    def _configure(self) -> None:
        self.config.max_turns = np.iinfo(np.int32).max
        for name, value in self.options.items():
            if isinstance(value, int | float) and name in self.config.dtype.names:
                self.config[name] = value
        if self.definition.configure:
            self.definition.configure(self.config, self.options)

    @property
    def slot_size(self) -> int:
        """The bytes that one running game takes."""
        return self.engine.slot_type.itemsize

    def new_slots(self, count: int) -> Array:
        """Zeroed slots, each a row of bytes."""
        return np.zeros((count, self.slot_size), np.uint8)

    def fields_of(self, slots: Array) -> Array:
        """The same memory as one record for each slot, so that fields can be read by name."""
        return slots.view(self.engine.slot_type)[:, 0]

    def __eq__(self, other: object) -> bool:
        return other is self or (
            isinstance(other, Rules)
            and other.definition is self.definition
            and other.options == self.options
        )

    def __hash__(self) -> int:
        return hash(self.id)

    def __repr__(self) -> str:
        options = ", ".join(f"{name}={quoted(value)}" for name, value in self.options.items())
        return f"<Game {self.id}: {options}>"

    def __deepcopy__(self, memo: object) -> "Rules":
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return restore_rules, (registry.module_of(self.id), self.id, self.options)


def restore_rules(module: str, game_id: str, options: Mapping[str, Any]) -> Rules:
    return Rules(registry.find_in(module, game_id), options)
