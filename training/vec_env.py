"""A batch of games as a Stable-Baselines3 VecEnv."""

from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices, VecEnvStepReturn

from meeplezoo.agents.loading import AgentSpec, load_agent
from meeplezoo.envs.adapters.referee import check_reward
from meeplezoo.envs.core.batch import whole_numbers
from meeplezoo.envs.core.encoders import Encoder
from meeplezoo.envs.core.errors import ResetNeededError, check_whole
from meeplezoo.envs.core.game import Game, load_game
from meeplezoo.envs.core.layout import Array
from meeplezoo.envs.core.memory import check_memory
from meeplezoo.envs.core.players import Agent
from meeplezoo.envs.core.randomness import check_seed, derive_seed
from meeplezoo.envs.core.slot import LEAD, REWARDS
from meeplezoo.training.tables import Table

__all__ = ["SelfPlayVecEnv"]


def pay_for(reward: str, score_bonus: float = 0.0) -> Array:
    pay = np.zeros(len(REWARDS))
    pay[check_reward(reward)] = 1
    pay[LEAD] += score_bonus
    return pay


class TablesVecEnv(VecEnv):
    """The streams of several tables, one after another."""

    render_mode = None

    def __init__(self, tables: Sequence[Table], seed: int | None) -> None:
        self._tables, self._next_seed, self._started = tables, check_seed(seed), False
        edges = np.cumsum([0, *(table.count for table in tables)]).tolist()
        self._shares = list(zip(tables, map(slice, edges, edges[1:]), strict=True))
        space = tables[0].encoder.space
        super().__init__(edges[-1], space, gymnasium.spaces.Discrete(tables[0].game.num_actions))

    @property
    def seats(self) -> Array:
        """The learner's seat in each stream."""
        return np.concatenate([table.seats for table in self._live()])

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
        for number, table in enumerate(self._tables):
            table.start(derive_seed(seed, 1, number))
        self._started = True
        return self._observe()

    def step_async(self, actions: Array) -> None:
        self._live()
        moves = whole_numbers("actions", actions, self.num_envs)
        for table, share in self._shares:
            table.games._check_moves(table.rows, moves[share])
        for table, share in self._shares:
            table.games._move(table.rows, moves[share])

    def step_wait(self) -> VecEnvStepReturn:
        self._live()
        rewards, done = np.empty(self.num_envs, np.float32), np.zeros(self.num_envs, np.bool_)
        infos: list[dict[str, Any]] = [{"TimeLimit.truncated": False} for _ in range(self.num_envs)]
        for table, share in self._shares:
            rewards[share], endings = table.answer()
            for row, info in endings.items():
                infos[share.start + row], done[share.start + row] = info, True
        return self._observe(), rewards, done, infos

    def action_masks(self) -> Array:
        return np.concatenate([table.games._masks for table in self._live()]).view(np.bool_)

    def close(self) -> None:
        self._started = False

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

    def _live(self) -> Sequence[Table]:
        if not self._started:
            raise ResetNeededError("there are no games yet: call reset() first")
        return self._tables

    def _observe(self) -> Array:
        space: Any = self.observation_space
        out = np.empty((self.num_envs, *space.shape), space.dtype)
        for table, share in self._shares:
            table.observe(out[share])
        return out


class SelfPlayVecEnv(TablesVecEnv):
    """Each stream follows one seat through a game, and `opponent` moves for all the others.

    A step's reward is all that the seat earned until its next decision, so a loss that comes
    on another's move reaches it. The seat is drawn anew for each game. An opponent that has
    `reset` and no `act_batch` may remember its game, so each stream gets a copy of its own.
    """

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
        self.game, seed = load_game(game, **options), check_seed(seed)
        count, bound = check_whole("num_envs", num_envs, 1), self.game.encoder(encoder)
        check_memory(f"{count:,} environments", count * 8 * int(np.prod(bound.space.shape)))
        agent = load_agent(opponent, self.game, seed)
        super().__init__([Table(self.game, count, agent, bound, pay_for(reward))], seed)

    @property
    def opponent(self) -> Agent:
        """Set it to an agent or its name at any time; it takes over the games in progress."""
        return self._tables[0].opponent

    @opponent.setter
    def opponent(self, agent: AgentSpec) -> None:
        self._tables[0].opponent = load_agent(agent, self.game, self._next_seed)
        if self._started:
            self._tables[0].seat_opponent()
