"""One seeded game written out, to be committed and compared."""

import json
import zlib
from typing import Any

import numpy as np

from meeplezoo.envs.core.game import Game, load_game
from meeplezoo.envs.core.randomness import below, derive_seed, new_stream
from meeplezoo.envs.core.state import State

_BOARD_EVERY = 100


def playthrough(game: str | Game, *, seed: int = 0, **options: Any) -> str:
    """A random game as text that changes if a rule, a number, a name or an encoding does.

    A line gives the seat, its action, how many were legal, the scores, and a checksum of the
    legal actions and of every seat's observations.
    """
    game = load_game(game, **options)
    lines = [f"{game.id}, seed {seed}", json.dumps(game.options), f"{game.num_actions} actions"]
    for name, encoder in game._encoders.items():
        fields = " ".join(f"{field}@{part.start}" for field, part in encoder.fields.items())
        lines.append(f"{name} {encoder.space.shape}: {fields}")
    state, choices = game.new_state(seed), np.array([new_stream(derive_seed(seed, 1))], np.uint64)
    made = 0
    while not state.is_over:
        if made % _BOARD_EVERY == 0:
            lines += ["", str(state), ""]
        legal = state.legal_actions()
        action = legal[below(choices, len(legal))]
        lines.append(
            f"{state.player}: {state.action_name(action):<24} #{action:<4} of {len(legal):<3} "
            f"{state.scores.tolist()} {_checksum(state)}"
        )
        state.apply(action)
        made += 1
    history = zlib.crc32(json.dumps(state.record()["moves"]).encode())
    ending = f"returns {state.returns.round(4).tolist()} {_checksum(state)}, record {history:08x}"
    return "\n".join([*lines, "", str(state), "", ending, ""])


def _checksum(state: State) -> str:
    checksum = zlib.crc32(state._mask.tobytes())
    for seat in range(state.game.players):
        for encoder in state.game._encoders.values():
            checksum = zlib.crc32(encoder._of_state(state, seat).astype("<f4").tobytes(), checksum)
    return f"{checksum:08x}"
