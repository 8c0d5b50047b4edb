"""The games and their environments. The names here are those that a new game is written with."""

from meeplezoo.envs.adapters.registries import register_game
from meeplezoo.envs.core.definition import ActionRows, Encoding, GameDefinition, Secrets
from meeplezoo.envs.core.jit import compiled
from meeplezoo.envs.core.layout import CHANCE, GAME_OVER, BaseConfig, BasePosition, array, finish
from meeplezoo.envs.core.options import Option, flag, turn_limit, whole_number
from meeplezoo.envs.core.randomness import below
from meeplezoo.envs.covenstead import COVENSTEAD
from meeplezoo.envs.hununga import HUNUNGA
from meeplezoo.envs.viginti import VIGINTI
from meeplezoo.envs.wiraqocha import WIRAQOCHA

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

register_game(COVENSTEAD)
register_game(HUNUNGA)
register_game(VIGINTI)
register_game(WIRAQOCHA)
