import os

import pytest

import meeplezoo as mz

# Test workers already fill the cores.
os.environ.setdefault("OMP_NUM_THREADS", "1")


@pytest.fixture(scope="session")
def hununga():
    return mz.load_game("hununga")


@pytest.fixture(scope="session")
def run_folder(tmp_path_factory):
    """A brief training run of Hununga."""
    folder = tmp_path_factory.mktemp("run")
    mz.training.train("hununga", out=folder, steps=4096, num_envs=64, seed=1, progress=False)
    return folder
