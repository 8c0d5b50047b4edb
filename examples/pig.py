"""Pig, as a game of your own. Run this file to check it, train on it and rank the result."""

import tempfile
from collections.abc import Iterator

import numpy as np

import meeplezoo as mz
from meeplezoo import envs
from meeplezoo.envs import CHANCE, compiled
from meeplezoo.envs.testing import check_game

ROLL, HOLD = range(2)
MOST_PLAYERS = 4


class Position(envs.BasePosition):
    mover: int
    at_risk: int
    banked = envs.array(np.int32, MOST_PLAYERS)


class Config(envs.BaseConfig):
    goal: int


@compiled
def start(pos: Position, config: Config) -> None:
    pos.player = pos.mover = 0


@compiled
def mark_legal(pos: Position, config: Config, mask: np.ndarray) -> None:
    mask[ROLL], mask[HOLD] = 1, pos.at_risk > 0


@compiled
def weigh_outcomes(pos: Position, config: Config, weights: np.ndarray) -> None:
    weights[:] = 1


@compiled
def end_turn(pos: Position, config: Config, gain: int) -> None:
    pos.banked[pos.mover] += gain
    pos.at_risk = 0
    pos.turn += 1
    if pos.banked[pos.mover] >= config.goal:
        envs.finish(pos, 1 << pos.mover)
    else:
        pos.player = pos.mover = (pos.mover + 1) % config.players


@compiled
def apply(pos: Position, config: Config, move: int) -> None:
    if pos.player != CHANCE and move == ROLL:
        pos.player = CHANCE
    elif pos.player != CHANCE:
        end_turn(pos, config, pos.at_risk)
    elif move == 0:  # the die shows a 1
        end_turn(pos, config, 0)
    else:
        pos.at_risk += move + 1
        pos.player = pos.mover


@compiled
def score(pos: Position, config: Config, seat: int) -> int:
    return pos.banked[seat]


@compiled
def observe(pos: Position, config: Config, seat: int, out: np.ndarray) -> None:
    for place in range(config.players):
        out[place] = min(pos.banked[(seat + place) % config.players] / config.goal, 1)
    out[MOST_PLAYERS] = min(pos.at_risk / config.goal, 1)
    out[MOST_PLAYERS + 1] = pos.mover == seat


def question(pos: Position, config: Config) -> str:
    return f"Will you roll again, or bank your {pos.at_risk}?" if pos.at_risk else "Roll the die."


def events(
    before: Position, after: Position, config: Config, seat: int | None, move: int
) -> Iterator[envs.Event]:
    mover, gain = before.mover, before.at_risk
    if before.player != CHANCE and move == HOLD:
        yield envs.Event(f"player_{mover} banked {gain}.", mover, points=gain, reason="Banked")
    elif after.turn > before.turn:
        yield envs.Event(f"player_{mover} rolled a 1, and lost the {gain} at risk.", mover)


FIELDS = {"banked": MOST_PLAYERS, "at_risk": 1, "my_turn": 1}
mz.register_game(
    envs.GameDefinition(
        name="pig",
        summary="Roll on, or bank what you have.",
        rules_text="Roll a die as often as you dare, then hold to bank the sum. A 1 loses it.",
        players=range(2, MOST_PLAYERS + 1),
        position=Position,
        config=Config,
        options={"goal": envs.whole_number(50, 1, 1000), "max_turns": envs.turn_limit(1000)},
        num_actions=2,
        num_outcomes=6,
        start=start,
        mark_legal=mark_legal,
        weigh_outcomes=weigh_outcomes,
        apply=apply,
        score=score,
        encodings={"flat": envs.Encoding(write=observe, fields=lambda config: FIELDS)},
        action_name=lambda pos, config, seat, action: ("roll", "hold")[action],
        outcome_name=lambda pos, config, outcome: f"die {outcome + 1}",
        text=lambda pos, config, seat: f"{pos.banked[: config.players]}, {pos.at_risk} at risk",
        guide=envs.Guide(question=question, events=events, roller=lambda pos, config: pos.mover),
    )
)

if __name__ == "__main__":
    check_game("pig", players=3)
    with tempfile.TemporaryDirectory() as folder:
        policy = mz.training.train("pig", steps=100_000, out=folder)
        entrants = {"trained": policy, "mcts": "mcts", "random": "random"}
        print(mz.tournament("pig", entrants, games=300, workers=2))

    # The rules allocate nothing, so they run on a GPU as they are.
    import torch

    device = "cuda" if torch.cuda.is_available() else "cpu"
    returns, _ = mz.load_game("pig").playouts(100_000, seed=0, device=device)
    share = (returns[:, 0] > 0).double().mean()
    print(f"In random play on {device}, the first seat wins {share:.1%}.")
