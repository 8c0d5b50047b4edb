"""Learns to play as the heuristic does, from the games of a tournament."""

import argparse

import torch
from torch import nn

import meeplezoo as mz

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--games", type=int, default=6000)
parser.add_argument("--epochs", type=int, default=4)
given = parser.parse_args()

# Against random play the teacher meets more kinds of position than against itself.
result = mz.tournament("hununga", ["heuristic", "random"], games=given.games)
data = mz.training.dataset(result, "flat", agents="heuristic")
observations, masks, actions = map(
    torch.from_numpy, (data.observations, data.action_masks, data.actions)
)

torch.manual_seed(0)
network = nn.Sequential(
    nn.Linear(observations.shape[1], 256), nn.ReLU(), nn.Linear(256, masks.shape[1])
)
optimizer = torch.optim.Adam(network.parameters(), 3e-3)
for epoch in range(given.epochs):
    agreed = 0
    for rows in torch.randperm(len(data)).split(256):
        logits = network(observations[rows]).masked_fill(masks[rows] == 0, -1e9)
        optimizer.zero_grad()
        nn.functional.cross_entropy(logits, actions[rows]).backward()
        optimizer.step()
        agreed += int((logits.argmax(1) == actions[rows]).sum())
    print(f"Epoch {epoch + 1}: it agrees with {agreed / len(data):.0%} of {len(data):,} decisions.")

clone = mz.policy_agent(lambda batch, _: network(torch.from_numpy(batch)), greedy=True)
print(mz.tournament("hununga", {"clone": clone, "heuristic": "heuristic", "random": "random"}))
