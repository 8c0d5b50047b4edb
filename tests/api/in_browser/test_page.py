"""The play page in Chromium. `make test-browser` plays every game, and leaves screenshots."""

import collections
import dataclasses
import threading

import numpy as np
import pytest

import meeplezoo as mz
from meeplezoo.envs import Event, Guide
from meeplezoo.envs.core import registry
from meeplezoo.envs.kit import drawing

from browser import chromium
from helpers import ROOT
from tables import LAPTOP, PHONE, Person, saved_moves, served
from toys import BLUFF

SCREENSHOTS = ROOT / "build" / "screenshots"


def play_to_the_end(person, seed=0, on_decision=lambda name: None):
    """Mostly as the heuristic would, and only by what the board offers. Counts each verb."""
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
        person.play(action, then, lambda step, name=name: on_decision(f"{name.split()[0]}-{step}"))
        assert match.view().history()[made] == (0, name)
        counts[name.split()[0]] += 1
    assert person.find("#status").text.startswith(match.verdict)
    assert ("Score" in person.find("#points").text) == match.game.definition.has_score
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
        assert person.find("button.best").text == table.match.hint().split("; ")[0]
        assert table.match.hint().replace(";", ",") in person.find("#advice").text
        assert len(browser.find_elements("css selector", "#board .best[data-actions]")) == 1
        assert "% to win" in person.find("#seats").text
        first = person.find("#legal button").text
        ActionChains(browser).send_keys(Keys.RIGHT, Keys.ENTER).perform()
        person.wait(2)
        assert saved_moves(table)[len(start) :] == [first]
        person.click("#show-rules")
        person.until(lambda: table.match.game.rules_text[:40] in person.find("#rules").text)
        person.click("#rules button")

        assert play_to_the_end(person)["use"] > 0
        person.click("#analyse")
        replay = person.until(
            lambda: person.find("#replay").is_displayed() and person.find("#replay")
        )
        assert "scored 1 for" in person.find("#history").text
        assert browser.find_elements("css selector", "#board [data-marks]")
        ended = saved_moves(table)
        browser.get(replay.get_attribute("href") + "#2")
        person.until(lambda: person.find("#count").text.startswith("2 /"))
        person.find("#play-on").click()
        person.until(lambda: browser.current_url == address)
        person.wait()
        assert (table.file.path.name, saved_moves(table)) == ("hununga-2.json", ended[:2])
        browser.back()
        person.until(lambda: person.find("#count").text.startswith("2 /"))

        person = Person(browser, table, address)
        person.click("#new")
        assert "This game is not over" in person.find("#confirm").text
        person.click("#confirm button")
        person.click("#new")
        person.click("#agree", twice=True)
        person.until(lambda: "3.json" in person.find("#file").text)
        browser.get("about:blank")
    assert len(list(tmp_path.iterdir())) == 3


def advance(table, until, choose=lambda names: names[0]):
    """Before the page is opened."""
    while True:
        state = table.shown()
        while state["thinking"]:
            state = table.shown(after=state["version"])
        view, names = table.match.view(), table.match.legal_moves()
        if until(view, names):
            return
        table.play(state["position"], [view.parse_action(choose(names))])


def slow_down(table, name):
    """Holds the server's answers to that command until the event is set."""
    may_answer, answer = threading.Event(), getattr(table, name)
    setattr(table, name, lambda *arguments: may_answer.wait() and answer(*arguments))
    return may_answer


def test_on_a_phone_advice_changes_no_click_and_quick_clicks_count(tmp_path):
    with served(tmp_path, "covenstead") as (table, address), chromium() as browser:
        from selenium.webdriver import ActionChains, Keys

        def has_four_rotations(view, names):
            return (
                len(view.history()) > 20 and len({one[-2:] for one in names if "tile" in one}) == 4
            )

        def rotation():
            return person.find("#hand .selected").get_attribute("data-select")

        advance(table, has_four_rotations)
        person, moves = Person(browser, table, address, PHONE), saved_moves(table)
        assert rotation() == "r0"
        person.click("#buttons button", twice=True)
        assert rotation() == "r2"

        best = table.match.hint().split("; ")[0][-2:]
        may_answer, chosen = slow_down(table, "advise"), "r1" if best == "r0" else "r0"
        person.click("#analysing")
        person.click(f'#hand [data-select="{chosen}"]')
        cell, undo = person.point_on("#board .shown [data-actions]"), person.point_on("#undo")
        may_answer.set()
        person.until(lambda: browser.find_elements("css selector", "#hand .best"))
        assert (rotation(), person.find("#hand .best").get_attribute("data-select")) == (
            chosen,
            best,
        )
        person.click("#analysing")
        person.mouse(cell, "mousePressed", "mouseReleased")
        person.until(lambda: "just laid" in person.find("#hand").text)
        assert saved_moves(table)[len(moves)].endswith(chosen)

        width = person.script("return document.querySelector('#board svg').clientWidth")
        person.click("#zoom")
        assert (
            person.script("return document.querySelector('#board svg').clientWidth") > 1.9 * width
        )
        assert person.point_on("#undo") == undo
        may_answer = slow_down(table, "undo")
        person.click("#undo", twice=True)
        may_answer.set()
        person.until(lambda: len(saved_moves(table)) < len(moves))

        for _ in range(2):  # by keyboard, the focus stays where it is
            position = int(person.find("body").get_attribute("data-position"))
            made = len(saved_moves(table))
            ActionChains(browser).send_keys(Keys.ENTER).perform()
            person.wait(position)
            assert len(saved_moves(table)) < made
        person.click("#show-rules")
        person.until(lambda: "COVENSTEAD" in person.find("#rules").text)
        assert person.script("return byId('rules').scrollWidth <= byId('rules').clientWidth")
        browser.get("about:blank")


def test_equal_dice_the_pact_and_tips(tmp_path):
    with served(tmp_path, "wiraqocha", seed=1) as (table, address), chromium() as browser:

        def pays_a_double(view, names):
            return "Pay two" in (table.shown()["question"] or "") and "die priest" not in names

        def towards_a_double(names):
            doubles = [f"at {face}-{face}" for face in range(1, 7)]
            wanted = (one for one in (*doubles, "sign", "conquer", "end") if one in names)
            return next(wanted, names[0])

        advance(table, pays_a_double, towards_a_double)
        person, moves = Person(browser, table, address), saved_moves(table)
        may_answer = slow_down(table, "play")
        person.click("#board [data-actions]", twice=True)
        may_answer.set()
        person.until(lambda: len(saved_moves(table)) == len(moves) + 2)
        assert len(set(saved_moves(table)[-2:])) == 1

        advance(table, lambda view, names: "help" in names, towards_a_double)
        person, moves = Person(browser, table, address), saved_moves(table)
        assert "help" not in person.find("main").text
        for buttons in ("#buttons", "#legal"):
            person.click(f'{buttons} [data-actions="{table.match.view().parse_action("help")}"]')
            assert "You give up winning by the Leviathan" in person.find("#confirm").text
            person.click("#confirm button")
        assert saved_moves(table) == moves

        person.mouse(person.point_on('#panel [data-tip^="From step 6"]'), "mouseMoved")
        person.until(lambda: person.find("#tip").text.startswith("From step 6 you win if"))
        card = person.point_on('#board [data-tip*=" costs "]')
        touch(person, card)
        person.until(lambda: " costs " in person.find("#tip").text)
        touch(
            person,
            person.point_on("#buttons button"),
            until=lambda: "Phase I" in person.find("#tip").text,
        )
        assert not person.script("return commands")  # which waits for any that were given
        assert saved_moves(table) == moves
        browser.get("about:blank")


def touch(person, point, until=lambda: True):
    send, finger = person.browser.execute_cdp_cmd, {"x": point[0], "y": point[1]}
    send("Input.dispatchTouchEvent", {"type": "touchStart", "touchPoints": [finger]})
    person.until(until)
    send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


@pytest.mark.whole_games
@pytest.mark.parametrize("screen", [LAPTOP, PHONE], ids=["laptop", "phone"])
@pytest.mark.parametrize(
    ("name", "options", "verbs"),
    [
        ("hununga", {"points_to_win": 6}, "use from"),
        ("viginti", {"players": 3, "pawns": 5}, "place pick to"),
        ("covenstead", {"players": 3}, "tile meeple ritual pass"),
        ("wiraqocha", {"max_turns": 24}, "at die disc card"),
    ],
)
def test_a_whole_game_by_clicks_with_no_scrolling(tmp_path, name, options, verbs, screen):
    SCREENSHOTS.mkdir(parents=True, exist_ok=True)
    met, width = collections.Counter(), screen[0]
    with served(tmp_path, name, seed=width, **options) as (table, address), chromium() as browser:
        person = Person(browser, table, address, screen)

        def photograph(kind):
            in_view = ("#status", "#board", "#hand" if screen == PHONE else "#panel")
            assert kind.endswith("confirming") or all(map(person.point_on, in_view))
            met[kind] += 1
            if met[kind] in (1, 8):
                browser.save_screenshot(SCREENSHOTS / f"{name}-{width}-{kind}.png")

        counts = play_to_the_end(person, on_decision=photograph)
        browser.save_screenshot(SCREENSHOTS / f"{name}-{width}-end.png")
        assert browser.execute_script("return document.documentElement.scrollWidth") <= width
        browser.get("about:blank")
    assert [verb for verb in verbs.split() if not counts[verb]] == []


@pytest.mark.whole_games
def test_a_users_game_is_played_by_buttons_and_its_words_stay_text(tmp_path, monkeypatch):
    markup = '"><img src=x>'
    guide = Guide(
        question=lambda pos, config: markup,
        events=lambda *_: [Event(markup, 0, 1, markup, ("there",), markup)],
        locate=lambda pos, config, place: (300, 300, 20),
    )

    def draw_choices(pos, config, legal):
        yield drawing.button(markup, 0, about=markup)
        yield drawing.tip(drawing.circle(99, 99, 9, "red"), markup)

    monkeypatch.setattr(registry, "_definitions", dict(registry._definitions))
    mz.register_game(
        dataclasses.replace(BLUFF, name="marked", guide=guide, draw_choices=draw_choices)
    )
    with (
        served(tmp_path, "marked", "mcts:simulations=1") as (table, address),
        chromium() as browser,
    ):
        table.match.names[1] = markup
        person = Person(browser, table, address)
        assert all(markup in person.find(one).text for one in ("#status", "#buttons", "#seats"))
        assert browser.find_elements("tag name", "img") == []
        person.play(1)
        assert all(markup in person.find(one).text for one in ("#history", "#points", "#board"))
        assert browser.find_elements("tag name", "img") == []
        browser.get(mz.write_replay(table.file.path, tmp_path / "game.html").as_uri() + "#4")
        person.until(lambda: markup in person.find("#now").text)
        assert browser.find_elements("tag name", "img") == []
