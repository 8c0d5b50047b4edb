"""Ratings and shares of wins, with intervals that count a rotation, not a game, as one sample.

The games of a rotation share their dice, so their results are not independent.
"""

import itertools
import math
from typing import Final, NamedTuple

import numpy as np

from meeplezoo.envs.core.layout import Array

Z_95: Final = 1.959964
ELO_PER_LOGIT: Final = 400 / math.log(10)


class Interval(NamedTuple):
    value: float
    low: float
    high: float


class _Duels(NamedTuple):
    """Comparisons between two entrants at one table, as parallel arrays."""

    rotation: Array
    first: Array
    second: Array
    result: Array  # for the first: 1, 1/2 or 0
    weight: Array


def rate(entrants: int, rotations: Array, seating: Array, returns: Array) -> list[Interval]:
    """Bradley-Terry strengths on the Elo scale, with mean zero, and their 95% intervals."""
    duels = _with_prior(entrants, _duels(rotations, seating, returns))
    strengths = np.zeros(entrants)
    for _ in range(100):
        surprise, information = _derivatives(strengths, duels)
        step = np.linalg.pinv(information) @ _by_entrant(entrants, duels, surprise)
        strengths += step / max(1.0, np.abs(step).max())  # Newton's method, kept from leaping
        if np.abs(step).max() < 1e-10:
            break
    surprise, information = _derivatives(strengths, duels)
    # The sandwich estimate: how much the rotations really differ, not how much the model expects.
    pulls = np.zeros((duels.rotation.max() + 1, entrants))
    np.add.at(pulls, (duels.rotation, duels.first), surprise)
    np.add.at(pulls, (duels.rotation, duels.second), -surprise)
    inverse = np.linalg.pinv(information)
    # A handful of rotations can agree by luck, so until there are more the model's doubt is added.
    doubt = min(1.0, entrants / len(np.unique(rotations))) * np.diag(inverse)
    errors = np.sqrt(np.square(pulls @ inverse).sum(axis=0) + doubt)
    return [
        Interval(*(float(ELO_PER_LOGIT * (strength + z * error)) for z in (0, -Z_95, Z_95)))
        for strength, error in zip(strengths, errors, strict=True)
    ]


def _duels(rotations: Array, seating: Array, returns: Array) -> _Duels:
    """Each winner beat each loser and drew with each other winner; losers are not compared."""
    parts = []
    for left, right in itertools.combinations(range(seating.shape[1]), 2):
        best = np.maximum(returns[:, left], returns[:, right])
        counts = (seating[:, left] != seating[:, right]) & (best >= 0)
        result = (np.sign(returns[:, left] - returns[:, right]) + 1) / 2
        columns = (rotations, seating[:, left], seating[:, right], result, np.ones(len(result)))
        parts.append([column[counts] for column in columns])
    return _Duels(*map(np.concatenate, zip(*parts, strict=True)))


def _with_prior(entrants: int, duels: _Duels) -> _Duels:
    """Add half a win and half a loss for each entrant, so that even a clean sweep is finite."""
    first, second = np.nonzero(~np.eye(entrants, dtype=np.bool_))
    rotation = duels.rotation.max(initial=-1) + 1 + np.arange(len(first))
    prior = (
        rotation,
        first,
        second,
        np.ones(len(first)),
        np.full(len(first), 0.5 / (entrants - 1)),
    )
    return _Duels(*map(np.concatenate, zip(duels, prior, strict=True)))


def _derivatives(strengths: Array, duels: _Duels) -> tuple[Array, Array]:
    """How far each result is from its expectation, and the Fisher information."""
    expected = 1 / (1 + np.exp(strengths[duels.second] - strengths[duels.first]))
    between = np.zeros((len(strengths), len(strengths)))
    np.add.at(between, (duels.first, duels.second), duels.weight * expected * (1 - expected))
    between += between.T
    return duels.weight * (duels.result - expected), np.diag(between.sum(axis=1)) - between


def _by_entrant(entrants: int, duels: _Duels, values: Array) -> Array:
    return np.bincount(duels.first, values, entrants) - np.bincount(duels.second, values, entrants)


def win_share(entrant: int, rotations: Array, seating: Array, wins: Array) -> Interval:
    """The entrant's wins for each seat that it held, with Wilson's 95% interval."""
    held = seating == entrant
    seats = np.bincount(rotations, held.sum(axis=1))
    won = np.bincount(rotations, (wins * held).sum(axis=1))
    share = float(won.sum() / seats.sum())
    # As many independent games as would vary this much. A stray rotation more keeps it finite.
    spread = np.square(won - share * seats).sum() + 0.5
    count = seats.sum() ** 2 * (share * (1 - share) + 0.5 / seats.sum()) / spread
    return wilson(share, count)


def shares_of_win(returns: Array, truncated: Array) -> Array:
    """Each seat's part of each game's one win. A game that was cut off is nobody's."""
    winners = (returns >= 0) & ~truncated[:, np.newaxis]
    shares: Array = winners / np.maximum(winners.sum(axis=1, keepdims=True), 1)
    return shares


def wilson(share: float, count: float) -> Interval:
    """The 95% interval of a share among so many independent trials."""
    centre = (share + Z_95**2 / (2 * count)) / (1 + Z_95**2 / count)
    margin = Z_95 * math.sqrt(share * (1 - share) * count + Z_95**2 / 4) / (count + Z_95**2)
    return Interval(
        share, max(0.0, min(share, centre - margin)), min(1.0, max(share, centre + margin))
    )
