"""Agents that play by a function from observations to logits."""

from collections.abc import Callable
from typing import Any, Final

import numpy as np

from meeplezoo.agents.networks.network import Network, StoredNetwork
from meeplezoo.envs.core.built_in_agent import Analysis, BuiltInAgent, Decisions
from meeplezoo.envs.core.encoders import check_encoder
from meeplezoo.envs.core.stamp import Identity
from meeplezoo.envs.core.view import Encoder
from meeplezoo.envs.kit.errors import quoted
from meeplezoo.envs.kit.layout import Array
from meeplezoo.envs.kit.options import check_flag

Policy = Callable[[Array, Array], Any]

_HUGE: Final = 1e300  # in place of an infinite logit, so that differences are numbers


class PolicyAgent(BuiltInAgent):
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
        logits = self.policy(decisions.observations(self.encoder), legal.copy())
        keys, scores = legal_logits(logits, legal)
        if not self._greedy:  # the largest logit plus Gumbel noise is a draw from the softmax
            scores += self._generator.gumbel(size=len(scores))
        games, actions = np.divmod(keys, legal.shape[1])
        firsts = games.searchsorted(np.arange(len(legal)))
        tops = np.flatnonzero(scores == np.maximum.reduceat(scores, firsts)[games])
        chosen: Array = actions[tops[tops.searchsorted(firsts)]]
        return chosen

    def values(self, decisions: Decisions) -> Array | None:
        policy = self.policy
        if not (isinstance(policy, StoredNetwork) and policy.has_values(decisions.game.players)):
            return None
        observations, legal = decisions.observations(self.encoder), decisions.masks.astype(np.bool_)
        return by_seat(policy.values(observations, legal), decisions)

    def analyze_decisions(self, decisions: Decisions) -> Analysis:
        legal, policy, values = decisions.masks.astype(np.bool_), self.policy, None
        observations, players = decisions.observations(self.encoder), decisions.game.players
        if isinstance(policy, StoredNetwork) and policy.has_values(players):
            logits, from_viewer = policy.evaluate(observations, legal)
            values = by_seat(from_viewer, decisions)
        else:
            logits = policy(observations, legal.copy())
        keys, scores = legal_logits(logits, legal)
        ranked = np.full(legal.shape, -np.inf)
        ranked.put(keys, np.nan_to_num(scores, posinf=_HUGE, neginf=-_HUGE))
        if self._greedy:
            best = ranked.argmax(axis=1, keepdims=True)
            return Analysis((np.arange(legal.shape[1]) == best).astype(np.float64), values)
        return Analysis(softmax(ranked), values)


def by_seat(from_viewer: Array, decisions: Decisions) -> Array:
    """A network's values as each seat's expected return."""
    game = decisions.game
    places = (np.arange(game.players) - decisions.seats()[:, np.newaxis]) % game.players
    values = np.take_along_axis(from_viewer.astype(np.float64), places, axis=1) * game.stake
    return values.clip(*game.payoff_bounds)


def softmax(logits: Array) -> Array:
    """Of each row."""
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    probabilities: Array = odds / odds.sum(axis=1, keepdims=True)
    return probabilities


def legal_logits(given: Any, legal: Array) -> tuple[Array, Array]:
    """The legal actions' places in the flattened masks, and the logits that a policy gave them."""
    if isinstance(given, tuple):
        raise ValueError("the policy must give its logits alone, not a tuple")
    logits = as_array(given)
    if logits.shape != legal.shape:
        raise ValueError(f"the policy must give logits shaped {legal.shape}, not {logits.shape}")
    if logits.dtype.kind not in "biuf":
        raise ValueError(f"the policy must give real numbers as its logits, not {logits.dtype}")
    keys = np.flatnonzero(legal)
    scores = logits.take(keys).astype(np.float64)
    if np.isnan(scores).any():
        raise ValueError("the policy gave NaN for a legal action")
    if np.isneginf(scores).any() and not (legal & (logits > -np.inf)).any(axis=1).all():
        raise ValueError("the policy gave -inf for every legal action: is its mask reversed?")
    return keys, scores


def as_array(numbers: Any) -> Array:
    if hasattr(numbers, "detach"):  # a torch tensor, on any device
        numbers = numbers.detach().float().cpu().numpy()
    return np.asarray(numbers)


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
    return PolicyAgent(fn, encoder, greedy, seed)
