import csv
import json
from pathlib import Path

import numpy as np
import pytest

import meeplezoo as mz
from meeplezoo.envs.storage import folders
from meeplezoo.training import train

from helpers import run_python

pytest.importorskip("sb3_contrib")

SETTINGS = {
    "steps": 2560,
    "num_envs": 16,
    "rollout_steps": 16,
    "batch_size": 64,
    "imitation_steps": 512,
    "opponent": ["self", "past", "heuristic"],
    "evaluations": 3,
    "evaluation_games": 10,
    "checkpoint_seconds": 0,
}


def outcome(folder):
    weights = [
        {name: values.tobytes() for name, values in np.load(folder / file).items()}
        for file in ("policy.npz", "last.npz")
    ]
    with (folder / "curve.csv").open() as file:
        return weights, [row | {"seconds": None} for row in csv.DictReader(file)]


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    folder = tmp_path_factory.mktemp("unbroken")
    train("hununga", out=folder, progress=False, max_turns=40, **SETTINGS)
    return folder


@pytest.mark.parametrize("at_step", [100, 300, 1500])
def test_after_ctrl_c_a_resumed_run_ends_as_an_unbroken_one(tmp_path, unbroken, at_step):
    def interrupt(names, _):
        if names["self"].num_timesteps > at_step:
            raise KeyboardInterrupt
        return True

    settings = SETTINGS | {"checkpoint_seconds": 1000, "max_turns": 40, "progress": False}
    with pytest.raises(KeyboardInterrupt):
        train("hununga", out=tmp_path, callbacks=[interrupt], **settings)
    assert (tmp_path / "policy.npz").exists() == (at_step > 256)
    train("hununga", out=tmp_path, resume=True, **settings)
    assert outcome(tmp_path) == outcome(unbroken)


def test_after_a_kill_in_mid_checkpoint_resume_alone_is_enough(tmp_path, unbroken):
    code = f"""
import os, torch, meeplezoo as mz
real = torch.save
def dies_before_the_draft_is_renamed(value, file):
    if isinstance(value, dict) and value.get("steps") == 1536:
        os.fsync = lambda _: os._exit(9)
    real(value, file)
torch.save = dies_before_the_draft_is_renamed
mz.training.train("hununga", out={str(tmp_path)!r}, max_turns=40, **{SETTINGS!r})"""
    assert run_python("-c", code, check=False).returncode == 9
    assert list(tmp_path.glob(".*.tmp"))
    steps = []
    watch = lambda names, _: not steps.append(names["self"].num_timesteps)  # noqa: E731
    train("hununga", out=tmp_path, resume=True, progress=False, callbacks=[watch])
    assert (steps[0], steps[-1]) == (1280 + 16, 2560)
    assert outcome(tmp_path) == outcome(unbroken)
    assert not list(tmp_path.glob(".*.tmp"))


def test_a_finished_run_can_be_resumed_and_lengthened(tmp_path):
    settings = SETTINGS | {"steps": 512, "progress": False}
    train("hununga", out=tmp_path, **settings)
    before = outcome(tmp_path)
    train("hununga", out=tmp_path, resume=True, progress=False)
    assert outcome(tmp_path) == before
    train("hununga", out=tmp_path, resume=True, steps=1024, progress=False)
    assert outcome(tmp_path)[1][-1]["steps"] == "1024"
    assert json.loads((tmp_path / "run.json").read_text())["settings"]["steps"] == 1024


@pytest.mark.parametrize(
    ("game", "change", "cause"),
    [
        ("hununga", {"gamma": 0.5}, "the run has gamma=0.99, not 0.5"),
        ("hununga", {"steps": 5}, "can be raised but not lowered"),
        ("hununga", {"max_turns": 41}, "the run has max_turns=40"),
        ("viginti", {}, "the run is for 'hununga-v0'"),
    ],
)
def test_resuming_with_other_settings_is_refused(unbroken, game, change, cause):
    before = (unbroken / "run.json").read_bytes()
    with pytest.raises(ValueError, match=cause):
        train(game, out=unbroken, resume=True, **change)
    assert (unbroken / "run.json").read_bytes() == before


BRIEF = {"steps": 32, "num_envs": 4, "rollout_steps": 8, "batch_size": 16, "progress": False}
BRIEF |= {"evaluations": 1, "evaluation_games": 2, "max_turns": 10}
OWN_POLICY = {
    "policy": np.str_("MlpPolicy"),
    "policy_kwargs": {
        "net_arch": {"pi": [np.int64(4)], "vf": np.array([4, 4])},
        "ortho_init": np.True_,
        "optimizer_kwargs": {"eps": np.float64(1e-5), "betas": (np.float32(0.5), 0.9)},
    },
}


@pytest.mark.parametrize(
    "settings",
    [
        OWN_POLICY,
        {
            "opponent": np.array(["self", "random"]),
            "evaluate_against": [np.str_("random")],
            "encoder": np.str_("flat"),
            "hidden": np.array([4, 4]),
            "gamma": np.float32(0.9),
            "seed": np.uint8(3),
        },
    ],
)
def test_settings_from_a_numpy_sweep_resume_whether_or_not_they_are_given_again(tmp_path, settings):
    train("hununga", out=tmp_path, **BRIEF, **settings)
    train("hununga", out=tmp_path, resume=True, steps=64, progress=False)
    train("hununga", out=tmp_path, resume=True, **BRIEF | {"steps": np.int64(96)}, **settings)
    assert (tmp_path / "curve.csv").read_text().splitlines()[-1].startswith("96,")


def test_numpy_values_that_the_first_release_noted_by_type_are_taken_again(tmp_path):
    train("hununga", out=tmp_path, **BRIEF, **OWN_POLICY)
    run = json.loads((tmp_path / "run.json").read_text())
    run["settings"]["policy_kwargs"] |= {
        "net_arch": {"pi": [{"python object": "int64"}], "vf": {"python object": "ndarray"}},
        "ortho_init": {"python object": "bool"},
    }
    (tmp_path / "run.json").write_text(json.dumps(run))
    with pytest.raises(ValueError, match="pass policy_kwargs again"):
        train("hununga", out=tmp_path, resume=True)
    other = OWN_POLICY["policy_kwargs"] | {"optimizer_kwargs": {}}
    with pytest.raises(ValueError, match="the run has policy_kwargs="):
        train("hununga", out=tmp_path, resume=True, policy_kwargs=other)
    train("hununga", out=tmp_path, resume=True, **BRIEF | {"steps": 64}, **OWN_POLICY)
    train("hununga", out=tmp_path, resume=True, progress=False)


def test_a_checkpoint_of_the_first_release_may_hold_numpy_strings(tmp_path):
    import torch

    train("hununga", out=tmp_path, **BRIEF)
    stored = torch.load(tmp_path / "checkpoint.pt", weights_only=True)
    stored["curve"][0]["opponent"] = np.str_("random")
    torch.save(stored | {"more": Path()}, tmp_path / "checkpoint.pt")
    with pytest.raises(ValueError, match="is damaged"):  # no other object gets in with them
        train("hununga", out=tmp_path, resume=True, progress=False)
    torch.save(stored, tmp_path / "checkpoint.pt")
    train("hununga", out=tmp_path, resume=True, steps=64, progress=False)
    assert torch.load(tmp_path / "checkpoint.pt", weights_only=True)["steps"] == 64


def test_two_processes_never_share_a_run(unbroken):
    with folders.locked(unbroken), pytest.raises(FileExistsError, match="another process"):
        train("hununga", out=unbroken, resume=True)


def test_a_damaged_checkpoint_is_named_and_kept(tmp_path):
    train("hununga", out=tmp_path, progress=False, **SETTINGS | {"steps": 256})
    (tmp_path / "checkpoint.pt").write_bytes(b"junk")
    with pytest.raises(ValueError, match="checkpoint.pt' is damaged"):
        train("hununga", out=tmp_path, resume=True, progress=False)
    assert (tmp_path / "checkpoint.pt").read_bytes() == b"junk"
    assert mz.load_agent(tmp_path / "policy.npz", "hununga")
