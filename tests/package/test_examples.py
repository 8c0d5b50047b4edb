"""The quick examples. `make interop` runs all the trainers, at full length."""

import pytest

from helpers import ROOT, run_python

pytest.importorskip("sb3_contrib")


def ranking(name, *arguments):
    table = run_python(ROOT / "examples" / name, *arguments).stdout
    return [line.split()[0] for line in table.splitlines() if "%" in line][1:]


def test_a_plain_pytorch_loop_learns_to_beat_random():
    assert ranking("train_pytorch.py", "--steps", 100_000) == ["trained", "random"]


def test_maskable_ppo_trains_in_subprocesses_at_three_seats():
    arguments = ("--game", "covenstead", "--players", 3, "--steps", 1)
    assert sorted(ranking("train_sb3.py", *arguments)) == ["random", "trained"]


def test_a_game_of_your_own_passes_the_contract_trains_and_is_ranked_on_two_workers():
    assert ranking("pig.py")[-1] == "random"
