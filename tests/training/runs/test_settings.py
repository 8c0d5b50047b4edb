import dataclasses
import types
from pathlib import Path

import numpy as np
import pytest

import meeplezoo as mz
from meeplezoo.training import TrainConfig
from meeplezoo.training.runs.configuring import configure, settings_in, stored_form

from helpers import run_python


@pytest.mark.parametrize(
    ("name", "given", "kept"),
    [
        ("steps", 2e6, 2_000_000),
        ("steps", np.float32(8), 8),
        ("steps", np.array(8), 8),
        ("seed", 2**70, 2**70),
        ("gamma", 1, 1.0),
        ("gamma", np.int64(1), 1.0),
        ("hidden", 8, (8,)),
        ("hidden", np.array([8.0, 4.0]), (8, 4)),
        ("player_counts", range(2, 4), (2, 3)),
        ("opponent", [np.str_("self"), Path("a.npz")], ("self", "a.npz")),
        ("reward", np.str_("score"), "score"),
        ("policy", dict, dict),
        ("policy_kwargs", types.MappingProxyType({"a": (np.int8(1),)}), {"a": (1,)}),
        ("policy_kwargs", {np.str_("a"): [np.True_, 2.0]}, {"a": [True, 2.0]}),
    ],
)
def test_a_setting_is_kept_in_one_form(name, given, kept):
    config = TrainConfig(**{"policy": "MlpPolicy", name: given})
    assert repr(getattr(config, name)) == repr(kept)


def test_objects_are_kept_as_they_are_and_compiled_encoders_by_name(hununga):
    agent = mz.load_agent("random", hununga)
    config = TrainConfig(opponent=agent, teacher=agent, encoder=hununga.encoder("planes"))
    assert (config.opponent, config.teacher, config.encoder) == ((agent,), agent, "planes")
    with pytest.raises(dataclasses.FrozenInstanceError):
        config.steps = 1


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("epochs", 2.5, "epochs must be a whole number from 1 to 100, not 2.5"),
        ("epochs", True, "epochs must be a whole number from 1 to 100, not True"),
        ("epochs", "2", "epochs must be a whole number from 1 to 100, not '2'"),
        ("seed", -1, "seed must be a whole number, 0 or more, not -1"),
        ("gamma", np.True_, "gamma must be a number from 0 to 1, not True"),
        ("gamma", float("nan"), "gamma must be a number from 0 to 1, not nan"),
        ("hidden", [], "hidden must be a list of 1 to 16, not []"),
        ("hidden", [8, 0], "each of hidden must be a whole number from 1 to 4,096, not 0"),
        ("hidden", "wide", "hidden must be a whole number from 1 to 4,096, not 'wide'"),
        ("opponent", ["self", None], "each of opponent must be an agent or its name, not None"),
        ("reward", "fun", "reward must be 'outcome' or 'score', not 'fun'"),
        ("policy", 3, "policy must be a policy's class or its name, not 3"),
        ("policy_kwargs", {1: 2}, "policy_kwargs must be a mapping of names to values, not {1: 2}"),
        ("device", 0, "device must be a name, not 0"),
    ],
)
def test_a_refusal_names_the_setting_what_was_expected_and_what_came(name, value, message):
    with pytest.raises(ValueError, match="must be") as refusal:
        TrainConfig(**{name: value})
    assert (refusal.type, str(refusal.value)) == (ValueError, message)


def test_importing_the_package_leaves_pydantic_and_the_command_line_for_later():
    code = "import sys, meeplezoo; print({'pydantic', 'cyclopts'} & set(sys.modules))"
    assert run_python("-c", code).stdout.strip() == "set()"


@pytest.mark.parametrize(
    "text",
    [
        'game = "hununga"\nnum_envs = 8',
        'game = "hununga-v0"\nnum-envs = 8',
        "num_envs = 8\nnum-envs = 8e0",
    ],
)
def test_a_file_may_say_again_what_is_already_so(tmp_path, hununga, text):
    (tmp_path / "mine.toml").write_text(text)
    assert settings_in(tmp_path / "mine.toml", hununga) == {"num_envs": 8}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('game = "viginti"', "game = 'viginti', but the run is for 'hununga-v0'"),
        ('game = "hununga-v1"', "game = 'hununga-v1', but"),
        ('game = ["hununga"]', r"game = \['hununga'\], but"),
        (
            "learning_rate = 0.001\nlearning-rate = 0.1",
            "learning_rate is given twice, as learning_rate = 0.001 and as learning-rate = 0.1",
        ),
        ("max_turns = 5\nmax-turns = 6", "max_turns is given twice"),
    ],
)
def test_a_file_that_contradicts_itself_or_the_command_is_refused(tmp_path, hununga, text, cause):
    (tmp_path / "mine.toml").write_text(text)
    with pytest.raises(ValueError, match=f"mine.toml.*{cause}"):
        settings_in(tmp_path / "mine.toml", hununga)


def test_an_agents_option_cannot_have_two_values(hununga):
    mz.load_agent("ppo:greedy=true", hununga, greedy=True)
    with pytest.raises(ValueError, match="greedy is given twice, in 'ppo:greedy=true' and as the"):
        mz.load_agent("ppo:greedy=true", hununga, greedy=False)


def resume(game, first, **again):
    settings = stored_form(TrainConfig(policy="MlpPolicy", policy_kwargs=first))
    run = {"format": 1, "game": game.name, "version": 0, "options": {}, "settings": settings}
    return configure(game, again, run)[1].policy_kwargs


def test_an_array_for_a_users_policy_is_an_array_again_on_resuming(hununga):
    first = {"scale": np.array([[0.1], [2]], np.float32)}
    assert repr(resume(hununga, first)) == repr(first)
    with pytest.raises(ValueError, match="the run has policy_kwargs"):
        resume(hununga, first, policy_kwargs={"scale": first["scale"] * 2})


@pytest.mark.parametrize("value", [np.zeros(2000), np.array([np.inf]), np.float32("inf"), len])
def test_what_a_run_cannot_store_must_be_passed_again(hununga, value):
    with pytest.raises(ValueError, match="pass policy_kwargs again"):
        resume(hununga, {"a": value})
    assert resume(hununga, {"a": value}, policy_kwargs={"a": value}).keys() == {"a"}
