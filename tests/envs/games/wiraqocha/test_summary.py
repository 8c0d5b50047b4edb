"""The encoding "summary" is held to what the dice can really pay for."""

import itertools

import numpy as np
import pytest

import meeplezoo as mz
from meeplezoo.envs.games.wiraqocha import dice, hands, layout, summary
from meeplezoo.envs.games.wiraqocha.parts import TILE_NAMES, TILES
from meeplezoo.envs.games.wiraqocha.prospects import AIM
from meeplezoo.envs.kit import has, offsets

from helpers import offered, random_states

GAME = mz.load_game("wiraqocha")
PAID = offsets(summary.FIELDS).turn + offsets(summary.TURN).paid


def pays(faces, changes, defence):
    hand = hands.hand_of(GAME.config, sum(map(dice.one, faces)))
    return GAME.config.pays[hand, changes, defence]


@pytest.mark.parametrize("count", range(layout.HAND_DICE + 1))
def test_the_table_of_hands_agrees_with_the_rules(count):
    generator = np.random.default_rng(count)
    for faces in generator.integers(1, layout.HAND_FACES + 1, (20, count)).tolist():
        packed = sum(map(dice.one, faces))
        for tile, defence in itertools.product(range(TILES), range(layout.DEFENCES)):
            can = dice.can_pay(packed, 0, tile, defence, int(defence > 0))
            assert has(pays(faces, 0, defence), tile) == can


def test_each_change_moves_one_die_by_one():
    village = TILE_NAMES.index("5-5")
    assert [has(pays([4, 6], changes, 0), village) for changes in range(3)] == [False, False, True]
    assert [has(pays([5, 5, 6], changes, 6), village) for changes in range(2)] == [False, True]


def test_the_odds_are_those_of_fair_dice():
    odds = GAME.config.odds[3, 0, 0]
    assert odds[TILE_NAMES.index("1")] == pytest.approx(1 - (5 / 6) ** 3, abs=1e-6)
    assert odds[TILE_NAMES.index("2-2")] == pytest.approx(16 / 216, abs=1e-6)
    assert odds[TILE_NAMES.index("4-5-6")] == pytest.approx(6 / 216, abs=1e-6)


def test_it_says_whether_the_unused_dice_can_conquer_or_loot():
    seen = set()
    for state in random_states(mz.load_game("wiraqocha", expansion=False, max_turns=40), 6):
        pos = state.position
        is_free = not state.is_over and pos.phase == layout.CHOOSING
        is_exact = pos.fortress < 0 and not dice.count_above(pos.dice, layout.HAND_FACES)
        if is_free and is_exact and pos.stage == layout.PHASE_TWO and pos.camp[pos.mover] >= 0:
            can = state.view().observation("summary")[PAID:]
            found = bool(can[AIM.any]), can[[AIM.crystal, AIM.loot_relic, AIM.card]].any()
            assert found == ("conquer" in offered(state), "loot" in offered(state))
            seen.add(found)
    assert seen >= {(False, False), (True, False), (True, True)}
