"""All that a run does between two updates: its budget, snapshots, evaluations and files."""

import contextlib
import dataclasses
import math
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from fractions import Fraction
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import torch
from torch import nn
from torch.utils.tensorboard import SummaryWriter

from meeplezoo.agents.files import agent_for
from meeplezoo.agents.networks.network import Weights
from meeplezoo.agents.networks.policy import Policy
from meeplezoo.agents.networks.policy_file import differences, save_policy
from meeplezoo.agents.networks.values import ValueNetwork
from meeplezoo.envs.core.agent import Agent
from meeplezoo.envs.kit.errors import quoted
from meeplezoo.envs.kit.layout import Array
from meeplezoo.envs.kit.randomness import derive_seed
from meeplezoo.envs.rendering.names import printable
from meeplezoo.envs.storage.files import side_file
from meeplezoo.training.reporting.display import progress_meter
from meeplezoo.training.reporting.shares import payoff_text
from meeplezoo.training.runs.checkpoints import Checkpoint, Snapshot, plain_copy, save_checkpoint
from meeplezoo.training.runs.curve import Point, result_of, write_curve
from meeplezoo.training.runs.evaluation import (
    curve_evaluator,
    final_evaluator,
    measure_exploitability,
)
from meeplezoo.training.runs.request import Request
from meeplezoo.training.runs.run_folder import CHECKPOINT
from meeplezoo.training.runs.settings import total_steps
from meeplezoo.training.runs.torch_tools import GlobalGenerators, snapshot_of

SavedGames = Sequence[Mapping[str, Array]]


class Trainer(Protocol):
    """What the tracker asks of either algorithm."""

    def frozen(self, snapshot: Snapshot) -> Policy | ValueNetwork:
        """What the network would play with these weights."""

    def exported(self, snapshot: Snapshot) -> Weights | None:
        """The arrays of a policy's file, or None if the network has no such form."""

    def save_model(self, path: Path, snapshot: Snapshot) -> None:
        """Write the model as a file of the algorithm's own, if it has one."""

    def restore(self, run: Checkpoint, games: SavedGames) -> None:
        """Go on from a checkpoint."""


class Tracker:
    """Making one checks the evaluations' opponents. It writes only within `keeping`."""

    def __init__(
        self, request: Request, trainer: Trainer, network: nn.Module, generators: GlobalGenerators
    ) -> None:
        self._request, self._games, self._config = request, request.games, request.config
        self._trainer, self._network, self._generators = trainer, network, generators
        self._evaluator = curve_evaluator(request.games, request.held_out, request.config)
        self._final_evaluator = final_evaluator(request.games, request.config)
        self._trained_for = differences(request.games)
        first = snapshot_of(network)
        self.run = Checkpoint(policy=first, league=(first,))
        self.is_stopped = False
        """By `on_update` or `on_evaluation`."""
        self._folder: Path | None = None
        self._updated_at: float | None = None

    @property
    def progress(self) -> float:
        """How much of the budget is spent, from 0 to 1."""
        return float(self._spent(self.run))

    @property
    def goes_on(self) -> bool:
        return self.progress < 1 and not self.is_stopped

    @property
    def rollout_seed(self) -> int:
        """For all that the next rollout and update draw, so that a resumed run draws the same."""
        return derive_seed(self._config.seed, 3, self.run.steps)

    def seconds(self) -> float:
        """The time spent so far. The first update is free, since it waits for the compiler."""
        if self._updated_at is None:
            return self.run.seconds
        return self.run.seconds + time.perf_counter() - self._updated_at

    def resume(self, run: Checkpoint) -> None:
        try:
            games = [{key: part.numpy() for key, part in batch.items()} for batch in run.games]
            self._trainer.restore(run, games)
        except (RuntimeError, ValueError, KeyError, IndexError) as error:
            raise ValueError(f"the checkpoint does not fit this run: {quoted(error)}") from error
        self.run = run

    @contextlib.contextmanager
    def keeping(self, writer: SummaryWriter) -> Iterator[None]:
        """Evaluate and save the run as it goes, and save it however it ends."""
        folder, progress = self._request.folder, self._request.progress
        self._folder, self._writer, self._saved_at = folder, writer, time.perf_counter()
        config, self._resumed = self._config, self.run
        budget = (
            (math.ceil(config.seconds), "seconds")
            if config.seconds
            else (total_steps(config), "steps")
        )
        with progress_meter(*budget, 0 if progress else math.inf) as report:
            self._report: Callable[[str], None] = lambda remark: report(
                int(self._spent(self.run) * budget[0]), remark
            )
            try:
                yield
            finally:
                self._save(folder)
        if self.progress == 1 and self._final_evaluator:
            best = self._agent(self.run.best or self.run.policy)
            sentences = measure_exploitability(
                folder, self._games[0], self._final_evaluator, config.seed, best, self.run
            )
            if progress:
                print(*sentences, sep="\n", file=sys.stderr)

    def record_update(
        self,
        steps: int,
        seconds: float,
        states: Mapping[str, Any],
        games: SavedGames,
        metrics: Mapping[str, float],
    ) -> None:
        """Note the run as it is after an update, all at once, so that Ctrl-C never splits it.

        `states` are those of the optimiser, and of whatever else the algorithm keeps.
        """
        before, config, policy = self.run, self._config, snapshot_of(self._network)
        self._updated_at = time.perf_counter()
        if any(_has_diverged(values, before.policy.get(name)) for name, values in policy.items()):
            raise ValueError(f"the policy diverged by step {steps:,}: lower the learning_rate")
        run = dataclasses.replace(
            before,
            steps=steps,
            seconds=seconds,
            policy=policy,
            kept={name: plain_copy(name, state) for name, state in states.items()},
            games=[{key: torch.from_numpy(part) for key, part in one.items()} for one in games],
        )

        def due(times: int) -> bool:
            return int(self._spent(run) * times) > int(self._spent(before) * times)

        if due(config.snapshots):
            run = dataclasses.replace(run, league=(*run.league, policy)[-config.league_size :])
        if self._folder is None:
            self.run = run
            return
        self.run = self._evaluated(run) if due(config.evaluations) else run
        self._report(self._remark())
        rows = self.run.curve[len(run.curve) :]
        if keeps_policy := bool(rows) and config.keep_policies:
            self._keep_policy(self._folder / "policies")
        is_time = time.perf_counter() - self._saved_at >= config.checkpoint_seconds
        if self.progress < 1 and (is_time or keeps_policy):  # so the curve has every kept policy
            self._save(self._folder, is_last=False)
        self._tell_watchers(metrics, rows)

    def log(self, scalars: Mapping[str, Any], steps: int) -> None:
        """For TensorBoard."""
        for name, value in scalars.items() if self._folder else ():
            self._writer.add_scalar(name, float(value), steps)

    @contextlib.contextmanager
    def _off_the_clock(self) -> Iterator[None]:
        began = time.perf_counter()
        yield
        assert self._updated_at is not None
        self._updated_at += time.perf_counter() - began

    def _tell_watchers(self, metrics: Mapping[str, float], rows: Sequence[Point]) -> None:
        request, run, answers = self._request, self.run, []
        if not request.on_update and not (rows and request.on_evaluation):
            return
        with self._off_the_clock(), self._generators.given_back():
            if request.on_update:
                ours = {"steps": run.steps, "seconds": run.seconds, "progress": self.progress}
                answers.append(request.on_update({**metrics, **ours}))
            if rows and request.on_evaluation:
                agent = self._agent(run.policy)
                answers.append(request.on_evaluation([dict(row) for row in rows], agent))
        self.is_stopped = any(answer is False or answer is np.False_ for answer in answers)

    def _spent(self, run: Checkpoint) -> Fraction:
        config = self._config
        of_time = Fraction(run.seconds / config.seconds if config.seconds else 0)
        return min(max(Fraction(run.steps, total_steps(config)), of_time), Fraction(1))

    def _agent(self, snapshot: Snapshot) -> Agent:
        return agent_for(self._trainer.frozen(snapshot), self._config.encoder, 0)

    def _evaluated(self, run: Checkpoint) -> Checkpoint:
        with self._off_the_clock():
            agent, seed = self._agent(run.policy), derive_seed(self._config.seed, 2)
            points = tuple(self._evaluator.measure(agent, run.steps, run.seconds, seed))
        for point in points:
            kind = "held_out_" * point.get("held_out", False)
            kind += "payoff" if "payoff" in point else "wins"
            parts = (kind, point["opponent"], str(point["players"]), point.get("options"))
            self.log({"/".join(part for part in parts if part): result_of(point).value}, run.steps)
        results = [result_of(point).value for point in points if not point.get("held_out")]
        mean = sum(results) / len(results)
        if not run.best or mean >= run.best_result:
            run = dataclasses.replace(run, best=run.policy, best_result=mean)
        return dataclasses.replace(run, curve=run.curve + points)

    def _remark(self) -> str:
        run, parts = self.run, []
        if seconds := run.seconds - self._resumed.seconds:
            parts.append(f"{(run.steps - self._resumed.steps) / seconds:,.0f} steps a second")
        else:  # the rate leaves out the first update, as the clock does
            self._resumed = run
        if run.curve:
            last = next(point for point in run.curve if point["steps"] == run.curve[-1]["steps"])
            wins = f"{last['win_share']:.0%}"
            if "payoff" in last:
                wins = f"{payoff_text(last['payoff'], self._games[0].stake)} a game"
            parts.append(f"wins {wins} against {printable(last['opponent'])}")
            if stalled := last.get("truncated_against_itself"):
                parts.append(f"{stalled / last['games']:.0%} truncated against itself")
        return ", ".join(parts)

    def _save(self, folder: Path, is_last: bool = True) -> None:
        run, game = self.run, self._games[0]
        # Until the end the policies are side files, since the next save writes them again.
        exporting = contextlib.nullcontext if is_last else side_file
        if run.steps:
            save_checkpoint(folder / CHECKPOINT, game, run)
            if run.curve:
                write_curve(folder, game.id, run.curve)
            best = run.best or run.policy
            for name, snapshot in (("policy.npz", best), ("last.npz", run.policy)):
                with exporting():
                    self._export(folder / name, snapshot)
            with exporting():
                self._trainer.save_model(folder / "model.zip", best)
        self._saved_at = time.perf_counter()

    def _keep_policy(self, folder: Path) -> None:
        with self._off_the_clock():
            folder.mkdir(exist_ok=True)
            if not self._export(folder / f"{self.run.steps}.npz", self.run.policy):
                self._trainer.save_model(folder / f"{self.run.steps}.zip", self.run.policy)

    def _export(self, path: Path, snapshot: Snapshot) -> bool:
        """Gives whether the network has the form of a policy's file."""
        game, config = self._games[0], self._config
        if (weights := self._trainer.exported(snapshot)) is not None:
            assert not isinstance(config.network, str)
            save_policy(path, game, config.encoder, weights, self._trained_for, config.network)
        return weights is not None


def _has_diverged(values: torch.Tensor, before: torch.Tensor | None) -> bool:
    """A module may hold an infinity of its own, as in a mask for attention."""
    is_finite = values.isfinite()
    return not is_finite.all() and (before is None or not (is_finite | (values == before)).all())
