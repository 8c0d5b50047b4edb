"""Viginti as a picture, with the walk so far, or else the last one."""

import functools
import string
from collections.abc import Iterator, Sequence
from typing import Final, NamedTuple

from meeplezoo.envs.games.viginti.layout import (
    BLACK_CUBE,
    CUBE,
    D12,
    D20,
    FULL_PAD,
    NONE,
    PAWN_ON_DOUBLES,
    PLACING,
    RED,
    SQUARE,
    WHITE_CUBE,
    YELLOW,
    Config,
    Position,
)
from meeplezoo.envs.games.viginti.rules import BLACK_CUBE_ROLL, distance_die
from meeplezoo.envs.games.viginti.text import PIECES
from meeplezoo.envs.kit import GAME_OVER, Move, drawing
from meeplezoo.envs.kit.drawing import (
    FAINT,
    INK,
    PANEL_LEFT,
    TOP,
    WHITE,
    Point,
    circle,
    path,
    placed,
    rect,
    text,
    tip,
)

_FILLS: Final = ("#e6e3dc", "#e2a898", "#f4d75e", "#a9a59c", "#fbfaf6")  # by colour
_ABOUT_CUBES: Final = {
    BLACK_CUBE: "It walks a D20 along ranks and files, takes pawns, and goes home.",
    WHITE_CUBE: "It walks a D20 diagonally, may jump by yellow, and goes home.",
}
_ABOUT_YELLOW: Final = (
    "Only a pawn on doubles and the White Cube may enter yellow, and they may jump from it to any "
    "other yellow square."
)
_ABOUT_PAD: Final = f"Each turn's two dice are added here. At {FULL_PAD}, a pawn walks by the D20."
_ABOUT_DICE: Final = (
    "A D20 of 11 or more, or equal dice, lets you move. A 13 or a 20 offers a cube."
)


class _Grid(NamedTuple):
    ranks: int
    files: int
    colours: bytes

    @property
    def cell(self) -> float:
        return min(564 / self.files, 544 / self.ranks, 80)

    @property
    def corner(self) -> Point:
        return 324 - self.cell * self.files / 2, TOP + 272 - self.cell * self.ranks / 2

    def centre(self, square: int) -> Point:
        (rank, file), (left, top) = divmod(int(square), self.files), self.corner
        return left + self.cell * (file + 0.5), top + self.cell * (self.ranks - rank - 0.5)


def draw(pos: Position, config: Config, seat: int | None, latest: Sequence[Move]) -> Iterator[str]:
    grid = _grid_of(config)
    yield _board(grid)
    yield _walk(pos, config, grid, latest)
    for cube in (BLACK_CUBE, WHITE_CUBE):
        square = pos.walker if pos.gait == cube else config.homes[cube]
        shape = placed(*grid.centre(square), _cube(cube), grid.cell / 40)
        yield tip(shape, f"The {PIECES[cube]}. {_ABOUT_CUBES[cube]}")
    for owner in range(config.players):
        squares = pos.squares[owner, : pos.standing[owner]].tolist()
        squares += [pos.walker] * bool(
            owner == pos.mover and pos.walker != NONE and pos.gait < BLACK_CUBE
        )
        yield "".join(drawing.token(owner, *grid.centre(at), 0.37 * grid.cell) for at in squares)
        yield _seat(pos, owner)
    if pos.walker != NONE:
        yield circle(*grid.centre(pos.walker), 0.62 * grid.cell, "none", stroke=INK, stroke_width=3)
    yield drawing.at_hand(tip(_turn(pos, config), _ABOUT_DICE))
    yield _key()


def draw_choices(pos: Position, config: Config, legal: drawing.Legal) -> Iterator[str]:
    grid = _grid_of(config)

    def on(square: int, *actions: int) -> str:
        (x, y), side = grid.centre(square), grid.cell - 2
        return drawing.choice(rect(x - side / 2, y - side / 2, side, side, "none", rx=4), *actions)

    for action in legal():
        if action >= SQUARE:
            yield on(action - SQUARE, action)
        elif action == CUBE:
            cube = cube_of(pos)
            yield on(config.homes[cube], action)
            yield drawing.button(f"The {PIECES[cube]}", action, about=_ABOUT_CUBES[cube])
        else:  # the distance is rolled before a pawn is picked, so any pawn stands for them all
            about = f"Roll the D{distance_die(pos)} for the distance, and then pick the pawn."
            pawns = pos.squares[pos.mover, : pos.standing[pos.mover]]
            yield tip("".join(on(square, action) for square in pawns), about)
            yield drawing.button("A pawn", action, about=about)


def cube_of(pos: Position) -> int:
    """The one that this turn's D20 allows."""
    return BLACK_CUBE if pos.d20 == BLACK_CUBE_ROLL else WHITE_CUBE


def locate(pos: Position, config: Config, place: int) -> tuple[float, float, float]:
    grid = _grid_of(config)
    return *grid.centre(place), 0.5 * grid.cell


def _grid_of(config: Config) -> _Grid:
    return _Grid(int(config.ranks), int(config.files), config.colour[: config.area].tobytes())


@functools.lru_cache(maxsize=8)
def _board(grid: _Grid) -> str:
    parts, cell = [], grid.cell
    for square, colour in enumerate(grid.colours):
        shape = placed(*grid.centre(square), _square(colour, cell))
        parts.append(tip(shape, _ABOUT_YELLOW) if colour == YELLOW else shape)
    parts.append(rect(*grid.corner, cell * grid.files, cell * grid.ranks, "none", stroke=FAINT))
    files, ranks = list(string.ascii_lowercase[: grid.files]), range(grid.ranks, 0, -1)
    return "".join(parts) + drawing.axis_labels(*grid.corner, cell, files, list(map(str, ranks)))


def _square(colour: int, size: float) -> str:
    ring = circle(0, 0, 0.42 * size, "none", stroke="#a8850c", stroke_width=size / 20)
    return rect(-size / 2, -size / 2, size, size, _FILLS[colour]) + ring * (colour == YELLOW)


def _cube(cube: int) -> str:
    fill, edge = (INK, "#b9b5ad") if cube == BLACK_CUBE else (WHITE, INK)
    outline, creases = "M0 -16L14 -8V8L0 16L-14 8V-8Z", "M-14 -8L0 0L14 -8M0 0V16"
    return path(outline, fill) + path(outline + creases, "none", stroke=edge, stroke_width=1.5)


def _walk(pos: Position, config: Config, grid: _Grid, latest: Sequence[Move]) -> str:
    def square(name: str) -> int:
        label = name.split()[1]
        return (int(label[1:]) - 1) * grid.files + string.ascii_lowercase.index(label[0])

    squares: list[int] = []
    walker = NONE
    for number, (player, name) in enumerate(latest):
        if name.startswith("pick "):
            squares, walker = [square(name)], player
        elif name == "cube" and number >= 2:
            black = latest[number - 2].name == f"roll {BLACK_CUBE_ROLL}"
            squares, walker = [config.homes[BLACK_CUBE if black else WHITE_CUBE]], player
        elif name.startswith("to ") and squares:
            squares.append(square(name))
    if len(squares) < 2:
        return ""
    colour, points = drawing.seat_colour(walker), list(map(grid.centre, squares))
    opacity = 0.9 if pos.walker != NONE else 0.55
    start = circle(*points[0], grid.cell / 7, colour, opacity=opacity)
    return start + drawing.arrow(points, colour, grid.cell / 11, opacity)


def _seat(pos: Position, owner: int) -> str:
    top, left, pad = TOP + 76 * owner, PANEL_LEFT + 14, int(pos.pads[owner])
    count = int(pos.left[owner])
    score = f"{count} pawn{'s' * (count > 1)}" if count else "out"
    label = text(left, top + 50, f"pad {pad} of {FULL_PAD}", 13, fill=FAINT)
    meter = drawing.meter(left + 110, top + 50, 186, pad / FULL_PAD, drawing.seat_colour(owner))
    card = drawing.seat_card(owner, top, 68, score, pos.player == owner)
    return card + tip(label + meter, _ABOUT_PAD)


def _turn(pos: Position, config: Config) -> str:
    top, left = TOP + 304, PANEL_LEFT
    if pos.player == GAME_OVER or pos.mover == NONE:
        return drawing.card(top, 116, "Dice")
    if pos.phase == PLACING:
        placed_so_far = f"{pos.placed} of {config.players * config.pawns} pawns are placed"
        return drawing.card(top, 116, "Set-up") + text(
            left + 162, top + 62, placed_so_far, 16, "middle"
        )
    parts = [drawing.card(top, 116, f"player_{pos.mover}'s dice")]
    for x, value, sides in ((left + 50, pos.d20, D20), (left + 120, pos.d12, D12)):
        parts.append(drawing.die(x, top + 60, 42, int(value), sides))
        parts.append(text(x, top + 100, f"D{sides}", 12, "middle", fill=FAINT))
    if pos.steps:
        parts.append(text(left + 240, top + 56, pos.steps, 36, "middle", font_weight="bold"))
        doubles = ", on doubles" * bool(pos.gait == PAWN_ON_DOUBLES)
        parts.append(text(left + 240, top + 92, f"steps left{doubles}", 13, "middle"))
    return "".join(parts)


@functools.cache
def _key() -> str:
    entries = (
        (_square(RED, 22), "pawns step diagonally, on red"),
        (_square(YELLOW, 22), "yellow: open on doubles, with jumps"),
        (placed(0, 0, _cube(BLACK_CUBE), 0.75), "on a 13: along ranks and files"),
        (placed(0, 0, _cube(WHITE_CUBE), 0.75), "on a 20: diagonally, with jumps"),
    )
    return drawing.key(TOP + 428, entries)
