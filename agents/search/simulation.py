"""One simulation: the root's move in a sample of the mover's view, then an evaluator's moves.

Within a search, returns are in units of the game's stake, and so lie from -1 to 1.
"""

from typing import Any, Final, Protocol, TypeVar

import numpy as np

from meeplezoo.agents import table
from meeplezoo.agents.search.workspace import MOST_MOVES, SearchSettings, Simulation, Workspace
from meeplezoo.envs.compiler.cloning import IN_A_CLONE, template
from meeplezoo.envs.compiler.drivers import CompiledRules, Encode, clear, settle, stake_of
from meeplezoo.envs.compiler.slot import OUTCOME, Config, Slot
from meeplezoo.envs.kit.intrinsics import wide
from meeplezoo.envs.kit.jit import compiled
from meeplezoo.envs.kit.layout import CHANCE, GAME_OVER, Array
from meeplezoo.envs.kit.randomness import branch

RANKING: Final = -1  # in place of a first move: only rate the root's moves
STOP: Final = -1  # the slot holds the simulation's returns, or the workspace the root's ratings
WAIT: Final = -2  # ask again after the next evaluation
_DIGITS: Final = 31  # binary ones, of a fraction

Tree = TypeVar("Tree", contravariant=True)


class Evaluator(Protocol[Tree]):
    """What a simulation asks as it plays: a module of four templates, which share a `Tree`."""

    def decide(
        self,
        slots: Array,
        lane: int,
        config: Config,
        simulation: Simulation,
        settings: SearchSettings,
        work: Workspace,
        tree: Tree,
    ) -> int:
        """A move, STOP or WAIT, where the lane's game has a choice among `work.mask`."""

    def roll(self, weights: Array, simulation: Simulation) -> int:
        """An outcome, in proportion to its weight."""

    def stops_at_turn(self, slot: Slot, config: Config, simulation: Simulation, tree: Tree) -> bool:
        """Whether to stop as this turn begins. If so, it leaves the returns in the slot."""

    def back_up(self, tree: Tree, simulation: Simulation, returns: Array) -> None:
        """Learn from a finished simulation. What it leaves in `returns` counts at the root."""


rules: CompiledRules = IN_A_CLONE
encode: Encode = IN_A_CLONE  # the flat encoding, in a game with secrets
evaluator: Evaluator[Any] = IN_A_CLONE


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
def stratified_pick(weights: Array, word: Any, number: int) -> int:
    """An index in proportion to its weight. `word` is random, and the same for every `number`.

    Each roll is fair, and a run of simulations gets close to its exact odds. A simulation's number
    is turned into a fraction by a scrambled van der Corput sequence (Owen, "Randomly Permuted
    (t,m,s)-Nets and (t,s)-Sequences", 1995). The first 2**k simulations then have one fraction in
    each of 2**k equal parts, in an order that differs from one roll to the next.
    """
    fraction = total = 0
    for place in range(_DIGITS):
        # Two numbers of each block of 2 << place share this key, and they get different digits.
        key = (number >> place + 1 << place | fraction) * _DIGITS + place
        flip = wide(branch(word, key) >> np.uint64(63))
        fraction = fraction << 1 | (number >> place & 1) ^ flip
    for weight in weights:
        total += wide(weight)
    drawn = fraction * total >> _DIGITS
    for index in range(len(weights)):
        drawn -= wide(weights[index])
        if drawn < 0:
            return index
    raise ValueError("the dice are to roll, yet the game's rules give no outcome a weight")


@compiled
def stratified_roll(weights: Array, simulation: Simulation) -> int:
    # Below zero, since the words from zero up are the simulations' seeds.
    word = branch(branch(simulation.stream, -1 - wide(simulation.turn)), wide(simulation.rolls))
    return stratified_pick(weights, word, wide(simulation.number) - 1)


@template
def key_of_view(pos: Any, config: Config, simulation: Simulation, observation: Array) -> int:
    """Of all that the mover has seen. With any other key it could learn a move for each secret."""
    clear(observation)
    encode(pos, config, wide(pos.player), observation)
    return table.key_of_observation(wide(simulation.seat_keys[pos.player]), observation)


@template
def begin(slot: Slot, config: Config, simulation: Simulation, turns: int) -> None:
    """`slot` holds the root with the true secrets, which are redrawn before anything reads them."""
    pos, seed = slot.position, branch(simulation.stream, wide(simulation.number))
    seat, simulation.seed, simulation.choices[0] = wide(pos.player), seed, seed
    rules.resample(pos, config, seat, simulation.choices)
    clear(slot.totals[OUTCOME])
    simulation.is_running, simulation.made, simulation.depth, simulation.added = True, 0, 0, -1
    simulation.turn, simulation.horizon = pos.turn, wide(pos.turn) + turns
    simulation.dice[0], simulation.rolls = branch(seed, wide(pos.turn)), 0
    simulation.key, simulation.visits[0] = table.ROOT, 1e300
    for other in range(config.players):
        simulation.seat_keys[other] = table.ROOT
    simulation.seat_keys[seat] = table.key_after(table.ROOT, seat, wide(simulation.first))


@template
def play_on(
    slots: Array,
    lane: int,
    config: Config,
    simulation: Simulation,
    settings: SearchSettings,
    work: Workspace,
    tree: Any,
) -> bool:
    """Gives False if the simulation must wait, and True once its slot holds its returns."""
    slot: Slot = slots[lane, 0]
    pos = slot.position
    while simulation.made < MOST_MOVES:
        player, move = wide(pos.player), wide(simulation.first)
        if player == CHANCE:
            clear(slot.weights)
            rules.weigh_outcomes(pos, config, slot.weights)
            move = evaluator.roll(slot.weights, simulation)
            simulation.rolls += 1
        elif simulation.made or move == RANKING:
            clear(work.mask)
            rules.mark_legal(pos, config, work.mask)
            move = only_legal(work.mask) if simulation.made else RANKING
        if move < 0:
            move = evaluator.decide(slots, lane, config, simulation, settings, work, tree)
            if move == WAIT:
                return False
            if move == STOP:
                break
        if work.logs.shape[1]:
            work.logs[lane, simulation.made] = move
        simulation.made += 1
        simulation.key = table.key_after(wide(simulation.key), player, move)
        rules.apply(pos, config, move)
        if pos.player == GAME_OVER or pos.turn >= config.max_turns:
            clear(slot.totals[OUTCOME])
            if pos.player == GAME_OVER:
                settle(slot, config)
            for seat in range(config.players):
                slot.totals[OUTCOME, seat] /= stake_of(config)
            break
        if pos.turn != simulation.turn:
            simulation.turn = pos.turn
            # So a turn rolls alike, whatever was rolled before.
            simulation.dice[0], simulation.rolls = branch(simulation.seed, wide(pos.turn)), 0
            if evaluator.stops_at_turn(slot, config, simulation, tree):
                break
    evaluator.back_up(tree, simulation, slot.totals[OUTCOME])
    simulation.is_running = False
    return True
