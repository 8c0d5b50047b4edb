"""Compile the named games ahead of the tests, which otherwise analyse each in both workers."""

import sys

import meeplezoo as mz
from meeplezoo.envs.testing import check_game

from catalogue import SHOWCASES

if __name__ == "__main__":
    for name in sys.argv[1:]:
        check_game(name, games=1, **SHOWCASES[name])
        mz.tournament(name, ["heuristic", "mcts:simulations=2"], games=6, **SHOWCASES[name])
