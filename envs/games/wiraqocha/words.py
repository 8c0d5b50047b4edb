"""The phrases that Wiraqocha's text and picture share. They decide what a viewer may be told."""

import itertools
from collections.abc import Iterator, Sequence

from meeplezoo.envs.games.wiraqocha import deck, dice, layout, parts, shrines, victory
from meeplezoo.envs.games.wiraqocha.layout import Config, Position
from meeplezoo.envs.games.wiraqocha.parts import (
    CARD_NAMES,
    DISC_NAMES,
    NONE,
    OPEN_ROUTES,
    ROUTE_NAMES,
    TILE_NAMES,
)
from meeplezoo.envs.kit import GAME_OVER, has

_LAST_ACTIONS = ("die priest", "cubes", "crystal", "relic")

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


def action_name(pos: Position, config: Config, seat: int, action: int) -> str:
    if action < layout.TILE:
        return layout.VERB_NAMES[action]
    if action < layout.DISC:
        word = {layout.SENDING: "from", layout.INTERCEPTING: "patrol"}.get(pos.phase, "at")
        return f"{word} {TILE_NAMES[action - layout.TILE]}"
    if action < layout.CARD:
        return f"disc {DISC_NAMES[action - layout.DISC]}"
    if action < layout.DIE:
        return f"card {CARD_NAMES[action - layout.CARD]}"
    if action < layout.PRIESTS_DIE:
        return f"die {action - layout.DIE + 1}"
    return _LAST_ACTIONS[action - layout.PRIESTS_DIE]


def other_names(pos: Position, config: Config, seat: int, action: int) -> Iterator[str]:
    """A run by its faces in any order, since dice are paid from high to low."""
    word, _, tile = action_name(pos, config, seat, action).partition(" ")
    if tile.count("-") == 2:
        _, *others = itertools.permutations(tile.split("-"))
        yield from (f"{word} {'-'.join(faces)}" for faces in others)


def outcome_name(pos: Position, config: Config, outcome: int) -> str:
    if outcome < layout.DRAWN_CARD:
        return f"lay {TILE_NAMES[outcome]}"
    if outcome < layout.FACE:
        return f"draw {CARD_NAMES[outcome - layout.DRAWN_CARD]}"
    if outcome < layout.OBJECTIVE:
        return f"roll {outcome - layout.FACE + 1}"
    return f"objective {ROUTE_NAMES[outcome - layout.OBJECTIVE + OPEN_ROUTES]}"


def _named(members: int, every: Sequence[str]) -> list[str]:
    return [name for number, name in enumerate(every) if has(members, number)]


def faces(packed: int) -> list[int]:
    values = range(layout.HIGHEST_DIE, 0, -1)
    return [value for value in values for _ in range(dice.count_of(packed, value))]


def _dice(packed: int) -> str:
    return " ".join(map(str, faces(packed)))


def is_screened(config: Config, seat: int, viewer: int | None) -> bool:
    return bool(config.screens) and viewer not in (None, seat)


def markers_on(pos: Position, tile: int) -> list[str]:
    at = {"Demon": pos.demon, "Priest": pos.priest, "Fortress": pos.fortress, "Field": pos.field}
    return [name for name in at if at[name] == tile]


def cards_of(pos: Position, seat: int) -> str:
    held = (card for card in range(parts.CARDS) if has(pos.cards[seat], card))
    return ", ".join(CARD_NAMES[card] + card_notes(pos, card) for card in held)


def card_notes(pos: Position, card: int) -> str:
    spent = (card == parts.FIELD and pos.field_spent) or (card == parts.RAY and pos.ray_spent)
    notes = " (improved)" * has(pos.improved, card) + " (disc destroyed)" * has(pos.wrecked, card)
    return notes + " (used)" * bool(spent)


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


def _priced(config: Config, card: int) -> str:
    return f"{CARD_NAMES[card]} ({config.cube_cost[card]}+{config.crystal_cost[card]})"


def face_up_line(pos: Position, config: Config) -> str:
    cards = [_priced(config, card) for card in range(parts.CARDS) if has(pos.market, card)]
    return f"Face up (cubes+crystals): {', '.join(cards) or 'none'}."


def face_down_lines(pos: Position, config: Config, viewer: int | None) -> Iterator[str]:
    yield f"Cards in the deck: {deck.deck_size(pos)}."
    orders = [pos.order] if viewer is None else pos.guesses[viewer, : pos.guess_count[viewer]]
    places = {n: f"Card {n + 1} of the deck" for n in range(pos.stacked)}
    places |= {
        deck.ORACLE_CARDS + n: f"Reserved by player_{n}"
        for n in range(config.players)
        if has(pos.reservers, n)
    }
    for place, title in places.items():
        cards = sorted({deck.card_at(order, place) for order in orders}, reverse=True)
        shown = ("one unseen" if card == NONE else _priced(config, card) for card in cards)
        yield f"{title}: {' or '.join(shown)}"


def turn_lines(pos: Position, config: Config, viewer: int | None) -> Iterator[str]:
    if pos.player == GAME_OVER:
        if pos.route != NONE:
            yield f"Won by: {ROUTE_NAMES[pos.route]}."
        return
    yield _STAGES[pos.stage] + (
        "." if pos.stage == layout.SET_UP else f" of player_{pos.mover}'s turn."
    )
    if pos.stage == layout.PHASE_TWO:
        values = [str(value + 1) for value in range(layout.HIGHEST_DIE)]
        priest = " or ".join(_named(shrines.priest_values(pos), values))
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
        yield action_name(pos, config, pos.mover, pos.booty)
    if pos.picked:
        yield f"dice {_dice(pos.picked)}"
