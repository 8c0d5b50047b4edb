import tomllib

import pytest

import meeplezoo as mz
from meeplezoo.agents.shipped import SIMULATIONS
from meeplezoo.training import TrainConfig
from meeplezoo.training.runs.configuring import games_of, load_start

from catalogue import SHOWCASES, SMALL_BOARD
from helpers import ROOT, random_states, run_python
from toys import BLUFF

SHIPPED = ROOT / "agents" / "shipped"


@pytest.mark.parametrize("name", SHOWCASES)
def test_each_is_small_and_has_a_recipe_for_all_player_counts(name):
    game = mz.load_game(name)
    assert (SHIPPED / f"{game.id}.npz").stat().st_size < 3_000_000
    recipe = TrainConfig(**tomllib.loads((SHIPPED / f"{game.id}.toml").read_text("utf-8")))
    assert set(recipe.player_counts or [2]) == set(game.definition.players)


@pytest.mark.parametrize("name", SHOWCASES)
def test_each_expert_is_small_and_is_the_network_of_a_recipe_for_all_player_counts(name):
    game = mz.load_game(name)
    assert max(path.stat().st_size for path in SHIPPED.glob(f"{game.id}-*.npz")) < 5_000_000
    recipe = TrainConfig(**tomllib.loads((SHIPPED / f"{game.id}-expert.toml").read_text("utf-8")))
    assert {one.players for one in games_of(game, recipe)[0]} == set(game.definition.players)
    shape = load_start(game, TrainConfig(algorithm=recipe.algorithm, start_from="expert")).settings
    for name in shape.keys() - {"encoder"}:
        assert shape[name] == list(getattr(recipe, name))


@pytest.mark.parametrize("name", SHOWCASES)
def test_selfplay_can_start_from_the_expert_of_any_game(name):
    config = TrainConfig(algorithm="selfplay", start_from="expert")
    assert load_start(mz.load_game(name), config).settings["encoder"] == "tactical"


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("hununga", {}),
        ("viginti", {"players": 4}),
        ("covenstead", {"players": 5, "ritual": False, "farmers": False}),
        ("wiraqocha", {"players": 3, "expansion": False}),
    ],
)
def test_the_expert_searches_with_its_games_budget_unless_given_another(name, options):
    game = mz.load_game(name, **options)
    view = next(one.view() for one in random_states(game, 1) if len(one.legal_actions()) > 2)
    budgets = {"": SIMULATIONS[game.id], ":simulations=8": 8, ":simulations=0": 0}
    for option, budget in budgets.items():
        found = mz.load_agent(f"expert{option}", game, 0).analyze(view)
        assert 0 < found.visits.sum() <= budget if budget else found.visits is None
        assert found.values.shape == (game.players,)


def test_a_game_of_your_own_has_no_expert():
    with pytest.raises(ValueError, match="bluff-v0 has no shipped policy"):
        mz.load_agent("expert", mz.load_game(BLUFF.name))


@pytest.mark.parametrize("name", ["random", "heuristic", "mcts", "ppo", "expert"])
def test_a_built_in_name_means_one_thing(name):
    with pytest.raises(ValueError, match=f"'{name}' belongs to a built-in agent"):
        mz.register_agent(name, lambda game, seed: None)


def documented_share(row, game):
    """From the manual's first table with such a row, which is that for two players."""
    lines = (ROOT / "docs/baselines.md").read_text(encoding="utf-8").splitlines()
    games, cells = (
        next(line for line in lines if line.startswith(start)).split(" | ")[1:]
        for start in ("| Share of wins", f"| {row}")
    )
    return float(cells[[one.strip(" |") for one in games].index(game)].split("%")[0]) / 100


def share_with_tolerance(name, agent, opponent, games):
    """The tolerance is three standard errors, since another processor plays other games."""
    ratings = mz.tournament(name, [agent, opponent], games=games).ratings
    row = next(row for row in ratings if row["name"] == agent)
    return row["win_share"], 0.75 * (row["win_share_high"] - row["win_share_low"])


@pytest.mark.parametrize("name", SHOWCASES)
def test_each_beats_the_heuristic_as_often_as_the_manual_says(name):
    """A change to an encoding that the weights were not trained on would show here."""
    share, tolerance = share_with_tolerance(name, "ppo", "heuristic", 600)
    assert share == pytest.approx(
        documented_share("`ppo` against `heuristic`", name), abs=tolerance
    )
    assert tolerance < 0.06


@pytest.mark.long
@pytest.mark.parametrize("name", SHOWCASES)
def test_each_experts_network_beats_ppo_as_often_as_the_manual_says(name):
    games = 160 if name == "wiraqocha" else 600  # whose games are slow, and nearly all won
    share, tolerance = share_with_tolerance(name, "expert:simulations=0", "ppo", games)
    assert share == pytest.approx(documented_share("Its network alone", name), abs=tolerance)
    assert tolerance < 0.06


@pytest.mark.long
@pytest.mark.parametrize(("name", "games"), [("hununga", 40), ("covenstead", 40), ("wiraqocha", 8)])
def test_each_expert_with_its_search_is_no_weaker_than_its_network(name, games):
    share, tolerance = share_with_tolerance(name, "expert", "ppo", games)
    assert share > max(documented_share("Its network alone", name) - tolerance, 0.45)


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
