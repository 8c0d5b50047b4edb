"""Shares a search's simulations among the moves at its root, by sequential halving.

Each round gives the remaining moves the same simulations, with the same secrets and dice, and
drops the worse half. So luck cancels in the comparison, and the values need no scale.

The method is from Karnin, Koren and Somekh, "Almost Optimal Exploration in Multi-Armed Bandits"
(ICML 2013): each of ceil(log2(moves)) rounds gets an equal share of the budget. A network's priors
join in as in Danihelka et al., "Policy Improvement by Planning with Gumbel" (ICLR 2022): a move
scores its logit plus its mean value times a factor that grows with its visits.
"""

from typing import Final

from meeplezoo.agents.heuristics.agent import best_of
from meeplezoo.agents.search.workspace import LOGIT, LOGIT_GAP, SCORE, VALUE_GAP, VISITS, Search
from meeplezoo.envs.kit.intrinsics import wide
from meeplezoo.envs.kit.jit import compiled
from meeplezoo.envs.kit.layout import Array

_LEAST_EACH: Final = 3  # simulations in the first round
_FIRST_VISITS: Final = 50  # that the factor begins with, as the paper's c_visit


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
        move = best_of(mask, ratings, stream) if count < len(moves) else -1
        if move < 0:
            break
        moves[count], mask[move] = move, 0
        count += 1
    return count


@compiled
def sort_by_score(moves: Array, scores: Array, count: int) -> None:
    """Best first. Equal moves keep their order, so the better rated one wins a tie."""
    for index in range(1, count):
        while index and scores[moves[index]] > scores[moves[index - 1]] + 1e-12:
            moves[index], moves[index - 1] = moves[index - 1], moves[index]
            index -= 1


@compiled
def halve(search: Search, moves: Array, statistics: Array, totals: Array, trust: float) -> None:
    """Rank the candidates by the mover's `totals`, and drop the worse half."""
    count, visits, last_best = wide(search.candidates), search.played + search.each - 1, moves[0]
    factor, scores = trust * (_FIRST_VISITS + visits) / visits, statistics[SCORE]
    for move in moves[:count]:
        scores[move] = totals[move] + statistics[LOGIT, move] / factor
        statistics[VISITS, move] = visits
    sort_by_score(moves, scores, count)
    best = moves[0]
    for move in range(len(scores)):
        if statistics[VISITS, move] == visits:
            statistics[VALUE_GAP, move] = (totals[move] - totals[best]) / visits
            statistics[LOGIT_GAP, move] = (scores[move] - scores[best]) * factor
        elif statistics[VISITS, move]:  # dropped before, and last compared with `last_best`
            statistics[VALUE_GAP, move] += (totals[last_best] - totals[best]) / visits
            statistics[LOGIT_GAP, move] += (scores[last_best] - scores[best]) * factor
    search.left -= search.each * count
    search.candidates = (count + 1) // 2


@compiled
def begin_round(search: Search) -> None:
    count = wide(search.candidates)
    search.played += search.each
    search.each = max(search.left // (max(rounds_for(count), 1) * count), 1)
    search.started = search.finished = 0
