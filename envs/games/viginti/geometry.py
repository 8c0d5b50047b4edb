"""How each piece moves, worked out once for a board."""

from collections.abc import Mapping
from typing import Any, Final

import numpy as np

from meeplezoo.envs.games.viginti.layout import (
    BLACK_CUBE,
    BLACK_HOME,
    D20,
    FAR,
    GRAY,
    LETTERS,
    NONE,
    PAWN,
    PAWN_ON_DOUBLES,
    RED,
    WHITE_CUBE,
    WHITE_HOME,
    YELLOW,
    Config,
)
from meeplezoo.envs.kit import Array

_DIAGONAL: Final = ((-1, -1), (-1, 1), (1, -1), (1, 1))
_ORTHOGONAL: Final = ((-1, 0), (0, -1), (0, 1), (1, 0))

# The directions in which each piece steps, and the colours that it may enter.
MOVEMENT: Final = {
    PAWN: (_DIAGONAL, {RED}),
    PAWN_ON_DOUBLES: (_DIAGONAL, {RED, YELLOW}),
    BLACK_CUBE: (_ORTHOGONAL, {RED, GRAY}),
    WHITE_CUBE: (_DIAGONAL, {RED, GRAY, YELLOW}),
}
JUMPERS: Final = (PAWN_ON_DOUBLES, WHITE_CUBE)


def configure(config: Config, options: Mapping[str, Any]) -> None:
    grid = np.array([[LETTERS.index(letter) for letter in row] for row in options["board"][::-1]])
    reds, needed = np.count_nonzero(grid == RED), options["players"] * options["pawns"]
    if reds < needed:
        raise ValueError(
            f"board has too few red squares: its {len(grid)} lines hold {reds}, and "
            f"{options['players']} players with {options['pawns']} pawns need {needed}"
        )
    area, colours = grid.size, grid.ravel()
    config.ranks, config.files = grid.shape
    config.area = area
    config.colour[:area] = colours
    config.homes[BLACK_CUBE] = np.flatnonzero(colours == BLACK_HOME)[0]
    config.homes[WHITE_CUBE] = np.flatnonzero(colours == WHITE_HOME)[0]
    yellows = np.flatnonzero(colours == YELLOW)
    config.yellow_count = len(yellows)
    config.yellows[: len(yellows)] = yellows
    for gait in MOVEMENT:
        neighbours = config.neighbours[gait, :area] = _neighbours(grid, gait)
        jumps = yellows if gait in JUMPERS else yellows[:0]
        config.distance[gait, :area, :area] = _distances(neighbours, jumps)


def _neighbours(grid: Array, gait: int) -> Array:
    directions, colours = MOVEMENT[gait]
    squares = np.arange(grid.size).reshape(grid.shape)
    open_squares = np.where(np.isin(grid, list(colours)), squares, NONE)
    framed = np.pad(open_squares, 1, constant_values=NONE)
    shifted = [np.roll(framed, (-up, -right), (0, 1))[1:-1, 1:-1] for up, right in directions]
    return np.stack(shifted, axis=-1).reshape(grid.size, len(directions))


def _distances(neighbours: Array, jumps: Array) -> Array:
    area = len(neighbours)
    distance = np.full((area + 1, area), FAR, np.int8)  # the last row is where NONE leads
    np.fill_diagonal(distance, 0)
    for _ in range(D20):
        onward = distance[neighbours].min(axis=1)
        onward[jumps] = np.minimum(onward[jumps], distance[jumps].min(axis=0, initial=FAR))
        np.minimum(distance[:area], onward + 1, out=distance[:area])
    return distance[:area]
