import copy
import json
import pickle

import numpy as np
import pytest

import meeplezoo as mz

import toys  # noqa: F401
from helpers import play, play_randomly


def test_the_seed_decides_the_dice(hununga):
    records = [play_randomly(hununga.new_state(seed=seed)).record() for seed in (3, np.int8(3), 4)]
    assert records[0] == records[1] != records[2]


def test_huge_seeds_are_told_apart(hununga):
    games = {str(play_randomly(hununga.new_state(seed=seed))) for seed in (0, 2**64, 2**128)}
    assert len(games) == 3


@pytest.mark.parametrize("seed", [-1, 1.5, "7", True])
def test_bad_seeds(hununga, seed):
    with pytest.raises(ValueError, match="seed must be a whole number"):
        hununga.new_state(seed=seed)


def test_automatic_dice_are_fair_and_independent_of_each_other(hununga):
    counts = np.zeros((6, 6))
    for seed in range(2000):
        first, second = (int(name[-1]) - 1 for name in hununga.new_state(seed).record()["moves"])
        counts[first, second] += 1
    assert np.square(counts - counts.mean()).sum() / counts.mean() < 66.6  # chi-square, p = 0.001


def test_a_clone_has_the_same_future_until_it_is_reseeded(hununga):
    state = play_randomly(hununga.new_state(seed=1), moves=9)
    before = state.record()
    same, other = play_randomly(state.clone()), play_randomly(state.clone(seed=2))
    assert state.record() == before
    assert same.record() == play_randomly(state).record() != other.record()


def test_dice_may_change_hands_and_the_record_keeps_up(hununga):
    state = play_randomly(hununga.new_state(seed=1), moves=9).clone(manual_chance=True)
    while state.player != mz.CHANCE:
        state.apply(state.legal_actions()[0])
    state = play(state, "roll 3").clone(seed=5).clone(seed=6)
    assert state.player != mz.CHANCE
    play_randomly(state)
    assert (
        str(hununga.replay(state.record())) == str(pickle.loads(pickle.dumps(state))) == str(state)
    )


def test_manual_dice_can_be_set_rolling_without_a_seed(hununga):
    assert hununga.new_state(manual_chance=True).clone(manual_chance=False).player == 0


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy])
def test_copies_are_independent(hununga, duplicate):
    state = hununga.new_state(seed=1)
    assert play_randomly(duplicate(state)).is_over
    assert len(state.record()["moves"]) == 2


@pytest.mark.parametrize("action", [328, -1, 329, 2**70, 10.0, None, True, [10], "to z9", b"x"])
def test_an_illegal_action_is_named_with_legal_ones_and_changes_nothing(hununga, action):
    state = play(hununga.new_state(manual_chance=True), "roll 1; roll 2")
    before = str(state), state.record()
    with pytest.raises(mz.IllegalActionError, match=r"illegal action .+ legal: \d+ \('use "):
        state.apply(action)
    assert (str(state), state.record()) == before


def test_the_error_gives_the_illegal_actions_name(hununga):
    with pytest.raises(ValueError, match=r"328 \('pass'\) for player_0"):
        hununga.new_state(seed=0).apply(328)


def test_an_action_is_no_outcome(hununga):
    with pytest.raises(mz.IllegalActionError, match=r"6 \(outside 0 to 5\) at this chance node"):
        hununga.new_state(manual_chance=True).apply(6)


def test_nothing_is_played_after_the_end(hununga):
    state = play_randomly(hununga.new_state(seed=0))
    assert (state.player, state.legal_actions(), state.chance_outcomes()) == (mz.GAME_OVER, [], [])
    with pytest.raises(mz.IllegalActionError, match="the game is over"):
        state.apply(0)


def test_names_ignore_case_and_spacing_and_a_wrong_one_gets_the_nearest(hununga):
    state = play(hununga.new_state(manual_chance=True), "roll 1; roll 2")
    assert state.action_name(state.parse_action("  USE 2  F2 ")) == "use 2 f2"
    with pytest.raises(mz.IllegalActionError, match=r"legal: \d+ \('use 2 f2'\)"):
        state.parse_action("us 2 f2")


@pytest.mark.parametrize(
    ("calls", "returns"),
    [
        ("high; low; low; low", [1, -1 / 3, -1 / 3, -1 / 3]),
        ("high; high; low; low", [1 / 3, 1 / 3, -1 / 3, -1 / 3]),
        ("high; high; high; high", [0, 0, 0, 0]),
        ("low; low; low; low", [0, 0, 0, 0]),
    ],
)
def test_winners_share_what_the_others_lose(calls, returns):
    state = mz.load_game("bluff", players=4).new_state(manual_chance=True)
    assert play(state, *["deal 4"] * 4, calls).returns == pytest.approx(returns)


def test_a_forfeit_costs_one_which_the_others_share_and_it_replays():
    game = mz.load_game("bluff", players=3)
    state = play(game.new_state(seed=0), "high")
    state.forfeit()
    assert state.returns.tolist() == game.replay(state.record()).returns.tolist() == [0.5, -1, 0.5]
    assert "player_1 forfeited" in str(state)


class TestRecords:
    @pytest.fixture
    def record(self, hununga):
        return json.loads(json.dumps(play_randomly(hununga.new_state(seed=2)).record()))

    def test_the_heading(self, hununga, record):
        assert {key: record[key] for key in record if key != "moves"} == {
            "format": 1,
            "game": "hununga",
            "version": 0,
            "options": hununga.options,
        }

    def test_upto_stops_exactly_there(self, hununga, record):
        for upto in (0, 1, 2, 40):
            assert hununga.replay(record, upto=upto).record()["moves"] == record["moves"][:upto]
        with pytest.raises(ValueError, match="upto must be"):
            hununga.replay(record, upto=len(record["moves"]) + 1)

    @pytest.mark.parametrize(
        ("damage", "cause"),
        [
            ({"game": "viginti"}, "is for 'viginti-v0', not 'hununga-v0'"),
            ({"version": 1}, "is for 'hununga-v1'"),
            ({"version": "0"}, "its 'version' is '0'"),
            ({"format": 2}, "has format 2"),
            ({"options": {"max_turns": 5}}, "has max_turns=5, and this game max_turns=1000"),
            ({"options": {"colour": 5}}, "the option 'colour'"),
            ({"moves": "roll 1"}, "'moves' must be a list"),
            ({"moves": ["roll 1", "roll 7"]}, "fails at move 2: illegal action 'roll 7'"),
            ({"moves": ["roll 1", 3]}, "fails at move 2"),
            ({"moves": [["roll 1"]]}, "fails at move 1"),
            ({"moves": ["forfeit"]}, "fails at move 1"),
        ],
    )
    def test_damage_is_named(self, hununga, record, damage, cause):
        with pytest.raises(ValueError, match=cause):
            hununga.replay(record | damage)

    def test_a_move_after_the_end(self, hununga, record):
        with pytest.raises(ValueError, match="the game is over"):
            hununga.replay(record | {"moves": [*record["moves"], "pass"]})

    @pytest.mark.parametrize("record", [None, [], "{}", {}])
    def test_what_is_no_record_at_all(self, hununga, record):
        with pytest.raises(ValueError, match="the record is damaged"):
            hununga.replay(record)


class TestViews:
    def test_a_view_is_a_snapshot(self, hununga):
        state = hununga.new_state(seed=0)
        view = state.view()
        before = view.text(), view.history(), view.legal_actions()
        view.action_mask[:] = 1
        play_randomly(state)
        assert (view.text(), view.history(), view.legal_actions()) == before

    def test_history_says_who_moved(self, hununga):
        state = play(hununga.new_state(manual_chance=True), "roll 1; roll 2; use 2 c2")
        expected = [(mz.CHANCE, "roll 1"), (mz.CHANCE, "roll 2"), (0, "use 2 c2")]
        assert state.view(1).history() == expected

    def test_a_waiting_seat_has_no_moves(self, hununga):
        view = hununga.new_state(seed=0).view(1)
        assert view.legal_actions() == []
        with pytest.raises(mz.IllegalActionError, match="player_1 is not to move"):
            view.parse_action("pass")

    @pytest.mark.parametrize("seat", [-1, 2, "0"])
    def test_bad_seats(self, hununga, seat):
        with pytest.raises(ValueError, match="seat must be a whole number from 0 to 1"):
            hununga.new_state(seed=0).view(seat)

    def test_a_sample_cannot_see_the_dice_to_come(self, hununga):
        first, second = (hununga.new_state(seed=0).clone(seed=seed) for seed in (1, 2))
        futures = [play_randomly(one.view().sample_state(5)).record() for one in (first, second)]
        assert futures[0] == futures[1] != play_randomly(first).record()

    def test_samples_keep_what_the_seat_knows_and_draw_all_the_rest(self):
        state = play(mz.load_game("bluff").new_state(manual_chance=True), "deal 1; deal 2")
        hands = {str(state.view(0).sample_state(seed)).splitlines()[-1][:3] for seed in range(40)}
        assert hands == {"1 1", "1 2", "1 3", "1 4"}

    def test_a_sample_tells_nobody_the_true_secrets(self):
        state = play(mz.load_game("bluff").new_state(manual_chance=True), "deal 1; deal 2")
        sample = pickle.loads(pickle.dumps(play(state.view(0).sample_state(0), "low")))
        assert [name for _, name in sample.view(0).history()] == ["deal 1", "deal ?", "low"]
        assert [name for _, name in sample.view(1).history()] == ["deal ?", "deal ?", "low"]
        with pytest.raises(ValueError, match="has no record"):
            sample.record()
