"""Measures `expert`, for the first tables of docs/baselines.md."""

import argparse
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from typing import Any

import meeplezoo as mz
from meeplezoo.agents.shipped import expert_file, expert_of
from meeplezoo.training.reporting.shares import wilson
from meeplezoo.training.responses import Response, best_response

import perfect_pig
from matches import GAMES, KEPT, PAGE, interval, match, milliseconds, most_players, share_of
from pages import rewrite, table

NETWORK = "expert:simulations=0"
RESPONSE_SECONDS = 600
# The games of each match, in the order of GAMES. A closer match needs more of them.
AGAINST_PPO = (20_000, 20_000, 4000, 4000)
AGAINST_MCTS = (400, 1000, 500, 100)
WITH_MORE_SIMULATIONS = (400, 800, 200, 120)
FOR_TRUNCATION = 800  # with none among them, the share is under 0.5%
# Fewer where stalls are frequent, and slow.
FOR_TRUNCATION_IN = {("wiraqocha", "expert"): 160}
OTHER_SET_UPS = (
    ("viginti", {"players": 3}, 270),
    ("viginti", {"players": 4}, 240),
    ("covenstead", {"players": 3}, 270),
    ("covenstead", {"players": 4}, 280),
    ("covenstead", {"players": 5}, 300),
    ("covenstead", {"ritual": False}, 100),
    ("covenstead", {"farmers": False}, 80),
    ("covenstead", {"ritual": False, "farmers": False}, 400),
    ("wiraqocha", {"players": 3}, 36),
    ("wiraqocha", {"players": 4}, 40),
    ("wiraqocha", {"expansion": False}, 40),
)


def budget(name: str, players: int = 2) -> int:
    return expert_of(mz.load_game(name, players=players)).simulations


def played(name: str, agent: Any, opponent: Any, games: int, workers: int, **options: Any) -> Any:
    """In a batch or more for each of two workers, and all large enough to keep a network busy."""
    size = min(games // 2, 400)
    return match(name, agent, opponent, games, workers, batch_size=size, **options)


def share(*arguments: Any, **options: Any) -> str:
    result = played(*arguments, **options)
    return f"{share_of(result)} of {len(result.games):,}"


def with_more_simulations(name: str, games: int, workers: int) -> str:
    """The share of the games that were not truncated, since no one wins those."""
    options = {"max_turns": 80} if name == "wiraqocha" else {}  # stalls would take hours
    result = played(
        name, f"expert:simulations={4 * budget(name)}", "expert", games, workers, **options
    )
    if not (cut := result.balance["truncated"]):
        return f"{share_of(result)} of {games:,}"
    wins = games * next(row["win_share"] for row in result.ratings if row["name"] == "agent")
    return f"{interval(*wilson(wins / (games - cut), games - cut))} of {games - cut:,}"


def truncated(name: str, opponent: str, workers: int) -> str:
    if name == "covenstead":  # whose tiles run out
        return "impossible"
    games = FOR_TRUNCATION_IN.get((name, opponent), FOR_TRUNCATION)
    count = played(name, "expert", opponent, games, workers).balance["truncated"]
    _, low, high = wilson(count / games, games)
    return f"{count} of {games} ({low:.2%} to {high:.2%})"


def response_to(name: str) -> Response:
    out = KEPT / f"{name}-response"
    return best_response(mz.load_game(name), NETWORK, RESPONSE_SECONDS, 10_000, out)


def two_players(workers: int) -> Iterator[list[str]]:
    for title, agent, opponent, counts in (
        ("Its network alone against `ppo`", NETWORK, "ppo", AGAINST_PPO),
        ("`expert` against `mcts`", "expert", "mcts", AGAINST_MCTS),
    ):
        matches = zip(GAMES, counts, strict=True)
        yield [title, *(share(name, agent, opponent, n, workers) for name, n in matches)]
    yield [
        "With four times the simulations, against `expert`",
        *map(with_more_simulations, GAMES, WITH_MORE_SIMULATIONS, [workers] * len(GAMES)),
    ]
    with ProcessPoolExecutor(workers) as processes:
        responses = list(processes.map(response_to, GAMES))
    cells = (f"{interval(r.win_share, r.low, r.high)} of {r.games:,}" for r in responses)
    yield ["A best response against the network alone", *cells]
    yield ["Steps for which that response trained", *(f"{r.steps:,}" for r in responses)]
    for opponent, words in (("heuristic", "`heuristic`"), ("expert", "itself")):
        yield [
            f"Truncated games against {words}",
            *(truncated(g, opponent, workers) for g in GAMES),
        ]


def other_set_ups(workers: int) -> Iterator[list[str]]:
    for name, options, games in OTHER_SET_UPS:
        words = ", ".join(f"`{key}={str(value).lower()}`" for key, value in options.items())
        even = 1 / options.get("players", 2)
        yield [name, words, f"{even:.0%}", share(name, "expert", "mcts", games, workers, **options)]


def costs() -> Iterator[list[object]]:
    yield ["Default `simulations`, two players", *map(budget, GAMES)]
    yield ["The same with more players", *(budget(name, most_players(name)) for name in GAMES)]
    times = (milliseconds("expert", name, 2) for name in GAMES)
    yield ["ms a decision, two players: mean, 95th centile", *times]
    times = (milliseconds("expert", name, most_players(name)) for name in GAMES)
    yield ["ms a decision, the most players", *times]
    yield ["File size, MB", *(f"{megabytes(name):.1f}" for name in GAMES)]


def megabytes(name: str) -> float:
    with expert_file(mz.load_game(name)) as path:
        return path.stat().st_size / 1e6


def pig(workers: int) -> Iterator[list[str]]:
    settings = {"algorithm": "selfplay", "steps": 20_000_000, "evaluations": 0, "gamma": 1.0}
    game = mz.load_game("pig", goal=perfect_pig.GOAL)
    path = mz.training.train(game, out=KEPT / "pig", resume=True, progress=False, **settings)
    for simulations in (0, 64):
        agents = f"{path}:simulations={simulations}", perfect_pig.perfect_agent()
        result = match("pig", *agents, 20_000, workers, goal=perfect_pig.GOAL)
        yield [str(simulations), f"{share_of(result)} of {len(result.games):,}"]


def tables(workers: int) -> Iterator[str]:
    columns = "|".join(["", *GAMES])
    yield table("The expert with two players", columns, two_players(workers))
    headings = "Game|Options|An even share|`expert` against `mcts`"
    yield table("The expert in other set-ups", headings, other_set_ups(workers))
    yield table("The expert's costs", columns, costs())
    yield table("Pig to 100", "Simulations|Against perfect play", pig(workers))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workers", type=int, default=2)
    rewrite(PAGE, "ladder (the expert)", "\n".join(tables(parser.parse_args().workers)))
