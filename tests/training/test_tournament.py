from collections import Counter

import numpy as np
import pytest

import meeplezoo as mz
from meeplezoo.training import ratings
from meeplezoo.training.schedule import round_robin

import toys  # noqa: F401


class Caller:
    """Calls its card in Bluff rightly, or wrongly."""

    def __init__(self, right):
        self.right, self.resets = right, 0

    def reset(self, seed):
        self.resets += 1

    def act(self, view):
        return int(view.observation()[3:5].any() == self.right)


@pytest.mark.parametrize("seats", [2, 3, 4, 5])
@pytest.mark.parametrize("entrants", [2, 3, 4, 6])
def test_every_entrant_gets_every_seat_equally_often_and_a_rotation_shares_a_seed(seats, entrants):
    fixtures = round_robin(entrants, seats, 301, seed=0)
    assert 301 <= len(fixtures) < 301 + seats
    by_seat = [Counter(fixture.seating[seat] for fixture in fixtures) for seat in range(seats)]
    assert all(counts == by_seat[0] for counts in by_seat)
    assert len(by_seat[0]) == entrants
    assert max(by_seat[0].values()) <= 1.1 * min(by_seat[0].values())
    assert set(Counter(fixture.seed for fixture in fixtures).values()) == {seats}


def test_the_same_seed_gives_the_same_games():
    first, again, other = (
        mz.tournament("hununga", ["random", "heuristic"], games=9, seed=seed) for seed in (1, 1, 2)
    )
    assert len(first.games) == 10
    assert (first.games, first.ratings) == (again.games, again.ratings)
    assert first.games != other.games


def test_rows_and_ranking_at_a_table_of_three():
    good, bad = Caller(True), Caller(False)
    entrants = {"bad": bad, "coin": "random", "good": good}
    result = mz.tournament("bluff", entrants, games=150, players=3)
    assert [row["name"] for row in result.ratings] == ["good", "coin", "bad"]
    assert all(row["low"] < row["rating"] < row["high"] for row in result.ratings)
    assert sum(row["win_share"] for row in result.ratings) == pytest.approx(1)
    for row in result.games:
        returns = {row[f"player_{seat}"]: row[f"return_{seat}"] for seat in range(3)}
        assert returns["good"] > 0 > returns["bad"]
        assert (row["decisions"], row["truncated"]) == (3, False)
    assert good.resets == 150  # an agent that cannot take batches gets one game at a time


def test_an_agent_with_act_batch_gets_many_views_at_once():
    sizes = []

    class Batched(Caller):
        def act_batch(self, views):
            sizes.append(len(views))
            return [self.act(view) for view in views]

    assert (
        mz.tournament("bluff", [Batched(True), "random"], games=40).ratings[0]["name"] == "Batched"
    )
    assert sizes == [20, 20]


def test_a_game_that_is_cut_off_is_nobodys_win():
    result = mz.tournament("hununga", ["random", "random"], games=4, max_turns=1)
    assert [(row["name"], row["win_share"]) for row in result.ratings] == [
        ("random", 0),
        ("random (2)", 0),
    ]
    assert "4 cut off" in str(result)


def test_names_stay_text_in_the_table():
    name = "[red]x\x1b[2J\n:smile:"
    table = str(mz.tournament("bluff", {name: "random", "b": "random"}, games=2))
    assert r"[red]x\x1b[2J\n:smile:" in table


@pytest.mark.parametrize("move", [2, -1, None, 0.5])
def test_an_entrants_illegal_move_names_it(move):
    cheat = Caller(True)
    cheat.act = lambda view: move
    with pytest.raises(mz.IllegalActionError, match="the entrant 'cheat'"):
        mz.tournament("bluff", {"cheat": cheat, "random": "random"}, games=2)


@pytest.mark.parametrize(
    ("entrants", "keywords", "cause"),
    [
        (["random"], {}, "number of entrants"),
        ("random", {}, "a list or a dict"),
        ({1: "random", 2: "random"}, {}, "name must be text"),
        (["random"] * 2, {"games": 0}, "games must be"),
        (["random"] * 4, {"games": 4}, "games must be at least 12"),
        (["random"] * 2, {"gmes": 4}, "did you mean 'games'"),
    ],
)
def test_bad_arguments(entrants, keywords, cause):
    with pytest.raises(ValueError, match=cause):
        mz.tournament("hununga", entrants, **keywords)


def simulate(strengths, seats, generator):
    """Games that one seat wins in proportion to exp(strength); a rotation shares half its luck."""
    fixtures = round_robin(len(strengths), seats, 300, seed=0)
    rotations = np.array([fixture.rotation for fixture in fixtures])
    seating = np.array([fixture.seating for fixture in fixtures])
    luck = generator.gumbel(size=seating.shape)
    shared = generator.random(len(seating)) < 0.5
    luck[shared] = generator.gumbel(size=seating.shape)[rotations[shared]]
    winners = (strengths[seating] + luck).argmax(axis=1)
    return rotations, seating, np.where(np.arange(seats) == winners[:, None], 1, -1 / (seats - 1))


@pytest.mark.parametrize("seats", [2, 4])
def test_intervals_cover_known_strengths(seats):
    strengths, generator, covered = np.array([-0.6, 0.1, 0.5]), np.random.default_rng(0), []
    for _ in range(300):
        rated = ratings.rate(3, *simulate(strengths, seats, generator))
        truths = strengths * ratings.ELO_PER_LOGIT
        covered += [one.low < truth < one.high for one, truth in zip(rated, truths, strict=True)]
    assert 0.93 <= np.mean(covered) <= 0.97


def test_three_wins_in_four_is_191_elo_and_a_clean_sweep_is_finite():
    rotations, seating = np.arange(4000), np.tile([0, 1], (4000, 1))
    returns = np.where(rotations[:, None] % 4, [1, -1], [-1, 1])
    first, second = ratings.rate(2, rotations, seating, returns)
    assert first.value - second.value == pytest.approx(400 * np.log10(3), abs=0.2)
    assert np.isfinite(ratings.rate(2, rotations, seating, np.tile([1, -1], (4000, 1)))).all()


def test_a_share_of_independent_games_gets_wilsons_interval():
    wins = np.where(np.arange(100)[:, None] < 80, [1, 0], [0, 1])
    share = ratings.win_share(0, np.arange(100), np.tile([0, 1], (100, 1)), wins)
    assert share == pytest.approx((0.8, 0.7112, 0.8666), abs=1e-4)


def test_one_even_rotation_leaves_a_wide_interval():
    rating, _ = ratings.rate(
        2, np.zeros(2, int), np.array([[0, 1], [1, 0]]), np.array([[1, -1]] * 2)
    )
    assert rating.high > 150
