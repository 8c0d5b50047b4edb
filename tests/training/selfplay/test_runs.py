import csv
import json
import os
import shutil
import socket
import types
from unittest import mock

import numpy as np
import pytest
from gymnasium.spaces import Box

import meeplezoo as mz
from meeplezoo.training import train

import toys  # noqa: F401
from helpers import ROOT, play, random_states, run_python

torch = pytest.importorskip("torch")
from meeplezoo.training.selfplay import loop  # noqa: E402

SHIPPED = ROOT / "agents" / "shipped"
QUICK = {"algorithm": "selfplay", "steps": 1024, "num_envs": 16, "rollout_steps": 16}
QUICK |= {"batch_size": 64, "evaluations": 1, "evaluation_games": 10, "progress": False}
LEAGUE = QUICK | {"steps": 2048, "opponent": ["self", "past", "heuristic"], "evaluations": 3}
LEAGUE |= {"longest_game": 30}


def curve(folder):
    with (folder / "curve.csv").open() as file:
        return list(csv.DictReader(file))


def outcome(folder):
    weights = [
        {name: values.tobytes() for name, values in np.load(folder / file).items()}
        for file in ("policy.npz", "last.npz")
    ]
    return weights, [row | {"seconds": None} for row in curve(folder)]


def after_calls(count, then):
    """Has `then` take the place of the loss, once it has been worked out so many times."""
    real, calls = loop.ppo_loss, iter(range(10**6))
    return mock.patch.object(
        loop, "ppo_loss", lambda *a: real(*a) if next(calls) < count else then(*real(*a))
    )


def first_legal(decisions):
    return decisions.choices.actions[decisions.choices.offsets[:-1]]


def interrupt(*_):
    raise KeyboardInterrupt


@pytest.mark.parametrize("players", [2, 5])
def test_every_seat_learns_a_users_game_with_secrets(tmp_path, players):
    game = mz.load_game("bluff", players=players)
    policy = train(game, out=tmp_path, **QUICK | {"steps": 12_000, "num_envs": 64})
    agent = mz.load_agent(f"{policy}:greedy=true", game)
    for card, call in enumerate(["low", "low", "high", "high"], 1):
        state = play(game.new_state(manual_chance=True), *[f"deal {card}"] * players)
        assert state.action_name(agent.act(state.view())) == call


def test_a_short_run_of_hununga_beats_random_and_its_values_foresee_the_end(tmp_path, hununga):
    settings = {
        "algorithm": "selfplay",
        "steps": 300_000,
        "num_envs": 256,
        "batch_size": 512,
        "evaluations": 1,
        "progress": False,
    }
    agent = mz.load_agent(train(hununga, out=tmp_path, **settings), hununga, seed=0)
    assert float(curve(tmp_path)[-1]["win_share"]) > 0.85
    agreements = []
    for seed in range(40):
        state = hununga.new_state(seed)
        while not state.is_over:
            state.apply(agent.act(view := state.view()))
        inputs = view.observation("tactical")[np.newaxis], view.action_mask[np.newaxis] > 0
        own, others = agent.policy.evaluate(*inputs)[1][0]
        agreements.append((own > others) == (state.returns[view.seat] > 0))
    assert np.mean(agreements) > 0.7


def test_the_seed_decides_the_policy_and_torchs_generator_is_left_alone(tmp_path):
    before = torch.get_rng_state().tolist()
    for folder, seed in (("a", 1), ("b", 1), ("c", 2)):
        train("hununga", out=tmp_path / folder, seed=seed, **QUICK)
    assert outcome(tmp_path / "a") == outcome(tmp_path / "b") != outcome(tmp_path / "c")
    assert torch.get_rng_state().tolist() == before


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    folder = tmp_path_factory.mktemp("unbroken")
    train("hununga", out=folder, **LEAGUE)
    return folder


@pytest.mark.parametrize("calls", [3, 10, 25])
def test_after_ctrl_c_a_resumed_run_ends_as_an_unbroken_one(tmp_path, unbroken, calls):
    with after_calls(calls, interrupt), pytest.raises(KeyboardInterrupt):
        train("hununga", out=tmp_path, **LEAGUE)
    assert (tmp_path / "checkpoint.pt").exists() == (calls > 3)
    train("hununga", out=tmp_path, resume=True, **LEAGUE)
    assert outcome(tmp_path) == outcome(unbroken)


def test_after_a_kill_resume_alone_is_enough(tmp_path, unbroken):
    code = f"""
import os, meeplezoo as mz
from meeplezoo.training.selfplay import loop
real, calls = loop.ppo_loss, iter(range(10**6))
loop.ppo_loss = lambda *a: real(*a) if next(calls) < 18 else os._exit(9)
mz.training.train("hununga", out={str(tmp_path)!r}, checkpoint_seconds=0, **{LEAGUE!r})"""
    assert run_python("-c", code, check=False).returncode == 9
    assert 0 < torch.load(tmp_path / "checkpoint.pt", weights_only=True)["steps"] < LEAGUE["steps"]
    train("hununga", out=tmp_path, resume=True, progress=False)
    assert outcome(tmp_path) == outcome(unbroken)


def test_a_loss_that_turns_nan_stops_the_run_and_keeps_the_last_good_checkpoint(tmp_path, unbroken):
    with (
        after_calls(18, lambda loss, parts: (loss * np.nan, parts)),
        pytest.raises(ValueError, match="the policy diverged by step"),
    ):
        train("hununga", out=tmp_path, **LEAGUE)
    mz.load_agent(tmp_path / "last.npz", "hununga")
    train("hununga", out=tmp_path, resume=True, progress=False)
    assert outcome(tmp_path) == outcome(unbroken)


@pytest.mark.parametrize("algorithm", ["selfplay", "ppo"])
def test_a_budget_of_seconds_ends_the_run_and_drives_its_schedules(tmp_path, algorithm):
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    ticks = iter(range(10**6))
    clock = types.SimpleNamespace(perf_counter=lambda: next(ticks))
    settings = {name: value for name, value in QUICK.items() if name != "steps"}
    settings |= {"algorithm": algorithm, "evaluations": 2, "evaluate_against": "random"}
    with mock.patch("meeplezoo.training.runs.tracker.time", clock):
        train("hununga", out=tmp_path, seconds=20, learning_rate=0.001, **settings)
        first, last = (float(row["seconds"]) for row in curve(tmp_path))
        assert 10 <= first < 14
        assert 20 <= last < 24
        logs = EventAccumulator(str(tmp_path / "tensorboard")).Reload()
        rates = [event.value for event in logs.Scalars("train/learning_rate")]
        assert rates == sorted(rates, reverse=True)
        assert rates[-1] < 0.0003 < 0.0009 < rates[0]
        train("hununga", out=tmp_path, resume=True, seconds=40, progress=False)
    assert 40 <= float(curve(tmp_path)[-1]["seconds"]) < 44


@pytest.mark.parametrize("algorithm", ["selfplay", "ppo"])
def test_one_run_mixes_player_counts_and_options_and_reports_each(tmp_path, algorithm):
    mixed = {"player_counts": [2, 5], "option_sets": [{"ritual": True}, {"ritual": False}]}
    settings = QUICK | {"algorithm": algorithm, "evaluate_against": "random", "steps": 256}
    train("covenstead", out=tmp_path, **mixed, **settings)
    assert [(row["options"], row["players"]) for row in curve(tmp_path)] == [
        (f"ritual={ritual}", players) for ritual in ("true", "false") for players in "25"
    ]
    assert "5 players" in (tmp_path / "curve.svg").read_text()


def test_a_moves_cost_falls_on_every_seat_and_leaves_the_outcome_alone(hununga):
    from meeplezoo.training.toolkit.games import Games

    def rewards(cost):
        config = mz.training.TrainConfig(algorithm="selfplay", opponent="self", move_cost=cost)
        games = Games([hununga], config, torch.device("cpu"))
        games.start(0)
        return games.step(first_legal(games.decisions())).rewards

    assert (rewards(0.25) - rewards(0)).unique(dim=0).tolist() == [[[0, 0], [-0.25, -0.25]]]


def test_no_game_runs_on_past_longest_game_by_more_than_a_rollout(tmp_path):
    def longest(folder, **settings):
        train("wiraqocha", out=folder, **QUICK | {"evaluations": 0}, **settings)
        return torch.load(folder / "checkpoint.pt", weights_only=True)["tables"][0]["lengths"].max()

    assert longest(tmp_path / "a", longest_game=20) <= 2 * 20 + QUICK["rollout_steps"]
    assert longest(tmp_path / "b", longest_game=0) > 200


def test_option_sets_from_the_command_line(command, tmp_path):
    sets = "--option-sets max_turns=9 --option-sets max_turns=12"
    flags = "--algorithm selfplay --steps 1 --num-envs 8 --evaluation-games 2"
    assert command(f"train hununga --out run {flags} {sets}")[0] in (0, None)
    assert {row["options"] for row in curve(tmp_path / "run")} == {"max_turns=9", "max_turns=12"}


def logits_of(spec, game):
    views = [state.view() for state in random_states(game, games=1) if not state.is_over]
    masks = np.array([view.action_mask for view in views], bool)
    observations = np.array([view.observation("tactical") for view in views])
    return mz.load_agent(spec, game).policy(observations, masks)[masks]


def test_a_run_starts_from_a_shipped_policy_or_from_a_file_of_either_format(tmp_path, hununga):
    unchanged = QUICK | {"learning_rate": 0, "steps": 1}
    first = train(hununga, out=tmp_path / "first", start_from="ppo", **unchanged)
    assert logits_of(first, hununga) == pytest.approx(logits_of("ppo", hununga), abs=1e-4)
    second = train(hununga, out=tmp_path / "second", start_from=first, **QUICK)
    third = train(hununga, out=tmp_path / "third", start_from=second, **unchanged)
    assert outcome(third.parent)[0] == outcome(second.parent)[0] != outcome(first.parent)[0]
    second.unlink()  # a run that goes on no longer needs it
    train(hununga, out=third.parent, resume=True, steps=1024, progress=False)
    assert int(curve(third.parent)[-1]["steps"]) == 1024


@pytest.mark.parametrize("algorithm", ["selfplay", "ppo"])
def test_a_best_response_pays_for_its_moves_only_if_asked(algorithm):
    def cost(**changes):
        config = mz.training.TrainConfig.for_game("wiraqocha", algorithm=algorithm, **changes)
        return config.move_cost

    assert cost() == cost(opponent=["self", "heuristic"]) > 0
    assert cost(opponent="heuristic") == 0
    assert cost(opponent="heuristic", move_cost=0.001) == 0.001


def test_a_best_response_says_how_exploitable_its_opponent_is(tmp_path, capsys):
    settings = QUICK | {"steps": 8000, "num_envs": 64, "progress": True, "evaluation_games": 500}
    train("bluff", out=tmp_path, opponent="random", exploitability_games=500, **settings)
    (result,) = json.loads((tmp_path / "exploitability.json").read_text())["results"]
    assert (result["opponent"], result["games"]) == ("random", 500)
    assert result["steps"] >= 8000
    assert result["low"] < 0.75 < result["high"]  # it always wins, and shares half of the wins
    assert result["win_share"] != float(curve(tmp_path)[-1]["win_share"])  # the dice are new
    assert f"the best response wins {result['win_share']:.1%}" in capsys.readouterr().err


def test_an_opponent_that_remembers_sees_whole_games_from_one_seat_each(tmp_path):
    seen = []

    class Remembering:
        def reset(self, seed):
            self.views = []
            seen.append(self.views)

        def act(self, view):
            self.views.append(view.seat)
            return view.legal_actions()[0]

    settings = QUICK | {"evaluations": 0, "exploitability_games": 0}
    train("bluff", players=3, out=tmp_path, opponent=Remembering(), **settings)
    assert {tuple(seats) for seats in seen if seats} == {(0,), (1,), (2,)}


def test_an_opponents_illegal_move_is_an_error_and_frees_the_folder(tmp_path):
    with pytest.raises(mz.IllegalActionError):
        train("bluff", out=tmp_path, opponent=types.SimpleNamespace(act=lambda _: 2), **QUICK)
    assert not list(tmp_path.glob("[!.]*"))


def test_an_encoder_in_python_and_two_threads(tmp_path):
    class Card:
        space = Box(0, 255, (2, 3), np.uint8)

        def __call__(self, view):
            return view.observation().reshape(2, 3)

    settings = QUICK | {"steps": 6000, "threads": 2, "opponent": ["self", "past"]}
    policy = train("bluff", out=tmp_path, encoder=Card(), **settings)
    agent = mz.load_agent(policy, "bluff", encoder=Card(), greedy=True)
    deals = [mz.load_game("bluff").new_state(manual_chance=True) for _ in range(2)]
    views = [
        play(deal, f"deal {card}; deal 1").view() for deal, card in zip(deals, "14", strict=True)
    ]
    assert [agent.act(view) for view in views] == [0, 1]


def test_rollouts_in_which_every_move_is_forced_do_no_harm(tmp_path):
    sizes, real = [], loop.ppo_loss
    settings = QUICK | {"num_envs": 1, "rollout_steps": 2, "steps": 120, "evaluations": 0}
    with mock.patch.object(loop, "ppo_loss", lambda *a: sizes.append(len(a[1].games)) or real(*a)):
        mz.load_agent(train("wiraqocha", out=tmp_path, **settings), "wiraqocha")
    assert set(sizes) == {0, 1, 2}


def test_a_loss_on_the_opponents_move_arrives_in_the_learners_step_before_it(hununga):
    from meeplezoo.training.toolkit.games import Games

    settings = {"algorithm": "selfplay", "opponent": "heuristic", "num_envs": 8}
    games = Games([hununga], mz.training.TrainConfig(**settings), torch.device("cpu"))
    games.start(seed=0)
    games.begin_rollout(None, seed=0)
    outcomes = []
    for _ in range(200):
        decisions, _, rewards, ended = games.step(first_legal(games.decisions()))
        outcomes += rewards[decisions.games, 0, decisions.movers][ended[decisions.games]].tolist()
    assert len(outcomes) > 20
    assert np.mean(outcomes) < -0.8  # the first legal action is no match for the heuristic


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        (
            {"algorithm": "self-play"},
            "algorithm must be 'ppo', 'selfplay', 'td', a function, or MOD",
        ),
        ({"imitation_steps": 5}, "imitation_steps is for the algorithm 'ppo', not 'selfplay'"),
        ({"teacher": "random"}, "teacher is for the algorithm 'ppo'"),
        ({"policy": "MlpPolicy"}, "policy is for the algorithm 'ppo'"),
        ({"callbacks": [print]}, "callbacks is for the algorithm 'ppo'"),
        ({"algorithm": "ppo", "start_from": "ppo"}, "start_from is for the algorithm 'selfplay'"),
        ({"start_from": "heuristic"}, "start_from must be a policy's .npz file"),
        ({"start_from": "ppo", "hidden": [8]}, "start_from does not fit .* head.0.weight"),
        ({"start_from": "ppo", "encoder": "flat"}, "start_from does not fit"),
        ({"seconds": -1}, "seconds must be"),
        ({"rollout_steps": 1}, "rollout_steps must be 2 or more"),
        ({"option_sets": [{"ritual": False}]}, "ritual"),
        ({"option_sets": [{"max_turns": 5}], "max_turns": 6}, "max_turns is given both"),
        ({"opponent": "nobody"}, "unknown agent 'nobody'"),
        ({"device": "abacus"}, "device 'abacus' cannot be used"),
        ({"num_envs": 100_000, "rollout_steps": 100_000}, "would take"),
        ({"hidden": [4096] * 16}, "a policy's file holds up to 256 MiB"),
        ({"hidden": [4096] * 3, "batch_size": 10**7, "num_envs": 10**5}, "training a network with"),
        ({"progress": print}, "progress must be true or false"),
    ],
)
def test_bad_settings_are_named_and_leave_no_folder(tmp_path, settings, cause):
    with pytest.raises(ValueError, match=cause):
        train("hununga", out=tmp_path / "run", **{"algorithm": "selfplay"} | settings)
    assert not (tmp_path / "run").exists()


@pytest.mark.skipif(os.name != "posix", reason="names the loopback interface")
def test_two_processes_under_torchrun_learn_one_policy_and_resume(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(f"""
import atexit, pathlib, torch, meeplezoo as mz
from meeplezoo.training.selfplay import loop
from networks import Noisy
threads = pathlib.Path("/proc/self/task").glob
atexit.register(lambda: print("threads:", *(one.read_text() for one in threads("*/comm"))))
loss, calls = loop.ppo_loss, iter(range(10**6))
def noting(run):
    loop.learn(run)
    torch.save(run.network.state_dict(), f"rank{{run.rank}}.pt")
own = dict(algorithm=noting, network=Noisy, steps=10**6, on_update=lambda now: now["steps"] < 1024)
mz.training.train("hununga", out="stopped", **{QUICK!r} | own)
mz.training.train("hununga", out="unbroken", **{QUICK | {"steps": 2048}!r})
loop.ppo_loss = lambda *a: 1 / 0 if next(calls) == 10 else loss(*a)
try:
    mz.training.train("hununga", out="resumed", **{QUICK | {"steps": 2048}!r})
except ZeroDivisionError:
    torch.distributed.barrier()
    mz.training.train("hununga", out="resumed", resume=True, progress=False)
""")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    launch = (
        f"-m torch.distributed.run --nproc-per-node 2 --master-addr 127.0.0.1 --master-port {port}"
    )
    loopback = socket.if_indextoname(1)
    ended = run_python(*launch.split(), script, cwd=tmp_path, GLOO_SOCKET_IFNAME=loopback).stdout
    assert ended.count("threads:") == 2
    assert "pt_gloo_runloop" not in ended
    weights = [torch.load(tmp_path / f"rank{rank}.pt", weights_only=True) for rank in range(2)]
    torch.testing.assert_close(*weights, rtol=0, atol=0)
    assert torch.load(tmp_path / "stopped" / "checkpoint.pt")["steps"] == 1024
    assert outcome(tmp_path / "resumed") == outcome(tmp_path / "unbroken")
    stored = torch.load(tmp_path / "resumed" / "checkpoint.pt", weights_only=True)
    assert stored["steps"] == 2048
    assert not set(stored["tables"][0]["dice"].tolist()) & set(stored["tables"][1]["dice"].tolist())

    train("hununga", out=tmp_path / "resumed", resume=True, steps=2304, progress=False)
    assert curve(tmp_path / "resumed")[-1]["steps"] == "2304"


@pytest.mark.long
@pytest.mark.parametrize("network", [None, "networks:Plain"])
def test_games_on_an_emulated_gpu_give_the_policy_that_the_cpus_give(tmp_path, network):
    pytest.importorskip("numba_cuda")
    from meeplezoo.training.toolkit import games

    import emulated_gpu

    settings = QUICK | {"steps": 128, "num_envs": 4, "batch_size": 16, "network": network}
    settings |= {"encoder": "planes"} if network else {}
    settings |= {"longest_game": 20, "option_sets": [{}, {"points_to_win": 2}]}
    train("hununga", out=tmp_path / "cpu", **settings)
    with (
        emulated_gpu.standing_in(emulated_gpu.EmulatedGpu),
        mock.patch.object(games, "keeps_games_on_gpu", return_value=True),
    ):
        train("hununga", out=tmp_path / "gpu", **settings)
    assert torch.load(tmp_path / "gpu" / "checkpoint.pt", weights_only=True)["tables"] == []
    for name, values in np.load(tmp_path / "gpu" / "last.npz").items():
        if name != "meeplezoo":
            assert values == pytest.approx(np.load(tmp_path / "cpu" / "last.npz")[name], abs=1e-3)


@pytest.mark.gpu
def test_games_in_a_cuda_graph_are_those_of_the_cpu():
    from meeplezoo.training.toolkit.games import Games

    config = mz.training.TrainConfig.for_game(
        "hununga", algorithm="selfplay", num_envs=300, longest_game=20
    )
    variants = [mz.load_game("hununga", points_to_win=points) for points in (1, 2, 3)]
    both = [Games(variants, config, torch.device(name)) for name in ("cpu", "cuda:0")]

    def play(games):
        games.start(0)
        for _ in range(10):
            games.begin_rollout(None, 0)
            for _ in range(10):
                decisions, *results = games.step(first_legal(games.decisions()))
                yield [vars(decisions), *results]

    expected, ours = (list(play(games)) for games in both)
    torch.testing.assert_close(ours, expected, check_device=False)


@pytest.mark.gpu
@pytest.mark.parametrize("network", [None, "networks:Noisy"])
@pytest.mark.parametrize("opponent", ["self", "heuristic"])
def test_a_run_on_a_card_learns_and_goes_on_on_the_cpu(tmp_path, opponent, network):
    settings = {"algorithm": "selfplay", "num_envs": 1024, "batch_size": 1024, "progress": False}
    settings |= {"opponent": opponent, "evaluate_against": "random", "evaluations": 1}
    train("hununga", out=tmp_path, device="cuda", steps=1_000_000, network=network, **settings)
    assert float(curve(tmp_path)[-1]["win_share"]) > 0.85
    again = {"resume": True, "network": network, "progress": False}
    train("hununga", out=tmp_path, device="cpu", steps=1_050_000, **again)


def test_values_are_only_for_the_tables_of_the_training(tmp_path):
    settings = QUICK | {"steps": 256, "evaluations": 0, "player_counts": [2, 3]}
    path = train("viginti", out=tmp_path / "run", **settings).rename(tmp_path / "moved.npz")
    three, four = (mz.load_game("viginti", players=count) for count in (3, 4))
    assert mz.load_agent(path, three).analyze(three.new_state(0).view()).values.shape == (3,)
    view, agent = four.new_state(0).view(), mz.load_agent(path, four)
    assert (agent.analyze(view).values, agent.act(view) in view.legal_actions()) == (None, True)
    with pytest.raises(ValueError, match="has values for 2 or 3 players and not for 4"):
        mz.load_agent(path, four, simulations=4)
    with pytest.raises(ValueError, match="has values for 2 or 3 players and not for 4"):
        mz.load_agent(path, three, simulations=4).analyze(view)


def test_the_curve_shows_truncated_games(tmp_path):
    train("hununga", out=tmp_path, max_turns=1, evaluate_against="random", **QUICK)
    (row,) = curve(tmp_path)
    assert (row["games"], row["truncated"], row["truncated_against_itself"]) == ("10",) * 3
    for line in ("truncated against random", "truncated against itself"):
        assert line in (tmp_path / "curve.svg").read_text()


@pytest.mark.parametrize("role", ["opponent", "evaluate_against"])
def test_a_resumed_run_refuses_an_agent_whose_file_was_replaced(tmp_path, role):
    rival = shutil.copy(SHIPPED / "hununga-v0.npz", tmp_path / "rival.npz")
    train("hununga", out=tmp_path / "run", **QUICK | {role: rival})
    before = outcome(tmp_path / "run")
    shutil.copy(SHIPPED / "hununga-v0-expert.npz", rival)
    with pytest.raises(ValueError, match=f"the run's {role} .* had other weights"):
        train("hununga", out=tmp_path / "run", resume=True, steps=2048)
    assert outcome(tmp_path / "run") == before
    shutil.copy(SHIPPED / "hununga-v0.npz", rival)
    train("hununga", out=tmp_path / "run", resume=True, steps=2048, progress=False)
    assert curve(tmp_path / "run")[-1]["steps"] == "2048"


def test_a_best_response_is_measured_against_the_opponent_that_it_trained_against(tmp_path):
    rival = shutil.copy(SHIPPED / "hununga-v0.npz", tmp_path / "rival.npz")
    settings, loss = QUICK | {"opponent": rival, "exploitability_games": 20}, loop.ppo_loss
    train("hununga", out=tmp_path / "quiet", **settings)
    with mock.patch.object(loop, "ppo_loss", lambda *a: (rival.write_text(""), loss(*a))[1]):
        train("hununga", out=tmp_path / "changed", **settings)
    quiet, changed = (
        json.loads((tmp_path / name / "exploitability.json").read_text())["results"][0]
        for name in ("quiet", "changed")
    )
    assert changed | {"seconds": 0} == quiet | {"seconds": 0}


def test_resuming_without_the_checkpoint_is_refused_and_keeps_the_policy(tmp_path):
    before = train("hununga", out=tmp_path, **QUICK).read_bytes()
    (tmp_path / "checkpoint.pt").unlink()
    with pytest.raises(FileNotFoundError, match="has no checkpoint.pt.* --start-from"):
        train("hununga", out=tmp_path, resume=True)
    assert (tmp_path / "policy.npz").read_bytes() == before


def test_each_rank_tries_only_its_own_card(monkeypatch):
    from meeplezoo.training.runs.torch_tools import usable_device

    monkeypatch.setenv("TORCHELASTIC_RUN_ID", "run")
    monkeypatch.setenv("LOCAL_RANK", "3")
    with mock.patch.object(torch, "zeros") as zeros:
        usable_device("cuda")
    assert [call.kwargs["device"] for call in zeros.call_args_list] == ["cuda:3"]


@pytest.mark.skipif(not hasattr(torch.backends, "fp32_precision"), reason="torch 2.9 added it")
def test_a_users_precision_is_put_back(request):
    from meeplezoo.training.runs.torch_tools import tensor_cores

    matmul = torch.backends.cuda.matmul
    request.addfinalizer(lambda: setattr(matmul, "fp32_precision", "none"))
    matmul.fp32_precision = "tf32"
    with tensor_cores(torch.device("cuda"), False):
        assert matmul.fp32_precision == "ieee"
    assert matmul.fp32_precision == "tf32"


def test_a_resumed_run_refuses_a_changed_file_in_its_option_sets(tmp_path):
    rows, board = mz.load_game("viginti").options["board"], tmp_path / "board.txt"
    board.write_text("\n".join(rows))
    settings = QUICK | {"steps": 256, "evaluations": 0, "option_sets": [{}, {"board": str(board)}]}
    train("viginti", out=tmp_path / "run", **settings)
    board.write_text("\n".join(reversed(rows)))
    with pytest.raises(ValueError, match="a file in the run's option_sets has changed"):
        train("viginti", out=tmp_path / "run", resume=True)


def test_a_magnet_changes_the_policy_and_resumes_exactly(tmp_path):
    def weights(name, **more):
        settings = {"algorithm": "selfplay", "steps": 2048, "num_envs": 32, "evaluations": 0}
        path = mz.training.train("hununga", out=tmp_path / name, progress=False, **settings | more)
        return np.load(path)["head.0.weight"]

    settings = {"magnet": 1.0, "value_weight": 1.0}
    weights("stopped", on_update=lambda metrics: metrics["progress"] < 0.5, **settings)
    whole = weights("whole", **settings)
    assert np.array_equal(weights("stopped", resume=True, **settings), whole)
    for name in settings:
        assert not np.array_equal(weights(name, **settings | {name: 0}), whole)
