"""The network that `train` makes, run in NumPy so that playing needs no torch."""

from collections.abc import Mapping

import numpy as np

from meeplezoo.envs.core.layout import Array

Weights = Mapping[str, Array]


class Network:
    """Dense layers with ReLU between them, from an observation to a logit for each action.

    Layer i has the weights "trunk.i.weight", shaped (outputs, inputs), and "trunk.i.bias".
    """

    def __init__(self, weights: Weights, inputs: int, actions: int) -> None:
        self.weights = dict(weights)
        self._trunk, width = _layers(weights, "trunk", inputs)
        if width != actions or 2 * len(self._trunk) != len(weights):
            raise ValueError(f"its layers do not lead to {actions} actions")

    def __call__(self, observations: Array, masks: Array) -> Array:
        return _forward(self._trunk, observations.reshape(len(observations), -1))


def _layers(weights: Weights, name: str, width: int) -> tuple[list[tuple[Array, Array]], int]:
    """A chain of layers whose shapes fit together, and the width of its output."""
    layers: list[tuple[Array, Array]] = []
    while (prefix := f"{name}.{len(layers)}") + ".weight" in weights:
        weight, bias = weights[f"{prefix}.weight"], weights.get(f"{prefix}.bias")
        if bias is None or bias.ndim != 1 or weight.shape != (len(bias), width):
            raise ValueError(f"the layer {prefix} does not fit its {width} inputs")
        layers.append((np.ascontiguousarray(weight.T), bias))
        width = len(bias)
    if not layers:
        raise ValueError(f"it has no layer {name}.0")
    return layers, width


def _forward(layers: list[tuple[Array, Array]], values: Array) -> Array:
    for index, (weight, bias) in enumerate(layers):
        values = (np.maximum(values, 0) if index else values) @ weight + bias
    return values
