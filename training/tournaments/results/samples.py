"""The few games that a report links to."""

from typing import Final

import numpy as np

from meeplezoo.envs.kit.layout import Array
from meeplezoo.training.tournaments.results.finished import Finished
from meeplezoo.training.tournaments.results.played import NOBODY

_MOST_DECISIONS: Final = 3000  # a longer game can take more time to draw than the tournament took


def samples(finished: Finished) -> dict[int, str]:
    """Their numbers, each with the reason for which it was picked."""
    rows, picked = finished.rows, dict[int, str]()
    best = finished.setup.names.index(finished.ratings[0]["name"])
    returns, lengths = rows.columns["returns"], rows.decisions
    played_out, holds = rows.forfeited_by == NOBODY, rows.seating == best
    won = (holds & (returns > 0)).any(axis=1)
    lost = holds.any(axis=1) & ~won & (returns > 0).any(axis=1)
    kinds: dict[str, Array] = {
        "a typical win of the best entrant": played_out & won,
        "a typical loss of the best entrant": played_out & lost,
        "a game that was cut off": rows.columns["truncated"],
        "a forfeit": ~played_out,
    }
    for reason, fits in kinds.items():
        if len(games := np.flatnonzero(fits & (lengths <= _MOST_DECISIONS))):
            picked[int(games[lengths[games].argsort(kind="stable")[len(games) // 2]])] = reason
    return picked
