"""What a `GameBatch` offers a search: `put`, `apply(rows=)`, `sample`, `keys` and `games()`."""

import pickle

import numpy as np
import pytest

import meeplezoo as mz
from meeplezoo.envs.testing.positions import whole_truth

import toys  # noqa: F401
from catalogue import SHOWCASES
from helpers import play, play_randomly

each_game = pytest.mark.parametrize("name", SHOWCASES)


def midgames(name, count=6, moves=40):
    game = mz.load_game(name, **SHOWCASES[name])
    return game.batch(play_randomly(game.new_state(n), n, moves + 7 * n) for n in range(count))


def states_of(games):
    return [games.state(row) for row in range(len(games))]


def pasts(games):
    return [(whole_truth(state), state.view(0).history()) for state in states_of(games)]


def played_on(games, moves):
    for _ in range(moves):
        chance = games.player == mz.CHANCE
        games.apply(np.where(chance, games.chance().argmax(1), games.action_mask.argmax(1)))
    return games


class TestPut:
    @each_game
    def test_the_rows_become_the_others_with_their_pasts_and_futures(self, name):
        games, others = midgames(name), played_on(midgames(name, 2, moves=3).sample(seed=0), 30)
        expected = states_of(games)
        expected[4], expected[1] = states_of(others)
        games.put([4, -5], others)
        played_on(others, 1)  # which must not reach the copies
        assert pasts(played_on(games, 30)) == pasts(played_on(games.game.batch(expected), 30))

    def test_a_batch_can_be_put_into_itself(self):
        games = midgames("hununga", 3)
        before = pasts(games)
        games.put([2, 0, 1], games)
        assert pasts(games) == [before[1], before[2], before[0]]

    @pytest.mark.parametrize(
        ("rows", "cause"),
        [
            ([0], r"rows must have shape \(2,\)"),
            ([0, 3], "the index of a game must be"),
            ([2, -1], "rows names game 2 more than once"),
            ([0.0, 1.0], "must be whole numbers"),
            ([True, False], "must be whole numbers"),
        ],
    )
    def test_bad_rows_change_nothing(self, rows, cause):
        games = midgames("hununga", 3)
        before = pasts(games)
        with pytest.raises(ValueError, match=cause):
            games.put(rows, midgames("hununga", 2, moves=1))
        assert pasts(games) == before

    def test_only_a_batch_of_the_same_game_and_options_fits(self, hununga):
        games, shorter = midgames("hununga", 1), mz.load_game("hununga", max_turns=5)
        with pytest.raises(ValueError, match="the other games belong to .*max_turns=5"):
            games.put([0], shorter.batch([shorter.new_state(0)]))
        with pytest.raises(ValueError, match="expected a GameBatch"):
            games.put([0], [hununga.new_state(0)])


class TestApplyToRows:
    def test_only_those_games_move(self):
        games = midgames("hununga", 4, moves=2)
        states, actions = states_of(games), games.action_mask.argmax(axis=1)
        games.apply(actions[[3, 1]], rows=[3, 1])
        games.apply([], rows=[])
        for row in (1, 3):
            states[row].apply(actions[row])
        assert pasts(games) == pasts(games.game.batch(states))

    def test_one_bad_argument_stops_them_all(self):
        games = midgames("hununga", 4, moves=2)
        before, actions = pasts(games), games.action_mask.argmax(axis=1)
        with pytest.raises(mz.IllegalActionError, match="game 3 of the batch"):
            games.apply([actions[1], -1], rows=[1, 3])
        with pytest.raises(ValueError, match="names game 1 more than once"):
            games.apply(actions[[1, 1]], rows=[1, 1])
        with pytest.raises(ValueError, match=r"actions must have shape \(2,\)"):
            games.apply(actions, rows=[0, 1])
        assert pasts(games) == before


class TestSample:
    @each_game
    def test_each_seat_sees_what_it_saw(self, name):
        games = midgames(name)
        seats = np.arange(len(games)) % games.game.players
        samples = games.sample(seats, seed=1)
        assert (samples.observe(seats) == games.observe(seats)).all()
        for seat, sample, state in zip(seats, states_of(samples), states_of(games), strict=True):
            assert sample.view(seat).history() == state.view(seat).history()

    @each_game
    def test_it_owes_nothing_to_the_true_secrets_or_dice(self, name):
        games = midgames(name, moves=150)
        twins = games.game.batch(one.view(1).sample_state(seed=5) for one in states_of(games))
        ours, theirs = (played_on(batch.sample(1, seed=2), 20) for batch in (games, twins))
        assert ours.keys().tolist() == theirs.keys().tolist()
        for one, other in zip(states_of(ours), states_of(theirs), strict=True):
            assert whole_truth(one) == whole_truth(other)
            assert one.view(0).history() == other.view(0).history()

    def test_each_row_draws_its_own_secrets_which_no_history_gives_away(self):
        state = play(mz.load_game("bluff").new_state(manual_chance=True), "deal 1; deal 3")
        samples = state.game.batch([state]).take([0] * 400).sample(seed=0)
        cards = samples.observe(seat=1)[:, :5].argmax(axis=1)
        assert np.bincount(cards)[1:] == pytest.approx([100] * 4, abs=35)
        assert len(set(samples.keys())) == 4
        assert [move.name for move in samples.state(0).view(1).history()] == ["deal ?"] * 2

    def test_each_row_draws_its_own_dice_unless_they_are_left_to_the_caller(self):
        copies = midgames("hununga", 1, moves=2).take([0] * 8)
        assert len(set(played_on(copies.sample(seed=0), 12).keys())) == 8
        manual = copies.sample(seed=0, manual_chance=True)
        while (manual.player >= 0).all():
            played_on(manual, 1)
        assert manual.player.tolist() == [mz.CHANCE] * 8

    @each_game
    def test_samples_of_samples_survive_a_pickle(self, name):
        games = midgames(name, 3)
        for seed in range(3):
            games = played_on(games.sample(seed=seed, manual_chance=seed == 1), 5)
        restored = pickle.loads(pickle.dumps(games))
        assert pasts(played_on(restored, 20)) == pasts(played_on(games, 20))

    def test_bad_arguments(self):
        games = midgames("hununga", 2)
        with pytest.raises(ValueError, match="seat must be a whole number from 0 to 1"):
            games.sample([0, 2])
        with pytest.raises(ValueError, match="seed must be"):
            games.sample(seed=-1)
        assert len(games.take([]).sample()) == len(games.take([]).keys()) == 0


def children(games, most, generator):
    """Some of the positions that one more move or roll can lead to."""
    width = max(games.game.num_actions, games.game.num_outcomes)
    possible = np.zeros((len(games), width), bool)
    for part in (games.action_mask, games.chance()):
        possible[:, : part.shape[1]] |= part > 0
    rows, moves = generator.permutation(np.argwhere(possible))[:most].T
    games = games.take(rows)
    games.apply(moves)
    return games


def appearances(games):
    """All that any seat can observe of each game."""
    seen = [games.observe(seat) for seat in range(games.game.players)]
    rows = np.hstack([*seen, games.action_mask, games.chance(), games.player[:, None]])
    return [row.tobytes() for row in rows]


class TestKeys:
    @each_game
    def test_positions_have_the_same_key_exactly_when_they_look_the_same(self, name):
        generator, transpositions = np.random.default_rng(0), 0
        roots = midgames(name, 12, moves=10)
        for row in range(len(roots)):
            games = roots.take([row], manual_chance=True)
            for _ in range(6):
                games = children(games, 600, generator)
                keys, looks = games.keys().tolist(), appearances(games)
                assert len(set(keys)) == len(set(looks)) == len(set(zip(keys, looks, strict=True)))
                transpositions += len(keys) - len(set(keys))
        assert transpositions

    def test_the_order_of_two_moves_does_not_matter(self, hununga):
        orders = ["use 2 d2; to d4; use 1 c2; to c3", "use 1 c2; to c3; use 2 d2; to d4"]
        orders.append("use 2 c2; to c4; use 1 d2; to d3")
        openings = (play(hununga.new_state(manual_chance=True), "roll 2; roll 1") for _ in orders)
        first, second, other = hununga.batch(map(play, openings, orders)).keys()
        assert first == second != other

    def test_future_dice_do_not_count(self):
        games = midgames("viginti")
        assert games.keys().dtype == np.uint64
        assert games.keys().tolist() == games.take(range(len(games)), seed=9).keys().tolist()


@pytest.mark.parametrize("device", [None, "cpu"])
def test_a_batch_env_gives_copies_of_its_games(device):
    if device:
        pytest.importorskip("torch")
    env = mz.batch_env("hununga", 5, seed=0, max_turns=4, device=device)
    with pytest.raises(mz.ResetNeededError):
        env.games()
    env.reset()
    for _ in range(23):
        env.step(env.sample_actions())
    games, states = env.games(), [env.state(row) for row in range(5)]
    assert pasts(played_on(games, 9)) == pasts(played_on(env.game.batch(states), 9))
    assert [env.state(row).record() for row in range(5)] == [one.record() for one in states]
