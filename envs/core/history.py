"""Replaying a move log: to list a seat's history, to write a record, or to restore a state."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Final

from meeplezoo.envs.compiler.slot import FORFEIT
from meeplezoo.envs.core.inner_state import InnerState
from meeplezoo.envs.core.move_log import MoveLog, Sample
from meeplezoo.envs.core.rules import Rules
from meeplezoo.envs.core.stamp import check_options, check_stamp, stamp
from meeplezoo.envs.kit.definition import Move
from meeplezoo.envs.kit.errors import IllegalActionError, check_whole, quoted
from meeplezoo.envs.kit.layout import CHANCE
from meeplezoo.envs.kit.randomness import MANUAL, pick

RECORD_FORMAT: Final = 1
SAVED_STATE_FORMAT: Final = 1
FORFEIT_NAME: Final = "forfeit"


def play_logged(state: InnerState, move: int) -> None:
    """Check and play a move as logs hold it, where it may be a forfeit."""
    if move == FORFEIT:
        state.forfeit()
    else:
        state.apply(move)


def state_after(rules: Rules, log: MoveLog) -> InnerState:
    state = InnerState.opening(rules, log.sample)
    for _ in replaying(state, log):
        pass
    return state


def replaying(state: InnerState, log: MoveLog) -> Iterator[int]:
    """Yield each of the log's moves and then make it, setting the dice where they were set."""
    made = 0
    for upto, stream in (*log.streams, (len(log.moves), None)):
        for move in log.moves[made:upto]:
            yield move
            play_logged(state, move)
        made = upto
        if stream is not None:
            state.set_dice(stream)


def retrace(rules: Rules, log: MoveLog, made: int = 0) -> Iterator[tuple[InnerState, str]]:
    """The name of each move and roll after the first `made` moves, with the state before it."""
    passed = tuple(change for change in log.streams if change[0] < made)
    state = state_after(rules, MoveLog(log.moves[:made], passed, log.sample))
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
        yield state, FORFEIT_NAME if move == FORFEIT else state.move_name(move)
        play_logged(state, move)


def seen_by(rules: Rules, log: MoveLog, *seats: int) -> list[Move]:
    """The history, less whatever is hidden from any of `seats`."""
    earlier = seen_by(rules, log.sample.past, *{log.sample.seat, *seats}) if log.sample else []
    return earlier + [as_seen(state, name, seats) for state, name in retrace(rules, log)]


def latest_moves(rules: Rules, log: MoveLog, count: int, *seats: int) -> list[Move]:
    """The end of `seen_by`, for far less than all of it costs."""
    if len(log.moves) <= count:
        return seen_by(rules, log, *seats)[-count:]
    steps = retrace(rules, log, len(log.moves) - count)
    return [as_seen(state, name, seats) for state, name in steps][-count:]


def as_seen(state: InnerState, name: str, seats: Sequence[int]) -> Move:
    """A move that is about to be made, less whatever of it is hidden from any of `seats`."""
    secrets, config = state.rules.definition.secrets, state.rules.config
    if secrets and name != FORFEIT_NAME:
        versions = {secrets.seen_as(state.position, config, seat, name) for seat in seats}
        name = min(versions - {name}, default=name)
    return Move(state.player, name)


def record_of(state: InnerState) -> dict[str, Any]:
    if state.log.sample:
        raise ValueError(
            "a state from sample_state has no record: its secrets were redrawn, not played"
        )
    moves = [name for _, name in retrace(state.rules, state.log)]
    return {**stamp(state.rules, RECORD_FORMAT), "moves": moves}


def from_record(rules: Rules, record: Mapping[str, Any], upto: int | None) -> InnerState:
    check_stamp("the record", record, rules, RECORD_FORMAT)
    check_options("the record", record, rules)
    names = record.get("moves")
    if not isinstance(names, list | tuple):
        raise ValueError(f"the record is damaged: 'moves' must be a list, not {quoted(names)}")
    count = len(names) if upto is None else check_whole("upto", upto, 0, len(names))
    state = InnerState.opening(rules)
    for number, name in enumerate(names[:count], 1):
        try:
            play_logged(state, FORFEIT if name == FORFEIT_NAME else state.parse_move(name))
        except IllegalActionError as error:
            raise IllegalActionError(f"the record fails at move {number}: {error}") from None
    return state


def saved_form(rules: Rules, log: MoveLog) -> dict[str, Any]:
    """A move log as built-in types, so that a pickle names as little of our code as it can."""
    saved = {"format": SAVED_STATE_FORMAT, "moves": list(log.moves), "streams": log.streams}
    if log.sample:
        slots, past, seat = log.sample
        saved["sample"] = (_layout(rules), slots, saved_form(rules, past), seat)
    return saved


def from_saved_form(rules: Rules, saved: Mapping[str, Any]) -> InnerState:
    if saved["format"] != SAVED_STATE_FORMAT:
        raise ValueError(f"the saved state has format {saved['format']}; upgrade meeplezoo")
    sample = None
    if "sample" in saved:
        layout, slots, past, seat = saved["sample"]
        if layout != _layout(rules):
            raise ValueError(f"the sampled state was saved with another layout of {rules.id}")
        sample = Sample(slots, from_saved_form(rules, past).log, seat)
    return state_after(rules, MoveLog(saved["moves"], saved["streams"], sample))


def restore_state(game: Any, saved: Mapping[str, Any]) -> Any:
    """A `State` of this `Game`. Pickles name this function, so it keeps its name and its place."""
    state = game.new_state(manual_chance=True)
    state.__setstate__(saved)
    return state


def _layout(rules: Rules) -> str:
    return str(rules.engine.slot_type.descr)
