"""The games of one matchup. In every one of them, the learner is always the one to move."""

import copy
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Final, NamedTuple

import numpy as np
import torch
from torch import Tensor

from meeplezoo.agents.loading import load_agent
from meeplezoo.agents.networks.policy import PolicyAgent
from meeplezoo.envs.adapters.batch_step import BatchSettings, Stepper
from meeplezoo.envs.adapters.numpy_stepper import NumpyStepper
from meeplezoo.envs.adapters.one_seat_batch import OneSeatBatch, reward_weights
from meeplezoo.envs.compiler.slot import LEAD, OUTCOME
from meeplezoo.envs.core.agent import Agent, remembers
from meeplezoo.envs.core.compact import observe_compactly
from meeplezoo.envs.core.encoders import CompiledEncoder
from meeplezoo.envs.core.inner_batch import InnerBatch
from meeplezoo.envs.kit.layout import Array
from meeplezoo.envs.kit.randomness import derive_seed, new_streams
from meeplezoo.training.runs.league import Matchup
from meeplezoo.training.runs.settings import PAST, TrainConfig

if TYPE_CHECKING:
    from meeplezoo.envs.core.gpu_batch import GpuBatch

_HEAD_START: Final = 256  # the most random moves before the first rollout


class Positions(NamedTuple):
    """A row for each game. On the CPU they are arrays, and the observations may be compact."""

    observations: Any
    masks: Any
    movers: Any


class Rewards(NamedTuple):
    outcomes: Any  # (games, players)
    leads: Any  # (games, players): the change in each seat's lead
    ended: Any  # (games,)


class SelfBatch:
    """The learner holds every seat."""

    def __init__(self, matchup: Matchup, config: TrainConfig, gpu: torch.device | None) -> None:
        self._game, self._sets, self._gpu, self._config = matchup.game, matchup.sets, gpu, config
        encoder, self.count = matchup.game.encoder(config.encoder), matchup.num_envs
        compact = reads_compactly(config) and not gpu
        self._settings = BatchSettings(
            self.count, config.threads, encoder, LEAD, copy=False, compact=compact, starts=[]
        )
        self._buffers: dict[str, Tensor] = {}
        if gpu:
            from meeplezoo.envs.adapters.gpu_stepper import check_gpu_memory

            check_gpu_memory(self._settings, self._game, gpu, self._sets)

    def observe_into(self, observations: Tensor) -> None:
        """For a batch on a GPU, before it starts."""
        self._buffers["observations"] = observations

    def start(self, seed: int) -> None:
        streams = new_streams(derive_seed(seed, 1), self.count)
        games = InnerBatch.starting(self._game, streams, sets=self._sets)
        _give_head_starts(games, seed)
        self._hold(games)

    def saved(self) -> dict[str, Array]:
        return self._games.saved()

    def restore(self, saved: Mapping[str, Array]) -> None:
        self._hold(InnerBatch.from_saved(self._game, saved, self._sets))

    def begin_rollout(self, past: Agent | None, seed: int) -> None:
        self._stepper.synchronize()  # since a graph's steps raise no errors
        if len(rows := _overlong(self._running, self._config)):
            self._running.restart(rows)
            self._last = self._stepper.first_step()

    def positions(self) -> Positions:
        return Positions(self._last.observation, self._last.action_mask, self._last.player)

    def on_host(self) -> InnerBatch:
        """To be read, and not played on."""
        return self._stepper.games() if self._gpu else self._games

    def step(self, actions: Tensor) -> Rewards:
        step = self._last = self._stepper.step(actions if self._gpu else actions.numpy())
        return Rewards(step.returns, step.rewards, step.terminated | step.truncated)

    def _hold(self, games: InnerBatch) -> None:
        self._games, unused = games, new_streams(0, self.count)
        self._stepper: Stepper
        self._running: InnerBatch | GpuBatch
        if self._gpu:
            from meeplezoo.envs.adapters.gpu_stepper import GpuStepper

            stepper = GpuStepper(self._settings, games, unused, self._gpu, self._buffers)
            self._stepper, self._running = stepper, stepper.batch
        else:
            self._stepper, self._running = NumpyStepper(self._settings, games, unused), games
        self._last = self._stepper.first_step()


class OpponentBatch:
    """The learner holds one seat. A step includes the opponent's replies, however many they are."""

    def __init__(self, matchup: Matchup, config: TrainConfig) -> None:
        game, sets, spec, self.count = matchup
        self._config, self._encoder = config, game.encoder(config.encoder)
        self._plays_past = spec == PAST  # which `begin_rollout` brings
        stand_in = PolicyAgent(lambda _, masks: np.zeros(masks.shape), config.encoder, False, 0)
        opponent = stand_in if self._plays_past else load_agent(spec, game, 0)
        weights = reward_weights(config.reward)
        self._batch = OneSeatBatch(game, self.count, opponent, self._encoder, weights, sets=sets)

    def start(self, seed: int) -> None:
        batch = self._batch
        batch.start(seed)
        if not remembers(batch.opponent):  # which would miss the start of its game
            _give_head_starts(batch.games, seed)
            batch.let_opponent_reply(batch.games.all_rows())
            batch.begin(np.flatnonzero(batch.games.is_over))

    def saved(self) -> dict[str, Array]:
        return self._batch.saved()

    def restore(self, saved: Mapping[str, Array]) -> None:
        self._batch.restore(saved)

    def begin_rollout(self, past: Agent | None, seed: int) -> None:
        if past and self._plays_past:
            self._batch.set_opponent(copy.copy(past))  # each batch seeds its own
        self._batch.reseed(seed)
        self._batch.begin(_overlong(self._batch.games, self._config))

    def positions(self) -> Positions:
        games, seats, encoder = self._batch.games, self._batch.seats, self._encoder
        if reads_compactly(self._config) and isinstance(encoder, CompiledEncoder):
            compact = observe_compactly(encoder, games.slots, seats, games.raw_configs)
            return Positions(compact, games.masks, seats)
        return Positions(encoder.of_rows(games, games.all_rows(), seats), games.masks, seats)

    def on_host(self) -> InnerBatch:
        return self._batch.games

    def step(self, actions: Tensor) -> Rewards:
        batch, games = self._batch, self._batch.games
        totals = games.field("totals")[:, :, : games.game.players]
        before = totals.copy()
        batch.check_actions(actions.numpy())
        batch.play(actions.numpy())
        batch.let_opponent_reply(games.all_rows())
        change, ended = totals - before, games.is_over
        batch.begin(np.flatnonzero(ended))
        return Rewards(change[:, OUTCOME], change[:, LEAD], ended)


def reads_compactly(config: TrainConfig) -> bool:
    """On a CPU, as the built-in network does with a compiled encoding."""
    return config.network is None and isinstance(config.encoder, str)


def _give_head_starts(games: InnerBatch, seed: int) -> None:
    """Games of one length would otherwise stay in step for ever."""
    head_starts = np.random.default_rng(seed).integers(_HEAD_START, size=len(games))
    choices, actions = new_streams(derive_seed(seed, 0), len(games)), np.empty_like(head_starts)
    for made in range(_HEAD_START):
        games.game.engine.sample_actions(games.masks, choices, actions)
        rows = np.flatnonzero(head_starts > made)
        games.play(rows, actions[rows])
        games.restart(np.flatnonzero(games.is_over))


def _overlong(games: "InnerBatch | GpuBatch", config: TrainConfig) -> Array:
    """The rows to abandon: several at once, since the whole batch must then be observed again."""
    lengths, limit = games.lengths, config.longest_game * games.game.players
    return np.flatnonzero((lengths > 0.75 * limit) & (0 < limit < lengths.max()))
