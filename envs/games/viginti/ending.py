"""How a game of Viginti was won."""

from meeplezoo.envs.games.viginti.layout import Config, Position


def ending(pos: Position, config: Config) -> dict[str, str | float]:
    return {"winner_pawns_left": int(pos.left.max())}
