"""The network that `train` makes, run in NumPy so that playing needs no torch.

docs/training.md describes its weights. `training/network/model.py` is the same network in torch.
"""

import abc
from collections.abc import Collection, Mapping

import numpy as np

from meeplezoo.agents.networks.rows import RowGatherer
from meeplezoo.agents.networks.threads import one_blas_thread
from meeplezoo.envs.core.stamp import Identity
from meeplezoo.envs.kit.layout import Array

Weights = Mapping[str, Array]

_ZERO = np.float32(0)


class StoredNetwork(abc.ABC):
    """The network of a policy's file: from observations and masks to logits."""

    def __init__(self, weights: Weights, player_counts: Collection[int], seats: int) -> None:
        """It gives values for so many `seats`."""
        self.weights, self._seats = weights, seats
        self._player_counts = sorted(set(player_counts))

    @abc.abstractmethod
    def __call__(self, observations: Array, masks: Array) -> Array: ...

    @abc.abstractmethod
    def evaluate(self, observations: Array, masks: Array) -> tuple[Array, Array]:
        """The logits, and each seat's expected return from the viewer on."""

    def values(self, observations: Array, masks: Array) -> Array:
        return self.evaluate(observations, masks)[1]

    def has_values(self, players: int) -> bool:
        """Only at the tables of its training: at any other, its values would be for other seats."""
        return players <= self._seats and players in self._player_counts

    def check_values(self, what: str, players: int) -> None:
        if not self._seats:
            raise ValueError(
                f"{what} has no values, which a search needs: only the algorithm 'selfplay' "
                "stores them"
            )
        if not self.has_values(players):
            counts = " or ".join(map(str, self._player_counts))
            raise ValueError(
                f"{what} has values for {counts} players and not for {players}, so it cannot "
                f"search there: play it without simulations, or train it with {players} among "
                "player_counts"
            )


class Network(StoredNetwork):
    """Raises ValueError if the weights do not fit."""

    def __init__(
        self, weights: Weights, inputs: int, actions: int, player_counts: Collection[int] = ()
    ) -> None:
        unread = dict(weights)
        self._trunk = _Dense(unread, "trunk")
        self._head = _Dense(unread, "head", self._trunk.outputs, actions)
        if self._trunk.inputs > inputs:
            raise ValueError(f"it reads {self._trunk.inputs} numbers of an observation of {inputs}")
        self._board = _Board(unread, inputs, self._trunk) if "board.weight" in unread else None
        self._value: _Dense | None = None
        if "value.0.weight" in unread:
            self._value = _Dense(unread, "value", self._trunk.outputs)
        self._scorers: list[_RowScorer] = []
        while (name := f"rows.{len(self._scorers)}") + ".actions" in unread:
            self._scorers.append(_RowScorer(unread, name, self._trunk.outputs, inputs, actions))
        if unread:
            raise ValueError(f"the array {min(unread)!r} belongs to no layer")
        super().__init__(weights, player_counts, self._value.outputs if self._value else 0)

    def identity(self) -> Identity:
        scorers = [scorer.identity() for scorer in self._scorers]
        more = [part.identity() for part in (self._board, self._value) if part]
        return Identity([self._trunk.identity(), self._head.identity(), scorers, *more])

    def __call__(self, observations: Array, masks: Array) -> Array:
        with one_blas_thread:
            return self._logits(*self._summarise(observations), masks)

    def evaluate(self, observations: Array, masks: Array) -> tuple[Array, Array]:
        assert self._value is not None
        with one_blas_thread:
            flat, summary = self._summarise(observations)
            return self._logits(flat, summary, masks), self._value(summary)

    def values(self, observations: Array, masks: Array) -> Array:
        assert self._value is not None
        with one_blas_thread:
            return self._value(self._summarise(observations)[1])

    def _summarise(self, observations: Array) -> tuple[Array, Array]:
        flat = observations.reshape(len(observations), -1).astype(np.float32, copy=False)
        board = self._board(flat) if self._board else None
        return flat, _relu(self._trunk(flat[:, : self._trunk.inputs], board))

    def _logits(self, flat: Array, summary: Array, masks: Array) -> Array:
        logits = self._head(summary)
        for scorer in self._scorers:
            scorer.add_to(logits, flat, summary, masks)
        return logits


class _Dense:
    """Layers with ReLU between them. It takes its weights out of `unread`."""

    def __init__(
        self, unread: dict[str, Array], name: str, inputs: int = 0, outputs: int = 0
    ) -> None:
        self._layers: list[tuple[Array, Array]] = []
        while not self._layers or f"{name}.{len(self._layers)}.weight" in unread:
            layer = f"{name}.{len(self._layers)}"
            weight = take_array(unread, f"{layer}.weight", np.float32, 2)
            bias = take_array(unread, f"{layer}.bias", np.float32, 1)
            if weight.shape != (len(bias), inputs or weight.shape[1]):
                raise ValueError(f"the layer {layer} does not fit the one before it")
            self._layers.append((np.ascontiguousarray(weight.T), bias))
            inputs = len(bias)
        (self.inputs, self.first_width), self.outputs = self._layers[0][0].shape, inputs
        if outputs and self.outputs != outputs:
            raise ValueError(f"{name} has {self.outputs} outputs, not {outputs}")

    def identity(self) -> Identity:
        return Identity([self._layers, self.inputs, self.outputs])

    def __call__(self, values: Array, added: Array | None = None) -> Array:
        """`added` joins the first layer's outputs."""
        for index, (weight, bias) in enumerate(self._layers):
            values = (_relu(values) if index else values) @ weight
            values += bias
            if added is not None and not index:
                values += added
        return values


class _Board:
    """The share of the trunk's first layer that reads the numbers after the summary."""

    def __init__(self, unread: dict[str, Array], inputs: int, trunk: _Dense) -> None:
        self._inputs = take_array(unread, "board.inputs", np.int32, 1)
        self._weight = take_array(unread, "board.weight", np.float32, 2)
        if self._weight.shape != (len(self._inputs), trunk.first_width):
            raise ValueError("board.weight does not fit board.inputs and the trunk")
        if not 0 <= self._inputs.min() <= self._inputs.max() < inputs:
            raise ValueError("board.inputs holds a number that is out of range")

    def identity(self) -> Identity:
        return Identity([self._inputs, self._weight])

    def __call__(self, flat: Array) -> Array:
        sums: Array = flat.take(self._inputs, axis=1) @ self._weight
        return sums


class _RowScorer:
    def __init__(
        self, unread: dict[str, Array], name: str, summary: int, inputs: int, actions: int
    ) -> None:
        listed = take_array(unread, f"{name}.actions", np.int32, 1)
        places = take_array(unread, f"{name}.features", np.int32, 2)
        self._gatherer = RowGatherer((listed, places), inputs, actions)
        self._entry = _Dense(unread, f"{name}.entry", self._gatherer.width)
        self._context = _Dense(unread, f"{name}.context", summary, self._entry.outputs)
        self._layers = _Dense(unread, f"{name}.layers", self._entry.outputs, 1)

    def identity(self) -> Identity:
        parts = (self._gatherer, self._entry, self._context, self._layers)
        return Identity(part.identity() for part in parts)

    def add_to(self, logits: Array, flat: Array, summary: Array, masks: Array) -> None:
        games, actions, features = self._gatherer.gather(flat, masks)
        if len(games):
            hidden = self._entry(features)
            hidden += self._context(summary).take(games, axis=0)
            logits[games, actions] += self._layers(_relu(hidden))[:, 0]


def take_array(unread: dict[str, Array], name: str, kind: type, axes: int) -> Array:
    if name not in unread:
        raise ValueError(f"it has no array {name}")
    values = unread.pop(name)
    if values.dtype != kind or values.ndim != axes or not values.size:
        raise ValueError(f"{name} must be a {axes}-axis array of {kind.__name__}")
    if not np.isfinite(values).all():
        raise ValueError(f"{name} holds a number that is out of range")
    return values


def _relu(values: Array) -> Array:
    """In place."""
    positive: Array = np.maximum(values, _ZERO, out=values)
    return positive
