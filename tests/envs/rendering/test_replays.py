import base64
import gzip
import json
import re

import numpy as np
import pytest

import meeplezoo as mz

from browser import chromium
from helpers import play_randomly, pos_of


def data_of(page):
    packed = re.search(r'octet-stream">([^<]*)', page.read_text(encoding="utf-8"))[1]
    return json.loads(gzip.decompress(base64.b64decode(packed)))


@pytest.fixture(scope="module")
def secretive():
    return play_randomly(mz.load_game("wiraqocha", players=3, max_turns=4).new_state(3))


def test_the_page_in_a_browser(tmp_path, secretive):
    names = ["</script><img src=x onerror=alert(1)>", "b", "c"]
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
    data = data_of(mz.write_replay(secretive, tmp_path / "a" / "game.html", seat=1))
    (view,) = data["views"]
    assert [tuple(move) for move in view["moves"]] == secretive.view(1).history()
    for upto in (0, 45, 70, len(view["moves"])):
        picture = secretive.game.replay(secretive.record(), upto).view(1).svg()
        assert [data["parts"][n] for n in view["frames"][upto]] == picture.splitlines()[1:-1]
    assert {n for frame in view["frames"] for n in frame} == set(range(len(data["parts"])))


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
