"""How a game of Hununga was won."""

from meeplezoo.envs.games.hununga.layout import Config, Position


def ending(pos: Position, config: Config) -> dict[str, str | float]:
    winner = int(pos.winners) >> 1
    return {
        "won_by": "priest" if pos.priest_fell_last else "objective",
        "winner_points_from_priests": int(pos.priests_taken[winner]),
        "loser_points": int(pos.points[1 - winner]),
    }
