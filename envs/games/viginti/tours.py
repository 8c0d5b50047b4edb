"""Walks that take pawns, estimated from distances on an empty board."""

from meeplezoo.envs.games.viginti.layout import D20, FAR, Config, Position
from meeplezoo.envs.kit import Array, bit, has, scratch, wide
from meeplezoo.envs.kit.lean import compiled, compiled_apart


@compiled
def list_enemies(pos: Position, config: Config, seat: int, squares: Array) -> int:
    """Put the squares of the other seats' pawns in `squares`, and give their number."""
    count = 0
    for other in range(config.players):
        for index in range(pos.standing[other] if other != seat else 0):
            squares[count] = pos.squares[other, index]
            count += 1
    return count


@compiled
def forget_tours(cost: Array) -> None:
    for captures in range(D20 + 2):
        cost[captures] = FAR if captures else 0


@compiled
def note_tour(
    distance: Array, enemies: Array, target: int, spent: int, steps: int, taken: int, cost: Array
) -> None:
    """Lower `cost[n]`, the steps to n captures, by going on from `target` to the nearest enemy.

    It takes `spent` steps to reach, and the set `taken` is out of the game.
    """
    captures = 0
    while spent <= steps:
        taken, captures = taken | bit(target), captures + 1
        cost[captures] = min(cost[captures], spent)
        onward, nearest = distance[enemies[target]], FAR
        for index in range(len(enemies)):
            if onward[enemies[index]] < nearest and not has(taken, index):
                target, nearest = index, wide(onward[enemies[index]])
        spent += nearest


@compiled_apart
def note_tours(
    config: Config, gait: int, start: int, steps: int, enemies: Array, cost: Array
) -> None:
    """With each enemy as the first. One on `start` itself is taken already."""
    distance, gone = config.distance[gait], 0
    for index in range(len(enemies)):
        gone |= wide(enemies[index] == start) << index
    for first in range(len(enemies)):
        spent = FAR if has(gone, first) else wide(distance[start, enemies[first]])
        note_tour(distance, enemies, first, spent, steps, gone, cost)


@compiled_apart
def tours_from_any(config: Config, gait: int, starts: Array, enemies: Array, cost: Array) -> None:
    """As `best_tours` for the longest walk, where no enemy is on a start."""
    distance = config.distance[gait]
    forget_tours(cost)
    for first in range(len(enemies)):
        spent = FAR
        for start in starts:
            spent = min(spent, wide(distance[start, enemies[first]]))
        note_tour(distance, enemies, first, spent, D20, 0, cost)


@compiled
def best_tours(
    config: Config, gait: int, starts: Array, steps: int, enemies: Array, cost: Array
) -> None:
    forget_tours(cost)
    for start in starts:
        note_tours(config, gait, wide(start), steps, enemies, cost)


@compiled
def captures_within(cost: Array, steps: int) -> int:
    captures = 0
    while cost[captures + 1] <= steps:
        captures += 1
    return captures


@compiled
def chance_to_walk(steps: int, die: int) -> float:
    return max(die + 1 - wide(steps), 0) / die


@compiled
def mean_captures(cost: Array, die: int) -> float:
    mean = 0.0
    for captures in range(1, captures_within(cost, die) + 1):
        mean += chance_to_walk(cost[captures], die)
    return mean


@compiled_apart
def expect(config: Config, gait: int, starts: Array, die: int, enemies: Array) -> float:
    """The mean captures of a walk from the best of `starts`, chosen once the die is rolled."""
    cost = scratch()
    best_tours(config, gait, starts, die, enemies, cost)
    return mean_captures(cost, die)
