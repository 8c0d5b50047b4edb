"""Importing this registers every game with OpenSpiel, as "meeplezoo_NAME"."""

from meeplezoo.envs.core import registry
from meeplezoo.envs.kit.errors import MissingExtraError

try:
    from meeplezoo.envs.adapters.open_spiel import bot_agent, register
except ImportError as error:
    raise MissingExtraError.naming("openspiel", "meeplezoo.openspiel", error) from None

registry.for_each_game(register)

__all__ = ["bot_agent"]
