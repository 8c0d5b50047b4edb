"""Our own agents. Each is a `BuiltInAgent` around a strategy, which works on arrays."""

import abc
import functools
from collections.abc import Iterable
from typing import Final

import numpy as np

from meeplezoo.envs.compiler.engine import Driver
from meeplezoo.envs.core.analysis import Analysis
from meeplezoo.envs.core.batch import GameBatch, check_batch, unwrap_batch
from meeplezoo.envs.core.decisions import Decisions, LoneDecision
from meeplezoo.envs.core.game import Game
from meeplezoo.envs.core.identity import Identity
from meeplezoo.envs.core.inner_batch import InnerBatch
from meeplezoo.envs.core.state import State
from meeplezoo.envs.core.view import View, unwrap_view
from meeplezoo.envs.kit.errors import IllegalActionError, quoted
from meeplezoo.envs.kit.layout import Array
from meeplezoo.envs.kit.randomness import optional_seed

NO_ACTION: Final = -1


class Strategy(abc.ABC):
    """Chooses for many games at once, without making a view of each."""

    kind: str
    """What tournaments and training runs call such an agent. They store it, so it never changes."""
    gains_from_batches = True

    def __init__(self, seed: int | None) -> None:
        self.reseed(seed)

    @abc.abstractmethod
    def choose(self, decisions: Decisions) -> Array:
        """An action for each decision."""

    @abc.abstractmethod
    def analyze(self, decisions: Decisions) -> Analysis:
        """With a row for each decision."""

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

    def reply_driver(self, game: Game) -> Driver | None:
        """The engine's `reply_rows` with its choices, if those need no Python."""
        return None

    def reply(self, driver: Driver, batch: InnerBatch, rows: Array, seats: Array) -> None:
        """Make one move or more in each row, but none for its seat in `seats`."""
        batch.reply(driver, rows, seats, self._streams(len(rows)))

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
    """An agent from `load_agent`, `policy_agent` or `search_agent`. It keeps no memory of games.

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
        """An action for each view of one `Game`, as int64 shaped (views,)."""
        decisions = _decisions_of(views)
        return self._strategy.choose(decisions) if decisions else np.zeros(0, np.int64)

    def act_games(self, games: GameBatch, /) -> Array:
        """An action for each game of a batch, as int64 shaped (games,). It is the fastest way.

        Each is chosen from the view of the seat to move. Where no seat is, the entry is -1.
        """
        batch = check_batch(games)
        actions, rows = np.full(len(batch), NO_ACTION, np.int64), np.flatnonzero(batch.player >= 0)
        if len(rows):
            actions[rows] = self._strategy.choose(Decisions(games.game, batch, rows))
        return actions

    def analyze(self, view: View, /) -> Analysis:
        """What the agent thinks of the decision of the view's seat, which must be to move."""
        return self._strategy.analyze(LoneDecision(_check_to_move(view)))[0]

    def analyze_batch(self, views: Iterable[View], /) -> Analysis:
        """The same for views of one `Game`, with a row for each view in every array."""
        decisions = _decisions_of(views)
        return self._strategy.analyze(decisions) if decisions else Analysis(np.zeros((0, 0)))

    def reset(self, seed: int | None = None) -> None:
        """Seed the agent's random choices. None takes a fresh seed."""
        self._strategy.reseed(seed)

    def __repr__(self) -> str:
        return f"<{self._strategy.kind}>"


def strategy_of(agent: object) -> Strategy | None:
    """The strategy of one of our agents, and None for a user's."""
    return agent._strategy if isinstance(agent, BuiltInAgent) else None  # noqa: SLF001


def _decisions_of(views: Iterable[View]) -> Decisions | None:
    views = list(map(_check_to_move, views))
    if not views:
        return None
    game = views[0].game
    batch = unwrap_batch(game.batch(State(view.game, unwrap_view(view)) for view in views))
    return Decisions(game, batch, batch.all_rows())


def _check_to_move(view: View) -> View:
    if not isinstance(view, View):
        raise ValueError(f"agents act on a View, as from state.view(), not on {quoted(view)}")
    if unwrap_view(view).player != view.seat:
        raise IllegalActionError(f"player_{view.seat} is not to move, so it has no action")
    return view
