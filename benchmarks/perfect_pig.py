"""Perfect play at Pig, found by value iteration as Neller and Presser did in 2004."""

import functools
import runpy
from pathlib import Path

import numpy as np

import meeplezoo as mz

GOAL = 100
if "pig" not in mz.games():
    runpy.run_path(str(Path(__file__).parent.parent / "examples" / "pig.py"))


@functools.cache
def solve(goal: int) -> tuple[np.ndarray, np.ndarray]:
    """The mover's chance to win and whether to roll, by both banks and the sum at risk."""
    wins, rolls = np.ones((2 * goal, goal, goal + 6)), np.zeros((goal, goal, goal + 1), np.bool_)
    starts = np.zeros((goal, 2 * goal))  # the chance at the start of a turn: 0 if the other has won
    for total in range(2 * goal - 2, -1, -1):  # banks never fall, so the later ones are solved
        mine = np.arange(max(total - goal + 1, 0), min(total, goal - 1) + 1)
        theirs, change = total - mine, 1.0
        while change > 1e-9:
            turn = np.ones((len(mine), goal + 6))
            for at_risk in range(goal - 1, -1, -1):
                holding = 1 - starts[theirs, mine + at_risk]
                faces = turn[:, at_risk + 2 : at_risk + 7].sum(axis=1)
                rolling = (1 - starts[theirs, mine] + faces) / 6
                rolls[mine, theirs, at_risk] = roll = (rolling > holding) | (at_risk == 0)
                turn[:, at_risk] = np.where(roll, rolling, holding)
            change = np.abs(turn[:, 0] - starts[mine, theirs]).max()
            starts[mine, theirs], wins[mine, theirs] = turn[:, 0], turn
    return wins[:goal], rolls


def perfect_agent(goal: int = GOAL) -> mz.Agent:
    rolls = solve(goal)[1]

    def logits(observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        mine, theirs, at_risk = np.rint(observations[:, [0, 1, 4]] * goal).astype(int).T
        roll = rolls[mine, theirs, at_risk]
        return np.stack([roll, ~roll], axis=1)

    return mz.policy_agent(logits, greedy=True)
