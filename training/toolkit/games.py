"""The games of a run, which an algorithm sees as one batch with only the learner's decisions."""

import functools
import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from meeplezoo.agents.afterstates.agent import AfterstateAgent
from meeplezoo.envs.adapters.one_seat_batch import reward_weights
from meeplezoo.envs.compiler.slot import LEAD, OUTCOME, REWARDS
from meeplezoo.envs.core import built_in_agent
from meeplezoo.envs.core.agent import Agent
from meeplezoo.envs.core.built_in_agent import BuiltInAgent
from meeplezoo.envs.core.compact import CompactObservation, check_compact_size, joined
from meeplezoo.envs.core.devices import check_device
from meeplezoo.envs.core.encoders import BoundEncoder, whole_encoder
from meeplezoo.envs.core.game import Game
from meeplezoo.envs.core.inner_batch import InnerBatch
from meeplezoo.envs.core.view import Encoder
from meeplezoo.envs.kit.errors import quoted
from meeplezoo.envs.kit.layout import Array
from meeplezoo.envs.kit.randomness import derive_seed
from meeplezoo.training.network.decisions import CompactReader, Decisions, DenseReader, ModuleReader
from meeplezoo.training.runs.league import matchups
from meeplezoo.training.runs.settings import SELF, TrainConfig
from meeplezoo.training.toolkit.batches import OpponentBatch, SelfBatch, reads_compactly
from meeplezoo.training.toolkit.plans import Plans, joined_plans, plans_in
from meeplezoo.training.toolkit.returns import Returns, Step, seat_returns


class Games:
    """The games of a run, as one batch. It makes the forced moves, and the opponents' moves.

    Attributes:
        seats: The length of the last axis of rewards and values. At a smaller table, the seats
            repeat.
        weights: Shaped (2,): what the outcome and the lead count for in the run's reward.
    """

    def __init__(self, games: Sequence[Game], config: TrainConfig, device: torch.device) -> None:
        shares, self._device = matchups(games, config), device
        encoder, num_actions = games[0].encoder(config.encoder), games[0].num_actions
        self._gpu = check_device(device) if keeps_games_on_gpu(config, device.type) else None
        self._home = self._gpu or torch.device("cpu")
        self._reader: CompactReader | DenseReader | ModuleReader
        if config.network is not None:
            self._reader = ModuleReader()
        elif reads_compactly(config) and not self._gpu:
            check_compact_size((config.num_envs, encoder.size))
            self._reader = CompactReader(encoder, num_actions)
        else:
            self._reader = DenseReader(encoder, num_actions, self._home)
        ends = itertools.accumulate((share.num_envs for share in shares), initial=0)
        self._rows = list(itertools.starmap(slice, itertools.pairwise(ends)))
        self._batches = [
            SelfBatch(one, config, self._gpu)
            if one.opponent == SELF
            else OpponentBatch(one, config)
            for one in shares
        ]
        # On a GPU the batches observe into one tensor, since joining theirs would be slow.
        self._observations: Tensor | None = None
        if self._gpu:
            self._observations = torch.empty(
                config.num_envs, *encoder.space.shape, device=self._gpu
            )
            for batch, rows in zip(self._batches, self._rows, strict=True):
                assert isinstance(batch, SelfBatch)
                batch.observe_into(self._observations[rows].flatten(1))
        counts = [share.game.players for share in shares for _ in range(share.num_envs)]
        self.seats = games[0].definition.players[-1] if config.network is None else max(counts)
        self._players, self._game = torch.tensor(counts, device=device), games[0]
        # The lead is scaled before it is learned, so that its value is of the outcome's size.
        of_outcome, self._lead_scale = reward_weights(config.reward, config.score_bonus).tolist()
        self._stakes = [share.game.stake for share in shares]
        self._move_cost = config.move_cost  # with the lead, so that the outcome's values stay pure
        self._stall_cost, self._longest_game = config.stall_cost, config.longest_game
        self.weights = torch.tensor([of_outcome, 1.0], device=device)
        self._threads = config.threads
        self._actions = torch.zeros(len(self), dtype=torch.int64, device=self._home)
        self._rewards = torch.zeros(len(self), len(REWARDS), self.seats, device=self._home)
        self._ended = torch.zeros_like(self._actions, dtype=torch.bool)
        steps = [functools.partial(self._step_batch, number) for number in range(len(shares))]
        self._step_batches = Graph(steps, self._home)
        self._decisions: Decisions | None = None
        self.moves_made = 0

    def __len__(self) -> int:
        return len(self._players)

    def decisions(self) -> Decisions:
        """The learner's next decisions, in the games in which it has more than one legal action."""
        if self._decisions is None:
            positions = (batch.positions() for batch in self._batches)
            of_each, *rest = zip(*positions, strict=True)
            observations = _together(of_each) if self._observations is None else self._observations
            parts: list[Any] = [observations, *map(_together, rest)]
            if not isinstance(self._reader, CompactReader):
                parts = list(map(torch.as_tensor, parts))
            decisions, self._actions[:] = self._reader.read(*parts)
            self._deciding, self._decisions = decisions.games, decisions.to(self._device)
        return self._decisions

    def step(self, actions: Tensor) -> Step:
        """Make a move in every game. `actions` has one for each of the last `decisions()`."""
        decisions, actions = self._decisions, torch.as_tensor(actions)
        if decisions is None:
            raise ValueError("the games have moved on: call decisions() before each step")
        if actions.shape != (len(decisions),) or actions.is_floating_point():
            raise ValueError(
                f"actions must be whole numbers shaped {(len(decisions),)}, one for each decision, "
                f"not {actions.dtype} shaped {tuple(actions.shape)}"
            )
        self._actions[self._deciding] = actions.to(self._home, torch.int64)
        self._step_batches()
        self._decisions, self.moves_made = None, self.moves_made + len(self)
        results = (part.to(self._device, copy=True) for part in (self._rewards, self._ended))
        return Step(decisions, actions.to(self._device, torch.int64), *results)

    @torch.no_grad()
    def returns(
        self,
        steps: Sequence[Step],
        values: Sequence[Tensor],
        gamma: float,
        lambda_: float | Sequence[Tensor],
        regrets: Sequence[Tensor] | None = None,
    ) -> list[Returns]:
        """Every seat's lambda-return after each decision, for steps that followed one another.

        Less the values, they are the advantages of GAE (Schulman et al., 2016). A forced move is
        not discounted, and its rewards go to the decision before it.

        Args:
            steps: From `step`, in their order.
            values: For each step's decisions, from the mover's seat on. They are shaped
                (n, 2, seats) as the network gives them, or (n, seats) for the outcome alone.
            gamma: The discount for each decision of a game.
            lambda_: From 0, which looks to the next value, to 1, which looks to the rewards. Or
                give a tensor for each step, shaped (n,): how far to look past its decisions.
            regrets: Shaped as `values`: how much worse each action was than the best. The returns
                of earlier decisions get it back, and so are those of play without exploring.
        """
        return seat_returns(steps, values, self._players, gamma, lambda_, regrets)

    def observe(self, encoder: str | Encoder) -> Tensor:
        """Shaped (n, *space.shape): the next decisions in any encoding.

        "whole" is for a centralised critic: it shows all of the position, from seat 0's side.
        """
        is_whole = encoder == "whole" and encoder not in self._game.encoders

        def bound(game: Game) -> BoundEncoder:
            return whole_encoder(game) if is_whole else game.encoder(encoder)

        parts = [np.zeros((0, *bound(self._game).space.shape), np.float32)]
        for batch, rows in self._deciding_rows():
            seats = np.zeros_like(rows) if is_whole else batch.player[rows]
            parts.append(bound(batch.game).of_rows(batch, rows, seats))
        return torch.tensor(np.concatenate(parts), dtype=torch.float32, device=self._device)

    def analyze(self, agent: Agent) -> tuple[Tensor, Tensor | None]:
        """What one of the built-in kinds of agent thinks of the next decisions.

        Returns:
            Its probabilities, shaped (n, num_actions), and its values of the outcome, shaped
            (n, seats) from the mover's seat on. Those are None if the agent has none. Like the
            rewards, they are in units of the game's `stake`.
        """
        if not isinstance(agent, BuiltInAgent):
            raise ValueError(
                "analyze takes an agent from run.agent, load_agent, policy_agent or search_agent, "
                f"not {quoted(agent)}"
            )
        probabilities, values = [np.zeros((0, self._game.num_actions))], [np.zeros((0, self.seats))]
        for batch, rows in self._deciding_rows():
            analysis = agent.analyze_decisions(built_in_agent.Decisions(batch, rows))
            probabilities.append(analysis.probabilities)
            if analysis.values is not None:
                seats = (batch.player[rows, None] + np.arange(self.seats)) % batch.game.players
                values.append(np.take_along_axis(analysis.values, seats, axis=1) / batch.game.stake)
        tensor = functools.partial(torch.tensor, dtype=torch.float32, device=self._device)
        has_values = len(values) == len(probabilities)
        return tensor(np.concatenate(probabilities)), (
            tensor(np.concatenate(values)) if has_values else None
        )

    def look_ahead(self, agent: Agent, noise: float = 0.0) -> Plans:
        """Try every way to make the next moves, and choose by the values of where they end.

        Args:
            agent: From `run.agent()`, in a run with `afterstates`.
            noise: Each action is drawn from the softmax of the actions' worth, divided by this.
        """
        if not isinstance(agent, AfterstateAgent):
            raise ValueError(
                f"look_ahead takes run.agent() of a run with afterstates=True, not {quoted(agent)}"
            )
        deciding = list(self._deciding_rows()) or [(self._batches[0].on_host(), np.arange(0))]
        parts = [plans_in(batch, rows, agent, noise, self._threads) for batch, rows in deciding]
        plans: Plans = joined_plans(parts, self._device)
        return plans

    # The rest is for the run.

    @property
    def batch_sizes(self) -> list[int]:
        return [batch.count for batch in self._batches]

    def start(self, seed: int) -> None:
        for number, batch in enumerate(self._batches):
            batch.start(derive_seed(seed, number))

    def saved(self) -> list[dict[str, Array]]:
        """Nothing on a GPU, where copying the games would cost more than starting new ones."""
        return [] if self._gpu else [batch.saved() for batch in self._batches]

    def restore(self, saved: Sequence[Mapping[str, Array]]) -> None:
        for batch, games in zip(self._batches, saved, strict=True):
            batch.restore(games)

    def begin_rollout(self, past: Agent | None, seed: int) -> None:
        self._decisions, self.moves_made = None, 0
        for number, batch in enumerate(self._batches):
            batch.begin_rollout(past, derive_seed(seed, number))

    def _deciding_rows(self) -> Iterator[tuple[InnerBatch, Array]]:
        games = self.decisions().games.numpy(force=True)
        for batch, share in zip(self._batches, self._rows, strict=True):
            if len(rows := games[(share.start <= games) & (games < share.stop)]):
                yield batch.on_host(), rows - share.start

    def _step_batch(self, number: int) -> None:
        rewards, rows, cost = self._rewards, self._rows[number], self._step_cost(number)
        made = self._batches[number].step(self._actions[rows])
        outcomes, leads, self._ended[rows] = map(torch.as_tensor, made)
        rewards[rows, OUTCOME, : outcomes.shape[1]] = outcomes / self._stakes[number]
        rewards[rows, LEAD, : leads.shape[1]] = leads * self._lead_scale - cost

    def _step_cost(self, number: int) -> Tensor | float:
        if not self._stall_cost:
            return self._move_cost
        games = self._batches[number].on_host()
        is_late = torch.as_tensor(2 * games.lengths > self._longest_game * games.game.players)
        return self._move_cost + self._stall_cost * is_late[:, None]


def keeps_games_on_gpu(config: TrainConfig, device: str) -> bool:
    """Other agents, look-aheads and encoders in Python need the games on the CPU."""
    alone = all(opponent == SELF for opponent in config.opponent)
    compiled = isinstance(config.encoder, str)
    return device.startswith("cuda") and alone and compiled and not config.afterstates


def _together(parts: Sequence[Any]) -> Any:
    """The rows of one batch after another's."""
    first = parts[0]
    if len(parts) == 1:
        return first
    if isinstance(first, CompactObservation):
        shape = (sum(part.shape[0] for part in parts), *first.shape[1:])
        return joined([(part.offsets, part.indices, part.values) for part in parts], shape)
    return torch.cat(list(parts)) if isinstance(first, Tensor) else np.concatenate(parts)


class Graph:
    """Calls tasks that only queue work, always on the same tensors, and never wait for the GPU.

    A game's kernel takes as long for a few games as for many, and leaves most of a card idle.
    """

    def __init__(self, tasks: Sequence[Callable[[], None]], device: torch.device) -> None:
        self._tasks, self._device = tasks, device
        self._graph: torch.cuda.CUDAGraph | None = None

    def __call__(self) -> None:
        if self._graph:
            self._graph.replay()
            return
        for task in self._tasks:  # which also loads the kernels, as a capture would not allow
            task()
        if self._device.type == "cuda":
            self._graph = self._captured()

    def _captured(self) -> torch.cuda.CUDAGraph:
        with torch.cuda.device(self._device):
            graph = torch.cuda.CUDAGraph()
            trunk, *branches = (torch.cuda.Stream() for _ in range(len(self._tasks) + 1))  # type: ignore[no-untyped-call]
            with torch.cuda.graph(graph, stream=trunk, capture_error_mode="thread_local"):
                for branch in branches:
                    branch.wait_stream(trunk)
                for branch, task in zip(branches, self._tasks, strict=True):
                    with torch.cuda.stream(branch):
                        task()
                for branch in branches:
                    trunk.wait_stream(branch)
        return graph
