"""Telling a game again: as a seat's history, as a record, and from a record or a saved state."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Final

import numpy as np

from meeplezoo.envs.core.errors import IllegalActionError, check_whole, quoted
from meeplezoo.envs.core.layout import CHANCE
from meeplezoo.envs.core.randomness import MANUAL, pick
from meeplezoo.envs.core.slot import FORFEIT
from meeplezoo.envs.core.stamp import check_options, check_stamp, stamp
from meeplezoo.envs.core.trail import Move, PastView, Sample, Trail, new_trail

if TYPE_CHECKING:
    from meeplezoo.envs.core.game import Game
    from meeplezoo.envs.core.state import State

RECORD_FORMAT: Final = 1
SAVED_STATE_FORMAT: Final = 1
_FORFEIT_NAME: Final = "forfeit"


def _origin(game: Game, sample: Sample | None) -> State:
    """The state, with manual dice, that a trail starts from."""
    opening = game._opening
    if sample is None:
        return opening.clone()
    slots = np.frombuffer(sample.slots, np.uint8).reshape(1, -1).copy()
    return opening._at(game, slots, new_trail(sample))


def play_logged(state: State, move: int) -> None:
    """Play a move as logs hold it, where it may be a forfeit."""
    if move == FORFEIT:
        state.forfeit()
    else:
        state.apply(move)


def _played_to(state: State, moves: Sequence[int], streams: Sequence[tuple[int, int]]) -> State:
    """Make these moves, setting the dice where they were set, so that they roll by themselves."""
    made = 0
    for upto, stream in (*streams, (len(moves), None)):
        for move in moves[made:upto]:
            play_logged(state, move)
        made = upto
        if stream is not None:
            state._set_dice(stream)
    return state


def retrace(game: Game, trail: Trail, made: int = 0) -> Iterator[tuple[State, str]]:
    """The name of each move and roll after the first `made` moves, with the state before it."""
    passed = [change for change in trail.streams if change[0] < made]
    state = _played_to(_origin(game, trail.sample), trail.moves[:made], passed)
    dice, changes = state._note("dice").copy(), list(reversed(trail.streams[len(passed) :]))
    state._note("dice")[0] = MANUAL
    while True:
        if state.player == CHANCE and dice[0] != MANUAL:
            move = pick(state._note("weights"), dice)
        elif changes and changes[-1][0] == made:
            dice[0] = changes.pop()[1]
            continue
        elif made < len(trail.moves):
            move = trail.moves[made]
            made += 1
        else:
            return
        yield state, _FORFEIT_NAME if move == FORFEIT else state.action_name(move)
        play_logged(state, move)


def seen_by(game: Game, trail: Trail, *seats: int) -> list[Move]:
    """The history, less whatever is hidden from any of `seats`."""
    moves = []
    if trail.sample:
        past = trail.sample.history
        moves = seen_by(game, past.trail, *{past.seat, *seats})
    return moves + [as_seen(state, name, seats) for state, name in retrace(game, trail)]


def latest(game: Game, trail: Trail, count: int, *seats: int) -> list[Move]:
    """The end of `seen_by`, for far less than all of it costs."""
    if len(trail.moves) <= count:
        return seen_by(game, trail, *seats)[-count:]
    told = retrace(game, trail, len(trail.moves) - count)
    return [as_seen(state, name, seats) for state, name in told][-count:]


def as_seen(state: State, name: str, seats: Sequence[int]) -> Move:
    """A move that is about to be made, less whatever of it is hidden from any of `seats`."""
    secrets, config = state.game._definition.secrets, state.game._config
    if secrets and name != _FORFEIT_NAME:
        versions = {secrets.seen_as(state._position(), config, seat, name) for seat in seats}
        name = min(versions - {name}, default=name)
    return Move(state.player, name)


def record_of(state: State) -> dict[str, Any]:
    if state._trail.sample:
        raise ValueError(
            "a state from sample_state has no record: its secrets were redrawn, not played"
        )
    moves = [name for _, name in retrace(state.game, state._trail)]
    return {**stamp(state.game, RECORD_FORMAT), "moves": moves}


def replay(game: Game, record: Mapping[str, Any], upto: int | None) -> State:
    check_stamp("the record", record, game, RECORD_FORMAT)
    check_options("the record", record, game)
    names = record.get("moves")
    if not isinstance(names, list | tuple):
        raise ValueError(f"the record is damaged: 'moves' must be a list, not {quoted(names)}")
    count = len(names) if upto is None else check_whole("upto", upto, 0, len(names))
    state = game.new_state(manual_chance=True)
    for number, name in enumerate(names[:count], 1):
        try:
            play_logged(state, FORFEIT if name == _FORFEIT_NAME else state.parse_action(name))
        except IllegalActionError as error:
            raise IllegalActionError(f"the record fails at move {number}: {error}") from None
    return state


def saved_form(game: Game, trail: Trail) -> dict[str, Any]:
    """A trail as built-in types, so that a pickle names as little of our code as it can."""
    saved = {"format": SAVED_STATE_FORMAT, "moves": list(trail.moves), "streams": trail.streams}
    if trail.sample:
        slots, (past, seat) = trail.sample
        saved["sample"] = (_layout(game), slots, saved_form(game, past), seat)
    return saved


def restore_state(game: Game, saved: Mapping[str, Any]) -> State:
    """Pickles name this function: it must keep its name and its place."""
    if saved["format"] != SAVED_STATE_FORMAT:
        raise ValueError(f"the saved state has format {saved['format']}; upgrade meeplezoo")
    sample = None
    if "sample" in saved:
        layout, slots, past, seat = saved["sample"]
        if layout != _layout(game):
            raise ValueError(f"the sampled state was saved with another layout of {game.id}")
        sample = Sample(slots, PastView(restore_state(game, past)._trail, seat))
    return _played_to(_origin(game, sample), saved["moves"], saved["streams"])


def _layout(game: Game) -> str:
    return str(game._engine.slot_type.descr)
