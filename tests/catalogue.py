"""The set-ups that every shared test plays. Run this file to write the playthroughs anew."""

from pathlib import Path

from meeplezoo.envs.testing import playthrough

PLAYTHROUGHS = Path(__file__).parent / "playthroughs"

# One for each game, with the options that reach most of its rules within a short game.
SHOWCASES = {
    "hununga": {},
}

SETUPS = [
    ("hununga", {}),
    ("hununga", {"max_turns": 7}),
    ("hununga", {"army": {"h8": 6, "c4": 5, "b1": 1}, "points_to_win": 1}),
]


def label(value):
    if not isinstance(value, dict):
        return str(value)
    return ",".join(k if isinstance(v, dict | list | str) else f"{k}={v}" for k, v in value.items())


if __name__ == "__main__":
    for name, options in SHOWCASES.items():
        (PLAYTHROUGHS / f"{name}.txt").write_text(playthrough(name, **options), encoding="utf-8")
