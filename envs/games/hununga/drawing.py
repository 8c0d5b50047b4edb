"""Hununga as a picture, from player_0's side, as the moves name it."""

import functools
from collections.abc import Iterator, Sequence
from typing import Final

from meeplezoo.envs.games.hununga.layout import (
    FROM,
    HIGH,
    NONE,
    OBJECTIVE_SQUARES,
    PASS,
    PRIEST,
    RAISE,
    REROLL,
    RESURRECTION_SQUARES,
    SIDE,
    SQUARES,
    TO,
    USE,
    Config,
    Position,
    turned,
)
from meeplezoo.envs.games.hununga.text import FILES, SQUARE_NAMES
from meeplezoo.envs.kit import GAME_OVER, Move, drawing
from meeplezoo.envs.kit.drawing import (
    FAINT,
    GOLD,
    INK,
    PANEL_LEFT,
    TOP,
    Point,
    circle,
    path,
    placed,
    rect,
    text,
    tip,
)

OBJECTIVE: Final = SQUARES  # as an event's place; any other is a square
_CELL, _LEFT = 68, 50
_CROWN: Final = path("M-11 0V-11L-5 -5L0 -13L5 -5L11 -11V0Z", GOLD, stroke=INK, stroke_width=1.2)
_FLAG: Final = path("M-6 10V-10L9 -4L-6 2", GOLD, stroke=INK, stroke_width=1.5)
_ABOUT_OBJECTIVE: Final = (
    "The objective. End a turn alone on it to take the marker, and keep that through the other "
    "player's turn to score."
)


def draw(pos: Position, config: Config, seat: int | None, latest: Sequence[Move]) -> Iterator[str]:
    yield _board()
    yield from _walks(latest)
    for square in range(SQUARES):
        if pos.strength[square]:
            yield _piece(pos, square)
    for owner in range(2):
        yield _side(pos, config, owner)
    yield drawing.at_hand(_dice(pos))
    yield _key()


def locate(pos: Position, config: Config, place: int) -> tuple[float, float, float]:
    if place == OBJECTIVE:
        return _LEFT + 4 * _CELL, TOP + 4 * _CELL, 1.15 * _CELL
    return *_centre(place), 0.44 * _CELL


def draw_choices(pos: Position, config: Config, legal: drawing.Legal) -> Iterator[str]:
    """A piece is selected, and then a square that one of the dice takes it to."""
    uses: dict[int, list[int]] = {}
    for action in legal():
        square = turned(action % SQUARES, pos.player)
        if action < TO:
            uses.setdefault(square, []).append(action)
        elif action < RAISE:
            x, y = _centre(square)
            label = text(x, y + 23, "from here", 12, "middle") * (action >= FROM)
            yield drawing.choice(label + _outline(x, y), action)
        elif action < REROLL:
            yield from _resurrection(pos, action)
        elif action < PASS:
            x, y = _place_of_die(action - REROLL)
            shape = drawing.choice(text(x, y + 46, "reroll", 13, "middle") + _outline(x, y), action)
            yield tip(shape, "Spend your reroll token, and roll this die again.")
        else:
            yield drawing.button("Pass", action, about="End your turn, and lose what is unspent.")
    for square in uses:
        yield drawing.selector(_outline(*_centre(square)), SQUARE_NAMES[square])
    for square, actions in uses.items():
        yield drawing.when(SQUARE_NAMES[square], "".join(_destinations(pos, actions, legal)))


def _resurrection(pos: Position, action: int) -> Iterator[str]:
    strength, home = action - RAISE + 1, SQUARE_NAMES[RESURRECTION_SQUARES[pos.player]]
    about = f"Spend the {pos.dice[HIGH]} to put it on {home}."
    place = _place_of_lost(pos.player, _lost(pos, pos.player).index(strength))
    yield tip(drawing.choice(circle(*place, 12, "none"), action), f"Bring it back. {about}")
    label = "Bring back the priest" if strength == PRIEST else f"Bring back a {strength}"
    yield drawing.button(label, action, about=about)


def _destinations(pos: Position, uses: Sequence[int], legal: drawing.Legal) -> Iterator[str]:
    """Each shows its die. A square that both dice reach is split between them."""
    ways: dict[int, list[tuple[int, int]]] = {}
    for use in uses:
        for action in legal(use):
            ways.setdefault(turned(action % SQUARES, pos.player), []).append((use, action))
    for square, pairs in ways.items():
        (x, y), width = _centre(square), (_CELL - 6) / len(pairs)
        for number, (use, action) in enumerate(pairs):
            left = x - (_CELL - 6) / 2 + number * width
            die = drawing.die(left + 11, y + 20, 16, int(pos.dice[(use - USE) // SQUARES]))
            outline = rect(left, y - (_CELL - 6) / 2, width, _CELL - 6, "none", rx=6)
            yield drawing.choice(die + outline, use, action)


def _outline(x: float, y: float) -> str:
    return rect(x - _CELL / 2 + 3, y - _CELL / 2 + 3, _CELL - 6, _CELL - 6, "none", rx=6)


def _lost(pos: Position, owner: int) -> list[int]:
    return [kind for kind in range(1, PRIEST + 1) for _ in range(pos.captured[owner, kind])]


def _place_of_lost(owner: int, number: int) -> Point:
    return PANEL_LEFT + 58 + 22 * number, TOP + 128 * (1 - owner) + 92


def _place_of_die(die: int) -> Point:
    return PANEL_LEFT + 112 + 100 * die, TOP + 322


def _centre(square: int) -> Point:
    rank, file = divmod(int(square), SIDE)
    return _LEFT + _CELL * (file + 0.5), TOP + _CELL * (SIDE - rank - 0.5)


def _square(square: int, fill: str, **more: str | float) -> str:
    x, y = _centre(square)
    return rect(x - _CELL / 2, y - _CELL / 2, _CELL, _CELL, fill, **more)


@functools.cache
def _board() -> str:
    parts = []
    for square in range(SQUARES):
        shades = ("#edcb68", "#f5dd92") if square in OBJECTIVE_SQUARES else ("#dccfb2", "#efe6d0")
        shape = _square(square, shades[sum(divmod(square, SIDE)) % 2])
        parts.append(tip(shape, _ABOUT_OBJECTIVE) if square in OBJECTIVE_SQUARES else shape)
    corner = (_LEFT + 3 * _CELL, TOP + 3 * _CELL, 2 * _CELL, 2 * _CELL)
    parts.append(rect(*corner, "none", stroke=INK, stroke_width=2.5))
    for owner, square in enumerate(RESURRECTION_SQUARES):
        mark = placed(*_centre(square), _resurrection_mark(drawing.seat_colour(owner)))
        about = f"The lost pieces of player_{owner} come back here, for the higher die."
        parts.append(tip(_square(square, "transparent") + mark, about))
    parts.append(rect(_LEFT, TOP, SIDE * _CELL, SIDE * _CELL, "none", stroke=FAINT))
    ranks = [str(rank) for rank in range(SIDE, 0, -1)]
    return "".join(parts) + drawing.axis_labels(_LEFT, TOP, _CELL, list(FILES), ranks)


def _resurrection_mark(colour: str) -> str:
    ring = circle(0, 0, 24, "none", stroke=colour, stroke_width=2.5, stroke_dasharray="3 6")
    return ring + path("M-10 0H10M0 -10V10", "none", stroke=colour, stroke_width=3)


def _walks(latest: Sequence[Move]) -> Iterator[str]:
    """The last two walks, each as an arrow from its start to its end, and a cross for a capture."""
    walks, start, cross = [], NONE, ""
    for player, name in latest:
        verb, last = name.split()[0], name.split()[-1]
        if verb == "use":
            start, cross = SQUARE_NAMES.index(last), ""
        elif verb == "take":
            cross = placed(*_centre(SQUARE_NAMES.index(last)), _cross(drawing.seat_colour(player)))
        elif verb in ("to", "from") and start != NONE:
            (x, y), (end_x, end_y) = _centre(start), _centre(SQUARE_NAMES.index(last))
            short = 36 / max(abs(complex(end_x - x, end_y - y)), 36)
            tip = end_x + (x - end_x) * short, end_y + (y - end_y) * short
            moved = drawing.arrow([(x, y), tip], drawing.seat_colour(player), 4, 0.55) * (short < 1)
            walks.append(moved + cross)
    yield from walks[-2:]


def _cross(colour: str) -> str:
    return path("M-16 -16L16 16M16 -16L-16 16", "none", stroke=colour, stroke_width=5, opacity=0.7)


def _piece(pos: Position, square: int) -> str:
    (x, y), strength = _centre(square), int(pos.strength[square])
    owner = int(pos.pieces[1]) >> square & 1
    piece = drawing.token(owner, x, y + 2, 21, strength)
    about = f"Strength {strength}: taking it costs {strength} of a die's pips."
    if strength == PRIEST:
        about = f"The priest, whose capture scores a point. {about}"
        piece += placed(x, y - 16, _CROWN)
    if square in (pos.piece, pos.victim):
        dashes = "none" if square == pos.piece else "7 7"
        piece += _square(square, "none", stroke=INK, stroke_width=4, stroke_dasharray=dashes, rx=8)
    if square == pos.tired:
        piece += text(x + 31, y + 28, "moved", 10, "end")
        about += " It has moved, and may not use the other die."
    return tip(piece, about)


def _side(pos: Position, config: Config, owner: int) -> str:
    top, left = TOP + 128 * (1 - owner), PANEL_LEFT + 14
    score = f"{pos.points[owner]} of {config.points_to_win} points"
    parts = [drawing.seat_card(owner, top, 118, score, pos.player == owner)]
    if pos.marker == owner:
        flag = placed(left + 8, top + 55, _FLAG) + text(left + 24, top + 55, "holds the marker", 13)
        about = "It scores when the other player's turn ends, unless they reach the objective."
        parts.append(tip(flag, about))
    if pos.tokens[owner]:
        die = drawing.die(left + 170, top + 55, 17, 0)
        about = "It rolls one die again, before either die is used."
        parts.append(tip(die + text(left + 186, top + 55, "reroll token", 13), about))
    lost = _lost(pos, owner)
    parts.append(text(left, top + 92, "lost:" if lost else "lost: none", 13, fill=FAINT))
    tokens = (drawing.token(owner, *_place_of_lost(owner, n), 9.5, s) for n, s in enumerate(lost))
    parts.append(
        tip("".join(tokens), "A lost piece. The higher of two unequal dice brings it back.")
    )
    return "".join(parts)


def _dice(pos: Position) -> str:
    top, over = TOP + 256, pos.player == GAME_OVER
    parts = [drawing.card(top, 130, "Dice" if over else f"player_{pos.mover}'s dice")]
    for die in range(0 if over else 2):
        (x, y), in_use = _place_of_die(die), pos.piece != NONE and die == pos.die
        parts.append(drawing.die(x, y, 56, int(pos.dice[die]), faded=bool(pos.spent[die])))
        note = "in use" if in_use else "spent" if pos.spent[die] else ""
        parts.append(text(x, top + 112, note, 13, "middle"))
    return "".join(parts)


@functools.cache
def _key() -> str:
    entries = (
        (drawing.token(0, 0, 0, 11, 3), "strength: the pips that a capture costs"),
        (placed(0, 6, _CROWN), "the priest: taking it scores a point"),
        (rect(-11, -11, 22, 22, "#f5dd92", stroke=INK), "the objective: hold it alone to score"),
        (placed(0, 0, _resurrection_mark(INK), 0.5), "where captured pieces return"),
        (drawing.arrow([(-11, 0), (6, 0)], FAINT, 3), "the last two walks, start to end"),
    )
    return drawing.key(TOP + 396, entries)
