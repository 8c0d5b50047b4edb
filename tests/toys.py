"""Tiny games from outside the package, with what the tests of the core need and Hununga lacks."""

import dataclasses

import numpy as np

from meeplezoo.envs import (
    CHANCE,
    BasePosition,
    Encoding,
    GameDefinition,
    Secrets,
    array,
    below,
    compiled,
    finish,
    register_game,
)

# Bluff: each seat is dealt a secret card from 1 to 4, and calls "high" or "low" in turn. A seat
# that calls its own card rightly (3 and 4 are high) wins; several may share the win.


class Hands(BasePosition):
    dealt: int
    cards = array(np.int8, 5)
    calls = array(np.int8, 5)


@compiled
def start(pos, config):
    pos.player = CHANCE


@compiled
def mark_legal(pos, config, mask):
    mask[:2] = 1


@compiled
def weigh_outcomes(pos, config, weights):
    weights[:] = np.ones(4, np.int32)  # a user's rules may allocate


@compiled
def apply(pos, config, move):
    if pos.player == CHANCE:
        pos.cards[pos.dealt] = move + 1
        pos.dealt += 1
        pos.player = CHANCE if pos.dealt < config.players else 0
        return
    pos.calls[pos.player] = move + 1
    pos.turn += 1
    pos.player += 1
    if pos.player == config.players:
        winners = 0
        for seat in range(config.players):
            if (pos.cards[seat] > 2) == (pos.calls[seat] == 2):
                winners |= 1 << seat
        finish(pos, winners)


@compiled
def score(pos, config, seat):
    return int(pos.calls[seat] == 2)


@compiled
def write(pos, config, seat, out):
    out[pos.cards[seat]] = 1
    out[5] = pos.player == seat


@compiled
def write_whole(pos, config, seat, out):
    for other in range(5):
        out[other] = pos.cards[other] / 4


@compiled
def resample(pos, config, seat, stream):
    for other in range(pos.dealt):
        if other != seat:
            pos.cards[other] = 1 + below(stream, 4)


def text(pos, config, seat):
    return " ".join(str(c) if seat in (None, i) else "?" for i, c in enumerate(pos.cards))


BLUFF = GameDefinition(
    name="bluff",
    summary="Call your own card.",
    rules_text="Call high if your card is 3 or 4.",
    players=range(2, 6),
    position=Hands,
    num_actions=3,
    num_outcomes=4,
    start=start,
    mark_legal=mark_legal,
    weigh_outcomes=weigh_outcomes,
    apply=apply,
    score=score,
    encodings={"flat": Encoding(write=write, fields=lambda _: {"card": 5, "my_turn": 1})},
    action_name=lambda pos, config, seat, action: ("low", "high", "never")[action],
    outcome_name=lambda pos, config, outcome: f"deal {outcome + 1}",
    text=text,
    secrets=Secrets(
        resample=resample,
        seen_as=lambda pos, config, seat, name: (
            "deal ?" if pos.player == CHANCE and pos.dealt != seat else name
        ),
        whole=Encoding(write=write_whole, fields=lambda _: {"cards": 5}),
    ),
)
register_game(BLUFF)
register_game(dataclasses.replace(BLUFF, name="scoreless", score=GameDefinition.score))


@compiled
def start_guessing(pos, config):
    pos.player = 0


@compiled
def guess(pos, config, move):
    """Settle for a draw, or have a card dealt to the other seat and win only by naming it."""
    if pos.player == CHANCE:
        pos.cards[1], pos.dealt, pos.player = move + 1, 2, 0
    elif pos.dealt:
        finish(pos, 1 if move + 1 == pos.cards[1] else 2)
    elif move == 0:
        finish(pos, 0)
    else:
        pos.player = CHANCE


@compiled
def mark_guesses(pos, config, mask):
    mask[: 4 if pos.dealt else 2] = 1


register_game(
    dataclasses.replace(
        BLUFF,
        name="guess",
        num_actions=4,
        start=start_guessing,
        apply=guess,
        mark_legal=mark_guesses,
    )
)
