"""Tianshou's DQN in the first seat of `aec_env`, against random play."""

import argparse
import logging

import numpy as np
import torch
from tianshou.algorithm import DQN, MARLRandomDiscreteMaskedOffPolicyAlgorithm
from tianshou.algorithm.modelfree.dqn import DiscreteQLearningPolicy
from tianshou.algorithm.multiagent.marl import MultiAgentOffPolicyAlgorithm
from tianshou.algorithm.optim import AdamOptimizerFactory
from tianshou.data import Collector, VectorReplayBuffer
from tianshou.env import DummyVectorEnv, PettingZooEnv
from tianshou.trainer import OffPolicyTrainerParams
from tianshou.utils.net.common import Net

import meeplezoo as mz

GAMES = 16
logging.getLogger("tianshou.data.stats").setLevel(logging.ERROR)  # it warns of a return per seat


def train(game: mz.Game, steps: int) -> mz.Agent:
    torch.manual_seed(0)
    np.random.seed(0)  # noqa: NPY002 (Tianshou draws from it)

    def new_env() -> PettingZooEnv:
        return PettingZooEnv(mz.aec_env(game, reward="score"))

    env, envs = new_env(), DummyVectorEnv([new_env] * GAMES)
    net = Net(
        state_shape=game.observation_space.shape, action_shape=game.num_actions, hidden_sizes=[128]
    )
    learner = DQN(
        policy=DiscreteQLearningPolicy(model=net, action_space=env.action_space, eps_training=0.3),
        optim=AdamOptimizerFactory(lr=1e-3),
        # Tianshou bootstraps from whichever seat moves next, so that is put off and discounted.
        gamma=0.9,
        n_step_return_horizon=24,
        target_update_freq=200,
    )
    others = [MARLRandomDiscreteMaskedOffPolicyAlgorithm(env.action_space)] * (game.players - 1)
    algorithm = MultiAgentOffPolicyAlgorithm(algorithms=[learner, *others], env=env)
    collector = Collector(
        algorithm, envs, VectorReplayBuffer(50_000, GAMES), exploration_noise=True
    )
    algorithm.run_training(
        OffPolicyTrainerParams(
            training_collector=collector,
            max_epochs=1,
            epoch_num_steps=steps,
            collection_step_num_env_steps=20 * GAMES,
            update_step_num_gradient_steps_per_sample=0.03,
            batch_size=256,
            show_progress=False,
        )
    )
    return mz.policy_agent(lambda observations, _: net(observations)[0], greedy=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--game", default="hununga")
    parser.add_argument("--players", type=int, default=2)
    parser.add_argument("--steps", type=int, default=20_000)
    given = parser.parse_args()
    game = mz.load_game(given.game, players=given.players)
    entrants = {"trained": train(game, given.steps), "random": "random"}
    print(mz.tournament(game, entrants, games=300, challenger="trained", on_illegal="raise"))
