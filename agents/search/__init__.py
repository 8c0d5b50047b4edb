"""Information-set Monte Carlo tree search, written once and compiled for each game."""

from meeplezoo.agents.search.agent import MctsAgent, register_evaluation

__all__ = ["MctsAgent", "register_evaluation"]
