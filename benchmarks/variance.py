"""Measures what taking the luck out saves and costs, for the table of docs/comparing.md."""

import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import meeplezoo as mz
from meeplezoo.agents.luck import EXPERTS_VALUES, judge_for
from meeplezoo.training.tournaments.results.adjusted import less_luck, measure_luck

from pages import figure, rewrite, table

GAMES = {"hununga": 6000, "viginti": 8000, "covenstead": 400, "wiraqocha": 600}


def saving_and_costs(name: str, games: int) -> list[str]:
    entrants, judge = [EXPERTS_VALUES, "ppo"], judge_for(True, mz.load_game(name))
    mz.tournament(name, entrants, games=2, luck=True)  # which compiles
    began = time.perf_counter()
    result = mz.tournament(name, entrants, games=games, seed=2027, progress=False)
    played = time.perf_counter()
    luck = measure_luck(result.setup, result.archive, judge, np.inf).by_seat
    play, measure = (1000 * one / games for one in (played - began, time.perf_counter() - played))
    plain, lucks = (
        one[result.rows.seating == 0].reshape(-1, 2).mean(axis=1)
        for one in (result.rows.columns["returns"], luck)
    )
    adjusted, draws = less_luck(plain, lucks), np.random.default_rng(0).integers
    samples = draws(len(plain), size=(2000, len(plain)))
    low, high = np.quantile(plain[samples].var(1) / adjusted[samples].var(1), [0.025, 0.975])
    saving = plain.var() / adjusted.var()
    pays_from = figure(measure / (saving - 1)) if low > 1 else "never"
    return [
        f"{saving:.1f} ({low:.1f} to {high:.1f})",
        f"{games:,}",
        *map(figure, (play, measure)),
        pays_from,
    ]


def rows() -> Iterator[tuple[str, ...]]:
    titles = (
        "Times fewer games, with its 95% interval",
        "Games measured",
        "ms to play a game",
        "ms to take its luck out",
        "It saves time if a game takes more ms than",
    )
    return zip(titles, *map(saving_and_costs, GAMES, GAMES.values()), strict=True)


if __name__ == "__main__":
    text = table("", "|".join(["", *GAMES]), rows()).partition("\n\n")[2]
    rewrite(Path(__file__).parents[1] / "docs" / "comparing.md", "bench-luck", text)
    print(text)
