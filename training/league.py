"""The learner's opponents: itself, its earlier snapshots, and any other agents."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from meeplezoo.agents.loading import load_agent
from meeplezoo.agents.network import Network
from meeplezoo.agents.policy import Policy, PolicyAgent
from meeplezoo.agents.sb3 import Sb3Logits
from meeplezoo.envs.core.game import Game
from meeplezoo.envs.core.layout import Array
from meeplezoo.envs.core.players import Agent, Decisions, choose_for, reset_agent
from meeplezoo.envs.core.randomness import derive_seed
from meeplezoo.training.settings import PAST, SELF, TrainConfig
from meeplezoo.training.tables import Table
from meeplezoo.training.torch_policy import RowPolicy, Snapshot, exported_weights
from meeplezoo.training.vec_env import TablesVecEnv, pay_for


def frozen(policy: Any, snapshot: Snapshot) -> Policy:
    """What `policy` would play with these weights. Ours runs in NumPy, which has less overhead."""
    if isinstance(policy, RowPolicy):
        sizes = int(np.prod(policy.observation_space.shape or ())), policy.action_count
        return Network(exported_weights(snapshot), *sizes)
    twin = type(policy)(**policy._get_constructor_parameters()).to(policy.device)
    twin.load_state_dict(snapshot)
    twin.set_training_mode(False)
    return Sb3Logits(twin)


class LeagueVecEnv(TablesVecEnv):
    """A table for each opponent at each number of players."""

    def __init__(self, games: Sequence[Game], config: TrainConfig) -> None:
        self._selves: dict[str, list[PolicyAgent]] = {SELF: [], PAST: []}
        self._teachers: dict[Table, Agent] = {}
        self.advising = False
        self.advice: list[Array] = []  # the teacher's choices, a row for each step
        places = [(game, spec) for game in games for spec in config.opponent]
        shares: dict[tuple[int, int], int] = {}  # equal entries share a table, which is faster
        for number, (game, spec) in enumerate(places):
            key = games.index(game), config.opponent.index(spec)
            shares[key] = shares.get(key, 0) + len(range(number, config.num_envs, len(places)))
        pay, tables = pay_for(config.reward, config.score_bonus), []
        for (game_number, spec_number), count in shares.items():
            game, spec = games[game_number], config.opponent[spec_number]
            if isinstance(spec, str) and spec in self._selves:
                self._selves[spec].append(PolicyAgent(lambda *_: None, config.encoder, False, 0))
                opponent: Agent = self._selves[spec][-1]  # `line_up` gives it its network
            else:
                opponent = load_agent(spec, game, 0)
            tables.append(Table(game, count, opponent, game.encoder(config.encoder), pay))
            if config.imitation_steps:
                self._teachers[tables[-1]] = load_agent(config.teacher, game, 0)
        super().__init__(tables, derive_seed(config.seed, 0))

    def line_up(self, policy: Any, now: Snapshot, past: Sequence[Snapshot], seed: int) -> None:
        """Seat the networks for one rollout, and seed all that will draw during it."""
        drawn = past[int(np.random.default_rng(seed).integers(len(past)))]
        for role, snapshot in ((SELF, now), (PAST, drawn)):
            if self._selves[role]:
                network = frozen(policy, snapshot)
                for agent in self._selves[role]:
                    agent.policy = network
        for number, table in enumerate(self._tables):
            table.reseed(derive_seed(seed, number))
        for number, teacher in enumerate(self._teachers.values()):
            reset_agent(teacher, derive_seed(seed, number, 0))
        self.advice.clear()

    def step_async(self, actions: Array) -> None:
        if self.advising:
            choices = [
                choose_for(teacher, Decisions(table.games, table.rows))
                for table, teacher in self._teachers.items()
            ]
            for table, chosen in zip(self._teachers, choices, strict=True):
                table.games._check_moves(table.rows, chosen)
            self.advice.append(np.concatenate(choices))
        super().step_async(actions)

    def saved(self) -> list[dict[str, Array]]:
        return [table.saved() for table in self._live()]

    def restore(self, saved: Sequence[Mapping[str, Array]]) -> Array:
        """Go on with these games, and give their observations."""
        for table, games in zip(self._tables, saved, strict=True):
            table.restore(games)
        self._started = True
        return self._observe()
