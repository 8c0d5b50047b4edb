from pathlib import Path
from unittest import mock

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import meeplezoo as mz
from meeplezoo.agents import heuristic as heuristics
from meeplezoo.agents import register_heuristic
from meeplezoo.agents.networks import network
from meeplezoo.envs import compiled

import toys  # noqa: F401
from helpers import ROOT, play, random_states


class Nth:
    def __init__(self, game, seed, index=0):
        self.index = index

    def act(self, view):
        return view.legal_actions()[self.index]


@pytest.fixture
def views(hununga):
    return [state.view() for state in random_states(hununga, games=1) if not state.is_over]


@pytest.mark.parametrize("name", ["random", "heuristic", "mcts:simulations=8", "ppo"])
class TestBuiltIn:
    def test_one_at_a_time_or_together_the_moves_are_the_same_and_legal(self, name, hununga, views):
        agent = mz.load_agent(name, hununga, seed=3)
        singly = [agent.act(view) for view in views]
        agent.reset(3)
        assert agent.act_batch(views).tolist() == singly
        assert all(view.action_mask[action] for view, action in zip(views, singly, strict=True))

    def test_the_seed_matters(self, name, hununga, views):
        first, second = (mz.load_agent(name, hununga, seed).act_batch(views) for seed in (0, 1))
        assert (first != second).any()

    def test_it_takes_only_the_movers_view(self, name, hununga):
        agent, state = mz.load_agent(name, "hununga"), hununga.new_state(seed=0)
        with pytest.raises(ValueError, match="agents act on a View"):
            agent.act(state)
        with pytest.raises(mz.IllegalActionError, match="player_1 is not to move"):
            agent.act(state.view(1))


def test_hunungas_heuristic_contests_the_objective(hununga):
    state = play(hununga.new_state(manual_chance=True), "roll 2; roll 1")
    play(state, "use 2 d2; to d4; use 1 c2; to c3; roll 2; roll 1")
    agent = mz.load_agent("heuristic", hununga, seed=0)
    while state.player == 1:
        state.apply(agent.act(state.view()))
    assert state.scores.tolist() == [0, 0]


def test_a_heuristic_cannot_read_the_true_secrets(monkeypatch):
    @compiled
    def peek(pos, config, mask, ratings):
        ratings[int(pos.cards[1] > 2)] = 1

    game = mz.load_game("bluff")
    with pytest.raises(ValueError, match="bluff-v0 has no heuristic"):
        mz.load_agent("heuristic", game)
    monkeypatch.setattr(heuristics, "_heuristics", {})  # or later tests' searches would play by it
    register_heuristic("bluff", peek)
    deals = [play(game.new_state(manual_chance=True), f"deal 1; deal {card}") for card in (1, 4)]
    moves = [mz.load_agent("heuristic", game, 0).act_batch([deal.view()] * 20) for deal in deals]
    assert moves[0].tolist() == moves[1].tolist()
    assert set(moves[0]) == {0, 1}


class TestPolicyAgent:
    def test_it_samples_the_softmax_over_legal_actions_unless_greedy(self):
        def logits(observations, masks):
            assert (observations.shape[1:], masks.dtype) == ((6,), bool)
            return np.tile(np.log([1, 3, 1000]), (len(masks), 1))

        views = [mz.load_game("bluff").new_state(seed=0).view()] * 2000
        counts = np.bincount(mz.policy_agent(logits, seed=0).act_batch(views), minlength=3)
        assert counts / 2000 == pytest.approx([0.25, 0.75, 0], abs=0.03)
        assert counts[2] == 0
        assert set(mz.policy_agent(logits, greedy=True).act_batch(views)) == {1}

    def test_it_gets_the_encoder_that_it_names(self, views):
        shapes = []
        agent = mz.policy_agent(lambda obs, masks: shapes.append(obs.shape) or masks, "planes")
        agent.act_batch(views[:3])
        assert shapes == [(3, *views[0].game.encoder("planes").space.shape)]

    def test_a_torch_module_needs_no_glue(self, hununga, views):
        torch = pytest.importorskip("torch")
        layer = torch.nn.Linear(hununga.observation_space.shape[0], hununga.num_actions)
        agent = mz.policy_agent(lambda observations, masks: layer(torch.as_tensor(observations)))
        assert agent.act(views[0]) in views[0].legal_actions()

    @pytest.mark.parametrize(
        ("logits", "cause"), [(np.zeros(329), "shaped"), (np.full((1, 329), np.nan), "NaN")]
    )
    def test_bad_logits(self, views, logits, cause):
        with pytest.raises(ValueError, match=cause):
            mz.policy_agent(lambda observations, masks: logits).act(views[0])


class TestNames:
    def test_a_registered_factory_with_options(self, hununga, views):
        mz.register_agent("nth", Nth)
        assert mz.load_agent("nth:index=-1", hununga).act(views[0]) == views[0].legal_actions()[-1]
        with pytest.raises(ValueError, match="did you mean 'index'"):
            mz.load_agent("nth:indx=1", hununga)

    def test_module_and_factory(self, hununga, tmp_path, monkeypatch):
        (tmp_path / "my_bots.py").write_text(
            "import types\n"
            "def make(game, seed, n=0): return types.SimpleNamespace(act=len, got=(game, seed, n))"
        )
        monkeypatch.syspath_prepend(tmp_path)
        assert mz.load_agent("my_bots:make", "hununga", seed=4).got == (hununga, 4, 0)
        assert mz.load_agent("my_bots:make:n=2", "hununga", seed=4).got == (hununga, 4, 2)

    @pytest.mark.parametrize(
        ("spec", "cause"),
        [
            ("radom", r"unknown agent 'radom' \(did you mean 'random'\?\)"),
            ("", "unknown agent ''"),
            ("random:greedy=true", "takes no options"),
            ("heuristic:a=1,b", "as NAME=VALUE"),
            ("run/policy.npz:greedy", "as NAME=VALUE"),
            ("no_such_module:make", "No module named 'no_such_module'"),
            ("json:nothing", "has no attribute 'nothing'"),
            ("math:pi", "is not a factory"),
            ("operator:eq", "gave no agent"),
            ("model.zip", "load it as 'sb3:model.zip'"),
            (Nth, r"an object with a method act\(view\)"),
        ],
    )
    def test_bad_names(self, hununga, spec, cause):
        with pytest.raises(ValueError, match=cause):
            mz.load_agent(spec, hununga)

    def test_built_in_names_cannot_be_taken(self):
        with pytest.raises(ValueError, match="belongs to a built-in agent"):
            mz.register_agent("random", Nth)


def test_a_misspelt_encoder_stops_a_tournament_before_its_first_game():
    agent = mz.policy_agent(lambda observations, masks: masks, encoder="flt")
    with pytest.raises(ValueError, match="did you mean 'flat'"):
        mz.tournament("hununga", [agent, "random"])


@pytest.mark.parametrize("value", [r"C:\models\a.pt", "http://localhost:8000/v1"])
def test_an_options_value_may_hold_colons(value):
    assert mz.load_agent(f"misfits:Misfit:fault={value}", "hununga").fault == value


@pytest.mark.parametrize("path", [r"C:\runs\a.npz", "runs/a:lr=0.1/policy.npz"])
def test_so_may_a_policys_path(path):
    with pytest.raises(FileNotFoundError) as error:
        mz.load_agent(f"{path}:greedy=true", "hununga")
    assert repr(str(Path(path))) in str(error.value)


def test_a_policy_may_rule_out_some_legal_actions_and_not_all(hununga):
    view = hununga.new_state(0).view()
    last = np.where(np.arange(hununga.num_actions) == view.legal_actions()[-1], 0, -np.inf)
    assert mz.policy_agent(lambda _, masks: last[None]).act(view) == view.legal_actions()[-1]
    with pytest.raises(ValueError, match="-inf for every legal action"):
        mz.policy_agent(lambda _, masks: np.where(masks, -np.inf, 0)).act(view)


@pytest.mark.parametrize(
    "name",
    ["ppo", f"{ROOT}/agents/shipped/viginti-v0-suite-1.npz:simulations=2"],
    ids=["alone", "in a search"],
)
def test_a_network_plays_on_one_thread_and_leaves_the_users_setting(name):
    game = mz.load_game("viginti")
    agent, seen, relu = mz.load_agent(name, game), set(), network._relu

    def threads():
        return {one["num_threads"] for one in threadpool_info() if "numpy" in one["filepath"]}

    with (
        threadpool_limits(2, "blas"),
        mock.patch.object(network, "_relu", lambda values: seen.update(threads()) or relu(values)),
    ):
        agent.analyze(game.new_state(0).view())
        assert (seen, threads()) == ({1}, {2})
