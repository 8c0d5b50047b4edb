"""Wiraqocha as a picture, for one seat or with nothing hidden."""

import functools
from collections.abc import Iterator, Sequence

from meeplezoo.envs.games.wiraqocha import about, hex_art, parts, victory, words
from meeplezoo.envs.games.wiraqocha.hex_art import CRYSTAL, CUBE, DISC_LABELS, RELIC
from meeplezoo.envs.games.wiraqocha.layout import Config, Position
from meeplezoo.envs.games.wiraqocha.parts import NONE
from meeplezoo.envs.kit import Move, drawing, has
from meeplezoo.envs.kit.drawing import (
    FAINT,
    INK,
    PANEL_LEFT,
    RULE,
    TOP,
    circle,
    placed,
    rect,
    text,
    tip,
)

_BELOW = TOP + hex_art.HEIGHT + 30  # the top of the cards and the dice
_ABOUT_ROUTES = (
    "The cubes and crystals that this player's cards cost. Reaching both figures wins.",
    "Crystals, which drillings give. Reaching the figure wins.",
    "Relics, which explorers find. Reaching the figure wins.",
)


def draw(pos: Position, config: Config, seat: int | None, latest: Sequence[Move]) -> Iterator[str]:
    yield from hex_art.valley(pos, config, seat)
    yield _key()
    yield _cards(pos, config, seat)
    turn, is_rolled = _turn(pos, config, seat), pos.dice or seat is None
    yield drawing.at_hand(turn) if is_rolled else turn
    for owner in range(config.players):
        card = "".join(_seat(pos, config, owner, seat))
        yield drawing.at_hand(card) if owner == seat and not is_rolled else card


def card_choice(pos: Position, card: int, action: int) -> str:
    outline = rect(13 + 90 * _market(pos).index(card), _BELOW, 84, 62, "none", rx=6)
    return drawing.choice(outline, action)


def die_choice(pos: Position, value: int, action: int) -> str:
    """Equal dice are one choice, so that a click on any of them picks the next."""
    equal = [die for die in _dice_row(pos) if die[2] == value]
    (first, size, *_), last = equal[0], equal[-1][0]
    box = (first - size / 2 - 2, _BELOW + 23 - size / 2, last - first + size + 4, size + 4)
    return drawing.choice(rect(*box, "none", rx=6), action)


def disc_choice(pos: Position, config: Config, disc: int, is_buried: bool, action: int) -> str:
    y, wanted = _seat_top(config, pos.player) + 72, ("buried" if is_buried else "reserve", disc)
    row = _disc_row(pos, pos.player, private=True)
    xs = (x for group, one, x in row if (group, one) == wanted)
    return "".join(drawing.choice(circle(x, y, 10.5, "none"), action) for x in xs)


@functools.cache
def _key() -> str:
    entries = (
        (18, CUBE, "cube", "Cubes change dice and pay for cards. You keep 3 between turns."),
        (70, drawing.die(0, 0, 11, 3), "die", "The tile's holder rolls one more die each turn."),
        (114, hex_art.REROLL, "reroll", "The tile's holder may roll a die again each turn."),
        (172, CRYSTAL, "crystal", _ABOUT_ROUTES[parts.CRYSTALS]),
        (240, hex_art.VEIN, "vein", "A drilling gives twice as much on a vein."),
        (294, RELIC, "relic", _ABOUT_ROUTES[parts.RELICS]),
        (354, hex_art.MOUNTAIN, "mountain", "Only flyers conquer a mountain."),
        (444, hex_art.shield(5), "defence", "A disc's own. An attack needs a higher die."),
        (522, drawing.die(0, 0, 16, 5), "defence die", "An attack needs a higher die."),
    )
    y = _BELOW - 15
    return "".join(
        tip(placed(x, y, sign) + text(x + 13, y, label, 12, fill=FAINT), said)
        for x, sign, label, said in entries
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
        shown.append(
            tip(placed(55 + 90 * place, _BELOW, face + name + price), about.card(config, card))
        )
    face_down = list(words.face_down_lines(pos, config, viewer))
    return "".join(shown) + drawing.notes(13, _BELOW + 74, 268, face_down, 11, most=4)


def _market(pos: Position) -> list[int]:
    return [card for card in range(parts.CARDS) if has(pos.market, card)]


def _dice_row(pos: Position) -> list[tuple[float, float, int, bool]]:
    """Each die's x, its size, its value, and whether it has been picked. None moves then."""
    values, picked = words.faces(pos.dice), words.faces(pos.picked)
    held = [(one, values[:n].count(one) < picked.count(one)) for n, one in enumerate(values)]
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


def _seat(pos: Position, config: Config, owner: int, viewer: int | None) -> Iterator[str]:
    height = _seat_top(config, 1) - TOP
    top, left, private = _seat_top(config, owner), PANEL_LEFT + 12, viewer in (None, owner)
    screened = words.is_screened(config, owner, viewer)
    score = "?" if screened else f"{victory.score(pos, config, owner)}%"
    card = drawing.seat_card(owner, top, height - 6, score, pos.player == owner)
    yield tip(card, "The percentage is how near this player is to the closest open way to win.")
    cubes = placed(left + 190, top + 19, CUBE) + text(left + 200, top + 19, pos.cubes[owner], 14)
    yield tip(cubes, "Cubes, which change dice and pay for cards.")
    yield _victories(pos, config, owner, screened, top + 42)
    yield _discs(pos, owner, private, top + 70)
    yield _held_cards(pos, config, owner, top + 93)
    if pos.step[owner] and private:
        yield _objective(pos, config, owner, top + 112)
    elif pos.step[owner]:
        pact = drawing.notes(
            left, top + 111, 304, [f"pact: {words.pact_of(pos, owner, viewer)}"], 11, 2
        )
        yield tip(pact, "A secret objective, which can win only from step 6.")


def _held_cards(pos: Position, config: Config, owner: int, y: float) -> str:
    """Each by the last word of its name. They shrink to fit one row."""
    shown, x = [], 0.0
    for card in range(parts.CARDS):
        if has(pos.cards[owner], card):
            label = parts.CARD_NAMES[card].split()[-1] + "+" * has(pos.improved, card)
            width = 8 + 6.5 * len(label)
            chip = rect(x, -8, width, 16, drawing.PAPER, rx=4, stroke=FAINT)
            state = words.card_notes(pos, card)
            is_spent = "used" in state or "destroyed" in state
            name = text(x + width / 2, 0, label, 11, "middle", fill=FAINT if is_spent else INK)
            shown.append(tip(chip + name, about.card(config, card) + state))
            x += width + 3
    return placed(PANEL_LEFT + 12, y, "".join(shown), min(1, 300 / x)) if shown else ""


def _objective(pos: Position, config: Config, owner: int, y: float) -> str:
    route, left = int(pos.objective[owner]), PANEL_LEFT + 12
    share = victory.progress(pos, config, owner, route) / victory.DONE
    label = f"pact step {pos.step[owner]} of 6, objective {parts.ROUTE_NAMES[route]}: {share:.0%}"
    return tip(
        placed(left + 7, y, hex_art.STAR, 0.8)
        + text(left + 18, y, label, 12)
        + drawing.meter(left, y + 13, 300, share, drawing.seat_colour(owner)),
        f"From step 6 you win if you {about.objective(config, route)}.",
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
        is_open = victory.is_open(pos, owner, route)
        name = text(
            x + 17 * bool(sign), y, label, 12, text_decoration="none" if is_open else "line-through"
        )
        meter = drawing.meter(x, y + 12, width, share, drawing.seat_colour(owner))
        said = _ABOUT_ROUTES[route] + " The pact has given this up." * (not is_open)
        shown.append(tip(placed(x + 6, y - 1, sign) * bool(sign) + name + meter, said))
    return "".join(shown)


def _disc_row(pos: Position, owner: int, private: bool) -> Iterator[tuple[str, int, float]]:
    """Each disc's group, its face or else NONE, and its x."""

    def discs(counts: Sequence[int]) -> list[int]:
        return [disc for disc, count in enumerate(counts) for _ in range(count)]

    unseen = discs(pos.unseen[owner].tolist())
    reserve = discs(pos.reserve[owner].tolist()) + (unseen if private else [NONE] * len(unseen))
    groups = {"reserve": reserve, "buried": discs(pos.graveyard[owner].tolist())}
    x = PANEL_LEFT + 12.0
    for group, members in groups.items():
        yield from ((group, disc, x + 50 + 21 * n) for n, disc in enumerate(members))
        x += (48 + 21 * len(members)) * bool(members)


def _discs(pos: Position, owner: int, private: bool, y: float) -> str:
    shown, titled = [], set()
    for group, disc, x in _disc_row(pos, owner, private):
        if group not in titled:
            shown.append(text(x - 50, y + 2, group, 10, fill=FAINT))
            titled.add(group)
        token = drawing.token(owner, x, y + 2, 8.5, "?" if disc == NONE else DISC_LABELS[disc])
        said = "Its side is secret until it enters the board." if disc == NONE else about.disc(disc)
        shown.append(tip(token, said + " It is in the Graveyard." * (group == "buried")))
    return "".join(shown)
