"""Agents that play by a function from observations to logits."""

from collections.abc import Callable
from typing import Any

import numpy as np

from meeplezoo.agents.networks.network import Network
from meeplezoo.envs.core.decisions import Decisions
from meeplezoo.envs.core.encoders import check_encoder
from meeplezoo.envs.core.identity import Identity
from meeplezoo.envs.core.strategy import BuiltInAgent, Strategy
from meeplezoo.envs.core.view import Encoder
from meeplezoo.envs.kit.errors import quoted
from meeplezoo.envs.kit.layout import Array
from meeplezoo.envs.kit.options import check_flag

Policy = Callable[[Array, Array], Any]


class PolicyStrategy(Strategy):
    kind = "PolicyAgent"

    def __init__(
        self, policy: Policy, encoder: str | Encoder, greedy: bool, seed: int | None
    ) -> None:
        super().__init__(seed)
        self.policy = policy
        self.encoder = encoder
        self._greedy = check_flag("greedy", greedy)

    @property
    def runs_user_code(self) -> bool:
        return not isinstance(self.policy, Network)

    def identity(self) -> Identity:
        return Identity([self.policy, self.encoder, self._greedy])

    def choose(self, decisions: Decisions) -> Array:
        legal = decisions.masks.astype(np.bool_)
        logits = _as_array(self.policy(decisions.observations(self.encoder), legal.copy()))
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
) -> BuiltInAgent:
    """Make an agent from a function that gives logits, such as a network of your own.

    Args:
        fn: Called as `fn(observations, masks)`. The observations are shaped (games, *space.shape),
            and the masks are bool, shaped (games, num_actions). It returns logits shaped as the
            masks, in a NumPy array or a torch tensor. An illegal action is never played, whatever
            its logit.
        encoder: The name of one of the game's encodings, or an `Encoder`.
        greedy: Play the action with the largest logit. By default it is drawn from the softmax.
        seed: Decides the draws. None takes a fresh seed.

    Example:
        >>> import numpy as np, meeplezoo as mz
        >>> agent = mz.policy_agent(lambda observations, masks: np.zeros(masks.shape), seed=0)
        >>> view = mz.load_game("hununga").new_state(seed=0).view()
        >>> agent.act(view) in view.legal_actions()
        True
    """
    if not callable(fn):
        raise ValueError(
            f"policy_agent takes a function of observations and masks, not {quoted(fn)}"
        )
    if not isinstance(encoder, str):
        check_encoder(encoder)
    return BuiltInAgent(PolicyStrategy(fn, encoder, greedy, seed))
