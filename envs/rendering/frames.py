"""The positions that a replay shows."""

import collections
from collections.abc import Iterator, Sequence

from meeplezoo.envs.core import history
from meeplezoo.envs.core.inner_state import InnerState
from meeplezoo.envs.kit.definition import Move
from meeplezoo.envs.rendering.picture import LATEST_MOVES


def frames(
    end: InnerState, viewers: Sequence[int | None]
) -> Iterator[tuple[InnerState, Sequence[Sequence[Move]]]]:
    """The state before each move and at the end, with the latest moves as each viewer saw them.

    A viewer is a seat, or None for one who sees everything.
    """
    latest = [collections.deque[Move](maxlen=LATEST_MOVES) for _ in viewers]
    for state, name in history.retrace(end.rules, end.log):
        yield state, list(map(list, latest))
        for moves, seat in zip(latest, viewers, strict=True):
            moves.append(history.as_seen(state, name, () if seat is None else (seat,)))
    yield end, list(map(list, latest))
