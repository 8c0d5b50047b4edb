"""Credits each seat's rewards to the decisions before them, whoever moves next."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from meeplezoo.training.network.decisions import Decisions


class Step(NamedTuple):
    """One move in every game. The learner chose n of them, and the rest were forced.

    Attributes:
        decisions: Those n.
        actions: int64, shaped (n,): what it chose.
        rewards: Shaped (games, 2, seats), by seat number: each seat's outcome in units of the
            game's `stake`, and the change in its lead times `score_bonus`, less the step's costs.
        ended: bool, shaped (games,): the games that ended, and have begun anew.
    """

    decisions: Decisions
    actions: Tensor
    rewards: Tensor
    ended: Tensor


class Returns(NamedTuple):
    """What followed the n decisions of one step.

    Attributes:
        values: Each seat's return, shaped as the values that it was estimated from.
        known: bool, shaped (n,). It is false for a game's last decision among the steps, unless
            the game then ended. Nothing is known of that one but its own value.
    """

    values: Tensor
    known: Tensor


def seat_returns(
    steps: Sequence[Step],
    values: Sequence[Tensor],
    players: Tensor,
    gamma: float,
    lambda_: float | Sequence[Tensor],
    regrets: Sequence[Tensor] | None = None,
) -> list[Returns]:
    """As `Games.returns`. `players` has each game's number of players."""
    if not steps or len(steps) != len(values):
        raise ValueError(f"there must be values for each step: {len(values)} came for {len(steps)}")
    _, kinds, width = steps[0].rewards.shape
    shape = (width,) if values[0].ndim == 2 else (kinds, width)
    # For each game, kind of reward and seat: the return from here on.
    future = torch.zeros_like(steps[0].rewards[:, : len(shape)])
    is_known, seats = torch.zeros_like(steps[0].ended), torch.arange(width, device=future.device)
    found = []
    for number in reversed(range(len(steps))):
        (decisions, _, rewards, ended), given = steps[number], values[number]
        if given.shape != (len(decisions), *shape):
            raise ValueError(
                f"a step's values must be shaped {len(decisions), *shape}, not {tuple(given.shape)}"
            )
        future = rewards[:, : len(shape)] + future * ~ended[:, None, None]
        is_known = is_known | ended

        rows, movers = decisions.games, decisions.movers[:, None]
        known, count = is_known.index_select(0, rows), players.index_select(0, rows)[:, None]
        own = given.reshape(len(rows), len(shape), width)
        returns = future.index_select(0, rows).gather(2, _each_kind((seats + movers) % count, own))
        returns = torch.where(known[:, None, None], returns, own)
        found.append(Returns(returns.view(given.shape), known))

        if regrets is not None:
            returns = returns + regrets[number].reshape(own.shape) * known[:, None, None]
        weight = lambda_[number][:, None, None] if isinstance(lambda_, Sequence) else lambda_
        mixed = gamma * own.lerp(returns, weight)
        future.index_copy_(0, rows, mixed.gather(2, _each_kind((seats - movers) % count, own)))
        is_known.index_fill_(0, rows, True)
    return found[::-1]


def _each_kind(seats: Tensor, values: Tensor) -> Tensor:
    return seats[:, None].expand_as(values)
