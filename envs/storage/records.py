"""Reading a game's record from its file."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Final

from meeplezoo.envs.core import history
from meeplezoo.envs.core.game import load_stamped
from meeplezoo.envs.core.state import State
from meeplezoo.envs.kit.errors import quoted
from meeplezoo.envs.storage.files import read_json

MOST_BYTES: Final = 16 << 20
MOST_MOVES: Final = 100_000


def read_record(path: Path) -> Any:
    return read_json("the record", path, MOST_BYTES)


def final_state(record: Mapping[str, Any]) -> State:
    """The state after all of a record's moves, with manual dice."""
    game = load_stamped("the record", record, history.RECORD_FORMAT)
    if isinstance(moves := record.get("moves"), list) and len(moves) > MOST_MOVES:
        raise ValueError(f"the record has {len(moves):,} moves, and the limit is {MOST_MOVES:,}")
    return game.replay(record)


def names_in(record: Mapping[str, Any], players: int) -> list[str]:
    """Who held each seat, where the record says so."""
    names = record.get("names", [""] * players)
    if not isinstance(names, list) or [type(name) for name in names] != [str] * players:
        raise ValueError(f"the record's names must be a text for each seat, not {quoted(names)}")
    return names
