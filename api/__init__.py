"""Tabletop games as compiled reinforcement-learning environments.

The public interface is what `__all__` lists here and in `meeplezoo.envs`, `meeplezoo.envs.kit`,
`meeplezoo.envs.kit.drawing`, `meeplezoo.envs.testing`, `meeplezoo.agents`, `meeplezoo.training` and
`meeplezoo.training.vec_env`. docs/reference.md lists it. docs/tutorial.md is the place to start.
"""

from importlib.metadata import version as _version

from meeplezoo import agents, envs, training
from meeplezoo.agents import load_agent, policy_agent, register_agent, search_agent
from meeplezoo.envs import CHANCE, GAME_OVER, register_game
from meeplezoo.envs.adapters.aec_env import AecEnv
from meeplezoo.envs.adapters.batch_env import BatchEnv
from meeplezoo.envs.adapters.batch_step import BatchStep
from meeplezoo.envs.adapters.gym_env import GymEnv
from meeplezoo.envs.core.agent import Agent
from meeplezoo.envs.core.analysis import Analysis
from meeplezoo.envs.core.batch import GameBatch
from meeplezoo.envs.core.compact import CompactObservation
from meeplezoo.envs.core.game import Game, load_game
from meeplezoo.envs.core.registry import games
from meeplezoo.envs.core.state import State
from meeplezoo.envs.core.view import Encoder, View
from meeplezoo.envs.kit.errors import IllegalActionError, ResetNeededError
from meeplezoo.envs.rendering.replay import write_replay
from meeplezoo.factories import aec_env, batch_env, gym_env
from meeplezoo.training import TournamentResult, tournament

__version__ = _version("meeplezoo")

__all__ = [
    "CHANCE",
    "GAME_OVER",
    "AecEnv",
    "Agent",
    "Analysis",
    "BatchEnv",
    "BatchStep",
    "CompactObservation",
    "Encoder",
    "Game",
    "GameBatch",
    "GymEnv",
    "IllegalActionError",
    "ResetNeededError",
    "State",
    "TournamentResult",
    "View",
    "aec_env",
    "agents",
    "batch_env",
    "envs",
    "games",
    "gym_env",
    "load_agent",
    "load_game",
    "policy_agent",
    "register_agent",
    "register_game",
    "search_agent",
    "tournament",
    "training",
    "write_replay",
]
