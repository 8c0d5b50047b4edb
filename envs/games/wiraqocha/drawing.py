"""Wiraqocha as a picture, for one seat or with nothing hidden."""

import functools
from collections.abc import Iterator, Sequence

from meeplezoo.envs.games.wiraqocha import hex_art, parts, victory, words
from meeplezoo.envs.games.wiraqocha.hex_art import CRYSTAL, CUBE, DISC_LABELS, RELIC
from meeplezoo.envs.games.wiraqocha.layout import Config, Position
from meeplezoo.envs.kit import Move, drawing, has
from meeplezoo.envs.kit.drawing import FAINT, INK, PANEL_LEFT, RULE, TOP, placed, rect, text

_BELOW = TOP + hex_art.HEIGHT + 30  # the top of the cards and the dice


def draw(pos: Position, config: Config, seat: int | None, latest: Sequence[Move]) -> Iterator[str]:
    yield from hex_art.valley(pos, config)
    yield _key()
    yield _cards(pos, config, seat)
    yield _turn(pos, config, seat)
    for owner in range(config.players):
        yield _seat(pos, config, owner, seat)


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
    for place, card in enumerate(card for card in range(parts.CARDS) if has(pos.market, card)):
        first, _, second = parts.CARD_NAMES[card].partition(" ")
        price = placed(-26, 48, CUBE) + text(-17, 48, config.cube_cost[card], 13)
        if config.crystal_cost[card]:
            price += placed(12, 48, CRYSTAL) + text(21, 48, config.crystal_cost[card], 13)
        face = rect(-42, 0, 84, 62, drawing.CARD, rx=6, stroke=INK)
        name = text(0, 14, first, 12, "middle") + text(0, 28, second, 12, "middle")
        shown.append(placed(55 + 90 * place, _BELOW, face + name + price))
    face_down = list(words.face_down_lines(pos, config, viewer))
    return "".join(shown) + drawing.notes(13, _BELOW + 74, 268, face_down, 11, most=4)


def _turn(pos: Position, config: Config, viewer: int | None) -> str:
    left, shown = (
        290,
        [rect(290, _BELOW, 322, drawing.BOTTOM - _BELOW, drawing.CARD, rx=8, stroke=RULE)],
    )
    held = [
        (value, picked)
        for picked, packed in ((False, pos.dice - pos.picked), (True, pos.picked))
        for value in words.faces(packed)
    ]
    step = min(34, 300 // max(len(held), 1))
    for number, (value, picked) in enumerate(held):
        shown.append(
            drawing.die(
                left + 11 + step * (number + 0.5), _BELOW + 25, step - 6, value, faded=picked
            )
        )
    lines = words.turn_lines(pos, config, viewer)
    top, most = (_BELOW + 54, 5) if held else (_BELOW + 18, 7)
    return "".join(shown) + drawing.notes(left + 12, top, 300, lines, 11.5, most)


def _seat(pos: Position, config: Config, owner: int, viewer: int | None) -> str:
    height = min((drawing.BOTTOM - TOP + 6) // int(config.players), 190)
    top, left, private = TOP + height * owner, PANEL_LEFT + 12, viewer in (None, owner)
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


def _discs(pos: Position, owner: int, private: bool, y: float) -> str:
    def labels(counts: Sequence[int]) -> list[str]:
        return [label for label, n in zip(DISC_LABELS, counts, strict=True) for _ in range(n)]

    unseen = labels(pos.unseen[owner].tolist())
    reserve = labels(pos.reserve[owner].tolist()) + (unseen if private else ["?"] * len(unseen))
    groups = {"reserve": reserve, "buried": labels(pos.graveyard[owner].tolist())}
    x, shown = PANEL_LEFT + 12.0, []
    for title, discs in groups.items():
        if discs:
            shown.append(text(x, y + 2, title, 11, fill=FAINT))
            x += 50
            shown += [
                drawing.token(owner, x + 21 * n, y + 2, 8.5, one) for n, one in enumerate(discs)
            ]
            x += 21 * len(discs) - 2
    return "".join(shown)
