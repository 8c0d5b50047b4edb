"""Secrets reach no other seat, a seat keeps what it has seen, and samples fit exactly that."""

import itertools

import numpy as np
import pytest

import meeplezoo as mz
from meeplezoo.envs.games.wiraqocha import deck
from meeplezoo.envs.games.wiraqocha.parts import CARD_NAMES, ROUTE_NAMES
from meeplezoo.envs.testing.positions import appearance, check_position

from helpers import offered, play, pos_of, random_states
from valley import NEW_TROOPS, PLAIN_TROOPS, discs, position, roll, set_up, skip_turns

SEE = "oracle; draw juggernaut; draw death ray; draw psychic probe"


def all_that_reaches(state, seat):
    view, env = state.view(seat), mz.aec_env(state.game, reward="score")
    env.reset(seed=0, options={"state": state})
    reaches = [appearance(view), repr(env.infos[f"player_{seat}"]), str(view.sample_state(1))]
    if state.player == seat:
        reaches += [mz.load_agent("heuristic", state.game, seed).act(view) for seed in range(5)]
    return reaches


def samples(state, seat, count=300):
    view = state.view(seat)
    return [view.sample_state(seed, manual_chance=True) for seed in range(count)]


class TestTroops:
    def test_the_choice_shows_nowhere(self):
        plain, new = (set_up([PLAIN_TROOPS, troops]) for troops in (PLAIN_TROOPS, NEW_TROOPS))
        assert all_that_reaches(plain, 0) == all_that_reaches(new, 0)
        assert plain.view(0).history() == new.view(0).history()
        assert plain.view(1).history() != new.view(1).history()

    def test_a_disc_stays_unseen_until_it_lands_and_for_good_if_a_patrol_stops_it(self):
        def attack(disc):
            state = position({}, {"on": "2 colonist, 3 patrol"}, troops=[PLAIN_TROOPS, NEW_TROOPS])
            return play(roll(state, 2, 5, 5), f"conquer; at 2; disc {disc}; die 2")

        first, second = attack("explorer"), attack("zeppelin")
        assert all_that_reaches(first, 1) == all_that_reaches(second, 1)
        stopped = [play(state.clone(), "patrol 3") for state in (first, second)]
        assert all_that_reaches(stopped[0], 1) == all_that_reaches(stopped[1], 1)
        assert "player_0's explorer" in play(first, "pass").view(1).text()

    def test_the_history_shows_the_side_only_as_it_lands(self):
        state = play(roll(set_up([NEW_TROOPS]), 1, 2, 2), "conquer; at 1; disc colony; die 1")
        assert [name for _, name in state.view(1).history()[-2:]] == [
            "disc ?",
            "die 1 (shows colony)",
        ]

    def test_samples_are_all_the_armies_that_hold_what_was_shown(self):
        state = position({}, {"on": "2 zeppelin, 3 explorer, 4 explorer"})
        drawn = {tuple(discs(sample, "unseen", 1)) for sample in samples(state, 0)}
        rest = [("zeppelin", "helicopter"), ("patrol", "zeppelin"), ("zeppelin", "zeppelin")]
        expected = set()
        for pair, *others in itertools.product(
            rest, ("drilling", "colonist"), ("drilling", "helicopter")
        ):
            army = [*pair, *others]
            army.remove("zeppelin")
            expected.add(tuple(sorted(army)))
        assert {tuple(sorted(army)) for army in drawn} == expected

    def test_aiming_at_a_mountain_tells_everyone_of_an_unseen_flyer(self):
        state = play(roll(position({"on": "5 explorer"}), 6, 5, 1), "conquer; at 11")
        for sample in samples(state, 1):
            assert offered(sample) & {"disc zeppelin", "disc helicopter"}
        sent = {pos_of(sample).sent for sample in samples(play(state, "disc zeppelin"), 1)}
        assert sent == {2, 7}  # a zeppelin or a helicopter


def face_down(state):
    """The deck's top cards that somebody has seen, and then the reserved ones, by seat."""
    cards = (deck.card_at(pos_of(state).order, place) for place in range(deck.PLACES))
    return tuple(CARD_NAMES[card] for card in cards if card >= 0)


class TestOracle:
    def test_neither_what_it_showed_nor_the_choice_reaches_another(self):
        looks = (
            f"{SEE}; card death ray",
            "oracle; draw force field; draw juggernaut; draw death ray; card force field",
        )
        first, second = (
            skip_turns(play(position({"on": "new 8 camp"}), look), 1) for look in looks
        )
        assert all_that_reaches(first, 1) == all_that_reaches(second, 1)
        assert len({face_down(sample) for sample in samples(first, 1, 4000)}) == 9 * 8 * 7

    def test_only_its_holders_history_has_the_cards(self):
        state = play(roll(set_up(), 4, 4, 1), "conquer; at new 8; disc camp; die 4; die 4")
        play(skip_turns(state, 3), SEE, "card death ray")
        told = [[name for _, name in state.view(seat).history()[-5:]] for seat in (0, 1)]
        assert told[0] == [*SEE.split("; "), "card death ray"]
        assert told[1] == ["oracle", "draw ?", "draw ?", "draw ?", "card ?"]

    @pytest.fixture
    def both_looked(self):
        """player_0 saw three cards and took one; player_1 then took the Oracle, and one card."""
        state = play(position({"on": "new 8 explorer", "cubes": 9}), SEE, "card death ray")
        play(roll(skip_turns(state, 1), 4, 4, 1), "conquer; at new 8; from 6; die 4; die 4")
        play(skip_turns(state, 3), "oracle; draw juggernaut; draw psychic probe; draw force field")
        return play(state, "card psychic probe")

    def test_a_seat_knows_exactly_what_follows_from_its_own_look(self, both_looked):
        unseen = set(CARD_NAMES[3:]) - {"juggernaut", "death ray", "psychic probe"}
        expected = set()
        for third in unseen:
            for taken in (top := ["juggernaut", "psychic probe", third]):
                expected.add((*(card for card in top if card != taken), "death ray", taken))
        assert {face_down(sample) for sample in samples(both_looked, 0)} == expected
        assert (
            "Card 1 of the deck: juggernaut (4+0) or psychic probe (4+0)"
            in both_looked.view(0).text()
        )

    def test_and_learns_more_as_cards_come_up(self, both_looked):
        pos_of(both_looked).cubes[1] = 9
        play(roll(both_looked, 1, 1, 1), "build; card recovery workshop; draw juggernaut")
        assert all("psychic probe" in face_down(sample) for sample in samples(both_looked, 0, 50))
        pos_of(skip_turns(both_looked, 3)).cubes[1] = 9
        play(roll(both_looked, 1, 1, 1), "build; card android factory; draw force field")
        assert "Reserved by player_1: psychic probe (4+0)\n" in both_looked.view(0).text()

    def test_a_search_may_leave_anything_past_the_guesses(self, both_looked):
        generator, state = np.random.default_rng(0), skip_turns(both_looked, 3)
        before = pos_of(state).guess_count.max()
        for move in ("oracle", "draw juggernaut", "draw force field", "draw flying fortress"):
            check_position(play(state, move), generator)
        check_position(play(state, "card force field"), generator)
        assert pos_of(state).guess_count.max() > before > 1

    def test_the_truth_is_always_among_every_seats_guesses(self):
        generator, most = np.random.default_rng(0), 0
        state = position({"on": "new 8 explorer"}, players=4)
        pos, config = pos_of(state), state.game.config
        for _ in range(18):
            pos.mover = generator.integers(4)
            while not deck.peek(pos, deck.possible_at(pos, int(pos.peeked)).bit_length() - 1):
                pass
            deck.reserve(pos, config, deck.card_at(pos.order, generator.integers(3)))
            for seat in range(4):
                guesses = pos.guesses[seat, : pos.guess_count[seat]]
                assert any(
                    all(deck.card_at(g, n) in (-1, deck.card_at(pos.order, n)) for n in range(7))
                    for g in guesses
                )
                most = max(most, len(guesses))
        assert 20 < most <= 720


class TestObjectives:
    def test_they_show_nowhere_and_samples_deal_all_that_are_left(self):
        first, second = (
            position({"pact": (1, "ruins")}, {"pact": (6, one)}) for one in ("villages", "somnium")
        )
        assert all_that_reaches(first, 0) == all_that_reaches(second, 0)
        drawn = {ROUTE_NAMES[pos_of(sample).objective[1]] for sample in samples(first, 0, 40)}
        assert drawn == {"villages", "somnium", "judgment"}

    def test_the_draw_is_hidden_in_the_history(self):
        state = play(position({}, {"on": "5 explorer"}, {"on": "4 explorer"}), "sign")
        hide = state.game.definition.secrets.seen_as
        seen = [hide(pos_of(state), state.game.config, seat, "objective ruins") for seat in (0, 1)]
        assert seen == ["objective ruins", "objective ?"]

    def test_one_that_is_met_without_a_win_is_ruled_out(self):
        held = "1-1 zeppelin, 2-2 drilling, 3-3 drilling, 4-4 zeppelin"
        state = position({"on": held, "pact": (6, "somnium")})
        drawn = {ROUTE_NAMES[pos_of(sample).objective[0]] for sample in samples(state, 1, 40)}
        assert drawn == {"villages", "somnium", "judgment"}


def test_wealth_behind_a_screen_shows_nowhere_though_samples_keep_it():
    poor, rich = (
        roll(position({}, {"on": "4 camp", "crystals": n, "relics": n}, screens=True), 4, 6, 1)
        for n in (0, 3)
    )
    for moves in ((), ("loot; at 4",)):
        first, second = (all_that_reaches(play(state.clone(), *moves), 0) for state in (poor, rich))
        assert first[:2] + first[3:] == second[:2] + second[3:]
    assert pos_of(rich.view(0).sample_state(0)).crystals[1] == 3


def test_any_sample_can_be_played_on_from_any_point_of_random_play():
    game = mz.load_game("wiraqocha", players=4, max_turns=150)
    drawn = [
        state.view(number % 4).sample_state(number)
        for number, state in enumerate(random_states(game, games=2))
        if not state.is_over
    ]
    batch = game.batch(drawn)
    for _ in range(30):
        masks = batch.action_mask
        assert (masks.any(axis=1) != batch.is_over).all()
        batch.apply((np.random.default_rng(0).random(masks.shape) * masks).argmax(axis=1))
