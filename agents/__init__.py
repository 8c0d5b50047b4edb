"""Agents, and the names that they are loaded by. Nothing here needs torch, but for `sb3:`."""

from meeplezoo.agents import evaluations  # noqa: F401 (registers them)
from meeplezoo.agents.heuristics import register_heuristic
from meeplezoo.agents.loading import load_agent, register_agent
from meeplezoo.agents.policy import policy_agent
from meeplezoo.agents.search import register_evaluation

__all__ = [
    "load_agent",
    "policy_agent",
    "register_agent",
    "register_evaluation",
    "register_heuristic",
]
