"""Agents whose search takes its priors and values from a network."""

import dataclasses
from collections.abc import Callable
from typing import Any, Final

import numpy as np

from meeplezoo.agents.networks.network import Network, StoredNetwork
from meeplezoo.agents.networks.policy import as_array, legal_logits, softmax
from meeplezoo.agents.search import by_network
from meeplezoo.agents.search.halving import FIRST_VISITS
from meeplezoo.agents.search.searcher import Searcher
from meeplezoo.agents.search.workspace import (
    MOST_SIMULATIONS,
    SIMULATION,
    SearchSettings,
    Workspace,
)
from meeplezoo.envs.core.built_in_agent import Analysis, BuiltInAgent, Decisions
from meeplezoo.envs.core.encoders import CompiledEncoder, check_encoder
from meeplezoo.envs.core.game import Game
from meeplezoo.envs.core.history import MoveLog, state_after
from meeplezoo.envs.core.stamp import Identity
from meeplezoo.envs.core.state import State
from meeplezoo.envs.core.view import Encoder
from meeplezoo.envs.kit.errors import check_whole, quoted
from meeplezoo.envs.kit.layout import Array

PolicyWithValues = Callable[[Array, Array], Any]

_MOST_LANES: Final = 32
_LEAVES_AT_ONCE: Final = 512
_EDGES_AT_ONCE: Final = 1 << 24
_TRUST: Final = 3.0  # a trained policy is so sure of itself that less would seldom overrule it
_LARGEST_VALUE: Final = 3.0  # a linear head may overshoot the returns a little


class SearchAgent(Searcher[by_network.Tree]):
    evaluator = by_network

    def __init__(
        self,
        policy: PolicyWithValues,
        encoder: str | Encoder,
        simulations: int,
        seed: int | None,
        noise: float = 0.0,
    ) -> None:
        super().__init__(seed)
        self.policy, self.encoder = policy, encoder
        self._simulations = check_whole("simulations", simulations, 1, MOST_SIMULATIONS)
        if not isinstance(noise, int | float | np.number) or not 0 <= noise <= 100:
            raise ValueError(f"noise must be a number from 0 to 100, not {quoted(noise)}")
        self._noise = float(noise)

    @property
    def runs_user_code(self) -> bool:
        return not isinstance(self.policy, Network) or not isinstance(self.encoder, str)

    def identity(self) -> Identity:
        noisy = [repr(self._noise)] if self._noise else []
        return Identity([self.policy, self.encoder, self._simulations, *noisy])

    def analyze_decisions(self, decisions: Decisions) -> Analysis:
        """With noise, it gives the improved policy of Danihelka et al. (2022), which has none.

        A move that was not tried counts as worth the prior's mean of those that were.
        """
        analysis, legal = super().analyze_decisions(decisions), decisions.masks.astype(np.bool_)
        if not self._noise:
            return analysis
        assert analysis.visits is not None
        assert analysis.action_values is not None
        logits, tried = np.full(legal.shape, -np.inf), analysis.visits > 0
        logits[legal] = self._ask(decisions.observations(self.encoder), legal, decisions.game)[0]
        logits[legal] = logits[legal].clip(-1e9, 1e9)
        values = np.nan_to_num(analysis.action_values) / decisions.game.stake
        mean = (softmax(np.where(tried, logits, -np.inf)) * values).sum(axis=1, keepdims=True)
        factor = _TRUST * (FIRST_VISITS + analysis.visits.max(axis=1, keepdims=True))
        improved = softmax(logits + factor * np.where(tried, values, mean))
        return dataclasses.replace(analysis, probabilities=improved)

    def _settings(self, game: Game) -> SearchSettings:
        return SearchSettings(
            simulations=self._simulations,
            turns=1,
            exploration=1.0,
            # With more at once, too few would learn from the results of the others.
            lanes=min(-(-self._simulations // 8), _MOST_LANES),
            most_candidates=16,
            uses_priors=True,
            trust=_TRUST,
        )

    def _new_tree(self, game: Game, settings: SearchSettings, searches: int) -> by_network.Tree:
        return by_network.new_tree(searches, settings, game.players, game.num_actions)

    def _searches_at_once(self, game: Game, settings: SearchSettings) -> int:
        edges = by_network.capacity(settings, game.num_actions)[1]
        return min(_LEAVES_AT_ONCE // settings.lanes, _EDGES_AT_ONCE // edges)

    @property
    def _reads_history(self) -> bool:
        return not isinstance(self.encoder, str)

    def _evaluate(
        self, decisions: Decisions, rows: Array, work: Workspace, tree: by_network.Tree
    ) -> bool:
        count, tree.request_count[0] = tree.request_count[0], 0
        if not count:
            return False
        requests, legal = tree.requests[:count], tree.masks[:count]
        lanes, seats = requests[:, by_network.LANE], requests[:, by_network.SEAT].copy()
        encoder = decisions.game.encoder(self.encoder)
        if isinstance(encoder, CompiledEncoder):
            observations = encoder.of_slots(work.slots[lanes], seats, decisions.raw_configs)
        else:
            roots = map(decisions.state, rows[requests[:, by_network.SEARCH]])
            states = (_leaf(root, work, lane) for root, lane in zip(roots, lanes, strict=True))
            observations = np.array([encoder.of_state(one, one.player) for one in states])
        logits, values = self._ask(observations, legal, decisions.game)
        if self._noise:
            at_roots = (requests[:, by_network.ASKED_NODE] == 0).repeat(legal.sum(axis=1))
            logits[at_roots] += self._generator.gumbel(0, self._noise, at_roots.sum())
        by_network.compiled_expand()(tree.nodes, tree.values, tree.edges, requests, logits, values)
        return True

    def _ask(self, observations: Array, legal: Array, game: Game) -> tuple[Array, Array]:
        """The legal actions' logits in a row, and the values."""
        if isinstance(self.policy, StoredNetwork):
            self.policy.check_values("the policy", game.players)
            logits, values = self.policy.evaluate(observations, legal)
        else:
            logits, values = _checked(self.policy(observations, legal.copy()), len(legal), game)
        values = np.array(values[:, : game.players], np.float64, order="C")
        return legal_logits(logits, legal)[1], values


def _checked(answer: Any, count: int, game: Game) -> tuple[Any, Array]:
    """What a user's function gave. It may have values for more seats than there are."""
    if not isinstance(answer, tuple | list) or len(answer) != 2:
        raise ValueError(
            f"a search's function must give a pair of logits and values, not {quoted(answer)}"
        )
    values, most = as_array(answer[1]), game.definition.players[-1]
    width = values.shape[1] if values.ndim == 2 and len(values) == count else 0
    if width < game.players or most < width == game.num_actions:  # the latter are logits
        raise ValueError(
            f"a search's function must give values shaped {count, game.players}, with one for "
            f"each seat from the viewer on, not {values.shape}"
        )
    if np.isnan(values := values[:, : game.players]).any():
        raise ValueError("the search's function gave NaN for a value")
    if abs(farthest := values.flat[np.abs(values).argmax()]) > _LARGEST_VALUE:
        unit = f" over the stake of {game.stake:g}" * game.has_stakes
        raise ValueError(
            f"a search's function must give expected returns{unit}, from -1 to 1, "
            f"not {farthest:.3g}"
        )
    return answer[0], values


def _leaf(root: State, work: Workspace, lane: int) -> State:
    """The state at which a simulation waits, with the history that led there."""
    simulation = work.simulations.view(SIMULATION)[lane, 0]
    sample = root.sample(root.player, int(simulation["seed"]))
    moves = work.logs[lane, : simulation["made"]].tolist()
    return state_after(root.game, MoveLog(moves, (), sample))


def search_agent(
    fn: PolicyWithValues,
    encoder: str | Encoder = "flat",
    *,
    simulations: int = 64,
    noise: float = 0.0,
    seed: int | None = None,
) -> BuiltInAgent:
    """Make an agent that searches, with priors and values from a function such as your network.

    The function is asked about many positions at once, from many simulations and games. It sees
    each as the seat to move there would, with the secrets that the searching seat does not know
    drawn afresh.

    Args:
        fn: Called as `fn(observations, masks)`. The observations are shaped (n, *space.shape), and
            the masks are bool, shaped (n, num_actions). It returns logits shaped as the masks, and
            values shaped (n, players), as NumPy arrays or torch tensors. The values are each seat's
            expected return, from -1 to 1, beginning with the seat to move. In a game with stakes,
            that is its expected payoff divided by `game.stake`.
        encoder: The name of one of the game's encodings, or an `Encoder`.
        simulations: The budget for each decision, up to 1,000,000.
        noise: The scale of the Gumbel noise that is added to the root's logits, so that self-play
            tries other moves. With 1, the moves that are compared are a sample from the policy.
            `analyze` then gives the policy that the search has improved, to learn from.
        seed: Decides the simulations' dice and secrets. None takes a fresh seed.

    Example:
        >>> import numpy as np, meeplezoo as mz
        >>> def knows_nothing(observations, masks):
        ...     return np.zeros(masks.shape), np.zeros((len(masks), 2))
        >>> view = mz.load_game("hununga").new_state(seed=0).view()
        >>> mz.search_agent(knows_nothing, simulations=32, seed=0).act(view) in view.legal_actions()
        True
    """
    if not callable(fn):
        raise ValueError(
            f"search_agent takes a function of observations and masks, not {quoted(fn)}"
        )
    if not isinstance(encoder, str):
        check_encoder(encoder)
    return SearchAgent(fn, encoder, simulations, seed, noise)
