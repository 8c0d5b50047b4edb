import ast
import csv
import dataclasses

import climb
import numpy as np
import pytest

import meeplezoo as mz
from meeplezoo.envs import compiled
from meeplezoo.envs.core.built_in_agent import Decisions
from meeplezoo.envs.core.inner_batch import InnerBatch
from meeplezoo.training import TrainConfig, train

import toys  # noqa: F401
from helpers import ROOT

torch = pytest.importorskip("torch")

LOOP = ROOT / "training" / "td" / "loop.py"
QUICK = {"algorithm": "td", "steps": 1024, "num_envs": 16, "evaluations": 0, "progress": False}


def arrays(path):
    return {name: values.tobytes() for name, values in np.load(path).items() if name != "meeplezoo"}


def shares(folder):
    with (folder / "curve.csv").open() as file:
        return [float(row["win_share"]) for row in csv.DictReader(file)]


def test_it_learns_a_users_game_at_every_table(tmp_path):
    settings = QUICK | {"steps": 40_000, "num_envs": 64, "evaluations": 1, "evaluation_games": 600}
    train("climb", out=tmp_path, player_counts=[2, 3], score_bonus=0.1, **settings)
    two, three = shares(tmp_path)
    assert two > 0.7
    assert three > 0.5


@pytest.mark.parametrize(("off_policy", "best"), [(True, 0), (False, 1 / 9)])
def test_its_values_are_those_of_its_own_play_or_off_policy_of_the_best(tmp_path, off_policy, best):
    """In one round of two steps, it is best to raise two pegs. Against random play that is 1/9."""
    game = mz.load_game("climb", rounds=1)
    settings = {"steps": 150_000, "num_envs": 128, "noise": 100, "gae_lambda": 1}
    path = train(game, out=tmp_path, learning_rate=0.02, off_policy=off_policy, **QUICK | settings)
    agent, state = mz.load_agent(path, game), game.new_state(0)
    assert agent.analyze(state.view()).values == pytest.approx([best, -best], abs=0.05)
    # After two pegs, a seat ends on 0 two times in three, and after one peg twice, once in three.
    state.apply(0)
    values = agent.analyze(state.view()).action_values
    assert values == pytest.approx([best - 1 / 3, best, best], abs=0.08)


@compiled
def margin(pos, config, seat):
    others = 0
    for other in range(config.players):
        others += climb.score(pos, config, other)
    return config.players * climb.score(pos, config, seat) - others


@pytest.mark.long
def test_with_stakes_its_values_are_payoffs(tmp_path):
    stakes = {"name": "climb_for_stakes", "payoff": margin, "payoff_bounds": (-4, 4)}
    definition = dataclasses.replace(mz.load_game("climb").definition, **stakes)
    game = mz.Game(definition, {"rounds": 1, "players": 3})
    settings = {"steps": 80_000, "noise": 1, "off_policy": True}
    path = train(game, out=tmp_path, learning_rate=0.02, **QUICK | settings)
    state = game.new_state(0)
    state.apply(0)
    values = mz.load_agent(path, game).analyze(state.view()).action_values
    assert values == pytest.approx([-2 / 3, 0, 0], abs=0.15)


def test_the_network_in_torch_gives_the_values_of_the_look_ahead(tmp_path):
    found = []

    def learn(run, afterstates=True):
        for weight in run.network.parameters():
            torch.nn.init.normal_(weight, std=0.2)
        for _ in run.updates():
            for _ in range(4):
                plans = run.games.look_ahead(run.agent(), noise=1.0)
                found.append((plans, run.network(plans.after)))
                run.games.step(plans.actions)

    settings = QUICK | {"algorithm": learn, "player_counts": [2, 3], "score_bonus": 0.2}
    train("climb", out=tmp_path, on_update=lambda _: False, **settings)
    assert 0 < sum(plans.ends_move.sum() for plans, _ in found) < 4 * 16
    for plans, (log_shares, gains, _) in found:
        floors = plans.after.floors
        outcomes = floors * (1 - (floors < 0).sum(1, keepdim=True) * log_shares.exp())
        leads = gains + plans.after.leads - plans.before.leads
        wanted = plans.ends_move[:, None] & (floors < 0)
        for kind, expected in enumerate((outcomes, leads)):
            torch.testing.assert_close(
                plans.values[:, kind][wanted], expected[wanted], atol=1e-4, rtol=1e-4
            )
        worth = plans.best[:, :, 0].sum(1) - plans.values[:, :, 0].sum(1)
        assert worth.min() > -1e-4
    assert any((plans.best != plans.values).any() for plans, _ in found)


@pytest.mark.parametrize(("name", "leans"), [("bluff", False), ("climb", True)])
def test_with_secrets_no_return_leans_on_another_seats_values(tmp_path, name, leans):
    from meeplezoo.training.td.loop import seen_returns

    found = []

    def learn(run, afterstates=True):
        for _ in run.updates():
            plans, steps = [], []
            for _ in range(60):
                plans.append(run.games.look_ahead(run.agent(), noise=1.0))
                steps.append(run.games.step(plans[-1].actions))
            regrets = [torch.zeros_like(plan.best) for plan in plans]
            wild = [
                one + 1000 * step.decisions.movers[:, None, None]
                for one, step in zip(regrets, steps, strict=True)
            ]
            values, _ = seen_returns(run, steps, plans, wild, regrets)[0]
            found.append(values[steps[0].decisions.movers == 0].max())

    train(name, out=tmp_path, on_update=lambda _: False, **QUICK | {"algorithm": learn})
    assert (found[0] > 10) == leans


def test_positions_in_mid_move_are_learned_where_moves_are_pruned(tmp_path):
    updates = []
    settings = QUICK | {"steps": 256, "num_envs": 2, "rollout_steps": 128}
    game = mz.load_game("climb", steps=100, rounds=1)
    path = train(game, out=tmp_path, on_update=updates.append, **settings)
    assert 0 < updates[0]["pruned"] < 1
    # The steps that are left are an input only in mid-move.
    assert np.load(path)["direct.weight"][:, -1].any()


def test_our_loop_imports_the_toolkit_alone():
    imports = [node for node in ast.walk(ast.parse(LOOP.read_text())) if hasattr(node, "module")]
    assert {one.module for one in imports} == {"typing", "torch", "meeplezoo.training.toolkit"}


def test_a_copy_of_the_loop_a_resumed_run_and_more_threads_give_the_same_policy(command, tmp_path):
    (tmp_path / "copied_td.py").write_text(LOOP.read_text())
    flags = "--steps 2048 --num-envs 16 --evaluations 0 --opponent self --opponent past"
    for algorithm in ("td", "copied_td:learn"):
        assert command(f"train climb --algorithm {algorithm} --out {algorithm[:2]} {flags}")[0] == 0
    settings = QUICK | {"steps": 2048, "opponent": ["self", "past"], "resume": True}
    train("climb", out="parts", on_update=lambda metrics: metrics["steps"] < 1024, **settings)
    train("climb", out="parts", **settings)
    assert arrays("td/last.npz") == arrays("co/last.npz") == arrays("parts/last.npz")


def test_threads_share_the_look_ahead(tmp_path):
    game = mz.load_game("climb", steps=3)
    agent = mz.load_agent(climb.saved(tmp_path, game, climb.random_weights(game)), game, 0)
    decisions, plans = (
        Decisions(InnerBatch.holding(game, [game.new_state(0)] * 9), np.arange(9)),
        [],
    )
    for threads in (1, 3):
        agent.reset(0)
        plans.append(agent.plan(decisions, noise=1.0, threads=threads))
    assert len(set(plans[0].actions)) > 1
    assert [one.tobytes() for one in plans[0]] == [one.tobytes() for one in plans[1]]


def test_a_run_starts_from_a_file_at_another_score_bonus(tmp_path):
    first = train("climb", out=tmp_path / "a", hidden=[16], score_bonus=0.1, **QUICK)
    settings = QUICK | {"score_bonus": 0.3, "learning_rate": 0, "start_from": first}
    old, new = np.load(first), np.load(train("climb", out=tmp_path / "b", **settings))
    assert (new["layers.0.weight"] == old["layers.0.weight"]).all()
    assert new["layers.1.weight"][3:6] == pytest.approx(3 * old["layers.1.weight"][3:6])
    assert new["scales"] == pytest.approx([1, 0.3])
    with pytest.raises(ValueError, match="trains a policy that scores actions, and start_from="):
        train("climb", out=tmp_path / "c", algorithm="selfplay", start_from=first)
    with pytest.raises(ValueError, match="trains the values of afterstates.* start_from='ppo'"):
        train("hununga", out=tmp_path / "c", algorithm="td", start_from="ppo")


def test_only_the_steps_past_half_of_the_longest_game_pay_the_stall_cost():
    from meeplezoo.training.toolkit.games import Games

    game = mz.load_game("hununga")
    costs = {"move_cost": 0.25, "stall_cost": 0.5, "longest_game": 60}
    games = Games(
        [game], TrainConfig(algorithm="td", opponent="self", **costs), torch.device("cpu")
    )
    games.start(0)
    is_late = games.saved()[0]["lengths"] > 60
    choices = games.decisions().choices
    rewards = games.step(choices.actions[choices.offsets[:-1]]).rewards
    assert rewards[is_late, 1].unique().tolist() == [-0.75]
    assert rewards[~is_late, 1].unique().tolist() == [-0.25]
    with pytest.raises(ValueError, match="stall_cost begins at half of longest_game"):
        TrainConfig(algorithm="td", stall_cost=0.5)


def test_its_defaults_follow_the_game():
    climbing, covenstead = (
        TrainConfig.for_game(name, algorithm="td") for name in ("climb", "covenstead")
    )
    assert (climbing.encoder, covenstead.encoder) == ("flat", "summary")
    assert (climbing.off_policy, covenstead.off_policy) == (False, True)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"algorithm": "td", "entropy_bonus": 0.1}, "entropy_bonus is for .* not 'td'"),
        ({"algorithm": "td", "network": "networks:Plain"}, "network is for .* not 'td'"),
        ({"algorithm": "selfplay", "noise": 0.1}, "noise is for the algorithm 'td'"),
        ({"algorithm": "selfplay", "afterstates": True}, "afterstates is for the algorithm 'td'"),
    ],
)
def test_a_setting_of_another_algorithm_is_refused(settings, message):
    with pytest.raises(ValueError, match=message):
        TrainConfig.for_game("hununga", **settings)


def test_an_encoder_in_python_is_refused(hununga):
    class Encoder:
        space = hununga.encoder("flat").space

        def __call__(self, view):
            return view.observation()

    with pytest.raises(ValueError, match="compiled code, so encoder must name an encoding"):
        TrainConfig.for_game("hununga", algorithm="td", encoder=Encoder())
