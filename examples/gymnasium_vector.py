"""Plays 1,024 games at once through Gymnasium's vector interface and its wrappers."""

import gymnasium
import numpy as np
from gymnasium.wrappers.vector import NormalizeObservation, RecordEpisodeStatistics

import meeplezoo  # noqa: F401 (registers the games)

envs = gymnasium.make_vec("meeplezoo/hununga-v0", num_envs=1024, opponent="random")
envs = RecordEpisodeStatistics(NormalizeObservation(envs), buffer_length=1000)
generator = np.random.default_rng(0)

observations, infos = envs.reset(seed=0)
while envs.episode_count < 1000:
    masks = infos["action_mask"]
    actions = (generator.random(masks.shape) * masks).argmax(axis=1)
    observations, rewards, terminated, truncated, infos = envs.step(actions)

print(f"Random play earned {np.mean(envs.return_queue):+.2f} a game against itself.")
