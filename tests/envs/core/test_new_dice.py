"""`GameBatch.take` with new dice, as a search that expands one position many times needs it."""

import pickle

import numpy as np
import pytest

import meeplezoo as mz


def played_on(games, moves=12):
    for _ in range(moves):
        chance = games.player == mz.CHANCE
        games.apply(np.where(chance, games.chance().argmax(1), games.action_mask.argmax(1)))
    return games


def records(games):
    return [tuple(games.state(row).record()["moves"]) for row in range(len(games))]


@pytest.fixture
def root(hununga):
    return played_on(hununga.batch([hununga.new_state(seed=0)]), 3)


def test_copies_share_one_future_unless_they_are_seeded(root):
    assert len(set(records(played_on(root.take([0] * 8))))) == 1
    futures = records(played_on(root.take([0] * 8, seed=1)))
    assert len(set(futures)) == 8
    assert futures == records(played_on(root.take([0] * 8, seed=1)))
    assert futures != records(played_on(root.take([0] * 8, seed=2)))
    past = records(root)[0]
    assert all(future[: len(past)] == past for future in futures)


def test_manual_chance_stops_at_each_roll_and_false_sets_the_dice_rolling(root):
    games = root.take([0, 0], manual_chance=True)
    while (games.player >= 0).all():
        played_on(games, 1)
    assert games.player.tolist() == [mz.CHANCE] * 2
    assert games.take([0], seed=1, manual_chance=True).player[0] == mz.CHANCE
    assert (games.take([0, 1], manual_chance=False).player >= 0).all()
    # Dice that already roll by themselves are kept, as in State.clone.
    assert records(played_on(root.take([0], manual_chance=False))) == records(played_on(root))


def test_history_and_pickles_survive_any_changes_of_dice(root, hununga):
    games = root
    for seed in range(12):
        manual = {0: True, 1: None, 2: False}[seed % 3]
        games = played_on(games.take([0, -1, 0], seed=seed, manual_chance=manual), seed % 4)
        for row in range(len(games)):
            state = games.state(row)
            assert str(hununga.replay(state.record())) == str(state)
        restored = pickle.loads(pickle.dumps(games))
        assert records(played_on(restored)) == records(played_on(games.take([0, 1, 2])))


def test_wrong_arguments_are_refused(root):
    with pytest.raises(ValueError, match="seed must be"):
        root.take([0], seed=-1)
    with pytest.raises(ValueError, match="manual_chance must be true or false"):
        root.take([0], manual_chance="yes")
    assert len(root.take([], seed=1)) == 0
