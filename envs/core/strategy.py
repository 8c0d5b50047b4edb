"""Our own agents. Each is a `BuiltInAgent` around a strategy, which works on arrays."""

import abc
import functools
from collections.abc import Iterable
from typing import ClassVar

import numpy as np

from meeplezoo.envs.core.batch import unwrap_batch
from meeplezoo.envs.core.decisions import Decisions, LoneDecision
from meeplezoo.envs.core.identity import Identity
from meeplezoo.envs.core.state import State
from meeplezoo.envs.core.view import View, unwrap_view
from meeplezoo.envs.kit.errors import IllegalActionError, quoted
from meeplezoo.envs.kit.layout import Array
from meeplezoo.envs.kit.randomness import optional_seed


class Strategy(abc.ABC):
    """Chooses for many games at once, without making a view of each."""

    kind: ClassVar[str]
    """What tournaments and training runs call such an agent. They store it, so it never changes."""
    gains_from_batches: ClassVar[bool] = True

    def __init__(self, seed: int | None) -> None:
        self.reseed(seed)

    @abc.abstractmethod
    def choose(self, decisions: Decisions) -> Array:
        """An action for each decision."""

    @property
    def runs_user_code(self) -> bool:
        """Whether an error in `choose` may be the user's, and not ours."""
        return False

    def identity(self) -> Identity:
        """Its weights and settings, but not its seed."""
        return Identity()

    def compile(self, decisions: Decisions) -> None:
        """Compile all that `choose` needs for such decisions."""
        self.choose(decisions)

    def reseed(self, seed: int | None) -> None:
        """Without a seed, the entropy is drawn at the first choice, so copies play differently."""
        self._seed = optional_seed(seed)
        vars(self).pop("_generator", None)

    @functools.cached_property
    def _generator(self) -> np.random.Generator:
        return np.random.default_rng(self._seed)

    def _streams(self, count: int) -> Array:
        """A fresh random stream for each decision, so that how much one draws affects no other."""
        words: Array = self._generator.bit_generator.random_raw((count, 1))
        return words | np.uint64(1)


class BuiltInAgent:
    """An agent from `load_agent` or `policy_agent`. It keeps no memory of the games that it plays.

    Example:
        >>> import meeplezoo as mz
        >>> game = mz.load_game("hununga")
        >>> agent = mz.load_agent("random", game, seed=0)
        >>> agent.act_batch([game.new_state(seed).view() for seed in range(3)]).shape
        (3,)
    """

    def __init__(self, strategy: Strategy) -> None:
        self._strategy = strategy

    def act(self, view: View, /) -> int:
        """A legal action for the view's seat, which must be the one to move."""
        return int(self._strategy.choose(LoneDecision(_check_to_move(view)))[0])

    def act_batch(self, views: Iterable[View], /) -> Array:
        """An action for each view of one `Game`, as int64 shaped (views,). It is the faster way."""
        views = list(map(_check_to_move, views))
        if not views:
            return np.zeros(0, np.int64)
        game = views[0].game
        batch = unwrap_batch(game.batch(State(view.game, unwrap_view(view)) for view in views))
        return self._strategy.choose(Decisions(game, batch, batch.all_rows()))

    def reset(self, seed: int | None = None) -> None:
        """Seed the agent's random choices. None takes a fresh seed."""
        self._strategy.reseed(seed)

    def __repr__(self) -> str:
        return f"<{self._strategy.kind}>"


def strategy_of(agent: object) -> Strategy | None:
    """The strategy of one of our agents, and None for a user's."""
    return agent._strategy if isinstance(agent, BuiltInAgent) else None  # noqa: SLF001


def _check_to_move(view: View) -> View:
    if not isinstance(view, View):
        raise ValueError(f"agents act on a View, as from state.view(), not on {quoted(view)}")
    if unwrap_view(view).player != view.seat:
        raise IllegalActionError(f"player_{view.seat} is not to move, so it has no action")
    return view
