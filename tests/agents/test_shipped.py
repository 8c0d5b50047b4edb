import tomllib
from unittest import mock

import pytest

import meeplezoo as mz
from meeplezoo.agents import loading
from meeplezoo.agents.shipped import expert_of
from meeplezoo.envs.core.game import rules_of
from meeplezoo.training import TrainConfig
from meeplezoo.training.runs.configuring import games_of
from meeplezoo.training.runs.start import load_start
from meeplezoo.training.tournaments.checksums import checksum

from catalogue import SHOWCASES, SMALL_BOARD
from helpers import ROOT, random_states, run_python
from toys import BLUFF

SHIPPED = ROOT / "agents" / "shipped"


@pytest.mark.parametrize("name", SHOWCASES)
def test_each_is_small_and_has_a_recipe_for_all_player_counts(name):
    game = mz.load_game(name)
    assert (SHIPPED / f"{game.id}.npz").stat().st_size < 3_000_000
    recipe = TrainConfig(**tomllib.loads((SHIPPED / f"{game.id}.toml").read_text("utf-8")))
    assert set(recipe.player_counts or [2]) == set(rules_of(game).definition.players)


@pytest.mark.parametrize("name", SHOWCASES)
def test_each_expert_is_small_and_is_the_network_of_a_recipe_for_all_player_counts(name):
    game = mz.load_game(name)
    assert max(path.stat().st_size for path in SHIPPED.glob(f"{game.id}-*.npz")) < 5_000_000
    paths = sorted(SHIPPED.glob(f"{game.id}-expert-*.toml"))
    stages = [TrainConfig(**tomllib.loads(path.read_text("utf-8"))) for path in paths]
    recipe, counts = stages[0], set(rules_of(game).definition.players)
    for stage in stages:
        assert {one.players for one in games_of(game, stage)} == counts
    shape = load_start(game, TrainConfig(algorithm="selfplay", start_from="expert")).settings
    assert (shape["hidden"], shape["row_hidden"]) == (list(recipe.hidden), list(recipe.row_hidden))


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("hununga", {}),
        ("viginti", {"players": 4}),
        ("covenstead", {"players": 5, "ritual": False, "farmers": False}),
        ("wiraqocha", {"players": 3, "expansion": False}),
    ],
)
def test_the_expert_searches_unless_it_has_no_simulations(name, options):
    game = mz.load_game(name, **options)
    view = next(one.view() for one in random_states(game, 1) if len(one.legal_actions()) > 2)
    searched = mz.load_agent("expert", game, 0).analyze(view)
    alone = mz.load_agent("expert:simulations=0", game, 0).analyze(view)
    assert 0 < searched.visits.sum() <= expert_of(game).simulations
    assert alone.visits is None
    assert alone.values.shape == (game.players,)


def test_covenstead_has_one_network_for_two_players_and_another_for_more():
    two, *more = (
        checksum(mz.load_agent("expert:simulations=0", mz.load_game("covenstead", players=count)))
        for count in range(2, 6)
    )
    assert len(set(more)) == 1
    assert two not in more


def test_a_game_of_your_own_has_no_expert():
    with pytest.raises(ValueError, match="bluff-v0 has no shipped policy"):
        mz.load_agent("expert", mz.load_game(BLUFF.name))


def test_a_program_may_have_an_expert_of_its_own(hununga):
    with mock.patch.dict(loading._factories):
        mine = mz.load_agent("random", hununga)
        mz.register_agent("expert", lambda game, seed: mine)
        assert mz.load_agent("expert", hununga) is mine
        assert not loading.is_built_in("expert")
    assert loading.is_built_in("expert:simulations=8")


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


@pytest.mark.parametrize("agent", ["ppo", "expert"])
def test_options_that_change_the_shapes_get_a_clear_error(agent):
    with pytest.raises(ValueError, match=f"'{agent}' of viginti-v0 cannot play under these"):
        mz.load_agent(agent, mz.load_game("viginti", board=SMALL_BOARD, pawns=2))


def test_playing_needs_no_torch():
    code = """
import sys; sys.modules["torch"] = None
import meeplezoo as mz
for agent in ("ppo:greedy=true", "expert:simulations=4"):
    print(mz.tournament("hununga", ["random", agent], games=20).ratings[0]["win_share"])"""
    assert run_python("-c", code).stdout == "1.0\n1.0\n"
