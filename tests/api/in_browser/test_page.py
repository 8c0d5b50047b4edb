"""The play page in Chromium. `make test-browser` plays every game, and leaves screenshots."""

import collections

import numpy as np
import pytest

import meeplezoo as mz

import toys  # noqa: F401
from browser import chromium
from helpers import ROOT
from tables import Person, saved_moves, served

SCREENSHOTS = ROOT / "build" / "screenshots"


def play_to_the_end(person, seed=0, on_decision=lambda name: None):
    """Mostly as the heuristic would. Counts each verb's moves by the board and by button."""
    match, counts = person.table.match, collections.Counter()
    generator, agent = np.random.default_rng(seed), mz.load_agent("heuristic", match.game, seed)
    while not match.is_over:
        view = match.view()
        action = (
            agent.act(view) if generator.random() < 0.8 else generator.choice(view.legal_actions())
        )
        name, made = view.action_name(action), len(view.history())
        on_decision(name.split()[0])
        (ahead := view.sample_state(0)).apply(action)
        then = agent.act(ahead.view()) if ahead.player == 0 else None
        by_board = person.play(
            action, then, lambda name=name: on_decision(f"{name.split()[0]}-selected")
        )
        assert match.view().history()[made] == (0, name)
        counts[name.split()[0], by_board] += 1
    assert person.find("#status").text.startswith(match.verdict)
    assert saved_moves(person.table) == match.record()["moves"]
    return counts


def test_a_game_with_a_reload_undo_a_hint_the_keyboard_and_the_analysis(tmp_path):
    with served(tmp_path, points_to_win=1) as (table, address), chromium() as browser:
        from selenium.webdriver import ActionChains, Keys

        person, start = Person(browser, table, address), saved_moves(table)
        person.click("#legal button", twice=True)
        person.wait(0)
        assert len(saved_moves(table)) == len(start) + 1
        picture = person.find("#board").text
        browser.refresh()
        person.wait()
        assert person.find("#board").text == picture
        ActionChains(browser).send_keys("u").perform()
        person.wait(1)
        assert saved_moves(table) == start

        person.click("#hint")
        person.until(lambda: browser.find_elements("css selector", "button.best"))
        assert person.find("button.best").text == table.match.hint()
        assert "% to win" in person.find("#seats").text
        first = person.find("#legal button").text
        ActionChains(browser).send_keys(Keys.RIGHT, Keys.ENTER).perform()
        person.wait(2)
        assert saved_moves(table)[len(start) :] == [first]
        person.click("#show-rules")
        person.until(lambda: table.match.game.rules_text[:40] in person.find("#rules").text)
        person.click("#rules button")

        assert play_to_the_end(person)["use", True] > 0
        person.click("#analyse")
        replay = person.until(
            lambda: person.find("#replay").is_displayed() and person.find("#replay")
        )
        analysed = replay.get_attribute("href")
        person.click("#undo")
        person.until(lambda: not person.find("#ending").is_displayed())
        person.click("#new")
        person.until(lambda: "2.json" in person.find("#file").text)
        assert analysed == f"{address}replay"
        browser.get("about:blank")


@pytest.mark.whole_games
@pytest.mark.parametrize("width", [1280, 390])
@pytest.mark.parametrize(
    ("name", "options", "by_board"),
    [
        ("hununga", {"points_to_win": 6}, "use from"),
        ("viginti", {"players": 3, "pawns": 2}, "place pick to"),
        ("covenstead", {"players": 3}, "tile meeple ritual"),
        ("wiraqocha", {"max_turns": 24}, "at die disc card"),
    ],
)
def test_a_whole_game_by_clicks(tmp_path, name, options, by_board, width):
    SCREENSHOTS.mkdir(parents=True, exist_ok=True)
    met = collections.Counter()
    with served(tmp_path, name, seed=width, **options) as (table, address), chromium() as browser:

        def photograph(kind):
            met[kind] += 1
            if met[kind] in (1, 8):
                browser.save_screenshot(SCREENSHOTS / f"{name}-{width}-{kind}.png")

        screen = {"width": width, "height": 720, "deviceScaleFactor": 1, "mobile": False}
        browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
        counts = play_to_the_end(Person(browser, table, address), on_decision=photograph)
        photograph("end")
        assert browser.execute_script("return document.documentElement.scrollWidth") <= width
        browser.get("about:blank")
    assert [verb for verb in by_board.split() if not counts[verb, True]] == []


@pytest.mark.whole_games
def test_a_users_game_is_played_by_buttons_and_names_stay_text(tmp_path):
    name = "mcts:simulations=1"
    with served(tmp_path, "bluff", name) as (table, address), chromium() as browser:
        table.match.names[1] = "<img src=x>"
        person = Person(browser, table, address)
        while not table.match.is_over:
            assert not person.play(table.match.view().legal_actions()[0])
        assert "<img src=x>" in person.find("#seats").text
        assert browser.find_elements("tag name", "img") == []
        browser.get("about:blank")
