"""The analysis of a replay."""

import io
import json
import re
import sys

import numpy as np
import pytest

import meeplezoo as mz
from meeplezoo.play.review import review

from browser import chromium, data_of
from helpers import play_randomly

NETWORK = "expert:simulations=0"


def analysis_in(page, view=0):
    return data_of(page.read_text(encoding="utf-8"))["views"][view]["analysis"]


@pytest.fixture(scope="module")
def uneven():
    """A game that random play, in seat 1, loses to the expert."""
    result = mz.tournament("hununga", ["expert:simulations=0", "random"], games=2)
    return result.record(next(row for row in result.games if row["player_1"] == "random"))


def test_choices_and_luck_are_told_apart(uneven, tmp_path):
    found = analysis_in(mz.write_replay(uneven, tmp_path / "game.html", analyze=NETWORK))
    assert found["chances"][-1] == [1, 0]
    assert found["sums"]["own"][0] == found["sums"]["others"][1] == 0
    assert found["sums"]["own"][1] == -found["sums"]["others"][0] < 0


@pytest.mark.parametrize(
    ("name", "options", "seat"),
    [
        ("hununga", {}, None),
        ("viginti", {"players": 4, "pawns": 2}, None),
        ("covenstead", {"players": 4}, None),
        ("wiraqocha", {"players": 3, "max_turns": 15}, None),
        ("wiraqocha", {"players": 3, "max_turns": 15, "screens": True}, 1),
    ],
)
def test_the_first_chance_with_the_luck_and_the_choices_is_the_result(name, options, seat):
    game = mz.load_game(name, **options)
    state, players = game.new_state(0), mz.load_agent("heuristic", game, 0)
    while not state.is_over:
        state.apply(players.act(state.view()))
    found = review(state, mz.load_agent(NETWORK, game, 0), seat, int)
    chances, moves = np.array(found["chances"]), state.view(seat).history()
    result = (state.returns * (game.players - 1) + 1) / game.players
    assert chances[0] + np.sum(list(found["sums"].values()), 0) == pytest.approx(chances[-1])
    assert chances[-1] == pytest.approx(result, abs=0.01)
    assert (chances.min() >= 0, chances.sum(axis=1)) == (True, pytest.approx(1))

    steps, rolls = np.diff(chances, axis=0), np.array([move.player == mz.CHANCE for move in moves])
    assert found["sums"]["luck"] == pytest.approx(steps[rolls].sum(axis=0))
    judged = [(n, one["best"][0][0]) for n, one in enumerate(found["decisions"]) if one]
    assert {moves[n].player for n, _ in judged} == ({seat} if seat else set(range(game.players)))
    # The agent's own move changes nothing, except where no roll is near, as in a set-up.
    agreed = [steps[n].any() for n, best in judged if best == moves[n].name and n > 30]
    assert len(agreed) > 3
    assert np.mean(agreed) < 0.1


def test_luck_averages_out_over_the_rolls(hununga):
    agent, lucks = mz.load_agent(NETWORK, hununga), []
    for seed in range(60):
        state = hununga.replay(hununga.new_state(seed).record())
        lucks.append(review(state, agent, None, lambda: None)["sums"]["luck"][0])
    assert abs(np.mean(lucks)) < np.std(lucks)
    assert np.std(lucks) > 0.005


def test_each_seats_view_in_the_whole_page_has_the_analysis_of_its_own_page(tmp_path):
    state = play_randomly(mz.load_game("wiraqocha", max_turns=2).new_state(3))
    whole = mz.write_replay(state, tmp_path / "whole.html", analyze=NETWORK)
    own = mz.write_replay(state, tmp_path / "own.html", seat=1, analyze=NETWORK)
    assert analysis_in(whole, view=2) == analysis_in(own) != analysis_in(whole)


def test_a_seats_analysis_is_the_same_whatever_the_secrets_were():
    game = mz.load_game("wiraqocha", max_turns=3)
    record = play_randomly(game.new_state(3)).record()
    seen = game.replay(record).view(0).history()
    number = next(
        n for n, one in enumerate(seen) if one.name != record["moves"][n] and one.player == 1
    )
    before = game.replay(record, number)
    variants = []
    for action in before.legal_actions():
        variants.append(state := before.clone())
        state.apply(action)
    variants = [one for one in variants if one.view(0).history() == seen[: number + 1]]
    assert len({one.slots.tobytes() for one in variants}) > 1
    found = [
        review(one, mz.load_agent("expert:simulations=4", game, 0), 0, int) for one in variants
    ]
    assert all(one == found[0] for one in found)


def test_an_agent_without_values_gives_only_its_moves(uneven, tmp_path):
    found = analysis_in(mz.write_replay(uneven, tmp_path / "game.html", analyze="ppo"))
    assert (found["chances"], found["sums"]) == (None, None)
    assert next(filter(None, found["decisions"]))["best"][0][0].startswith("use ")


def test_what_cannot_be_analysed_is_refused(uneven, tmp_path):
    class Mine:
        def act(self, view):
            return 0

    with pytest.raises(ValueError, match="'Mine' cannot analyse"):
        mz.write_replay(uneven, tmp_path / "game.html", analyze=Mine())
    with pytest.raises(ValueError, match="not in a GIF"):
        mz.write_replay(uneven, tmp_path / "game.gif", analyze="expert")
    assert list(tmp_path.iterdir()) == []


def test_a_mistake_is_a_link_from_which_to_play_on_and_the_place_is_kept(uneven, tmp_path, command):
    (tmp_path / "game.json").write_text(json.dumps(uneven))
    assert command("replay game.json --analyze expert:simulations=8")[0] == 0
    with chromium() as browser:
        from selenium.webdriver.support.wait import WebDriverWait

        def find(selector):
            return browser.find_element("css selector", selector)

        def reaches(frame):
            WebDriverWait(browser, 30, 0.02).until(
                lambda _: find("#count").text.startswith(f"{frame} /")
            )

        browser.get((tmp_path / "game.html").as_uri())
        reaches(0)
        number, name = re.match(r"(\d+): p1 (.*) \(", find("#mistakes a").text).groups()
        before = int(number) - 1
        find("#last").click()
        find("#mistakes a").click()
        reaches(before)
        assert uneven["moves"][before] == name
        assert f"p1 plays {name}. That gives" in find("#now").text
        assert "Chance of winning, by expert" in find("main").text
        browser.refresh()
        reaches(before)
        find("#play-on").click()
        assert find("#command code").text == (
            f"meeplezoo play game.json --from-move {before} --seat 1 --browser"
        )
        browser.back()
        reaches(len(uneven["moves"]))

        chances = analysis_in(tmp_path / "game.html")["chances"]
        remarks = browser.execute_script("return view.moves.map((_, n) => remarkOn(n).textContent)")
        large = (abs(np.diff(chances, axis=0)).max(axis=1) > 0.025).tolist()
        assert list(map(bool, remarks)) == large
        for remark, move in zip(remarks, uneven["moves"], strict=True):
            assert not remark or remark.startswith("luck") == move.startswith("roll")


def test_play_goes_on_from_any_move_into_a_new_file(uneven, tmp_path, command, monkeypatch):
    text = json.dumps(uneven | {"names": ["heuristic", "you"]})
    (tmp_path / "game.json").write_text(text)
    monkeypatch.setattr(sys, "stdin", io.StringIO("quit\n"))
    assert command("play game.json --from-move 9")[0] == 0
    new = json.loads((tmp_path / "hununga-1.json").read_text())
    assert (new["moves"][:9], new["names"]) == (uneven["moves"][:9], ["heuristic", "you"])
    assert len(new["moves"]) < 20
    assert "from 0 to" in command("play game.json --from-move 9999")[2]
    assert "exists" in command("play game.json --from-move 9 --out game.json")[2]
    assert "goes with a record" in command("play hununga --from-move 9")[2]
    assert (tmp_path / "game.json").read_text() == text
