"""What Wiraqocha tells a person has happened. The questions are in questions.py.

The events read only what is public. Behind a screen, they count no crystals and no relics.
"""

from collections.abc import Iterator
from typing import Final

from meeplezoo.envs.games.wiraqocha import (
    about,
    actions,
    hex_art,
    layout,
    parts,
    questions,
    valley,
    victory,
    words,
)
from meeplezoo.envs.games.wiraqocha.layout import CARD, TILE, Config, Position
from meeplezoo.envs.games.wiraqocha.parts import CARD_NAMES, DISC_NAMES, NONE, TILE_NAMES
from meeplezoo.envs.kit import Event, Guide, counted, has

_BEFORE_INCOME: Final = (layout.SIGNING, layout.SEALING, layout.CONSULTING, layout.RESERVING)
_REWORDING: Final = {
    r'An action is a verb.*?"die 6"\. (?=The)': (
        "Choose what to do by its button, and then click the tiles, discs and dice that it needs. "
    ),
    r' \("(disc|from|card|patrol) \.\.\."\)': "",
    r'"disc \.\.\."; ': "",
    r', "die priest" last': ", with the Priest's last",
    r'"pass" stops': "you may stop",
    r'; "help"': "; take a step of your pact",
    r'and "help" once': "and one step",
    r'"priest"': "send the Priest",
    r'"demon"': "send the Demon",
    r'"oracle"': "Oracle",
    r'"end":': "end your turn:",
    r'"(factory|fortress|field|exoskeleton|probe|ray)"': "it",
    r"\. it ": ". It ",
    r'"([a-z ]+)"': r"\1",
}


def events(
    before: Position, after: Position, config: Config, seat: int | None, move: int
) -> Iterator[Event]:
    mover = int(before.mover)
    is_shown = not words.is_screened(config, mover, seat)
    if before.verb in (layout.CONQUER, layout.LOOT) and after.verb == NONE:
        yield from _attack(before, after, config, seat, move)
    else:
        yield from _other_action(before, after, move)
        if is_shown:
            yield from _crystals(before, after, mover)
    for tile in range(parts.TILES):
        if has(before.relic_tiles & ~after.relic_tiles & after.valley, tile):
            owner = int(after.owner[tile])
            text = f"player_{owner} found the relic on tile {TILE_NAMES[tile]}."
            yield Event(text, owner, 1, "Relics found", (tile,), "relic")
    if after.turn > before.turn and (lost := before.cubes[mover] - actions.CUBES_KEPT) > 0:
        yield Event(f"player_{mover} had {counted(lost, 'cube')} too many to keep.", mover)
    for owner in range(config.players):
        if not words.is_screened(config, owner, seat):
            yield from _progress(before, after, config, owner)
    if after.route != NONE:
        winner = int(after.winners).bit_length() - 1
        yield Event(f"player_{winner} won by {_way(after.route)}.", winner)
    elif _collects(before, after) and (cubes := valley.yields(after, config, after.mover)[0]):
        yield Event(f"player_{after.mover} collected {counted(cubes, 'cube')}.", int(after.mover))


def _attack(
    before: Position, after: Position, config: Config, seat: int | None, move: int
) -> Iterator[Event]:
    mover, tile = int(before.mover), int(before.target)
    victim, name = int(before.owner[tile]), f"tile {TILE_NAMES[tile]}"
    if before.phase == layout.INTERCEPTING and move != layout.PASS:
        text = f"player_{victim} gave up a patrol, and stopped the attack on {name}."
        yield Event(text, victim, places=(tile, move - TILE))
    elif before.verb == layout.CONQUER:
        text = f"player_{mover} conquered {name} with the {DISC_NAMES[after.disc[tile]]}"
        if victim != NONE:
            fate = "the reserve" if has(parts.CAMPS, before.disc[tile]) else "the Graveyard"
            text += f", and sent player_{victim}'s {DISC_NAMES[before.disc[tile]]} to {fate}"
        yield Event(f"{text}.", mover, 1, "Tiles conquered", (tile,))
    elif before.booty < layout.DIE:
        card = CARD_NAMES[before.booty - CARD]
        yield from _theft(mover, victim, tile, f"the {card}", "Cards")
    else:
        good = "crystal" if before.booty == layout.CRYSTAL else "relic"
        held = (before.crystals if good == "crystal" else before.relics)[victim]
        if config.screens and seat not in (None, mover, victim):
            text = f"player_{mover} looted player_{victim}'s camp for a {good}."
            yield Event(text, mover, places=(tile,))
        elif held:
            yield from _theft(mover, victim, tile, f"a {good}", f"{good.capitalize()}s")
        else:
            text = f"player_{mover} looted player_{victim}'s camp, and found no {good}."
            yield Event(text, mover, places=(tile,))


def _theft(thief: int, victim: int, tile: int, booty: str, kind: str) -> Iterator[Event]:
    text = f"player_{thief} looted {booty} from player_{victim}."
    yield Event(text, thief, 1, f"{kind} looted", (tile,), "loot")
    yield Event("", victim, -1, f"{kind} looted")


def _other_action(before: Position, after: Position, move: int) -> Iterator[Event]:
    mover = int(before.mover)
    who = f"player_{mover}"
    if built := int(after.cards[mover] & ~before.cards[mover]):
        yield Event(
            f"{who} built the {CARD_NAMES[built.bit_length() - 1]}.", mover, 1, "Cards built"
        )
    if (step := int(after.step[mover])) > before.step[mover]:
        text = f"{who} {'signed a pact' if step == 1 else f'took step {step} of the pact'}"
        if step in victory.WAIVED_AT:
            text += f", and gave up winning by {about.WAYS[victory.WAIVED_AT.index(step)]}"
        yield Event(f"{text}.", mover)
    if before.phase == layout.OFFERING:
        sent = "Demon" if before.verb == layout.SEND_DEMON else "Priest"
        tile = int(before.target)
        yield Event(f"{who} sent the {sent} to tile {TILE_NAMES[tile]}.", mover, places=(tile,))
    if before.phase == layout.SENDING and before.verb == layout.TRANSPORT:
        tile = int(before.target)
        text = f"{who} landed the {DISC_NAMES[after.disc[tile]]} on tile {TILE_NAMES[tile]}."
        yield Event(text, mover, places=(tile,))
    if before.phase == layout.NAMING and before.verb == layout.USE_RAY:
        tile = move - TILE
        yield Event(
            f"{who} destroyed tile {TILE_NAMES[tile]} with the death ray.", mover, places=(tile,)
        )


def _crystals(before: Position, after: Position, mover: int) -> Iterator[Event]:
    if (gain := int(after.crystals[mover] - before.crystals[mover])) > 0:
        text = f"player_{mover} drilled {counted(gain, 'crystal')}."
        yield Event(text, mover, gain, "Crystals drilled")
    elif gain:
        text = f"player_{mover} spent {counted(-gain, 'crystal')}."
        yield Event(text, mover, gain, "Crystals spent")


def _progress(before: Position, after: Position, config: Config, owner: int) -> Iterator[Event]:
    """A score is the best progress along an open way to win, so few moves can change it."""
    fields = ("cards", "crystals", "relics", "step")
    if all(getattr(before, name)[owner] == getattr(after, name)[owner] for name in fields):
        return
    old, new = (victory.score(pos, config, owner) for pos in (before, after))
    if old != new and after.route == NONE:
        routes = (n for n in range(parts.OPEN_ROUTES) if victory.is_open(after, owner, n))
        best = (n for n in routes if new and victory.progress(after, config, owner, n) == new)
        way = "".join(f" by {_way(route)}" for route in list(best)[:1])
        yield Event(
            f"player_{owner} {'rose' if new > old else 'fell'} to {new}% of a win{way}.", owner
        )


def _way(route: int) -> str:
    is_open = route < parts.OPEN_ROUTES
    return about.WAYS[route] if is_open else f"the objective {parts.ROUTE_NAMES[route]}"


def _collects(before: Position, after: Position) -> bool:
    """Whether the income of a turn came between these positions."""
    is_new_turn = after.turn > before.turn or before.stage == layout.SET_UP
    has_income = after.stage == layout.PHASE_ONE and after.player >= 0
    has_income &= after.phase in (layout.RECOVERING, layout.CHOOSING)
    return has_income and (is_new_turn or before.phase in _BEFORE_INCOME)


GUIDE: Final = Guide(
    question=questions.question,
    events=events,
    roller=lambda pos, config: None if pos.phase in (layout.LAYING, layout.DEALING) else pos.mover,
    locate=hex_art.locate,
    hides_score=lambda pos, config, owner, seat: words.is_screened(config, owner, seat),
    rewording=_REWORDING,
)
