"""TD(lambda) on afterstates, as in TD-Gammon (Tesauro, 1995), for any number of seats.

Each move is chosen by the values of the positions that it can lead to, and each of those that is
reached learns from what follows it. It uses only the public toolkit, so you can copy this file,
change it, and train with `--algorithm loop:learn`.
"""

from typing import Final, NamedTuple

import torch
from torch import Tensor, nn

from meeplezoo.training.toolkit import Plans, Positions, Returns, Run, Soap, Step

LARGEST_GRADIENT: Final = 1.0


class Samples(NamedTuple):
    """n `Positions`, and their returns: shaped (n, 2, seats), of the outcome and the lead."""

    observations: Tensor
    leads: Tensor
    floors: Tensor
    returns: Tensor


def learn(run: Run, afterstates: bool = True) -> None:
    config, weights = run.config, list(run.network.parameters())
    optimizer = Soap(run.network, config.learning_rate)
    run.keep(optimizer=optimizer)

    for progress in run.updates():
        samples, metrics = play_rollout(run, config.noise * (1 - progress))
        for group in optimizer.param_groups:
            group["lr"] = config.learning_rate * (1 - progress)
        # As many steps in every process, however many samples each has.
        batches = max(len(run.games) * config.rollout_steps // config.batch_size, 1)
        for _ in range(config.epochs):
            for rows in torch.randperm(len(samples.returns)).tensor_split(batches):
                loss, parts = td_loss(run, Samples(*(part[rows] for part in samples)))
                optimizer.zero_grad()
                loss.backward()  # type: ignore[no-untyped-call]
                run.average_gradients()
                nn.utils.clip_grad_norm_(weights, LARGEST_GRADIENT, foreach=True)
                optimizer.step()
        run.log({**metrics, **parts, "learning_rate": optimizer.param_groups[0]["lr"]})


@torch.no_grad()
def play_rollout(run: Run, noise: float) -> tuple[Samples, dict[str, Tensor]]:
    games, config, agent = run.games, run.config, run.agent()
    steps, plans = [], []
    for _ in range(config.rollout_steps):
        plans.append(plan := games.look_ahead(agent, noise))
        steps.append(games.step(plan.actions))

    # Off policy, what exploring cost is given back, so the values are those of the best moves.
    targets = [plan.best if config.off_policy else plan.values for plan in plans]
    regrets = [target - plan.values for target, plan in zip(targets, plans, strict=True)]
    returns = seen_returns(run, steps, plans, targets, regrets)

    samples, was_pruned = [], torch.zeros_like(steps[0].ended)
    for step, plan, regret, (values, known) in zip(steps, plans, regrets, returns, strict=True):
        before, after = values + regret, values.clone()
        after[:, 1] -= plan.after.leads - plan.before.leads
        samples.append(
            [part[known & plan.ends_move & ~plan.ends_game] for part in (*plan.after, after)]
        )
        # A pruned look-ahead has valued positions in mid-move, so those must be learned too.
        in_pruned_move = was_pruned[step.decisions.games]
        samples.append([part[known & in_pruned_move] for part in (*plan.before, before)])
        was_pruned[step.decisions.games] = (in_pruned_move | plan.is_pruned) & ~plan.ends_move
    metrics = {
        "regret": torch.cat([plan.best - plan.values for plan in plans])[:, :, 0].mean(0)
        @ games.weights,
        "pruned": torch.cat([plan.is_pruned for plan in plans]).float().mean(),
    }
    return Samples(*map(torch.cat, zip(*samples, strict=True))), metrics


def seen_returns(
    run: Run, steps: list[Step], plans: list[Plans], targets: list[Tensor], regrets: list[Tensor]
) -> list[Returns]:
    """A return leans on the values at the ends of later moves.

    With secrets it leans on the mover's own alone, since the other seats' are blind to them.
    """

    def leaning_on(seat: int | None) -> list[Returns]:
        leans = [
            plan.ends_move & (seat is None or step.decisions.movers == seat)
            for step, plan in zip(steps, plans, strict=True)
        ]
        lambdas = [torch.where(one, run.config.gae_lambda, 1.0) for one in leans]
        return run.games.returns(steps, targets, run.config.gamma, lambdas, regrets)

    if run.game.definition.secrets is None:
        return leaning_on(None)
    found = leaning_on(0)
    for seat in range(1, run.games.seats):
        for step, returns, own in zip(steps, found, leaning_on(seat), strict=True):
            moved = step.decisions.movers == seat
            returns.values[moved] = own.values[moved]
    return found


def td_loss(run: Run, batch: Samples) -> tuple[Tensor, dict[str, Tensor]]:
    """The loss, and its parts for the log."""
    log_shares, gains, penalty = run.network(Positions(*batch[:3]))
    outcomes, leads = batch.returns.unbind(1)
    is_seat, count = batch.floors < 0, max(len(outcomes), 1)
    shares = (1 - outcomes / batch.floors).where(is_seat, 0) / is_seat.sum(1, keepdim=True)
    outcome_loss = -(shares * log_shares).sum() / count
    lead_loss = (gains - leads).square().where(is_seat, 0).sum() / count
    return outcome_loss + lead_loss + penalty, {
        "outcome_loss": outcome_loss,
        "lead_loss": lead_loss,
    }
