"""A rollout buffer that keeps of an observation only what `RowPolicy` will read."""

from collections.abc import Generator
from typing import Any

import numpy as np
import torch
from gymnasium.spaces import Box
from sb3_contrib.common.maskable.buffers import MaskableRolloutBuffer, MaskableRolloutBufferSamples
from stable_baselines3.common.buffers import RolloutBuffer

from meeplezoo.agents.networks.rows import LegalRows
from meeplezoo.envs.kit.layout import Array
from meeplezoo.training.sb3.policy import Packed, RowPolicy


class _StoredRows:
    """One group's rows for a whole rollout."""

    def __init__(self, steps: list[LegalRows], envs: int) -> None:
        self._counts = np.concatenate([np.bincount(step.games, minlength=envs) for step in steps])
        self._firsts = self._counts.cumsum() - self._counts
        self._actions = np.concatenate([step.actions for step in steps])
        self._features = np.concatenate([step.features for step in steps])

    def of(self, decisions: Array) -> LegalRows:
        counts = self._counts[decisions]
        games = np.arange(len(decisions)).repeat(counts)
        shifts = self._firsts[decisions] - (counts.cumsum() - counts)
        rows = np.arange(len(games)) + shifts[games]
        return LegalRows(games, self._actions[rows], self._features.take(rows, axis=0))


class PackedRollouts(MaskableRolloutBuffer):
    """Its samples' `observations` are `Packed`, which SB3 hands to the policy unread."""

    def __init__(self, policy: RowPolicy, steps: int, **keywords: Any) -> None:
        self._policy = policy
        context = Box(-np.inf, np.inf, (policy.context_size,), np.float32)
        super().__init__(steps, context, policy.action_space, policy.device, **keywords)

    def reset(self) -> None:
        self._steps: list[Packed] = []
        RolloutBuffer.reset(self)

    def add(self, obs: Array, *rest: Any, action_masks: Any = None) -> None:  # type: ignore[override]
        context, legal, row_groups = self._policy.pack(obs, action_masks)
        self._steps.append(Packed(context[:0].copy(), legal, row_groups))
        RolloutBuffer.add(self, context, *rest)

    def get(  # type: ignore[override]
        self, batch_size: int | None = None
    ) -> Generator[MaskableRolloutBufferSamples, None, None]:
        if not self.generator_ready:
            self._legal = np.concatenate([step.legal for step in self._steps])
            by_group = zip(*(step.row_groups for step in self._steps), strict=True)
            self._rows = [_StoredRows(list(steps), self.n_envs) for steps in by_group]
            self.generator_ready = True
        count = len(self._legal)
        order = np.random.permutation(count)  # noqa: NPY002 (as SB3 does, which seeds it)
        context = self.observations.reshape(count, -1)
        columns = (self.actions, self.values, self.log_probs, self.advantages, self.returns)
        for first in range(0, count, batch_size or count):
            chosen = order[first : first + (batch_size or count)]
            row_groups = [rows.of(chosen) for rows in self._rows]
            packed: Any = Packed(context.take(chosen, axis=0), self._legal[chosen], row_groups)
            actions, values, log_probs, advantages, returns = (
                torch.as_tensor(column.reshape(count)[chosen], device=self.device)
                for column in columns
            )
            yield MaskableRolloutBufferSamples(
                packed, actions, values, log_probs, advantages, returns, packed.legal
            )
