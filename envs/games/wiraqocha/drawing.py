"""Wiraqocha as a picture, for one seat or with nothing hidden."""

import functools
from collections.abc import Iterator, Sequence

from meeplezoo.envs.games.wiraqocha import hex_art, parts, victory, words
from meeplezoo.envs.games.wiraqocha.hex_art import CRYSTAL, CUBE, DISC_LABELS, RELIC
from meeplezoo.envs.games.wiraqocha.layout import CARD, DIE, DISC, TILE, Config, Position
from meeplezoo.envs.kit import Move, drawing, has
from meeplezoo.envs.kit.drawing import FAINT, INK, PANEL_LEFT, RULE, TOP, circle, placed, rect, text

_BELOW = TOP + hex_art.HEIGHT + 30  # the top of the cards and the dice


def draw(pos: Position, config: Config, seat: int | None, latest: Sequence[Move]) -> Iterator[str]:
    yield from hex_art.valley(pos, config)
    yield _key()
    yield _cards(pos, config, seat)
    yield _turn(pos, config, seat)
    for owner in range(config.players):
        yield _seat(pos, config, owner, seat)


def draw_choices(pos: Position, config: Config, legal: drawing.Legal) -> Iterator[str]:
    """The verbs have no shape, so they are buttons."""
    actions = set(legal())
    for tile in range(parts.TILES):
        if TILE + tile in actions:
            yield hex_art.choice_of(pos, config, tile, TILE + tile)
    y = _seat_top(config, pos.player) + 72
    for _, x, label in _disc_row(pos, pos.player, private=True):
        if (action := DISC + DISC_LABELS.index(label)) in actions:
            yield drawing.choice(circle(x, y, 11, "none"), action)
    for place, card in enumerate(_market(pos)):
        if CARD + card in actions:
            yield drawing.choice(rect(13 + 90 * place, _BELOW, 84, 62, "none", rx=6), CARD + card)
    for x, size, value, picked in _dice_row(pos):
        if DIE + value - 1 in actions and not picked:
            outline = rect(
                x - size / 2 - 2, _BELOW + 23 - size / 2, size + 4, size + 4, "none", rx=6
            )
            yield drawing.choice(outline, DIE + value - 1)


@functools.cache
def _key() -> str:
    entries = (
        (20, CUBE, "cube"),
        (78, drawing.die(0, 0, 11, 3), "die"),
        (126, hex_art.REROLL, "reroll"),
        (188, CRYSTAL, "vein"),
        (244, RELIC, "relic"),
        (306, hex_art.MOUNTAIN, "mountain: flyers only"),
        (470, drawing.die(0, 0, 16, 5), "beside a disc: defence"),
    )
    y = _BELOW - 15
    return "".join(
        placed(x, y, sign) + text(x + 15, y, label, 12, fill=FAINT) for x, sign, label in entries
    )


def _cards(pos: Position, config: Config, viewer: int | None) -> str:
    shown = []
    for place, card in enumerate(_market(pos)):
        first, _, second = parts.CARD_NAMES[card].partition(" ")
        price = placed(-26, 48, CUBE) + text(-17, 48, config.cube_cost[card], 13)
        if config.crystal_cost[card]:
            price += placed(12, 48, CRYSTAL) + text(21, 48, config.crystal_cost[card], 13)
        face = rect(-42, 0, 84, 62, drawing.CARD, rx=6, stroke=INK)
        name = text(0, 14, first, 12, "middle") + text(0, 28, second, 12, "middle")
        shown.append(placed(55 + 90 * place, _BELOW, face + name + price))
    face_down = list(words.face_down_lines(pos, config, viewer))
    return "".join(shown) + drawing.notes(13, _BELOW + 74, 268, face_down, 11, most=4)


def _market(pos: Position) -> list[int]:
    return [card for card in range(parts.CARDS) if has(pos.market, card)]


def _dice_row(pos: Position) -> list[tuple[float, float, int, bool]]:
    """Each die's x, its size, its value, and whether it has been picked."""
    held = [
        (value, picked)
        for picked, packed in ((False, pos.dice - pos.picked), (True, pos.picked))
        for value in words.faces(packed)
    ]
    step = min(34, 300 // max(len(held), 1))
    return [(301 + step * (n + 0.5), step - 6, *die) for n, die in enumerate(held)]


def _turn(pos: Position, config: Config, viewer: int | None) -> str:
    left, held = 290, _dice_row(pos)
    shown = [rect(left, _BELOW, 322, drawing.BOTTOM - _BELOW, drawing.CARD, rx=8, stroke=RULE)]
    shown += [
        drawing.die(x, _BELOW + 25, size, value, faded=picked) for x, size, value, picked in held
    ]
    lines = words.turn_lines(pos, config, viewer)
    top, most = (_BELOW + 54, 5) if held else (_BELOW + 18, 7)
    return "".join(shown) + drawing.notes(left + 12, top, 300, lines, 11.5, most)


def _seat_top(config: Config, owner: int) -> int:
    return TOP + min((drawing.BOTTOM - TOP + 6) // int(config.players), 190) * int(owner)


def _seat(pos: Position, config: Config, owner: int, viewer: int | None) -> str:
    height = _seat_top(config, 1) - TOP
    top, left, private = _seat_top(config, owner), PANEL_LEFT + 12, viewer in (None, owner)
    screened = words.is_screened(config, owner, viewer)
    score = "?" if screened else f"{victory.score(pos, config, owner)}%"
    lines = [f"cards: {names}"] if (names := words.cards_of(pos, owner)) else []
    if pos.step[owner]:
        lines.append(f"pact: {words.pact_of(pos, owner, viewer)}")
    return (
        drawing.seat_card(owner, top, height - 6, score, pos.player == owner)
        + placed(left + 190, top + 19, CUBE)
        + text(left + 200, top + 19, pos.cubes[owner], 14)
        + _victories(pos, config, owner, screened, top + 42)
        + _discs(pos, owner, private, top + 70)
        + drawing.notes(left, top + 91, 304, lines, 11, most=(height - 95) // 14)
    )


def _victories(pos: Position, config: Config, owner: int, screened: bool, y: float) -> str:
    cubes, crystals = victory.leviathan(pos, config, owner)
    needed = f"{config.leviathan_cubes}+{config.leviathan_crystals}"
    routes = (
        (0, 130, "", f"Leviathan {cubes}+{crystals} / {needed}"),
        (
            146,
            70,
            CRYSTAL,
            f"{'?' if screened else pos.crystals[owner]} / {config.crystals_to_win}",
        ),
        (230, 70, RELIC, f"{'?' if screened else pos.relics[owner]} / {config.relics_to_win}"),
    )
    shown = []
    for route, (offset, width, sign, label) in enumerate(routes):
        x, known = PANEL_LEFT + 12 + offset, route == parts.LEVIATHAN or not screened
        share = known * victory.progress(pos, config, owner, route) / victory.DONE
        waived = "none" if victory.is_open(pos, owner, route) else "line-through"
        shown.append(placed(x + 6, y - 1, sign) * bool(sign))
        shown.append(text(x + 17 * bool(sign), y, label, 12, text_decoration=waived))
        shown.append(drawing.meter(x, y + 12, width, share, drawing.seat_colour(owner)))
    return "".join(shown)


def _disc_row(pos: Position, owner: int, private: bool) -> Iterator[tuple[str, float, str]]:
    """Each disc's x and label. The first of a group also has the group's title."""

    def labels(counts: Sequence[int]) -> list[str]:
        return [label for label, n in zip(DISC_LABELS, counts, strict=True) for _ in range(n)]

    unseen = labels(pos.unseen[owner].tolist())
    reserve = labels(pos.reserve[owner].tolist()) + (unseen if private else ["?"] * len(unseen))
    groups = {"reserve": reserve, "buried": labels(pos.graveyard[owner].tolist())}
    x = PANEL_LEFT + 12.0
    for title, discs in groups.items():
        yield from ((title * (not n), x + 50 + 21 * n, one) for n, one in enumerate(discs))
        x += (48 + 21 * len(discs)) * bool(discs)


def _discs(pos: Position, owner: int, private: bool, y: float) -> str:
    return "".join(
        text(x - 50, y + 2, title, 11, fill=FAINT) * bool(title)
        + drawing.token(owner, x, y + 2, 8.5, label)
        for title, x, label in _disc_row(pos, owner, private)
    )
