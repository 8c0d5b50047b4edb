"""Covenstead as a picture. The landscape shrinks as it grows, so the frame keeps its size."""

from collections.abc import Iterator, Sequence

from meeplezoo.envs.games.covenstead import board, tile_art
from meeplezoo.envs.games.covenstead.features import feature_of, leaders, root_at, worth
from meeplezoo.envs.games.covenstead.layout import CHAIRS, Config, Position
from meeplezoo.envs.games.covenstead.tiles import CENTRE, HALF_EDGE, LETTERS, NONE, distinct_turns
from meeplezoo.envs.kit import Move, counted, drawing
from meeplezoo.envs.kit.drawing import (
    FAINT,
    INK,
    PANEL_LEFT,
    RULE,
    TOP,
    circle,
    element,
    placed,
    rect,
    text,
)

_FEWEST_CELLS = 7


def draw(pos: Position, config: Config, seat: int | None, latest: Sequence[Move]) -> Iterator[str]:
    yield from _landscape(pos)
    stakes = _stakes(pos, config)
    for owner in range(config.players):
        yield _seat(pos, owner, stakes[owner])
    yield _in_hand(pos)
    if config.ritual:
        yield _ritual(pos, config)


def _landscape(pos: Position) -> Iterator[str]:
    xs, ys = (values[: pos.laid].tolist() for values in (pos.x, pos.y))
    columns, rows = (range(min(values) - 1, max(values) + 2) for values in (xs, ys))
    cell = min(574 / max(len(columns), _FEWEST_CELLS), 546 / max(len(rows), _FEWEST_CELLS))
    left, top = 324 - cell * len(columns) / 2, TOP + 273 - cell * len(rows) / 2
    yield rect(left, top, cell * len(columns), cell * len(rows), drawing.CARD, stroke=RULE)
    yield drawing.axis_labels(left, top, cell, list(map(str, columns)), list(map(str, rows)))
    # Tiles are drawn in their own units, so that a replay can store each one once.
    origin = left + cell * (0.5 - columns[0]), top + cell * (0.5 - rows[0])
    yield f'<g transform="translate({origin[0]:.2f} {origin[1]:.2f}) scale({cell / 100:.4f})">'
    for tile, (x, y) in enumerate(zip(xs, ys, strict=True)):
        yield placed(100 * x, 100 * y, tile_art.tile(int(pos.design[tile]), int(pos.turns[tile])))
    yield rect(100 * xs[-1] - 50, 100 * ys[-1] - 50, 100, 100, "none", stroke=INK, stroke_width=6)
    yield _openings(pos)
    for tile in sorted(pos.deployed_tiles[: pos.deployed].tolist()):
        port = int(pos.meeple_port[tile])
        x, y = tile_art.meeple_spot(int(pos.design[tile]), int(pos.turns[tile]), port)
        meeple = tile_art.meeple(int(pos.meeple_owner[tile]), HALF_EDGE <= port < CENTRE)
        yield placed(100 * xs[tile] + x, 100 * ys[tile] + y, meeple, min(max(75 / cell, 1.1), 1.6))
    yield "</g>"


def _openings(pos: Position) -> str:
    """The cells in which the tile in hand fits."""
    cells = range(pos.cell_count if pos.in_hand != NONE else 0)
    places = [board.cell_place(pos, c) for c in cells if board.fitting_turns(pos, pos.in_hand, c)]
    boxes = "".join(
        rect(100 * x - 40, 100 * y - 40, 80, 80, drawing.PAPER, rx=12) for x, y in places
    )
    return element("g", boxes, stroke=FAINT, stroke_width=2, stroke_dasharray="8 10")


def _stakes(pos: Position, config: Config) -> list[int]:
    """What each seat's claims would score if the game ended now."""
    tiles = pos.deployed_tiles[: pos.deployed] if pos.winners == 0 else ()
    claims = [
        feature_of(pos, root) for root in {root_at(pos, t, pos.meeple_port[t]) for t in tiles}
    ]
    return [
        sum(worth(pos, claim) for claim in claims if leaders(claim.meeples) >> owner & 1)
        for owner in range(config.players)
    ]


def _seat(pos: Position, owner: int, stake: int) -> str:
    top, left = TOP + 70 * owner, PANEL_LEFT + 22
    supply = [
        placed(left + 22 * n, top + 47, tile_art.meeple(owner), 0.58)
        for n in range(pos.supply[owner])
    ]
    facts = [f"{pos.sacrificed[owner]} lost"] * bool(pos.sacrificed[owner]) + [
        f"+{stake} at stake"
    ] * bool(stake)
    return (
        drawing.seat_card(owner, top, 64, counted(pos.points[owner], "point"), pos.player == owner)
        + "".join(supply)
        + text(PANEL_LEFT + 312, top + 47, ", ".join(facts), 12, "end", fill=FAINT)
    )


def _in_hand(pos: Position) -> str:
    top, held = TOP + 350, int(pos.in_hand)
    title = f"Tile {LETTERS[held]} in hand" if held != NONE else "No tile in hand"
    parts = [drawing.card(top, 114, f"{title}, {pos.tiles_left} more to draw")]
    for turns in distinct_turns(held) if held != NONE else ():
        x = PANEL_LEFT + 48 + 76 * turns
        parts.append(placed(x, top + 61, tile_art.tile(held, turns), 0.6))
        parts.append(text(x, top + 102, f"r{turns}", 12, "middle"))
    return "".join(parts)


def _ritual(pos: Position, config: Config) -> str:
    top = TOP + 470
    parts = [drawing.card(top, drawing.BOTTOM - top, "The ritual's seats, and their values")]
    for chair in range(CHAIRS):
        x, is_victim = PANEL_LEFT + 37 + 50 * chair, chair == pos.victim
        parts.append(
            circle(x, top + 52, 20, "#e9dff0", stroke=INK, stroke_width=4 if is_victim else 1)
        )
        if chair < pos.seated:
            parts.append(placed(x, top + 52, tile_art.meeple(int(pos.sitters[chair])), 0.85))
        parts.append(text(x, top + 85, config.seat_values[chair], 13, "middle", font_weight="bold"))
    return "".join(parts)
