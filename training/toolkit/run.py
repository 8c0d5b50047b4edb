"""All of a run that is not learning: its set-up, its processes, and its tracker."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Final, SupportsFloat

import numpy as np
import torch
from torch import nn

from meeplezoo.agents.files import agent_for
from meeplezoo.agents.networks import network as exported
from meeplezoo.agents.networks.torch_module import ModuleNetwork, make_module
from meeplezoo.agents.networks.values import ValueNetwork
from meeplezoo.envs.adapters.one_seat_batch import reward_weights
from meeplezoo.envs.compiler.slot import REWARDS
from meeplezoo.envs.core.built_in_agent import BuiltInAgent
from meeplezoo.envs.kit.errors import quoted
from meeplezoo.envs.kit.randomness import derive_seed
from meeplezoo.training.network.model import Layout, Network
from meeplezoo.training.network.own import OwnNetwork
from meeplezoo.training.network.values import AfterstateNetwork
from meeplezoo.training.runs.checkpoints import Checkpoint, Snapshot, plain_copy
from meeplezoo.training.runs.configuring import load_start
from meeplezoo.training.runs.league import draw_past, fit
from meeplezoo.training.runs.request import Request
from meeplezoo.training.runs.settings import PAST
from meeplezoo.training.runs.torch_tools import GlobalGenerators, seeded, snapshot_of
from meeplezoo.training.runs.tracker import SavedGames, Tracker
from meeplezoo.training.toolkit.games import Games
from meeplezoo.training.toolkit.processes import Processes

_TRIED_AT_ONCE: Final = 11  # observations; no table has so many seats, so a transposed axis shows


class Run:
    """What an algorithm is handed: games to play, a network to train, and the run around them.

    The run keeps the budget, and between two updates it evaluates, writes the folder, and seeds
    the global generators of torch, NumPy and Python.

    Attributes:
        config: The run's `TrainConfig`.
        game: Its `Game`, at the largest of its tables.
        games: The `Games` to play.
        network: The torch module to train. Call it on `Decisions` for their `Outputs`. If the run
            has a `network=`, that module is `run.network.module`. With `afterstates`, call it on
            `Positions` for their `Estimates`.
        device: The `torch.device` of the network and of all tensors.
        folder: The run's folder, for any files of your own.
        rank: Under torchrun, the number of this process. Only process 0 may write to the folder.
    """

    def __init__(
        self,
        request: Request,
        device: torch.device,
        processes: Processes,
        generators: GlobalGenerators,
        checkpoint: Checkpoint | None,
    ) -> None:
        """It checks the whole set-up, and writes nothing."""
        self.config, self.folder, self.device = request.config, request.folder, device
        self.rank, self._processes, self._generators = processes.rank, processes, generators
        self.game = max(request.games, key=lambda game: game.players)
        self._player_counts = {game.players for game in request.games}
        self.games = Games(request.games, self.config, device)
        generators.seed(derive_seed(self.config.seed, 1))
        self.network = self._new_network()
        if checkpoint is None and self.config.start_from is not None:
            self.network.start_from(load_start(self.game, self.config).weights)
        self.network.to(device)
        self._kept: dict[str, Any] = {}
        self._metrics: dict[str, float] = {}
        self._has_begun = False
        self.tracker = Tracker(request, self, self.network, generators)
        if checkpoint is None:
            self._start_games(0)
        else:
            self.tracker.resume(checkpoint)

    @property
    def steps(self) -> int:
        """The moves that were made before this update, in all games and processes."""
        return self.tracker.run.steps

    def keep(self, **things: Any) -> None:
        """Have the checkpoint hold these beside the network. A resumed run restores them now.

        Args:
            **things: Objects with `state_dict` and `load_state_dict`, such as an optimiser or a
                further network, or dicts of tensors and plain values. All are copied at each
                update.
        """
        if self._has_begun:
            raise ValueError("call run.keep before run.updates(), so that every checkpoint has it")
        for name, thing in things.items():
            if not (isinstance(thing, dict) or hasattr(thing, "load_state_dict")):
                raise ValueError(
                    f"run.keep takes dicts, and objects with state_dict and load_state_dict, "
                    f"not {name}={quoted(thing)}"
                )
            plain_copy(name, _state_of(thing))
            if self.steps:
                self._restore_kept(name, thing, self.tracker.run.kept)
            self._kept[name] = thing

    def updates(self) -> Iterator[float]:
        """Loop over this, and play and learn in each turn. It yields the share of the budget spent.

        It ends when the budget does, or when `on_update` or `on_evaluation` stops the run.
        """
        self._has_begun, tracker = True, self.tracker
        self._share_network()
        while self._processes.of_each(tracker.goes_on)[0]:
            seed = derive_seed(tracker.rollout_seed, self.rank)
            past = None
            if PAST in self.config.opponent:
                network = self.frozen(draw_past(tracker.run.league, seed))
                past = agent_for(network, self.config.encoder, 0)
            self.games.begin_rollout(past, seed)
            self._generators.seed(seed)
            self._metrics = {}
            yield tracker.progress
            self._end_update()

    def log(self, metrics: Mapping[str, SupportsFloat]) -> None:
        """Note numbers of this update, for TensorBoard and `on_update`. A name keeps its last."""
        for name, value in metrics.items():
            try:
                number = value.detach() if isinstance(value, torch.Tensor) else value
                self._metrics[name] = float(number)
            except (TypeError, ValueError, RuntimeError):
                raise ValueError(f"the metric {quoted(name)} is no single number") from None

    def average_gradients(self) -> None:
        """Under torchrun, average the gradients of the network and of all kept modules."""
        if self._processes.count > 1:
            weights = [one for one in self._modules().parameters() if one.requires_grad]
            for weight in weights:  # which one process may have used, and another not
                weight.grad = torch.zeros_like(weight) if weight.grad is None else weight.grad
            self._processes.average([one.grad for one in weights if one.grad is not None])

    def agent(self, simulations: int = 0, noise: float = 0.0) -> BuiltInAgent:
        """An agent that plays with a copy of the network as it is now.

        Args:
            simulations: Unless it is 0, the agent searches, as that of `search_agent` does.
            noise: The scale of the Gumbel noise at the root of that search.
        """
        network, seed = self.frozen(snapshot_of(self.network)), int(torch.randint(2**62, ()))
        return agent_for(network, self.config.encoder, seed, simulations, noise=noise)

    # For the tracker

    def frozen(self, snapshot: Snapshot) -> exported.StoredNetwork | ValueNetwork:
        weights, game, counts = self.exported(snapshot), self.game, self._player_counts
        if self.config.network is None:
            inputs = game.encoder(self.config.encoder).size
            if self.config.afterstates:
                return ValueNetwork(weights, inputs, counts)
            return exported.Network(weights, inputs, game.num_actions, counts)
        with seeded(0, self.device):  # its first weights are thrown away
            return ModuleNetwork(self._new_module(), weights, counts, self.device)

    def exported(self, snapshot: Snapshot) -> exported.Weights:
        return self.network.exported(snapshot)

    def save_model(self, path: Path, snapshot: Snapshot) -> None:
        """The policy's file holds the whole network, so there is no other."""

    def restore(self, run: Checkpoint, games: SavedGames) -> None:
        self.network.load_state_dict(run.policy)
        sizes = self.games.batch_sizes
        if fit(games, sizes * self._processes.count):
            self.games.restore(games[len(sizes) * self.rank :][: len(sizes)])
        else:  # they were on a GPU, or shared out in another way
            self._start_games(run.steps)

    def _new_network(self) -> Network | OwnNetwork | AfterstateNetwork:
        config, game, encoder = self.config, self.game, self.game.encoder(self.config.encoder)
        if config.afterstates:
            scales = torch.tensor(reward_weights(config.reward, config.score_bonus)).float()
            return AfterstateNetwork(encoder.size, config.hidden, self.games.seats, scales)
        if config.network is None:
            layout, value_shape = (
                Layout.of(encoder, game.num_actions),
                (len(REWARDS), self.games.seats),
            )
            return Network(layout, config.hidden, config.row_hidden, value_shape)
        network = OwnNetwork(self._new_module(), game.players).to(self.device)
        views = [game.new_state(seed).view() for seed in range(_TRIED_AT_ONCE)]
        observations = np.array([encoder(view) for view in views], np.float32)
        masks = np.array([view.action_mask for view in views], np.bool_)
        network.check(*(torch.tensor(one, device=self.device) for one in (observations, masks)))
        return network

    def _new_module(self) -> nn.Module:
        assert callable(self.config.network)
        return make_module(self.config.network, self.game, self.config.encoder)

    def _start_games(self, steps: int) -> None:
        self.games.start(derive_seed(self.config.seed, 0, steps, self.rank))

    def _restore_kept(self, name: str, thing: Any, stored: Mapping[str, Any]) -> None:
        if name not in stored:
            raise ValueError(f"the checkpoint does not fit this run: it has kept no {quoted(name)}")
        try:
            if isinstance(thing, dict):
                thing.update(plain_copy(name, stored[name], self.device))
            else:
                thing.load_state_dict(plain_copy(name, stored[name]))
        except (RuntimeError, ValueError, KeyError, TypeError) as error:
            raise ValueError(
                f"the checkpoint does not fit this run's {name}: {quoted(error)}"
            ) from error

    def _modules(self) -> nn.Module:
        kept = [thing for thing in self._kept.values() if isinstance(thing, nn.Module)]
        return nn.ModuleList([self.network, *kept])

    def _share_network(self) -> None:
        """Or machines that round differently would drift, and so would running statistics."""
        if self._processes.count > 1:
            self._processes.share_first(list(self._modules().state_dict().values()))

    def _end_update(self) -> None:
        tracker = self.tracker
        if not self.games.moves_made:
            raise ValueError("each update must play, but this one never called run.games.step")
        self._share_network()
        mine = (tracker.seconds(), self.games.moves_made, self.games.saved())
        seconds, moves, saved = zip(*self._processes.of_each(mine), strict=True)
        steps, games = self.steps + sum(moves), [batch for some in saved for batch in some]
        states = {name: _state_of(thing) for name, thing in self._kept.items()}
        tracker.log({f"train/{name}": value for name, value in self._metrics.items()}, steps)
        tracker.record_update(steps, seconds[0], states, games, self._metrics)


def _state_of(thing: Any) -> Any:
    return thing if isinstance(thing, dict) else thing.state_dict()
