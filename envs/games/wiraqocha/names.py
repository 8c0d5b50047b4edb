"""The names of Wiraqocha's moves."""

import itertools
from collections.abc import Iterator

from meeplezoo.envs.games.wiraqocha import layout
from meeplezoo.envs.games.wiraqocha.layout import Config, Position
from meeplezoo.envs.games.wiraqocha.parts import (
    CARD_NAMES,
    DISC_NAMES,
    OPEN_ROUTES,
    ROUTE_NAMES,
    TILE_NAMES,
)

_LAST_ACTIONS = ("die priest", "cubes", "crystal", "relic")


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
