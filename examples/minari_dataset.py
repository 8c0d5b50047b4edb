"""Writes a tournament as a Minari dataset in a temporary folder, and loads it with Minari."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import minari

import meeplezoo as mz

with tempfile.TemporaryDirectory() as folder:
    os.environ["MINARI_DATASETS_PATH"] = str(Path(folder) / "minari")
    results = Path(folder) / "results"
    mz.tournament("viginti", ["heuristic", "random"], games=20, out=results)
    command = ["dataset", results, "--agent", "heuristic", "--minari", "viginti/heuristic-v0"]
    subprocess.run([sys.executable, "-m", "meeplezoo", *command], check=True)

    dataset = minari.load_dataset("viginti/heuristic-v0")
    wins = sum(episode.rewards.sum() > 0 for episode in dataset)
    print(f"{dataset.total_episodes} episodes of {dataset.total_steps} steps in all, {wins} won.")
