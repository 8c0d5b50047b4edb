"""Agents that play by a function from observations to logits."""

from collections.abc import Callable
from typing import Any

import numpy as np

from meeplezoo.agents.seeded import SeededAgent
from meeplezoo.envs.core.encoders import CustomEncoder, Encoder
from meeplezoo.envs.core.errors import quoted
from meeplezoo.envs.core.layout import Array
from meeplezoo.envs.core.options import check_flag
from meeplezoo.envs.core.players import Decisions

Policy = Callable[[Array, Array], Any]


class PolicyAgent(SeededAgent):
    def __init__(
        self, policy: Policy, encoder: str | Encoder, greedy: bool, seed: int | None
    ) -> None:
        super().__init__(seed)
        self._policy = policy
        self._encoder = encoder
        self._greedy = check_flag("greedy", greedy)

    def _choose(self, decisions: Decisions) -> Array:
        legal = decisions.masks.astype(np.bool_)
        logits = _as_array(self._policy(decisions.observations(self._encoder), legal.copy()))
        if logits.shape != legal.shape:
            raise ValueError(
                f"the policy must give logits shaped {legal.shape}, not {logits.shape}"
            )
        keys = np.flatnonzero(legal)
        scores = logits.take(keys).astype(np.float64)
        if np.isnan(scores).any():
            raise ValueError("the policy gave NaN for a legal action")
        if not self._greedy:  # the largest logit plus Gumbel noise is a draw from the softmax
            scores += self._generator.gumbel(size=len(scores))
        games, actions = np.divmod(keys, legal.shape[1])
        firsts = games.searchsorted(np.arange(len(legal)))
        tops = np.flatnonzero(scores == np.maximum.reduceat(scores, firsts)[games])
        chosen: Array = actions[tops[tops.searchsorted(firsts)]]
        return chosen


def _as_array(logits: Any) -> Array:
    if isinstance(logits, tuple):
        raise ValueError("the policy must give its logits alone, not a tuple")
    if hasattr(logits, "detach"):  # a torch tensor, on any device
        logits = logits.detach().float().cpu().numpy()
    return np.asarray(logits)


def policy_agent(
    fn: Policy, encoder: str | Encoder = "flat", *, greedy: bool = False, seed: int | None = None
) -> PolicyAgent:
    """An agent from `fn(observations, masks) -> logits`, each with a row for each game.

    The masks are bool, and illegal actions are never played, whatever their logits.
    The agent samples from the softmax, or with `greedy` takes the largest.
    """
    if not callable(fn):
        raise ValueError(
            f"policy_agent takes a function of observations and masks, not {quoted(fn)}"
        )
    if not isinstance(encoder, str):
        CustomEncoder(encoder)
    return PolicyAgent(fn, encoder, greedy, seed)
