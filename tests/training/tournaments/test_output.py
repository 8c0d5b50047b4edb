import csv
import json

import numpy as np
import pytest

import meeplezoo as mz
from meeplezoo.envs.storage import folders
from meeplezoo.training import load_tournament

from browser import chromium
from catalogue import SHOWCASES
from helpers import pos_of
from misfits import Broken, Caller, Misfit

NASTY = '=cmd|"<script>document.title=1</script><img src=x>\n,\x1b[2J'


@pytest.fixture(scope="module")
def nasty(tmp_path_factory):
    folder = tmp_path_factory.mktemp("nasty")
    entrants = {NASTY: Misfit(), "coin": "random", "münze": "random"}
    return folder, mz.tournament("bluff", entrants, games=90, out=folder)


@pytest.mark.parametrize("name", SHOWCASES)
def test_any_game_replays_from_its_row_of_the_csv(tmp_path, name):
    result = mz.tournament(name, ["heuristic", "random"], games=12, out=tmp_path, **SHOWCASES[name])
    again = load_tournament(tmp_path)
    assert (again.games, again.ratings, again.game) == (result.games, result.ratings, result.game)
    with (tmp_path / "games.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == 12
    for row in rows:
        state, seats = again.replay(row), range(result.game.players)
        assert state.is_over
        assert state.scores.tolist() == [int(row[f"score_{seat}"]) for seat in seats]
        assert state.returns.tolist() == [float(row[f"return_{seat}"]) for seat in seats]
        assert len(state.log.moves) == int(row["decisions"])


def test_how_hununga_was_won_agrees_with_the_moves():
    result = mz.tournament("hununga", ["random", "random"], games=200)
    for row in result.games:
        record = result.replay(row).record()
        before = result.game.replay(record, upto=len(record["moves"]) - 1)
        took_priest = pos_of(before).strength[pos_of(before).victim] == 6
        took_priest &= record["moves"][-1].startswith("from") and row[f"return_{before.player}"] > 0
        assert row["won_by"] == ("priest" if took_priest else "objective")
    assert set(result.balance["endings"]["won_by"]["counts"]) == {"priest", "objective"}


@pytest.mark.parametrize(("ritual", "ways"), [(True, {"board", "ritual"}), (False, {"board"})])
def test_covensteads_points_from_the_ritual(ritual, ways):
    endings = mz.tournament("covenstead", ["random"] * 2, games=100, ritual=ritual).balance[
        "endings"
    ]
    assert set(endings["won_by"]["counts"]) == ways
    assert (endings["winner_points_from_ritual"]["mean"] > 0) == ritual


def test_seat_shares_and_lengths_are_those_of_the_rows():
    result = mz.tournament("hununga", ["random", "random"], games=300, max_turns=15)
    decided = [row for row in result.games if not row["truncated"]]
    balance = result.balance
    assert 0 < balance["truncated"] == 300 - len(decided) < 300
    assert balance["seats"][0]["win_share"] == np.mean([row["return_0"] > 0 for row in decided])
    turns = balance["lengths"]["turns"]
    assert turns["mean"] == np.mean([row["turns"] for row in result.games])
    assert (turns["most"], sum(turns["histogram"]["counts"])) == (15, 300)


def test_names_stay_text_in_the_csv_and_whole_in_the_json(nasty):
    folder, result = nasty
    with (folder / "games.csv").open(encoding="utf-8") as file:
        cells = {row["player_0"] for row in csv.DictReader(file)}
    assert cells == {"'" + NASTY.replace("\n", r"\n").replace("\x1b", r"\x1b"), "coin", "münze"}
    stored = json.loads((folder / "results.json").read_text(encoding="utf-8"))
    assert (stored["format"], stored["game"], stored["games"]) == (1, "bluff", 90)
    assert (stored["ratings"], stored["pairwise"]) == (result.ratings, result.pairwise)
    assert "\x1b" not in str(result)


def test_the_report_in_a_browser(nasty):
    folder, result = nasty
    with chromium() as browser:
        browser.get((folder / "report.html").as_uri())

        def texts(selector):
            return [found.text for found in browser.find_elements("css selector", selector)]

        assert browser.title == "bluff-v0, 2 players: 90 games, seed 0"
        assert texts("script, img") == []
        assert texts("#ratings td:first-child") == [
            result.labels[r["name"]] for r in result.ratings
        ]
        assert texts("#names td") == [result.labels[NASTY], ascii(NASTY)[1:-1]]
        assert texts("#pairwise td")[1].startswith(f"{result.pairwise[0]['share']:.0%}")
        assert "KeyError: '=1+1 <b>'" in texts("#forfeits td")
        assert len(texts("#doubts tbody tr")) == sum(not p["significant"] for p in result.pairwise)
        charts = browser.find_elements("css selector", "svg")
        assert [chart.size["width"] > 300 for chart in charts] == [True] * 4
        assert browser.execute_script("return performance.getEntriesByType('resource')") == []


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"seed": 1}, "it has seed=0, not 1"),
        ({"games": 6}, "it has games=8, not 6"),
        ({"max_turns": 9}, "it has max_turns=1000, not 9"),
        ({"entrants": ["random", "random"]}, "it has the entrant 'heuristic', which is not named"),
        ({"entrants": {"random": "random", "heuristic": "random"}}, "agent='heuristic', not 'ran"),
        ({"challenger": "random"}, "it has challenger=None"),
    ],
)
def test_a_different_set_up_in_the_same_folder_is_refused(tmp_path, change, cause):
    asked = {"entrants": ["random", "heuristic"], "games": 8, "out": tmp_path}
    first = mz.tournament("hununga", **asked)
    with pytest.raises(ValueError, match=f"holds a different tournament: .*{cause}"):
        mz.tournament("hununga", **asked | change)
    again = mz.tournament("hununga", **asked)
    assert (again.games, again.games_per_second) == (first.games, None)


def test_other_weights_under_the_same_name_are_refused(tmp_path):
    def play(bias):
        agent = mz.policy_agent(lambda observations, masks: masks + bias)
        return mz.tournament("bluff", {"net": agent, "coin": "random"}, games=4, out=tmp_path)

    assert play(np.zeros(3)).games == play(np.zeros(3)).games
    with pytest.raises(ValueError, match="the entrant 'net' had other weights"):
        play(np.arange(3))


def test_another_setting_under_the_same_name_is_refused_and_a_counter_is_not(tmp_path):
    used = Caller(True)
    for _ in range(2):
        mz.tournament("bluff", [used, "random"], games=4, out=tmp_path)
    with pytest.raises(ValueError, match="'Caller' had other weights or settings"):
        mz.tournament("bluff", [Caller(False), "random"], games=4, out=tmp_path)


def test_a_folder_with_other_files_or_in_use_is_refused(tmp_path):
    with folders.locked(tmp_path), pytest.raises(FileExistsError, match="another process"):
        mz.tournament("bluff", ["random"] * 2, games=2, out=tmp_path)
    (tmp_path / "report.html").write_text("mine")
    with pytest.raises(FileExistsError, match="name a new or empty folder"):
        mz.tournament("bluff", ["random"] * 2, games=2, out=tmp_path)
    assert (tmp_path / "report.html").read_text() == "mine"


def test_a_damaged_batch_is_named_and_is_played_again_once_removed(tmp_path):
    def play():
        return mz.tournament("bluff", ["random"] * 2, games=100, out=tmp_path).games

    games, batch = play(), tmp_path / "batches" / "0000001.npz"
    batch.write_bytes(batch.read_bytes()[:100])
    with pytest.raises(ValueError, match="0000001.npz' is missing or damaged"):
        play()
    batch.unlink()
    assert play() == games


@pytest.mark.parametrize("progress", [True, False])
def test_writing_the_files_shows_progress(tmp_path, capsys, progress):
    mz.tournament("hununga", ["random"] * 2, games=2, max_turns=1, out=tmp_path, progress=progress)
    shown = capsys.readouterr().err
    assert ("2/2 rows of games.csv" in shown, " frames of replays" in shown) == (progress,) * 2


def test_an_anchor_is_rated_zero_and_the_others_by_their_differences(tmp_path):
    entrants = ["ppo", "heuristic", "random"]
    plain = mz.tournament("hununga", entrants, games=60, out=tmp_path)
    anchored = mz.tournament("hununga", entrants, games=60, out=tmp_path, anchor="heuristic")
    assert anchored.games_per_second is None
    ppo, heuristic, random = ([r["rating"], r["low"], r["high"]] for r in anchored.ratings)
    above, _, below = (
        [p["difference"], p["difference_low"], p["difference_high"]] for p in plain.pairwise
    )
    assert (ppo, heuristic, random) == (above, [0, 0, 0], [-below[0], -below[2], -below[1]])
    assert "with heuristic at zero" in (tmp_path / "report.html").read_text("utf-8")
    assert load_tournament(tmp_path).ratings == anchored.ratings
    assert load_tournament(tmp_path, anchor="ppo").ratings[0]["rating"] == 0
    with pytest.raises(ValueError, match="unknown anchor 'heuristics'"):
        mz.tournament("hununga", entrants, anchor="heuristics")


def test_a_bound_is_shown_as_one_and_neighbours_get_their_difference(tmp_path):
    entrants = {"coin": "random", "other": "random", "loser": Broken()}
    result = mz.tournament("bluff", entrants, games=600, out=tmp_path)
    first, second, last = result.ratings
    assert (first["rating"], last["low"], last["rating"]) == (
        -second["rating"],
        -np.inf,
        last["high"],
    )
    assert json.loads((tmp_path / "results.json").read_text())["ratings"][2]["low"] is None
    for shown in (str(result), (tmp_path / "report.html").read_text("utf-8")):
        assert f"at most {last['high']:.0f}" in shown
        assert f"at least {result.pairwise[2]['difference']:+.0f}" in shown
        assert "the mean without loser" in shown
    gap = result.pairwise[0]
    assert f"{first['name']} over {second['name']}: {gap['difference']:+.0f} (" in str(result)


@pytest.mark.parametrize("anchor", [None, "coin", "loser"])
def test_bounds_from_a_few_games_keep_the_ratings_in_order(anchor):
    entrants = {"loser": Broken(), "coin": "random", "winner": Caller(True)}
    rows = mz.tournament("bluff", entrants, games=6, anchor=anchor).ratings
    assert rows[0]["rating"] >= rows[1]["rating"] > rows[2]["rating"]
    assert all(row["low"] <= row["rating"] <= row["high"] for row in rows)
