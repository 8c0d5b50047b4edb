"""`meeplezoo demo`."""

import tempfile
from typing import Any

from rich.console import Console

from meeplezoo import training
from meeplezoo.cli.arguments import Seed
from meeplezoo.envs.kit.errors import MissingExtraError

_DEMO_STEPS = 1_500_000


def demo(*, seed: Seed = 0) -> None:
    """Train a Hununga policy, and rank it against the heuristic and random play."""
    entrants: dict[str, Any] = {"heuristic": "heuristic", "random": "random"}
    with tempfile.TemporaryDirectory() as folder:
        print(f"Training a Hununga policy by self-play for {_DEMO_STEPS:,} steps.", flush=True)
        try:
            policy = training.train(
                "hununga", out=folder, algorithm="selfplay", steps=_DEMO_STEPS, seed=seed
            )
            entrants = {"just trained": policy, **entrants}
        except MissingExtraError as error:
            print(f"Skipped: {error}")
        print(f"Playing a tournament: {', '.join(entrants)}.", flush=True)
        Console().print(training.tournament("hununga", entrants, games=3000, seed=seed))
