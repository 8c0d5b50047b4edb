"""What a look-ahead found, for an algorithm that learns the values of afterstates."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from meeplezoo.agents.afterstates.agent import AfterstateAgent
from meeplezoo.envs.compiler.slot import LEAD
from meeplezoo.envs.core.built_in_agent import Decisions
from meeplezoo.envs.core.inner_batch import InnerBatch
from meeplezoo.envs.kit.layout import Array
from meeplezoo.envs.kit.randomness import MANUAL
from meeplezoo.training.network.values import Positions


class Plans(NamedTuple):
    """What `games.look_ahead` found for n decisions.

    Values are shaped (n, 2, seats), from the mover's seat on: each seat's outcome, and the change
    in its lead from the decision on, times `score_bonus`.

    Attributes:
        actions: int64, shaped (n,): an action for each decision.
        values: Those of the best move that begins with that action.
        best: Those of the best move of all.
        before: The `Positions` of the decisions.
        after: The `Positions` after the actions, and after any forced ones that end the move.
        ends_move: bool, shaped (n,): whether the move has no further choice, so that `after` is an
            afterstate.
        ends_game: bool, shaped (n,): whether the game is over in `after`.
        is_pruned: bool, shaped (n,): whether the move had too many continuations to try them all.
    """

    actions: Tensor
    values: Tensor
    best: Tensor
    before: Positions
    after: Positions
    ends_move: Tensor
    ends_game: Tensor
    is_pruned: Tensor


def plans_in(
    batch: InnerBatch, rows: Array, agent: AfterstateAgent, noise: float, threads: int
) -> Plans:
    game, network, movers = batch.game, agent.policy.packed, batch.player[rows].astype(np.int64)
    plans = agent.plan(Decisions(batch, rows), noise=noise, followed=0, threads=threads)
    places = np.arange(network.seats)
    floor = game.payoff_bounds[0] / game.stake if game.has_stakes else 1 / (1 - game.players)
    games, floors = batch.take(rows), np.tile(floor * (places < game.players), (len(rows), 1))

    encoder = game.encoder(agent.encoder)

    def positions() -> Positions:
        seen = encoder.of_rows(games, games.all_rows(), movers)
        seats = (movers[:, np.newaxis] + places) % game.players
        leads = np.take_along_axis(games.field("totals")[:, LEAD], seats, axis=1)
        parts = (seen.reshape(len(rows), encoder.size), leads * network.lead_scale, floors)
        return Positions(*map(_floats, parts))

    before = positions()
    games.field("dice")[:] = MANUAL
    games.play(games.all_rows(), plans.actions)
    for made in range(plans.forced.max(initial=0)):
        # With secrets, the true game may not go as the sample did.
        going = np.flatnonzero((plans.forced > made) & (games.player == movers))
        games.play(going, games.masks[going].argmax(axis=1))
    values, best = (_floats(one[:, :, places % game.players]) for one in (plans.values, plans.best))
    values[:, LEAD] -= before.leads
    best[:, LEAD] -= before.leads
    flags = map(torch.as_tensor, (plans.forced >= 0, games.is_over, plans.is_pruned))
    return Plans(torch.as_tensor(plans.actions), values, best, before, positions(), *flags)


def _floats(numbers: Array) -> Tensor:
    return torch.as_tensor(numbers, dtype=torch.float32)


def joined_plans(parts: Sequence[Any], device: torch.device) -> Any:
    """The rows of some `Plans`, one after another."""
    if isinstance(parts[0], Tensor):
        return torch.cat(list(parts)).to(device)
    return type(parts[0])(*(joined_plans(field, device) for field in zip(*parts, strict=True)))
