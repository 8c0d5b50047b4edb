"""Simulates benchmarks whose true scores are known, and counts how often the intervals hold them.

A simulated seed has a skill in each game and a little more or less in each task. It wins a game if
that skill and the game's luck exceed the opponent's. Half the variance of the luck lies in the
dice, which all the seeds share.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import scipy

from meeplezoo.training.benchmark import statistics, suite

from pages import rewrite, table

OPPONENTS = np.linspace(-3, 1.5, 7)  # their skills, in standard deviations of a game's luck
STRATA = [task.game_name for task in suite.TASKS.values()]
MEANS = np.linspace(-0.6, 0.6, len(STRATA))  # of the skill in each task
ROTATIONS = suite.SIZES["quick"] // 2
SPREADS = {"alike": 0.02, "usual": 0.15, "far apart": 0.5}  # of the skill, between seeds


def skills(spread: float, seeds: int, generator: np.random.Generator) -> np.ndarray:
    """Shaped (tasks, seeds)."""
    of_game = {game: generator.normal(0, spread, seeds) for game in dict.fromkeys(STRATA)}
    of_task = generator.normal(0, spread / 3, (len(STRATA), seeds))
    return MEANS[:, None] + np.array([of_game[game] for game in STRATA]) + of_task


def true_shares(skill: np.ndarray) -> np.ndarray:
    return scipy.special.ndtr(skill[..., None] - OPPONENTS).mean(axis=-1)


def played(skill: np.ndarray, generator: np.random.Generator) -> Iterator[statistics.Sample]:
    for of_seeds, stratum in zip(skill, STRATA, strict=True):
        shape = (len(of_seeds), len(OPPONENTS), ROTATIONS, 2)
        luck = (generator.normal(size=shape) + generator.normal(size=shape[1:])) / 2**0.5
        wins = (of_seeds[:, None] - OPPONENTS)[..., None, None] + luck > 0
        yield statistics.mean_share(wins.mean(axis=3), stratum)


def coverage(spread: float, seeds: int, trials: int) -> tuple[float, float]:
    """Of the tasks' intervals, and of the aggregate's."""
    generator = np.random.default_rng(seeds)
    population = true_shares(skills(spread, 50_000, generator))
    means, aggregate = population.mean(axis=1), scipy.stats.trim_mean(population.ravel(), 0.25)
    of_tasks, of_all = [], []
    for _ in range(trials):
        samples = list(played(skills(spread, seeds, generator), generator))
        for (_, low, high), mean in zip(map(statistics.mean_interval, samples), means, strict=True):
            of_tasks.append(low <= mean <= high)
        _, low, high = statistics.interquartile_mean(samples)
        of_all.append(low <= aggregate <= high)
    return float(np.mean(of_tasks)), float(np.mean(of_all))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=1000)
    trials = parser.parse_args().trials
    rows = [
        [seeds, *("{:.1%}, {:.1%}".format(*coverage(s, seeds, trials)) for s in SPREADS.values())]
        for seeds in (1, 2, 3, 5, 10)
    ]
    headings = "|".join(["Seeds", *(f"Seeds {name}" for name in SPREADS)])
    print(text := table("How often the intervals hold", headings, rows))
    rewrite(Path(__file__).parents[1] / "docs" / "benchmark.md", "coverage", text)
