"""Scores, and their 95% intervals over both the games and the training seeds.

Every seed plays the same dice. The luck that is a seed's own shows in the spread between the seeds,
so only the luck that they share is added to that spread. Resampling the games as well as the seeds
would count the rest twice.
"""

from collections.abc import Sequence
from typing import Final, NamedTuple

import numpy as np
import scipy  # which imports scipy.stats, in half a second, only once that is used

from meeplezoo.envs.kit.layout import Array
from meeplezoo.training.reporting.shares import Interval, wilson

ENOUGH_SEEDS: Final = 5
_REPLICATES: Final = 2000


class Sample(NamedTuple):
    """A figure of one agent in one task."""

    values: Array  # (seeds,)
    shared_variance: float  # of the error that the dice give to all the seeds alike
    stratum: str  # tasks of one stratum are played by the same policies, in the same order


def mean_share(shares: Array, stratum: str = "") -> Sample:
    """The mean over the opponents of `shares`, which is shaped (seeds, opponents, rotations)."""
    seeds, opponents, rotations = shares.shape
    deviations = shares - shares.mean(axis=2, keepdims=True)
    products = np.square(deviations.sum(axis=0)).sum()
    if seeds > 1:  # the mean over the pairs of different seeds
        products = max(products - np.square(deviations).sum(), 0) / (seeds * (seeds - 1))
    # A quarter is added, so that even a clean sweep has an interval.
    variance = (products + 0.25) / (rotations * (rotations - 1) * opponents**2)
    return Sample(shares.mean(axis=(1, 2)), float(variance), stratum)


def as_score(share: Sample, zero: float, hundred: float) -> Sample:
    scale = 100 / (hundred - zero)
    return Sample((share.values - zero) * scale, share.shared_variance * scale**2, share.stratum)


def mean_interval(sample: Sample) -> Interval:
    seeds = len(sample.values)
    of_seeds = [sample.values.var(ddof=1) / seeds] if seeds > 1 else []
    return _student(sample.values.mean(), of_seeds, seeds, sample.shared_variance)


def share_interval(shares: Array) -> Interval:
    """For `shares` against one opponent, shaped (seeds, rotations). It stays within 0 and 1."""
    share, low, high = mean_interval(mean_share(shares[:, np.newaxis]))
    if share in (0, 1):
        return wilson(share, shares.shape[1])
    return wilson(
        share, share * (1 - share) / ((high - low) / 2 / scipy.stats.norm.ppf(0.975)) ** 2
    )


def interquartile_mean(samples: Sequence[Sample]) -> Interval:
    """Over all tasks and seeds, with a stratified bootstrap (Agarwal et al., 2021).

    The percentiles of a bootstrap over few seeds are too close together, so its variance goes into
    Student's interval instead.
    """
    scores = np.array([sample.values for sample in samples])
    seeds, generator = scores.shape[1], np.random.default_rng(0)

    def variance(replicates: Array) -> float:
        return float(scipy.stats.trim_mean(replicates.reshape(_REPLICATES, -1), 0.25, axis=1).var())

    strata = np.array([sample.stratum for sample in samples])
    resampled, of_seeds = _resampled(samples, generator), []
    if seeds > 1:
        # The variance of each stratum alone only apportions the whole, for the degrees of freedom.
        alone = (np.where((strata == one)[:, np.newaxis], resampled, scores) for one in set(strata))
        parts = np.sort(list(map(variance, alone))) + 1e-300
        of_seeds = list(variance(resampled) * seeds / (seeds - 1) * parts / parts.sum())
    of_dice = variance(scores + _shared_errors(samples, generator))
    return _student(scipy.stats.trim_mean(scores.ravel(), 0.25), of_seeds, seeds, of_dice)


def improvement(first: Sequence[Sample], second: Sequence[Sample]) -> Interval:
    """The chance that a seed of the first outscores one of the second, on a task drawn evenly."""

    def chance(ours: Array, theirs: Array) -> Array:
        wins = scipy.stats.mannwhitneyu(ours, theirs, axis=-1, method="asymptotic").statistic
        return wins.mean(axis=-1) / (ours.shape[-1] * theirs.shape[-1])  # type: ignore[no-any-return]

    generator = np.random.default_rng(0)
    value = float(chance(*(np.array([one.values for one in side]) for side in (first, second))))
    replicates = chance(*(replicated(side, generator) for side in (first, second)))
    low, high = np.quantile(replicates, [0.025, 0.975]).tolist()
    return Interval(value, min(low, value), max(high, value))


def profile(samples: Sequence[Sample], thresholds: Array) -> Array:
    """Shaped (3, thresholds): the share of runs that score more, and its interval."""
    scores = np.array([sample.values for sample in samples]).ravel()
    replicates = replicated(samples, np.random.default_rng(0)).reshape(_REPLICATES, -1)
    above = np.array([(replicates > threshold).mean(axis=1) for threshold in thresholds])
    shares = (scores > thresholds[:, np.newaxis]).mean(axis=1)
    return np.array([shares, *np.quantile(above, [0.025, 0.975], axis=1)])


def replicated(samples: Sequence[Sample], generator: np.random.Generator) -> Array:
    """Shaped (replicates, tasks, seeds): the values with other seeds and other dice."""
    replicates: Array = _resampled(samples, generator) + _shared_errors(samples, generator)
    return replicates


def _resampled(samples: Sequence[Sample], generator: np.random.Generator) -> Array:
    seeds, strata = len(samples[0].values), dict.fromkeys(sample.stratum for sample in samples)
    draws = {one: generator.integers(seeds, size=(_REPLICATES, seeds)) for one in strata}
    return np.stack([sample.values[draws[sample.stratum]] for sample in samples], axis=1)


def _shared_errors(samples: Sequence[Sample], generator: np.random.Generator) -> Array:
    deviations = np.sqrt([[sample.shared_variance] for sample in samples])
    return generator.normal(0, deviations, (_REPLICATES, len(samples), 1))


def _student(value: float, of_seeds: Sequence[float], seeds: int, of_dice: float) -> Interval:
    """From parts of the variance, with the degrees of freedom of Satterthwaite (1946)."""
    variance = sum(of_seeds) + of_dice
    uncertainty = sum(part**2 for part in of_seeds) / max(seeds - 1, 1)
    freedom = min(variance**2 / uncertainty, 1e6) if uncertainty else 1e6
    margin = scipy.stats.t.ppf(0.975, freedom) * np.sqrt(variance)
    return Interval(float(value), float(value - margin), float(value + margin))
