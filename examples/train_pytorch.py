"""A plain actor-critic in PyTorch that plays every seat of a `batch_env`."""

import argparse

import torch
from torch import nn

import meeplezoo as mz

GAMES, HORIZON, GAMMA = 128, 16, 0.98


def train(game: mz.Game, steps: int) -> mz.Agent:
    torch.manual_seed(0)
    actions, seats = game.num_actions, game.players
    # After the logits comes a value for each seat, from the one to move onwards.
    network = nn.Sequential(
        nn.Linear(game.observation_space.shape[0], 128), nn.ReLU(), nn.Linear(128, actions + seats)
    )
    optimizer = torch.optim.Adam(network.parameters(), 3e-3)
    env = mz.batch_env(game, GAMES, seed=0, reward="score")

    def look(step: mz.BatchStep):
        logits, values = network(torch.as_tensor(step.observation)).split([actions, seats], 1)
        logits = logits.masked_fill(torch.as_tensor(step.action_mask == 0), -1e8)
        mover = torch.as_tensor(step.player)[:, None]
        by_seat = values.gather(1, (torch.arange(seats) - mover) % seats)
        return torch.distributions.Categorical(logits=logits), by_seat, mover

    step = env.reset()
    for _ in range(max(steps // (GAMES * HORIZON), 1)):
        taken = []
        for _ in range(HORIZON):
            policy, values, mover = look(step)
            action = policy.sample()
            step = env.step(action.numpy())
            taken.append((policy.log_prob(action), values, mover, step))
        # Returns are kept for every seat, since a seat also wins and loses on the others' moves.
        returns, loss = look(step)[1].detach(), 0.0
        for log_probability, values, mover, after in reversed(taken):
            goes_on = torch.as_tensor(~(after.terminated | after.truncated))[:, None]
            returns = torch.as_tensor(after.rewards) + GAMMA * goes_on * returns
            advantage = (returns - values).gather(1, mover)[:, 0].detach()
            loss += 0.5 * (returns - values).square().mean() - (advantage * log_probability).mean()
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()

    return mz.policy_agent(
        lambda observations, _: network(torch.as_tensor(observations))[:, :actions]
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--game", default="hununga")
    parser.add_argument("--players", type=int, default=2)
    parser.add_argument("--steps", type=int, default=100_000)
    given = parser.parse_args()
    game = mz.load_game(given.game, players=given.players)
    entrants = {"trained": train(game, given.steps), "random": "random"}
    print(mz.tournament(game, entrants, games=300, challenger="trained", on_illegal="raise"))
