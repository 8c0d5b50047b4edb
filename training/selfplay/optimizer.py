"""SOAP (Vyas et al., 2024): Adam, run in the eigenbases of each layer's gradients.

A step costs more than Adam's, but a small network learns much more from it.
"""

from collections.abc import Iterable
from typing import Any, Final

import torch
from torch import Tensor

MOMENTUM: Final = 0.9
DECAY: Final = 0.99  # of the squared gradients and of their covariances
EPSILON: Final = 1e-6
LONGEST_ROTATED: Final = 256  # a longer axis would cost more to rotate than it gains
STEPS_PER_BASIS: Final = 20


class Soap(torch.optim.Optimizer):
    def __init__(self, weights: Iterable[Tensor], rate: float) -> None:
        super().__init__(weights, {"lr": rate})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for weight in group["params"]:
                state = self.state[weight] = self.state[weight] or _new_state(weight)
                _update(weight, weight.grad, state, group["lr"])


def _new_state(weight: Tensor) -> dict[str, Any]:
    lengths = weight.shape if weight.ndim == 2 else ()
    axes = {axis: length for axis, length in enumerate(lengths) if 1 < length <= LONGEST_ROTATED}
    return {
        "steps": 0,
        "mean": torch.zeros_like(weight),
        "squares": torch.zeros_like(weight),  # of the rotated gradient
        "covariances": {axis: weight.new_zeros(length, length) for axis, length in axes.items()},
        "bases": {axis: torch.eye(length, device=weight.device) for axis, length in axes.items()},
    }


def _update(weight: Tensor, gradient: Tensor, state: dict[str, Any], rate: float) -> None:
    steps = state["steps"] = state["steps"] + 1
    bases = state["bases"]
    for axis, covariance in state["covariances"].items():
        rows = gradient.T if axis else gradient
        covariance.addmm_(rows, rows.T, beta=DECAY, alpha=1 - DECAY)
        if steps % STEPS_PER_BASIS == 0 or steps in (1, 2, 4, 8):
            bases[axis], order = _better_basis(covariance, bases[axis])
            state["squares"] = state["squares"].index_select(axis, order)

    rotated = _rotated(gradient, bases)
    squares = state["squares"].mul_(DECAY).addcmul_(rotated, rotated, value=1 - DECAY)
    size = squares.sqrt().div_((1 - DECAY**steps) ** 0.5).add_(EPSILON)
    direction = _rotated(state["mean"].lerp_(gradient, 1 - MOMENTUM), bases) / size
    direction = _rotated(direction, {axis: basis.T for axis, basis in bases.items()})
    warm_up = min(steps / STEPS_PER_BASIS, 1)  # the first bases are poor
    weight.add_(direction, alpha=-rate * warm_up / (1 - MOMENTUM**steps))


def _rotated(matrix: Tensor, bases: dict[int, Tensor]) -> Tensor:
    for axis, basis in bases.items():
        matrix = matrix @ basis if axis else basis.T @ matrix
    return matrix


def _better_basis(covariance: Tensor, basis: Tensor) -> tuple[Tensor, Tensor]:
    """One step of power iteration. Also gives the new order of the vectors, largest first."""
    scaled = covariance / covariance.diagonal().max().clamp(min=1e-30)
    moved = scaled @ basis + 1e-6 * basis  # which keeps the vectors that no gradient has met
    order = (basis * moved).sum(0).argsort(descending=True, stable=True)
    return torch.linalg.qr(moved[:, order])[0], order
