"""The learner's opponents: itself, its earlier snapshots, and any other agents."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from meeplezoo.agents.loading import AgentSpec, load_agent
from meeplezoo.agents.networks.policy import PolicyStrategy
from meeplezoo.envs.adapters.one_seat_batch import OneSeatBatch, reward_weights
from meeplezoo.envs.core.agent import Agent, reset_agent
from meeplezoo.envs.core.game import Game, observer_for
from meeplezoo.envs.core.strategy import BuiltInAgent
from meeplezoo.envs.kit.layout import Array
from meeplezoo.envs.kit.randomness import derive_seed
from meeplezoo.training.runs.checkpoints import Snapshot
from meeplezoo.training.runs.settings import PAST, SELF, TrainConfig
from meeplezoo.training.sb3.export import frozen
from meeplezoo.training.sb3.one_seat_vec_env import OneSeatVecEnv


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


class LeagueVecEnv(OneSeatVecEnv):
    """A batch for each opponent at each number of players."""

    def __init__(self, games: Sequence[Game], config: TrainConfig) -> None:
        _check_alike(games, config)
        self._selves: dict[str, list[PolicyStrategy]] = {SELF: [], PAST: []}
        self._teachers: list[Agent] = []
        self.imitating = False
        self.teachers_actions: list[Array] = []  # a row for each step of the rollout
        places = [(game, spec) for game in games for spec in config.opponent]
        shares: dict[tuple[int, int], int] = {}  # equal entries share a batch, which is faster
        for number, (game, spec) in enumerate(places):
            key = games.index(game), config.opponent.index(spec)
            shares[key] = shares.get(key, 0) + len(range(number, config.num_envs, len(places)))
        weights, batches = reward_weights(config.reward, config.score_bonus), []
        for (game_number, spec_number), count in shares.items():
            game, spec = games[game_number], config.opponent[spec_number]
            if isinstance(spec, str) and spec in self._selves:
                # `begin_rollout` gives it its network.
                self._selves[spec].append(PolicyStrategy(lambda *_: None, config.encoder, False, 0))
                opponent: Agent = BuiltInAgent(self._selves[spec][-1])
            else:
                opponent = _load_opponent(spec, game)
            observer, teacher = observer_for(game, config.encoder), None
            if config.imitation_steps:
                self._teachers.append(teacher := load_agent(config.teacher, game, 0))
            batches.append(OneSeatBatch(game, count, opponent, observer, weights, teacher))
        super().__init__(batches, derive_seed(config.seed, 0))

    def begin_rollout(self, model: Any, now: Snapshot, past: Sequence[Snapshot], seed: int) -> None:
        """Seat the networks for one rollout, and seed all that will draw during it."""
        drawn = past[int(np.random.default_rng(seed).integers(len(past)))]
        for role, snapshot in ((SELF, now), (PAST, drawn)):
            if self._selves[role]:
                network = frozen(model, snapshot)
                for strategy in self._selves[role]:
                    strategy.policy = network
        for number, batch in enumerate(self._batches):
            batch.reseed(derive_seed(seed, number))
        for number, teacher in enumerate(self._teachers):
            reset_agent(teacher, derive_seed(seed, number, 0))
        self.teachers_actions.clear()

    def step_async(self, actions: Array) -> None:
        if self.imitating:
            choices = [batch.teachers_actions() for batch in self._batches]
            self.teachers_actions.append(np.concatenate(choices))
        super().step_async(actions)

    def saved(self) -> list[dict[str, Array]]:
        return [batch.saved() for batch in self._live()]

    def restore(self, saved: Sequence[Mapping[str, Array]]) -> Array:
        """Go on with these games, and give their observations."""
        for batch, games in zip(self._batches, saved, strict=True):
            batch.restore(games)
        self._started = True
        return self._observe()
