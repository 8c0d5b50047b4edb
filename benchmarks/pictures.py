"""Draws the pictures of the README and the games' pages, from seeded games of the heuristic."""

from pathlib import Path

import meeplezoo as mz
from meeplezoo.envs.storage.files import atomic_write

# The options, the seed, and the decisions made before the picture is taken.
SCENES = {
    "hununga": ({}, 4, 43),
    "viginti": ({"players": 4}, 3, 31),
    "covenstead": ({"players": 4}, 5, 92),
    "wiraqocha": ({"players": 3}, 2, 262),
}

if __name__ == "__main__":
    for name, (options, seed, decisions) in SCENES.items():
        game = mz.load_game(name, **options)
        state, agent = game.new_state(seed), mz.load_agent("heuristic", game, seed)
        for _ in range(decisions):
            state.apply(agent.act(state.view()))
        with atomic_write(Path(__file__).parent.parent / "docs/pictures" / f"{name}.svg") as file:
            file.write(state.view().svg().encode())
