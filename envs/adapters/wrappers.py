"""Finding the Gymnasium wrappers around an environment, which is never told of them."""

import inspect
import traceback
from typing import Any, Final

import gymnasium

_LIBRARIES: Final = ("gymnasium.", "stable_baselines3.", "sb3_contrib.")


def wrappers_resetting(env: gymnasium.Env[Any, Any]) -> list[gymnasium.Env[Any, Any]]:
    """The wrappers whose `reset` has led to this call, innermost first."""
    frames = (frame for frame, _ in traceback.walk_stack(inspect.currentframe()))
    owners = (frame.f_locals.get("self") for frame in frames if frame.f_code.co_name == "reset")
    return [one for one in owners if isinstance(one, gymnasium.Wrapper) and one.unwrapped is env]


def is_from_a_library(wrapper: gymnasium.Env[Any, Any]) -> bool:
    """Whether it is one that we know to have no attribute of ours for a purpose of its own."""
    return type(wrapper).__module__.startswith(_LIBRARIES)
