"""How `mcts` judges a position as a turn begins: a weighted sum of a few terms for each seat.

`benchmarks/fit_evaluations.py` fits the weights to who wins the heuristic's own games.
"""

from meeplezoo.agents.search.evaluations import covenstead, hununga, viginti, wiraqocha
from meeplezoo.agents.search.mcts import register_evaluation

register_evaluation("covenstead-v0", covenstead.evaluate, turns=2, simulations=600)
register_evaluation("hununga-v0", hununga.evaluate, turns=2, simulations=800)
register_evaluation("viginti-v0", viginti.evaluate, turns=1, simulations=400)
register_evaluation("wiraqocha-v0", wiraqocha.evaluate, turns=2, simulations=128)
