"""Each of the twelve cards."""

import pytest

from helpers import offered, play, pos_of
from valley import (
    NEW_TROOPS,
    PLAIN_TROOPS,
    after,
    discs,
    goods,
    marked,
    on,
    position,
    roll,
    skip_turns,
    targets,
)


def test_android_factory_rolls_a_die_for_three_cubes_once_a_turn():
    state = play(
        roll(position({"cards": ["android factory"], "cubes": 6}, expansion=False), 1, 1, 1)
    )
    play(state, "factory; roll 5")
    assert (goods(state, "cubes"), "factory" in offered(state)) == (4, False)
    assert "Unused dice: 5 1 1 1." in str(state)


def test_a_card_works_from_the_moment_that_it_is_built():
    state = play(roll(position({"cubes": 7}), 1, 1, 1), "build; card android factory")
    assert "factory" in after(state, "draw juggernaut")


def test_recovery_workshop_brings_one_disc_back_free_in_phase_one():
    state = position({"cards": ["recovery workshop"], "graveyard": ["explorer", "drilling"]})
    assert offered(state) == {"disc explorer", "disc drilling", "pass"}
    play(state, "disc drilling")
    assert (discs(state, "reserve"), goods(state, "cubes"), offered(state)) == (
        ["drilling"],
        1,
        {"roll"},
    )


def test_production_tanks_give_two_more_cubes():
    assert goods(position({"cards": ["production tanks"]}), "cubes") == 1 + 2


class TestTransportTunneller:
    MINE = {"cards": ["transport tunneller"], "graveyard": ["zeppelin"] * 2}  # noqa: RUF012

    def test_looting_needs_only_the_match(self):
        theirs = {"on": "12 camp:6", "crystals": 1}
        state = roll(position(self.MINE, theirs, fortress="12", field="12"), 6, 6, 1)
        assert goods(play(state, "loot; at 12; crystal; die 6; die 6"), "crystals") == 1

    def test_but_it_helps_no_conquest_and_a_patrol_still_stops_it(self):
        theirs = {"on": "4 colony, 5 patrol", "crystals": 1}
        state = roll(position(self.MINE, theirs, troops=[PLAIN_TROOPS, NEW_TROOPS]), 4, 1, 1)
        assert "4" not in targets(state, "conquer")
        assert after(state, "loot; at 4; crystal; die 4") == {"patrol 5", "pass"}


class TestFlyingFortress:
    def test_it_is_put_or_moved_once_a_turn(self):
        state = roll(
            position({"cards": ["flying fortress"], "on": "2 explorer"}, fortress="1"), 1, 1, 1
        )
        assert targets(state, "fortress") == {"2"}
        assert "fortress" not in offered(play(state, "fortress; at 2"))
        assert marked(state, "fortress") == "2"

    def test_two_dice_must_each_beat_the_defence_and_it_goes_with_the_tile(self):
        state = position({}, {"on": "2 explorer:3", "cards": ["flying fortress"]}, fortress="2")
        assert "2" not in targets(roll(state.clone(), 2, 6, 3), "conquer")
        play(roll(state, 2, 6, 4), "conquer; at 2; disc explorer; die 6; die 4; die 2")
        assert marked(state, "fortress") is None

    def test_it_adds_nothing_to_a_tile_with_no_defence(self):
        assert "2" in targets(
            roll(position({}, {"on": "2 explorer"}, fortress="2"), 2, 1, 1), "conquer"
        )

    def test_it_comes_off_with_the_card(self):
        theirs = {"on": "4 camp, 5 explorer", "cards": ["flying fortress"]}
        state = roll(position({}, theirs, fortress="5"), 4, 6, 1)
        assert (
            marked(play(state, "loot; at 4; card flying fortress; die 6; die 4"), "fortress")
            is None
        )

    def test_it_comes_off_when_the_disc_on_its_tile_moves(self):
        state = position({"cards": ["flying fortress"], "on": "2 explorer"}, fortress="2")
        play(roll(state, 5, 6, 6), "conquer; at 5; from 2; die 5")
        assert marked(state, "fortress") is None

    def test_and_when_the_unit_on_its_tile_is_stolen(self):
        theirs = {"on": "4 camp, 5 juggernaut", "cards": ["flying fortress", "juggernaut"]}
        state = roll(position({}, theirs, fortress="5"), 4, 6, 1)
        play(state, "loot; at 4; card juggernaut; die 6; die 4")
        assert (on(state, "5"), marked(state, "fortress")) == ((0, "juggernaut", 0), None)

    def test_a_transports_destination_keeps_it_but_loses_the_field(self):
        state = position({"on": "3 zeppelin"}, fortress="3", field="3")
        play(state, "transport; at 3; disc explorer")
        assert (marked(state, "fortress"), marked(state, "field")) == ("3", None)


class TestForceField:
    def test_no_conquest_or_looting_there(self):
        state = roll(position({}, {"on": "4 camp", "crystals": 1}, field="4"), 4, 6, 6)
        assert "4" not in targets(state, "conquer") | targets(state, "loot")

    def test_it_is_placed_once_and_lost_when_that_disc_leaves(self):
        state = play(roll(position({"cards": ["force field"]}), 2, 1, 1), "field; at 1")
        assert marked(play(state, "conquer; at 2; from 1; die 2"), "field") is None
        assert "field" not in offered(roll(skip_turns(state, 3), 1, 1, 1))

    def test_each_new_owner_may_place_it_once(self):
        state = position({"cards": ["force field"], "on": "4 camp, 3 explorer"})
        play(roll(state, 1, 1, 1), "field; at 3; end")
        play(roll(state, 4, 6, 1), "loot; at 4; card force field; die 6; die 4")
        assert (marked(state, "field"), targets(state, "field")) == (None, {"6"})


def test_battle_exoskeleton_turns_one_other_die_into_a_five():
    state = play(roll(position({"cards": ["battle exoskeleton"]}), 1, 5, 6), "exoskeleton")
    assert offered(state) == {"die 1", "die 6"}
    assert "exoskeleton" not in offered(play(state, "die 1"))
    assert "Unused dice: 6 5 5." in str(state)


def test_psychic_probe_turns_one_enemy_defence_die_above_one_into_a_one():
    mine, theirs = (
        {"cards": ["psychic probe"], "on": "1 camp:4"},
        {"on": "2 explorer:5, 3 explorer:1, 4 drilling:2"},
    )
    state = roll(position(mine, theirs), 1, 1)
    assert targets(state, "probe") == {"2", "4"}
    assert "probe" not in offered(play(state, "probe; at 2"))
    assert on(state, "2") == (1, "explorer", 1)


def test_psychic_probe_leaves_a_natural_defence_as_it_is():
    mine = {"cards": ["psychic probe"], "cubes": 1}
    state = roll(position(mine, {"on": "2 camp:6"}, {"on": "3 camp"}), 2, 5, 5)
    assert targets(state, "probe") == {"2"}
    assert "2" not in targets(play(state, "probe; at 2"), "conquer")
    assert "2" in targets(play(state, "raise; die 5"), "conquer")


class TestDeathRay:
    def fire(self, tile, theirs=(), **keywords):
        state = position({"cards": ["death ray"], "on": "4 camp"}, dict(theirs), **keywords)
        return play(roll(state, 1, 1, 2), f"ray; at {tile}")

    def test_the_tile_and_its_disc_are_gone_whatever_guards_them(self):
        theirs = {"on": "2 helicopter:6, 3 patrol"}
        state = self.fire("2", theirs, field="2", troops=[PLAIN_TROOPS, NEW_TROOPS])
        assert (state.player, on(state, "2"), marked(state, "field")) == (0, None, None)
        assert discs(state, "graveyard", 1) == discs(state, "reserve", 1) == []
        assert "2" not in targets(state, "conquer")

    def test_it_may_hit_its_owners_own_tile(self):
        state = self.fire("4")
        assert (on(state, "4"), discs(state, "reserve")) == (None, ["camp"])

    def test_a_camp_goes_to_the_reserve_and_a_relic_is_lost(self):
        state = self.fire("1-1", {"on": "1-1 camp"})
        assert discs(state, "reserve", 1) == ["camp"]
        assert str(state).count("relic\n") == 3

    def test_the_demon_and_the_priest_go_home_or_leave_if_home_is_gone(self):
        state = self.fire("2", demon="2", priest="2")
        assert (marked(state, "demon"), marked(state, "priest")) == ("new 9", "new 10")
        assert (marked(self.fire("new 9"), "demon"), marked(self.fire("new 10"), "priest")) == (
            None,
            None,
        )

    def test_once_a_game_whoever_owns_it_though_it_still_counts(self):
        state = play(self.fire("2"), "end")
        play(roll(state, 4, 6, 1), "loot; at 4; card death ray; die 6; die 4")
        assert ("ray" in offered(state), state.scores[1]) == (False, 35)

    def test_a_card_whose_disc_was_destroyed_can_be_stolen_but_not_improved(self):
        theirs = {"on": "2 juggernaut, 3 camp", "cards": ["juggernaut"], "crystals": 1}
        state = play(self.fire("2", theirs), "end")
        assert ("improve" in offered(state), state.scores[1]) == (False, 20)
        play(roll(skip_turns(state, 2), 3, 6, 1), "loot; at 3; card juggernaut; die 6; die 3")
        assert discs(state, "reserve") == []


class TestUnits:
    @pytest.mark.parametrize("unit", ["juggernaut", "android explorer", "mechanical miner"])
    def test_each_comes_to_the_reserve(self, unit):
        state = play(
            roll(position({"cubes": 3}), 1, 1, 1), "build; card recovery workshop", f"draw {unit}"
        )
        state = skip_turns(state, 3)
        pos_of(state).cubes[0] = 6
        play(roll(state, 1, 1, 1), f"build; card {unit}")
        assert discs(state, "reserve") == [unit]

    def test_the_juggernaut_is_a_zeppelin(self):
        state = position({"cards": ["juggernaut"], "on": "2 juggernaut"})
        assert targets(state, "transport") == {"2"}
        assert after(roll(state, 6, 6, 1), "conquer; at 12") == {"from 2"}

    def test_the_android_explorer_is_an_explorer(self):
        state = roll(position({"cards": ["android explorer"], "on": "7 camp"}), 1, 1, 1)
        assert (
            goods(play(state, "conquer; at 1-1; disc android explorer; die 1; die 1"), "relics")
            == 1
        )

    def test_the_mechanical_miner_is_a_drilling(self):
        state = position({"cards": ["mechanical miner"], "on": "9 mechanical miner"})
        assert goods(skip_turns(state, 1), "crystals") == 1
