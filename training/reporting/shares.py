"""Shares of wins, and their intervals."""

import math
from typing import Final, NamedTuple

import numpy as np

from meeplezoo.envs.kit.layout import Array

Z_95: Final = 1.959964


class Interval(NamedTuple):
    value: float
    low: float
    high: float


def shares_of_win(returns: Array, truncated: Array) -> Array:
    """Each seat's part of each game's one win. A game that was cut off is nobody's."""
    winners = (returns >= 0) & ~truncated[:, np.newaxis]
    shares: Array = winners / np.maximum(winners.sum(axis=1, keepdims=True), 1)
    return shares


def wilson(share: float, count: float) -> Interval:
    """The 95% score interval of a share among so many independent trials.

    It is from Wilson, "Probable Inference, the Law of Succession, and Statistical Inference"
    (1927).
    """
    centre = (share + Z_95**2 / (2 * count)) / (1 + Z_95**2 / count)
    margin = Z_95 * math.sqrt(share * (1 - share) * count + Z_95**2 / 4) / (count + Z_95**2)
    return Interval(
        share, max(0.0, min(share, centre - margin)), min(1.0, max(share, centre + margin))
    )
