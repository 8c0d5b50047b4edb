"""TorchRL's PPO in self-play on `aec_env`, with one network for all the seats."""

import argparse

import torch
from tensordict.nn import TensorDictModule
from torch import nn
from torchrl.envs import PettingZooWrapper
from torchrl.modules import MLP, MaskedCategorical, ProbabilisticActor
from torchrl.objectives import ClipPPOLoss
from torchrl.objectives.value import GAE

import meeplezoo as mz

BATCH, MINIBATCH, EPOCHS = 1000, 250, 4
SEEN = ("observation", "observation")


def train(game: mz.Game, steps: int) -> mz.Agent:
    torch.manual_seed(0)
    pettingzoo_env = mz.aec_env(game, reward="score")
    env = PettingZooWrapper(
        pettingzoo_env, group_map={"seats": pettingzoo_env.possible_agents}, use_mask=True, seed=0
    )
    logits, value = (
        MLP(game.observation_space.shape[0], outputs, num_cells=[128], activation_class=nn.ReLU)
        for outputs in (game.num_actions, 1)
    )
    actor = ProbabilisticActor(
        TensorDictModule(logits, [SEEN], ["logits"]),
        {"logits": "logits", "mask": "action_mask"},
        distribution_class=MaskedCategorical,
        return_log_prob=True,
    )
    critic = TensorDictModule(value, [SEEN], ["state_value"])
    estimate, loss = GAE(gamma=0.98, lmbda=0.9, value_network=critic), ClipPPOLoss(actor, critic)
    optimizer = torch.optim.Adam(loss.parameters(), 2e-3)

    def policy(step):
        actor(step["seats"])
        return step

    for _ in range(max(steps // BATCH, 1)):
        with torch.no_grad():
            rollout = env.rollout(BATCH, policy, break_when_any_done=False, trust_policy=True)
            # Each seat has a stream of all the steps, but learns from its own moves alone.
            streams = rollout["seats"].set("next", rollout["next", "seats"]).transpose(0, 1)
            streams = estimate(streams.refine_names(None, "time"))
            moves = streams[streams["mask"]]
        for _ in range(EPOCHS):
            for chosen in torch.randperm(len(moves)).split(MINIBATCH):
                parts = loss(moves[chosen])
                optimizer.zero_grad()
                sum(part for key, part in parts.items() if key.startswith("loss_")).backward()
                optimizer.step()
    return mz.policy_agent(lambda observations, _: logits(torch.as_tensor(observations)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--game", default="hununga")
    parser.add_argument("--players", type=int, default=2)
    parser.add_argument("--steps", type=int, default=8_000)
    given = parser.parse_args()
    game = mz.load_game(given.game, players=given.players)
    entrants = {"trained": train(game, given.steps), "random": "random"}
    print(mz.tournament(game, entrants, games=300, challenger="trained", on_illegal="raise"))
