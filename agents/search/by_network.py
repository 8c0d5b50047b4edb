"""The compiled side of the evaluator that takes its priors and values from a network.

A node is a decision that the network has evaluated, and an edge is one of its legal moves. Equal
positions share a node, or in a game with secrets those that look alike to the mover.
"""

import functools
import math
from collections.abc import Callable
from typing import Final, NamedTuple

import numpy as np

from meeplezoo.agents import table
from meeplezoo.agents.search.simulation import STOP, WAIT, key_of_view, stratified_roll
from meeplezoo.agents.search.workspace import MOST_DEPTH, SearchSettings, Simulation, Workspace
from meeplezoo.envs.compiler.cloning import Compiler, template
from meeplezoo.envs.compiler.keys import position_key
from meeplezoo.envs.compiler.slot import OUTCOME, Config, Slot
from meeplezoo.envs.kit.intrinsics import wide
from meeplezoo.envs.kit.jit import compiled
from meeplezoo.envs.kit.layout import Array

NODE: Final = table.KEY + 1  # the other column of `tables`
FIRST_EDGE, EDGE_COUNT, MOVER, IS_EVALUATED = range(4)  # of `nodes`
MOVE, PRIOR, STARTED, VISITS, TOTAL = range(5)  # of `edges`
SEARCH, LANE, SEAT, ASKED_NODE = range(4)  # of `requests`
LEFT_NODE, TAKEN_EDGE, THEN_ROLLED = range(3)  # of a simulation's `path`

_NODES_A_TURN: Final = 12  # that a simulation has room to add, on average
_MOST_EDGES: Final = 1 << 24
_LEAST_LOGIT: Final = -700.0  # below the greatest, so that no prior is zero
_VALUE_WEIGHT: Final = 1 / 3  # of a node's own value, against a return that came through a roll
_HALVED_AFTER: Final = 50  # visits. The weight fades, so that a large budget finds the true values


class Tree(NamedTuple):
    # For each search
    tables: Array  # from a decision's key to its node
    nodes: Array
    values: Array  # by node and seat
    sizes: Array  # how many nodes and edges are in use
    # For all of them together, since most of the room for edges is never used
    edges: Array
    edge_count: Array
    # For the next call of the network
    requests: Array
    masks: Array
    request_count: Array


def new_tree(searches: int, settings: SearchSettings, players: int, actions: int) -> Tree:
    """The system gives memory only to the part that is written."""
    nodes, edges = capacity(settings, actions)
    lanes = searches * settings.lanes
    return Tree(
        tables=np.zeros((searches, table.rows_for(nodes), NODE + 1), np.int64),
        nodes=np.empty((searches, nodes, IS_EVALUATED + 1), np.int64),
        values=np.empty((searches, nodes, players)),
        sizes=np.zeros((searches, 2), np.int64),
        edges=np.empty((searches * edges, TOTAL + 1)),
        edge_count=np.zeros(1, np.int64),
        requests=np.empty((lanes, ASKED_NODE + 1), np.int64),
        masks=np.empty((lanes, actions), np.bool_),
        request_count=np.zeros(1, np.int64),
    )


def capacity(settings: SearchSettings, actions: int) -> tuple[int, int]:
    """The most nodes and edges of one search. A simulation that finds no room stops early."""
    nodes = min((settings.simulations + 1) * (1 + _NODES_A_TURN), _MOST_EDGES // 4)
    return nodes, min(nodes * actions, _MOST_EDGES)


@template
def add_node(tree: Tree, search: int, lane: int, seat: int, mask: Array) -> int:
    """Ask for the evaluation of a new node. Gives its number, or -1 if there is no room."""
    node, first, edges = tree.sizes[search, 0], tree.edge_count[0], tree.edges
    room = len(edges) // len(tree.sizes) - tree.sizes[search, 1]
    if node == tree.nodes.shape[1] or len(mask) > room:
        return -1
    request, edge = tree.request_count[0], first
    for move in range(len(mask)):
        tree.masks[request, move] = mask[move]
        if mask[move]:
            edges[edge, MOVE] = move
            edges[edge, STARTED] = edges[edge, VISITS] = edges[edge, TOTAL] = 0
            edge += 1
    entry, asked = tree.nodes[search, node], tree.requests[request]
    entry[FIRST_EDGE], entry[EDGE_COUNT] = first, edge - first
    entry[MOVER], entry[IS_EVALUATED] = seat, False
    asked[SEARCH], asked[LANE], asked[SEAT], asked[ASKED_NODE] = search, lane, seat, node
    tree.sizes[search, 0], tree.edge_count[0] = node + 1, edge
    tree.sizes[search, 1] += edge - first
    tree.request_count[0] += 1
    return wide(node)


def _expand(
    nodes: Array, values: Array, edges: Array, requests: Array, logits: Array, returns: Array
) -> None:
    """Store the network's answers: the legal moves' logits in a row, and returns from the mover."""
    players, done = values.shape[2], 0
    for request in range(len(requests)):
        search, node = requests[request, SEARCH], requests[request, ASKED_NODE]
        first, count = nodes[search, node, FIRST_EDGE], nodes[search, node, EDGE_COUNT]
        top, total = -math.inf, 0.0
        for edge in range(count):
            top = max(top, logits[done + edge])
        for edge in range(count):
            logit = logits[done + edge]
            odds = 1.0 if logit == top else math.exp(max(logit - top, _LEAST_LOGIT))
            edges[first + edge, PRIOR], total = odds, total + odds
        for edge in range(count):
            edges[first + edge, PRIOR] /= total
        for place in range(players):
            seat = (requests[request, SEAT] + place) % players
            values[search, node, seat] = min(max(returns[request, place], -1.0), 1.0)
        nodes[search, node, IS_EVALUATED], done = True, done + count


@functools.cache
def compiled_expand() -> Callable[..., None]:
    matrix = "float64[:, ::1]"
    return Compiler("search").compile(
        _expand,
        f"(int64[:, :, ::1], float64[:, :, ::1], {matrix}, int64[:, ::1], float64[::1], {matrix})",
    )


@compiled
def select(edges: Array, mask: Array, value: float, exploration: float) -> int:
    """PUCT, as in AlphaZero (Silver et al., 2018). An untried move has its node's value.

    Simulations that are still under way count as visits, so that those of one batch spread out.
    """
    started, best, best_bound = 1.0, -1, -math.inf
    for edge in range(len(edges)):
        started += edges[edge, STARTED]
    weight = exploration * math.sqrt(started)
    for edge in range(len(edges)):
        entry = edges[edge]
        mean = entry[TOTAL] / entry[VISITS] if entry[VISITS] else value
        bound = mean + weight * entry[PRIOR] / (1 + entry[STARTED])
        if bound > best_bound and mask[int(entry[MOVE])]:  # two keys may be equal by chance
            best, best_bound = edge, bound
    return best


@template
def decide(
    slots: Array,
    lane: int,
    config: Config,
    simulation: Simulation,
    settings: SearchSettings,
    work: Workspace,
    tree: Tree,
) -> int:
    """By the tree, until the simulation adds a node at or beyond its horizon."""
    slot, search = slots[lane, 0], wide(simulation.search)
    pos, player, known = slot.position, wide(slot.position.player), tree.tables[search]
    if len(work.observation):
        key = key_of_view(pos, config, simulation, work.observation)
        entry_key = table.key_after(key, player, 0)
    else:
        key = wide(position_key(slots[lane], config, work.slots[-1]) >> np.uint64(2)) + 1
        entry_key = key
    row = table.find(known, entry_key)
    if not known[row, table.KEY]:
        simulation.added = add_node(tree, search, lane, player, work.mask)
        if simulation.added < 0:
            return STOP
        known[row, table.KEY], known[row, NODE] = entry_key, simulation.added
    node = known[row, NODE]
    entry = tree.nodes[search, node]
    if not entry[IS_EVALUATED]:
        return WAIT
    returns, first = slot.totals[OUTCOME], entry[FIRST_EDGE]
    edges = tree.edges[first : first + entry[EDGE_COUNT]]
    for seat in range(config.players):
        returns[seat] = tree.values[search, node, seat]
    if not simulation.made:
        for edge in range(len(edges)):
            work.ratings[int(edges[edge, MOVE])] = math.log(edges[edge, PRIOR])
        return STOP
    is_leaf = node == simulation.added and simulation.turn >= simulation.horizon
    if is_leaf or simulation.depth == MOST_DEPTH:
        return STOP
    edge = select(edges, work.mask, returns[player], settings.exploration)
    if edge < 0:
        return STOP
    edges[edge, STARTED] += 1
    step = simulation.path[simulation.depth]
    step[LEFT_NODE], step[TAKEN_EDGE], step[THEN_ROLLED] = node, first + edge, False
    simulation.depth += 1
    if len(work.observation):
        simulation.seat_keys[player] = table.key_after(key, player, int(edges[edge, MOVE]))
    return int(edges[edge, MOVE])


@template
def roll(weights: Array, simulation: Simulation) -> int:
    if simulation.depth:
        simulation.path[simulation.depth - 1, THEN_ROLLED] = True
    return wide(stratified_roll(weights, simulation))


@template
def stops_at_turn(slot: Slot, config: Config, simulation: Simulation, tree: Tree) -> bool:
    """Never, since a network knows only positions in which a seat has a choice."""
    return False


@template
def back_up(tree: Tree, simulation: Simulation, returns: Array) -> None:
    """From the leaf to the root, as in TD(lambda).

    A few simulations say less about a roll than the network's value before it does. With their
    plain mean, luck would overrule a good policy.
    """
    nodes, values = tree.nodes[simulation.search], tree.values[simulation.search]
    for depth in range(simulation.depth - 1, -1, -1):
        step = simulation.path[depth]
        node, edge = step[LEFT_NODE], tree.edges[step[TAKEN_EDGE]]
        edge[VISITS] += 1
        edge[TOTAL] += returns[nodes[node, MOVER]]
        weight = step[THEN_ROLLED] * _VALUE_WEIGHT / (1 + edge[VISITS] / _HALVED_AFTER)
        for seat in range(values.shape[1]):
            returns[seat] += weight * (values[node, seat] - returns[seat])
