"""Strategies by rule of thumb, compiled. Each is one function that rates the legal actions."""

from meeplezoo.agents.heuristics import hununga
from meeplezoo.agents.heuristics.agent import HeuristicAgent, register_heuristic

__all__ = ["HeuristicAgent", "register_heuristic"]

register_heuristic("hununga-v0", hununga.rate_actions)
