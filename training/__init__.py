"""Self-play training and tournaments. Only training imports torch, and only once it starts."""

from meeplezoo.training.round_robin import TournamentResult, tournament
from meeplezoo.training.runs import train
from meeplezoo.training.settings import TrainConfig

__all__ = ["TournamentResult", "TrainConfig", "tournament", "train"]
