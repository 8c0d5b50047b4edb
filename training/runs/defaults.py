"""The settings that are tuned for each algorithm and game. The rest are `TrainConfig`'s own."""

from collections.abc import Mapping
from typing import Any, Final

Settings = Mapping[str, Any]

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
    "num_envs": 1024,
    "rollout_steps": 32,
    "batch_size": 1024,
    "epochs": 1,
    "exploitability_games": 2000,
}
_SELFPLAY: Final[Mapping[str, Settings]] = {
    "covenstead": {"encoder": "tactical", "score_bonus": 0.04},
    "hununga": {"encoder": "tactical"},
    "viginti": {"encoder": "tactical", "score_bonus": 0.3},
    "wiraqocha": {"encoder": "tactical", "score_bonus": 0.01},
}

ANY_GAME: Final = ""
TUNED: Final[Mapping[str, Mapping[str, Settings]]] = {
    "ppo": {ANY_GAME: {}, **_PPO},
    "selfplay": {ANY_GAME: _SELFPLAY_IN_ANY_GAME, **_SELFPLAY},
}


def tuned_defaults(algorithm: str, game: str) -> dict[str, Any]:
    return {**TUNED[algorithm][ANY_GAME], **TUNED[algorithm].get(game, {})}
