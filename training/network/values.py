"""The network that values afterstates, in torch. `agents/networks/values.py` plays it."""

import itertools
from collections.abc import Sequence
from typing import Final, NamedTuple

import torch
from torch import Tensor, nn

from meeplezoo.agents.networks.network import Weights
from meeplezoo.agents.networks.values import STEEPEST
from meeplezoo.envs.compiler.slot import LEAD
from meeplezoo.training.network.model import DRIFT_WEIGHT
from meeplezoo.training.runs.checkpoints import Snapshot

_NO_SEAT: Final = -1e9


class Positions(NamedTuple):
    """n positions, each as one seat sees it. The seats are listed from that one on.

    Attributes:
        observations: float32, shaped (n, size).
        leads: Shaped (n, seats): each seat's lead, times the run's `score_bonus`.
        floors: Shaped (n, seats): the least outcome that a seat can get, in units of the game's
            `stake`. It is 0 for a seat that the table lacks.
    """

    observations: Tensor
    leads: Tensor
    floors: Tensor


class Estimates(NamedTuple):
    """What the network of a run with `afterstates` gives for n `Positions`.

    Attributes:
        log_shares: Shaped (n, seats): the log of each seat's expected share of the pot, which
            without stakes is its chance to win. Its outcome is `floor * (1 - players * share)`.
        gains: Shaped (n, seats): how much each seat's lead is expected to grow.
        penalty: A number to add to the loss, which keeps the network's units alive.
    """

    log_shares: Tensor
    gains: Tensor
    penalty: Tensor


class AfterstateNetwork(nn.Module):
    """The odds of the outcome follow the expected final lead, as steeply as the position says.

    A lead is learned from far fewer games than an outcome is. Much of it is a plain sum of the
    inputs, so they also reach the outputs directly.
    """

    def __init__(self, inputs: int, hidden: Sequence[int], seats: int, scales: Tensor) -> None:
        """`scales` has the weights of the outcome and of a point's lead in a move's worth."""
        super().__init__()
        self._seats, widths = seats, (inputs, *hidden, 2 * seats + 1)
        layers = [nn.Linear(*pair) for pair in itertools.pairwise(widths)]
        self.layers, self.direct = nn.ModuleList(layers), nn.Linear(inputs, widths[-1], bias=False)
        self.scales = nn.Buffer(scales)
        for weight in (*layers[-1].parameters(), self.direct.weight):
            nn.init.zeros_(weight)

    def forward(self, positions: Positions) -> Estimates:
        *hidden, last = self.layers
        units, means = positions.observations, []
        for layer in hidden:
            units = layer(units)
            means.append(units.mean(0))
            units = units.relu()
        outputs = last(units) + self.direct(positions.observations)
        odds, gains, slope = outputs.split(self._seats, dim=1)
        odds = odds + slope.clamp(max=STEEPEST).exp() * (positions.leads + gains.detach())
        log_shares = odds.where(positions.floors < 0, _NO_SEAT).log_softmax(1)
        return Estimates(log_shares, gains, DRIFT_WEIGHT * torch.cat(means).square().mean())

    def exported(self, snapshot: Snapshot) -> Weights:
        return {name: values.numpy() for name, values in snapshot.items()}

    def start_from(self, weights: Weights) -> None:
        """Its gains are brought to this run's `score_bonus`."""
        scales, seats = self.scales.clone(), self._seats
        shapes = [
            {name: one.shape for name, one in arrays.items()}
            for arrays in (weights, self.state_dict())
        ]
        if shapes[0] != shapes[1]:
            raise ValueError(
                "start_from does not fit this run's network: leave out hidden and encoder"
            )
        self.load_state_dict({name: torch.tensor(values) for name, values in weights.items()})
        ratio = float(scales[LEAD] / self.scales[LEAD]) if self.scales[LEAD] else 0.0
        with torch.no_grad():
            self.scales.copy_(scales)
            for weight in (*self.layers[-1].parameters(), self.direct.weight):
                weight[seats : 2 * seats] *= ratio
