"""The set-ups that every shared test plays. Run this file to write the playthroughs anew."""

import itertools
from pathlib import Path

from meeplezoo.envs.testing import playthrough

PLAYTHROUGHS = Path(__file__).parent / "playthroughs"

SMALL_BOARD = ["r.r.Y.r", ".r.W.r.", "r.r.r.r", ".Y.B.r.", "r.r.r.Y"]

# One for each game, with the options that reach most of its rules within a short game.
SHOWCASES = {
    "covenstead": {"players": 3},
    "hununga": {},
    "viginti": {"players": 3, "pawns": 2, "board": SMALL_BOARD},
    "wiraqocha": {"players": 3, "max_turns": 60},
}

SETUPS = [
    *(
        ("covenstead", {"players": players, "ritual": ritual, "farmers": farmers})
        for players, ritual, farmers in itertools.product(range(2, 6), (True, False), (True, False))
    ),
    ("covenstead", {"seat_values": [99] * 6}),
    ("hununga", {}),
    ("hununga", {"max_turns": 7}),
    ("hununga", {"army": {"h8": 6, "c4": 5, "b1": 1}, "points_to_win": 1}),
    ("viginti", {}),
    ("viginti", {"players": 2, "pawns": 1, "max_turns": 100}),
    ("viginti", {"players": 3, "max_turns": 200}),
    ("viginti", {"players": 4, "pawns": 15, "max_turns": 200}),
    ("viginti", {"players": 4, "pawns": 2, "board": SMALL_BOARD}),
    ("viginti", {"players": 3, "pawns": 15, "board": ["Yr" * 9 + "BW", *["rrY." * 5] * 19]}),
    ("viginti", {"pawns": 1, "board": "B r Y r W", "max_turns": 30}),
    *(
        (
            "wiraqocha",
            {"players": players, "expansion": expansion, "screens": screens, "max_turns": 120},
        )
        for players, expansion, screens in itertools.product(
            range(2, 5), (True, False), (True, False)
        )
    ),
]


def label(value):
    if not isinstance(value, dict):
        return str(value)
    return ",".join(k if isinstance(v, dict | list | str) else f"{k}={v}" for k, v in value.items())


if __name__ == "__main__":
    for name, options in SHOWCASES.items():
        (PLAYTHROUGHS / f"{name}.txt").write_text(playthrough(name, **options), encoding="utf-8")
