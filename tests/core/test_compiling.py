import shutil

import numpy as np
import pytest

from meeplezoo.envs.core.fingerprint import fingerprint

from helpers import TESTS, run_python

GAME = """
import dataclasses
import meeplezoo as mz, toys, tariff
from meeplezoo.envs import compiled

@compiled
def score(pos, config, seat):
    return tariff.price(seat)

mz.register_game(dataclasses.replace(toys.BLUFF, name="priced", score=score))
print(mz.load_game("priced").new_state(seed=0).scores.tolist())
"""

TARIFF = """
import numpy as np
from meeplezoo.envs import compiled

PRICES = np.loadtxt("prices.txt", dtype=np.int64)

@compiled
def price(seat):
    return PRICES[seat] * 1
"""


@pytest.fixture
def run_game(tmp_path):
    (tmp_path / "game.py").write_text(GAME)
    (tmp_path / "tariff.py").write_text(TARIFF)
    (tmp_path / "prices.txt").write_text("3 4")
    shutil.copy(TESTS / "toys.py", tmp_path)

    def run(**environment):
        cache = str(tmp_path / "cache")
        done = run_python("-B", "game.py", cwd=tmp_path, NUMBA_CACHE_DIR=cache, **environment)
        return done.stdout.strip(), done.stderr.count("compiling priced-v0")

    return run


def test_the_cache_is_used_until_a_rule_a_table_or_the_bounds_flag_changes(run_game, tmp_path):
    assert run_game() == ("[3, 4]", 1)
    assert run_game() == ("[3, 4]", 0)
    (tmp_path / "tariff.py").write_text(TARIFF.replace("* 1", "* 2"))
    assert run_game() == ("[6, 8]", 1)
    (tmp_path / "prices.txt").write_text("5 4")
    assert run_game() == ("[10, 8]", 1)
    assert run_game(NUMBA_BOUNDSCHECK="1") == ("[10, 8]", 1)


def test_the_bounds_flag_really_guards_a_positions_arrays(run_game, tmp_path):
    (tmp_path / "game.py").write_text(GAME.replace("tariff.price(seat)", "pos.cards[seat + 4]"))
    with pytest.raises(AssertionError, match="IndexError"):
        run_game(NUMBA_BOUNDSCHECK="1")


def test_games_play_where_no_cache_can_be_written(tmp_path):
    code = """
from numba.core import caching
def refuse(self):
    raise PermissionError("read-only")
caching._CacheLocator.ensure_cache_path = refuse
import meeplezoo as mz, toys
print(mz.load_game("bluff").new_state(seed=0).player)"""
    assert run_python("-c", code).stdout == "0\n"


def test_functions_with_no_file_are_told_apart_by_code_closure_and_table():
    def typed_in(source, **names):
        exec(source, names)
        return fingerprint(names["rule"])

    source = "def make(n):\n    return lambda: TABLE[0] + n + 1\nrule = make(N)"
    prints = {
        typed_in(source, TABLE=np.zeros(2), N=1),
        typed_in(source, TABLE=np.zeros(2), N=1),
        typed_in(source, TABLE=np.ones(2), N=1),
        typed_in(source, TABLE=np.zeros(2), N=2),
        typed_in(source.replace("+ 1", "+ 2"), TABLE=np.zeros(2), N=1),
    }
    assert len(prints) == 4
