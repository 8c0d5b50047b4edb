"""How a game of Covenstead was won."""

from meeplezoo.envs.games.covenstead.layout import Config, Position


def ending(pos: Position, config: Config) -> dict[str, str | float]:
    """It was won by the ritual if the points from the board alone would have chosen others."""
    points, ritual = (values[: config.players].tolist() for values in (pos.points, pos.from_ritual))
    board = [total - part for total, part in zip(points, ritual, strict=True)]
    winners = [seat for seat, total in enumerate(points) if total == max(points)]
    by_board = [seat for seat, total in enumerate(board) if total == max(board)]
    return {
        "won_by": "board" if by_board == winners else "ritual",
        "winner_points": max(points),
        "winner_points_from_ritual": sum(ritual[seat] for seat in winners) / len(winners),
    }
