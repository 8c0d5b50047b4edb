"""The encoding "summary" is held to what the legal moves can really do."""

import meeplezoo as mz
from meeplezoo.envs.games.hununga import layout, summary
from meeplezoo.envs.kit import offsets

from helpers import offered, random_states

GAME, SIDE, FACE = mz.load_game("hununga"), offsets(summary.SIDE), offsets(summary.FACE)


def test_it_says_whether_a_die_that_is_left_can_capture_or_enter_the_objective():
    seen = set()
    for state in random_states(GAME, 3):
        if state.is_over or state.position.phase != layout.ACTIVATING:
            continue
        aims = set()
        for piece in offered(state, "use"):
            after = state.clone()
            after.apply(f"use {piece}")
            aims |= offered(after)
        captures = any(aim.startswith("take") for aim in aims)
        enters = bool(aims & {"to d4", "to e4", "to d5", "to e5"})
        can = state.view().observation("summary")[SIDE.with_die_left :]
        assert (can[FACE.captures], can[FACE.enters]) == (captures, enters)
        seen.add((captures, enters))
    assert len(seen) == 4
