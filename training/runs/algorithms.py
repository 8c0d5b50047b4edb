"""The algorithms: each is one entry in `ALGORITHMS`, with the settings that are tuned for it."""

import dataclasses
import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Final

from meeplezoo.envs.kit.definition import GameDefinition

Settings = Mapping[str, Any]
Learn = Callable[..., object]  # an algorithm that is written on the toolkit

REQUIRED: Final = inspect.Parameter.empty
OF_OUR_NETWORK: Final = ("hidden", "row_hidden")
SUMMARY: Final = "summary"  # the encoding that a game may offer to "td"
_OF_PPO: Final = ("row_hidden", "clip_range", "entropy_bonus")
_OF_THE_TOOLKIT: Final = ("start_from", "longest_game")


class NotGiven(int):
    """Marks a default, where it matters that the user did not choose the same number."""


@dataclass(frozen=True, kw_only=True)
class Algorithm:
    trainer: str
    """A function from a `Request` to the best policy's path. It is named, since it needs torch."""
    own_settings: tuple[str, ...]
    """The settings, and the keywords of `train`, that an algorithm without them refuses."""
    check_rollout: Callable[[int, int, int], None]
    """Given `num_envs`, `rollout_steps` and `batch_size`."""
    reads_board: bool
    """Whether its network reads more of a position than the summary."""
    keeps_rollouts_on_gpu: bool
    # Where they differ from `TrainConfig`'s own, each overriding the one before:
    defaults: Settings = field(default_factory=dict)
    defaults_by_game: Mapping[str, Settings]
    defaults_on_gpu: Settings = field(default_factory=dict)

    def tuned_defaults(
        self, game: GameDefinition, device: str, has_own_network: bool
    ) -> dict[str, Any]:
        is_gpu = device.startswith("cuda")
        tuned = {**self.defaults, **self.defaults_by_game.get(game.name, {})}
        if tuned.get("encoder") == SUMMARY and SUMMARY not in game.encodings:
            del tuned["encoder"]
        tuned |= self.defaults_on_gpu if is_gpu else {}
        if not has_own_network:
            return tuned
        tuned = {name: value for name, value in tuned.items() if name not in OF_OUR_NETWORK}
        tuned["entropy_bonus"] = min(tuned.get("entropy_bonus", 0), _MOST_ENTROPY_BONUS)
        return tuned | {**OWN_NETWORK, **(_OWN_NETWORK_ON_A_GPU if is_gpu else {})}


# In long games the outcome is too rare a reward, so these also learn from the scores. Where an
# opponent makes many moves in a row, more games at once keep its batches large.
_PPO: Final[Mapping[str, Settings]] = {
    "covenstead": {
        "encoder": "tactical",
        "hidden": (96, 48),
        "row_hidden": (48,),
        "score_bonus": 0.04,
        "num_envs": 128,
        "rollout_steps": 72,  # games begin together, and this is all of one
        "batch_size": 1024,
        "learning_rate": 3e-3,
        "gamma": 0.98,
        "gae_lambda": 0.6,
    },
    "hununga": {"encoder": "tactical", "hidden": (64, 64)},
    "viginti": {
        "encoder": "tactical",
        "hidden": (64, 32),
        "row_hidden": (48,),
        "score_bonus": 0.3,
        "num_envs": 1024,
        "batch_size": 1024,
        "gamma": 0.98,
        "gae_lambda": 0.85,
    },
    "wiraqocha": {
        "encoder": "tactical",
        "hidden": (128, 64),
        "row_hidden": (48,),
        "score_bonus": 0.01,
        "move_cost": 0.003,
        "num_envs": 1024,
        "batch_size": 1024,
        "learning_rate": 1e-3,
        "gamma": 0.997,
        "gae_lambda": 0.93,
    },
}

_SELFPLAY_IN_ANY_GAME: Final[Settings] = {
    "opponent": ("self",),
    "hidden": (64, 64),
    "row_hidden": (48,),
    "num_envs": 1024,
    "batch_size": 2048,
    "epochs": 1,
    "learning_rate": 0.01,
    "gamma": 0.995,
    "gae_lambda": 0.7,
    "entropy_bonus": 0.02,
    "exploitability_games": 2000,
}
_SELFPLAY: Final[Mapping[str, Settings]] = {
    "covenstead": {
        "encoder": "tactical",
        "score_bonus": 0.04,
        "num_envs": 512,
        "batch_size": 1024,
        "learning_rate": 0.03,
        "gamma": 0.99,
        "gae_lambda": 0.8,
        "entropy_bonus": 0.04,
    },
    "hununga": {
        "encoder": "tactical",
        "hidden": (128, 64),
        "score_bonus": 0.3,
        "learning_rate": 0.008,
        "gamma": 1.0,
        "gae_lambda": 0.8,
        "entropy_bonus": 0.14,  # with less, it soon stops trying other moves
    },
    "viginti": {
        "encoder": "tactical",
        "hidden": (64, 32),
        "score_bonus": 0.1,
        "batch_size": 1024,
        "learning_rate": 0.04,
        "gamma": 1.0,
        "entropy_bonus": 0.03,
    },
    "wiraqocha": {
        "encoder": "tactical",
        "hidden": (96, 64),
        "longest_game": 400,  # poor play stalls for thousands of moves
        "score_bonus": 0.02,
        "move_cost": 0.007,
        "rollout_steps": 12,
        "learning_rate": 0.015,
        "entropy_bonus": 0.03,
        "gamma": 0.999,
    },
}
# A GPU takes as long over a few games as over many. These have not been tuned on one.
_SELFPLAY_ON_A_GPU: Final[Settings] = {
    "steps": NotGiven(100_000_000),
    "hidden": (256, 128),
    "num_envs": 32_768,
    "batch_size": 32_768,
}
_TD_IN_ANY_GAME: Final[Settings] = {
    "opponent": ("self",),
    "encoder": SUMMARY,
    "hidden": (128, 64),
    "num_envs": 64,
    "rollout_steps": 32,
    "batch_size": 256,
    "epochs": 1,
    "learning_rate": 0.005,
    "gamma": 1.0,
    "gae_lambda": 0.6,
    "noise": 0.01,
    "exploitability_games": 2000,
}
_TD: Final[Mapping[str, Settings]] = {
    "covenstead": {"score_bonus": 0.05, "noise": 0.03, "off_policy": True},
    "hununga": {"num_envs": 256, "batch_size": 512, "score_bonus": 0.05, "noise": 0.05},
    "viginti": {"num_envs": 128, "learning_rate": 0.002, "score_bonus": 0.02, "noise": 0.008},
    "wiraqocha": {
        "num_envs": 128,
        "rollout_steps": 64,
        "batch_size": 1024,
        "longest_game": 400,
        "score_bonus": 0.01,
        "move_cost": 0.0018,
        "gamma": 0.998,
        "gae_lambda": 0.65,
        "noise": 0.012,
    },
}
# An unknown network is deeper and slower than ours, so it takes shorter steps, and more of them.
OWN_NETWORK: Final[Settings] = {
    "encoder": "flat",
    "num_envs": 256,
    "batch_size": 256,
    "learning_rate": 0.005,
}
_MOST_ENTROPY_BONUS: Final = 0.05  # with more, it would not settle in the steps that it has
_OWN_NETWORK_ON_A_GPU: Final[Settings] = {"num_envs": 4096, "batch_size": 4096}


def _check_no_lone_decision(num_envs: int, rollout_steps: int, batch_size: int) -> None:
    if (size := num_envs * rollout_steps) < 2 or size % batch_size == 1:
        raise ValueError(
            f"num_envs * rollout_steps = {size} leaves a batch of one decision, "
            "whose advantage cannot be normalised"
        )


def _check_two_steps(num_envs: int, rollout_steps: int, batch_size: int) -> None:
    if rollout_steps < 2:
        raise ValueError("rollout_steps must be 2 or more: the last step only gives a value")


ALGORITHMS: Final = {
    "ppo": Algorithm(
        trainer="meeplezoo.training.sb3.learner:train_by_ppo",
        own_settings=(
            "teacher",
            "imitation_steps",
            "policy",
            "policy_kwargs",
            "callbacks",
            *_OF_PPO,
        ),
        check_rollout=_check_no_lone_decision,
        reads_board=False,
        keeps_rollouts_on_gpu=False,
        defaults_by_game=_PPO,
    ),
    "selfplay": Algorithm(
        trainer="meeplezoo.training.selfplay:train_by_selfplay",
        own_settings=("network", "value_weight", "magnet", *_OF_PPO, *_OF_THE_TOOLKIT),
        check_rollout=_check_two_steps,
        reads_board=True,
        keeps_rollouts_on_gpu=True,
        defaults=_SELFPLAY_IN_ANY_GAME,
        defaults_by_game=_SELFPLAY,
        defaults_on_gpu=_SELFPLAY_ON_A_GPU,
    ),
    "td": Algorithm(
        trainer="meeplezoo.training.td:train_by_td",
        own_settings=("afterstates", "noise", "off_policy", "stall_cost", *_OF_THE_TOOLKIT),
        check_rollout=_check_two_steps,
        reads_board=True,
        keeps_rollouts_on_gpu=False,
        defaults=_TD_IN_ANY_GAME,
        defaults_by_game=_TD,
    ),
}


def entry_for(algorithm: object, afterstates: bool = False) -> Algorithm:
    """A function of the user's has the settings and the defaults of "selfplay", or of "td"."""
    if isinstance(algorithm, str) and algorithm in ALGORITHMS:
        return ALGORITHMS[algorithm]
    return dataclasses.replace(
        ALGORITHMS["td" if afterstates else "selfplay"],
        trainer="meeplezoo.training.toolkit.trainer:train_by_own_algorithm",
        check_rollout=lambda *_: None,
    )


def keywords_of(algorithm: str | Learn) -> dict[str, inspect.Parameter]:
    """The parameters of a user's function after the run."""
    if isinstance(algorithm, str):
        return {}
    parameters = list(inspect.signature(algorithm).parameters.values())
    if not parameters or parameters[0].kind >= inspect.Parameter.KEYWORD_ONLY:
        raise ValueError("an algorithm is called as learn(run, **settings), and this takes no run")
    named = (inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY)
    return {one.name: one for one in parameters[1:] if one.kind in named}


def other_algorithms_for(name: str, chosen: object, afterstates: bool) -> list[str]:
    """The algorithms that take a setting, if the chosen one does not."""
    takers = [key for key, one in ALGORITHMS.items() if name in one.own_settings]
    return [] if name in entry_for(chosen, afterstates).own_settings else takers


def check_applies(name: str, chosen: str | Learn, afterstates: bool) -> None:
    if others := other_algorithms_for(name, chosen, afterstates):
        takers = " or ".join(map(repr, others))
        ours = repr(chosen) if isinstance(chosen, str) else "a function of yours"
        raise ValueError(f"{name} is for the algorithm {takers}, not {ours}")
