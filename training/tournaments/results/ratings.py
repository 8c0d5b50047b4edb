"""Ratings and shares of wins, with intervals that count a rotation, not a game, as one sample.

`seating` and `returns` are shaped (games, seats), and each `seats` games in a row are a rotation.
Its games share their dice, so their results are not independent.
"""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Final

import numpy as np

from meeplezoo.envs.kit.layout import Array
from meeplezoo.training.reporting.shares import Z_95, Interval, wilson

ELO_PER_LOGIT: Final = 400 / math.log(10)
_ROTATIONS_AT_ONCE: Final = 8192  # so that memory does not grow with the games


class _Tally:
    """Trials and successes of many kinds, summed by rotation, with the squares of those sums."""

    def __init__(self, kinds: int) -> None:
        self._sums = np.zeros((5, kinds))
        self.trials, self.successes = self._sums[:2]

    def add(self, rotations: Array, kinds: Array, successes: Array) -> None:
        count = self._sums.shape[1]
        keys, groups = np.unique(rotations * count + kinds, return_inverse=True)
        tried: Array = np.bincount(groups)
        won: Array = np.bincount(groups, successes)
        for row, values in enumerate((tried, won, tried * tried, tried * won, won * won)):
            self._sums[row] += np.bincount(keys % count, values, count)

    def share(self, kind: int) -> Interval:
        trials, successes, tried_squared, mixed, won_squared = self._sums[:, kind].tolist()
        share = successes / trials
        # As many independent trials as would vary this much. With a stray rotation added, a clean
        # sweep counts each rotation once, as nothing shows that its games are independent.
        size = tried_squared / trials
        spread = won_squared - 2 * share * mixed + share**2 * tried_squared + 0.5 * size**2
        count = trials**2 * (share * (1 - share) + 0.5 * size / trials) / spread
        return wilson(share, count)


@dataclass(frozen=True)
class Fit:
    """Bradley-Terry strengths, in logits with mean zero."""

    strengths: Array
    covariance: Array
    duels: _Tally

    def rating(self, entrant: int) -> Interval:
        return _on_elo_scale(self.strengths[entrant], self.covariance[entrant, entrant])

    def difference(self, first: int, second: int) -> Interval:
        variance = self.covariance[np.ix_((first, second), (first, second))] * [[1, -1], [-1, 1]]
        return _on_elo_scale(self.strengths[first] - self.strengths[second], variance.sum())

    def head_to_head(self, first: int, second: int) -> tuple[int, Interval | None]:
        """How many duels the two had, and the first's share of them."""
        kind = first * len(self.strengths) + second
        count = int(self.duels.trials[kind])
        return count, self.duels.share(kind) if count else None


def rate(entrants: int, seating: Array, returns: Array) -> Fit:
    """Fit P(i beats j) = 1 / (1 + exp(strength[j] - strength[i])) to the duels.

    The model is from Bradley and Terry, "Rank Analysis of Incomplete Block Designs: I" (1952). The
    covariance is the sandwich estimate with a rotation as the cluster, from Liang and Zeger,
    "Longitudinal Data Analysis Using Generalized Linear Models" (1986).
    """
    tally = _Tally(entrants**2)
    for rotations, first, second, result in _duels(seating, returns):
        tally.add(rotations, first * entrants + second, result)
    # Half a win and half a loss for each entrant keep even a clean sweep finite.
    prior = (1 - np.eye(entrants)) * 0.5 / (entrants - 1)
    wins = tally.successes.reshape(entrants, entrants) + prior
    met, strengths = wins + wins.T, np.zeros(entrants)
    for _ in range(200):
        expected = 1 / (1 + np.exp(strengths - strengths[:, np.newaxis]))
        between = met * expected * (1 - expected)
        # The information is singular, as only differences count. Adding 1 fixes the mean at zero.
        inverse = np.linalg.inv(np.diag(between.sum(axis=1)) - between + 1) - 1 / entrants**2
        step = inverse @ (wins - met * expected).sum(axis=1)
        strengths += step / max(1.0, np.abs(step).max())  # Newton's method, kept from leaping
        if np.abs(step).max() < 1e-10:
            break
    # The sandwich estimate: how much the rotations really differ, not how much the model expects.
    stray = prior * ((1 - expected) ** 2 + expected**2) * prior.max()
    # It fails between entrants that few upsets tie together, so there the model's doubt is added.
    unsure = np.diag(inverse) + np.diag(inverse)[:, np.newaxis] - 2 * inverse
    # So it is everywhere while the rotations are a handful, which can agree by luck.
    stray += between * np.clip(unsure + entrants * seating.shape[1] / len(seating), 0, 1)
    spread = np.diag(stray.sum(axis=1)) - stray
    for rotations, first, second, result in _duels(seating, returns):
        keys, residual = rotations * entrants + first, result - expected[first, second]
        gradients = np.bincount(keys, residual, _ROTATIONS_AT_ONCE * entrants).reshape(-1, entrants)
        spread += gradients.T @ gradients
    return Fit(strengths, inverse @ spread @ inverse, tally)


def _blocks(seating: Array, values: Array) -> Iterator[tuple[Array, Array, Array]]:
    """Whole rotations at a time, each game with its rotation's number within the block."""
    seats = seating.shape[1]
    for first in range(0, len(seating), _ROTATIONS_AT_ONCE * seats):
        games = slice(first, first + _ROTATIONS_AT_ONCE * seats)
        yield (
            np.arange(len(seating[games])) // seats,
            seating[games].astype(np.int64),
            values[games],
        )


def _duels(all_seating: Array, all_returns: Array) -> Iterator[list[Array]]:
    """Each winner beat each loser and drew with each other winner; losers are not compared.

    A duel is its rotation, two entrants and the first's result, and is listed from both sides.
    """
    for rotations, seating, returns in _blocks(all_seating, all_returns):
        parts = []
        for left, right in itertools.permutations(range(seating.shape[1]), 2):
            best = np.maximum(returns[:, left], returns[:, right])
            counts = (seating[:, left] != seating[:, right]) & (best >= 0)
            result = (np.sign(returns[:, left] - returns[:, right]) + 1) / 2
            columns = (rotations, seating[:, left], seating[:, right], result)
            parts.append([column[counts] for column in columns])
        yield list(map(np.concatenate, zip(*parts, strict=True)))


def _on_elo_scale(logits: float, variance: float) -> Interval:
    margin = Z_95 * math.sqrt(variance)
    # Rounded, since the last digits differ between processors and numbers of threads.
    return Interval(
        *(round(ELO_PER_LOGIT * float(logits + m), 4) + 0.0 for m in (0, -margin, margin))
    )


def win_shares(holders: int, all_seating: Array, all_wins: Array) -> list[Interval]:
    """Each holder's wins for each seat that it held. Seats with a negative holder do not count."""
    tally = _Tally(holders)
    for rotations, seating, wins in _blocks(all_seating, all_wins):
        games, seats = np.nonzero(seating >= 0)
        tally.add(rotations[games], seating[games, seats], wins[games, seats])
    return [tally.share(holder) for holder in range(holders)]
