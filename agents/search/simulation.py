"""The compiled search. `Compiler` clones it with a game's rules, heuristic and evaluation."""

import math
from typing import Any, Final, NamedTuple

from meeplezoo.agents.heuristics.agent import best_of
from meeplezoo.agents.search import halving, tree
from meeplezoo.envs.core.compiler import template
from meeplezoo.envs.core.drivers import clear, share_out_returns
from meeplezoo.envs.core.jit import compiled, wide
from meeplezoo.envs.core.layout import CHANCE, GAME_OVER, Array, BaseConfig
from meeplezoo.envs.core.randomness import branch, pick
from meeplezoo.envs.core.slot import OUTCOME, Slot

rules: Any = None  # in a clone, the game's functions and record types
rate_actions: Any = None  # in a clone, its heuristic
evaluate: Any = None  # in a clone, its evaluation
encode: Any = None  # in a clone of a game with secrets, its flat encoding

MOST_MOVES: Final = 20_000  # in a simulation, rolls included; a longer one counts as a draw
MOST_DEPTH: Final = 256
_DEEPER_AFTER: Final = 200  # visits to a move, before the tree grows past the horizon there
_RANKING: Final = -1  # in place of a first move: only rate the root's moves


class Plan(NamedTuple):
    simulations: int
    turns: int
    """A simulation is evaluated once so many turns have ended."""
    guided: bool
    widening: float
    exploration: float


class Room(NamedTuple):
    """What a search works in, since compiled drivers allocate nothing."""

    slots: Array  # the simulation, and the heuristic's copy of it
    mask: Array
    ratings: Array
    moves: Array
    totals: Array
    table: Array
    path: Array  # the table's row and the seat, for each choice in the tree
    sight: Array  # an observation; empty where nothing is hidden
    memories: Array  # for each seat, the key of what it has seen and chosen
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
def back_up(room: Room, depth: int, values: Array) -> None:
    for step in range(depth):
        room.table[room.path[step, 0], tree.VISITS] += 1
        room.table[room.path[step, 0], tree.TOTAL] += values[room.path[step, 1]]


@template
def simulate(slots: Array, config: BaseConfig, first: int, plan: Plan, room: Room) -> float:
    """Play `first` in a sample of the mover's view, go on by the tree, and then by the heuristic.

    Gives the mover's return, or its estimate. The slot holds the root, with the true secrets.
    """
    slot: Slot = slots[0, 0]
    pos, table, mask, ratings = slot.position, room.table, room.mask, room.ratings
    choices, dice = room.streams[1], room.streams[2]
    seat, turn, horizon = wide(pos.player), wide(pos.turn), wide(pos.turn) + plan.turns
    seed = choices[0]
    rules.resample(pos, config, seat, choices)
    dice[0] = branch(seed, turn)
    key, depth, visits, values = tree.ROOT, 0, math.inf, slot.totals[OUTCOME]
    clear(values)
    room.memories[:] = tree.ROOT
    room.memories[seat] = tree.key_after(tree.ROOT, seat, first)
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
            if plan.guided:
                slots[1, 0] = slot
                rate_actions(slots[1, 0].position, config, mask, ratings)
            if first == _RANKING:
                return 0.0
            if visits and depth < MOST_DEPTH:
                if len(room.sight):  # or else the seat would learn a move for each secret
                    clear(room.sight)
                    encode(pos, config, player, room.sight)
                    key = tree.key_of_sight(wide(room.memories[player]), room.sight)
                move = tree.select(
                    table, key, player, mask, ratings, plan.widening, plan.exploration, choices
                )
                room.memories[player] = tree.key_after(key, player, move)
                row = tree.find(table, wide(room.memories[player]))
                table[row, tree.KEY] = room.memories[player]
                table[row, tree.OFFERS] = max(table[row, tree.OFFERS], 1.0)
                room.path[depth, 0], room.path[depth, 1] = row, player
                depth, visits = depth + 1, table[row, tree.VISITS]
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
    back_up(room, depth, values)
    return float(values[seat])


def search(raw_root: Array, raw_config: Array, plan: Plan, room: Room) -> int:
    """The best move found for the seat to move. `room.streams[0]` seeds the search."""
    root, config = raw_root.view(rules.SLOT), raw_config.view(rules.CONFIG)[0]
    slots, moves, totals = room.slots.view(rules.SLOT), room.moves, room.totals
    clear(room.table.reshape(-1))
    clear(totals)
    # The first pass only rates the moves: a second call would compile the rules again.
    moves[0], count, each, left, played = _RANKING, 1, 1, plan.simulations, 0
    while True:
        for number in range(played, played + each):
            for index in range(count):
                slots[0, 0] = root[0, 0]
                room.streams[1, 0] = branch(room.streams[0, 0], number)
                value = simulate(slots, config, wide(moves[index]), plan, room)
                totals[moves[index]] += value
        if played:
            halving.sort_by_total(moves, totals, count)
            left, count = left - each * count, (count + 1) // 2
        else:
            count = halving.shortlist(room.mask, room.ratings, left, room.streams[1], moves)
        if count == 1:
            return wide(moves[0])
        played, each = played + each, max(left // (halving.rounds_for(count) * count), 1)
