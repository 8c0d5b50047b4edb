"""Race: a game so small that it can be solved, to hold searches to perfect play.

There is a pile of 9 to take 1 or 2 from, and whoever takes the last wins. Each seat may once "roll"
instead: on 1 to 4 it takes 3, and on 5 or 6 it must move again.
"""

import dataclasses

import numpy as np

import meeplezoo as mz
from meeplezoo.envs import CHANCE, BasePosition, Encoding, array, compiled, finish

from helpers import edited, pos_of
from toys import BLUFF

TAKE_ONE, TAKE_TWO, ROLL = range(3)


class Pile(BasePosition):
    left: int
    mover: int
    rolled = array(np.int8, 5)


@compiled
def start(pos, config):
    pos.left = 9


@compiled
def mark_legal(pos, config, mask):
    mask[TAKE_ONE], mask[TAKE_TWO], mask[ROLL] = 1, pos.left > 1, not pos.rolled[pos.mover]


@compiled
def weigh_outcomes(pos, config, weights):
    weights[0], weights[1] = 4, 2


@compiled
def apply(pos, config, move):
    taken = (3 if move == 0 else 0) if pos.player == CHANCE else move + 1
    if pos.player != CHANCE and move == ROLL:
        pos.rolled[pos.mover], pos.player = 1, CHANCE
    elif taken >= pos.left:
        finish(pos, 1 << pos.mover)
    else:
        pos.left, pos.turn = pos.left - taken, pos.turn + (taken > 0)
        pos.mover = pos.player = (pos.mover + (taken > 0)) % config.players


@compiled
def nothing(pos, config, seat):
    return 0


@compiled
def write(pos, config, seat, out):
    out[0] = pos.left / 9
    for place in range(config.players):
        out[1 + place] = pos.rolled[(seat + place) % config.players]


RACE = dataclasses.replace(
    BLUFF,
    name="race",
    position=Pile,
    num_outcomes=2,
    start=start,
    mark_legal=mark_legal,
    weigh_outcomes=weigh_outcomes,
    apply=apply,
    score=nothing,
    encodings={"flat": Encoding(write=write, fields=lambda _: {"left": 1, "rolled": 5})},
    secrets=None,
)
mz.register_game(RACE)


def solve(state, known):
    """Each seat's return when all play best."""
    key = pos_of(state).tobytes()
    if key not in known:
        values = list(outlooks(state, known).values())
        if state.is_over:
            known[key] = state.returns
        elif state.player == CHANCE:
            known[key] = np.array([chance for _, chance in state.chance_outcomes()]) @ values
        else:
            known[key] = max(values, key=lambda returns: returns[state.player])
    return known[key]


def outlooks(state, known):
    children = {move: state.clone() for move in state.legal_actions()}
    for move, child in children.items():
        child.apply(move)
    return {move: solve(child, known) for move, child in children.items()}


def position(left, rolled=(0, 0)):
    """With the first seat to move."""

    def arrange(pos):
        pos.left, pos.rolled[: len(rolled)] = left, rolled

    return edited(mz.load_game("race", players=len(rolled)).new_state(manual_chance=True), arrange)


def every_position():
    return [position(left + 1, rolled) for left, *rolled in np.ndindex(9, 2, 2)]


def mistakes(agent):
    """What each of the agent's choices gives away, in every position of the game."""
    agent, known, losses = mz.load_agent(agent, "race", seed=0), {}, []
    for state in every_position():
        values = {move: returns[0] for move, returns in outlooks(state, known).items()}
        losses.append(max(values.values()) - values[agent.act(state.view())])
    return np.array(losses)
