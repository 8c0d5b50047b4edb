"""Covenstead as a picture. The landscape shrinks as it grows, so the frame keeps its size."""

import collections
import functools
from collections.abc import Iterator, Sequence
from typing import Final, NamedTuple

from meeplezoo.envs.games.covenstead import board, tile_art
from meeplezoo.envs.games.covenstead.features import (
    feature_of,
    is_finished,
    leaders,
    root_at,
    worth,
)
from meeplezoo.envs.games.covenstead.layout import (
    CHAIRS,
    DEPLOYING,
    MEEPLE,
    PASS,
    PLACE,
    RITUAL,
    ROLLING_LAST,
    ROLLING_REWARD,
    ROLLING_VICTIM,
    START,
    START_OR_WAIT,
    WAIT,
    Config,
    Position,
)
from meeplezoo.envs.games.covenstead.tiles import (
    CENTRE,
    COPIES,
    FIELD,
    HALF_EDGE,
    KIND_NAMES,
    LETTERS,
    NONE,
    SEGMENTS,
    distinct_turns,
)
from meeplezoo.envs.kit import Move, counted, drawing
from meeplezoo.envs.kit.drawing import (
    FAINT,
    INK,
    PANEL_LEFT,
    RULE,
    TOP,
    WHITE,
    circle,
    element,
    placed,
    rect,
    text,
    tip,
)

_FEWEST_CELLS = 7
_LAID: Final = (PANEL_LEFT + 262, TOP + 407)  # where the panel shows the tile just laid
_ABOUT_KINDS: Final = (
    "Finished, it scores 2 for each tile and each pennant.",
    "It scores 1 for each tile.",
    "A farmer stays to the end, and scores 3 for each finished city beside the field.",
    "With all eight tiles around it, it scores 9.",
)


def draw(pos: Position, config: Config, seat: int | None, latest: Sequence[Move]) -> Iterator[str]:
    yield from _landscape(pos)
    stakes = _stakes(pos, config)
    for owner in range(config.players):
        yield _seat(pos, owner, stakes[owner])
    is_ritual = pos.phase in (ROLLING_VICTIM, ROLLING_REWARD, ROLLING_LAST, START_OR_WAIT)
    yield _in_hand(pos) if is_ritual else drawing.at_hand(_in_hand(pos))
    if config.ritual:
        yield drawing.at_hand(_ritual(pos, config)) if is_ritual else _ritual(pos, config)


def locate(pos: Position, config: Config, place: tuple[str, int]) -> tuple[float, float, float]:
    """A place is a tile, by the order in which it was laid, or one of the ritual's chairs."""
    kind, number = place
    if kind == "chair":
        return *_chair(number), 22
    frame = _frame(pos)
    return *frame.centre(int(pos.x[number]), int(pos.y[number])), 0.5 * frame.cell


def draw_choices(pos: Position, config: Config, legal: drawing.Legal) -> Iterator[str]:
    actions = legal()
    if pos.in_hand != NONE:
        yield from _placements(pos, actions)
    elif pos.phase == START_OR_WAIT:
        start = "Every seat scores. A die of 1 to 5 names a meeple that is lost, and scores more."
        yield drawing.button("Start the ritual", START, about=start)
        yield drawing.button("Wait", WAIT, about="The ritual starts when the sixth seat is filled.")
    else:
        yield from _spots(pos, [action for action in actions if action < RITUAL])
        if RITUAL in actions:
            about = f"Take seat {pos.seated + 1}, worth {config.seat_values[pos.seated]}. "
            about += "The meeple may be lost for good."
            yield tip(drawing.choice(circle(*_chair(pos.seated), 20, "none"), RITUAL), about)
            yield drawing.button("Join the ritual", RITUAL, about=about)
        yield drawing.button("No meeple", PASS, about="End your turn.")


def _spots(pos: Position, actions: Sequence[int]) -> Iterator[str]:
    """On the tile just laid, and also on its copy in the panel, since the landscape grows small."""
    last, spots = pos.laid - 1, ""
    for action in actions:
        port = action - MEEPLE - 4 * (action - MEEPLE >= 4)
        x, y = tile_art.meeple_spot(int(pos.design[last]), int(pos.turns[last]), port)
        spot = drawing.choice(circle(x, y, 13, WHITE, fill_opacity=0.6), action)
        spots += tip(spot, f"Claim this {_feature_at(pos, last, port)}")
    yield _frame(pos).on_cell(int(pos.x[last]), int(pos.y[last]), spots)
    yield placed(*_LAID, spots)


def _feature_at(pos: Position, tile: int, port: int) -> str:
    feature = feature_of(pos, root_at(pos, tile, port))
    name, points = KIND_NAMES[feature.kind], counted(worth(pos, feature), "point")
    if is_finished(feature):
        return f"{name}. It is finished, and scores {points}."
    return f"{name}. It would score {points} if the game ended now. {_ABOUT_KINDS[feature.kind]}"


def _placements(pos: Position, actions: Sequence[int]) -> Iterator[str]:
    """A rotation is selected, and shows the tile wherever it then fits."""
    frame, outline = _frame(pos), rect(-46, -46, 92, 92, "none", rx=6)
    fits: dict[int, dict[int, int]] = {}
    for action in actions:
        cell, turns = divmod(action - PLACE, 4)
        fits.setdefault(cell, {})[turns] = action
    rotations = sorted({turns for of_cell in fits.values() for turns in of_cell})
    for number, turns in enumerate(rotations):
        in_hand = drawing.selector(outline, f"r{turns}", selected=not number)
        yield placed(*_place_in_hand(turns), in_hand, 0.72)
        tile, parts = element("g", tile_art.tile(int(pos.in_hand), turns), opacity=0.6), []
        for cell, of_cell in fits.items():
            other_way = drawing.selector(outline, f"r{min(of_cell)}")
            shape = tip(other_way, "The tile fits here another way round. This turns it.")
            if turns in of_cell:
                shape = drawing.choice(tile + outline, of_cell[turns])
            parts.append(frame.on_cell(*board.cell_place(pos, cell), shape))
        if len(rotations) > 1:
            following = f"r{rotations[(number + 1) % len(rotations)]}"
            parts.append(drawing.button("Turn the tile", selects=following))
        yield drawing.when(f"r{turns}", "".join(parts))


class _Frame(NamedTuple):
    columns: range
    rows: range
    cell: float

    @property
    def corner(self) -> drawing.Point:
        return 324 - self.cell * len(self.columns) / 2, TOP + 273 - self.cell * len(self.rows) / 2

    def centre(self, x: int, y: int) -> drawing.Point:
        left, top = self.corner
        return left + self.cell * (x + 0.5 - self.columns[0]), top + self.cell * (
            y + 0.5 - self.rows[0]
        )

    def on_cell(self, x: int, y: int, content: str) -> str:
        return placed(*self.centre(x, y), content, self.cell / 100)


def _frame(pos: Position) -> _Frame:
    xs, ys = (values[: pos.laid].tolist() for values in (pos.x, pos.y))
    columns, rows = (range(min(values) - 1, max(values) + 2) for values in (xs, ys))
    cell = min(574 / max(len(columns), _FEWEST_CELLS), 546 / max(len(rows), _FEWEST_CELLS))
    return _Frame(columns, rows, cell)


def _place_in_hand(turns: int) -> drawing.Point:
    return PANEL_LEFT + 48 + 76 * turns, TOP + 411


def _chair(number: int) -> drawing.Point:
    return PANEL_LEFT + 37 + 50 * number, TOP + 522


def _landscape(pos: Position) -> Iterator[str]:
    xs, ys = (values[: pos.laid].tolist() for values in (pos.x, pos.y))
    frame = _frame(pos)
    (columns, rows, cell), (left, top), origin = frame, frame.corner, frame.centre(0, 0)
    yield rect(left, top, cell * len(columns), cell * len(rows), drawing.CARD, stroke=RULE)
    yield drawing.axis_labels(left, top, cell, list(map(str, columns)), list(map(str, rows)))
    # Tiles are drawn in their own units, so that a replay can store each one once.
    yield f'<g transform="translate({origin[0]:.2f} {origin[1]:.2f}) scale({cell / 100:.4f})">'
    for tile, (x, y) in enumerate(zip(xs, ys, strict=True)):
        yield placed(100 * x, 100 * y, _tile(int(pos.design[tile]), int(pos.turns[tile])))
    yield rect(100 * xs[-1] - 50, 100 * ys[-1] - 50, 100, 100, "none", stroke=INK, stroke_width=6)
    yield _openings(pos)
    for tile in sorted(pos.deployed_tiles[: pos.deployed].tolist()):
        port = int(pos.meeple_port[tile])
        x, y = tile_art.meeple_spot(int(pos.design[tile]), int(pos.turns[tile]), port)
        meeple = tile_art.meeple(int(pos.meeple_owner[tile]), HALF_EDGE <= port < CENTRE)
        meeple = tip(
            meeple,
            f"player_{pos.meeple_owner[tile]} has a meeple on this {_feature_at(pos, tile, port)}",
        )
        yield placed(100 * xs[tile] + x, 100 * ys[tile] + y, meeple, min(max(75 / cell, 1.1), 1.6))
    yield "</g>"


@functools.cache
def _tile(design: int, turns: int) -> str:
    segments = [segment for segment in SEGMENTS[design][turns] if segment.kind != FIELD]
    kinds = collections.Counter(KIND_NAMES[segment.kind] for segment in segments)
    kinds.update(["pennant"] * sum(segment.pennant for segment in segments))
    plurals = {kind: "cities" if kind == "city" else f"{kind}s" for kind in kinds}
    parts = (f"a {kind}" if n == 1 else f"{n} {plurals[kind]}" for kind, n in kinds.items())
    about = (
        f"Tile {LETTERS[design]} has {' and '.join(parts)}. The game has {COPIES[design]} of it."
    )
    return tip(tile_art.tile(design, turns), about)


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
    facts = {}
    if lost := pos.sacrificed[owner]:
        facts[f"{lost} lost"] = "Lost: meeples that the ritual has taken for good."
    if stake:
        facts[f"+{stake} at stake"] = (
            "At stake: what this player's meeples on the board would score if the game ended now."
        )
    about = " ".join(facts.values())
    return (
        drawing.seat_card(owner, top, 64, counted(pos.points[owner], "point"), pos.player == owner)
        + tip("".join(supply), "The meeples that are still to be placed.")
        + tip(text(PANEL_LEFT + 312, top + 47, ", ".join(facts), 12, "end", fill=FAINT), about)
    )


def _in_hand(pos: Position) -> str:
    top, held = TOP + 350, int(pos.in_hand)
    if pos.phase == DEPLOYING:
        laid = _tile(int(pos.design[pos.laid - 1]), int(pos.turns[pos.laid - 1]))
        left = text(PANEL_LEFT + 12, top + 37, f"{pos.tiles_left} more to draw", 13, fill=FAINT)
        return drawing.card(top, 114, "The tile just laid") + left + placed(*_LAID, laid)
    title = f"Tile {LETTERS[held]} in hand" if held != NONE else "No tile in hand"
    parts = [drawing.card(top, 114, f"{title}, {pos.tiles_left} more to draw")]
    for turns in distinct_turns(held) if held != NONE else ():
        x, y = _place_in_hand(turns)
        parts.append(placed(x, y, _tile(held, turns), 0.6))
        parts.append(text(x, top + 102, f"r{turns}", 12, "middle"))
    return "".join(parts)


def _ritual(pos: Position, config: Config) -> str:
    top = TOP + 470
    parts = [drawing.card(top, drawing.BOTTOM - top, "The ritual's seats, and their values")]
    for chair in range(CHAIRS):
        (x, y), is_victim = _chair(chair), chair == pos.victim
        parts.append(circle(x, y, 20, "#e9dff0", stroke=INK, stroke_width=4 if is_victim else 1))
        if chair < pos.seated:
            parts.append(placed(x, y, tile_art.meeple(int(pos.sitters[chair])), 0.85))
        parts.append(text(x, top + 85, config.seat_values[chair], 13, "middle", font_weight="bold"))
    return tip(
        "".join(parts),
        "In a ritual each seated meeple scores its seat's value. A die names one seat, whose "
        "meeple is lost for good, and scores that value times a second die.",
    )
