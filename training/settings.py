"""What a training run can be told."""

import dataclasses
import math
import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from meeplezoo.envs.core.errors import check_choice, check_whole, quoted
from meeplezoo.envs.core.slot import REWARDS


@dataclass(frozen=True, kw_only=True)
class TrainConfig:
    """Each field is a keyword of `train`. A game may have its own defaults: GAME_DEFAULTS."""

    steps: int = 1_000_000
    """The learner's decisions, rounded up to whole rollouts."""
    seed: int = 0
    opponent: str = "self"
    """Who holds the other seats: "self", the policy as it is now, or a name for `load_agent`."""
    reward: str = "outcome"
    """Or "score", which pays at every change in the scores."""
    encoder: str = "flat"
    hidden: tuple[int, ...] = (128, 128)
    """The widths of the trunk's layers."""
    row_hidden: tuple[int, ...] = (32,)
    """The widths of the layers that score an action from its row, where the encoding has rows."""
    num_envs: int = 256
    rollout_steps: int = 16
    """Decisions in each environment between two updates."""
    batch_size: int = 512
    epochs: int = 3
    learning_rate: float = 2e-3
    """At the start. It falls in a straight line to a tenth of that."""
    gamma: float = 0.99
    gae_lambda: float = 0.9
    clip_range: float = 0.2
    entropy_bonus: float = 0.003

    def __post_init__(self) -> None:
        for name, (low, high) in _WHOLE.items():
            self._set(name, check_whole(name, getattr(self, name), low, high))
        for name in _FRACTIONS:
            value = getattr(self, name)
            if (
                isinstance(value, bool)
                or not isinstance(value, int | float | np.floating)
                or not 0 <= value <= 1
            ):
                raise ValueError(f"{name} must be a number from 0 to 1, not {quoted(value)}")
            self._set(name, float(value))
        if isinstance(self.opponent, os.PathLike):
            self._set("opponent", os.fspath(self.opponent))
        for name in ("opponent", "encoder"):
            if not isinstance(getattr(self, name), str):
                raise ValueError(f"{name} must be a name, not {quoted(getattr(self, name))}")
        check_choice("reward", self.reward, REWARDS)
        for name in ("hidden", "row_hidden"):
            widths = getattr(self, name)
            if not isinstance(widths, list | tuple) or not 1 <= len(widths) <= 16:
                raise ValueError(f"{name} must be a list of 1 to 16 widths, not {quoted(widths)}")
            self._set(name, tuple(check_whole(f"a width in {name}", n, 1, 4096) for n in widths))
        if self.rollout_size < 2 or self.rollout_size % self.batch_size == 1:
            raise ValueError(
                f"num_envs * rollout_steps = {self.rollout_size} leaves a batch of one decision, "
                "whose advantage cannot be normalised"
            )

    def _set(self, name: str, value: object) -> None:
        object.__setattr__(self, name, value)

    @property
    def rollout_size(self) -> int:
        return self.num_envs * self.rollout_steps

    @property
    def total_steps(self) -> int:
        return math.ceil(self.steps / self.rollout_size) * self.rollout_size


_WHOLE: Mapping[str, tuple[int, int | None]] = {
    "steps": (1, 10**12),
    "seed": (0, None),
    "num_envs": (1, 100_000),
    "rollout_steps": (1, 100_000),
    "batch_size": (2, 10**7),
    "epochs": (1, 100),
}
_FRACTIONS = ("learning_rate", "gamma", "gae_lambda", "clip_range", "entropy_bonus")

SETTINGS = tuple(field.name for field in dataclasses.fields(TrainConfig))

# Long games pay too seldom by their outcome alone, so these learn from the scores.
GAME_DEFAULTS: Mapping[str, Mapping[str, Any]] = {
    "covenstead": {"reward": "score", "hidden": (64, 64), "gae_lambda": 0.8},
    "viginti": {"reward": "score", "hidden": (64, 64), "gamma": 0.95, "gae_lambda": 0.8},
    "wiraqocha": {"reward": "score", "hidden": (128, 64), "entropy_bonus": 0.01},
}
