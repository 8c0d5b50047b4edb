"""Tries every way to make a move, and values the positions at which it ends.

It goes one decision deeper at a time, and equal positions share a node. Where a level has too many
positions, the network values them in mid-move, and only the best are kept. Where the seat has a
second move in its turn, the best few first moves may be followed through that too.
"""

import math
from collections.abc import Callable
from typing import Any, Final, NamedTuple

import numpy as np

from meeplezoo.agents import table
from meeplezoo.agents.networks.values import Packed, Sums, ValueNetwork, evaluate, forget
from meeplezoo.envs.compiler.cloning import IN_A_CLONE, template
from meeplezoo.envs.compiler.drivers import (
    CompiledRules,
    Encode,
    clear,
    copy_slot,
    stake_of,
    update_totals,
)
from meeplezoo.envs.compiler.keys import copy_in_use, position_key
from meeplezoo.envs.compiler.slot import LEAD, OUTCOME, Config, Slot
from meeplezoo.envs.core.game import Game
from meeplezoo.envs.kit.fields import seat_after
from meeplezoo.envs.kit.intrinsics import wide
from meeplezoo.envs.kit.layout import GAME_OVER, Array
from meeplezoo.envs.kit.lean import compiled

WIDEST: Final = 256  # positions in mid-move that are followed on one level
FOLLOWED: Final = 4  # first moves on one level, at most
MOST_TRIES: Final = 8192  # actions, besides those of the root and of one more position
DEEPEST: Final = 200  # decisions in a move
SAMPLES: Final = 16  # of the secrets, where they decide how a move ends the game
_UNFINISHED: Final = 1000.0  # what a pruned position counts against a move that reaches an end
_HASTE: Final = 1e-5  # the cost of a decision, so that no move goes round in circles

NODE: Final = table.KEY + 1  # the other column of `known`
# The columns of `nodes`. BEST is the end that the node leads to, and ROW its row of `known`. FORCED
# counts the actions up to the end of its move, or is below zero if there is a choice among them.
BEST, FORCED, IN_SECOND_MOVE, ROW = range(4)
PARENT, CHILD, ACTION, SIBLINGS = range(4)  # of `edges`
NO_END: Final = -1
_HAS_A_CHOICE: Final = -2 * DEEPEST
# The slots: two levels, then the first moves that are to be followed, and one to spare.
_LEVEL: Final = WIDEST + FOLLOWED + 1
_FIRST_MOVES: Final = 2 * _LEVEL
_SPARE: Final = _FIRST_MOVES + FOLLOWED

rules: CompiledRules = IN_A_CLONE
summarise: Encode = IN_A_CLONE
move_ends: Callable[[Any, Any], bool] = IN_A_CLONE


class Tree(NamedTuple):
    """The memory of a look-ahead. The root's actions have the first edges."""

    network: Packed
    sums: Sums
    has_secrets: bool
    mask: Array
    slots: Array
    node_in: Array  # each slot
    known: Array  # a hash table, from a position's key to its node
    nodes: Array
    edges: Array
    values: Array  # by node: the seats' outcomes and final leads, from the mover on
    worth: Array  # by node: those of the mover, in one number
    # The results, for each of the root's actions
    means: Array  # of the values of its best end
    ratings: Array  # the mean of that end's worth, or -inf if it leads to none


def new_tree(game: Game, network: ValueNetwork) -> Tree:
    """The system gives memory only to the part that is written."""
    actions, shape = game.num_actions, (2, game.players)
    edges = MOST_TRIES + 2 * actions
    return Tree(
        network=network.packed,
        sums=network.new_sums(),
        has_secrets=game.definition.secrets is not None,
        mask=np.empty(actions, np.int8),
        slots=np.empty((_SPARE + 1, game.slot_size), np.uint8),
        node_in=np.empty(_SPARE, np.int64),
        known=np.zeros((table.rows_for(edges), NODE + 1), np.int64),
        nodes=np.empty((edges + 1, ROW + 1), np.int64),
        edges=np.empty((edges, SIBLINGS + 1), np.int64),
        values=np.empty((edges + 1, *shape)),
        worth=np.empty(edges + 1),
        means=np.empty((actions, *shape)),
        ratings=np.empty(actions),
    )


def globals_for(game: Game, encoder: str) -> dict[str, Any]:
    """What a driver that looks ahead needs among its globals."""
    encoding = game.definition.encodings[encoder]
    return {"summarise": encoding.write, "move_ends": encoding.move_ends} | game.engine.key_globals


@template
def value_of(slot: Slot, config: Config, seat: int, tree: Tree, values: Array) -> float:
    """Fill in `values`, and give the position's worth to the seat."""
    pos, players, network = slot.position, rules.PLAYERS or wide(config.players), tree.network
    is_over = pos.player == GAME_OVER
    update_totals(slot, config)
    for place in range(players):
        other = seat_after(seat, place, players)
        values[OUTCOME, place] = is_over * slot.totals[OUTCOME, other] / stake_of(config)
        values[LEAD, place] = slot.totals[LEAD, other]
    if is_over or pos.turn >= config.max_turns:
        for place in range(players):
            values[LEAD, place] *= network.lead_scale
    else:
        summarise(pos, config, seat, tree.sums.observation)
        floor = (
            config.payoff_bounds[0] / stake_of(config) if rules.HAS_STAKES else 1 / (1 - players)
        )
        evaluate(network, tree.sums, players, floor, values)
    worth: float = network.outcome_weight * values[OUTCOME, 0] + values[LEAD, 0]
    if not math.isfinite(worth):
        raise ValueError("the network gave NaN or infinity for a position's value")
    return worth


@compiled
def list_legal(mask: Array, edges: Array, first: int, parent: int) -> int:
    """Add an edge for each legal action, and give where the edges then end."""
    end = first
    for action in range(len(mask)):
        if mask[action]:
            edges[end, PARENT], edges[end, ACTION] = parent, action
            end += 1
    if end == first:
        raise ValueError("a seat is to move, yet the game's rules mark no action as legal")
    for edge in range(first, end):
        edges[edge, SIBLINGS] = end - first
    return end


@compiled
def weakest(tree: Tree, first: int, last: int) -> int:
    """Among those slots, and the last."""
    found = last
    for place in range(first, last):
        if tree.worth[tree.node_in[place]] < tree.worth[tree.node_in[found]]:
            found = place
    return found


@compiled
def move_node(tree: Tree, target: int, source: int) -> None:
    copy_slot(tree.slots[target], tree.slots[source])
    tree.node_in[target] = tree.node_in[source]


@compiled
def drop_weakest(tree: Tree, first: int, last: int) -> None:
    dropped = weakest(tree, first, last)
    node = tree.node_in[dropped]
    tree.nodes[node, BEST], tree.worth[node] = node, tree.worth[node] - _UNFINISHED
    move_node(tree, dropped, last)


@compiled
def offer_first_move(tree: Tree, count: int, most: int, place: int) -> int:
    """Keep it if it is among the best so far, of which there are `count`. Gives the new count."""
    if count < most:
        move_node(tree, _FIRST_MOVES + count, place)
        return count + 1
    worst = weakest(tree, _FIRST_MOVES, _FIRST_MOVES + count - 1)
    if tree.worth[tree.node_in[place]] > tree.worth[tree.node_in[worst]]:
        move_node(tree, worst, place)
    return count


@compiled
def follow_first_moves(tree: Tree, count: int, place: int) -> None:
    """Put them on the next level from `place` on. Their second moves then give their values."""
    for index in range(count):
        move_node(tree, place + index, _FIRST_MOVES + index)
        node = tree.nodes[tree.node_in[place + index]]
        node[BEST], node[IN_SECOND_MOVE] = NO_END, True


@compiled
def next_width(tries: int, parents: int, children: int) -> int:
    """A level may take a quarter of the tries that are left, so that the move can be finished."""
    if tries < MOST_TRIES // 8:
        return WIDEST
    return min(max((MOST_TRIES - tries) * parents // (4 * children + 1), 1), WIDEST)


@template
def expand(config: Config, followed: int, tree: Tree) -> tuple[int, int, bool, bool]:
    """Grow the tree from the first slot.

    Gives the numbers of its nodes and edges, whether it was pruned, and whether it ends a game.
    """
    slots, node_in, nodes, edges = tree.slots.view(rules.SLOT), tree.node_in, tree.nodes, tree.edges
    seat = wide(slots[0, 0].position.player)
    node_in[0], nodes[0, BEST], nodes[0, IN_SECOND_MOVE], nodes[0, ROW] = 0, NO_END, False, 0
    count, node_count, edge_count, width, is_pruned, ends_game = 1, 1, 0, WIDEST, False, False
    for depth in range(DEEPEST):
        parents, children = depth % 2 * _LEVEL, (depth + 1) % 2 * _LEVEL
        place, unvalued, first_moves, level_start = children, children, 0, edge_count
        for parent in range(parents, parents + count):
            if edge_count + len(tree.mask) > len(edges):
                break
            clear(tree.mask)
            rules.mark_legal(slots[parent, 0].position, config, tree.mask)
            first, is_second = edge_count, nodes[node_in[parent], IN_SECOND_MOVE]
            edge_count = list_legal(tree.mask, edges, first, node_in[parent])
            is_spent = depth == DEEPEST - 1 or edge_count > MOST_TRIES
            for edge in range(first, edge_count):
                copy_in_use(slots[place], slots[parent], config)
                pos, row = slots[place, 0].position, 0
                rules.apply(pos, config, edges[edge, ACTION])
                goes_on = pos.player == seat and pos.turn < config.max_turns
                ends = not goes_on or move_ends(pos, config)
                if depth and not ends:  # the root's own actions seldom meet
                    key = position_key(slots[place], config, tree.slots[_SPARE])
                    short_key = wide(key >> np.uint64(2)) + 1
                    row = table.find(tree.known, short_key)
                    if tree.known[row, table.KEY]:
                        edges[edge, CHILD] = tree.known[row, NODE]
                        continue
                    tree.known[row, table.KEY], tree.known[row, NODE] = short_key, node_count
                edges[edge, CHILD] = node_in[place] = node_count
                node, is_leaf = nodes[node_count], ends or is_spent
                node[BEST], node[ROW] = node_count if is_leaf else NO_END, row
                node[FORCED], node[IN_SECOND_MOVE] = 0 if ends else _HAS_A_CHOICE, is_second
                node_count, is_full = node_count + 1, not is_leaf and place - children == width
                is_pruned |= is_full or is_leaf != ends
                ends_game |= pos.player == GAME_OVER
                # One call serves both needs, since each would compile the encoding again.
                for one in range(unvalued if is_full else place, place + (is_leaf or is_full)):
                    worth = value_of(slots[one, 0], config, seat, tree, tree.values[node_in[one]])
                    tree.worth[node_in[one]] = worth - _HASTE * depth
                if is_full:
                    drop_weakest(tree, children, place)
                    unvalued = place
                elif not is_leaf:
                    place += 1
                elif goes_on and followed and not (is_second or is_spent):
                    first_moves = offer_first_move(tree, first_moves, followed, place)
        follow_first_moves(tree, first_moves, place)
        width = next_width(edge_count, count, edge_count - level_start)
        count = place - children + first_moves
        if not count:
            break
    return node_count, edge_count, is_pruned, ends_game


@compiled
def back_up(nodes: Array, edges: Array, worth: Array, count: int) -> None:
    """Give each node the best end that it leads to. Of equal ends, the first is taken."""
    for edge in range(count - 1, -1, -1):
        parent, child = nodes[edges[edge, PARENT]], nodes[edges[edge, CHILD]]
        if child[BEST] != NO_END and (
            parent[BEST] == NO_END or worth[child[BEST]] >= worth[parent[BEST]]
        ):
            parent[BEST] = child[BEST]
            if parent[FORCED]:
                is_forced = edges[edge, SIBLINGS] == 1
                parent[FORCED] = child[FORCED] + 1 if is_forced else _HAS_A_CHOICE


@compiled
def add_sample(tree: Tree, samples: int) -> None:
    """Fold a tree's results into the means of the root's actions."""
    for edge in range(tree.edges[0, SIBLINGS]):
        end, means = tree.nodes[tree.edges[edge, CHILD], BEST], tree.means[edge]
        worth = -math.inf if end == NO_END else tree.worth[end]
        tree.ratings[edge] = next_mean(tree.ratings[edge], worth, samples)
        for kind in range(2):
            for place in range(means.shape[1]):
                value = 0.0 if end == NO_END else tree.values[end, kind, place]
                means[kind, place] = next_mean(means[kind, place], value, samples)


@compiled
def next_mean(mean: float, value: float, count: int) -> float:
    return value if count == 1 else (mean * (count - 1) + value) / count


@template
def look_ahead(
    root: Array, config: Config, stream: Array, followed: int, tree: Tree
) -> tuple[int, bool]:
    """Rate the actions of `root`, an array of one slot, whose secrets are redrawn in a copy.

    Up to `followed` first moves of each length go on through a second. Gives the edge of the best
    action, and whether the tree was pruned.
    """
    slots, is_pruned = tree.slots.view(rules.SLOT), False
    for sample in range(SAMPLES):
        copy_slot(slots[0], root)
        rules.resample(slots[0, 0].position, config, wide(root[0].position.player), stream)
        forget(tree.network, tree.sums)
        node_count, edge_count, is_pruned, ends_game = expand(config, followed, tree)
        for node in range(node_count):
            tree.known[tree.nodes[node, ROW], table.KEY] = 0
        back_up(tree.nodes, tree.edges, tree.worth, edge_count)
        add_sample(tree, sample + 1)
        if not (tree.has_secrets and (ends_game or sample)):
            break
    return wide(np.argmax(tree.ratings[: tree.edges[0, SIBLINGS]])), is_pruned
