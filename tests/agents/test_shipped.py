import tomllib

import pytest

import meeplezoo as mz
from meeplezoo.envs.core.game import rules_of
from meeplezoo.training import TrainConfig

from catalogue import SHOWCASES, SMALL_BOARD
from helpers import ROOT, run_python

SHIPPED = ROOT / "agents" / "shipped"


@pytest.mark.parametrize("name", SHOWCASES)
def test_each_is_small_and_has_a_recipe_for_all_player_counts(name):
    game = mz.load_game(name)
    assert (SHIPPED / f"{game.id}.npz").stat().st_size < 3_000_000
    recipe = TrainConfig(**tomllib.loads((SHIPPED / f"{game.id}.toml").read_text("utf-8")))
    assert set(recipe.player_counts or [2]) == set(rules_of(game).definition.players)


@pytest.mark.parametrize("name", SHOWCASES)
def test_each_still_holds_its_own_against_the_heuristic(name):
    """A change to an encoding that the weights were not trained on would show here."""
    ratings = mz.tournament(name, ["ppo", "heuristic"], games=200).ratings
    assert next(row for row in ratings if row["name"] == "ppo")["win_share"] > 0.45


def test_options_that_change_the_shapes_get_a_clear_error():
    with pytest.raises(ValueError, match="'ppo' of viginti-v0 cannot play under these options"):
        mz.load_agent("ppo", mz.load_game("viginti", board=SMALL_BOARD, pawns=2))


def test_playing_needs_no_torch():
    code = """
import sys; sys.modules["torch"] = None
import meeplezoo as mz
print(mz.tournament("hununga", ["random", "ppo:greedy=true"], games=20).ratings[0]["win_share"])"""
    assert run_python("-c", code).stdout == "1.0\n"
