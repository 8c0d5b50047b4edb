"""What Covenstead asks a person, and what it tells them has happened."""

from collections.abc import Iterator
from typing import Any, Final

import numpy as np

from meeplezoo.envs.games.covenstead import drawing, layout, rules
from meeplezoo.envs.games.covenstead.features import (
    FIELD_POINTS,
    Feature,
    feature_of,
    is_finished,
    leaders,
    meeples_of,
    root_at,
    worth,
)
from meeplezoo.envs.games.covenstead.layout import MEEPLE, RITUAL, ROLL, Config, Position
from meeplezoo.envs.games.covenstead.tiles import CLOISTER, FIELD, KIND_NAMES, LETTERS, NONE
from meeplezoo.envs.kit import GAME_OVER, Event, Guide, count_bits, counted, has

_REASONS: Final = ("Cities", "Roads", "Fields", "Cloisters")  # by kind
_REWORDING: Final = {
    r'"tile -1,2 r3".*?name the lowest\.': "Turn the tile, and then click where it goes.",
    r': "meeple city N".*?"pass"\.': ". Click the spot where it is to stand, or choose no meeple.",
    r': "meeple field 3"\..*?clockwise\.': ", where it lies down.",
    r'say "ritual" instead': "join the ritual instead",
    r'says "start" or "wait"': "may start it or wait",
    r"(?s)The 72 tiles.*": "",
}


def question(pos: Position, config: Config) -> str:
    if pos.phase == layout.PLACING:
        return "Where do you lay your tile, and which way round? Its edges must match."
    if pos.phase == layout.START_OR_WAIT:
        return "You filled the fifth seat. Start the ritual now, or wait for a sixth meeple?"
    if not pos.supply[pos.mover]:
        return "You have no meeple left, so end your turn."
    mask = np.zeros(layout.NUM_ACTIONS, np.int8)
    rules.mark_legal(pos, config, mask)
    if any(mask[MEEPLE:RITUAL]):
        ritual = ", or in the ritual" * bool(config.ritual)
        return f"Will you put a meeple on your tile{ritual}? You have {pos.supply[pos.mover]}."
    then = "Will you put a meeple in the ritual?" if config.ritual else "End your turn."
    return f"Nothing on your tile is free to claim. {then}"


def events(
    before: Any, after: Position, config: Config, seat: int | None, move: int
) -> Iterator[Event]:
    if before.phase == layout.DRAWING:
        if after.in_hand == NONE:
            yield Event(f"The tile {LETTERS[move]} fitted nowhere, and left the game.")
    elif before.phase < layout.PLACING:
        yield from _ritual(before, config, die=move - ROLL + 1)
    elif before.phase == layout.DEPLOYING and move < RITUAL:
        before = before.copy()  # the new meeple may score and go home within this move
        rules.put_meeple(before, move - MEEPLE)
    if after.turn > before.turn:
        for feature, tiles in _claims(before):
            if is_finished(feature):
                yield from _scoring(before, config, feature, tiles)
    if after.player == GAME_OVER:
        for feature, tiles in _claims(after):
            yield from _scoring(after, config, feature, tiles)


def _claims(pos: Position) -> list[tuple[Feature, list[int]]]:
    """Each feature that holds meeples, with the tiles on which they stand."""
    tiles: dict[int, list[int]] = {}
    for tile in sorted(pos.deployed_tiles[: pos.deployed].tolist()):
        tiles.setdefault(root_at(pos, tile, pos.meeple_port[tile]), []).append(tile)
    return [(feature_of(pos, root), tiles[root]) for root in tiles]


def _scoring(pos: Position, config: Config, feature: Feature, tiles: list[int]) -> Iterator[Event]:
    points, what = worth(pos, feature), _described(pos, feature)
    reason = _REASONS[feature.kind]
    if feature.kind != FIELD and not is_finished(feature):
        reason += ", unfinished"
    for owner in range(config.players):
        places = tuple(("tile", tile) for tile in tiles if pos.meeple_owner[tile] == owner)
        if has(leaders(feature.meeples), owner):
            text = f"player_{owner} scored {points} for {what}."
            yield Event(text, owner, points, reason, places, f"+{points}")
        elif meeples_of(feature.meeples, owner):
            yield Event(f"player_{owner} had too few meeples to score {what}.", owner)


def _described(pos: Position, feature: Feature) -> str:
    if feature.kind == FIELD:
        cities = worth(pos, feature) // FIELD_POINTS
        return f"a field beside {cities} finished {'city' if cities == 1 else 'cities'}"
    name = f"{'a' if is_finished(feature) else 'an unfinished'} {KIND_NAMES[feature.kind]}"
    if feature.kind == CLOISTER:
        return f"{name} with {counted(8 - feature.gaps, 'tile')} around it"
    pennants = f" and {counted(feature.pennants, 'pennant')}" * bool(feature.pennants)
    return f"{name} of {counted(count_bits(feature.tiles), 'tile')}{pennants}"


def _ritual(pos: Position, config: Config, die: int) -> Iterator[Event]:
    if pos.phase == layout.ROLLING_VICTIM and die <= pos.seated:
        owner = int(pos.sitters[die - 1])
        text = f"The ritual took player_{owner}'s meeple in seat {die} as its victim."
        yield Event(text, owner, places=(("chair", die - 1),))
        return
    if pos.phase == layout.ROLLING_VICTIM:
        yield Event(f"The die named seat {die}, which is empty, so the ritual took no victim.")
    is_last = pos.phase == layout.ROLLING_LAST
    for chair in range(pos.seated):
        owner, points = int(pos.sitters[chair]), int(config.seat_values[chair])
        cause = f"seat {chair + 1} of the {'last ' * bool(is_last)}ritual"
        if is_last or chair == pos.victim:
            cause = f"the meeple lost in {cause}: {points} times a die of {die}"
            points *= die
        text = f"player_{owner} scored {points} for {cause}."
        yield Event(text, owner, points, "The ritual", (("chair", chair),), f"+{points}")


GUIDE: Final = Guide(
    question=question,
    events=events,
    roller=lambda pos, config: None if pos.phase == layout.ROLLING_LAST else pos.mover,
    locate=drawing.locate,
    rewording=_REWORDING,
)
