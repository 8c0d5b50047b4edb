import numpy as np
import pytest

from meeplezoo.agents.search.simulation import stratified_pick

WORDS = np.random.default_rng(0).integers(2**63, size=600).astype(np.uint64)


def picks(weights, word, count):
    return [stratified_pick(np.array(weights), word, number) for number in range(count)]


@pytest.mark.parametrize("count", [8, 16, 64])
def test_a_power_of_two_of_simulations_meets_the_odds_exactly(count):
    for word in WORDS[:20]:
        counts = np.bincount(picks([1, 0, 4, 3], word, count), minlength=4)
        assert (counts * 8 / count).tolist() == [1, 0, 4, 3]


def test_any_number_of_them_comes_close():
    for word in WORDS[:20]:  # independent dice would have a standard deviation of 5
        assert np.bincount(picks([1] * 6, word, 180)) == pytest.approx([30] * 6, abs=3)


def test_each_simulation_has_a_fair_die():
    rolls = np.array([picks([1] * 6, word, 5) for word in WORDS])
    for of_one in rolls.T:
        assert np.bincount(of_one) == pytest.approx([100] * 6, abs=32)


def test_two_rolls_of_a_simulation_are_unrelated():
    for words in WORDS[:10].reshape(-1, 2):
        first, second = (np.array(picks([1] * 4, word, 1024)) for word in words)
        assert np.bincount(4 * first + second) == pytest.approx([64] * 16, abs=24)


def test_a_roll_without_an_outcome_is_an_error():
    with pytest.raises(ValueError, match="give no outcome a weight"):
        picks([0, 0], WORDS[0], 1)
