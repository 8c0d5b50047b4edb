"""The games and their environments.

The names here are those that every new game needs. `meeplezoo.envs.kit` has them too, with bit
sets, helpers for encodings and the other tools that the built-in games use.
"""

from meeplezoo.envs.adapters.registries import register_game
from meeplezoo.envs.core import registry
from meeplezoo.envs.games import DEFINITIONS
from meeplezoo.envs.kit.definition import ActionRows, Encoding, GameDefinition, Secrets
from meeplezoo.envs.kit.guide import Event, Guide
from meeplezoo.envs.kit.jit import compiled
from meeplezoo.envs.kit.layout import CHANCE, GAME_OVER, BaseConfig, BasePosition, array, finish
from meeplezoo.envs.kit.options import Option, flag, turn_limit, whole_number
from meeplezoo.envs.kit.randomness import below

__all__ = [
    "CHANCE",
    "GAME_OVER",
    "ActionRows",
    "BaseConfig",
    "BasePosition",
    "Encoding",
    "Event",
    "GameDefinition",
    "Guide",
    "Option",
    "Secrets",
    "array",
    "below",
    "compiled",
    "finish",
    "flag",
    "register_game",
    "turn_limit",
    "whole_number",
]

for _definition in DEFINITIONS:
    register_game(_definition)
registry.mark_as_built_in()
