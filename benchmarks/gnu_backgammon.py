"""GNU Backgammon at 0 plies, as an agent for examples/backgammon.py. It needs the program gnubg.

It plays each game as a match to one point, in which a gammon is a plain win, as it is in ours.
"""

import functools
import json
import os
import shutil
import subprocess
import sys

if __name__ == "__main__":  # in gnubg's own Python
    import gnubg

    match, depth = gnubg.cubeinfo(1, -1, 0, 1, (0, 0), 0, 0), gnubg.evalcontext(0, 0, 1, 0, 0.0)
    for line in sys.stdin:
        board, dice = json.loads(line)
        print(list(gnubg.findbestmove(board, match, depth, dice)), flush=True)


def program() -> str | None:
    return shutil.which("gnubg", path=os.environ["PATH"] + os.pathsep + "/usr/games")


@functools.cache
def _running() -> subprocess.Popen:
    command = [program(), "--tty", "--quiet", "--no-rc", "--python", __file__]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


class GnuBackgammon:
    """It is asked for a whole turn, and then plays that a checker at a time."""

    def __init__(self) -> None:
        self.reset()

    def reset(self, seed: int | None = None) -> None:
        self._steps: list[int] = []

    def act(self, view) -> int:
        self._steps = self._steps or _best_turn((view.observation("flat") * 10).round().astype(int))
        point, target, *self._steps = self._steps
        names = {view.action_name(action): action for action in view.legal_actions()}
        wanted = f"{'bar' if point == 25 else point}/{target if target > 0 else 'off'}"
        return next(action for name, action in names.items() if name.split()[0] == wanted)


def _best_turn(tenths) -> list[int]:
    points, (bar, their_bar), dice = tenths[:24] // 2, tenths[24:26] // 2, tenths[28:] // 5
    board = [[*(-points[::-1]).clip(0), their_bar], [*points.clip(0), bar]]
    faces = [face for face, count in enumerate(dice, 1) if count]
    process = _running()
    print(json.dumps([board, [faces[0], faces[-1]]], default=int), file=process.stdin, flush=True)
    return json.loads(next(line for line in process.stdout if line.startswith("[")))
