"""A match that is served as `meeplezoo play --browser` serves it, and a person who clicks on it."""

import contextlib
import json

import meeplezoo as mz
from meeplezoo.play.browser.server import serving_table
from meeplezoo.play.browser.table import Table
from meeplezoo.play.match import YOU, Match
from meeplezoo.play.record_file import RecordFile

LAPTOP, PHONE = (1280, 720), (390, 664)

# A point of the screen at which a click would reach one of these shapes, with no scrolling.
POINT_ON = """
for (const shape of document.querySelectorAll(arguments[0])) {
  const outline = shape.tagName === "g" ? shape.lastElementChild : shape;
  if (!outline.getBoundingClientRect().width) continue;
  const { x, y } = middleOf(outline);
  if (shape.contains(document.elementFromPoint(x, y))) return [x, y];
}"""


@contextlib.contextmanager
def served(folder, name="hununga", against="heuristic", seed=0, **options):
    game = mz.load_game(name, **options)
    match = Match(game.new_state(seed), [YOU, *[against] * (game.players - 1)], seed)
    table = Table(match, RecordFile.new(name, folder))
    with serving_table(table, 0) as address:
        yield table, address


def saved_moves(table):
    return json.loads(table.file.path.read_text())["moves"]


class Person:
    def __init__(self, browser, table, address, screen=LAPTOP):
        self.browser, self.table = browser, table
        self.resize(*screen)
        browser.get(address)
        self.wait()

    def find(self, selector):
        return self.browser.find_element("css selector", selector)

    def until(self, holds):
        from selenium.webdriver.support.wait import WebDriverWait

        return WebDriverWait(self.browser, 120, 0.01).until(lambda _: holds())

    def wait(self, after=-1):
        """Until the page shows a later position in which the opponents have replied."""

        def is_ready():
            script = "return [document.body.dataset.position, byId('status').textContent]"
            position, status = self.browser.execute_script(script)
            return position and int(position) > after and not status.startswith("Waiting")

        self.until(is_ready)

    def script(self, code, *arguments):
        return self.browser.execute_script(code, *arguments)

    def resize(self, width, height):
        screen = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": width < 780}
        self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)

    def point_on(self, selector):
        return self.script(POINT_ON, selector)

    def mouse(self, point, *kinds, count=1):
        for kind in kinds:
            event = {"type": kind, "x": point[0], "y": point[1], "clickCount": count}
            button = "none" if kind == "mouseMoved" else "left"
            self.browser.execute_cdp_cmd("Input.dispatchMouseEvent", event | {"button": button})

    def click(self, selector, twice=False):
        """With the mouse. Gives whether any such shape is there to be clicked."""
        if point := self.point_on(selector):
            for count in (1, 2)[: 1 + twice]:
                self.mouse(point, "mousePressed", "mouseReleased", count=count)
        return bool(point)

    def play(self, action, then=None, on_step=lambda step: None):
        """By what the board offers, which must be in view."""
        before = int(self.find("body").get_attribute("data-position"))
        shapes = f'#table [data-actions="{action}"], #table [data-actions^="{action} "]'
        if self.browser.find_elements("css selector", both := f'[data-actions="{action} {then}"]'):
            shapes = both
        script = "return document.querySelector(arguments[0])?.closest('[data-when]')?.dataset.when"
        if key := self.script(script, shapes):
            assert self.click(f'g[data-select="{key}"]')
            on_step("selected")
        assert self.click(shapes), f"{self.table.match.view().action_name(action)} is out of reach"
        if self.script("return byId('confirm').open"):
            on_step("confirming")
            assert self.click("#agree")
        self.wait(before)
