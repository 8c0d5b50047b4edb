"""The statistics of a search below its root, in a hash table.

A move is known by a hash of the moves and outcomes that led to it. In a game with secrets it is
known by what its seat has observed and chosen, so all the samples that look alike to it share it.
"""

import math
from typing import Final

import numpy as np

from meeplezoo.agents.heuristics.agent import best_of
from meeplezoo.envs.kit.intrinsics import wide
from meeplezoo.envs.kit.jit import compiled
from meeplezoo.envs.kit.layout import Array

# The columns of `nodes`. A move is offered each time that it is legal where it could be chosen.
KEY, VISITS, OFFERS, TOTAL = range(4)
COLUMNS: Final = 4
ROOT: Final = 1

_PRIME: Final = 2**42 - 11  # keys fit a float, and times the next number an int64
_MULTIPLIER: Final = 1_048_583
_MOVES: Final = 1 << 15


def node_rows(simulations: int) -> int:
    """A power of two. Each simulation adds one move, so the hash table stays half empty."""
    return 2 << simulations.bit_length()


@compiled
def key_after(key: int, player: int, move: int) -> int:
    return (key * _MULTIPLIER + (player + 1) * _MOVES + move) % _PRIME + 1


@compiled
def key_of_observation(key: int, observation: Array) -> int:
    words = observation.view(np.int32)
    for index in range(len(words)):
        if words[index]:
            key = (key * _MULTIPLIER + index) % _PRIME
            key = (key * _MULTIPLIER + wide(words[index])) % _PRIME
    return key


@compiled
def find(nodes: Array, key: int) -> int:
    """The key's row, or the empty one that it would take."""
    row = (key ^ key >> 13) & len(nodes) - 1
    while nodes[row, KEY] != 0 and nodes[row, KEY] != key:
        row = row + 1 & len(nodes) - 1
    return row


@compiled
def select(
    nodes: Array,
    key: int,
    player: int,
    mask: Array,
    ratings: Array,
    widening: float,
    exploration: float,
    stream: Array,
) -> int:
    """UCB1 among the moves tried. Others join them, best rated first, as the visits grow.

    UCB1 is from Auer, Cesa-Bianchi and Fischer, "Finite-time Analysis of the Multiarmed Bandit
    Problem" (2002). Counting a move's offers in place of its parent's visits is from Cowling,
    Powley and Whitehouse, "Information Set Monte Carlo Tree Search" (2012).

    Leaves in `mask` only the moves that are untried.
    """
    best, best_bound, tried, untried, visits = -1, -math.inf, 0, 0, 0.0
    for move in range(len(mask)):
        if not mask[move]:
            continue
        entry = nodes[find(nodes, key_after(key, player, move))]
        if entry[VISITS] == 0:
            untried += 1
            continue
        mask[move], tried, visits = 0, tried + 1, visits + entry[VISITS]
        entry[OFFERS] += 1
        uncertainty = math.sqrt(math.log(entry[OFFERS]) / entry[VISITS])
        if entry[TOTAL] / entry[VISITS] + exploration * uncertainty > best_bound:
            best, best_bound = move, entry[TOTAL] / entry[VISITS] + exploration * uncertainty
    if untried and tried <= widening * math.sqrt(visits):
        return wide(best_of(mask, ratings, stream))
    return best
