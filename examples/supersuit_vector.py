"""Turns a game into one vector environment with a row for each seat, by SuperSuit."""

import numpy as np
import supersuit

import meeplezoo as mz

env = mz.parallel_env("covenstead", players=3)
envs = supersuit.concat_vec_envs_v1(supersuit.pettingzoo_env_to_vec_env_v1(env), 4)
generator, finished = np.random.default_rng(0), 0

observations, infos = envs.reset(seed=0)
for _ in range(400):
    masks = observations["action_mask"]  # a seat that waits has one action, which is ignored
    actions = (generator.random(masks.shape) * masks).argmax(axis=1)
    observations, rewards, terminated, truncated, infos = envs.step(actions)
    finished += int(terminated.sum()) // env.game.players

print(f"{envs.num_envs} seats finished {finished} games.")
