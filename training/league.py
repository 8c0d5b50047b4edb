"""The learner's opponents: itself, its earlier snapshots, and any other agents."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from meeplezoo.agents.loading import AgentSpec, load_agent
from meeplezoo.agents.network import Network
from meeplezoo.agents.policy import Policy, PolicyAgent
from meeplezoo.agents.sb3 import Sb3Logits, build_policy
from meeplezoo.envs.core.game import Game
from meeplezoo.envs.core.layout import Array
from meeplezoo.envs.core.players import Agent, Decisions, choose_for, reset_agent
from meeplezoo.envs.core.randomness import derive_seed
from meeplezoo.training.settings import PAST, SELF, TrainConfig
from meeplezoo.training.tables import Table
from meeplezoo.training.torch_policy import RowPolicy, Snapshot, exported_weights
from meeplezoo.training.vec_env import TablesVecEnv, pay_for


def frozen(model: Any, snapshot: Snapshot) -> Policy:
    """What the model would play with these weights. Ours runs in NumPy, which has less overhead."""
    policy = model.policy
    if isinstance(policy, RowPolicy):
        sizes = int(np.prod(policy.observation_space.shape or ())), policy.action_count
        return Network(exported_weights(snapshot), *sizes)
    return Sb3Logits(build_policy(vars(model), snapshot).to(policy.device))


def _load_opponent(spec: AgentSpec, game: Game) -> Agent:
    try:
        return load_agent(spec, game, 0)
    except ValueError as error:
        error.add_note(f"An opponent is one agent, {SELF!r} or {PAST!r}.")
        raise


def _check_alike(games: Sequence[Game], config: TrainConfig) -> None:
    shapes = {(game.encoder(config.encoder).space.shape, game.num_actions) for game in games}
    if len(shapes) > 1:
        raise ValueError(
            f"one network cannot play these player_counts: the observations and the numbers of "
            f"actions of {games[0].id} differ between them, as {sorted(shapes)}"
        )


class LeagueVecEnv(TablesVecEnv):
    """A table for each opponent at each number of players."""

    def __init__(self, games: Sequence[Game], config: TrainConfig) -> None:
        _check_alike(games, config)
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
                opponent = _load_opponent(spec, game)
            tables.append(Table(game, count, opponent, game.encoder(config.encoder), pay))
            if config.imitation_steps:
                self._teachers[tables[-1]] = load_agent(config.teacher, game, 0)
        super().__init__(tables, derive_seed(config.seed, 0))

    def line_up(self, model: Any, now: Snapshot, past: Sequence[Snapshot], seed: int) -> None:
        """Seat the networks for one rollout, and seed all that will draw during it."""
        drawn = past[int(np.random.default_rng(seed).integers(len(past)))]
        for role, snapshot in ((SELF, now), (PAST, drawn)):
            if self._selves[role]:
                network = frozen(model, snapshot)
                for agent in self._selves[role]:
                    agent._policy = network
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
