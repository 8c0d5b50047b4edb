import numpy as np
import pytest

from meeplezoo.training.tournaments.results import ratings
from meeplezoo.training.tournaments.schedule import make_schedule

STRENGTHS = np.array([-0.6, 0.1, 0.5, 0.0])


def simulate(seats, generator, games=400, challenger=None):
    """One seat wins, in proportion to exp(strength). Half the games take their rotation's luck."""
    seating, _ = make_schedule(len(STRENGTHS), seats, games, 0, challenger)
    luck = generator.gumbel(size=seating.shape)
    shared = generator.random(len(seating)) < 0.5
    luck[shared] = generator.gumbel(size=seating.shape)[np.flatnonzero(shared) // seats]
    winners = (STRENGTHS[seating] + luck).argmax(axis=1)
    return seating, np.where(np.arange(seats) == winners[:, None], 1, -1 / (seats - 1))


def duel(*rotations):
    """Two entrants; each rotation is the first's two results."""
    seating = np.tile([[0, 1], [1, 0]], (len(rotations), 1))
    firsts = np.ravel(rotations)[:, None]
    return seating, np.where(seating == 0, firsts, -firsts)


@pytest.mark.parametrize(("seats", "challenger"), [(2, None), (3, None), (4, 2), (5, None)])
def test_intervals_cover_known_strengths_and_their_differences(seats, challenger):
    generator, truths = np.random.default_rng(0), STRENGTHS * ratings.ELO_PER_LOGIT
    covered, gaps_covered = [], []
    for _ in range(500):
        fit = ratings.rate(4, *simulate(seats, generator, challenger=challenger))
        for one, other in enumerate((1, 2, 3, 0)):
            rating, gap = fit.rating(one), fit.difference(one, other)
            covered.append(rating.low < truths[one] < rating.high)
            gaps_covered.append(gap.low < truths[one] - truths[other] < gap.high)
    assert 0.93 <= np.mean(covered) <= 0.97
    assert 0.93 <= np.mean(gaps_covered) <= 0.97


def test_intervals_hold_where_one_entrant_hardly_ever_wins(monkeypatch):
    strengths = np.array([-6.5, 0, 1, 1.5])
    monkeypatch.setitem(globals(), "STRENGTHS", strengths)
    generator, truths = np.random.default_rng(0), (strengths + 1) * ratings.ELO_PER_LOGIT
    fits = [ratings.rate(4, *simulate(2, generator, 1000)) for _ in range(400)]
    assert np.mean([fit.rating(0).low < truths[0] < fit.rating(0).high for fit in fits]) >= 0.92
    gaps = [fit.difference(3, 2) for fit in fits]  # and the others' do not widen with it
    assert 0.93 <= np.mean([gap.low < truths[3] - truths[2] < gap.high for gap in gaps]) <= 0.97


def test_a_pairs_interval_covers_its_true_share():
    generator, truth = np.random.default_rng(1), 1 / (1 + np.exp(STRENGTHS[0] - STRENGTHS[1]))
    shares = [ratings.rate(4, *simulate(4, generator)).head_to_head(1, 0)[1] for _ in range(800)]
    assert 0.93 <= np.mean([share.low < truth < share.high for share in shares]) <= 0.97


def test_the_order_of_the_games_changes_nothing():
    generator = np.random.default_rng(2)
    seating, returns = simulate(3, generator, games=30_000)
    order = (3 * generator.permutation(10_000)[:, None] + [2, 0, 1]).ravel()
    fits = ratings.rate(4, seating, returns), ratings.rate(4, seating[order], returns[order])
    assert [fits[0].rating(n) for n in range(4)] == [fits[1].rating(n) for n in range(4)]


def test_three_wins_in_four_is_191_elo_and_a_clean_sweep_is_finite():
    fit = ratings.rate(2, *duel(*[(1, 1), (1, -1)] * 1000))
    assert fit.difference(0, 1).value == pytest.approx(400 * np.log10(3), abs=0.2)
    assert fit.head_to_head(0, 1)[1].value == 0.75
    for rotations in (10, 2000):
        sweep = ratings.rate(2, *duel(*[(1, 1)] * rotations)).difference(0, 1)
        assert 0 < sweep.low < sweep.value < sweep.high < 3000


def test_luck_that_a_rotation_cancels_narrows_the_interval():
    by_seat = ratings.rate(2, *duel(*[(1, -1)] * 200)).difference(0, 1)
    by_rotation = ratings.rate(2, *duel(*[(1, 1), (-1, -1)] * 100)).difference(0, 1)
    assert by_rotation.high == pytest.approx(1.96 * ratings.ELO_PER_LOGIT * 2 / 200**0.5, rel=0.01)
    assert by_seat.high < by_rotation.high / 5


def test_games_that_always_agree_count_once_for_each_rotation():
    seating, returns = duel(*[(1, 1)] * 80, *[(-1, -1)] * 20)
    share = ratings.win_shares(2, seating, returns > 0)[0]
    assert share == pytest.approx((0.8, 0.7112, 0.8666), abs=1e-4)  # Wilson's, for 80 of 100


@pytest.mark.parametrize("results", [(1, -1), (1, 1)])
def test_one_rotation_shows_nothing(results):
    assert ratings.rate(2, *duel(results)).difference(0, 1).low < -200
