"""The compiled search. `Compiler` clones it with a game's rules, heuristic and evaluation."""

import math
from typing import Any, Final, NamedTuple

from meeplezoo.agents.heuristics.agent import best_of
from meeplezoo.agents.search import halving, tree
from meeplezoo.envs.compiler.cloning import template
from meeplezoo.envs.compiler.drivers import clear, share_out_returns
from meeplezoo.envs.compiler.slot import OUTCOME, Slot
from meeplezoo.envs.kit.intrinsics import wide
from meeplezoo.envs.kit.jit import compiled
from meeplezoo.envs.kit.layout import CHANCE, GAME_OVER, Array, BaseConfig
from meeplezoo.envs.kit.randomness import branch, pick

rules: Any = None  # in a clone, the game's functions and record types
rate_actions: Any = None  # in a clone, its heuristic
evaluate: Any = None  # in a clone, its evaluation
encode: Any = None  # in a clone of a game with secrets, its flat encoding

MOST_MOVES: Final = 20_000  # in a simulation, rolls included; a longer one counts as a draw
MOST_DEPTH: Final = 256
_DEEPER_AFTER: Final = 200  # visits to a move, before the tree grows past the horizon there
_RANKING: Final = -1  # in place of a first move: only rate the root's moves


class SearchSettings(NamedTuple):
    simulations: int
    turns: int
    """A simulation is evaluated once so many turns have ended."""
    guided: bool
    widening: float
    exploration: float


class Workspace(NamedTuple):
    """The memory that a search works in, since compiled drivers allocate nothing."""

    slots: Array  # the simulation, and the heuristic's copy of it
    mask: Array
    ratings: Array
    moves: Array
    totals: Array
    nodes: Array
    path: Array  # the row of `nodes` and the seat, for each choice in the tree
    observation: Array  # an observation; empty where nothing is hidden
    seat_keys: Array  # for each seat, the key of what it has seen and chosen
    streams: Array  # the decision's, the simulation's, and the dice of a turn


@compiled
def only_legal(mask: Array) -> int:
    """The one legal action, or -1 if there are more."""
    count = total = 0
    for action in range(len(mask)):
        count += wide(mask[action])
        total += wide(mask[action]) * action
    if count == 0:
        raise ValueError("a seat is to move, yet the game's rules mark no action as legal")
    return total if count == 1 else -1


@compiled
def returns_from_odds(values: Array, players: int) -> None:
    top, total = -math.inf, 0.0
    for seat in range(players):
        if math.isnan(values[seat]):
            raise ValueError("the game's evaluation gave NaN")
        values[seat] = min(max(values[seat], -1e9), 1e9)
        top = max(top, values[seat])
    for seat in range(players):
        values[seat] = math.exp(values[seat] - top)
        total += values[seat]
    for seat in range(players):
        values[seat] = (players * values[seat] / total - 1) / (players - 1)


@compiled
def back_up(work: Workspace, depth: int, values: Array) -> None:
    for step in range(depth):
        work.nodes[work.path[step, 0], tree.VISITS] += 1
        work.nodes[work.path[step, 0], tree.TOTAL] += values[work.path[step, 1]]


@template
def simulate(
    slots: Array, config: BaseConfig, first: int, settings: SearchSettings, work: Workspace
) -> float:
    """Play `first` in a sample of the mover's view, go on by the tree, and then by the heuristic.

    Gives the mover's return, or its estimate. The slot holds the root, with the true secrets.
    """
    slot: Slot = slots[0, 0]
    pos, nodes, mask, ratings = slot.position, work.nodes, work.mask, work.ratings
    choices, dice = work.streams[1], work.streams[2]
    seat, turn, horizon = wide(pos.player), wide(pos.turn), wide(pos.turn) + settings.turns
    seed = choices[0]
    rules.resample(pos, config, seat, choices)
    dice[0] = branch(seed, turn)
    key, depth, visits, values = tree.ROOT, 0, math.inf, slot.totals[OUTCOME]
    clear(values)
    work.seat_keys[:] = tree.ROOT
    work.seat_keys[seat] = tree.key_after(tree.ROOT, seat, first)
    for made in range(MOST_MOVES):
        player, move = wide(pos.player), first
        if player == CHANCE:
            clear(slot.weights)
            rules.weigh_outcomes(pos, config, slot.weights)
            move = pick(slot.weights, dice)
        elif made or first == _RANKING:
            clear(mask)
            rules.mark_legal(pos, config, mask)
            move = only_legal(mask)
        if move < 0 or first == _RANKING:
            clear(ratings)
            if settings.guided:
                slots[1, 0] = slot
                rate_actions(slots[1, 0].position, config, mask, ratings)
            if first == _RANKING:
                return 0.0
            if visits and depth < MOST_DEPTH:
                if len(work.observation):  # or else the seat would learn a move for each secret
                    clear(work.observation)
                    encode(pos, config, player, work.observation)
                    key = tree.key_of_observation(wide(work.seat_keys[player]), work.observation)
                move = tree.select(
                    nodes,
                    key,
                    player,
                    mask,
                    ratings,
                    settings.widening,
                    settings.exploration,
                    choices,
                )
                work.seat_keys[player] = tree.key_after(key, player, move)
                row = tree.find(nodes, wide(work.seat_keys[player]))
                nodes[row, tree.KEY] = work.seat_keys[player]
                nodes[row, tree.OFFERS] = max(nodes[row, tree.OFFERS], 1.0)
                work.path[depth, 0], work.path[depth, 1] = row, player
                depth, visits = depth + 1, nodes[row, tree.VISITS]
            else:
                move, visits = best_of(mask, ratings, choices), 0.0
        key = tree.key_after(key, player, move)
        rules.apply(pos, config, move)
        if pos.player == GAME_OVER or pos.turn >= config.max_turns:
            share_out_returns(slot, wide(config.players))
            break
        if pos.turn != turn:
            turn = wide(pos.turn)
            dice[0] = branch(seed, turn)  # so a turn rolls alike, whatever was rolled before
            if turn >= horizon and (visits < _DEEPER_AFTER or not depth):
                for other in range(config.players):
                    values[other] = evaluate(pos, config, other)
                returns_from_odds(values, wide(config.players))
                break
    back_up(work, depth, values)
    return float(values[seat])


def search(raw_root: Array, raw_config: Array, settings: SearchSettings, work: Workspace) -> int:
    """The best move found for the seat to move. `work.streams[0]` seeds the search."""
    root, config = raw_root.view(rules.SLOT), raw_config.view(rules.CONFIG)[0]
    slots, moves, totals = work.slots.view(rules.SLOT), work.moves, work.totals
    clear(work.nodes.reshape(-1))
    clear(totals)
    # The first pass only rates the moves: a second call would compile the rules again.
    moves[0], count, each, left, played = _RANKING, 1, 1, settings.simulations, 0
    while True:
        for number in range(played, played + each):
            for index in range(count):
                slots[0, 0] = root[0, 0]
                work.streams[1, 0] = branch(work.streams[0, 0], number)
                value = simulate(slots, config, wide(moves[index]), settings, work)
                totals[moves[index]] += value
        if played:
            halving.sort_by_total(moves, totals, count)
            left, count = left - each * count, (count + 1) // 2
        else:
            count = halving.shortlist(work.mask, work.ratings, left, work.streams[1], moves)
        if count == 1:
            return wide(moves[0])
        played, each = played + each, max(left // (halving.rounds_for(count) * count), 1)
