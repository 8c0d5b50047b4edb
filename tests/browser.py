"""A real browser, for the pages that we write."""

import base64
import contextlib
import gzip
import json
import os
import re
import shutil

import pytest

QUIET = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --disable-dev-shm-usage --window-size=1200,900"
)


def data_of(page):
    """All that the text of a replay's page holds."""
    packed = re.search(r'octet-stream">([^<]*)', page)[1]
    return json.loads(gzip.decompress(base64.b64decode(packed)))


@contextlib.contextmanager
def chromium():
    webdriver = pytest.importorskip("selenium.webdriver")
    programs = [
        shutil.which("chromium") or shutil.which("google-chrome"),
        shutil.which("chromedriver"),
    ]
    if not all(programs):
        pytest.skip("needs chromium and chromedriver")
    options = webdriver.ChromeOptions()
    options.binary_location = programs[0]
    for flag in [*QUIET.split(), "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]:
        options.add_argument(flag)
    if hasattr(os, "geteuid") and os.geteuid() == 0:  # it will not start as root otherwise
        options.add_argument("--no-sandbox")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(programs[1])) as driver:
        yield driver
        assert driver.get_log("browser") == []
