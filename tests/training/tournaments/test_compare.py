"""`compare`: its verdicts, their errors by simulation, and its folder."""

import json

import numpy as np
import pytest

import meeplezoo as mz
from meeplezoo.training.reporting.shares import Interval
from meeplezoo.training.tournaments.results.adjusted import less_luck
from meeplezoo.training.tournaments.verdicts import confidence_sequence, verdict_of

import leduc  # noqa: F401 (registers the game)
import toys  # noqa: F401
from helpers import ROOT

MARGIN = 0.04


def simulated_verdict(generator, seats, lead, decisive, is_one_sample, with_luck):
    """B's share is even plus `lead`. It is looked at far more often than `compare` does."""
    rotations, unit = 6000, 1 - 1 / seats
    shape = (rotations, 1 if is_one_sample else seats)
    wins = generator.random(shape) < 1 / seats + lead / decisive
    results = (np.where(wins, 1, -1 / (seats - 1)) * (generator.random(shape) < decisive)).mean(1)
    # Luck that explains most of the result, and has rare large errors.
    errors = generator.standard_t(3, rotations) * 0.1 * decisive
    adjusted = less_luck(results, (results - lead / unit + errors) * with_luck)
    for count in np.unique(np.geomspace(1, rotations, 120).astype(int)):
        found = Interval(*np.multiply(confidence_sequence(adjusted[:count]), unit))
        if (verdict := verdict_of(found, MARGIN)) != "undecided":
            break
    return verdict, found.low <= lead <= found.high


@pytest.mark.parametrize(
    ("seats", "decisive", "is_one_sample", "with_luck"),
    [
        (2, 1, False, False),
        (2, 1, True, False),
        (2, 1, False, True),
        (2, 0.1, True, False),  # nine rotations in ten are drawn
        (5, 1, False, False),
        (5, 0.25, True, False),
        (5, 1, True, True),
    ],
)
@pytest.mark.parametrize("runs", [60, pytest.param(2000, marks=pytest.mark.soak)])
def test_each_wrong_verdict_comes_at_most_one_time_in_twenty(
    seats, decisive, is_one_sample, with_luck, runs
):
    generator = np.random.default_rng(0)
    for lead, wrong in ((0, {"stronger", "weaker"}), (MARGIN, {"equal"}), (-MARGIN, {"equal"})):
        case = (generator, seats, lead, decisive, is_one_sample, with_luck)
        verdicts, held = zip(*(simulated_verdict(*case) for _ in range(runs)), strict=True)
        errors = {one: verdicts.count(one) / runs for one in wrong}
        print(case[1:], errors, np.mean(held), verdicts.count("undecided"))
        assert max(errors.values()) <= 0.05
        assert np.mean(held) >= 0.95
        assert verdicts.count("undecided") <= runs / 10


def test_a_sweep_is_settled_in_a_few_games():
    result = mz.compare("hununga", "heuristic", "random", batch_size=2, luck=False)
    assert (result.verdict, result.games, result.share, result.high) == ("stronger", 14, 1, 1)
    assert str(result).startswith("heuristic is stronger than random: it wins 100.0% (5")
    assert mz.compare("hununga", "random", "heuristic").verdict == "weaker"


def test_an_agent_equals_itself_in_any_seat_of_five():
    result = mz.compare("bluff", "random", "random", players=5, margin=0.05)
    assert (result.verdict, result.judge, result.plain) == ("equal", None, result.share)
    assert 0.15 < result.low < 0.2 < result.high < 0.25
    assert all(list(row.values()).count("B") == 1 for row in result.tournament.games)
    assert "equal to within 5 points" in str(result)
    assert "where 20.0% is even" in str(result)


def test_the_limit_leaves_it_undecided_and_width_asks_for_more():
    result = mz.compare("bluff", "random", "random", games=100)
    assert (result.verdict, result.games) == ("undecided", 96)
    result = mz.compare("hununga", "heuristic", "random", width=0.05, luck=False)
    assert 0.04 < result.high - result.low <= 0.05


def test_stakes_are_compared_by_the_payoff():
    raises = mz.policy_agent(lambda _, masks: masks * np.arange(3), greedy=True)
    result = mz.compare("leduc", raises, "random")
    assert (result.verdict, result.share) == ("stronger", None)
    assert result.low < 1.89 < result.high  # by OpenSpiel's exact values: 1.22 and 2.57 by seat
    assert f"wins {result.payoff:+.2f} " in str(result)


class Fails:
    def __init__(self, share):
        self.share = share

    def reset(self, seed):
        self.generator = np.random.default_rng(seed)

    def act(self, view):
        return 2 if self.generator.random() < self.share else 0


def test_equal_agents_that_forfeit_stay_equal_though_a_holds_more_seats():
    result = mz.compare("bluff", Fails(0.1), Fails(0.1), players=4, margin=0.08)
    assert result.verdict == "equal"
    assert "and Fails forfeited" in str(result)


def test_a_text_agent_is_compared():
    model = mz.text_agent(lambda messages: "no move", tries=1)
    assert mz.compare("bluff", model, "random").verdict == "weaker"


def test_any_number_of_workers_and_any_resuming_give_the_same_result(tmp_path):
    network = ROOT / "agents" / "shipped" / "hununga-v0-suite-1.npz"

    def compared(**more):
        return mz.compare("hununga", "ppo", f"{network}:greedy=true", seed=3, **more)

    whole = compared()
    assert (whole.verdict, whole.judge) == ("weaker", "expert network")
    assert compared(games=32, out=tmp_path).verdict == "undecided"
    assert (resumed := compared(out=tmp_path, workers=2)) == whole
    assert resumed.tournament.games_reused == 32
    assert compared(out=tmp_path, games=16).games == 16  # which loses none of the others
    assert compared(out=tmp_path).tournament.games_reused == whole.games
    assert json.loads((tmp_path / "comparison.json").read_bytes())["low"] == whole.low
    assert f"<strong>{whole}</strong>" in (tmp_path / "report.html").read_text("utf-8")
    stored = mz.training.load_tournament(tmp_path)
    assert (
        stored.games
        == whole.tournament.games
        == compared(luck=False, games=whole.games, width=0).tournament.games
    )
    assert stored.replay(whole.games - 1).returns[0] == stored.games[-1]["return_0"]


def test_a_folder_is_refused_with_the_sides_swapped_or_as_a_tournament(tmp_path):
    mz.compare("hununga", "heuristic", "random", out=tmp_path, luck=False)
    with pytest.raises(ValueError, match="it has agent='heuristic', not 'random'"):
        mz.compare("hununga", "random", "heuristic", out=tmp_path, luck=False)
    with pytest.raises(ValueError, match="it has is_comparison=True"):
        mz.tournament("hununga", {"B": "heuristic", "A": "random"}, challenger="B", out=tmp_path)


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"margin": 2}, "such as 0.02 for 2 points, not 2"),
        ({"margin": float("nan")}, "margin must be a number"),
        ({"width": "0.1"}, "width must be a number"),
        ({"games": 10}, "games must be at least 16"),
        ({"luck": "ppo"}, "'ppo' has no values for 2 players"),
        ({"luck": Fails(0)}, "'Fails' has no values"),
        ({"margn": 0.1}, "margin"),
    ],
)
def test_bad_arguments_are_refused_before_anything_is_written(keywords, message, tmp_path):
    with pytest.raises(ValueError, match=message):
        mz.compare("hununga", "random", "heuristic", out=tmp_path / "out", **keywords)
    assert not (tmp_path / "out").exists()


def test_the_command_ends_with_one_sentence(command):
    status, printed, _ = command("compare hununga heuristic random --out out")
    assert (status, printed) == (0, f"{mz.compare('hununga', 'heuristic', 'random')}\n")
    assert "Reused 16 games" in command("compare hununga heuristic random --out out --plain")[2]


def test_progress_shows_the_interval_as_it_narrows(capsys):
    mz.compare("bluff", "random", "random", games=300, progress=True)
    lines = capsys.readouterr().err.splitlines()
    lows = [float(line.partition("(")[2].partition("%")[0]) for line in lines if "B wins" in line]
    assert len(lows) == 5
    assert lows[0] < lows[-1] < 50
