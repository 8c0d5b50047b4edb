"""What Hununga asks a person, and what it tells them has happened."""

from collections.abc import Iterator
from typing import Final

import numpy as np

from meeplezoo.envs.games.hununga import drawing, rules
from meeplezoo.envs.games.hununga.layout import (
    AIMING,
    CLOSING_IN,
    PASS,
    PRIEST,
    RAISE,
    REROLL,
    RESURRECTION_SQUARES,
    ROLLING,
    Config,
    Position,
)
from meeplezoo.envs.games.hununga.text import SQUARE_NAMES
from meeplezoo.envs.kit import GAME_OVER, Event, Guide

_REWORDING: Final = {
    r'"use 5 d2", then "to e6"': "click a piece, and then a square that shows the die",
    r'"use 5 d2", then "take e5" .*?ends\)': (
        "click a piece, then the victim, and then the square from which you attack"
    ),
    r'"raise 3" \(a strength\)': "click one of your lost pieces, beside the board",
    r'"pass"': "pass",
    r'"reroll 5" rolls the die that shows 5 again': "click a die to roll it again",
}


def question(pos: Position, config: Config) -> str:
    piece, pips = SQUARE_NAMES[pos.piece], pos.dice[pos.die]
    if pos.phase == AIMING:
        return f"Your piece on {piece} uses the {pips}: where does it go, or whom does it take?"
    if pos.phase == CLOSING_IN:
        return (
            f"From which square do you attack {SQUARE_NAMES[pos.victim]}? Your piece stops there, "
            "beside its victim."
        )
    mask = np.zeros(PASS + 1, np.int8)
    rules.mark_activations(pos, mask)
    ways = ["pass" if mask[PASS] else "pick a piece to move"]
    ways += ["bring a lost piece back"] * any(mask[RAISE:REROLL])
    ways += ["reroll a die"] * any(mask[REROLL:PASS])
    have = f"You have {' and '.join(_unspent(pos))} to spend"
    if mask[PASS]:
        have = f"None of your pieces can use {' or '.join(_unspent(pos))}"
    return f"{have}: {', or '.join(ways)}."


def _unspent(pos: Position) -> list[str]:
    return [f"a {pos.dice[die]}" for die in range(2) if not pos.spent[die]]


def events(
    before: Position, after: Position, config: Config, seat: int | None, move: int
) -> Iterator[Event]:
    if before.phase == ROLLING:
        return
    mover, rival = int(before.mover), 1 - int(before.mover)
    if before.phase == CLOSING_IN:
        yield _capture(before, mover, rival)
    elif RAISE <= move < REROLL:
        home = RESURRECTION_SQUARES[mover]
        text = f"player_{mover} brought a {_piece(move - RAISE + 1)} back on {SQUARE_NAMES[home]}."
        yield Event(text, mover, places=(home,))
    elif move == PASS:
        yield Event(
            f"player_{mover} had no use for {' or '.join(_unspent(before))}, and passed.", mover
        )

    if after.points[rival] > before.points[rival]:
        text = f"player_{rival} scored 1 for holding the objective."
        yield Event(text, rival, 1, "The objective", (drawing.OBJECTIVE,), "+1")
    elif before.marker == rival and after.marker != rival:
        yield Event(f"player_{rival} lost the marker, and so did not score.", rival)
    if after.player == GAME_OVER:
        return
    if after.marker == mover != before.marker:
        text = f"player_{mover} took the marker, which scores if it is kept for a turn."
        yield Event(text, mover, places=(drawing.OBJECTIVE,))
    for owner in (mover, rival):
        if after.tokens[owner] > before.tokens[owner]:
            yield Event(f"player_{owner} got a reroll token.", owner)


def _capture(pos: Position, mover: int, rival: int) -> Event:
    square, strength = int(pos.victim), int(pos.strength[pos.victim])
    victim = f"player_{rival}'s {_piece(strength)} on {SQUARE_NAMES[square]}"
    if strength == PRIEST:
        text = f"player_{mover} scored 1 for taking {victim}."
        return Event(text, mover, 1, "Priests", (square,), "+1")
    return Event(f"player_{mover} took {victim}.", mover, places=(square,))


def _piece(strength: int) -> str:
    return "priest" if strength == PRIEST else str(strength)


GUIDE: Final = Guide(
    question=question,
    events=events,
    roller=lambda pos, config: pos.mover,
    locate=drawing.locate,
    rewording=_REWORDING,
)
