"""The Technology deck, the Oracle, and what each seat knows of the face-down cards.

The deck is a set. Only cards that somebody has seen have a place: one of the top three, or a seat's
reserve. An order packs those seven places, four bits each: 0, or a card + 1. A seat's guesses are
all the orders that fit what it has seen, with 0 where it could be any card that the seat has not.
"""

from typing import Final

from meeplezoo.envs.games.wiraqocha.layout import MOST_PLAYERS, Config, Position
from meeplezoo.envs.games.wiraqocha.parts import NONE
from meeplezoo.envs.kit import bit, count_bits, has, wide
from meeplezoo.envs.kit.lean import compiled, compiled_apart

MARKET_SIZE: Final = 3
ORACLE_CARDS: Final = 3  # how many cards the Oracle shows; the seats' places follow these
PLACES: Final = ORACLE_CARDS + MOST_PLAYERS
KNOWN: Final = 14  # stands for a card in `sure`; as four set bits, it makes that a mask
_TOP: Final = (1 << 4 * ORACLE_CARDS) - 1
_SPARE: Final = MOST_PLAYERS

# Orders


@compiled
def card_at(order: int, place: int) -> int:
    """NONE if the place is empty or unknown."""
    return (wide(order) >> 4 * wide(place) & 15) - 1


@compiled
def with_card(order: int, place: int, card: int) -> int:
    return wide(order) & ~(15 << 4 * wide(place)) | wide(card) + 1 << 4 * wide(place)


@compiled
def cards_in(order: int) -> int:
    cards = 0
    for place in range(PLACES):
        cards |= bit(card_at(order, place) + 1) >> 1
    return cards


@compiled
def without(order: int, place: int) -> int:
    """The order once the card in that place is taken. In the deck, those below it move up."""
    if place >= ORACLE_CARDS:
        return with_card(order, place, NONE)
    above = (1 << 4 * wide(place)) - 1
    return wide(order) & (~_TOP | above) | (wide(order) & _TOP) >> 4 & ~above


@compiled
def after_reserving(order: int, seat: int, place: int, had_one: bool) -> int:
    """The seat takes the card in that place, and puts any that it had on top."""
    rest = without(order, place)
    if had_one:
        rest = with_card(rest & ~_TOP | rest << 4 & _TOP, 0, card_at(order, ORACLE_CARDS + seat))
    return with_card(rest, ORACLE_CARDS + seat, card_at(order, place))


# What the seats know


@compiled
def _add_guess(pos: Position, guess: int) -> None:
    for index in range(pos.guess_count[_SPARE]):
        if pos.guesses[_SPARE, index] == guess:
            return
    pos.guesses[_SPARE, pos.guess_count[_SPARE]] = guess
    pos.guess_count[_SPARE] += 1


@compiled
def _adopt_guesses(pos: Position, seat: int) -> None:
    """Make the guesses just added the seat's, and leave no trace of the old ones."""
    for index in range(max(pos.guess_count[seat], pos.guess_count[_SPARE])):
        pos.guesses[seat, index], pos.guesses[_SPARE, index] = pos.guesses[_SPARE, index], 0
    pos.guess_count[seat], pos.guess_count[_SPARE] = pos.guess_count[_SPARE], 0


@compiled
def _could_be(guess: int, place: int, card: int) -> bool:
    there = card_at(guess, place)
    return there == card or (there == NONE and not has(cards_in(guess), card))


@compiled
def show(pos: Position, seat: int, place: int) -> None:
    card = card_at(pos.order, place)
    for index in range(pos.guess_count[seat]):
        if _could_be(wide(pos.guesses[seat, index]), place, card):
            _add_guess(pos, with_card(pos.guesses[seat, index], place, card))
    _adopt_guesses(pos, seat)
    pos.sure[seat] = with_card(pos.sure[seat], place, KNOWN)


@compiled_apart
def turn_up(pos: Position, config: Config, place: int) -> int:
    """Take the card from that place for all to see, and give it."""
    for seat in range(config.players):
        show(pos, seat, place)
        for index in range(pos.guess_count[seat]):
            pos.guesses[seat, index] = without(pos.guesses[seat, index], place)
        pos.sure[seat] = without(pos.sure[seat], place)
    card = card_at(pos.order, place)
    pos.order = without(pos.order, place)
    pos.face_down &= ~bit(card)
    return card


# The rules


@compiled
def deck_size(pos: Position) -> int:
    return count_bits(pos.face_down) - count_bits(pos.reservers)


@compiled
def possible_at(pos: Position, place: int) -> int:
    """The cards that may be this far down the deck."""
    if place < pos.stacked:
        return bit(card_at(pos.order, place))
    return wide(pos.face_down) & ~cards_in(pos.order)


@compiled
def settle(pos: Position, place: int, card: int) -> None:
    pos.order = with_card(pos.order, place, card)
    pos.stacked = max(wide(pos.stacked), place + 1)


@compiled
def needs_refill(pos: Position) -> bool:
    return count_bits(pos.market) < MARKET_SIZE and deck_size(pos) > 0


@compiled
def refill(pos: Position, config: Config, card: int) -> None:
    settle(pos, 0, card)
    pos.market |= bit(turn_up(pos, config, 0))
    pos.stacked -= 1


@compiled
def peek(pos: Position, card: int) -> bool:
    """The Oracle shows the mover one more card. Gives whether that was the last."""
    settle(pos, wide(pos.peeked), card)
    show(pos, wide(pos.mover), wide(pos.peeked))
    pos.peeked += 1
    return pos.peeked == min(ORACLE_CARDS, deck_size(pos))


@compiled
def peeked_cards(pos: Position) -> int:
    return cards_in(wide(pos.order) & _TOP)


@compiled_apart
def reserve(pos: Position, config: Config, card: int) -> None:
    mover, had_one, chosen = wide(pos.mover), has(pos.reservers, pos.mover), 0
    while card_at(pos.order, chosen) != card:
        chosen += 1
    for seat in range(config.players):
        for index in range(pos.guess_count[seat]):
            for place in range(pos.peeked):
                if place == chosen or seat != mover:  # the others do not see which it took
                    _add_guess(
                        pos, after_reserving(wide(pos.guesses[seat, index]), mover, place, had_one)
                    )
        _adopt_guesses(pos, seat)
        if seat == mover:
            pos.sure[seat] = after_reserving(wide(pos.sure[seat]), mover, chosen, had_one)
        else:
            pos.sure[seat] = with_card(wide(pos.sure[seat]) & ~_TOP, ORACLE_CARDS + mover, NONE)
    pos.order = after_reserving(wide(pos.order), mover, chosen, had_one)
    pos.stacked -= not had_one
    pos.reservers |= bit(mover)
    pos.peeked = 0


@compiled
def reserved_card(pos: Position, seat: int) -> int:
    return card_at(pos.order, ORACLE_CARDS + wide(seat))


@compiled
def take_reserved(pos: Position, config: Config) -> int:
    pos.reservers &= ~bit(pos.mover)
    return turn_up(pos, config, ORACLE_CARDS + wide(pos.mover))
