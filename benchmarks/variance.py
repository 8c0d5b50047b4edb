"""Measures what taking the luck out saves and costs, for the table of docs/comparing.md."""

import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import meeplezoo as mz
from meeplezoo.agents.luck import EXPERTS_VALUES, judge_for, luck_in
from meeplezoo.envs.kit.randomness import new_stream
from meeplezoo.training.tournaments.results.adjusted import less_luck, measure_luck

from pages import figure, rewrite, table

GAMES = {"hununga": 6000, "viginti": 8000, "covenstead": 400, "wiraqocha": 400}
SELF_PLAY_GAMES, SEED = 400, 2027


def resamples(count: int) -> np.ndarray:
    return np.random.default_rng(0).integers(count, size=(2000, count))


def explained(name: str) -> str:
    """The share of the variance of results that luck explains, where the network plays itself."""
    game, seeds = mz.load_game(name), range(SEED, SEED + SELF_PLAY_GAMES)
    agent, moves, returns = mz.load_agent(EXPERTS_VALUES, game, SEED), [], []
    for state in map(game.new_state, seeds):
        moves.append([])
        while not state.is_over:
            moves[-1].append(agent.act(state.view()))
            state.apply(moves[-1][-1])
        returns.append(state.returns[0])
    dice = np.array(list(map(new_stream, seeds)), np.uint64)
    luck = luck_in(game, judge_for(True, game).agent, dice, moves, SEED)[:, 0]
    pairs = np.column_stack([returns, luck])
    share, *others = (
        np.corrcoef(one.T)[0, 1] ** 2 for one in (pairs, *pairs[resamples(len(luck))])
    )
    low, high = 100 * np.quantile(others, [0.025, 0.975])
    return f"{share:.0%} ({low:.0f} to {high:.0f})"


def saving_and_costs(name: str, games: int) -> list[str]:
    entrants, judge = [EXPERTS_VALUES, "ppo"], judge_for(True, mz.load_game(name))
    mz.tournament(name, entrants, games=2, luck=True)  # which compiles
    began = time.perf_counter()
    result = mz.tournament(name, entrants, games=games, seed=SEED, progress=False)
    played = time.perf_counter()
    luck = measure_luck(result.setup, result.archive, judge, np.inf).by_seat
    play, measure = (1000 * one / games for one in (played - began, time.perf_counter() - played))
    plain, lucks = (
        one[result.rows.seating == 0].reshape(-1, 2).mean(axis=1)
        for one in (result.rows.columns["returns"], luck)
    )
    adjusted, samples = less_luck(plain, lucks), resamples(len(plain))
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
    yield "Luck's share of the variance in self-play", *map(explained, GAMES)
    yield from zip(titles, *map(saving_and_costs, GAMES, GAMES.values()), strict=True)


if __name__ == "__main__":
    text = table("", "|".join(["", *GAMES]), rows()).partition("\n\n")[2]
    rewrite(Path(__file__).parents[1] / "docs" / "comparing.md", "bench-luck", text)
    print(text)
