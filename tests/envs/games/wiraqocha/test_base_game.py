"""The reconstructed base game of docs/wiraqocha.md, with the dice forced."""

import itertools
from collections import Counter

import numpy as np
import pytest

import meeplezoo as mz
from meeplezoo.envs.games.wiraqocha import dice
from meeplezoo.envs.games.wiraqocha.parts import TILE_FACES, TILE_NAMES

from helpers import offered, play, pos_of, random_states
from valley import (
    after,
    dice_due,
    discs,
    goods,
    marked,
    on,
    position,
    roll,
    set_up,
    skip_turns,
    targets,
    winner,
)


class TestSetUp:
    def test_22_tiles_in_rows_of_4_5_4_5_4(self):
        pos = pos_of(set_up(expansion=False))
        beside = {
            TILE_NAMES[t] for t in range(29) if pos.neighbours[TILE_NAMES.index("10")] >> t & 1
        }
        assert pos.laid == 22
        assert beside == {"5", "6", "11", "2-2", "3-3"}  # the middle row starts under the first

    def test_no_cubes_no_choice_of_troops_and_player_0_starts(self):
        state = set_up(expansion=False)
        assert (state.player, goods(state, "cubes"), offered(state)) == (0, 0, {"roll"})
        assert Counter(discs(state, "reserve")) == {
            "camp": 1,
            "zeppelin": 2,
            "explorer": 2,
            "drilling": 2,
        }

    def test_tiles_are_shuffled_evenly(self):
        state = play(
            mz.load_game("wiraqocha", expansion=False).new_state(manual_chance=True), "lay 7"
        )
        assert [chance for _, chance in state.chance_outcomes()] == [1 / 21] * 21


class TestPhaseOne:
    def test_income_from_tiles(self):
        assert goods(position({"on": "1 camp, 7 explorer, 12 zeppelin, 9 drilling"}), "cubes") == 4

    def test_three_dice_and_one_for_each_village(self):
        assert dice_due(position()) == 3
        assert dice_due(position({"on": "5-5 explorer, 1-2-3 zeppelin"})) == 5

    def test_a_die_on_defence_is_not_rolled_unless_taken_back(self):
        state = position({"on": "2 explorer:3, 3 explorer:4"})
        assert dice_due(state) == 1
        assert dice_due(play(state, "withdraw; at 3")) == 2
        assert on(state, "3") == (0, "explorer", 0)

    def test_never_fewer_than_no_dice(self):
        state = position({"on": "1 camp:1, 2 explorer:3, 3 explorer:4, 4 drilling:1"})
        assert dice_due(state) == 0

    def test_transport_from_the_reserve_keeps_the_die_and_frees_the_zeppelin(self):
        state = play(position({"on": "4-4 zeppelin:3"}), "transport; at 4-4")
        assert offered(state) == {"disc explorer", "disc drilling", "from 1"}
        play(state, "disc explorer")
        assert (on(state, "4-4"), goods(state, "relics")) == ((0, "explorer", 3), 1)
        assert discs(state, "reserve") == ["zeppelin"]

    def test_transport_brings_a_disc_off_a_mountain_which_gives_up_its_tile_and_die(self):
        state = play(position({"on": "11 drilling:2, 3 zeppelin"}), "transport; at 3; from 11")
        assert (on(state, "11"), on(state, "3")) == (None, (0, "drilling", 0))

    def test_dice_are_counted_after_the_transport(self):
        state = play(position({"on": "5-5 explorer, 3 zeppelin"}), "transport; at 3; from 5-5")
        assert dice_due(state) == 3


class TestWithoutACamp:
    def test_only_the_camp_may_be_placed_and_anywhere(self):
        state = roll(position({"camp": False, "on": "2 explorer"}), 3, 5, 4)
        assert after(state, "conquer; at 9") == after(state, "conquer; at 3") == {"disc camp"}

    def test_no_defending_looting_building_or_extracting(self):
        mine = {"camp": False, "on": "9 drilling", "cubes": 9}
        state = roll(position(mine, {"crystals": 1}), 6, 6, 6)
        assert not {"defend", "loot", "build"} & offered(state)
        assert goods(play(state, "end"), "crystals") == 0

    def test_transport_takes_only_the_camp(self):
        state = position({"camp": False, "on": "12 zeppelin, 2 explorer"})
        assert after(state, "transport; at 12") == {"disc camp"}


class TestMatching:
    def test_a_number_takes_any_dice_that_sum_to_it(self):
        state = roll(position({"on": "2 explorer"}), 1, 2, 4)
        assert targets(state, "conquer") == {"3", "4", "5", "7", "caves", "new 3", "new 4", "new 5"}

    def test_seven_and_up_take_two_dice_at_least(self):
        state = play(roll(position({"cubes": 1}), 6, 6, 6), "raise; die 6")
        assert "7" not in targets(state, "conquer")

    def test_doubles_and_sequences_take_exactly_their_faces(self):
        assert "2-2" in targets(roll(position(), 2, 2, 6), "conquer")
        assert "2-2" not in targets(roll(position(), 1, 3, 4), "conquer")
        assert "2-3-4" in targets(roll(position({"on": "2 zeppelin"}), 4, 2, 3), "conquer")

    def test_a_defence_takes_one_more_die_that_is_strictly_higher(self):
        theirs = {"on": "2 explorer:3"}
        assert "2" not in targets(roll(position({}, theirs), 2, 3, 3), "conquer")
        assert "2" in targets(roll(position({}, theirs), 2, 4, 3), "conquer")

    def test_a_camps_natural_defence_is_five_and_the_higher_defence_counts(self):
        assert "2" not in targets(roll(position({}, {"on": "2 camp:1"}), 2, 5, 5), "conquer")
        assert "2" in targets(roll(position({}, {"on": "2 camp:1"}), 2, 6, 5), "conquer")
        assert "2" not in targets(roll(position({}, {"on": "2 camp:6"}), 2, 6, 6), "conquer")

    def test_a_six_with_defence_two_takes_both_6_3_and_6_3_3(self):
        state = position({"on": "2 explorer"}, {"on": "6 explorer:2, 5 camp"})
        play(roll(state, 3, 6, 3), "conquer; at 6; from 2")
        assert offered(state) == {"die 6"}
        assert offered(play(state, "die 6; die 3")) == {"die 3", "pass"}
        assert "Unused dice: 3." in str(play(state.clone(), "pass"))
        assert "Unused dice: none." in str(play(state, "die 3"))

    def test_the_payments_offered_are_all_those_that_a_plain_search_finds(self):
        def pays(chosen, faces, defence, breakers):
            for kept in itertools.combinations(range(len(chosen)), breakers):
                match = sorted(die for n, die in enumerate(chosen) if n not in kept)
                if len(faces) > 1:
                    matches = match == list(faces)
                else:
                    matches = sum(match) == faces[0] and (len(match) > 1 or faces[0] < 7)
                if matches and all(chosen[n] > defence for n in kept):
                    return True
            return False

        def spelt(packed, priest, picked, terms):
            following = dice.next_in_payment(packed, priest, sum(map(dice.one, picked)), *terms)
            for step in (n for n in range(14) if following >> n & 1):
                if step < 12:
                    yield from spelt(packed, priest, (*picked, step + 1), terms)
                else:
                    yield picked, step == dice.PRIEST_NEXT

        generator, found = np.random.default_rng(0), 0
        for _ in range(250):
            hand = sorted(generator.integers(1, 8, generator.integers(6)).tolist(), reverse=True)
            tile, breakers = int(generator.integers(29)), int(generator.integers(3))
            lent = TILE_FACES[generator.integers(29)] * int(generator.integers(2))
            terms = (tile, int(generator.integers(1, 5)) * (breakers > 0), breakers)
            expected = {
                (real, bool(extra))
                for size in range(len(hand) + 1)
                for real in itertools.combinations(hand, size)
                for extra in [(), *((face,) for face in lent)]
                if pays(real + extra, TILE_FACES[tile], *terms[1:])
            }
            packed, priest = sum(map(dice.one, hand)), sum({1 << face - 1 for face in lent})
            assert set(spelt(packed, priest, (), terms)) == expected
            assert dice.can_pay(packed, priest, *terms) == bool(expected)
            found += len(expected)
        assert found > 80


class TestConquest:
    def test_from_the_reserve_only_beside_a_tile_held_but_from_the_board_anywhere(self):
        state = roll(position(), 2, 3, 5)
        assert after(state, "conquer; at 2") == {
            "disc zeppelin",
            "disc explorer",
            "disc drilling",
            "from 1",
        }
        assert after(state, "conquer; at 5") == {"from 1"}

    def test_a_disc_that_moves_gives_up_its_tile_and_its_die(self):
        state = play(roll(position({"on": "2 explorer:4"}), 5, 5), "conquer; at 5; from 2; die 5")
        assert (on(state, "2"), on(state, "5")) == (None, (0, "explorer", 0))
        assert "Unused dice: 5." in str(state)

    def test_the_loser_goes_to_the_graveyard_and_a_camp_to_the_reserve(self):
        state = roll(position({"on": "5-5 explorer"}, {"on": "2 camp, 3 drilling:1"}), 2, 6, 3, 4)
        play(state, "conquer; at 2; disc explorer; die 6; die 2")
        play(state, "conquer; at 3; disc drilling; die 4; die 3")
        assert (discs(state, "reserve", 1), discs(state, "graveyard", 1)) == (
            ["camp"],
            ["drilling"],
        )
        assert on(state, "3") == (0, "drilling", 0)

    def test_only_a_flyer_conquers_a_mountain_or_a_zeppelin(self):
        state = roll(position({"on": "5 explorer"}, {"on": "4 zeppelin"}), 6, 5, 4)
        assert after(state, "conquer; at 11") == after(state, "conquer; at 4") == {"disc zeppelin"}

    def test_only_a_flyer_leaves_a_mountain_by_itself(self):
        state = roll(position({"on": "11 drilling, 12 zeppelin"}), 3, 3, 3)
        assert offered(play(state, "conquer; at 3"), "from") == {"1", "12"}

    def test_an_explorer_takes_the_relic_at_once_and_its_owner_keeps_it(self):
        state = roll(position({"on": "7 camp"}), 1, 1, 3)
        assert (
            goods(play(state.clone(), "conquer; at 1-1; disc drilling; die 1; die 1"), "relics")
            == 0
        )
        play(
            state, "conquer; at 1-1; disc explorer; die 1; die 1", "conquer; at 3; from 1-1; die 3"
        )
        assert goods(state, "relics") == 1
        play(
            roll(skip_turns(play(state, "end"), 2), 1, 1, 3),
            "conquer; at 1-1; from 3; die 1; die 1",
        )
        assert goods(state, "relics") == 1


LOOT = "loot; at 4"
RICH = {
    "on": "4 camp:2",
    "crystals": 2,
    "relics": 1,
    "cards": ["psychic probe", "production tanks"],
}


class TestLooting:
    @pytest.mark.parametrize("booty", ["crystal", "relic"])
    def test_the_same_dice_take_one_thing_from_anywhere_and_nothing_moves(self, booty):
        state = play(roll(position({}, RICH), 4, 6, 1), LOOT)
        assert offered(state) == {"crystal", "relic", "card psychic probe"}
        play(state, booty, "die 6; die 4")
        assert (goods(state, f"{booty}s"), on(state, "4")) == (1, (1, "camp", 2))
        assert goods(state, "crystals", 1) + goods(state, "relics", 1) == 2

    def test_a_camp_with_nothing_to_take_cannot_be_looted(self):
        assert "loot" not in offered(roll(position({}, {"on": "4 camp"}), 4, 6, 1))

    def test_on_a_mountain_it_needs_a_flyer_on_the_board_or_in_reserve(self):
        theirs = {"on": "12 camp", "crystals": 1}
        for mine, allowed in [
            ({"graveyard": ["zeppelin"]}, True),
            ({"graveyard": ["zeppelin"], "on": "2 zeppelin"}, True),
            ({"graveyard": ["zeppelin"] * 2}, False),
        ]:
            assert ("loot" in offered(roll(position(mine, theirs), 6, 6, 6))) == allowed

    def test_a_stolen_unit_brings_its_tile_less_the_die_the_field_and_the_priest(self):
        theirs = {
            "on": "4 camp, 9 mechanical miner:3",
            "cards": ["mechanical miner", "force field"],
        }
        state = roll(position({}, theirs, field="9", priest="9"), 4, 6, 1)
        play(state, LOOT, "card mechanical miner; die 6; die 4")
        assert on(state, "9") == (0, "mechanical miner", 0)
        assert (marked(state, "field"), marked(state, "priest")) == (None, "new 10")

    @pytest.mark.parametrize("place", ["reserve", "graveyard"])
    def test_or_its_place_in_the_reserve_or_the_graveyard(self, place):
        theirs = {"on": "4 camp", "cards": ["juggernaut"], place: ["juggernaut"]}
        state = play(roll(position({}, theirs), 4, 6, 1), LOOT, "card juggernaut; die 6; die 4")
        assert (discs(state, place, 0), discs(state, place, 1)) == (["juggernaut"], [])


class TestOtherActions:
    def test_a_defence_die_shows_six_at_most_and_one_that_it_replaces_is_spent(self):
        state = play(roll(position({"cubes": 1}), 6, 2, 3), "defend; at 1; die 2; raise; die 6")
        assert on(play(state, "defend; at 1; die 7"), "1") == (0, "camp", 6)
        assert "Unused dice: 3." in str(state)

    def test_two_cubes_change_a_die_by_one_within_1_to_12(self):
        state = roll(position({"cubes": 14}), 1, 6, 3)
        assert after(state, "lower") == {"die 3", "die 6"}
        play(state, *(f"raise; die {value}" for value in range(6, 12)))
        assert (after(state, "raise"), goods(state, "cubes")) == ({"die 1", "die 3"}, 3)
        assert "raise" not in after(state, "lower; die 12")

    def test_a_reroll_for_each_ruin_held_when_the_dice_were_counted(self):
        state = roll(position({"on": "1-1 drilling"}), 2, 2, 5)
        play(state, "conquer; at 2-2; disc drilling; die 2; die 2; reroll; die 5; roll 4")
        assert "reroll" not in offered(state)
        assert "Unused dice: 4." in str(state)

    def test_a_crystal_rolls_one_more_die_once_a_turn(self):
        state = play(roll(position({"crystals": 2}), 1, 1, 1), "extra; roll 6")
        assert (goods(state, "crystals"), "extra" in offered(state)) == (1, False)

    def test_three_cubes_buy_a_disc_back_once_a_turn(self):
        state = roll(position({"cubes": 5, "graveyard": ["explorer", "zeppelin"]}), 1, 1, 1)
        play(state, "buy; disc explorer")
        assert (discs(state, "reserve"), goods(state, "cubes")) == (["explorer"], 3)
        assert "buy" not in offered(state)

    def test_one_card_is_built_a_turn_and_replaced_at_once(self):
        state = play(roll(position({"cubes": 9}), 1, 1, 1), "build; card recovery workshop")
        assert (len(offered(state, "draw")), goods(state, "cubes")) == (9, 6)
        assert "build" not in after(state, "draw juggernaut")

    def test_only_what_can_be_paid_for(self):
        assert after(roll(position({"cubes": 3}), 1, 1, 1), "build") == {"card recovery workshop"}


class TestPhaseThree:
    @pytest.mark.parametrize(
        ("drills", "crystals"),
        [
            ("2 drilling", 0),
            ("2 drilling, 3 drilling", 1),
            ("9 drilling, 3 drilling", 1),
            ("9 drilling, 10 drilling", 2),
        ],
    )
    def test_two_points_give_a_crystal_and_an_odd_one_is_lost(self, drills, crystals):
        assert goods(skip_turns(position({"on": drills}), 4), "crystals") == 2 * crystals

    def test_cubes_are_discarded_down_to_three(self):
        assert goods(skip_turns(position({"cubes": 500}), 1), "cubes") == 3


class TestVictory:
    def test_the_fourth_relic_wins_at_once(self):
        state = roll(position({"on": "7 camp", "relics": 3}), 1, 1, 3)
        assert winner(play(state, "conquer; at 1-1; disc explorer; die 1; die 1")) == (0, "relics")

    @pytest.mark.parametrize(("players", "target"), [(2, 11), (3, 9), (4, 7)])
    def test_crystals(self, players, target):
        def mined(crystals):
            return skip_turns(
                position({"on": "9 drilling", "crystals": crystals}, players=players), 1
            )

        assert not mined(target - 2).is_over
        assert winner(mined(target - 1)) == (0, "crystals")

    @pytest.mark.parametrize(
        ("players", "cards", "wins"),
        [
            (2, ["death ray", "mechanical miner", "battle exoskeleton"], True),  # 16 + 5, and 2
            (2, ["death ray", "mechanical miner", "juggernaut"], False),
            (3, ["death ray", "psychic probe", "juggernaut"], True),  # 13 + 5, and 2
            (3, ["force field", "mechanical miner", "battle exoskeleton"], False),  # one crystal
            (4, ["force field", "psychic probe", "juggernaut"], True),  # 11 + 5, and 1
        ],
    )
    def test_the_leviathan_counts_cubes_and_crystals(self, players, cards, wins):
        state = roll(position({"cards": cards, "cubes": 4}, players=players), 1, 1, 1)
        assert play(state, "build; card production tanks").is_over == wins

    def test_at_the_turn_limit_everyone_gets_0(self):
        state = skip_turns(set_up(expansion=False, max_turns=2), 2)
        assert (state.truncated, state.returns.tolist()) == (True, [0, 0, 0])

    def test_scores_are_the_best_progress_that_is_not_waived(self):
        seats = {"relics": 1, "crystals": 3}, {"relics": 1, "crystals": 6, "pact": (4, "ruins")}
        assert position(*seats, {"cards": ["death ray"]}).scores.tolist() == [33, 25, 35]


@pytest.mark.parametrize("options", [{"expansion": False}, {"players": 4, "screens": True}])
def test_discs_cards_and_relics_are_conserved_in_random_play(options):
    for state in random_states(mz.load_game("wiraqocha", max_turns=200, **options), games=2):
        pos = pos_of(state)
        holders = [pos.market, pos.face_down, *pos.cards]
        assert sum(holders) == np.bitwise_or.reduce(holders) == 2**12 - 1
        if pos.stage and not pos.ray_spent:
            counts = pos.reserve + pos.unseen + pos.graveyard
            np.add.at(counts, (pos.owner[pos.owner >= 0], pos.disc[pos.owner >= 0]), 1)
            assert counts[: state.game.players, :8].sum(axis=1).tolist() == [7] * state.game.players
            assert (counts[:, 8:] == pos.cards[:, None] >> np.arange(9, 12) & 1).all()
            assert pos.relics.sum() + int(pos.relic_tiles).bit_count() == 4
            assert min(pos.cubes.min(), pos.crystals.min(), counts.min()) >= 0
