"""Training leaves the caller's global random generators alone."""

import random

import numpy as np
import pytest

import meeplezoo as mz

import toys  # noqa: F401

torch = pytest.importorskip("torch")

QUICK = {"steps": 32, "num_envs": 4, "rollout_steps": 4, "batch_size": 8, "evaluations": 0}


def seed_all():
    random.seed(5)
    np.random.seed(5)  # noqa: NPY002
    torch.default_generator.manual_seed(5)


def draw():
    return random.random(), np.random.random(), torch.rand(()).item()  # noqa: NPY002


def weights(folder, callbacks):
    path = mz.training.train("bluff", out=folder, callbacks=callbacks, progress=False, **QUICK)
    with np.load(path) as arrays:
        return arrays["head.0.weight"].tolist()


def test_callbacks_and_the_caller_draw_as_if_nothing_were_training(tmp_path):
    seed_all()
    expected, drawn = [draw() for _ in range(9)], []
    seed_all()
    with_draws = weights(tmp_path / "a", [lambda *_: not drawn.append(draw())])
    assert [*drawn, draw()] == expected
    assert with_draws == weights(tmp_path / "b", [])


def test_training_on_the_cpu_seeds_no_other_device(tmp_path, monkeypatch):
    """Torch would put such a seed off until the device starts, past any restoring."""
    seeds = []
    monkeypatch.setattr(torch.cuda, "manual_seed_all", seeds.append)
    weights(tmp_path, [])
    assert seeds == []
