"""Runs OpenSpiel's MCTS in a tournament, its IS-MCTS on a game with secrets, and its DQN."""

import numpy as np
import pyspiel
from open_spiel.python import rl_environment
from open_spiel.python.algorithms import ismcts, mcts, random_agent
from open_spiel.python.pytorch import dqn

import meeplezoo as mz
from meeplezoo.openspiel import bot_agent


def mcts_bot(game, seed):
    generator = np.random.RandomState(seed)
    evaluator = mcts.RandomRolloutEvaluator(1, generator)
    return mcts.MCTSBot(game, 1.0, 30, evaluator, random_state=generator)


def ismcts_bot(game, seed):
    generator = np.random.RandomState(seed)
    evaluator = mcts.RandomRolloutEvaluator(1, generator)
    return ismcts.ISMCTSBot(game, evaluator, 1.0, 10, random_state=generator)


def train_dqn(episodes):
    env = rl_environment.Environment(pyspiel.load_game("meeplezoo_hununga"))
    inputs, actions = env.observation_spec()["info_state"][0], env.action_spec()["num_actions"]
    learner = dqn.DQN(0, inputs, actions, hidden_layers_sizes=[64], min_buffer_size_to_learn=128)
    agents = [learner, random_agent.RandomAgent(1, actions)]
    for _ in range(episodes):
        step = env.reset()
        while not step.last():
            step = env.step([agents[step.current_player()].step(step).action])
        learner.step(step)
    return learner.loss


if __name__ == "__main__":
    print(mz.tournament("hununga", {"mcts": bot_agent(mcts_bot), "random": "random"}, games=4))
    entrants = {"ismcts": bot_agent(ismcts_bot), "random": "random"}
    print(mz.tournament("wiraqocha", entrants, games=2, max_turns=6))
    print(f"DQN's loss after 20 games: {train_dqn(20):.4f}")
