"""What a position's key leaves out."""

from meeplezoo.envs.games.viginti.layout import Config, Position
from meeplezoo.envs.kit import compiled


@compiled
def normalize(pos: Position, config: Config) -> None:
    """`owner` says where the pawns stand, without the order in which they moved."""
    pos.squares[:] = 0
    pos.d12 = 0  # which has done all that it does by the time that it is stored
