"""Plays the baselines against each other, and rewrites the tables of docs/baselines.md.

Finished matches are kept in build/ladder, so it goes on where it stopped.
"""

import argparse
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import meeplezoo as mz
from meeplezoo.agents.search.mcts import evaluation_for
from meeplezoo.envs.core.game import rules_of

from pages import rewrite, table

ROOT = Path(__file__).parent.parent
GAMES = ("hununga", "viginti", "covenstead", "wiraqocha")
SEED = 2027  # the recipes train, and choose their checkpoints, on seed 0
# An agent, its opponent, and the games to play with two players and with the most.
MATCHES = (
    ("heuristic", "random", 1000, 1000),
    ("ppo", "random", 1000, 1000),
    ("ppo", "heuristic", 4000, 2000),
    ("mcts", "heuristic", 400, 200),
    ("mcts", "ppo", 200, 0),
)
BUDGET_GAMES = 400


def share(name: str, players: int, agent: str, opponent: str, games: int, workers: int) -> str:
    """The agent holds one seat, and the opponent all the others."""
    options = {}
    if name == "wiraqocha" and agent.startswith("mcts"):  # a few stalled games would take hours
        games, options = 200, {"max_turns": 50 * players}
    folder = ROOT / "build" / "ladder" / f"{name}-{players}-{agent}-{opponent}".replace(":", "-")
    entrants = {"agent": agent, "opponent": opponent}
    result = mz.tournament(
        name,
        entrants,
        players=players,
        games=games,
        seed=SEED,
        challenger="agent",
        out=folder,
        workers=workers,
        progress=False,
        **options,
    )
    row = next(row for row in result.ratings if row["name"] == "agent")
    low, high = 100 * row["win_share_low"], 100 * row["win_share_high"]
    print(
        folder.name, f"{row['win_share']:.1%}", result.balance["truncated"], "cut off", flush=True
    )
    return f"{row['win_share']:.1%} ({low:.1f} to {high:.1f})"


def most_players(name: str) -> int:
    return rules_of(mz.load_game(name)).definition.players[-1]


def default_budget(name: str) -> int:
    return evaluation_for(mz.load_game(name)).simulations


def milliseconds(name: str, players: int) -> str:
    """The mean, and the 95th centile, over decisions with a choice in the heuristic's games."""
    game, times = mz.load_game(name, players=players), []
    search, heuristic = (mz.load_agent(agent, game, SEED) for agent in ("mcts", "heuristic"))
    search.act(game.new_state(SEED).view())
    for seed in range(3):
        state = game.new_state(seed)
        while not state.is_over:
            if len(state.legal_actions()) > 1:
                began = time.perf_counter()
                search.act(state.view())
                times.append(1000 * (time.perf_counter() - began))
            state.apply(heuristic.act(state.view()))
    return f"{np.mean(times):.1f}, {np.quantile(times, 0.95):.1f}"


def tables(workers: int) -> Iterator[str]:
    crowds = [name for name in GAMES if most_players(name) > 2]
    rows = [
        [f"`{a}` against `{b}`", f"{n:,}", *(share(name, 2, a, b, n, workers) for name in GAMES)]
        for a, b, n, _ in MATCHES
    ]
    yield table("Two players", "|".join(["Share of wins", "Games", *GAMES]), rows)
    rows = [
        [
            f"`{a}` against `{b}`",
            f"{n:,}",
            *(share(g, most_players(g), a, b, n, workers) for g in crowds),
        ]
        for a, b, _, n in MATCHES
        if n
    ]
    headings = [
        f"{g}, {most_players(g)} players (even is {1 / most_players(g):.0%})" for g in crowds
    ]
    yield table("The most players", "|".join(["One seat's share", "Games", *headings]), rows)
    rows = []
    for title, part in (("a sixteenth", 16), ("a quarter", 4), ("all", 1)):
        specs = ["mcts" + f":simulations={default_budget(g) // part}" * (part > 1) for g in GAMES]
        cells = (
            share(g, 2, spec, "heuristic", BUDGET_GAMES, workers)
            for g, spec in zip(GAMES, specs, strict=True)
        )
        rows.append([f"Wins against `heuristic` with {title} of it", *cells])
    rows.insert(0, ["Default `simulations`", *map(default_budget, GAMES)])
    rows.append(
        ["ms a decision, two players: mean, 95th centile", *(milliseconds(g, 2) for g in GAMES)]
    )
    rows.append(
        ["The same with the most players", *(milliseconds(g, most_players(g)) for g in GAMES)]
    )
    yield table("The search's budget", "|".join(["", *GAMES]), rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workers", type=int, default=2)
    rewrite(
        ROOT / "docs" / "baselines.md", "ladder", "\n".join(tables(parser.parse_args().workers))
    )
