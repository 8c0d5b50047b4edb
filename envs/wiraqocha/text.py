"""Wiraqocha as text, for one seat or with nothing hidden."""

from collections.abc import Iterator, Sequence

from meeplezoo.envs.art.tints import Tint, matching
from meeplezoo.envs.core.jit import has
from meeplezoo.envs.core.layout import GAME_OVER, Array
from meeplezoo.envs.wiraqocha import attacks, deck, dice, layout, names, parts, shrines, victory
from meeplezoo.envs.wiraqocha.layout import Config, Position
from meeplezoo.envs.wiraqocha.parts import CARD_NAMES, DISC_NAMES, NONE, ROUTE_NAMES, TILE_NAMES

_HALF_HEX = 6
_SHRINES = {parts.ORACLE: "Oracle", parts.DEMONS_CAVE: "Demon's Cave", parts.SANCTUARY: "Sanctuary"}
_STAGES = ("Set-up", "Phase I", "Phase II")
_QUESTIONS = {
    layout.MUSTERING: "choose the next disc's side",
    layout.SIGNING: "sign a pact, or pass",
    layout.CONSULTING: "consult the Oracle, or pass",
    layout.RESERVING: "reserve a card",
    layout.RECOVERING: "recover a disc from the Graveyard, or pass",
    layout.SENDING: "choose the disc",
    layout.CLAIMING: "name the booty",
    layout.GUARDING: "choose the die",
    layout.OFFERING: "choose the offering",
    layout.PAYING: "pick the dice, from high to low",
    layout.INTERCEPTING: "sacrifice a patrol, or pass",
}


def text(pos: Position, config: Config, seat: int | None) -> str:
    seats = [line for other in range(config.players) for line in _seat(pos, config, other, seat)]
    sections = (
        _map(pos, config),
        _tiles(pos, config),
        seats,
        card_lines(pos, config, seat),
        turn_lines(pos, config, seat),
    )
    return "\n\n".join(filter(None, map("\n".join, sections)))


def tint(text: str) -> Iterator[Tint]:
    goods = {r"\brelics?\b": "yellow", r"\b(crystals|vein)\b": "magenta", r"\^": "bold cyan"}
    return matching(text, goods | {r"\[[^\]:]*:p(\d) *\]": "seat", r"Unused dice: [^.]*": "bold"})


def _named(members: int, every: Sequence[str]) -> list[str]:
    return [name for number, name in enumerate(every) if has(members, number)]


def _discs(counts: Array) -> str:
    return ", ".join(name for name, n in zip(DISC_NAMES, counts, strict=True) for _ in range(n))


def _dice(packed: int) -> str:
    values = range(layout.HIGHEST_DIE, 0, -1)
    return " ".join(str(value) for value in values for _ in range(dice.count_of(packed, value)))


def _in_reading_order(pos: Position) -> list[int]:
    tiles = [tile for tile in range(parts.TILES) if has(pos.valley, tile)]
    return sorted(tiles, key=lambda tile: int(pos.hex_of[tile]))


def _map(pos: Position, config: Config) -> Iterator[str]:
    rows: dict[int, str] = {}
    for tile in _in_reading_order(pos):
        row, column = config.row[pos.hex_of[tile]], config.column[pos.hex_of[tile]]
        label = "^" * has(config.mountains, tile) + TILE_NAMES[tile]
        label += "" if pos.owner[tile] == NONE else f":p{pos.owner[tile]}"
        rows[row] = rows.get(row, "").ljust(_HALF_HEX * column) + f"[{label:^{2 * _HALF_HEX - 3}}]"
    yield from (rows.get(row, "") for row in range(max(rows, default=-1) + 1))
    yield "^: mountain   p1: held by player_1   A hex touches two beside, two above and two below."


def _tiles(pos: Position, config: Config) -> Iterator[str]:
    for tile in _in_reading_order(pos):
        amounts = {"cubes": config.cubes, "dice": config.dice, "rerolls": config.rerolls}
        facts = [f"{kind} +{values[tile]}" for kind, values in amounts.items() if values[tile]]
        facts += [
            f"a cube on each {face}" for face, paid in enumerate(config.jungle) if paid == tile
        ]
        marks = {
            _SHRINES.get(tile, ""): tile in _SHRINES,
            "vein": has(config.veins, tile),
            "relic": has(pos.relic_tiles, tile),
            "Demon": pos.demon == tile,
            "Priest": pos.priest == tile,
            "Fortress": pos.fortress == tile,
            "Field": pos.field == tile,
        }
        line = f"{TILE_NAMES[tile]:>6}  " + ", ".join(
            facts + [mark for mark, on in marks.items() if on]
        )
        if pos.owner[tile] != NONE:
            line = f"{line:<36} player_{pos.owner[tile]}'s {DISC_NAMES[pos.disc[tile]]}"
            defence = attacks.defence_of(pos, tile)
            line += f", defence {defence}" * bool(defence) + f" (die {pos.guard[tile]})" * bool(
                pos.guard[tile]
            )
        yield line.rstrip()


def _seat(pos: Position, config: Config, seat: int, viewer: int | None) -> Iterator[str]:
    private = viewer in (None, seat)
    crystals, relics = pos.crystals[seat], pos.relics[seat]
    if config.screens and not private:
        crystals = relics = "?"
    cubes, spent = victory.leviathan(pos, config, seat)
    yield (
        f"player_{seat}: cubes {pos.cubes[seat]}, crystals {crystals} of {config.crystals_to_win}, "
        f"relics {relics} of {config.relics_to_win}, Leviathan {cubes}+{spent} of "
        f"{config.leviathan_cubes}+{config.leviathan_crystals}"
    )
    unseen = pos.unseen[seat]
    lists = {
        "reserve": _discs(pos.reserve[seat]),
        "reserve, unseen by others": _discs(unseen) if private else "? " * int(unseen.sum()),
        "Graveyard": _discs(pos.graveyard[seat]),
        "cards": cards_of(pos, seat),
        "pact": pact_of(pos, seat, viewer) if pos.step[seat] else "",
    }
    yield from (f"  {title}: {listed.strip()}" for title, listed in lists.items() if listed)


def cards_of(pos: Position, seat: int) -> str:
    return ", ".join(_card(pos, card) for card in range(parts.CARDS) if has(pos.cards[seat], card))


def _card(pos: Position, card: int) -> str:
    spent = (card == parts.FIELD and pos.field_spent) or (card == parts.RAY and pos.ray_spent)
    notes = " (improved)" * has(pos.improved, card) + " (disc destroyed)" * has(pos.wrecked, card)
    return CARD_NAMES[card] + notes + " (used)" * bool(spent)


def pact_of(pos: Position, seat: int, viewer: int | None) -> str:
    waived = [ROUTE_NAMES[n] for n in range(parts.OPEN_ROUTES) if not victory.is_open(pos, seat, n)]
    objectives = [int(pos.objective[seat])]
    if viewer is not None and viewer != seat:
        every = range(parts.OPEN_ROUTES, parts.ROUTES)
        objectives = [
            n for n in every if n != pos.objective[viewer] and not has(pos.ruled_out[seat], n)
        ]
    objective = " or ".join(ROUTE_NAMES[n] for n in objectives)
    return (
        f"step {pos.step[seat]}, objective {objective}, waived {' and '.join(waived) or 'nothing'}"
    )


def card_lines(pos: Position, config: Config, viewer: int | None) -> Iterator[str]:
    def priced(card: int) -> str:
        return f"{CARD_NAMES[card]} ({config.cube_cost[card]}+{config.crystal_cost[card]})"

    face_up = [priced(card) for card in range(parts.CARDS) if has(pos.market, card)]
    yield f"Face up (cubes+crystals): {', '.join(face_up) or 'none'}."
    yield f"Cards in the deck: {deck.deck_size(pos)}."
    orders = [pos.order] if viewer is None else pos.guesses[viewer, : pos.guess_count[viewer]]
    places = {n: f"Card {n + 1} of the deck" for n in range(pos.stacked)}
    places |= {
        deck.SIGHT + n: f"Reserved by player_{n}"
        for n in range(config.players)
        if has(pos.reservers, n)
    }
    for place, title in places.items():
        cards = sorted({deck.card_at(order, place) for order in orders}, reverse=True)
        yield f"{title}: " + " or ".join("one unseen" if n == NONE else priced(n) for n in cards)


def turn_lines(pos: Position, config: Config, viewer: int | None) -> Iterator[str]:
    if pos.player == GAME_OVER:
        if pos.route != NONE:
            yield f"Won by: {ROUTE_NAMES[pos.route]}."
        return
    yield _STAGES[pos.stage] + (
        "." if pos.stage == layout.SET_UP else f" of player_{pos.mover}'s turn."
    )
    if pos.stage == layout.PHASE_TWO:
        priest = " or ".join(_named(shrines.priest_values(pos), [str(n) for n in range(1, 13)]))
        yield (
            f"Unused dice: {_dice(pos.dice - pos.picked) or 'none'}. Rerolls: {pos.rerolls}."
            + f" The Priest's die: {priest}." * bool(priest)
        )
    if done := _named(pos.used, layout.VERB_NAMES):
        yield f"Done this turn: {', '.join(done)}."
    if pos.verb != NONE:
        yield f"Under way: {', '.join(_action_so_far(pos, config, viewer))}."
    if pos.phase in _QUESTIONS:
        yield f"player_{pos.player} is to {_QUESTIONS[pos.phase]}."


def _action_so_far(pos: Position, config: Config, viewer: int | None) -> Iterator[str]:
    yield layout.VERB_NAMES[pos.verb]
    if pos.target != NONE:
        yield f"at {TILE_NAMES[pos.target]}"
    if pos.sent != NONE:
        hidden = pos.sent_unseen and viewer not in (None, pos.mover)
        origin = "the reserve" if pos.source == NONE else TILE_NAMES[pos.source]
        yield f"{'an unseen disc' if hidden else DISC_NAMES[pos.sent]} from {origin}"
    if pos.booty != NONE:
        yield names.action_name(pos, config, pos.mover, pos.booty)
    if pos.picked:
        yield f"dice {_dice(pos.picked)}"
