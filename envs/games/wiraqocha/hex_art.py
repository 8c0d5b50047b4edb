"""Wiraqocha's valley as a picture: hexes, what they yield, and what stands on them."""

import functools
from collections.abc import Callable, Iterator
from typing import Final

from meeplezoo.envs.games.wiraqocha import about, attacks, parts, victory, words
from meeplezoo.envs.games.wiraqocha.layout import Config, Position
from meeplezoo.envs.games.wiraqocha.parts import DISC_NAMES, NONE, TILE_NAMES
from meeplezoo.envs.kit import drawing, has
from meeplezoo.envs.kit.drawing import GOLD, INK, TOP, WHITE, path, placed, polygon, rect, text, tip

DISC_LABELS: Final = ("C", "Cy", "Z", "E", "D", "P", "Co", "H", "J", "AE", "MM")
CUBE: Final = rect(-4.5, -4.5, 9, 9, "#9a6a3a", stroke=INK)
CRYSTAL: Final = path("M0 -8L5 0L0 8L-5 0Z", "#8f6fe0", stroke=INK)
VEIN: Final = path("M-8 7L-6 -1L-3 3L0 -8L3 2L6 -2L8 7Z", "#6a48c4", stroke=INK)
STAR: Final = path("M0 -9L3 -3L9 -3L4 2L6 8L0 4L-6 8L-4 2L-9 -3L-3 -3Z", "#e0457b", stroke=WHITE)
RELIC: Final = path("M-6 7V3H-3V-1H-6L0 -8L6 -1H3V3H6V7Z", GOLD, stroke=INK)
REROLL: Final = path("M4 3A5 5 0 1 1 4 -3M5 -7V-2H0", "none", stroke=INK, stroke_width=1.6)
MOUNTAIN: Final = path("M-13 7L-4 -8L1 0L5 -5L13 7Z", "#8d8a84", stroke=INK)
HEIGHT: Final = 410
_WIDE: Final = 100  # a hex, in its own units
_RADIUS: Final = _WIDE / 3**0.5
_SHRINES: Final = {parts.ORACLE: "Oracle", parts.DEMONS_CAVE: "Cave", parts.SANCTUARY: "Sanctuary"}


def _places(config: Config) -> tuple[list[drawing.Point], float]:
    """The centre of each hex, and the scale at which they are drawn."""
    count = int(config.tiles).bit_count()
    rows, columns = config.row[:count].tolist(), config.column[:count].tolist()
    wide, tall = _WIDE * (max(columns) / 2 + 1), _RADIUS * (1.5 * max(rows) + 2)
    scale = min(drawing.BOARD_WIDTH / wide, HEIGHT / tall)
    xs = (312 + scale * (_WIDE * (column + 1) - wide) / 2 for column in columns)
    ys = (TOP + HEIGHT / 2 + scale * (_RADIUS * (1.5 * row + 1) - tall / 2) for row in rows)
    return list(zip(xs, ys, strict=True)), scale


def _placing(config: Config) -> Callable[[int, str], str]:
    """What puts a hex's content on the hex of that number."""
    centres, scale = _places(config)
    return lambda number, content: placed(*centres[number], content, scale)


def locate(pos: Position, config: Config, tile: int) -> tuple[float, float, float]:
    centres, scale = _places(config)
    x, y = centres[int(pos.hex_of[tile])]
    return x, y, 0.46 * _WIDE * scale


def choice_of(pos: Position, config: Config, tile: int, action: int) -> str:
    outline = polygon(drawing.corners(0, 0, _RADIUS - 2.5, 6), "none")
    return _placing(config)(pos.hex_of[tile], drawing.choice(outline, action))


def valley(pos: Position, config: Config, viewer: int | None) -> Iterator[str]:
    on_hex, count = _placing(config), int(config.tiles).bit_count()
    wanted = 0 if viewer is None else victory.objective_tiles(pos, config, viewer)
    yield "".join(on_hex(number, _hex(drawing.RULE, opacity=0.4)) for number in range(count))
    for tile in range(parts.TILES):
        if has(pos.valley, tile):
            star = tip(placed(33, -22, STAR), "Your objective needs this tile.") * has(wanted, tile)
            content = _land(pos, config, tile) + _occupants(pos, tile) + star
            yield on_hex(pos.hex_of[tile], tip(content, about.tile(pos, config, tile)))
    for tile, dashes in ((pos.source, "6 7"), (pos.target, "none")):
        if tile != NONE and has(pos.valley, tile):
            ring = _hex("none", stroke=INK, stroke_width=4, stroke_dasharray=dashes)
            yield on_hex(pos.hex_of[tile], ring)


@functools.cache
def _hex(fill: str, **more: str | float) -> str:
    return polygon(drawing.corners(0, 0, _RADIUS - 1.5, 6), fill, **more)


def _land(pos: Position, config: Config, tile: int) -> str:
    signs = [VEIN] * has(config.veins, tile) + [RELIC] * has(pos.relic_tiles, tile)
    for sign, amounts in (
        (CUBE, config.cubes),
        (drawing.die(0, 0, 11, 3), config.dice),
        (REROLL, config.rerolls),
    ):
        amount = int(amounts[tile])
        signs += [sign] * amount if amount <= 2 else [sign, text(0, 0, amount, 10, "middle")]
    paid = [str(face) for face, paying in enumerate(config.jungle.tolist()) if paying == tile]
    caption = _SHRINES.get(tile) or (f"cube on {paid[0]}" if paid else "")
    fill = "#c2d9a0"
    if tile in _SHRINES:
        fill = "#a8d8d2"
    elif has(config.veins, tile):
        fill = "#d9cdf0"
    elif config.dice[tile] or config.rerolls[tile]:
        fill = "#f2dfa0" if config.dice[tile] else "#e0cfb8"
    return _land_of(tile, fill, has(config.mountains, tile), tuple(signs), caption)


@functools.lru_cache(maxsize=256)
def _land_of(tile: int, fill: str, mountain: bool, signs: tuple[str, ...], caption: str) -> str:
    step, y = min(14, 84 / max(len(signs), 1)), -19 + 11 * bool(caption)
    return (
        _hex(fill, stroke=drawing.FAINT)
        + text(0, -35, TILE_NAMES[tile], 15, "middle", font_weight="bold")
        + text(0, -20, caption, 11, "middle")
        + "".join(placed(step * (n - (len(signs) - 1) / 2), y, s) for n, s in enumerate(signs))
        + placed(-32, 0, MOUNTAIN) * mountain
    )


def _occupants(pos: Position, tile: int) -> str:
    shown = []
    if pos.owner[tile] != NONE:
        disc = int(pos.disc[tile])
        token = drawing.token(int(pos.owner[tile]), 0, 7, 15, DISC_LABELS[disc])
        shown.append(tip(token, about.disc(disc)))
        shown.append(text(0, 32, DISC_NAMES[disc].split()[-1], 10.5, "middle"))
        if (defence := attacks.defence_of(pos, tile)) > pos.guard[tile]:
            shown.append(placed(33, 5 + 12 * bool(pos.guard[tile]), shield(defence)))
    if guard := int(pos.guard[tile]):
        shown.append(drawing.die(33, 5 - 9 * (attacks.defence_of(pos, tile) > guard), 19, guard))
    places = iter(((0, 44) if shown else (0, 20), (-27, -13), (27, -13), (0, -50)))
    shown += [placed(*next(places), _marker(name)) for name in words.markers_on(pos, tile)]
    return "".join(shown)


def shield(defence: int) -> str:
    """A disc's own defence."""
    outline = path("M-9 -10H9V2Q9 9 0 12Q-9 9 -9 2Z", "#4a5560", stroke=WHITE)
    return outline + text(0, 0, defence, 14, "middle", fill=WHITE, font_weight="bold")


def _marker(name: str) -> str:
    fill, ink = (INK, WHITE) if name == "Demon" else (WHITE, INK)
    return rect(-20, -6.5, 40, 13, fill, rx=6, stroke=INK) + text(
        0, 0, name, 9.5, "middle", fill=ink
    )
