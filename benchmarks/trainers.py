"""Times both trainers with their defaults, and rewrites the figures of docs/selfplay.md.

Finished runs are kept in build/trainers, so it goes on where it stopped.
"""

import argparse
import csv
import json
import subprocess
import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import meeplezoo as mz
from meeplezoo.envs.storage.files import write_chunks
from meeplezoo.training.reporting import charts
from meeplezoo.training.runs.evaluation import Evaluator

import perfect_pig
from pages import rewrite, table

HERE = Path(__file__).parent
DOCS, RUNS = HERE.parent / "docs", HERE.parent / "build" / "trainers"
GAMES = ("hununga", "viginti", "covenstead", "wiraqocha")
SEEDS = (0, 1, 2)
MATCH_SEED = 2027
EVALUATIONS = 10


class Run(NamedTuple):
    game: str
    algorithm: str
    seconds: int  # or 0 for Pig, whose budget is in steps
    seed: int
    device: str = "cpu"

    @property
    def folder(self) -> Path:
        gpu = "-gpu" * (self.device != "cpu")
        return RUNS / f"{self.game}-{self.algorithm}-{self.seconds}s-{self.seed}{gpu}"

    @property
    def policy(self) -> Path:
        return self.folder / "policy.npz"

    def train(self) -> None:
        if (self.folder / "memory.json").exists():
            return
        settings: dict[str, Any] = {"algorithm": self.algorithm, "seed": self.seed}
        settings |= {"device": self.device, "evaluations": EVALUATIONS}
        if self.device != "cpu":  # whose curve is not drawn
            settings["evaluations"] = 1
        if self.game == "pig":
            settings |= {"steps": 20_000_000, "goal": perfect_pig.GOAL, "evaluations": 1}
        else:
            settings |= {"seconds": self.seconds}
            settings |= {"evaluate_against": "heuristic", "evaluation_games": 400}
        print(f"Training {self.folder.name}...", file=sys.stderr)
        script = [sys.executable, HERE / "timed_run.py"]
        command = [*script, self.game, self.folder, json.dumps(settings)]
        peaks = subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout
        write_chunks(self.folder / "memory.json", [peaks])

    def curve(self, column: str) -> np.ndarray:
        with (self.folder / "curve.csv").open() as file:
            return np.array([float(row[column]) for row in csv.DictReader(file)])

    def rate(self) -> float:
        return float(self.curve("steps")[-1] / self.curve("seconds")[-1])

    def megabytes(self, part: float) -> float:
        """The most memory that the process had held after this part of its life."""
        peaks = json.loads((self.folder / "memory.json").read_text())
        return float(peaks[round(part * (len(peaks) - 1))])


def seeds(game: str, algorithm: str, seconds: int, device: str = "cpu") -> list[Run]:
    return [Run(game, algorithm, seconds, seed, device) for seed in SEEDS]


def shares(runs: Sequence[Run], opponents: Sequence[Any], games: int) -> str:
    """The mean over the seeds, and each seed's own."""
    options = {"goal": perfect_pig.GOAL} if runs[0].game == "pig" else {}
    game, each = mz.load_game(runs[0].game, **options), []
    for run, opponent in zip(runs, opponents, strict=True):
        match = Evaluator([game], mz.training.TrainConfig(), [opponent], games)
        points = match.measure(mz.load_agent(run.policy, game), 0, 0, MATCH_SEED + run.seed)
        each.append(next(points)["win_share"])
    return f"{np.mean(each):.1%} ({', '.join(f'{100 * share:.1f}' for share in each)})"


def rate(runs: Sequence[Run]) -> str:
    return f"{round(np.mean([run.rate() for run in runs]), -2):,.0f}"


def strength() -> Iterator[list[str]]:
    for game in GAMES:
        theirs = [run.policy for run in seeds(game, "ppo", 300)]
        share = shares(seeds(game, "selfplay", 60), theirs, 2000)
        yield [f"{game}, 1 minute", '`"ppo"` after 5 minutes', "2,000", share]
    share = shares(seeds("hununga", "selfplay", 300), ["ppo"] * len(SEEDS), 4000)
    yield ["hununga, 5 minutes", "the shipped agent `ppo`", "4,000", share]
    share = shares(seeds("pig", "selfplay", 0), [perfect_pig.perfect_agent()] * len(SEEDS), 50_000)
    yield ["Pig to 100, 20 million steps", "perfect play", "50,000", share]


def costs() -> Iterator[list[str]]:
    for algorithm, seconds in (("ppo", 300), ("selfplay", 60)):
        rates = (rate(seeds(game, algorithm, seconds)) for game in GAMES)
        yield [f'Steps a second, `"{algorithm}"`', *rates]
    for when, part in (("halfway", 0.5), ("at the end", 1)):
        most = (max(run.megabytes(part) for run in seeds(game, "selfplay", 60)) for game in GAMES)
        yield [f'Peak memory of `"selfplay"` {when}, MB', *(f"{one:,.0f}" for one in most)]


def draw(game: str) -> str:
    """Each line is the mean over the seeds, and its band runs from the least to the greatest."""
    lines = {}
    for algorithm, seconds in (("selfplay", 60), ("ppo", 300), ("selfplay", 300)):
        if (runs := seeds(game, algorithm, seconds))[0].folder.exists():
            times = np.linspace(0, seconds, EVALUATIONS + 1)[1:]
            wins = np.array([run.curve("win_share") for run in runs])
            points = zip(times, wins.mean(axis=0), wins.min(axis=0), wins.max(axis=0), strict=True)
            lines[f"{algorithm}, seconds={seconds}"] = list(points)
    title = f"{game.capitalize()}: share of wins against heuristic"
    picture = charts.curves(title, "seconds of training on one core", lines)
    write_chunks(DOCS / "pictures" / f"training-{game}.svg", [picture.encode()])
    return f"![{game.capitalize()}, strength against time](pictures/training-{game}.svg)\n"


def on_a_gpu(device: str) -> None:
    runs = seeds("hununga", "selfplay", 30, device)
    for run in runs:
        run.train()
    row = ["hununga, 30 seconds", rate(runs), shares(runs, ["ppo"] * len(SEEDS), 4000)]
    headings = '`"selfplay"`|Steps a second|Share of wins against `ppo`, in 4,000 games a seed'
    rewrite(DOCS / "gpu.md", "bench-gpu, for training,", text := table("Training", headings, [row]))
    print(text)


def on_the_cpu(workers: int) -> None:
    runs = [run for game in GAMES for run in seeds(game, "ppo", 300)]
    runs += seeds("hununga", "selfplay", 300) + seeds("pig", "selfplay", 0)
    runs += [run for game in GAMES for run in seeds(game, "selfplay", 60)]
    with ThreadPoolExecutor(workers) as threads:
        list(threads.map(Run.train, runs))
    tables = [
        "".join(map(draw, GAMES)),
        table(
            "Strength", '`"selfplay"` on one core|Against|Games a seed|Share of wins', strength()
        ),
        table("Speed and memory", "|" + "|".join(GAMES), costs()),
    ]
    rewrite(DOCS / "selfplay.md", "bench-training", "\n".join(tables))
    print(*tables, sep="\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workers", type=int, default=2, help="runs at once, each on one core")
    parser.add_argument("--device", default="cpu", help="with cuda, only Hununga is measured")
    given = parser.parse_args()
    if given.device == "cpu":
        on_the_cpu(given.workers)
    else:
        on_a_gpu(given.device)
