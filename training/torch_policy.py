"""The network that `train` makes, as an SB3 policy. `agents/network.py` is its twin in NumPy.

Saved models name `RowPolicy`: it must keep its name and its place.
"""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from sb3_contrib.common.maskable.distributions import MaskableDistribution
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from torch import Tensor, nn

from meeplezoo.envs.core.layout import Array

_ILLEGAL = -1e8  # as in sb3-contrib


def _dense(*widths: int, last_gain: float) -> nn.ModuleList:
    layers = [nn.Linear(*pair) for pair in itertools.pairwise(widths)]
    for layer in layers:
        nn.init.orthogonal_(layer.weight, last_gain if layer is layers[-1] else 2**0.5)
        nn.init.zeros_(layer.bias)
    return nn.ModuleList(layers)


def _through(layers: nn.ModuleList, values: Tensor) -> Tensor:
    for index, layer in enumerate(layers):
        values = layer(values.relu() if index else values)
    return values


class _RowScorer(nn.Module):
    """Scores each legal action of a table from that action's row and the trunk's summary."""

    actions: Tensor
    features: Tensor

    def __init__(self, actions: Array, features: Array, summary: int, hidden: Sequence[int]):
        super().__init__()
        self.register_buffer("actions", torch.tensor(actions, dtype=torch.int64))
        self.register_buffer("features", torch.tensor(features, dtype=torch.int64))
        self.context = _dense(summary, hidden[0], last_gain=0.5)
        self.entry = _dense(features.shape[1], hidden[0], last_gain=2**0.5)
        self.layers = _dense(*hidden, 1, last_gain=0.01)

    def forward(self, observations: Tensor, summary: Tensor, legal: Tensor) -> tuple[Tensor, ...]:
        games, rows = legal[:, self.actions].nonzero(as_tuple=True)
        features = observations.take(self.features[rows] + games[:, None] * observations.shape[1])
        context = _through(self.context, summary).index_select(0, games)
        hidden = (_through(self.entry, features) + context).relu()
        return games, self.actions[rows], _through(self.layers, hidden)[:, 0]


class RowPolicy(MaskableActorCriticPolicy):
    """A trunk sums the position up; a head and, where the encoding has rows, scorers give logits.

    The trunk reads the first `context` numbers of the observation. `rows` holds each table's
    actions and, for each of those, the places in the observation of its features.
    """

    def __init__(
        self,
        *arguments: Any,
        hidden: Sequence[int],
        row_hidden: Sequence[int],
        context: int,
        rows: Sequence[tuple[Array, Array]],
        **keywords: Any,
    ) -> None:
        self._hidden, self._row_hidden, self._context, self._tables = (
            hidden,
            row_hidden,
            context,
            rows,
        )
        super().__init__(*arguments, **keywords)

    def _build(self, lr_schedule: Any) -> None:
        hidden = self._hidden
        self.trunk = _dense(self._context, *hidden, last_gain=2**0.5)
        self.head = _dense(hidden[-1], int(self.action_space.n), last_gain=0.01)  # type: ignore[attr-defined]
        self.value = _dense(hidden[-1], hidden[-1] // 2 + 1, 1, last_gain=1.0)
        self.rows = nn.ModuleList(
            _RowScorer(*table, hidden[-1], self._row_hidden) for table in self._tables
        )
        self.optimizer = torch.optim.Adam(self.parameters(), lr_schedule(1), eps=1e-5, fused=True)

    def _get_constructor_parameters(self) -> dict[str, Any]:
        return super()._get_constructor_parameters() | {
            "hidden": self._hidden,
            "row_hidden": self._row_hidden,
            "context": self._context,
            "rows": self._tables,
        }

    def logits_and_summary(self, observations: Any, masks: Any) -> tuple[Tensor, Tensor]:
        flat = torch.as_tensor(observations, device=self.device).float().flatten(1)
        summary = self._summary(flat)
        logits = _through(self.head, summary)
        if masks is None:
            masks = torch.ones_like(logits)
        legal = torch.as_tensor(masks, device=self.device).bool().reshape(logits.shape)
        if self.rows:
            scored = [scorer(flat, summary, legal) for scorer in self.rows]
            games, actions, scores = map(torch.cat, zip(*scored, strict=True))
            logits = logits.flatten().index_add(0, games * legal.shape[1] + actions, scores)
        return logits.view_as(legal).where(legal, _ILLEGAL), summary

    # These two skip torch.distributions, whose checks and logsumexp cost more than the network.

    def forward(
        self, obs: Tensor, deterministic: bool = False, action_masks: Array | None = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        logits, summary = self.logits_and_summary(obs, action_masks)
        actions = logits.argmax(1) if deterministic else _sample(logits)
        return actions, _through(self.value, summary), _of(actions, logits.log_softmax(1))

    def evaluate_actions(
        self, obs: Tensor, actions: Tensor, action_masks: Tensor | None = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        logits, summary = self.logits_and_summary(obs, action_masks)
        log_probabilities = logits.log_softmax(1)
        entropy = -(logits.softmax(1) * log_probabilities).sum(1)
        return _through(self.value, summary), _of(actions, log_probabilities), entropy

    def get_distribution(self, obs: Any, action_masks: Array | None = None) -> MaskableDistribution:
        logits, _ = self.logits_and_summary(obs, action_masks)
        distribution = self.action_dist.proba_distribution(action_logits=logits)
        distribution.apply_masking(action_masks)
        return distribution

    def predict_values(self, obs: Any) -> Tensor:
        return _through(self.value, self._summary(obs.float().flatten(1)))

    def play(self, observations: Array, masks: Array) -> Tensor:
        """The logits, as `policy_agent` takes them."""
        with torch.no_grad():
            return self.logits_and_summary(observations, masks)[0]

    def exported_weights(self) -> dict[str, Array]:
        """All that playing needs, under the names that `Network` reads."""
        return {
            name: values.cpu()
            .numpy()
            .astype(np.float32 if values.is_floating_point() else np.int32)
            for name, values in self.state_dict().items()
            if not name.startswith("value.")
        }

    def _summary(self, flat: Tensor) -> Tensor:
        return _through(self.trunk, flat[:, : self._context]).relu()


def _sample(logits: Tensor) -> Tensor:
    running = logits.softmax(1).cumsum(1)
    # Above zero, so the first total to reach it is never an illegal action's.
    target = (1 - torch.rand(len(logits), 1, device=logits.device)) * running[:, -1:]
    return torch.searchsorted(running, target)[:, 0]


def _of(actions: Tensor, values: Tensor) -> Tensor:
    return values.gather(1, actions[:, None])[:, 0]
