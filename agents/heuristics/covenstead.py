"""Covenstead by rule of thumb: the change in what each seat can expect to score.

A claimed feature is expected to score what it would now, and more as far as it may yet be finished.
A meeple in the supply has a price, which falls as the tiles run out.
"""

from typing import Final

import numpy as np

from meeplezoo.envs.games.covenstead import board, preview, rules
from meeplezoo.envs.games.covenstead.features import (
    Feature,
    feature_of,
    is_finished,
    leaders,
    meeples_of,
    most_for_field,
    worth,
)
from meeplezoo.envs.games.covenstead.layout import (
    DEPLOYING,
    PLACE,
    PLACING,
    RITUAL,
    START,
    Config,
    Position,
)
from meeplezoo.envs.games.covenstead.tiles import CLOISTER, FIELD, ROAD, SEGMENT_COUNT
from meeplezoo.envs.kit import Array, compiled, scratch, wide

# The chance that a feature is finished in a long game, by its gaps.
FINISH_CHANCE: Final = (1.0, 0.8, 0.55, 0.33, 0.2, 0.1)
# What a meeple is worth early on, by how many are in the supply with it.
MEEPLE_PRICE: Final = (0.0, 11.0, 8.0, 6.0, 4.5, 3.5, 3.0, 2.5)
RIVALS_WEIGHT: Final = 0.8  # shared among them
LONG_GAME: Final = 14.0  # turns of one's own
MEAN_DIE: Final = 3.5
CHANGE, BEST_CLAIM = range(2)  # a placement's two sums


@compiled
def time_left(pos: Position, config: Config) -> float:
    """From 1, while there is time for anything, to 0 at the end."""
    return min(pos.tiles_left / config.players / LONG_GAME, 1.0)


@compiled
def meeple_price(pos: Position, config: Config, seat: int) -> float:
    return MEEPLE_PRICE[max(wide(pos.supply[seat]), 1)] * time_left(pos, config)


@compiled
def outlook(pos: Position, config: Config, feature: Feature) -> tuple[float, float]:
    """The points that a feature is expected to score, and how much of a meeple's use it leaves."""
    points, time = float(worth(pos, feature)), time_left(pos, config)
    if is_finished(feature):
        return points, 1.0
    if feature.kind == FIELD:
        unfinished = most_for_field(pos, feature) - points
        return points + time * (0.55 * unfinished + 0.15 * min(feature.gaps, 12)), -0.4
    if feature.kind == CLOISTER:
        return points + 0.75 * time * feature.gaps, time * (0.8 - 0.09 * feature.gaps)
    chance = FINISH_CHANCE[min(feature.gaps, len(FINISH_CHANCE) - 1)] * time**0.5
    if feature.kind == ROAD:
        return points + 0.6 * chance * feature.gaps, 0.8 * chance
    return points + chance * (points + 1.2 * feature.gaps), 0.8 * chance


@compiled
def advantage(pos: Position, config: Config, feature: Feature) -> float:
    """What a feature is worth to the mover, less what it is worth to the rivals."""
    if not feature.meeples:
        return 0.0
    points, freed = outlook(pos, config, feature)
    winners, total = leaders(feature.meeples), 0.0
    for seat in range(config.players):
        value = points * (winners >> seat & 1)
        value += freed * meeples_of(feature.meeples, seat) * meeple_price(pos, config, seat)
        total += value if seat == pos.mover else -value * RIVALS_WEIGHT / (config.players - 1)
    return total


@compiled
def claim(pos: Position, config: Config, feature: Feature) -> float:
    """What putting a meeple on a free feature gains."""
    if not pos.supply[pos.mover] or (feature.kind == FIELD and not config.farmers):
        return 0.0
    points, freed = outlook(pos, config, feature)
    return points - (1 - freed) * meeple_price(pos, config, pos.mover)


@compiled
def seat_in_ritual(pos: Position, config: Config) -> float:
    """What the next seat gains: soon, if the ritual is near, or else at the last roll."""
    if not config.ritual or not pos.supply[pos.mover]:
        return 0.0
    value, price = float(config.seat_values[pos.seated]), meeple_price(pos, config, pos.mover)
    soon = 1.0 if pos.seated >= 4 else time_left(pos, config) * (0.3 + 0.15 * pos.seated)
    held = value * (5 + MEAN_DIE) / 6 - price * (1 / 6 if pos.seated >= 4 else 0.6)
    return soon * held + (1 - soon) * (value * MEAN_DIE - 1.4 * price)


@compiled
def note(pos: Position, config: Config, feature: Feature, sign: int, sums: Array) -> None:
    if feature.meeples:
        sums[CHANGE] += sign * advantage(pos, config, feature)
    else:
        sums[BEST_CLAIM] = max(sums[BEST_CLAIM], claim(pos, config, feature))


@compiled
def rate_placements(pos: Position, config: Config, mask: Array, ratings: Array) -> None:
    roots, sums = scratch(), scratch().view(np.float64)
    ritual = max(seat_in_ritual(pos, config), 0.0)
    for cell in range(pos.cell_count):
        if board.fitting_turns(pos, pos.in_hand, cell):
            preview.survey(pos, cell, roots)
            sums[CHANGE] = 0.0
            preview.visit_cloisters(pos, config, cell, note, sums)
            cloisters = sums[CHANGE]
            for turns in range(4):
                if mask[PLACE + 4 * cell + turns]:
                    sums[CHANGE], sums[BEST_CLAIM] = 0.0, ritual
                    preview.visit(pos, config, cell, turns, roots, note, sums)
                    ratings[PLACE + 4 * cell + turns] = cloisters + sums[CHANGE] + sums[BEST_CLAIM]


@compiled
def rate_actions(pos: Position, config: Config, mask: Array, ratings: Array) -> None:
    if pos.phase == PLACING:
        rate_placements(pos, config, mask, ratings)
    elif pos.phase == DEPLOYING:
        ratings[RITUAL] = seat_in_ritual(pos, config)
        for index in range(SEGMENT_COUNT[pos.design[pos.laid - 1]]):
            action, root = rules.meeple_choice(pos, index)
            ratings[action] = claim(pos, config, feature_of(pos, root))
    else:
        ratings[START] = 1.0  # waiting would hand the best seat to a rival
