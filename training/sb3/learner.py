"""The course of a training run: rollouts and updates, and between them all that keeps track."""

import contextlib
import copy
import dataclasses
import math
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import Logger, TensorBoardOutputFormat
from torch.utils import tensorboard  # noqa: F401 (SB3 would report its absence only later)

from meeplezoo.agents.networks.policy import policy_agent
from meeplezoo.agents.networks.policy_file import save_policy
from meeplezoo.agents.networks.sb3 import MODEL_FORMAT, STAMP_ATTRIBUTE
from meeplezoo.envs.core.game import Game
from meeplezoo.envs.core.stamp import stamp
from meeplezoo.envs.kit.errors import quoted
from meeplezoo.envs.kit.randomness import derive_seed
from meeplezoo.envs.storage.files import atomic_write, side_file
from meeplezoo.training.reporting.display import printable, progress_meter
from meeplezoo.training.runs.checkpoints import Checkpoint, load_checkpoint, save_checkpoint
from meeplezoo.training.runs.curve import write_curve
from meeplezoo.training.runs.evaluation import Evaluator
from meeplezoo.training.runs.run_folder import CHECKPOINT
from meeplezoo.training.runs.settings import TrainConfig, total_steps
from meeplezoo.training.sb3.export import exported_weights, frozen
from meeplezoo.training.sb3.isolation import CallersCallbacks, GlobalGenerators, torch_threads
from meeplezoo.training.sb3.league import LeagueVecEnv
from meeplezoo.training.sb3.policy import RowPolicy, snapshot_of
from meeplezoo.training.sb3.ppo import LeaguePPO, check_device, first_seed


class Learner(BaseCallback):
    """Making one checks the whole set-up, and writes nothing."""

    model: LeaguePPO

    def __init__(
        self, games: Sequence[Game], config: TrainConfig, callbacks: Sequence[Any]
    ) -> None:
        super().__init__()
        self._game, self._config = games[0], config
        self._generators = GlobalGenerators(device := check_device(config.device))
        self._callbacks = CallersCallbacks(callbacks, self._generators)
        self._league, self._evaluator = LeagueVecEnv(games, config), Evaluator(games, config)
        with self._generators.borrowed(), torch_threads(config.threads):
            self._generators.seed(first_seed(config))
            self.model = LeaguePPO(self._game, self._league, config, device)
        label = config.encoder if isinstance(config.encoder, str) else None
        setattr(self.model, STAMP_ATTRIBUTE, stamp(self._game, MODEL_FORMAT) | {"encoder": label})
        self._exports = isinstance(self.model.policy, RowPolicy)
        first = snapshot_of(self.model.policy)
        self._state = Checkpoint(policy=first, league=(first,))

    def run(self, folder: Path, progress: bool) -> Path:
        """Go on from the folder's checkpoint, if it has one. Gives the best policy's path."""
        self._folder, model, total = folder, self.model, total_steps(self._config)
        logger = Logger(str(folder), [TensorBoardOutputFormat(str(folder / "tensorboard"))])
        with (
            self._generators.borrowed(),
            torch_threads(self._config.threads),
            contextlib.closing(logger),
            progress_meter(total, "steps", 0 if progress else math.inf) as self._report,
        ):
            model.set_logger(logger)
            if (folder / CHECKPOINT).exists():
                self._restore(load_checkpoint(folder / CHECKPOINT, self._game))
            self._resumed, self._began = self._state, time.perf_counter()
            self._saved_at = self._began
            self._begin_rollout()
            try:
                model.learn(
                    total - model.num_timesteps, [self, self._callbacks], reset_num_timesteps=False
                )
            finally:
                if self._state.steps:
                    self._save()
        if not self._state.steps:
            raise ValueError("a callback stopped the run before its first update")
        return folder / ("policy.npz" if self._exports else "model.zip")

    def _restore(self, state: Checkpoint) -> None:
        try:
            games = [{key: part.numpy() for key, part in one.items()} for one in state.games]
            observations = self._league.restore(games)
            self.model.resume(state.steps, state.policy, state.optimizer, observations)
        except (RuntimeError, ValueError, KeyError, IndexError) as error:
            raise ValueError(f"the checkpoint does not fit this run: {quoted(error)}") from error
        self._state = state

    def _on_step(self) -> bool:
        return True

    def _on_rollout_start(self) -> None:
        self._record_update()
        if time.perf_counter() - self._saved_at >= self._config.checkpoint_seconds:
            self._save(is_last=False)
        self._begin_rollout()

    def _on_training_end(self) -> None:
        if self.model.rollout_buffer.full:  # or else a callback has stopped it in mid-rollout
            self._record_update()

    def _begin_rollout(self) -> None:
        state, seed = self._state, derive_seed(self._config.seed, 3, self._state.steps)
        self._generators.seed(seed)
        self._league.imitating = state.steps < self._config.imitation_steps
        self._league.begin_rollout(self.model, state.policy, state.league, seed)

    def _record_update(self) -> None:
        """Note the run as it is after an update, all at once, so that Ctrl-C never splits it."""
        before, steps, config = self._state, self.model.num_timesteps, self._config
        if steps == before.steps:
            return

        total = total_steps(config)

        def due(times: int) -> bool:
            return steps * times // total > before.steps * times // total

        policy, spent = snapshot_of(self.model.policy), time.perf_counter() - self._began
        if not all(values.isfinite().all() for values in policy.values()):
            raise ValueError(f"the policy diverged by step {steps:,}: lower the learning_rate")
        league = (*before.league, policy) if due(config.snapshots) else before.league
        state = dataclasses.replace(
            before,
            steps=steps,
            seconds=self._resumed.seconds + spent,
            policy=policy,
            optimizer=copy.deepcopy(self.model.policy.optimizer.state_dict()),
            league=league[-config.league_size :],
            games=[
                {key: torch.from_numpy(part) for key, part in batch.items()}
                for batch in self._league.saved()
            ],
        )
        self._state = self._evaluated(state) if due(config.evaluations) else state
        remark = f"{(steps - self._resumed.steps) / spent:,.0f} a second"
        if self._state.curve:
            last = next(
                p for p in self._state.curve if p["steps"] == self._state.curve[-1]["steps"]
            )
            remark += f", wins {last['win_share']:.0%} against {printable(last['opponent'])}"
        self._report(steps, remark)

    def _evaluated(self, state: Checkpoint) -> Checkpoint:
        agent = policy_agent(frozen(self.model, state.policy), self._config.encoder, seed=0)
        points = tuple(self._evaluator.measure(agent, state.steps, state.seconds))
        for point in points:
            self.logger.record(f"wins/{point['opponent']}/{point['players']}", point["win_share"])
        self.logger.dump(state.steps)
        share = sum(point["win_share"] for point in points) / len(points)
        if share >= state.best_share:
            state = dataclasses.replace(state, best=state.policy, best_share=share)
        return dataclasses.replace(state, curve=state.curve + points)

    def _save(self, is_last: bool = True) -> None:
        state, folder = self._state, self._folder
        # Until the end the policies are side files, since the next save writes them again.
        exporting = contextlib.nullcontext if is_last else side_file
        if state.steps:
            save_checkpoint(folder / CHECKPOINT, self._game, state)
            if state.curve:
                write_curve(folder, f"{self._game.id}: share of wins", state.curve)
            best = state.best or state.policy
            if self._exports:
                for name, snapshot in (("policy.npz", best), ("last.npz", state.policy)):
                    weights = exported_weights(self.model, snapshot)
                    with exporting():
                        save_policy(folder / name, self._game, self._config.encoder, weights)
            self.model.policy.load_state_dict(best)
            with exporting(), atomic_write(folder / "model.zip") as file:
                self.model.save(file, exclude=["_last_obs"])  # type: ignore[arg-type]
            self.model.policy.load_state_dict(state.policy)
        self._saved_at = time.perf_counter()
