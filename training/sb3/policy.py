"""The network that `train` makes, as an SB3 policy.

`agents/networks/network.py` is the same network in NumPy. Saved models name `RowPolicy`, which
must keep its keywords and the names of its weights.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from sb3_contrib.common.maskable.distributions import MaskableDistribution
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from torch import Tensor, nn

from meeplezoo.agents.networks.rows import LegalRows, RowGatherer
from meeplezoo.envs.core.identity import Identity
from meeplezoo.envs.kit.layout import Array
from meeplezoo.training.runs.torch_tools import dense_layers, through
from meeplezoo.training.sb3.choices import LegalChoices


class Packed(NamedTuple):
    """All that the network reads of some observations and their masks."""

    context: Array
    legal: Array
    row_groups: list[LegalRows]


class _RowScorer(nn.Module):
    """Scores each legal action of a group from that action's row and the trunk's summary."""

    def __init__(self, actions: Array, features: Array, summary: int, hidden: Sequence[int]):
        super().__init__()
        self.register_buffer("actions", torch.tensor(actions, dtype=torch.int64))
        self.register_buffer("features", torch.tensor(features, dtype=torch.int64))
        self.context = dense_layers(summary, hidden[0], last_gain=0.5)
        self.entry = dense_layers(features.shape[1], hidden[0], last_gain=2**0.5)
        self.layers = dense_layers(*hidden, 1, last_gain=0.01)

    def forward(self, games: Tensor, features: Tensor, summary: Tensor) -> Tensor:
        context = through(self.context, summary).index_select(0, games)
        return through(self.layers, through(self.entry, features).add_(context).relu_())[:, 0]


class RowPolicy(MaskableActorCriticPolicy):
    """A trunk sums the position up; a head and, where the encoding has rows, scorers give logits.

    The trunk reads the first `context` numbers of the observation. `rows` holds each group's
    actions and, for each of those, the places in the observation of its features.
    """

    __module__ = "meeplezoo.training.torch_policy"  # where saved models look for it

    def __init__(
        self,
        *arguments: Any,
        hidden: Sequence[int],
        row_hidden: Sequence[int],
        context: int,
        rows: Sequence[tuple[Array, Array]],
        **keywords: Any,
    ) -> None:
        self._hidden, self._row_hidden, self._row_groups = hidden, row_hidden, rows
        self.context_size = context
        super().__init__(*arguments, **keywords)

    def _build(self, lr_schedule: Any) -> None:
        hidden = self._hidden
        self.action_count = int(self.action_space.n)  # type: ignore[attr-defined]
        inputs = int(np.prod(self.observation_space.shape or ()))
        self._gatherers = [
            RowGatherer(group, inputs, self.action_count) for group in self._row_groups
        ]
        self.trunk = dense_layers(self.context_size, *hidden, last_gain=2**0.5)
        self.head = dense_layers(hidden[-1], self.action_count, last_gain=0.01)
        self.value = dense_layers(hidden[-1], hidden[-1] // 2 + 1, 1, last_gain=1.0)
        self.rows = nn.ModuleList(
            _RowScorer(*group, hidden[-1], self._row_hidden) for group in self._row_groups
        )
        self.optimizer = torch.optim.Adam(self.parameters(), lr_schedule(1), eps=1e-5, fused=True)

    def _get_constructor_parameters(self) -> dict[str, Any]:
        return super()._get_constructor_parameters() | {
            "hidden": self._hidden,
            "row_hidden": self._row_hidden,
            "context": self.context_size,
            "rows": self._row_groups,
        }

    def identity(self) -> Identity:
        return Identity(self.state_dict(keep_vars=True).values())

    def pack(self, observations: Any, masks: Any) -> Packed:
        flat = _on_the_cpu(observations).reshape(len(observations), -1)
        shape = (len(flat), self.action_count)
        legal = np.ones(shape, np.bool_) if masks is None else _on_the_cpu(masks).reshape(shape)
        legal = legal.astype(np.bool_, copy=False)
        row_groups = [gatherer.gather(flat, legal) for gatherer in self._gatherers]
        return Packed(flat[:, : self.context_size], legal, row_groups)

    def _choices(self, observations: Any, masks: Any) -> tuple[LegalChoices, Tensor]:
        """The legal actions with their logits, and the trunk's summary."""
        packed = (
            observations if isinstance(observations, Packed) else self.pack(observations, masks)
        )
        device, width = self.device, self.action_count
        keys = np.flatnonzero(packed.legal)
        summary = self._summary(torch.as_tensor(packed.context, device=device))
        logits = through(self.head, summary).flatten()
        logits = logits.index_select(0, torch.as_tensor(keys, device=device))
        for scorer, (games, actions, features) in zip(self.rows, packed.row_groups, strict=True):
            places = keys.searchsorted(games * width + actions)
            parts = [torch.as_tensor(part, device=device) for part in (places, games, features)]
            logits = logits.index_add(0, parts[0], scorer(parts[1], parts[2], summary))
        return LegalChoices(keys, logits, packed.legal.shape), summary

    # These two skip torch.distributions, whose work on the illegal actions outweighs the network.

    def forward(
        self, obs: Tensor, deterministic: bool = False, action_masks: Array | None = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        choices, summary = self._choices(obs, action_masks)
        actions = choices.pick(deterministic)
        return actions, through(self.value, summary), choices.log_probability(actions)

    def evaluate_actions(
        self, obs: Tensor, actions: Tensor, action_masks: Tensor | None = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        choices, summary = self._choices(obs, action_masks)
        return through(self.value, summary), choices.log_probability(actions), choices.entropy()

    def get_distribution(self, obs: Any, action_masks: Array | None = None) -> MaskableDistribution:
        logits = self._choices(obs, action_masks)[0].dense()
        distribution = self.action_dist.proba_distribution(action_logits=logits)
        distribution.apply_masking(action_masks)
        return distribution

    def predict_values(self, obs: Any) -> Tensor:
        return through(self.value, self._summary(obs.flatten(1)))

    def _summary(self, flat: Tensor) -> Tensor:
        return through(self.trunk, flat[:, : self.context_size].float()).relu_()


def _on_the_cpu(values: Any) -> Array:
    return values.numpy(force=True) if isinstance(values, Tensor) else np.asarray(values)
