"""Self-play training and tournaments. Only training imports torch, and only once it starts."""

from meeplezoo.training.runs.settings import TrainConfig
from meeplezoo.training.tournaments.results.result import TournamentResult
from meeplezoo.training.tournaments.running import load_tournament, tournament
from meeplezoo.training.tournaments.workers.ray_cluster import ray_connection
from meeplezoo.training.trainers import train

__all__ = [
    "TournamentResult",
    "TrainConfig",
    "load_tournament",
    "ray_connection",
    "tournament",
    "train",
]
