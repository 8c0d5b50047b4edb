"""Viginti's rules in words, as they stand under a game's options."""

from collections.abc import Mapping
from typing import Any, Final

from meeplezoo.envs.kit import counted

_YELLOW: Final = """
Yellow squares (Y). Only a pawn on doubles and the White Cube may step onto yellow. Both may also
jump from a yellow square to any other, for one step. A pawn that ends its walk on yellow can
therefore be taken only by those two. It may leave on any later walk.
"""


def rules_text(options: Mapping[str, Any]) -> str:
    players, board = options["players"], options["board"]
    size = f"{counted(len(board), 'row')} of {counted(len(board[0]), 'square')}"
    yellow = _YELLOW if any("Y" in row for row in board) else ""
    skipped = "A player with no pawns is skipped.\n" if players > 2 else ""
    return f"""\
VIGINTI

{players} players hunt each other's pawns. The last player with a pawn wins.

The board has {size}. On it r is red and . is gray. B is the home of the Black Cube,
and W is that of the White Cube. No piece ever enters a home.

Set-up. The first player is drawn. In turn, each player puts one pawn on an empty red square
("place c3"), until each has {counted(options["pawns"], "pawn")}. The first player then starts.

Your turn. A D20 and a D12 are rolled, and both are added to your pad.

- If they are equal, you have doubles, and you move a pawn.
- Otherwise a D20 of 1 to 10 ends your turn, and one of 11 to 20 makes you move a pawn.
- On a 13 you may move the Black Cube instead, and on a 20 the White Cube: say "cube" or "pawns".

The distance is rolled next: a D12 for a pawn, a D20 for a cube. If your pad has reached 240, a pawn
rolls the D20, and the pad goes back to 0. You then choose the pawn ("pick c3"), and that one piece
walks the whole distance, a step at a time ("to d4"). It may turn, and may retrace its steps. It
stops early only if it has no step or has won. If nothing of yours has a first step, your turn ends.

- A pawn steps diagonally, onto red.
- The Black Cube steps along ranks and files, onto red or gray.
- The White Cube steps diagonally, onto red or gray.
{yellow}
No piece may enter a square that holds one of your own pawns. Entering an enemy pawn's square
removes that pawn, and the walk goes on, so one walk can take many. A cube goes home after its walk.
{skipped}
A game that is undecided after {counted(options["max_turns"], "turn")} is cut off, and nobody wins.
"""
