"""A run's folder, and run.json in it, which says how the run was set up."""

import contextlib
import json
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Final

from meeplezoo.envs.core.game import Game
from meeplezoo.envs.core.stamp import stamp
from meeplezoo.envs.kit.errors import quoted
from meeplezoo.envs.storage import folders
from meeplezoo.envs.storage.files import read_json, write_json
from meeplezoo.training.runs.inputs import Inputs

RUN_FORMAT: Final = 1
CHECKPOINT: Final = "checkpoint.pt"
_RUN: Final = "run.json"
_RESULTS: Final = ("policy.npz", "last.npz", "model.zip", "curve.csv", "exploitability.json")
_PACKAGES: Final = ("meeplezoo", "numpy", "numba", "torch", "stable-baselines3", "sb3-contrib")
_MOST_BYTES: Final = 64 << 20

# What a run of format 1 did where its run.json lacks a setting. No value here ever changes, so the
# defaults of `TrainConfig` may. A new setting is added with the value that changes nothing.
FORMAT_1_SETTINGS: Final[Mapping[str, Any]] = {
    "algorithm": "ppo", "steps": 1_000_000, "seconds": 0.0, "seed": 0,
    "opponent": ["self", "past"], "player_counts": [], "option_sets": [], "longest_game": 0,
    "snapshots": 20, "league_size": 8, "reward": "outcome", "score_bonus": 0.0, "move_cost": 0.0,
    "start_from": None, "teacher": "heuristic", "imitation_steps": 0,
    "encoder": "flat", "policy": "rows", "policy_kwargs": {}, "hidden": [128, 128],
    "row_hidden": [32], "num_envs": 256, "rollout_steps": 16, "batch_size": 512, "epochs": 2,
    "learning_rate": 0.002, "gamma": 0.99, "gae_lambda": 0.9, "clip_range": 0.2,
    "entropy_bonus": 0.003, "evaluations": 10, "evaluate_against": [], "evaluation_games": 200,
    "exploitability_games": 0, "checkpoint_seconds": 30, "device": "cpu", "threads": 1,
    "algorithm_settings": {}, "network": None, "evaluation_option_sets": [], "keep_policies": False,
    "value_weight": 5.0, "magnet": 0.0, "afterstates": False, "noise": 0.0, "off_policy": False,
    "stall_cost": 0.0,
}  # fmt: skip


def stored_run(folder: Path, resume: bool) -> Any:
    """The run.json to go on from, or None if the folder is free for a new run."""
    if resume and (folder / _RUN).exists():
        _check_has_checkpoint(folder)
        return read_json("the run", folder / _RUN, _MOST_BYTES)
    _check_unused(folder)
    return None


@contextlib.contextmanager
def running_in(
    folder: Path, game: Game, settings: Mapping[str, Any], inputs: Inputs, stored: Any
) -> Iterator[None]:
    """Lock the folder and write run.json. A new run that fails at once leaves nothing behind."""
    if len(json.dumps(settings, indent=4)) > _MOST_BYTES - (1 << 20):  # or it could never resume
        raise ValueError(f"a run's settings may take up to {(_MOST_BYTES >> 20) - 1} MiB as JSON")
    with inputs.in_play(), folders.locked(folder):
        if stored is None:
            _check_unused(folder)
        run = {"settings": settings, "checksums": inputs.checksums, **_versions(stored or {})}
        write_json(folder / _RUN, stamp(game, RUN_FORMAT) | run)
        try:
            yield
        except BaseException:
            if stored is None and not (folder / CHECKPOINT).exists():
                shutil.rmtree(folder / "tensorboard", ignore_errors=True)
                (folder / _RUN).unlink()
            raise


def _check_has_checkpoint(folder: Path) -> None:
    """A checkpoint is written before any result, so only a deleted one can be missing here."""
    kept = [name for name in _RESULTS if (folder / name).exists()]
    if kept and not (folder / CHECKPOINT).exists():
        raise FileNotFoundError(
            f"the run {quoted(str(folder))} has no {CHECKPOINT}, so resuming would start from "
            f"nothing and overwrite {kept[0]}. To train a policy further, name a new folder, and "
            "give its .npz file to --start-from (start_from=) with the algorithm 'selfplay'"
        )


def _check_unused(folder: Path) -> None:
    advice = "go on with --resume (resume=True), or " * (folder / _RUN).exists()
    folders.check_unused(folder, f"a run is never overwritten: {advice}name a new or empty folder")


def _versions(stored: Mapping[str, Any]) -> dict[str, Any]:
    """Those that the run began with, and any others that it went on with."""
    now = folders.versions(_PACKAGES)
    first, later = stored.get("versions", now), stored.get("resumed_with", [])
    return {"versions": first, "resumed_with": later + [now] * (now not in [first, *later])}
