"""Redrawing what a seat does not know, and what it learns of the others' moves."""

from typing import Any

from meeplezoo.envs.games.wiraqocha import attacks, deck, layout, rules, troops, words
from meeplezoo.envs.games.wiraqocha.layout import Config, Position
from meeplezoo.envs.games.wiraqocha.parts import (
    CARD_NAMES,
    DISC_NAMES,
    DISCS,
    NONE,
    OPEN_ROUTES,
    ROUTES,
    SIDES,
    TROOPS,
)
from meeplezoo.envs.kit import Array, below, bit, count_bits, has, lowest_bit, pick, wide
from meeplezoo.envs.kit.lean import compiled


@compiled
def _any_of(members: int, stream: Array) -> int:
    for _ in range(below(stream, count_bits(members))):
        members &= members - 1
    return lowest_bit(members)


@compiled
def _redraw_troops(pos: Position, config: Config, other: int, stream: Array) -> None:
    choice = pick(pos.plausible[other], stream)
    for disc in range(DISCS):
        pos.unseen[other, disc] = -pos.shown[other, disc]
    for number in range(min(wide(pos.mustered) - TROOPS * other, TROOPS)):
        pos.unseen[other, SIDES[number][choice >> number & 1]] += 1
    if other == pos.mover and pos.sent_unseen:
        discs = attacks.unseen_candidates(pos, config) & troops.present(pos.unseen[other])
        pos.sent = _any_of(discs, stream)


@compiled
def _redraw_objectives(pos: Position, config: Config, seat: int, stream: Array) -> None:
    """Deal until the deal fits what all have seen. The true one does, so this ends."""
    fits = False
    while not fits:
        left, fits = bit(ROUTES) - bit(OPEN_ROUTES), True
        if pos.step[seat]:
            left &= ~bit(pos.objective[seat])
        for other in range(config.players):
            if other != seat and pos.step[other]:
                objective = pos.objective[other] = _any_of(left, stream)
                left &= ~bit(objective)
                fits &= not has(pos.ruled_out[other], objective)


@compiled
def _redraw_cards(pos: Position, config: Config, seat: int, stream: Array) -> None:
    order = wide(pos.guesses[seat, below(stream, wide(pos.guess_count[seat]))])
    for place in range(deck.PLACES):
        filled = (
            place < pos.stacked
            if place < deck.ORACLE_CARDS
            else has(pos.reservers, place - deck.ORACLE_CARDS)
        )
        if filled and deck.card_at(order, place) == NONE:
            card = _any_of(wide(pos.face_down) & ~deck.cards_in(order), stream)
            order = deck.with_card(order, place, card)
    pos.order = order
    # The others are left knowing the places that they are known to know, and have no hunches.
    for other in range(config.players):
        if other != seat:
            pos.guesses[other][: pos.guess_count[other]] = 0
            pos.guesses[other, 0], pos.guess_count[other] = order & wide(pos.sure[other]), 1


@compiled
def resample(pos: Position, config: Config, seat: int, stream: Array) -> None:
    """Wealth behind screens is kept: every gain was public, so it is known, though not shown."""
    if config.expansion:
        for other in range(config.players):
            if other != seat:
                _redraw_troops(pos, config, other, stream)
        _redraw_objectives(pos, config, seat, stream)
        _redraw_cards(pos, config, seat, stream)


def seen_as(pos: Position, config: Config, seat: int, name: str) -> str:
    verb, _, argument = name.partition(" ")
    if pos.phase == layout.MUSTERING:
        return name if seat == pos.player else f"{verb} ?"
    if name == "build reserved":
        return f"{name} ({CARD_NAMES[deck.reserved_card(pos, pos.mover)]})"
    if seat == pos.mover:
        return name
    if pos.phase in (layout.PEEKING, layout.RESERVING, layout.SEALING):
        return f"{verb} ?"
    if pos.phase == layout.SENDING and pos.verb == layout.CONQUER and verb == "disc":
        return name if pos.reserve[pos.mover, DISC_NAMES.index(argument)] else "disc ?"
    if pos.sent_unseen and _lands_the_disc(pos, config, name):
        return f"{name} (shows {DISC_NAMES[pos.sent]})"
    return name


def _lands_the_disc(pos: Any, config: Config, name: str) -> bool:
    every = range(layout.NUM_ACTIONS)
    after = pos.copy()
    rules.apply(
        after, config, next(n for n in every if words.action_name(pos, config, 0, n) == name)
    )
    return bool((after.shown != pos.shown).any())


@compiled
def most_guesses(pos: Position, config: Config) -> int:
    most = 0
    for seat in range(config.players):
        most = max(most, wide(pos.guess_count[seat]))
    return most


@compiled
def normalize(pos: Position, config: Config) -> None:
    """A seat's guesses at the face-down cards are a set, which is listed in no fixed order.

    In a search, the places past its guesses may hold those of another position.
    """
    most = most_guesses(pos, config)
    for seat in range(len(pos.guess_count)):
        guesses = pos.guesses[seat]
        guesses[pos.guess_count[seat] : most] = 0
        for place in range(1, pos.guess_count[seat]):
            while place and guesses[place - 1] > guesses[place]:
                guesses[place - 1], guesses[place] = guesses[place], guesses[place - 1]
                place -= 1
