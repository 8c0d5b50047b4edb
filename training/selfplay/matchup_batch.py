"""The games of a run that have the same options and the same opponent."""

from collections.abc import Mapping
from typing import Any, Final

import numpy as np
import torch
from torch import Tensor

from meeplezoo.agents.networks.policy import Policy, PolicyStrategy
from meeplezoo.envs.adapters.agent_copies import BatchAgent
from meeplezoo.envs.adapters.batch_step import BatchSettings, BatchStep, Stepper
from meeplezoo.envs.adapters.numpy_stepper import NumpyStepper
from meeplezoo.envs.compiler.slot import LEAD
from meeplezoo.envs.core.agent import Agent, remembers, reset_agent
from meeplezoo.envs.core.game import observer_for, rules_of
from meeplezoo.envs.core.inner_batch import InnerBatch
from meeplezoo.envs.core.strategy import BuiltInAgent
from meeplezoo.envs.kit.layout import Array
from meeplezoo.envs.kit.randomness import derive_seed, new_streams
from meeplezoo.training.runs.league import Matchup, load_opponent
from meeplezoo.training.runs.settings import PAST, SELF, TrainConfig

_HEAD_START: Final = 256  # the most random moves before the first rollout


class MatchupBatch:
    """Against 'self' the learner holds every seat. Otherwise each game's dice give it one.

    Attributes:
        last: The latest step. Its rewards are the changes in the lead.
    """

    def __init__(
        self, matchup: Matchup, config: TrainConfig, gpu: torch.device | None, compact: bool
    ) -> None:
        self.game, spec, self.count = matchup
        self._gpu, self._rules = gpu, rules_of(self.game)
        self._longest = config.longest_game * self.game.players
        observer = observer_for(self.game, config.encoder)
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
        if gpu:
            from meeplezoo.envs.adapters.gpu_stepper import check_gpu_memory

            check_gpu_memory(self._settings, self._rules, gpu)

    def start(self, seed: int) -> None:
        """Games of one length would stay in step for ever, so each gets a head start of its own."""
        dice, choices = (new_streams(derive_seed(seed, n), self.count) for n in range(2))
        games = InnerBatch.starting(self._rules, dice)
        head_starts = np.random.default_rng(seed).integers(_HEAD_START, size=self.count)
        actions = np.empty(self.count, np.int64)
        must_see_all = self._opponent is not None and remembers(self._opponent)
        for made in range(0 if must_see_all else _HEAD_START):
            self._rules.engine.sample_actions(games.masks, choices, actions)
            rows = np.flatnonzero(head_starts > made)
            games.play(rows, actions[rows])
            games.restart(np.flatnonzero(games.is_over))
        self._hold(games)

    def saved(self) -> dict[str, Array]:
        return self._games.saved()

    def restore(self, saved: Mapping[str, Array]) -> None:
        self._hold(InnerBatch.from_saved(self._rules, saved))

    def begin_rollout(self, past: Policy | None, seed: int) -> None:
        lengths = self._games.field("length")
        if not self._gpu and 0 < self._longest < lengths.max():
            # Several at once, since the whole batch must then be observed again.
            self._games.restart(rows := np.flatnonzero(lengths > 0.75 * self._longest))
            self.last = self._stepper.first_step()
            self._begin_games(rows)
        if past is not None:
            self._past.policy = past
        if self._opponent is not None:
            reset_agent(self._opponent, seed)

    def learner_to_move(self) -> Any:
        """For each game, as an array or a tensor of the stepper's kind."""
        if self._opponent is None:
            return self.last.player >= 0
        seats = (self._games.field("first_dice") >> 32) % self.game.players
        return self.last.player == seats.astype(np.int64)

    def step(self, actions: Tensor) -> BatchStep:
        """The opponent's own choices replace `actions` where it is to move."""
        moves = actions if self._gpu else actions.numpy()
        if self._opponent is not None and len(rows := np.flatnonzero(~self.learner_to_move())):
            moves[rows] = self._others.choose(self._games, rows)  # type: ignore[assignment]
        self.last = self._stepper.step(moves)
        if self._opponent is not None:
            self._begin_games(np.flatnonzero(self.last.terminated | self.last.truncated))
        return self.last

    def _hold(self, games: InnerBatch) -> None:
        self._games, unused = games, new_streams(0, self.count)
        self._stepper: Stepper
        if self._gpu:
            from meeplezoo.envs.adapters.gpu_stepper import GpuStepper

            self._stepper = GpuStepper(self._settings, games, unused, self._gpu)
        else:
            self._stepper = NumpyStepper(self._settings, games, unused)
        self.last = self._stepper.first_step()
        self._begin_games(games.all_rows())

    def _begin_games(self, rows: Array) -> None:
        if self._opponent is not None:
            dice = self._games.field("first_dice")
            self._others.begin_games(rows, lambda row: derive_seed(int(dice[row])))
