"""The network that self-play trains. `agents/networks/network.py` is the same in NumPy."""

from collections.abc import Sequence
from typing import Final, NamedTuple, cast

import numpy as np
import torch
from torch import Tensor, nn

from meeplezoo.agents.networks.network import Weights
from meeplezoo.envs.compiler.slot import REWARDS
from meeplezoo.envs.core.observers import Observer
from meeplezoo.envs.kit.definition import ActionRows
from meeplezoo.training.runs.checkpoints import Snapshot
from meeplezoo.training.runs.torch_tools import dense_layers, through
from meeplezoo.training.selfplay.decisions import Decisions, Nonzeros, Rows
from meeplezoo.training.selfplay.sparse import row_scores, some_outputs, sparse_product

_FEW_ROWS: Final = 128
# Shares of the learning rate. Only the head can tell actions without rows apart, and at a higher
# rate the board's many weights add more noise than knowledge.
HEAD_RATE: Final = 0.5
BOARD_RATE: Final = 0.08
_LAST_VALUE_LAYER: Final = ("value.1.weight", "value.1.bias")


class Outputs(NamedTuple):
    logits: Tensor  # (choices,)
    values: Tensor  # (decisions, 2, seats) of the outcome and the lead, from the mover's seat on
    preactivations: list[Tensor]  # (decisions, width) for each layer of the trunk and the values


class _Board(nn.Module):
    """The share of the trunk's first layer that reads the numbers after the summary."""

    def __init__(self, observer: Observer, width: int) -> None:
        super().__init__()
        inputs = torch.tensor(observer.board_inputs(), dtype=torch.int32)
        self.register_buffer("inputs", inputs)
        # Zeros, so that a policy which never had a board plays as it did.
        self.weight = nn.Parameter(torch.zeros(len(inputs), width))

    def forward(self, board: Nonzeros, count: int) -> Tensor:
        return sparse_product(board, count, self.weight)


class _RowScorer(nn.Module):
    """Scores each legal action of a group from that action's row and the trunk's output."""

    def __init__(self, group: ActionRows, position: int, hidden: Sequence[int]) -> None:
        super().__init__()
        self.register_buffer("actions", torch.tensor(group.actions, dtype=torch.int32))
        self.register_buffer("features", torch.tensor(group.features, dtype=torch.int32))
        self.context = dense_layers(position, hidden[0], last_gain=0.5)
        self.entry = dense_layers(group.features.shape[1], hidden[0], last_gain=2**0.5)
        self.layers = dense_layers(*hidden, 1, last_gain=1.0)

    def forward(self, rows: Rows, position: Tensor) -> Tensor:
        context = through(self.context, position)
        entry, last = _linear(self.entry)[0], _linear(self.layers)[-1]
        if len(self.layers) == 1:
            return row_scores(rows, context + entry.bias, entry.weight.T, last.weight) + last.bias
        hidden = entry(rows.features) + context.index_select(0, rows.owners)
        return through(self.layers, hidden.relu_())[:, 0]


class Network(nn.Module):
    """A trunk reads the position. A head and the scorers give logits, and another head values."""

    def __init__(
        self,
        observer: Observer,
        num_actions: int,
        seats: int,
        hidden: Sequence[int],
        row_hidden: Sequence[int],
    ) -> None:
        super().__init__()
        self.seats, width = seats, hidden[-1]
        self.trunk = dense_layers(observer.trunk_size, *hidden, last_gain=2**0.5)
        self.board = _Board(observer, hidden[0]) if len(observer.board_inputs()) else None
        self.head = dense_layers(width, num_actions, last_gain=0.01)
        self.value = dense_layers(width, width, len(REWARDS) * seats, last_gain=0.01)
        self.rows = nn.ModuleList(
            _RowScorer(group, width, row_hidden) for group in observer.action_rows()
        )

    def forward(self, decisions: Decisions) -> Outputs:
        first, *later = _linear(self.trunk)
        count = len(decisions.games)
        position = sparse_product(decisions.summary, count, first.weight.T) + first.bias
        if self.board:
            position += self.board(decisions.board, count)
        sums = [position]
        for layer in later:
            sums.append(layer(sums[-1].relu()))
        position = sums[-1].relu()
        logits = some_outputs(_linear(self.head)[0], position, decisions.owners, decisions.actions)
        for scorer, rows in zip(self.rows, decisions.groups, strict=True):
            logits = logits.index_add(0, rows.choices, scorer(rows, position))
        sums.append(self.value[0](position))
        values = self.value[1](sums[-1].relu()).unflatten(1, (len(REWARDS), self.seats))
        return Outputs(logits, values, sums)

    def sparse_rates(self) -> dict[Tensor, float]:
        """For the weights with a row for each action or input of the board: a batch meets few."""
        rates: dict[Tensor, float] = {_linear(self.head)[0].weight: HEAD_RATE}
        if self.board:
            rates[self.board.weight] = BOARD_RATE
        return {weight: rate for weight, rate in rates.items() if len(weight) > _FEW_ROWS}

    def exported(self, snapshot: Snapshot) -> Weights:
        """The arrays of a policy's file, whose values are those of the outcome."""
        arrays = {name: values.numpy() for name, values in snapshot.items()}
        return arrays | {name: arrays[name][: self.seats] for name in _LAST_VALUE_LAYER}

    def start_from(self, weights: Weights) -> None:
        """Take the weights of a policy's file. Those that the file's format lacks stay new."""
        state = self.state_dict()
        ours = self.exported(state)
        for name in sorted(ours.keys() | weights.keys()):
            if name not in weights and name.startswith(("board.", "value.")):
                continue
            mine, theirs = (
                one[name].shape if name in one else "missing" for one in (ours, weights)
            )
            if mine != theirs:
                raise ValueError(
                    f"start_from does not fit this run's network: its array {name} is {theirs}, "
                    f"and the run's is {mine}. Leave out hidden, row_hidden and encoder"
                )
            if ours[name].dtype == np.float32:
                ours[name][...] = weights[name]  # which shares the parameter's memory
            elif not np.array_equal(ours[name], weights[name]):
                raise ValueError(f"start_from reads another encoding: its array {name} differs")


def _linear(layers: nn.ModuleList) -> list[nn.Linear]:
    return cast("list[nn.Linear]", list(layers))
