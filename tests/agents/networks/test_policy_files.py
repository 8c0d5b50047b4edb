import json
import pickle
import zipfile

import numpy as np
import pytest

import meeplezoo as mz

import toys  # noqa: F401
from helpers import random_states, run_python

pytest.importorskip("sb3_contrib")


@pytest.fixture
def rewrite(run_folder, tmp_path):
    """Saves the trained policy with some arrays, or keys of its heading, changed."""

    def write(heading=(), **changes):
        with np.load(run_folder / "policy.npz") as file:
            arrays = dict(file)
        arrays["meeplezoo"] = json.dumps(json.loads(str(arrays["meeplezoo"])) | dict(heading))
        kept = {name: array for name, array in (arrays | changes).items() if array is not None}
        np.savez(tmp_path / "edited.npz", **kept)
        return tmp_path / "edited.npz"

    return write


def test_the_numpy_and_sb3_agents_make_the_same_greedy_moves(hununga, run_folder):
    views = [state.view() for state in random_states(hununga, games=1) if not state.is_over]
    specs = (f"{run_folder}/policy.npz:greedy=true", f"sb3:{run_folder}/model.zip:greedy=true")
    exported, original = (mz.load_agent(spec, hununga).act_batch(views) for spec in specs)
    assert exported.tolist() == original.tolist()


def test_playing_imports_no_torch_and_unpickles_no_policy(run_folder):
    code = f"""
import sys, meeplezoo as mz
unpickled = []
sys.addaudithook(lambda event, args: event == "pickle.find_class" and unpickled.append(args))
agent = mz.load_agent({str(run_folder / "policy.npz")!r}, "hununga")
print(unpickled)
mz.tournament("hununga", [agent, "heuristic"], games=2)
print("torch" in sys.modules)"""
    assert run_python("-c", code).stdout.split() == ["[]", "False"]


def test_a_pickled_array_is_refused_unopened(hununga, rewrite, tmp_path):
    class Trap:
        def __reduce__(self):
            return (tmp_path / "sprung").touch, ()

    with pytest.raises(ValueError, match="damaged or not an exported policy"):
        mz.load_agent(rewrite(extra=np.array([Trap()])), hununga)
    (tmp_path / "plain.npz").write_bytes(pickle.dumps(Trap()))
    with pytest.raises(ValueError, match="damaged or not an exported policy"):
        mz.load_agent(tmp_path / "plain.npz", hununga)
    assert not (tmp_path / "sprung").exists()


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"heading": {"game": "viginti"}}, "is for 'viginti-v0', not 'hununga-v0'"),
        ({"heading": {"version": 3}}, "is for 'hununga-v3'"),
        ({"heading": {"format": 99}}, "has format 99"),
        ({"heading": {"encoder": "pixels"}}, "needs the encoder 'pixels'"),
        ({"heading": {"num_actions": 5}}, "cannot play under these options"),
        ({"meeplezoo": None}, "no heading"),
        ({"meeplezoo": "{"}, "damaged"),
        ({"meeplezoo": "[]"}, "damaged"),
        ({"trunk.0.bias": None}, "no array trunk.0.bias"),
        ({"trunk.1.weight": np.zeros((2, 2), np.float32)}, "trunk.1 does not fit"),
        ({"head.0.bias": np.full(329, np.nan, np.float32)}, "out of range"),
        ({"head.0.bias": np.zeros(329)}, "array of float32"),
        ({"stray": np.zeros(1)}, "'stray' belongs to no layer"),
    ],
)
def test_damage_is_named(hununga, rewrite, changes, cause):
    with pytest.raises(ValueError, match=cause):
        mz.load_agent(rewrite(**changes), hununga)


@pytest.mark.parametrize("spec", ["{}/policy.npz", "sb3:{}/model.zip"])
def test_files_that_are_cut_short_missing_or_for_another_game(hununga, run_folder, tmp_path, spec):
    with pytest.raises(ValueError, match="is for 'hununga-v0', not 'bluff-v0'"):
        mz.load_agent(spec.format(run_folder), "bluff")
    with pytest.raises(FileNotFoundError, match="does not exist"):
        mz.load_agent(spec.format(tmp_path), hununga)
    name = spec.rpartition("/")[2]
    for length in (0, 5000):
        (tmp_path / name).write_bytes((run_folder / name).read_bytes()[:length])
        with pytest.raises(ValueError, match="damaged"):
            mz.load_agent(spec.format(tmp_path), hununga)


def test_a_huge_policy_is_refused_before_it_is_unpacked(hununga, tmp_path):
    archive = zipfile.ZipFile(tmp_path / "huge.npz", "w", zipfile.ZIP_DEFLATED, compresslevel=1)
    with archive, archive.open("zeros.npy", "w") as entry:
        for _ in range(257):
            entry.write(bytes(1 << 20))
    with pytest.raises(ValueError, match="more than 256 MiB"):
        mz.load_agent(tmp_path / "huge.npz", hununga)


def test_a_model_trained_on_the_gymnasium_environment_loads(hununga, tmp_path):
    from sb3_contrib import MaskablePPO

    MaskablePPO("MlpPolicy", mz.gym_env("hununga", encoder="planes")).save(tmp_path / "mine.zip")
    view = hununga.new_state(seed=0).view()
    assert mz.load_agent(f"sb3:{tmp_path}/mine.zip", hununga).act(view) in view.legal_actions()
    with pytest.raises(ValueError, match="takes observations shaped"):
        mz.load_agent(f"sb3:{tmp_path}/mine.zip", "bluff")


@pytest.mark.parametrize("norm_obs", [True, False])
def test_a_model_that_saw_normalised_observations_is_refused(hununga, tmp_path, norm_obs):
    ppo = pytest.importorskip("sb3_contrib").MaskablePPO
    from stable_baselines3.common.vec_env import VecNormalize

    from meeplezoo.training.vec_env import SelfPlayVecEnv

    env = VecNormalize(SelfPlayVecEnv(hununga, 2), norm_obs=norm_obs)
    ppo("MlpPolicy", env, n_steps=4, batch_size=8, device="cpu").learn(8).save(tmp_path / "m.zip")
    if norm_obs:
        with pytest.raises(ValueError, match="observations from VecNormalize"):
            mz.load_agent(f"sb3:{tmp_path / 'm.zip'}", hununga)
    else:
        view = hununga.new_state(seed=0).view()
        assert mz.load_agent(f"sb3:{tmp_path / 'm.zip'}", hununga).act(view) in view.legal_actions()
