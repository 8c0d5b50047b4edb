import csv
import json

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
def dies_halfway(value, file):
    if isinstance(value, dict) and value.get("steps") == 1536:
        file.write(b"half"); file.flush(); os._exit(9)
    real(value, file)
torch.save = dies_halfway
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
