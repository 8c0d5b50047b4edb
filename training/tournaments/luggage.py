"""Packs a job for a process that may not be able to import the user's script or see its files."""

import pickle
from typing import Any

import cloudpickle

from meeplezoo.agents.heuristics import agent as heuristics
from meeplezoo.agents.search import agent as search
from meeplezoo.envs.core import jit, registry
from meeplezoo.envs.core.errors import quoted
from meeplezoo.training.tournaments.entrants import Entrant
from meeplezoo.training.tournaments.matches import Job

_TABLES: tuple[dict[str, Any], ...] = (heuristics._heuristics, search._evaluations)


def pack(job: Job) -> bytes:
    game = job.game
    typed_in = [pair for pair in jit._registered.items() if pair[0].__module__ == "__main__"]
    # Our own definitions hold lambdas, whose copies would be compiled afresh.
    is_ours = registry.module_of(game.id).startswith("meeplezoo.")
    known = (game.id, None if is_ours else game._definition, typed_in)
    offers = [table.get(game.id) for table in _TABLES]
    try:
        rest = cloudpickle.dumps(job)
    except Exception:
        for entrant in job.entrants:
            _check_travels(entrant)
        raise
    return cloudpickle.dumps((known, offers, rest))  # type: ignore[no-any-return]


def _check_travels(entrant: Entrant) -> None:
    try:
        cloudpickle.dumps(entrant)
    except Exception as error:
        raise ValueError(
            f"the entrant {quoted(entrant.name)} cannot be sent to a worker ({error}): give it "
            "as MODULE:FACTORY, or register a factory, so that each worker builds its own"
        ) from error


def unpack(luggage: bytes) -> Job:
    (game_id, definition, typed_in), offers, rest = pickle.loads(luggage)
    for function, inline in typed_in:
        jit._register(function, inline)
    if definition and game_id not in registry._definitions:
        registry.add(definition, "__main__")
    for table, offer in zip(_TABLES, offers, strict=True):
        if offer:
            table[game_id] = offer
    job: Job = pickle.loads(rest)
    return job
