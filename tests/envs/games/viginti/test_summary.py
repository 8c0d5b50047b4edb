"""The encoding "summary" is held to what a walk can really take."""

import pytest

import meeplezoo as mz
from meeplezoo.envs.games.viginti import summary
from meeplezoo.envs.kit import offsets

from helpers import random_states

AT, SEAT, THREAT = map(offsets, (summary.FIELDS, summary.SEAT, summary.THREAT))


def placed(*squares):
    """The first player's pawns and the other's, in turn."""
    state = mz.load_game("viginti", pawns=len(squares) // 2).new_state(manual_chance=True)
    state.apply("first 0")
    for square in squares:
        state.apply(f"place {square}")
    return state.view(0).observation("summary")[AT.seats :]


def test_a_pawn_three_steps_from_two_neighbours_takes_them_with_most_rolls():
    threat = placed("d6", "g9", "e5", "o15")[SEAT.by_pawns :]
    assert threat[:3] == pytest.approx([10 / 12, 9 / 12, 0])
    assert threat[THREAT.all] == pytest.approx(9 / 12)


def test_no_pawn_threatens_one_on_yellow():
    seen = 0
    for state in random_states(mz.load_game("viginti", pawns=1), 200):
        mine = state.view(0).observation("summary")[AT.seats :]
        if mine[SEAT.on_yellow]:
            assert not mine[SEAT.by_pawns + THREAT.mean_of_long_walk]
            seen += bool(mine[SEAT.by_doubles + THREAT.mean])
    assert seen
