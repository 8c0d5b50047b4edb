"""Luck has a mean of zero, whatever the values and whatever the entrants do."""

import numpy as np
import pytest

import meeplezoo as mz
from meeplezoo.agents.luck import expected_values, judge_for
from meeplezoo.envs.core.built_in_agent import Analysis, BuiltInAgent
from meeplezoo.envs.core.inner_batch import InnerBatch
from meeplezoo.training.tournaments.results.adjusted import less_luck, measure_luck

import leduc  # noqa: F401 (registers the game)
import toys  # noqa: F401
from helpers import ROOT, play


class Superstitious(BuiltInAgent):
    """Its values are wrong on purpose: a wild function of the mover's view, in seat 0's favour."""

    def __init__(self):
        super().__init__(0)

    def choose(self, decisions):
        return decisions.masks.argmax(axis=1)

    def analyze_decisions(self, decisions):
        seen, players = decisions.observations("flat"), decisions.game.players
        whims = np.sin(seen @ np.random.default_rng(0).normal(size=(seen.shape[1], players)) * 9)
        return Analysis(decisions.masks, (whims**3 + (np.arange(players) == 0)) / 2)


class SoreLoser:
    """It forfeits after some rolls and not after others."""

    def act(self, view):
        is_sore = int(1000 * view.observation() @ np.sqrt(np.arange(view.observation().size))) % 9
        return view.legal_actions()[0] if is_sore else -1


def luck_of(result, agent):
    return measure_luck(result.setup, result.archive, judge_for(agent, result.game), np.inf).by_seat


@pytest.mark.parametrize(
    ("name", "options", "games"),
    [
        ("leduc", {}, 6000),
        ("bluff", {"players": 4}, 4000),  # whose deal has 256 outcomes, and so is sampled
        ("hununga", {"max_turns": 3}, 2000),
        ("wiraqocha", {"max_turns": 2, "players": 3}, 300),
    ],
)
def test_wrong_values_add_no_bias_with_secrets_truncation_and_forfeits(name, options, games):
    result = mz.tournament(name, [SoreLoser(), "random"], games=games, **options)
    assert 0 < result.balance["forfeited"] < games or name == "bluff"
    assert result.balance["truncated"] or "max_turns" not in options
    luck, seats = luck_of(result, Superstitious()), result.game.players
    for of_whom in (luck[:, 0], (luck * (result.rows.seating == 0)).sum(axis=1)):
        rotations = of_whom.reshape(-1, seats).mean(axis=1)
        assert rotations.std() > 0.05
        assert abs(rotations.mean()) < 3.3 * rotations.std() / np.sqrt(len(rotations))


@pytest.mark.parametrize("most", [1, 5, 21, 36])
def test_the_mean_over_two_dice_is_exact_or_else_without_bias(hununga, most):
    opening, agent = hununga.new_state(manual_chance=True), Superstitious()
    rolls = [play(opening.clone(), f"roll {a}; roll {b}") for a in range(1, 7) for b in range(1, 7)]
    exact = agent.analyze_batch([state.view() for state in rolls]).values.mean(axis=0)
    found = expected_values(agent, InnerBatch.holding(hununga, [opening] * 2000), 0, most)
    assert found.mean(axis=0) == pytest.approx(exact, abs=3.3 * found.std(axis=0).max() / 44 + 1e-6)
    assert (found.std(axis=0).max() < 1e-6) == (most == 36)


def test_useless_values_hardly_widen_an_interval():
    results, noise = np.random.default_rng(0).normal(size=(2, 2000))
    assert less_luck(results, 3 * noise).std() < 1.02 * results.std()
    assert less_luck(results, results).std() < 1e-9


def test_a_sweep_less_its_luck_still_allows_for_three_losses():
    result = mz.tournament("hununga", ["heuristic", "random"], games=200, luck=True)
    assert result.ratings[1]["win_share"] == 0
    assert 0.03 <= result.ratings[1]["adjusted_high"] < 0.06
    assert "-0.0" not in str(result)


def test_a_tournament_adds_adjusted_shares_also_afterwards_and_changes_no_game(tmp_path, command):
    network = ROOT / "agents" / "shipped" / "hununga-v0-suite-1.npz"
    entrants, out = ["ppo", f"{network}:greedy=true"], tmp_path / "t"
    plain = mz.tournament("hununga", entrants, games=300, out=out)
    adjusted = mz.tournament("hununga", entrants, games=300, luck=True)
    assert adjusted.games == plain.games
    assert adjusted.ratings == mz.training.load_tournament(out, luck=True).ratings
    best, before = adjusted.ratings[0], plain.ratings[0]
    assert {key: best[key] for key in before} == before
    assert best["adjusted_low"] < 0.649 < best["adjusted_high"]  # as 20,000 games have it
    width = best["adjusted_high"] - best["adjusted_low"]
    assert width < 0.6 * (best["win_share_high"] - best["win_share_low"])
    printed = command(f"tournament hununga {' '.join(entrants)} --games 300 --out t --luck")[1]
    assert f"{best['adjusted']:.1%}" in printed
    assert "Less luck" in (out / "report.html").read_text("utf-8")


def test_a_tournament_says_why_it_cannot_take_the_luck_out():
    with pytest.raises(ValueError, match="bluff-v0 has no expert, so name an agent with values"):
        mz.tournament("bluff", ["random"] * 2, luck=True)
