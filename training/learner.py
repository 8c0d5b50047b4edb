"""MaskablePPO on our VecEnv, and the export of what it learns."""

import contextlib
import random
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import cast

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import Logger, TensorBoardOutputFormat
from stable_baselines3.common.utils import LinearSchedule
from stable_baselines3.common.vec_env import VecMonitor
from torch.utils import tensorboard  # noqa: F401 (SB3 would report its absence only later)

from meeplezoo.agents.policy import policy_agent
from meeplezoo.agents.policy_file import save_policy
from meeplezoo.agents.sb3 import MODEL_FORMAT, STAMP_ATTRIBUTE
from meeplezoo.envs.core.files import atomic_write
from meeplezoo.envs.core.game import Game
from meeplezoo.envs.core.players import Agent
from meeplezoo.envs.core.randomness import derive_seed
from meeplezoo.envs.core.stamp import stamp
from meeplezoo.training.display import progress_meter
from meeplezoo.training.settings import TrainConfig
from meeplezoo.training.torch_policy import RowPolicy
from meeplezoo.training.vec_env import SelfPlayVecEnv


def learn(
    game: Game, config: TrainConfig, opponent: Agent | None, folder: Path, progress: bool
) -> Path:
    """Train, against the policy itself if there is no `opponent`, and fill the run's folder."""
    logger = Logger(str(folder), [TensorBoardOutputFormat(str(folder / "tensorboard"))])
    silence = contextlib.nullcontext(lambda done, remark: None)
    meter = progress_meter(config.total_steps, "steps") if progress else silence
    with _global_generators_kept(), contextlib.closing(logger), meter as report:
        model = _new_model(game, config, opponent)
        model.set_logger(logger)
        try:
            model.learn(config.total_steps, _Progress(report))
        finally:
            if model.num_timesteps:
                _save(model, game, config, folder)
    return folder / "policy.npz"


def _new_model(game: Game, config: TrainConfig, opponent: Agent | None) -> MaskablePPO:
    env = SelfPlayVecEnv(game, config.num_envs, encoder=config.encoder, reward=config.reward)
    encoder = game._encoders[config.encoder]
    model = MaskablePPO(
        RowPolicy,
        VecMonitor(env),
        learning_rate=LinearSchedule(config.learning_rate, config.learning_rate / 10, 1.0),
        n_steps=config.rollout_steps,
        batch_size=config.batch_size,
        n_epochs=config.epochs,
        gamma=config.gamma,
        gae_lambda=config.gae_lambda,
        clip_range=config.clip_range,
        ent_coef=config.entropy_bonus,
        policy_kwargs={
            "hidden": config.hidden,
            "row_hidden": config.row_hidden,
            "context": encoder.context,
            "rows": [tuple(table) for table in encoder.action_rows()],
        },
        seed=derive_seed(config.seed, 1) % 2**32,
        device="cpu",
    )
    itself = policy_agent(_policy_of(model).play, config.encoder)
    env.opponent = itself if opponent is None else opponent
    setattr(model, STAMP_ATTRIBUTE, stamp(game, MODEL_FORMAT))
    return model


def _policy_of(model: MaskablePPO) -> RowPolicy:
    return cast(RowPolicy, model.policy)


def _save(model: MaskablePPO, game: Game, config: TrainConfig, folder: Path) -> None:
    with atomic_write(folder / "model.zip") as file:
        model.save(file)  # type: ignore[arg-type]
    save_policy(folder / "policy.npz", game, config.encoder, _policy_of(model).exported_weights())


class _Progress(BaseCallback):
    def __init__(self, report: Callable[[int, str], None]) -> None:
        super().__init__()
        self._report = report

    def _on_training_start(self) -> None:
        self._started = time.perf_counter()

    def _on_step(self) -> bool:
        return True

    def _on_rollout_end(self) -> None:
        rate = self.num_timesteps / (time.perf_counter() - self._started)
        self._report(self.num_timesteps, f"{rate:,.0f} a second")


@contextlib.contextmanager
def _global_generators_kept() -> Iterator[None]:
    """SB3 seeds and draws from the global generators; the caller gets them back as they were."""
    python_state, numpy_state = random.getstate(), np.random.get_state()  # noqa: NPY002
    try:
        with torch.random.fork_rng(devices=[]):
            yield
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)  # noqa: NPY002
