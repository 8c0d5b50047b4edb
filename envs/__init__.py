"""The games and their environments.

The names here are those that every new game needs. `meeplezoo.envs.kit` has them too, with bit
sets, helpers for encodings and the other tools that the built-in games use.
"""

from meeplezoo.envs.adapters.registries import register_game
from meeplezoo.envs.core.svg_hook import set_renderer
from meeplezoo.envs.games.covenstead import COVENSTEAD
from meeplezoo.envs.games.hununga import HUNUNGA
from meeplezoo.envs.games.viginti import VIGINTI
from meeplezoo.envs.games.wiraqocha import WIRAQOCHA
from meeplezoo.envs.kit.definition import ActionRows, Encoding, GameDefinition, Secrets
from meeplezoo.envs.kit.jit import compiled
from meeplezoo.envs.kit.layout import CHANCE, GAME_OVER, BaseConfig, BasePosition, array, finish
from meeplezoo.envs.kit.options import Option, flag, turn_limit, whole_number
from meeplezoo.envs.kit.randomness import below
from meeplezoo.envs.rendering.picture import current_svg

__all__ = [
    "CHANCE",
    "GAME_OVER",
    "ActionRows",
    "BaseConfig",
    "BasePosition",
    "Encoding",
    "GameDefinition",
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

set_renderer(current_svg)
register_game(COVENSTEAD)
register_game(HUNUNGA)
register_game(VIGINTI)
register_game(WIRAQOCHA)
