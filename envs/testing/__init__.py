"""The contract that every game passes, and playthroughs that show when a game has drifted."""

from meeplezoo.envs.testing.contract import check_game
from meeplezoo.envs.testing.playthroughs import playthrough
from meeplezoo.envs.testing.positions import ContractError

__all__ = ["ContractError", "check_game", "playthrough"]
