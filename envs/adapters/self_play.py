"""Many games stepped at once, with the caller playing every seat."""

import functools
import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

import numpy as np
from gymnasium.spaces import Discrete
from numpy.typing import ArrayLike

from meeplezoo.envs.adapters.referee import check_reward
from meeplezoo.envs.core.batch import GameBatch, whole_numbers
from meeplezoo.envs.core.crew import check_threads, run_split
from meeplezoo.envs.core.encoders import BoundEncoder, CompiledEncoder, Encoder
from meeplezoo.envs.core.errors import ResetNeededError, check_whole, quoted
from meeplezoo.envs.core.game import Game
from meeplezoo.envs.core.layout import Array
from meeplezoo.envs.core.memory import check_memory
from meeplezoo.envs.core.options import check_flag
from meeplezoo.envs.core.randomness import check_seed, derive_seed, new_streams
from meeplezoo.envs.core.state import State

_NO_SAMPLES = np.zeros(0, np.int64)


@dataclass(eq=False)
class BatchStep:
    """The first three describe the seat about to move; the rest, the move just made."""

    observation: Array
    action_mask: Array
    player: Array
    rewards: Array
    """Shaped (games, players), by absolute seat."""
    terminated: Array
    truncated: Array
    returns: Array
    """Shaped (games, players): the result of each game that has just ended, and zero elsewhere."""
    _observe_endings: Callable[[], Array] = field(repr=False)

    @functools.cached_property
    def final_observation(self) -> Array:
        """Shaped (games, players, ...): each seat's last sight of a game that has just ended.

        Zero elsewhere. It is built when first read, so it costs nothing if it is not.
        """
        return self._observe_endings()


class BatchEnv:
    """A finished game restarts within the same step."""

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
        self._encoder = game.encoder(encoder)
        self._reward = check_reward(reward)
        self._copy = check_flag("copy", copy)
        self._starts = [] if start_states is None else _check_starts(game, start_states)
        self._next_seed = check_seed(seed)
        self.observation_space = self._encoder.space
        self.action_space: Discrete[np.int64] = Discrete(game.num_actions)
        check_memory(f"a batch of {self._count:,} games", self._count * self._bytes_a_game())
        self._games: GameBatch | None = None
        self._buffers: tuple[Array, ...] | None = None

    @property
    def num_envs(self) -> int:
        return self._count

    def reset(self, seed: int | None = None) -> BatchStep:
        """Start every game anew. Without a seed, the stream of games goes on."""
        seed = self._next_seed if seed is None else check_seed(seed)
        dice = new_streams(derive_seed(seed, 0), self._count)
        games = self._games = GameBatch._starting(self.game, dice, self._starts)
        self._choices = new_streams(derive_seed(seed, 1), self._count)
        self._next_seed = derive_seed(seed, 2)
        self._samples, self._sampling = _NO_SAMPLES, False
        self._rows = games._all_rows()
        self._finals = np.zeros_like(games._slots)
        nothing = (np.zeros_like(array) for array in self._new_buffers()[3:])
        return self._package(self.observe(), games.action_mask, games.player, *nothing)

    def step(self, actions: ArrayLike) -> BatchStep:
        """Play one action in each game. If any is illegal, none is played."""
        games, encoder = self._live(), self._encoder
        moves = whole_numbers("actions", actions, self._count)
        games._check_moves(self._rows, moves)
        out = self._buffers or self._new_buffers()
        if not self._copy:
            self._buffers = out
        compiled = encoder._encoding.write if isinstance(encoder, CompiledEncoder) else None
        driver = self.game._engine.step(compiled)
        # Whoever sampled the last actions will want the next, which are cheapest to draw now.
        samples = np.empty(self._count * self._sampling, np.int64)
        inputs = (games._table, self.game._raw_config, moves, self._reward, self._finals)
        rows = range(self._count)
        games._make_room(
            max(run_split(driver, rows, self._threads, *inputs, out, self._choices, samples))
        )
        self._samples, self._sampling = samples, False
        observation = (
            out[0].reshape(-1, *self.observation_space.shape) if compiled else self.observe()
        )
        return self._package(observation, *out[1:])

    def sample_actions(self) -> Array:
        """A uniformly random legal action for each game, from the batch's own seed."""
        masks = self._live()._masks
        actions, self._samples, self._sampling = self._samples, _NO_SAMPLES, True
        if not len(actions):
            actions = np.empty(self._count, np.int64)
            self.game._engine.sample_actions(masks, self._choices, actions)
        return actions

    def observe(self, seat: ArrayLike | None = None) -> Array:
        """Every game as one seat sees it, or a seat for each game; by default, the seat to move."""
        return self._live().observe(seat, self._encoder)

    def state(self, index: int) -> State:
        """A copy of one game, with its history and its future dice."""
        return self._live().state(index)

    def _live(self) -> GameBatch:
        if self._games is None:
            raise ResetNeededError("there are no games yet: call reset() first")
        return self._games

    def _bytes_a_game(self) -> int:
        observation = 4 * math.prod(self.observation_space.shape)
        # Twice: a caller holds the last step while the next is made.
        return 2 * (observation + self.game.num_actions + self.game._engine.slot_type.itemsize)

    def _new_buffers(self) -> tuple[Array, ...]:
        count, game = self._count, self.game
        size = self._encoder._size if isinstance(self._encoder, CompiledEncoder) else 0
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
        endings = _Endings(self._live(), self._finals.take(rows, axis=0), rows, self._encoder)
        return BatchStep(
            observation, mask, player, rewards, terminated, truncated, returns, endings
        )


class _Endings:
    """The games that ended in one step, ready to be observed from every seat."""

    def __init__(self, games: GameBatch, slots: Array, rows: Array, encoder: BoundEncoder) -> None:
        self._encoder, self._slots, self._rows = encoder, slots, rows
        self._shape = (len(games), games.game.players)
        self._states = []
        if not isinstance(encoder, CompiledEncoder):
            # A user's encoder may read the history, and the next step overwrites the logs.
            masks = np.zeros_like(games._masks[rows])
            table = (slots, masks, games._logs[rows], games._starts)
            ended = GameBatch(games.game, games._origins, table)
            self._states = [ended.state(index) for index in range(len(rows))]

    def __call__(self) -> Array:
        encoder, space = self._encoder, self._encoder.space
        out = np.zeros((*self._shape, *space.shape), space.dtype)
        for seat in range(self._shape[1]):
            if isinstance(encoder, CompiledEncoder):
                seats = np.full(len(self._rows), seat, np.int64)
                out[self._rows, seat] = encoder._of_slots(self._slots, seats)
            else:
                for row, state in zip(self._rows, self._states, strict=True):
                    out[row, seat] = encoder._of_state(state, seat)
        return out


def _check_starts(game: Game, states: Iterable[State]) -> list[State]:
    starts = [game._check_start(s).clone() for s in states] if isinstance(states, Iterable) else []
    if not starts:
        raise ValueError(f"start_states must be a list of one or more states, not {quoted(states)}")
    return starts
