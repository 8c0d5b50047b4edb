"""Trains a best response to a policy. What it wins is a lower bound on how exploitable that is."""

import json
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, Final

from meeplezoo.agents.loading import AgentSpec
from meeplezoo.agents.shipped import selfplay_file
from meeplezoo.envs.core.game import Game
from meeplezoo.training.trainers import train

# It starts from a shipped network, and must learn slowly to keep what that knows.
_SETTINGS: Final[dict[str, Any]] = {
    "algorithm": "selfplay",
    "num_envs": 1024,
    "batch_size": 4096,
    "learning_rate": 0.0005,
    "gamma": 1.0,
    "gae_lambda": 0.8,
    "score_bonus": 0.0,
    "entropy_bonus": 0.0,
    "evaluations": 0,
}


@dataclass(frozen=True)
class Response:
    """How long a best response trained, and what it then won."""

    seconds: float
    steps: int
    games: int
    win_share: float
    low: float
    high: float


def best_response(
    game: Game, opponent: AgentSpec, seconds: float, games: int, out: Path
) -> Response:
    """A run that `out` already holds goes on, or is only read."""
    result = out / "exploitability.json"
    if not result.exists():
        with selfplay_file(game) as start:
            budget: dict[str, Any] = {"seconds": seconds, "exploitability_games": games}
            settings: dict[str, Any] = (
                _SETTINGS | budget | {"opponent": [opponent], "start_from": start}
            )
            train(game, out=out, resume=True, progress=False, **settings)
    (point,) = json.loads(result.read_bytes())["results"]
    return Response(**{one.name: point[one.name] for one in fields(Response)})
