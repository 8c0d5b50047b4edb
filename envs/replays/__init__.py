"""A recorded game as one page that needs no other file, or as a GIF."""

from meeplezoo.envs.replays.writing import write_replay

__all__ = ["write_replay"]
