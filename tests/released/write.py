"""Writes this release's interface, and a sample of each stored format, to a new folder.

Run it once for each release. The folder is named by the argument, or else by the version, and is
never changed afterwards.
"""

import contextlib
import json
import pickle
import shutil
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.append(str(HERE.parent))

import meeplezoo as mz  # noqa: E402

import interface  # noqa: E402
from catalogue import SHOWCASES  # noqa: E402
from helpers import facts_of, play_by_rote, play_randomly  # noqa: E402
from released import samples  # noqa: E402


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
    policy = mz.training.train("hununga", out="run", progress=False, **samples.TRAINING)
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


def write_unfinished_run():
    """A run that was interrupted in its third rollout of four."""

    def interrupt(names, _):
        if names["self"].num_timesteps > 300:
            raise KeyboardInterrupt
        return True

    with contextlib.suppress(KeyboardInterrupt):
        settings = samples.LONGER_TRAINING | {"callbacks": [interrupt], "progress": False}
        mz.training.train("hununga", out="unfinished-run", **settings)
    shutil.rmtree("unfinished-run/tensorboard")


def write_unfinished_tournament():
    """A tournament with its last two batches missing. Gives the games of the whole one."""
    folder = Path("unfinished-tournament")
    result = mz.tournament("hununga", samples.entrants(), out=folder, **samples.TOURNAMENT)
    games = result.games
    shutil.rmtree(folder / "replays")
    for path in (*folder.glob("batches/000000[12].npz"), *folder.glob("*.*")):
        if path.name != "setup.json":
            path.unlink()
    return games


def identities():
    """How tournaments recognise the agents that hold each game's networks and encoders."""
    found = {}
    for name in samples.GAMES:
        with tempfile.TemporaryDirectory() as folder:
            found[name] = samples.identities(name, samples.entrants_by_game(name), Path(folder))
    with tempfile.TemporaryDirectory() as folder:
        found["sb3"] = samples.identities("hununga", ["sb3:run/model.zip", "random"], Path(folder))
    return found


if __name__ == "__main__":
    folder = HERE / (sys.argv[1] if sys.argv[1:] else mz.__version__)
    folder.mkdir()
    with contextlib.chdir(folder):
        parts = (interface.python_names, interface.command_flags, interface.game_options)
        write_json("interface.json", {part.__name__: part() for part in parts})
        Path("expected.json").write_text(
            json.dumps({"states": write_states(), "greedy_moves": write_run()}), encoding="utf-8"
        )
        write_tournament()
        write_unfinished_run()
        Path("unfinished.json").write_text(
            json.dumps({"games": write_unfinished_tournament(), "identities": identities()}),
            encoding="utf-8",
        )
    for lock in folder.rglob(".lock"):
        lock.unlink()
