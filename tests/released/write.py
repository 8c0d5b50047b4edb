"""Writes this release's interface, and a sample of each stored format, to a folder of its version.

Run it once for a release that adds to either. The folders are never changed afterwards.
"""

import contextlib
import json
import pickle
import shutil
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.append(str(HERE.parent))

import meeplezoo as mz  # noqa: E402

import interface  # noqa: E402
from catalogue import SHOWCASES  # noqa: E402
from helpers import facts_of, play_by_rote, play_randomly  # noqa: E402

TRAINING = {"steps": 256, "num_envs": 8, "batch_size": 64, "hidden": [4], "row_hidden": [4]}
TRAINING |= {"league_size": 1, "evaluations": 1, "evaluation_games": 4, "max_turns": 40}


def write_json(name, value):
    Path(name).write_text(json.dumps(value, indent=1) + "\n", encoding="utf-8")


def write_states():
    states = {}
    for name, options in SHOWCASES.items():
        states[name] = play_randomly(mz.load_game(name, **options).new_state(seed=1), moves=80)
        Path(f"{name}.json").write_text(json.dumps(states[name].record()), encoding="utf-8")
    states["sample"] = play_randomly(states["wiraqocha"].view(1).sample_state(seed=2), moves=5)
    batch = states["viginti"].game.batch([states["viginti"]] * 2)
    batch.apply(batch.action_mask.argmax(axis=1))
    Path("states.pickle").write_bytes(pickle.dumps((states, batch), protocol=5))
    states["batch"] = batch.state(1)
    return {
        name: {"now": facts_of(state), "later": facts_of(play_by_rote(state.clone(), 40))}
        for name, state in states.items()
    }


def write_run():
    policy = mz.training.train("hununga", out="run", progress=False, **TRAINING)
    shutil.rmtree("run/tensorboard")
    agent, moves = mz.load_agent(policy, "hununga", greedy=True), []
    state = mz.load_game("hununga").new_state(seed=0)
    for _ in range(20):
        moves.append(agent.act(state.view()))
        state.apply(moves[-1])
    return moves


def write_tournament():
    entrants = {"mine": "run/policy.npz", "random": "random"}
    mz.tournament("hununga", entrants, games=8, batch_size=4, out="tournament")
    shutil.rmtree("tournament/replays")
    Path("tournament/report.html").unlink()


if __name__ == "__main__":
    folder = HERE / mz.__version__
    folder.mkdir()
    with contextlib.chdir(folder):
        parts = (interface.python_names, interface.command_flags, interface.game_options)
        write_json("interface.json", {part.__name__: part() for part in parts})
        Path("expected.json").write_text(
            json.dumps({"states": write_states(), "greedy_moves": write_run()}), encoding="utf-8"
        )
        write_tournament()
    for lock in folder.rglob(".lock"):
        lock.unlink()
