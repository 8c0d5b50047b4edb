"""RLlib's PPO in self-play, with masks. With RAY_ADDRESS set, it trains on that cluster."""

import argparse

import torch
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.core import Columns
from ray.rllib.core.rl_module import RLModuleSpec
from ray.rllib.core.rl_module.apis import ValueFunctionAPI
from ray.rllib.core.rl_module.torch import TorchRLModule
from ray.rllib.env.wrappers.pettingzoo_env import PettingZooEnv
from ray.tune.registry import register_env
from torch import nn

import meeplezoo as mz

RUNNERS, BATCH = 1, 2000  # on a cluster, raise both


class Masked(TorchRLModule, ValueFunctionAPI):
    def setup(self):
        inputs = self.observation_space["observation"].shape[0]
        self.trunk = nn.Sequential(nn.Linear(inputs, 128), nn.ReLU())
        self.logits, self.value = nn.Linear(128, int(self.action_space.n)), nn.Linear(128, 1)

    def _forward(self, batch, **_):
        seen = batch[Columns.OBS]
        logits = self.logits(self.trunk(seen["observation"]))
        return {Columns.ACTION_DIST_INPUTS: logits.masked_fill(seen["action_mask"] == 0, -1e8)}

    def compute_values(self, batch, embeddings=None):
        return self.value(self.trunk(batch[Columns.OBS]["observation"]))[..., 0]


def train(game: mz.Game, steps: int) -> mz.Agent:
    with mz.training.ray_connection(cpus=RUNNERS + 1):
        # RLlib's check of an environment plays without masks, which must not raise.
        settings = {"reward": "score", "on_illegal": "forfeit"}
        register_env("meeplezoo", lambda _: PettingZooEnv(mz.aec_env(game, **settings)))
        algorithm = (
            PPOConfig()
            .environment("meeplezoo")
            .env_runners(num_env_runners=RUNNERS)
            .multi_agent(policies={"shared"}, policy_mapping_fn=lambda *_, **__: "shared")
            .rl_module(rl_module_spec=RLModuleSpec(module_class=Masked))
            .training(train_batch_size_per_learner=BATCH, minibatch_size=250, num_epochs=4)
            .training(lr=2e-3, lambda_=0.9, use_kl_loss=False)
            .debugging(seed=0)
            .build_algo()
        )
        for _ in range(max(steps // BATCH, 1)):
            algorithm.train()
        module = algorithm.get_module("shared")
        algorithm.stop()
    return mz.policy_agent(lambda seen, _: module.logits(module.trunk(torch.as_tensor(seen))))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--game", default="hununga")
    parser.add_argument("--players", type=int, default=2)
    parser.add_argument("--steps", type=int, default=12_000)
    given = parser.parse_args()
    game = mz.load_game(given.game, players=given.players)
    entrants = {"trained": train(game, given.steps), "random": "random"}
    print(mz.tournament(game, entrants, games=300, challenger="trained", on_illegal="raise"))
