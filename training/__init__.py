"""Self-play training and tournaments. Only training imports torch, and only once it starts."""

from meeplezoo.training.ray_cluster import ray_connection
from meeplezoo.training.runs import train
from meeplezoo.training.settings import TrainConfig
from meeplezoo.training.tournaments.director import load_tournament, tournament
from meeplezoo.training.tournaments.result import TournamentResult

__all__ = [
    "TournamentResult",
    "TrainConfig",
    "load_tournament",
    "ray_connection",
    "tournament",
    "train",
]
