"""How a state came about, and replaying that: for a seat's history, a record or a pickle.

A move log does not list automatic rolls, so that every state can afford one. It lists the random
streams that made them, and replaying it makes them again.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Final, NamedTuple

from meeplezoo.envs.compiler.slot import FORFEIT
from meeplezoo.envs.core.stamp import check_options, check_stamp, stamp
from meeplezoo.envs.kit.definition import Move
from meeplezoo.envs.kit.errors import IllegalActionError, check_whole, quoted
from meeplezoo.envs.kit.layout import CHANCE
from meeplezoo.envs.kit.randomness import MANUAL, pick

if TYPE_CHECKING:
    from meeplezoo.envs.core.game import Game
    from meeplezoo.envs.core.state import State

Reseedings = tuple[tuple[int, int], ...]

RECORD_FORMAT: Final = 1
SAVED_STATE_FORMAT: Final = 1
FORFEIT_NAME: Final = "forfeit"


class MoveLog(NamedTuple):
    moves: Sequence[int]
    """The moves that callers made."""
    streams: Reseedings
    """Each time that the dice were set: after how many moves, and to which stream."""
    sample: Sample | None
    """Where the moves start from, if not from the opening."""


class Sample(NamedTuple):
    """A position whose secrets were drawn afresh. No real sequence of moves is known to give it."""

    slots: bytes
    past: MoveLog
    """The game that it was sampled from."""
    seat: int
    """The seat whose view of that game it fits."""


class Step(NamedTuple):
    """One move or roll, between the states before it and after it."""

    before: State
    move: int
    name: str
    after: State


def play_logged(state: State, move: int) -> None:
    """Check and play a move as logs hold it, where it may be a forfeit."""
    if move == FORFEIT:
        state.forfeit()
    else:
        state.play(move)


def state_after(game: Game, log: MoveLog) -> State:
    state = game.opening(log.sample)
    for _ in replaying(state, log):
        pass
    return state


def replaying(state: State, log: MoveLog) -> Iterator[int]:
    """Yield each of the log's moves and then make it, setting the dice where they were set."""
    made = 0
    for upto, stream in (*log.streams, (len(log.moves), None)):
        for move in log.moves[made:upto]:
            yield move
            play_logged(state, move)
        made = upto
        if stream is not None:
            state.set_dice(stream)


def retrace(game: Game, log: MoveLog, made: int = 0) -> Iterator[tuple[State, str]]:
    """The name of each move and roll after the first `made` moves, with the state before it."""
    return ((state, _name(state, move)) for state, move in _retrace(game, log, made))


def steps(game: Game, log: MoveLog, made: int = 0) -> Iterator[Step]:
    """As `retrace`. The state before a move is played on, and the one after it may be kept."""
    return (step_from(state, move) for state, move in _retrace(game, log, made))


def step_from(state: State, move: int) -> Step:
    play_logged(after := state.clone(), move)
    return Step(state, move, _name(state, move), after)


def _name(state: State, move: int) -> str:
    return FORFEIT_NAME if move == FORFEIT else state.action_name(move)


def _retrace(game: Game, log: MoveLog, made: int) -> Iterator[tuple[State, int]]:
    passed = tuple(change for change in log.streams if change[0] < made)
    state = state_after(game, MoveLog(log.moves[:made], passed, log.sample))
    dice, changes = state.field("dice").copy(), list(reversed(log.streams[len(passed) :]))
    state.set_dice(MANUAL)
    while True:
        if state.player == CHANCE and dice[0] != MANUAL:
            move = pick(state.field("weights"), dice)
        elif changes and changes[-1][0] == made:
            dice[0] = changes.pop()[1]
            continue
        elif made < len(log.moves):
            move = log.moves[made]
            made += 1
        else:
            return
        yield state, move
        play_logged(state, move)


def seen_by(game: Game, log: MoveLog, *seats: int) -> list[Move]:
    """The history, less whatever is hidden from any of `seats`."""
    earlier = seen_by(game, log.sample.past, *{log.sample.seat, *seats}) if log.sample else []
    return earlier + [as_seen(state, name, seats) for state, name in retrace(game, log)]


def latest_moves(game: Game, log: MoveLog, count: int, *seats: int) -> list[Move]:
    """The end of `seen_by`, for far less than all of it costs."""
    if len(log.moves) <= count:
        return seen_by(game, log, *seats)[-count:]
    latest = retrace(game, log, len(log.moves) - count)
    return [as_seen(state, name, seats) for state, name in latest][-count:]


def as_seen(state: State, name: str, seats: Sequence[int]) -> Move:
    """A move that is about to be made, less whatever of it is hidden from any of `seats`."""
    secrets, config = state.game.definition.secrets, state.game.config
    if secrets and name != FORFEIT_NAME:
        versions = {secrets.seen_as(state.position, config, seat, name) for seat in seats}
        name = min(versions - {name}, default=name)
    return Move(state.player, name)


def record_of(state: State) -> dict[str, Any]:
    if state.log.sample:
        raise ValueError(
            "a state from sample_state has no record: its secrets were redrawn, not played"
        )
    moves = [name for _, name in retrace(state.game, state.log)]
    return {**stamp(state.game, RECORD_FORMAT), "moves": moves}


def from_record(game: Game, record: Mapping[str, Any], upto: int | None) -> State:
    check_stamp("the record", record, game, RECORD_FORMAT)
    check_options("the record", record, game)
    names = record.get("moves")
    if not isinstance(names, list | tuple):
        raise ValueError(f"the record is damaged: 'moves' must be a list, not {quoted(names)}")
    count = len(names) if upto is None else check_whole("upto", upto, 0, len(names))
    state = game.opening()
    for number, name in enumerate(names[:count], 1):
        try:
            play_logged(state, FORFEIT if name == FORFEIT_NAME else state.parse_action(name))
        except IllegalActionError as error:
            raise IllegalActionError(f"the record fails at move {number}: {error}") from None
    return state


def saved_form(game: Game, log: MoveLog) -> dict[str, Any]:
    """A move log as built-in types, so that a pickle names as little of our code as it can."""
    saved = {"format": SAVED_STATE_FORMAT, "moves": list(log.moves), "streams": log.streams}
    if log.sample:
        slots, past, seat = log.sample
        saved["sample"] = (_layout(game), slots, saved_form(game, past), seat)
    return saved


def restore_state(game: Game, saved: Mapping[str, Any]) -> State:
    """Pickles name this function, so it keeps its name and its place."""
    if saved["format"] != SAVED_STATE_FORMAT:
        raise ValueError(f"the saved state has format {saved['format']}; upgrade meeplezoo")
    sample = None
    if "sample" in saved:
        layout, slots, past, seat = saved["sample"]
        if layout != _layout(game):
            raise ValueError(f"the sampled state was saved with another layout of {game.id}")
        sample = Sample(slots, restore_state(game, past).log, seat)
    return state_after(game, MoveLog(saved["moves"], saved["streams"], sample))


def _layout(game: Game) -> str:
    """Only a batch sets a slot's `option_set`. In a state it is zero, and so counts as padding."""
    fields = game.engine.slot_type.descr
    return str([("", "|V4") if field[0] == "option_set" else field for field in fields])
