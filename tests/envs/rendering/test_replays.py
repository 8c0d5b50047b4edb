import json
import urllib.parse

import numpy as np
import pytest

import meeplezoo as mz

import toys  # noqa: F401
from browser import chromium, data_of
from helpers import play_randomly, pos_of


@pytest.fixture(scope="module")
def secretive():
    return play_randomly(mz.load_game("wiraqocha", players=3, max_turns=4).new_state(3))


def test_long_names_are_shown_by_the_parts_that_differ(tmp_path, hununga):
    names = [f"runs/hununga/selfplay_lr{rate}_entropy0.01/seed0/policy.npz" for rate in ("1", "2")]
    page = mz.write_replay(hununga.new_state(0).record() | {"names": names}, tmp_path / "g.html")
    seats = data_of(page.read_text("utf-8"))["seats"]
    assert [seat["label"] for seat in seats] == ["…lr1…", "…lr2…"]
    assert [seat["name"] for seat in seats] == names


def test_the_page_in_a_browser(tmp_path, secretive):
    names = ["</script><img onerror=f()>", "b", "c"]
    record = secretive.record() | {"names": names}
    count = len(record["moves"])
    first_side = next(n for n, name in enumerate(record["moves"], 1) if name.startswith("disc"))
    with chromium() as browser:
        from selenium.webdriver import ActionChains, Keys
        from selenium.webdriver.support.wait import WebDriverWait

        def find(selector):
            return browser.find_element("css selector", selector)

        def press(*keys):
            ActionChains(browser).send_keys(*keys).perform()
            return int(find("#count").text.split()[0])

        browser.get(mz.write_replay(record, tmp_path / "game.html").as_uri())
        WebDriverWait(browser, 30).until(lambda _: find("#count").text == f"0 / {count}")
        assert (
            find("#seats li").text.splitlines()[-1].lstrip("0"),
            browser.find_elements("tag name", "img"),
        ) == (names[0], [])
        assert press(Keys.RIGHT, Keys.RIGHT, Keys.RIGHT, Keys.LEFT) == 2
        assert press(Keys.END) == count
        assert "cut off" in find("#picture").text
        assert 0 < press(Keys.UP) < count
        assert "after 3 turns" in find("#picture").text

        assert press(Keys.HOME, *[Keys.RIGHT] * first_side) == first_side
        assert find("[aria-current]").text.endswith(record["moves"][first_side - 1])
        press("v", "v")
        assert find("[aria-current]").text.endswith("p0 disc ?")
        assert "as player_1 sees it" in find("#picture").text

        find(f"[data-frame='{first_side - 2}']").click()
        find("#next").click()
        assert press(Keys.SHIFT) == first_side - 1
        for control in ("#slider", "#scores"):
            press(Keys.HOME)
            find(control).click()
            assert press(Keys.SHIFT) == pytest.approx(count / 2, rel=0.05)
        before = press(Keys.SPACE)
        WebDriverWait(browser, 30).until(lambda _: press(Keys.SHIFT) > before + 1)
        find("#play").click()
        assert find("#play").text == "Play"
        assert browser.execute_script("return performance.getEntriesByType('resource')") == []


def test_each_frame_is_that_moments_picture_and_one_seats_page_holds_no_more(tmp_path, secretive):
    data = data_of(mz.write_replay(secretive, tmp_path / "a" / "game.html", seat=1).read_text())
    (view,) = data["views"]
    assert [tuple(move[:2]) for move in view["moves"]] == secretive.view(1).history()
    for upto in (0, 45, 70, len(view["moves"])):
        picture = secretive.game.replay(secretive.record(), upto).view(1).svg()
        assert [data["parts"][n] for n in view["frames"][upto]] == picture.splitlines()[1:-1]
    used = {n for frame in [*view["frames"], view["marks"]] for n in frame}
    assert (used, "record" in data) == (set(range(len(data["parts"]))), False)


def test_screens_hide_the_others_scores_from_a_seats_chart_and_table(tmp_path):
    state = play_randomly(mz.load_game("wiraqocha", screens=True, max_turns=4).new_state(0))
    whole, *seats = data_of(mz.write_replay(state, tmp_path / "a.html").read_text())["views"]
    assert whole["scores"][-1] == whole["points"][-1][1:] == state.scores.tolist()
    for seat, view in enumerate(seats):
        assert [one[seat] for one in view["scores"]] == [one[seat] for one in whole["scores"]]
        assert {one[1 - seat] for one in view["scores"]} == {None}
        assert {row[2 - seat] for row in view["points"]} == {None}


def test_a_game_without_a_score_has_no_chart_of_scores_and_its_record_can_be_saved(tmp_path):
    state = play_randomly(mz.load_game("scoreless").new_state(0))
    with chromium() as browser:
        browser.get(mz.write_replay(state, tmp_path / "game.html").as_uri())
        browser.implicitly_wait(30)
        browser.find_element("css selector", "#moves li")
        assert browser.execute_script("return byId('charts').children.length") == 0
        browser.find_element("id", "play-on").click()
        link = browser.find_element("css selector", "#command a").get_attribute("href")
    record = json.loads(urllib.parse.unquote(link.partition(",")[2]))
    assert state.game.replay(record).record() == state.record()


def test_a_long_game_of_viginti_stays_small(tmp_path):
    state, generator = mz.load_game("viginti", players=4).new_state(0), np.random.default_rng(0)
    while not state.is_over:  # nobody captures who need not, so it runs to the limit of turns
        legal = generator.permutation(state.legal_actions()).tolist()
        state.apply(min(legal, key=lambda action: pos_of(state).owner[action - 2] >= 0))
    assert (state.truncated, len(state.record()["moves"]) > 12_000) == (True, True)
    assert mz.write_replay(state, tmp_path / "long.html").stat().st_size < 2_000_000


def test_a_gif_has_a_frame_for_each_move(tmp_path, hununga):
    image = pytest.importorskip("PIL.Image")
    state = play_randomly(hununga.new_state(0), moves=3)
    with image.open(mz.write_replay(state, tmp_path / "game.GIF")) as gif:
        assert (gif.size, gif.n_frames) == ((720, 480), len(state.record()["moves"]) + 1)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda r: r | {"moves": [*r["moves"][:3], "to z9"]}, "fails at move 4: .*'to z9'"),
        (lambda r: r | {"moves": [*r["moves"][:2], None]}, "fails at move 3"),
        (lambda r: r | {"moves": "roll 1"}, "'moves' must be a list"),
        (lambda r: r | {"moves": ["roll 1"] * 100_001}, "the limit is 100,000"),
        (lambda r: r | {"game": "chess"}, "unknown game version 'chess-v0'"),
        (lambda r: r | {"format": 9}, "has format 9"),
        (lambda r: r | {"game": "viginti", "options": {"board": "x.txt"}}, "its option 'board'"),
        (lambda r: r | {"names": [1, 2]}, "names must be a text for each seat"),
        (lambda r: [r], "expected a mapping"),
    ],
)
def test_a_damaged_record_is_refused_and_nothing_written(tmp_path, hununga, damage, cause):
    file = tmp_path / "game.json"
    file.write_text(json.dumps(damage(play_randomly(hununga.new_state(0), moves=5).record())))
    with pytest.raises(ValueError, match=cause):
        mz.write_replay(file, tmp_path / "game.html")
    assert list(tmp_path.iterdir()) == [file]
