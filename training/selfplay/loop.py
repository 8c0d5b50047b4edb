"""PPO (Schulman et al., 2017) in which one network plays, and learns from, every seat.

It reads from top to bottom: play a rollout, work out each seat's returns, and update the network.
The network gives a value for every seat, so one pass back through a game serves all of them,
whoever moves next and however many times in a row.
"""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from meeplezoo.training.runs.settings import TrainConfig
from meeplezoo.training.selfplay.decisions import Decisions
from meeplezoo.training.selfplay.games import Games, Results
from meeplezoo.training.selfplay.network import Network
from meeplezoo.training.selfplay.run import Run

VALUE_WEIGHT = 0.5
LARGEST_GRADIENT = 1.0


@dataclass
class Step:
    """One move in every game. The network made n of them, and the others were forced or not its."""

    decisions: Decisions
    movers: Tensor  # (n,) the seat that made each
    chosen: Tensor  # (n,) its place among the choices
    log_probabilities: Tensor  # (n,) of what was chosen
    values: Tensor  # (n, 2, seats) of the outcome and the lead, from the mover's seat on
    results: Results


@dataclass
class Targets:
    """What the decisions of one step are trained towards."""

    known: Tensor  # (n,) false for a game's last decision in the rollout, unless the game ended
    returns: Tensor  # shaped as the values
    advantages: Tensor  # (n,) for the mover


def learn(
    games: Games, network: Network, optimizer: torch.optim.Optimizer, config: TrainConfig, run: Run
) -> None:
    while run.progress < 1:
        generator = run.begin_rollout()
        rollout = [play(games, network, generator) for _ in range(config.rollout_steps)]
        targets = lambda_returns(rollout, games, config)
        left = 1 - run.progress
        for group in optimizer.param_groups:
            group["lr"] = config.learning_rate * (0.1 + 0.9 * left)
        steps_at_once = max(round(config.batch_size / len(games)), 1)
        for _ in range(config.epochs):
            order = torch.randperm(len(rollout), generator=generator, device=generator.device)
            for batch in torch.tensor(order.tolist()).split(steps_at_once):
                optimizer.zero_grad()
                for index in batch.tolist():
                    loss, parts = ppo_loss(network, rollout[index], targets[index], config, left)
                    (loss / len(batch)).backward()  # type: ignore[no-untyped-call]
                run.average_gradients()
                nn.utils.clip_grad_norm_(network.parameters(), LARGEST_GRADIENT)
                optimizer.step()
        run.end_update(int(sum(step.results.steps for step in rollout)), parts)


@torch.no_grad()
def play(games: Games, network: Network, generator: torch.Generator) -> Step:
    decisions, movers = games.decisions()
    logits, values = network(decisions)
    log_probabilities = log_softmax(logits, decisions)

    # Each decision's probabilities add up to 1, so one running sum serves to draw for all of them.
    running = nn.functional.pad(log_probabilities.exp().cumsum(0, dtype=torch.float64), (1, 0))
    firsts, ends = decisions.offsets[:-1], decisions.offsets[1:]
    draws = torch.rand(len(movers), generator=generator, device=movers.device, dtype=torch.float64)
    drawn = torch.searchsorted(running, running[firsts].lerp(running[ends], draws), right=True)
    chosen = (drawn - 1).clamp(firsts, ends - 1)

    results = games.step(decisions.actions[chosen])
    return Step(decisions, movers, chosen, log_probabilities[chosen], values, results)


def log_softmax(logits: Tensor, decisions: Decisions) -> Tensor:
    """Over each decision's own choices."""
    zeros, owners = logits.new_zeros(len(decisions.games)), decisions.owners.long()
    largest = zeros.scatter_reduce(0, owners, logits.detach(), "amax", include_self=False)
    logits = logits - largest.index_select(0, owners)
    return logits - zeros.scatter_add(0, owners, logits.exp()).log().index_select(0, owners)


def lambda_returns(rollout: list[Step], games: Games, config: TrainConfig) -> list[Targets]:
    """Generalised advantage estimation (Schulman et al., 2016), for all seats at once."""
    future = torch.zeros_like(rollout[0].results.rewards)  # by seat number
    is_known = torch.zeros_like(rollout[0].results.ended)
    places, targets = torch.arange(games.seats, device=future.device), []
    scale = torch.ones_like(games.weights)
    scale[1] = games.weights[1]
    weights = games.weights.clone()
    weights[1] = 1
    for step in reversed(rollout):
        rewards, ended, _ = step.results
        future = rewards * scale + future * ~ended[:, None, None]
        is_known = is_known | ended

        rows, movers = step.decisions.games, step.movers[:, None, None]
        known, players = is_known[rows], games.players[rows, None, None]
        from_mover = future[rows].gather(2, ((places + movers) % players).expand_as(step.values))
        returns = torch.where(known[:, None, None], from_mover, step.values)
        advantages = ((returns - step.values) * weights)[:, :, 0].sum(1)
        targets.append(Targets(known, returns, advantages))

        mixed = config.gamma * step.values.lerp(returns, config.gae_lambda)
        future[rows] = mixed.gather(2, ((places - movers) % players).expand_as(mixed))
        is_known[rows] = True
    return targets[::-1]


def ppo_loss(
    network: Network, step: Step, targets: Targets, config: TrainConfig, left: float
) -> tuple[Tensor, dict[str, Tensor]]:
    """The loss of one step's decisions, and its parts for the log."""
    weights = targets.known / targets.known.sum().clamp(min=1)
    logits, values = network(step.decisions)
    log_probabilities = log_softmax(logits, step.decisions)

    advantages = targets.advantages - weights @ targets.advantages
    advantages = advantages / ((weights @ advantages.square()).sqrt() + 1e-8)
    ratios = (log_probabilities[step.chosen] - step.log_probabilities).exp()
    clipped = ratios.clamp(1 - config.clip_range, 1 + config.clip_range)
    policy_loss = -weights @ torch.minimum(ratios * advantages, clipped * advantages)
    value_loss = weights @ (values - targets.returns).square().sum(1).mean(1)
    entropy = -(log_probabilities.exp() @ log_probabilities) / max(len(weights), 1)

    loss = policy_loss + VALUE_WEIGHT * value_loss - config.entropy_bonus * left * entropy
    return loss, {
        "policy_loss": policy_loss.detach(),
        "value_loss": value_loss.detach(),
        "entropy": entropy.detach(),
        "approx_kl": weights @ (ratios - 1 - ratios.log()).detach(),
    }
