"""A batch of games as a Stable-Baselines3 VecEnv."""

import copy
from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices, VecEnvStepReturn

from meeplezoo.agents.loading import AgentSpec, load_agent
from meeplezoo.envs.adapters.one_seat import START_TRIES, never_moved
from meeplezoo.envs.adapters.referee import check_reward
from meeplezoo.envs.core.batch import GameBatch, whole_numbers
from meeplezoo.envs.core.encoders import Encoder
from meeplezoo.envs.core.errors import ResetNeededError, check_whole
from meeplezoo.envs.core.game import Game, load_game
from meeplezoo.envs.core.layout import Array
from meeplezoo.envs.core.memory import check_memory
from meeplezoo.envs.core.players import play_rows, reset_agent
from meeplezoo.envs.core.randomness import check_seed, derive_seed, new_streams

__all__ = ["SelfPlayVecEnv"]


class SelfPlayVecEnv(VecEnv):
    """Each stream follows one seat through a game, and `opponent` moves for all the others.

    A step's reward is all that the seat earned until its next decision, so a loss that comes
    on another's move reaches it. The seat is drawn anew for each game. An opponent that has
    `reset` and no `act_batch` may remember its game, so each stream gets a copy of its own.
    """

    render_mode = None

    def __init__(
        self,
        game: str | Game,
        num_envs: int,
        opponent: AgentSpec = "random",
        *,
        seed: int | None = None,
        encoder: str | Encoder = "flat",
        reward: str = "outcome",
        **options: Any,
    ) -> None:
        self.game = load_game(game, **options)
        self._next_seed = check_seed(seed)
        self.opponent = load_agent(opponent, self.game, self._next_seed)
        self._encoder = self.game.encoder(encoder)
        self._reward = check_reward(reward)
        self._games: GameBatch | None = None
        count, space = check_whole("num_envs", num_envs, 1), self._encoder.space
        check_memory(f"{count:,} environments", count * 8 * int(np.prod(space.shape)))
        super().__init__(count, space, gymnasium.spaces.Discrete(self.game.num_actions))

    def seed(self, seed: int | None = None) -> Sequence[int | None]:
        """Set the seed of the next `reset`."""
        self._next_seed = check_seed(seed)
        return [self._next_seed] * self.num_envs

    def set_options(self, options: Any = None) -> None:
        if options:
            raise ValueError(
                "these streams take no reset options; give the game's when making them"
            )

    def reset(self) -> Array:
        seed, self._next_seed = self._next_seed, derive_seed(self._next_seed, 0)
        self._games = GameBatch.starting(
            self.game, new_streams(derive_seed(seed, 1), self.num_envs)
        )
        self._seat_draws = np.random.default_rng(derive_seed(seed, 2))
        reset_agent(self.opponent, derive_seed(seed, 3))
        remembers = hasattr(self.opponent, "reset") and not hasattr(self.opponent, "act_batch")
        self._twins = [copy.deepcopy(self.opponent) for _ in range(self.num_envs * remembers)]
        self.seats = np.zeros(self.num_envs, np.int64)
        self._earned = np.zeros(self.num_envs)
        self._begin(self._games._all_rows())
        return self._observe(self._games._all_rows())

    def step_async(self, actions: Array) -> None:
        games = self._live()
        games._apply(games._all_rows(), whole_numbers("actions", actions, self.num_envs))

    def step_wait(self) -> VecEnvStepReturn:
        games = self._live()
        rows = games._all_rows()
        self._let_opponent_play(rows)
        before, self._earned = self._earned, games._totals(self._reward)[rows, self.seats]
        rewards, done = (self._earned - before).astype(np.float32), games.is_over
        infos: list[dict[str, Any]] = [{"TimeLimit.truncated": False} for _ in range(self.num_envs)]
        if len(ended := np.flatnonzero(done)):
            truncated, returns = games.truncated, games.returns
            for row, observation in zip(ended, self._observe(ended), strict=True):
                infos[row] = {
                    "TimeLimit.truncated": bool(truncated[row]),
                    "terminal_observation": observation,
                    "is_success": bool(returns[row, self.seats[row]] > 0),
                }
            self._begin(ended)
        return self._observe(rows), rewards, done, infos

    def action_masks(self) -> Array:
        return self._live()._masks.astype(np.bool_)

    def close(self) -> None:
        self._games = None

    def has_attr(self, attr_name: str) -> bool:
        return hasattr(self, attr_name)

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        """The streams share their attributes."""
        return [getattr(self, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        if len(set(self._get_indices(indices))) != self.num_envs:
            raise ValueError(f"the streams share their attributes: set {attr_name!r} for all")
        setattr(self, attr_name, value)

    def env_method(
        self, method_name: str, *method_args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        """Call a method that gives a row for each stream, which is to say `action_masks`."""
        if method_name != "action_masks":
            raise AttributeError(f"the streams' only method is action_masks, not {method_name!r}")
        return list(self.action_masks()[list(self._get_indices(indices))])

    def env_is_wrapped(self, wrapper_class: type[Any], indices: VecEnvIndices = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def _live(self) -> GameBatch:
        if self._games is None:
            raise ResetNeededError("there are no games yet: call reset() first")
        return self._games

    def _observe(self, rows: Array) -> Array:
        return self._encoder._of_rows(self._live(), rows, self.seats[rows])

    def _begin(self, rows: Array) -> None:
        """Start games in these streams, and play on to the learner's first decision."""
        games = self._live()
        for _ in range(START_TRIES):
            games._restart(rows)
            self.seats[rows] = self._seat_draws.integers(self.game.players, size=len(rows))
            self._earned[rows] = self.game._opening._totals(self._reward)[self.seats[rows]]
            for row in rows if self._twins else ():
                reset_agent(self._twins[row], int(self._seat_draws.integers(2**63)))
            self._let_opponent_play(rows)
            rows = rows[games.is_over[rows]]
            if not len(rows):
                return
        raise never_moved("the learner")

    def _let_opponent_play(self, rows: Array) -> None:
        games = self._live()
        while True:
            players = games.player[rows]
            rows = rows[(players >= 0) & (players != self.seats[rows])]
            if not len(rows):
                return
            if self._twins:
                for row in rows:
                    play_rows(self._twins[row], games, np.array([row]))
            else:
                play_rows(self.opponent, games, rows)
