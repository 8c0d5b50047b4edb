"""sb3-contrib's MaskablePPO on `gym_env`, in subprocesses, against random play."""

import argparse
import functools

from sb3_contrib import MaskablePPO
from stable_baselines3.common.vec_env import SubprocVecEnv

import meeplezoo as mz


def train(game: mz.Game, steps: int) -> mz.Agent:
    env = SubprocVecEnv([functools.partial(mz.gym_env, game, opponent="random")] * 2)
    model = MaskablePPO(
        "MlpPolicy", env, n_steps=512, batch_size=256, n_epochs=4, learning_rate=2e-3, seed=0
    )
    model.learn(steps)
    env.close()

    def logits(observations, masks):
        batch, _ = model.policy.obs_to_tensor(observations)
        return model.policy.get_distribution(batch, masks).distribution.logits

    return mz.policy_agent(logits)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--game", default="hununga")
    parser.add_argument("--players", type=int, default=2)
    parser.add_argument("--steps", type=int, default=15_000)
    given = parser.parse_args()
    game = mz.load_game(given.game, players=given.players)
    entrants = {"trained": train(game, given.steps), "random": "random"}
    print(mz.tournament(game, entrants, games=300, challenger="trained", on_illegal="raise"))
