"""Scores our agents, and rewrites the leaderboard of docs/benchmark.md.

Finished games are kept in build/leaderboard, so it goes on where it stopped.
"""

import argparse
import textwrap
from pathlib import Path

import meeplezoo as mz
from meeplezoo.agents.networks.policy_file import save_policy
from meeplezoo.training.benchmark.suite import GAMES
from meeplezoo.training.runs.checkpoints import load_checkpoint

from pages import rewrite

ROOT = Path(__file__).parent.parent
KEPT = ROOT / "build" / "leaderboard"
AGENTS = {
    "random": "random",
    "expert": "expert",
    "heuristic": "heuristic",
    "ppo": "ppo",
    "its network": "expert:simulations=0",  # not the suite's frozen "expert network"
    "mcts": "mcts",
}

CHECKPOINTS, CHECKPOINT_STEPS = 5, 2_500_000


def scored(workers: int) -> mz.BenchmarkResult:
    folders = []
    for name, spec in AGENTS.items():
        for game in GAMES:
            folders.append(KEPT / f"{name.replace(' ', '-')}-{game}")
            mz.benchmark({name: spec}, games=game, out=folders[-1], workers=workers)
    return mz.training.load_benchmark(*folders)


def agreement(result: mz.BenchmarkResult) -> str:
    """Several of these agents are also opponents, so the benchmark holds their direct matches."""
    scores = {(row["name"], row["task"]): row["score"] for row in result.scores}
    agreed = [
        (row["win_share"] > 0.5) == (scores[row["name"], task] > scores[row["opponent"], task])
        for row in result.shares
        if (task := row["task"]).endswith("-2") and row["name"] != row["opponent"]
        if (row["opponent"], task) in scores and not row["low"] <= 0.5 <= row["high"]
    ]
    return (
        f"In the tasks for two players, {len(agreed)} direct matches between these agents have a "
        f"clear winner. It has the higher score in {sum(agreed)} of them."
    )


def climb() -> str:
    game, folder = mz.load_game("hununga"), KEPT / "run"
    settings = {"steps": CHECKPOINT_STEPS, "snapshots": CHECKPOINTS, "evaluations": 0}
    mz.training.train(game, out=folder, algorithm="selfplay", resume=True, **settings)
    scores = []
    for number, snapshot in enumerate(load_checkpoint(folder / "checkpoint.pt", game).league):
        weights = {name: one.numpy() for name, one in snapshot.items() if "value." not in name}
        save_policy(path := folder / f"{number}.npz", game, "tactical", weights)
        scores.append(f"{mz.benchmark(path, games='hununga').scores[0]['score']:z.0f}")
    return (
        f"One self-play run of Hununga, from its start and after each "
        f"{CHECKPOINT_STEPS // CHECKPOINTS:,} steps, scores {', '.join(scores)}."
    )


def write(result: mz.BenchmarkResult) -> None:
    checks = textwrap.fill(f"{agreement(result)} {climb()}", 100)
    print(text := f"{result.markdown()}\n{checks}\n")
    rewrite(ROOT / "docs" / "benchmark.md", "leaderboard", text)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workers", type=int, default=2)
    write(scored(parser.parse_args().workers))
