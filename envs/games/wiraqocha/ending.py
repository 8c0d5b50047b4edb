"""How a game of Wiraqocha was won."""

from meeplezoo.envs.games.wiraqocha.layout import Config, Position
from meeplezoo.envs.games.wiraqocha.parts import ROUTE_NAMES


def ending(pos: Position, config: Config) -> dict[str, str | float]:
    return {"won_by": ROUTE_NAMES[pos.route]}
