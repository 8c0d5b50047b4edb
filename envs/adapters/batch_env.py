"""Many games stepped at once, with the caller playing every seat."""

import functools
import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

import numpy as np
from gymnasium.spaces import Discrete
from numpy.typing import ArrayLike

from meeplezoo.envs.adapters.episode import check_reward
from meeplezoo.envs.compiler.thread_pool import check_threads
from meeplezoo.envs.core.game import Game, check_start, observer_for, rules_of
from meeplezoo.envs.core.inner_batch import InnerBatch, whole_numbers
from meeplezoo.envs.core.inner_state import InnerState
from meeplezoo.envs.core.memory import check_memory
from meeplezoo.envs.core.observers import CompiledObserver, Observer
from meeplezoo.envs.core.state import State
from meeplezoo.envs.core.view import Encoder
from meeplezoo.envs.kit.errors import ResetNeededError, check_whole, quoted
from meeplezoo.envs.kit.layout import Array
from meeplezoo.envs.kit.options import check_flag
from meeplezoo.envs.kit.randomness import check_seed, derive_seed, new_streams, optional_seed

_NO_SAMPLES = np.zeros(0, np.int64)


@dataclass(eq=False)
class BatchStep:
    """What `BatchEnv.reset` and `BatchEnv.step` return. Every array has a row for each game.

    The first three describe the decision that comes next, which is the first of a new game where
    one has just ended. The others describe the move that was just made.

    Attributes:
        observation: Shaped (games, *space.shape): what the seat to move sees. It is float32,
            unless your own encoder says otherwise.
        action_mask: int8, shaped (games, num_actions): 1 for each legal action.
        player: int64, shaped (games,): the seat to move.
        rewards: float32, shaped (games, players): what the move earned each seat, by seat number.
        terminated: bool, shaped (games,): whether the move ended the game.
        truncated: bool, shaped (games,): whether `max_turns` cut the game off.
        returns: float32, shaped (games, players): the result of each game that has just ended,
            and zero elsewhere.
    """

    observation: Array
    action_mask: Array
    player: Array
    rewards: Array
    terminated: Array
    truncated: Array
    returns: Array
    _observe_endings: Callable[[], Array] = field(repr=False)

    @functools.cached_property
    def final_observation(self) -> Array:
        """Shaped (games, players, *space.shape): each seat's last observation of a finished game.

        Other games' rows are zero. It is built when first read, so it costs nothing if it is not.
        """
        return self._observe_endings()


class BatchEnv:
    """Many games stepped at once in compiled code, for self-play. Get one from `batch_env`.

    You play every seat: each step takes one action for each game, for whichever seat is to move.
    A game that ends restarts within the same step, so every row always has a decision to make.

    Attributes:
        game: The `Game` that is being played.
        observation_space: The space of one game's observation.
        action_space: The space of one game's action.

    Example:
        >>> import meeplezoo as mz
        >>> batch = mz.batch_env("hununga", num_envs=64, seed=0)
        >>> step = batch.reset()
        >>> step = batch.step(batch.sample_actions())
        >>> step.observation.shape, step.rewards.shape
        ((64, 618), (64, 2))
    """

    def __init__(
        self,
        game: Game,
        num_envs: int,
        *,
        seed: int | None = None,
        threads: int = 1,
        encoder: str | Encoder = "flat",
        reward: str = "outcome",
        copy: bool = True,
        start_states: Iterable[State] | None = None,
    ) -> None:
        self.game = game
        self._count = check_whole("num_envs", num_envs, 1)
        self._threads = check_threads(threads)
        self._observer = observer_for(game, encoder)
        self._reward = check_reward(reward)
        self._copy = check_flag("copy", copy)
        self._starts = [] if start_states is None else _check_starts(game, start_states)
        self._next_seed = optional_seed(seed)
        self.observation_space = self._observer.space
        self.action_space: Discrete[np.int64] = Discrete(game.num_actions)
        check_memory(f"a batch of {self._count:,} games", self._count * self._bytes_per_game())
        self._games: InnerBatch | None = None
        self._buffers: tuple[Array, ...] | None = None

    @property
    def num_envs(self) -> int:
        """The number of games."""
        return self._count

    def reset(self, seed: int | None = None) -> BatchStep:
        """Start every game anew. Without a seed, the new games follow from the last seed."""
        seed = check_seed(self._next_seed if seed is None else seed)
        dice = new_streams(derive_seed(seed, 0), self._count)
        games = self._games = InnerBatch.starting(rules_of(self.game), dice, self._starts)
        self._choices = new_streams(derive_seed(seed, 1), self._count)
        self._next_seed = derive_seed(seed, 2)
        self._samples, self._sampling = _NO_SAMPLES, False
        self._rows = games.all_rows()
        self._finals = np.zeros_like(games.slots)
        nothing = (np.zeros_like(array) for array in self._new_buffers()[3:])
        return self._package(self.observe(), games.masks.copy(), games.player, *nothing)

    def step(self, actions: ArrayLike) -> BatchStep:
        """Play one action in each game.

        Args:
            actions: Whole numbers, shaped (games,).

        Raises:
            IllegalActionError: One of them is not legal. None is then played.
        """
        games, observer = self._live(), self._observer
        moves = whole_numbers("actions", actions, self._count)
        games.check_moves(self._rows, moves)
        out = self._buffers or self._new_buffers()
        if not self._copy:
            self._buffers = out
        compiled = observer.encoding.write if isinstance(observer, CompiledObserver) else None
        driver = games.rules.engine.step(compiled)
        # Whoever sampled the last actions will want the next, which are cheapest to draw now.
        samples = np.empty(self._count * self._sampling, np.int64)
        outputs = (self._reward, self._finals, out, self._choices, samples)
        games.step(driver, self._threads, moves, *outputs)
        self._samples, self._sampling = samples, False
        observation = (
            out[0].reshape(-1, *self.observation_space.shape) if compiled else self.observe()
        )
        return self._package(observation, *out[1:])

    def sample_actions(self) -> Array:
        """int64, shaped (games,): a uniformly random legal action for each game, from the seed."""
        games = self._live()
        actions, self._samples, self._sampling = self._samples, _NO_SAMPLES, True
        if not len(actions):
            actions = np.empty(self._count, np.int64)
            games.rules.engine.sample_actions(games.masks, self._choices, actions)
        return actions

    def observe(self, seat: ArrayLike | None = None) -> Array:
        """Each game as one of its seats sees it, shaped (games, *space.shape).

        Args:
            seat: One seat for all games, or one for each. By default it is the seat to move.
        """
        games = self._live()
        return self._observer.of_rows(games, self._rows, games.check_seats(seat))

    def state(self, index: int) -> State:
        """A copy of one game, with its history and its future dice."""
        games = self._live()
        return State(self.game, games.state(games.check_row(index)))

    def _live(self) -> InnerBatch:
        if self._games is None:
            raise ResetNeededError("there are no games yet: call reset() first")
        return self._games

    def _bytes_per_game(self) -> int:
        observation = 4 * math.prod(self.observation_space.shape)
        # Twice: a caller holds the last step while the next is made.
        return 2 * (observation + self.game.num_actions + rules_of(self.game).slot_size)

    def _new_buffers(self) -> tuple[Array, ...]:
        count, game = self._count, self.game
        size = self._observer.size if isinstance(self._observer, CompiledObserver) else 0
        return (
            np.empty((count, size), np.float32),
            np.empty((count, game.num_actions), np.int8),
            np.empty(count, np.int64),
            np.empty((count, game.players), np.float32),
            np.empty(count, np.bool_),
            np.empty(count, np.bool_),
            np.empty((count, game.players), np.float32),
        )

    def _package(self, *arrays: Array) -> BatchStep:
        observation, mask, player, rewards, terminated, truncated, returns = arrays
        rows = (terminated | truncated).nonzero()[0]
        endings = _FinalObservations(
            self._live(), rows, self._finals.take(rows, axis=0), self._observer
        )
        return BatchStep(
            observation, mask, player, rewards, terminated, truncated, returns, endings
        )


class _FinalObservations:
    """The games that ended in one step, ready to be observed from every seat."""

    def __init__(self, games: InnerBatch, rows: Array, slots: Array, observer: Observer) -> None:
        self._rows, self._slots, self._observer = rows, slots, observer
        self._shape = (len(games), games.rules.players)
        if not isinstance(observer, CompiledObserver):  # a user's encoder may read the history
            self._ended = games.finished(rows, slots)

    def __call__(self) -> Array:
        observer, space = self._observer, self._observer.space
        out = np.zeros((*self._shape, *space.shape), space.dtype)
        for seat in range(self._shape[1]):
            seats = np.full(len(self._rows), seat, np.int64)
            if isinstance(observer, CompiledObserver):
                out[self._rows, seat] = observer.of_slots(self._slots, seats)
            else:
                out[self._rows, seat] = observer.of_rows(self._ended, self._ended.all_rows(), seats)
        return out


def _check_starts(game: Game, states: Iterable[State]) -> list[InnerState]:
    starts = [check_start(game, s).clone() for s in states] if isinstance(states, Iterable) else []
    if not starts:
        raise ValueError(f"start_states must be a list of one or more states, not {quoted(states)}")
    return starts
