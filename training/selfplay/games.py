"""The games of a run, stepped together. Every decision that is not the learner's is made here."""

from collections.abc import Mapping, Sequence
from typing import Any, Final, NamedTuple

import numpy as np
import torch
from torch import Tensor

from meeplezoo.agents.networks.policy import Policy, PolicyStrategy
from meeplezoo.envs.adapters.agent_copies import BatchAgent
from meeplezoo.envs.adapters.batch_step import BatchSettings, BatchStep, Stepper
from meeplezoo.envs.adapters.numpy_stepper import NumpyStepper
from meeplezoo.envs.adapters.one_seat_batch import reward_weights
from meeplezoo.envs.compiler.slot import LEAD, OUTCOME, REWARDS
from meeplezoo.envs.core.agent import Agent, remembers, reset_agent
from meeplezoo.envs.core.compact import CompactObservation, check_compact_size, joined
from meeplezoo.envs.core.devices import check_device
from meeplezoo.envs.core.game import Game, observer_for, rules_of
from meeplezoo.envs.core.inner_batch import InnerBatch
from meeplezoo.envs.core.observers import CompiledObserver
from meeplezoo.envs.core.strategy import BuiltInAgent
from meeplezoo.envs.kit.layout import Array
from meeplezoo.envs.kit.randomness import derive_seed, new_streams
from meeplezoo.training.runs.league import Matchup, load_opponent, matchups
from meeplezoo.training.runs.settings import PAST, SELF, TrainConfig
from meeplezoo.training.selfplay.decisions import CompactReader, Decisions, DenseReader

_CPU: Final = torch.device("cpu")
_HEAD_START: Final = 256  # the most random moves before the first rollout


class Results(NamedTuple):
    """Of one step."""

    rewards: Tensor  # (games, 2, seats): the outcome and the change in the lead, by seat number
    ended: Tensor  # (games,)
    steps: Tensor  # how many of its moves were the learner's, forced ones included


class Games:
    """A batch for each opponent in each game, which the loop sees as one.

    Against 'self' the learner holds every seat. Against any other opponent it holds one, which the
    game's dice decide.

    Attributes:
        players: Shaped (games,): each game's number of players.
        weights: Shaped (2, 1): what the outcome and the lead count for in the reward.
    """

    def __init__(self, games: Sequence[Game], config: TrainConfig, device: torch.device) -> None:
        shares, self._device = matchups(games, config), device
        self.seats = rules_of(games[0]).definition.players[-1]
        observer, num_actions = observer_for(games[0], config.encoder), games[0].num_actions
        compiled = isinstance(observer, CompiledObserver)
        # Agents and encoders in Python need the games on the CPU.
        on_gpu = device.type == "cuda" and compiled and all(s.opponent == SELF for s in shares)
        self._home = check_device(device) if on_gpu else _CPU
        self._reader: CompactReader | DenseReader
        if compact := compiled and not on_gpu:
            check_compact_size((config.num_envs, observer.size))
            self._reader = CompactReader(observer, num_actions)
        else:
            self._reader = DenseReader(observer, num_actions, self._home)
        self._batches = [_Batch(share, config, self._home, compact) for share in shares]
        counts = [share.game.players for share in shares for _ in range(share.num_envs)]
        self.players = torch.tensor(counts, device=device)
        weights = reward_weights(config.reward, config.score_bonus)
        self.weights = torch.tensor(weights[:, np.newaxis], dtype=torch.float32, device=device)

    def __len__(self) -> int:
        return len(self.players)

    @property
    def batch_count(self) -> int:
        return len(self._batches)

    def start(self, seed: int) -> None:
        for number, batch in enumerate(self._batches):
            batch.start(derive_seed(seed, number))

    def saved(self) -> list[dict[str, Array]]:
        """Nothing on a GPU, where copying the games would cost more than starting new ones."""
        return [batch.games.saved() for batch in self._batches] if self._home == _CPU else []

    def restore(self, saved: Sequence[Mapping[str, Array]]) -> None:
        for batch, games in zip(self._batches, saved, strict=True):
            batch.restore(games)

    def begin_rollout(self, past: Policy | None, seed: int) -> None:
        for number, batch in enumerate(self._batches):
            batch.begin_rollout(past, derive_seed(seed, number))

    def decisions(self) -> tuple[Decisions, Tensor]:
        """Those of the learner that are not forced, and the seat that makes each."""
        steps = [batch.last for batch in self._batches]
        self._learning = _together([batch.learning() for batch in self._batches])
        inputs = [_together([step.observation for step in steps])]
        inputs += [_together([step.action_mask for step in steps]), self._learning]
        if isinstance(self._reader, DenseReader):
            inputs = [torch.as_tensor(part, device=self._home) for part in inputs]
        decisions, self._actions = self._reader.read(*inputs)
        self._deciding = decisions.games
        movers = torch.as_tensor(_together([step.player for step in steps]))[decisions.games]
        return decisions.to(self._device), movers.to(self._device)

    def step(self, chosen: Tensor) -> Results:
        """Make a move in every game. `chosen` has an action for each of the last decisions."""
        self._actions[self._deciding] = chosen.to(self._home, torch.int64)
        rewards = torch.zeros(len(self), len(REWARDS), self.seats, device=self._home)
        ended, first = [], 0
        for batch in self._batches:
            rows = slice(first, first := first + batch.count)
            step, seats = batch.step(self._actions[rows]), slice(batch.game.players)
            rewards[rows, OUTCOME, seats] = torch.as_tensor(step.returns)
            rewards[rows, LEAD, seats] = torch.as_tensor(step.rewards)
            ended.append(torch.as_tensor(step.terminated | step.truncated))
        steps = torch.as_tensor(self._learning.sum())
        return Results(*(part.to(self._device) for part in (rewards, _together(ended), steps)))


class _Batch:
    def __init__(self, share: Matchup, config: TrainConfig, home: torch.device, compact: bool):
        self.game, spec, self.count = share
        self._home, observer = home, observer_for(self.game, config.encoder)
        self._settings = BatchSettings(
            self.count, config.threads, observer, LEAD, copy=False, compact=compact, starts=[]
        )
        # `begin_rollout` gives it its network.
        self._past = PolicyStrategy(lambda *_: None, config.encoder, False, 0)
        self._opponent: Agent | None = None
        if spec != SELF:
            past = BuiltInAgent(self._past)
            self._opponent = past if spec == PAST else load_opponent(spec, self.game)
            self._others = BatchAgent(self._opponent, self.game, self.count, self.game.players - 1)
        if home != _CPU:
            from meeplezoo.envs.adapters.gpu_stepper import check_gpu_memory

            check_gpu_memory(self._settings, rules_of(self.game), home)

    def start(self, seed: int) -> None:
        """Games of one length would stay in step for ever, so each gets a head start of its own."""
        rules, generator = rules_of(self.game), np.random.default_rng(seed)
        games = InnerBatch.starting(rules, new_streams(derive_seed(seed, 0), self.count))
        choices = new_streams(derive_seed(seed, 1), self.count)
        head_starts = generator.integers(_HEAD_START, size=self.count)
        actions = np.empty(self.count, np.int64)
        from_the_start = self._opponent is not None and remembers(self._opponent)
        for made in range(0 if from_the_start else _HEAD_START):
            rules.engine.sample_actions(games.masks, choices, actions)
            rows = np.flatnonzero(head_starts > made)
            games.play(rows, actions[rows])
            games.restart(np.flatnonzero(games.is_over))
        self._hold(games)

    def restore(self, saved: Mapping[str, Array]) -> None:
        self._hold(InnerBatch.from_saved(rules_of(self.game), saved))

    def begin_rollout(self, past: Policy | None, seed: int) -> None:
        if past is not None:
            self._past.policy = past
        if self._opponent is not None:
            reset_agent(self._opponent, seed)

    def learning(self) -> Any:
        """For each game, whether the learner is to move."""
        if self._opponent is None:
            return self.last.player >= 0
        seats = (self.games.field("first_dice") >> 32) % self.game.players
        return self.last.player == seats.astype(np.int64)

    def step(self, actions: Tensor) -> BatchStep:
        moves = actions.numpy() if self._home == _CPU else actions
        if self._opponent is not None and len(rows := np.flatnonzero(~self.learning())):
            moves[rows] = self._others.choose(self.games, rows)
        self.last = self._stepper.step(moves)
        if self._opponent is not None:
            self._begin_games(np.flatnonzero(self.last.terminated | self.last.truncated))
        return self.last

    def _hold(self, games: InnerBatch) -> None:
        self.games, unused = games, new_streams(0, self.count)
        self._stepper: Stepper
        if self._home == _CPU:
            self._stepper = NumpyStepper(self._settings, games, unused)
        else:
            from meeplezoo.envs.adapters.gpu_stepper import GpuStepper

            self._stepper = GpuStepper(self._settings, games, unused, self._home)
        self.last = self._stepper.first_step()
        if self._opponent is not None:
            self._begin_games(games.all_rows())

    def _begin_games(self, rows: Array) -> None:
        dice = self.games.field("first_dice")
        self._others.begin_games(rows, lambda row: derive_seed(int(dice[row])))


def _together(parts: Sequence[Any]) -> Any:
    """The rows of one batch after another's."""
    first = parts[0]
    if len(parts) == 1:
        return first
    if isinstance(first, CompactObservation):
        shape = (sum(part.shape[0] for part in parts), *first.shape[1:])
        return joined([(part.offsets, part.indices, part.values) for part in parts], shape)
    return torch.cat(list(parts)) if isinstance(first, Tensor) else np.concatenate(parts)
