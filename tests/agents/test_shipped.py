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


def documented_shares():
    """Each game's share of wins for `ppo` against `heuristic`, from the manual's first table."""
    lines = (ROOT / "docs/baselines.md").read_text(encoding="utf-8").splitlines()
    games, shares = (
        next(line for line in lines if line.startswith(start)).strip("| ").split(" | ")[2:]
        for start in ("| Share of wins", "| `ppo` against `heuristic`")
    )
    return {game: float(cell.split("%")[0]) / 100 for game, cell in zip(games, shares, strict=True)}


@pytest.mark.parametrize("name", SHOWCASES)
def test_each_beats_the_heuristic_as_often_as_the_manual_says(name):
    """A change to an encoding that the weights were not trained on would show here."""
    ratings = mz.tournament(name, ["ppo", "heuristic"], games=600).ratings
    row = next(row for row in ratings if row["name"] == "ppo")
    # Three standard errors, which is 4 to 6 points, since another processor plays other games.
    tolerance = 0.75 * (row["win_share_high"] - row["win_share_low"])
    assert row["win_share"] == pytest.approx(documented_shares()[name], abs=tolerance)
    assert tolerance < 0.06


def test_options_that_change_the_shapes_get_a_clear_error():
    with pytest.raises(ValueError, match="'ppo' of viginti-v0 cannot play under these options"):
        mz.load_agent("ppo", mz.load_game("viginti", board=SMALL_BOARD, pawns=2))


def test_playing_needs_no_torch():
    code = """
import sys; sys.modules["torch"] = None
import meeplezoo as mz
print(mz.tournament("hununga", ["random", "ppo:greedy=true"], games=20).ratings[0]["win_share"])"""
    assert run_python("-c", code).stdout == "1.0\n"
