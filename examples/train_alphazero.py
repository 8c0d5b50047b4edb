"""AlphaZero (Silver et al., 2018) on a `GameBatch`, for games with dice, secrets and any seats.

Each simulation plays in a fresh sample of the mover's view, and finds its nodes by their keys. The
tree therefore needs no chance nodes, and the search cannot see a secret or a future die.
"""

import argparse
from collections import deque

import numpy as np
import torch
from torch import nn

import meeplezoo as mz

GAMES, SIMULATIONS, EXPLORATION, NOISE = 128, 24, 1.25, 0.25
HORIZON, LAMBDA, KEPT_ROLLOUTS, BATCH, UPDATES = 16, 0.8, 8, 256, 32


class Network(nn.Module):
    """It gives logits, and a value for each seat from the one to move onwards."""

    def __init__(self, game: mz.Game, encoder: str) -> None:
        super().__init__()
        self.encoder, inputs = encoder, int(np.prod(game.encoder(encoder).space.shape))
        self.trunk = nn.Sequential(nn.Flatten(), nn.Linear(inputs, 128), nn.ReLU())
        self.policy, self.value = nn.Linear(128, game.num_actions), nn.Linear(128, game.players)

    def forward(self, observations: np.ndarray, masks: np.ndarray):
        hidden = self.trunk(torch.as_tensor(observations))
        logits = self.policy(hidden).masked_fill(torch.as_tensor(masks == 0), -1e9)
        return logits, self.value(hidden).tanh()


def rotated(values: np.ndarray, first: np.ndarray) -> np.ndarray:
    """Each row of `values`, beginning with the column that `first` names."""
    seats = values.shape[1]
    return np.take_along_axis(values, (np.arange(seats) + first[:, None]) % seats, axis=1)


@torch.no_grad()
def evaluate(network: Network, games: mz.GameBatch) -> tuple[np.ndarray, np.ndarray]:
    """The priors, and the values by seat number."""
    logits, values = network(games.observe(encoder=network.encoder), games.action_mask)
    values = rotated(values.numpy(), -games.player)
    return logits.softmax(1).numpy(), np.where(games.is_over[:, None], games.returns, values)


def search(network: Network, roots: mz.GameBatch, rng: np.random.Generator):
    """Each root's share of visits for each action, and its mean value for each seat."""
    every = np.arange(len(roots))
    # Node 0 is the root, and each simulation adds one. Every move begins with its node's value.
    keys = np.zeros((len(roots), SIMULATIONS + 1), np.uint64)
    priors, visits, totals = np.zeros((3, *keys.shape, roots.game.num_actions), np.float32)
    root_priors, root_values = evaluate(network, roots)
    noise = rng.gamma(0.5, size=root_priors.shape) * roots.action_mask
    priors[:, 0] = (1 - NOISE) * root_priors + NOISE * noise / noise.sum(axis=1, keepdims=True)
    totals[:, 0] = root_values[every, roots.player, None]

    for new in range(1, SIMULATIONS + 1):
        games = roots.sample(seed=int(rng.integers(2**62)))
        rows, nodes, path = every, np.zeros_like(every), []
        while len(rows) and len(path) < new:
            counts = 1 + visits[rows, nodes]
            weight = EXPLORATION * np.sqrt(1 + visits[rows, nodes].sum(axis=1, keepdims=True))
            bounds = (totals[rows, nodes] + weight * priors[rows, nodes]) / counts
            actions = np.where(games.action_mask[rows], bounds, -np.inf).argmax(axis=1)
            path.append((rows, nodes, actions, games.player[rows]))
            games.apply(actions, rows=rows)
            known = keys[rows] == games.keys()[rows, None]
            goes_on = known.any(axis=1) & ~games.is_over[rows]
            rows, nodes = rows[goes_on], known.argmax(axis=1)[goes_on]

        keys[:, new], (priors[:, new], values) = games.keys(), evaluate(network, games)
        totals[:, new] = values[every, games.player.clip(0), None]
        root_values += values
        for rows, nodes, actions, movers in path:
            visits[rows, nodes, actions] += 1
            totals[rows, nodes, actions] += values[rows, movers]
    return visits[:, 0] / SIMULATIONS, root_values / (SIMULATIONS + 1)


def self_play(network: Network, env: mz.BatchEnv, rng: np.random.Generator) -> list[np.ndarray]:
    """Observations, masks, and the targets for the policy and the values."""
    played = []
    for _ in range(HORIZON):
        games = env.games()
        shares, values = search(network, games, rng)
        actions = rng.multinomial(1, shares.astype(np.float64) * (1 - 1e-6)).argmax(axis=1)
        played.append((games, shares, values, env.step(actions)))
    # Games outlast a rollout, so a target mixes the result with the values of later searches.
    samples, target = [], evaluate(network, env.games())[1]
    for games, shares, values, step in reversed(played):
        target = np.where((step.terminated | step.truncated)[:, None], step.returns, target)
        target = LAMBDA * target + (1 - LAMBDA) * values
        observations = games.observe(encoder=network.encoder)
        samples.append((observations, games.action_mask, shares, rotated(target, games.player)))
    return [np.concatenate(parts) for parts in zip(*samples, strict=True)]


def train(game: mz.Game, steps: int, encoder: str = "flat") -> Network:
    torch.manual_seed(0)
    network, rng = Network(game, encoder), np.random.default_rng(0)
    optimizer = torch.optim.AdamW(network.parameters(), 2e-3, weight_decay=0.05)
    env, rollouts = mz.batch_env(game, GAMES, seed=0), deque(maxlen=KEPT_ROLLOUTS)
    env.reset()
    for _ in range(max(steps // (GAMES * HORIZON), 1)):
        rollouts.append(self_play(network, env, rng))
        buffer = [np.concatenate(parts) for parts in zip(*rollouts, strict=True)]
        for chosen in rng.integers(len(buffer[0]), size=(UPDATES, BATCH)):
            observations, masks, shares, returns = (part[chosen] for part in buffer)
            logits, values = network(observations, masks)
            loss = nn.functional.cross_entropy(logits, torch.as_tensor(shares))
            loss += (values - torch.as_tensor(returns)).square().mean()
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
    return network.requires_grad_(False)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--game", default="hununga")
    parser.add_argument("--players", type=int, default=2)
    parser.add_argument("--steps", type=int, default=300_000, help="decisions that are searched")
    given = parser.parse_args()
    game = mz.load_game(given.game, players=given.players)
    network = train(game, given.steps)
    entrants = {
        "search": mz.search_agent(network, network.encoder, simulations=SIMULATIONS),
        "network": mz.policy_agent(lambda *inputs: network(*inputs)[0], network.encoder),
        "random": "random",
    }
    print(mz.tournament(game, entrants, games=300, on_illegal="raise"))
