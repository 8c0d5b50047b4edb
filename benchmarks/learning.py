"""How fast a Hununga policy trains, and how soon it wins 90%. Evaluating is off the clock."""

import json
import sys
import tempfile
import time
from typing import Any

from sb3_contrib import MaskablePPO
from stable_baselines3.common.callbacks import BaseCallback

import meeplezoo as mz
from meeplezoo.agents.networks.sb3 import Sb3Logits

MOST_STEPS = 300_000


class Stopwatch(BaseCallback):
    """Runs until the policy is good enough, and for long enough to give a steady rate."""

    def __init__(self, least_steps: int, encoder: str) -> None:
        super().__init__()
        self.least_steps, self.seconds, self.steps = least_steps, 0.0, 0
        self.encoder = encoder
        self.seconds_to_win: float | None = None
        self.started: float | None = None

    def _on_rollout_start(self) -> None:
        if self.started is not None:
            self.seconds += time.perf_counter() - self.started
            self.steps = self.num_timesteps
            if self.seconds_to_win is None and self._win_share() >= 0.9:
                self.seconds_to_win = self.seconds
        self.started = time.perf_counter()

    def _on_step(self) -> bool:
        return self.seconds_to_win is None or self.steps < self.least_steps

    def _win_share(self) -> float:
        learner = mz.policy_agent(Sb3Logits(self.model.policy), self.encoder)
        entrants = {"learner": learner, "random": "random"}
        ratings = mz.tournament("hununga", entrants, games=400, seed=self.steps).ratings
        return next(row["win_share"] for row in ratings if row["name"] == "learner")


def measure(trainer: str, seed: int) -> dict[str, Any]:
    if trainer == "ours":
        stopwatch = Stopwatch(80_000, mz.training.TrainConfig.for_game("hununga").encoder)
        with tempfile.TemporaryDirectory() as folder:
            settings = {"steps": MOST_STEPS, "seed": seed, "evaluations": 0, "progress": False}
            mz.training.train("hununga", out=folder, callbacks=[stopwatch], **settings)
    else:
        stopwatch = Stopwatch(8_000, "flat")
        MaskablePPO("MlpPolicy", mz.gym_env("hununga"), seed=seed).learn(MOST_STEPS, stopwatch)
    return {"rate": stopwatch.steps / stopwatch.seconds, "seconds": stopwatch.seconds_to_win}


if __name__ == "__main__":
    print(json.dumps(measure(sys.argv[1], int(sys.argv[2]))))
