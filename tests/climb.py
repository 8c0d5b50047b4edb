"""A toy game whose moves have as many decisions as a test wants, and a way to value it by hand.

A seat spends `steps` steps on its three pegs, and is then pushed back on one of them by a die.
After `rounds` rounds, the seat whose lowest peg is highest wins.
"""

import itertools

import numpy as np

from meeplezoo import envs
from meeplezoo.agents.networks.policy_file import save_policy
from meeplezoo.envs import CHANCE, compiled
from meeplezoo.envs.kit import flag, whole_number

PEGS, MOST = 3, 3


class Position(envs.BasePosition):
    mover: int
    left: int
    pegs = envs.array(np.int32, MOST, PEGS)


class Config(envs.BaseConfig):
    steps: int
    rounds: int
    halves: bool  # whether a turn is two moves


@compiled
def start(pos, config):
    pos.left = config.steps


@compiled
def mark_legal(pos, config, mask):
    mask[:] = 1


@compiled
def score(pos, config, seat):
    return min(pos.pegs[seat, 0], pos.pegs[seat, 1], pos.pegs[seat, 2])


@compiled
def apply(pos, config, move):
    if pos.player != CHANCE:
        pos.pegs[pos.mover, move] += 1
        pos.left -= 1
        pos.player = pos.mover if pos.left else CHANCE
        return
    pos.pegs[pos.mover, move] -= 1
    pos.turn += 1
    pos.left, pos.player = config.steps, pos.turn % config.players
    pos.mover = pos.player
    if pos.turn == config.rounds * config.players:
        best, winners = -100, 0
        for seat in range(config.players):
            if score(pos, config, seat) >= best:
                winners = winners * (score(pos, config, seat) == best) | 1 << seat
                best = score(pos, config, seat)
        envs.finish(pos, winners)


@compiled
def write(pos, config, seat, out):
    for place in range(config.players):
        for peg in range(PEGS):
            out[place * PEGS + peg] = pos.pegs[(seat + place) % config.players, peg] / config.steps
    out[-2], out[-1] = pos.turn / (config.rounds * config.players), pos.left / config.steps


@compiled
def is_halfway(pos, config):
    return config.halves and 2 * pos.left == config.steps


envs.register_game(
    envs.GameDefinition(
        name="climb",
        summary="Raise your lowest peg.",
        rules_text=__doc__,
        players=range(2, MOST + 1),
        position=Position,
        config=Config,
        options={
            "steps": whole_number(2, 1, 10**6),
            "rounds": whole_number(3, 1, 9),
            "halves": flag(False),
        },
        num_actions=PEGS,
        num_outcomes=PEGS,
        start=start,
        mark_legal=mark_legal,
        apply=apply,
        score=score,
        encodings={
            "flat": envs.Encoding(
                write=write,
                fields=lambda _: {"pegs": MOST * PEGS, "time": 2},
                bounds=(-9, 9),
                move_ends=is_halfway,
            )
        },
        action_name=lambda pos, config, seat, action: f"peg {action}",
        text=lambda pos, config, seat: str(pos.pegs),
    )
)


def random_weights(game, encoder="flat", hidden=(70, 9), lead_scale=0.1):
    """A first layer of more than 64 units takes two blocks."""
    generator, inputs = np.random.default_rng(0), game.encoder(encoder).size
    widths = (inputs, *hidden, 2 * game.definition.players[-1] + 1)
    shapes = {"direct.weight": (widths[-1], inputs)}
    for number, (before, after) in enumerate(itertools.pairwise(widths)):
        shapes |= {f"layers.{number}.weight": (after, before), f"layers.{number}.bias": (after,)}
    weights = {
        name: generator.normal(0, 0.5 / shape[-1] ** 0.5, shape) for name, shape in shapes.items()
    }
    weights["scales"] = np.array([1, lead_scale])
    return {name: values.astype(np.float32) for name, values in weights.items()}


def saved(folder, game, weights, encoder="flat"):
    save_policy(folder / "values.npz", game, encoder, weights)
    return folder / "values.npz"


def value_by_hand(weights, state, seat, encoder="flat"):
    """The seat's worth and its expected return, as docs/td.md defines them."""
    players, (of_outcome, of_lead) = state.game.players, weights["scales"]
    scores = np.roll(state.scores, -seat)
    leads = of_lead * (scores - (scores.sum() - scores) / (players - 1))
    if state.is_over:
        return of_outcome * state.returns[seat] + leads[0], state.returns[seat]
    units = seen = state.view(seat).observation(encoder)
    for number in range(len(weights) // 2 - 1):
        units = np.maximum(units, 0) if number else units
        units = weights[f"layers.{number}.weight"] @ units + weights[f"layers.{number}.bias"]
    *outputs, slope = units + weights["direct.weight"] @ seen
    logits, gains = np.reshape(outputs, (2, -1))[:, :players]
    odds = np.exp(logits + np.exp(min(slope, 6)) * (leads + gains))
    outcome = (players * odds[0] / odds.sum() - 1) / (players - 1)
    return of_outcome * outcome + leads[0] + gains[0], outcome
