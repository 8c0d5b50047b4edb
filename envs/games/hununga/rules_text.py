"""Hununga's rules in words, as they stand under a game's options."""

import textwrap
from collections.abc import Mapping
from typing import Any

from meeplezoo.envs.kit import counted


def rules_text(options: Mapping[str, Any]) -> str:
    points, turns = (
        counted(options["points_to_win"], "point"),
        counted(options["max_turns"], "turn"),
    )
    army = ", ".join(f"{strength} on {square}" for square, strength in options["army"].items())
    set_up = textwrap.fill(
        f"Set-up. player_0 moves first, and starts with pieces of these strengths: {army}. "
        "player_1 has the same army, turned by half a circle.",
        100,
    )
    return f"""\
HUNUNGA

Two players fight with dice on an 8x8 board. The first to {points} wins.

Pieces. Each has a strength, which is how hard it is to capture; it has no effect on how the piece
moves or attacks. The piece of strength 6 is the priest. The objective is d4, e4, d5 and e5. The
resurrection squares are a1 for player_0 and h8 for player_1.

{set_up}

Your turn. Two dice are rolled. Spend them one at a time, in either order. They go to two different
pieces, unless they are equal. Their pips are never added together. With one die you may:

- Move: "use 5 d2", then "to e6". The piece walks exactly as many steps as the die shows, along
  ranks and files. It may turn, but may not enter an occupied square or any square twice, its
  starting square included.
- Capture: "use 5 d2", then "take e5" (the victim), then "from e4" (where your piece ends). The
  piece walks exactly the die less the victim's strength, which may be no steps at all, and must end
  next to the victim along a rank or file. It stays there, and the victim leaves the board.
- Resurrect: "raise 3" (a strength). This takes the higher die and is not allowed on equal dice. One
  of your captured pieces returns on your resurrection square, which must be empty. That piece may
  not use the other die.

You must use a die that can move or capture. When none can, you may "pass". If you hold a reroll
token, you may spend it before using either die: "reroll 5" rolls the die that shows 5 again.

Points. You score 1 for capturing the priest. You also score 1 for holding the objective: end your
turn with a piece on it while your opponent has none there, and you take the marker. You lose the
marker if an enemy piece ends a move or capture on the objective, or if your last piece there is
captured. If you still have it when your opponent's turn ends, you score, and the marker is cleared.
Whenever you score, your opponent gets a reroll token, and can hold only one.

A game that is undecided after {turns} is cut off, and nobody wins.
"""
