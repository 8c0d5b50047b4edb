"""Compile the named games ahead of the tests, which otherwise analyse each in both workers."""

import sys

import meeplezoo as mz
from meeplezoo.envs.testing import check_game

from catalogue import SHOWCASES

if __name__ == "__main__":
    for name in sys.argv[1:]:
        game = mz.load_game(name, **SHOWCASES[name])
        check_game(game, games=1)
        mz.tournament(game, ["heuristic", "mcts:simulations=2"], games=6, progress=False)
