"""Benchmarks on Hununga, whose one task takes a few seconds."""

import json
import re
import shutil
from unittest import mock

import numpy as np
import pytest

import meeplezoo as mz
from meeplezoo.agents.networks.policy_file import load_network, save_policy
from meeplezoo.training import load_benchmark
from meeplezoo.training.benchmark import running, suite
from meeplezoo.training.benchmark.opponents import OPPONENTS
from meeplezoo.training.benchmark.policies import load_policies
from meeplezoo.training.tournaments.matches import Batch, play_batch
from meeplezoo.training.tournaments.results.archive import Archive
from meeplezoo.training.tournaments.schedule import Schedule
from meeplezoo.training.tournaments.stop_requests import StopRequests

from helpers import ROOT

SHIPPED = ROOT / "agents" / "shipped"
RESPONSE = {"seconds": 1.0, "steps": 1, "games": 9, "win_share": 1.5, "low": 0.0, "high": 2.0}
AWKWARD = "<b>a|b_c & 100% \\input{x}\x1b[31m</b>"


def score(agents, **keywords):
    return mz.benchmark(agents, **{"games": "hununga", "progress": False} | keywords)


def of_task(result, name):
    return next(row for row in result.scores if (row["name"], row["task"]) == (name, "hununga-2"))


@pytest.fixture(scope="module")
def seeds(tmp_path_factory, hununga):
    """A folder with two different policies, as from two training seeds."""
    folder = tmp_path_factory.mktemp("runs") / "hununga [1]"
    network, encoder = load_network(SHIPPED / "hununga-v0.npz", hununga, None, None, "ppo")
    for seed in range(2):
        weights = dict(network.weights)
        weights["rows.0.layers.0.weight"] = weights["rows.0.layers.0.weight"] / (1 + 3 * seed)
        (folder / f"seed{seed}").mkdir(parents=True)
        save_policy(folder / f"seed{seed}" / "policy.npz", hununga, encoder, weights)
    return folder


@pytest.fixture(scope="module")
def scored(seeds, tmp_path_factory):
    out = tmp_path_factory.mktemp("scored")
    agents = {AWKWARD: "random", "mine": seeds.parent / "{game} [1]" / "seed*" / "policy.npz"}
    return score(agents, out=out), out


def test_a_score_follows_from_the_shares_by_the_formula(scored):
    result, task = scored[0], suite.TASKS["hununga-2"]
    shares = [row for row in result.shares if row["name"] == "mine"]
    assert [(row["opponent"], row["games"]) for row in shares] == [(o, 200) for o in OPPONENTS]
    mean = np.mean([row["win_share"] for row in shares])
    expected = 100 * (mean - task.random_share) / (task.expert_share - task.random_share)
    assert of_task(result, "mine")["score"] == pytest.approx(expected, abs=0.02)
    assert of_task(result, "mine")["seeds"] == 2
    assert of_task(result, AWKWARD)["score"] == pytest.approx(0, abs=4)
    assert [row["name"] for row in result.scores] == ["mine"] * 2 + [AWKWARD] * 2


def test_a_partial_result_says_so_everywhere(scored):
    result, out = scored
    assert result.partial
    assert json.loads((out / "results.json").read_text())["partial"]
    for name in ("report.html", "scores.md", "scores.tex"):
        assert "partial" in (out / name).read_text("utf-8")
    for remark in ("quick, partial", "</b> (one policy)"):
        assert remark in str(result)


def test_names_stay_text(scored):
    result, out = scored
    page = (out / "report.html").read_text("utf-8")
    assert "<b>" not in page
    assert "&lt;b&gt;a|b_c &amp; 100%" in page
    assert "\x1b" not in page + str(result) + result.markdown() + result.latex()
    heading = result.markdown().splitlines()[0]
    assert len(re.findall(r"(?<!\\)\|", heading)) == 4
    assert r"\<b\>a\|b\_c \& 10…x\}" in heading
    assert r"\<b\>a\|b\_c \& 100\% \\input" in result.markdown()
    assert r"b\_c \& 100\% \textbackslash{}input\{x\}" in result.latex()


def test_stored_results_combine_without_playing(scored, seeds, tmp_path):
    result, out = scored
    score({"mine": seeds / "seed0" / "policy.npz"}, out=tmp_path / "first", workers=2)
    with mock.patch.object(Archive, "put", side_effect=AssertionError):
        assert load_benchmark(out).scores == result.scores
        # That seed is in both, and counts once. Its games are the same with workers.
        joined = score({}, include=[tmp_path / "first", out / "results.json"], out=tmp_path / "all")
    assert joined.scores == result.scores == load_benchmark(tmp_path / "all").scores


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda one: one["suite"].update(version=2), "from suite 2, .* only suite 1"),
        (lambda one: one.update(format=2), "has format 2"),
        (lambda one: one.pop("suite"), "is not a benchmark's"),
        (lambda one: one["runs"][0].pop("checksum"), "damaged, at 'checksum' of a run"),
        (lambda one: one["runs"][0]["matches"].pop("ppo"), "lacks the suite's games"),
        (lambda one: one["runs"][0]["matches"]["ppo"].update(forfeits=101), "101 forfeited"),
        (lambda one: one["runs"][0]["matches"]["ppo"].update(wins="3" * 100), "3 of 2 seats"),
        (lambda one: one["runs"][0].update(response=RESPONSE), "response that wins 1.5"),
        (lambda one: one["runs"][0].update(task="viginti-2", name="mine"), "1 in viginti-2"),
    ],
)
def test_results_that_do_not_belong_together_are_refused(scored, tmp_path, damage, message):
    stored = json.loads((scored[1] / "results.json").read_text())
    damage(stored)
    (tmp_path / "other.json").write_text(json.dumps(stored))
    with pytest.raises(ValueError, match=message):
        load_benchmark(scored[1], tmp_path / "other.json")


def test_sizes_do_not_mix(scored):
    with pytest.raises(ValueError, match="different suites .* size 'quick', not 'full'"):
        score("random", size="full", include=scored[1])


def test_it_goes_on_after_an_interruption(scored, tmp_path):
    put, calls = Archive.put, iter(range(99))

    def failing(archive, number, data):
        if next(calls) == 4:
            raise KeyboardInterrupt
        put(archive, number, data)

    with mock.patch.object(Archive, "put", failing):
        with pytest.raises(KeyboardInterrupt):
            score({AWKWARD: "random"}, out=tmp_path)
        result = score({AWKWARD: "random"}, out=tmp_path)
    assert next(calls) == len(OPPONENTS) + 1
    assert of_task(result, AWKWARD) == of_task(scored[0], AWKWARD)
    with pytest.raises(ValueError, match="different benchmark: it did not score 'heuristic'"):
        score("heuristic", out=tmp_path)


def test_a_forfeit_is_a_loss_and_is_shown():
    class Failing:
        def act(self, view):
            raise RuntimeError("out of tokens")

    result = score({"failing": Failing()})
    assert of_task(result, "failing")["forfeits"] == 700
    assert {row["win_share"] for row in result.shares} == {0}
    assert "RuntimeError: out of tokens" in str(result)


@pytest.mark.parametrize(
    ("agents", "keywords", "message"),
    [
        (["heuristic", "missing/{game}.npz"], {}, "'missing/hununga.npz' does not exist"),
        (["missing/*.npz"], {}, "no file matches"),
        ([SHIPPED / "hununga-v0.npz"], {"games": None}, "is for 'hununga-v0', not 'viginti-v0'"),
        ({"mine": ["ppo", "ppo"]}, {}, "has one policy twice"),
        ({"mine": []}, {}, "the number of policies of 'mine'"),
        ([], {}, "needs an agent to score"),
        (["ppo"], {"games": ["hunnunga"]}, "hununga"),
        (["ppo"], {"games": []}, "one or more names"),
        (["ppo"], {"size": "large"}, "size"),
        (["ppo"], {"progress": print}, "progress must be true or false"),
        (["ppo"], {"exploit": -1}, "exploit must be a number of seconds"),
    ],
)
def test_a_mistake_is_reported_before_any_game(tmp_path, agents, keywords, message):
    with pytest.raises((ValueError, FileNotFoundError), match=message):
        score(agents, out=tmp_path / "out", **keywords)
    assert not (tmp_path / "out").exists()


def test_a_copy_of_a_file_is_not_another_seed(seeds, tmp_path):
    copies = [shutil.copy(seeds / "seed0" / "policy.npz", tmp_path / f"{n}.npz") for n in "ab"]
    with pytest.raises(ValueError, match="has one policy twice"):
        score({"mine": copies})


def test_the_command_trains_a_best_response(command, tmp_path):
    pytest.importorskip("sb3_contrib")
    status, output, errors = command("benchmark weak=random --games hununga --exploit 0.1")
    assert status == 0, errors
    assert "A best response to random in hununga-2 wins" in output
    (response,) = load_benchmark(tmp_path / "benchmark-1").responses
    assert response["win_share"] > 0.95
    assert response["steps"] > 0
    assert command("benchmark weak=random --games hununga --out benchmark-1")[0] == 0
    again = score({"weak": "random"}, include=tmp_path / "benchmark-1")
    assert again.responses == load_benchmark(tmp_path / "benchmark-1").responses == [response]


def test_a_label_keeps_anothers_names_apart_and_a_folder_keeps_what_it_included(scored, tmp_path):
    result = score({}, include={"": scored[1], "theirs": scored[1]}, out=tmp_path)
    assert of_task(result, "theirs: mine") == of_task(result, "mine") | {"name": "theirs: mine"}
    with pytest.raises(ValueError, match="it includes other results"):
        score({}, include=scored[1], out=tmp_path)


def test_objects_whose_weights_cannot_be_found_still_count_as_seeds():
    class Table:
        def act(self, view):
            raise KeyError

    assert of_task(score({"mine": [Table(), Table()]}), "mine")["seeds"] == 2


def test_only_the_policy_is_timed():
    (policy,) = load_policies("mine", ["random"], suite.TASKS["hununga-2"])
    job, monitor = running._job(policy, True, 1.0), mock.MagicMock()
    seating, seeds = suite.TASKS["hununga-2"].batches("quick")[3]
    play_batch(job, Batch(3, Schedule(seating[:2], seeds[:2])), monitor, StopRequests())
    assert {call.args[0] for call in monitor.asking.call_args_list} == {0}


def test_with_one_seed_each_heading_says_whose_interval_it_is(tmp_path):
    result = score(["random", "heuristic"], out=tmp_path)
    assert "that one policy" in str(result).partition("---")[0]
    assert result.markdown().startswith("| Score (95% interval for that one policy) |")
    assert r"{Score (95\% interval for that one policy)}" in result.latex()
    page = (tmp_path / "report.html").read_text("utf-8")
    for heading in ("Score", "Probability"):
        assert f"<th>{heading} (95% interval for that one policy)</th>" in page


def test_a_best_response_is_never_trained_against_a_file_that_changed(seeds, tmp_path):
    pytest.importorskip("sb3_contrib")
    path, run_of = shutil.copy(seeds / "seed0" / "policy.npz", tmp_path), running._run_of

    def retrained(*given):
        shutil.copy(seeds / "seed1" / "policy.npz", path)
        return run_of(*given)

    with (
        mock.patch.object(running, "_run_of", retrained),
        pytest.raises(ValueError, match="has changed"),
    ):
        score({"mine": path}, exploit=0.1, out=tmp_path / "out")
    assert not (tmp_path / "out" / "responses").exists()
