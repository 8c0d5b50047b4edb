"""A softmax over each game's legal actions alone, all held in one flat tensor."""

from typing import Final

import numpy as np
import torch
from torch import Tensor

from meeplezoo.envs.kit.layout import Array

_ILLEGAL: Final = -1e8  # as in sb3-contrib


class LegalChoices:
    """`keys` are the places of the ones in masks of this shape. Each game has at least one."""

    def __init__(self, keys: Array, logits: Tensor, shape: tuple[int, ...]) -> None:
        self._keys, self._shape = torch.as_tensor(keys, device=logits.device), shape
        self._games = torch.as_tensor(keys // shape[1], device=logits.device)
        shifted = logits - self._greatest(logits.detach())
        self._logs = shifted - self._sums(shifted.exp()).log().index_select(0, self._games)

    def pick(self, deterministic: bool) -> Tensor:
        scores = self._logs.detach()
        if not deterministic:  # the largest logit plus Gumbel noise is a draw from the softmax
            scores = scores - torch.rand_like(scores).clamp_(min=1e-20).log_().neg_().log_()
        actions = (self._keys % self._shape[1]).where(scores == self._greatest(scores), -1)
        return actions.new_full(self._shape[:1], -1).scatter_reduce_(
            0, self._games, actions, "amax"
        )

    def log_probability(self, actions: Tensor) -> Tensor:
        wanted = torch.arange(len(actions), device=actions.device) * self._shape[1] + actions
        places = torch.searchsorted(self._keys, wanted).clamp_(max=len(self._keys) - 1)
        return self._logs.index_select(0, places).where(self._keys[places] == wanted, _ILLEGAL)

    def entropy(self) -> Tensor:
        return -self._sums(self._logs.exp() * self._logs)

    def dense(self) -> Tensor:
        logs = self._logs.new_full((int(np.prod(self._shape)),), _ILLEGAL)
        return logs.index_copy(0, self._keys, self._logs).view(self._shape)

    def _sums(self, values: Tensor) -> Tensor:
        return values.new_zeros(self._shape[0]).index_add(0, self._games, values)

    def _greatest(self, values: Tensor) -> Tensor:
        """For each entry, the greatest of its game."""
        tops = values.new_full(self._shape[:1], -torch.inf)
        return tops.scatter_reduce_(0, self._games, values, "amax").index_select(0, self._games)
