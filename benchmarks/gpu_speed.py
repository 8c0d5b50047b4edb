"""Measures us and Pgx on one GPU, and rewrites the figures of docs/gpu.md."""

import functools
import os
import sys
import textwrap
import timeit
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
import torch

import meeplezoo as mz
from meeplezoo.envs.core.devices import check_device

import workloads
from pages import rewrite, spread, table
from report import GAMES
from workloads import best_size, run_for

PEERS = {"connect_four": "connect_four", "backgammon": "backgammon"}
PEERS |= zip(GAMES, ("backgammon", "backgammon", "go_9x9", "go_9x9"), strict=True)
GPU_SIZES = (4096, 16_384, 65_536, 262_144)
CPU_SIZES = (64, 256, 1024)
ROUNDS, SECONDS = 5, 0.5


def at_its_best(make: Callable[[int], workloads.Task], sizes: Iterable[int]) -> tuple[int, list]:
    """Only one batch is held at a time, since the largest take much of a card's memory."""
    size = best_size(make, sizes, SECONDS)
    task = make(size)
    run_for(task, 2 * SECONDS)
    rates = [run_for(task, SECONDS)[0] for _ in range(ROUNDS)]
    print(f"{size:,} games: {spread(rates)} decisions a second", file=sys.stderr)
    del task
    torch.cuda.empty_cache()
    return size, rates


def write_bandwidth() -> float:
    memory = torch.ones(1 << 30, dtype=torch.int32, device="cuda")

    def fill() -> None:
        memory.zero_()
        torch.cuda.synchronize()

    return memory.nbytes / float(np.median(timeit.repeat(fill, number=1, repeat=9)))


def main() -> None:
    try:
        check_device("cuda")
    except (ValueError, ImportError) as error:
        sys.exit(str(error))
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"  # or JAX takes most of the card
    import jax

    if jax.default_backend() != "gpu":
        sys.exit("JAX has not found the GPU, so Pgx would be measured on the CPU")
    bandwidth = write_bandwidth()
    ours = {n: at_its_best(functools.partial(workloads.gpu_batch, n), GPU_SIZES) for n in PEERS}
    one_core = {n: at_its_best(functools.partial(workloads.batch, n), CPU_SIZES) for n in PEERS}
    peers = {
        peer: at_its_best(functools.partial(workloads.pgx_batch, peer), GPU_SIZES)
        for peer in dict.fromkeys(PEERS.values())
    }
    rows = [
        [f"Pgx {peer}", f"{size:,}", spread(rates), "", "", ""]
        for peer, (size, rates) in peers.items()
    ]
    for name, (size, rates) in ours.items():
        game, rate = mz.load_game(name), np.median(rates)
        written = 4 * game.observation_space.shape[0] + game.num_actions
        peer, cpu = (np.median(other[1]) for other in (peers[PEERS[name]], one_core[name]))
        ratios = f"{rate / peer:.2f} ({PEERS[name]})", f"{rate / cpu:.1f}"
        rows.append(
            [name, f"{size:,}", spread(rates), *ratios, f"{rate * written / bandwidth:.0%}"]
        )
    model = torch.cuda.get_device_name()
    card = f"Measured on {model}, which fills {bandwidth / 1e9:,.0f} GB of its memory a second."
    headings = "Work|Games|Decisions a second|Times Pgx|Times one core|Share of bandwidth"
    text = f"{textwrap.fill(card, 100)}\n\n{table('Speed', headings, rows)}"
    rewrite(Path(__file__).parents[1] / "docs" / "gpu.md", "bench-gpu", text)
    print(text)


if __name__ == "__main__":
    main()
