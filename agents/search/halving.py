"""Shares a search's simulations among the moves at its root, by sequential halving.

Each round gives the remaining moves the same simulations, with the same secrets and dice, and
drops the worse half. So luck cancels in the comparison, and the values need no scale.

The method is from Karnin, Koren and Somekh, "Almost Optimal Exploration in Multi-Armed Bandits"
(ICML 2013): each of ceil(log2(moves)) rounds gets an equal share of the budget.
"""

from typing import Final

from meeplezoo.agents.heuristics.agent import best_of
from meeplezoo.envs.kit.jit import compiled
from meeplezoo.envs.kit.layout import Array

_LEAST_EACH: Final = 3  # simulations in the first round


@compiled
def rounds_for(count: int) -> int:
    rounds = 0
    while 1 << rounds < count:
        rounds += 1
    return rounds


@compiled
def shortlist(mask: Array, ratings: Array, simulations: int, stream: Array, moves: Array) -> int:
    """List the best-rated legal moves, as many as the budget can compare, and give their number."""
    count = 0
    while count < min(2, simulations) or (count + 1) * rounds_for(count + 1) <= (
        simulations // _LEAST_EACH
    ):
        move = best_of(mask, ratings, stream)
        if move < 0:
            break
        moves[count], mask[move] = move, 0
        count += 1
    return count


@compiled
def sort_by_total(moves: Array, totals: Array, count: int) -> None:
    """Best first. Equal moves keep their order, so the heuristic's choice wins a tie."""
    for index in range(1, count):
        while index and totals[moves[index]] > totals[moves[index - 1]] + 1e-12:
            moves[index], moves[index - 1] = moves[index - 1], moves[index]
            index -= 1
