"""The rows of a benchmark's result, from its runs."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Final, TypedDict

import numpy as np

from meeplezoo.envs.rendering.names import short_names
from meeplezoo.training.benchmark import statistics
from meeplezoo.training.benchmark.opponents import OPPONENTS
from meeplezoo.training.benchmark.runs import Run
from meeplezoo.training.benchmark.suite import TASKS

ALL: Final = "all"


class Score(TypedDict):
    name: str
    task: str
    score: float
    low: float
    high: float
    seeds: int
    games: int
    forfeits: int
    truncated: int
    partial: bool


class Share(TypedDict):
    name: str
    task: str
    opponent: str
    win_share: float
    low: float
    high: float
    games: int
    forfeits: int
    truncated: int


class Improvement(TypedDict):
    first: str
    second: str
    probability: float
    low: float
    high: float
    tasks: int


class Tables:
    """The names are in the order of their aggregates, with the partial ones last."""

    def __init__(self, size: str, runs: Sequence[Run]) -> None:
        self.size, self.runs = size, runs
        self.groups: dict[str, dict[str, list[Run]]] = {}
        for run in sorted(runs, key=lambda run: list(TASKS).index(run.task)):
            self.groups.setdefault(run.name, {}).setdefault(run.task, []).append(run)
        self.samples = {
            name: {task: _sample(group) for task, group in tasks.items()}
            for name, tasks in self.groups.items()
        }
        scores = {name: list(self._scores(name)) for name in self.groups}
        self.names = sorted(scores, key=lambda n: (-len(scores[n]), -scores[n][0]["score"]))
        self.labels = short_names(self.names)
        self.tasks = [task for task in TASKS if any(task in one for one in self.groups.values())]
        self.scores = [row for name in self.names for row in scores[name]]
        self.partial = any(row["partial"] for row in self.scores)
        self.shares = [row for name in self.names for row in self._shares(name)]
        self.improvements = list(self._improvements())
        self.responses = [
            {"name": run.name, "task": run.task, "agent": run.agent} | asdict(run.response)
            for run in runs
            if run.response
        ]

    def _scores(self, name: str) -> Iterator[Score]:
        groups, samples = self.groups[name], self.samples[name]
        intervals = {ALL: statistics.interquartile_mean(list(samples.values()))}
        intervals |= {task: statistics.mean_interval(one) for task, one in samples.items()}
        for task, interval in intervals.items():
            runs = groups.get(task) or [run for group in groups.values() for run in group]
            matches = [match for run in runs for match in run.matches.values()]
            score, low, high = (round(value, 2) + 0.0 for value in interval)
            yield Score(
                name=name,
                task=task,
                score=score,
                low=low,
                high=high,
                seeds=len(groups[runs[0].task]),
                games=sum(len(match.wins) for match in matches),
                forfeits=sum(match.forfeits for match in matches),
                truncated=sum(match.truncated for match in matches),
                partial=task == ALL and len(groups) < len(TASKS),
            )

    def _shares(self, name: str) -> Iterator[Share]:
        for task, runs in self.groups[name].items():
            shares = np.array([run.shares() for run in runs])
            for number, opponent in enumerate(OPPONENTS):
                matches = [run.matches[opponent] for run in runs]
                share, low, high = statistics.share_interval(shares[:, number])
                yield Share(
                    name=name,
                    task=task,
                    opponent=opponent,
                    win_share=round(share, 4),
                    low=round(low, 4),
                    high=round(high, 4),
                    games=sum(len(match.wins) for match in matches),
                    forfeits=sum(match.forfeits for match in matches),
                    truncated=sum(match.truncated for match in matches),
                )

    def _improvements(self) -> Iterator[Improvement]:
        for pair in itertools.combinations(self.names, 2):
            first, second = (self.samples[name] for name in pair)
            if tasks := [task for task in first if task in second]:
                sides = ([samples[task] for task in tasks] for samples in (first, second))
                value, low, high = (round(one, 4) for one in statistics.improvement(*sides))
                yield Improvement(
                    first=pair[0],
                    second=pair[1],
                    probability=value,
                    low=low,
                    high=high,
                    tasks=len(tasks),
                )


def _sample(runs: Sequence[Run]) -> statistics.Sample:
    task = TASKS[runs[0].task]
    share = statistics.mean_share(np.array([run.shares() for run in runs]), task.game_name)
    return statistics.as_score(share, task.random_share, task.expert_share)
