"""How much the mover's walker would add to its losses by ending on each square.

It is an estimate for one walk of each hunter: the enemies' pawns, and the two cubes.
"""

from typing import Final

import numpy as np

from meeplezoo.envs.core.jit import compiled, compiled_apart, scratch, wide
from meeplezoo.envs.core.layout import Array
from meeplezoo.envs.viginti import tours
from meeplezoo.envs.viginti.layout import BLACK_CUBE, D12, D20, FAR, PAWN, WHITE_CUBE, Config

HUNTERS: Final = (PAWN, BLACK_CUBE, WHITE_CUBE)
PLANES: Final = len(HUNTERS) + 2  # then the safety from all three, and room to work in
SAFETY: Final = len(HUNTERS)
_MOST_CAPTURES: Final = 4


@compiled
def write_distances(config: Config, gait: int, squares: Array, plane: Array) -> None:
    """From the nearest of `squares`."""
    plane[:] = FAR
    for start in squares:
        distances = config.distance[gait, start]
        for square in range(len(plane)):
            plane[square] = min(plane[square], np.float32(distances[square]))


@compiled
def write_danger(
    config: Config, gait: int, starts: Array, friends: Array, plane: Array, near: Array
) -> None:
    """A pawn more makes each number of captures cheaper, as a tour's first stop or its last."""
    die, cost = D12 if gait == PAWN else D20, scratch()
    tours.forget_tours(cost)
    for start in starts:
        tours.note_tours(config, gait, wide(start), die, friends, cost)
    write_distances(config, gait, starts, plane)
    write_distances(config, gait, friends, near)
    zero, beyond, first = np.float32(0), np.float32(die + 1), np.float32(cost[1])
    for square in range(len(plane)):
        gain = max(min(first, beyond) - plane[square], zero)
        detour = min(plane[square], first) - first + near[square]
        for captures in range(2, _MOST_CAPTURES + 1):
            before = min(np.float32(cost[captures]), beyond)
            gain += max(before - np.float32(cost[captures - 1]) - detour, zero)
        plane[square] = gain / (gain + beyond)


@compiled_apart
def write_planes(config: Config, enemies: Array, friends: Array, planes: Array) -> None:
    """`friends` are the mover's pawns that stay where they are."""
    area = wide(config.area)
    safety, spare = planes[SAFETY * area :][:area], planes[(SAFETY + 1) * area :][:area]
    safety[:] = 1
    for index, gait in enumerate(HUNTERS):
        plane = planes[index * area :][:area]
        starts = enemies if gait == PAWN else config.homes[gait : gait + 1]
        write_danger(config, gait, starts, friends, plane, spare)
        for square in range(area):
            safety[square] *= np.float32(1) - plane[square]
    spare[:] = 0
