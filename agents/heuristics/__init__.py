"""Strategies by rule of thumb, compiled. Each is one function that rates the legal actions."""

from meeplezoo.agents.heuristics import covenstead, hununga, viginti, wiraqocha
from meeplezoo.agents.heuristics.agent import register_heuristic

__all__ = ["register_heuristic"]

register_heuristic("covenstead-v0", covenstead.rate_actions)
register_heuristic("hununga-v0", hununga.rate_actions)
register_heuristic("viginti-v0", viginti.rate_actions)
register_heuristic("wiraqocha-v0", wiraqocha.rate_actions)
