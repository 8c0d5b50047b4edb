"""Plays the agents against each other, and rewrites the tables of docs/baselines.md."""

import argparse
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import gnu_backgammon

import meeplezoo as mz
from meeplezoo.agents.search.mcts import evaluation_for
from meeplezoo.agents.shipped import SIMULATIONS, expert_file

from matches import (
    BACKGAMMON_SECONDS,
    NETWORK,
    match,
    milliseconds,
    pig,
    response,
    td_in_backgammon,
    td_in_carcassonne,
    td_in_covenstead,
    train_pig,
    truncated,
)
from pages import rewrite, table

PAGE = Path(__file__).parent.parent / "docs" / "baselines.md"
GAMES = ("hununga", "viginti", "covenstead", "wiraqocha")
MOST = {name: mz.load_game(name).definition.players[-1] for name in GAMES}
OTHER_SET_UPS = (
    ("viginti", {"players": 3}),
    ("viginti", {"players": 4}),
    ("covenstead", {"players": 3}),
    ("covenstead", {"players": 4}),
    ("covenstead", {"players": 5}),
    ("covenstead", {"ritual": False}),
    ("covenstead", {"farmers": False}),
    ("covenstead", {"ritual": False, "farmers": False}),
    ("wiraqocha", {"players": 3}),
    ("wiraqocha", {"players": 4}),
    ("wiraqocha", {"expansion": False}),
)
OTHER_AGENTS = (
    ("heuristic", "random"),
    ("ppo", "random"),
    ("ppo", "heuristic"),
    ("mcts", "heuristic"),
    ("mcts", "ppo"),
)
FROM_NO_SEARCH = 32  # simulations, to set against an expert that has none

Rows = Iterator[list[Any]]  # a cell that is a `partial` is still to be played


def row(title: str, cell: Callable[[str], object]) -> list[Any]:
    return [title, *map(cell, GAMES)]


def short_match(name: str, agent: str, opponent: str, players: int = 2) -> partial[str]:
    """Wiraqocha's searches get 50 turns a seat, since a few stalled games would take hours."""
    may_stall = name == "wiraqocha" and agent.startswith(("mcts", "expert"))
    options = {"players": players} | ({"max_turns": 50 * players} if may_stall else {})
    return partial(match, name, agent, opponent, **options)


def simulations(name: str) -> int:
    return SIMULATIONS[mz.load_game(name).id]


def more_search(name: str) -> partial[str]:
    agent = f"expert:simulations={4 * simulations(name) or FROM_NO_SEARCH}"
    return short_match(name, agent, "expert")


def expert_with_two() -> Rows:
    yield row("Its network alone against `ppo`", lambda g: partial(match, g, NETWORK, "ppo"))
    yield row("`expert` against `mcts`", lambda g: partial(match, g, "expert", "mcts"))
    yield row("With four times the simulations, against `expert`", more_search)
    yield row("A best response against the network alone", lambda g: partial(response, g))


def expert_elsewhere() -> Rows:
    for name, options in OTHER_SET_UPS:
        words = ", ".join(f"`{key}={str(value).lower()}`" for key, value in options.items())
        even = 1 / options.get("players", 2)
        yield [name, words, f"{even:.0%}", partial(match, name, "expert", "mcts", **options)]


def stalls() -> Rows:
    yield ["The expert's network alone", partial(truncated, "wiraqocha", NETWORK, 800)]
    yield ["`expert`", partial(truncated, "wiraqocha", "expert", 800)]


def times(agent: str) -> Rows:
    title = "ms a decision, two players: mean, 95th centile"
    yield row(title, lambda g: milliseconds(agent, g, 2))
    yield row("ms a decision, the most players", lambda g: milliseconds(agent, g, MOST[g]))


def experts_costs() -> Rows:
    def megabytes(name: str) -> str:
        with expert_file(mz.load_game(name)) as path:
            return f"{path.stat().st_size / 1e6:.1f}"

    yield row("Default `simulations`", simulations)
    yield from times("expert")
    yield row("File size, MB", megabytes)


def values_from_nothing() -> Rows:
    network = "the benchmark's `expert network`, from 88 minutes of self-play"
    yield ["plain Carcassonne, 5 minutes", network, partial(td_in_carcassonne)]
    yield ["Covenstead, 1 minute", '`"ppo"` after 5 minutes', partial(td_in_covenstead)]
    rival = "GNU Backgammon 1.07 at 0 plies, in single games"
    yield [
        f"backgammon, {BACKGAMMON_SECONDS // 60} minutes, `off_policy`",
        rival,
        partial(td_in_backgammon),
    ]


def others(tables: dict[str, int], pairs: tuple[tuple[str, str], ...]) -> Rows:
    for agent, opponent in pairs:
        cells = (short_match(name, agent, opponent, players) for name, players in tables.items())
        yield [f"`{agent}` against `{opponent}`", *cells]


def budget_of_mcts() -> Rows:
    default = {name: evaluation_for(mz.load_game(name)).simulations for name in GAMES}
    yield row("Default `simulations`", default.get)
    for words, part in (("a sixteenth", 16), ("a quarter", 4)):
        cells = (
            short_match(g, f"mcts:simulations={default[g] // part}", "heuristic") for g in GAMES
        )
        yield [f"Wins against `heuristic` with {words} of it", *cells]
    yield from times("mcts")


def tables() -> Iterator[tuple[str, str, Any]]:
    games, crowds = "|".join(GAMES), {name: most for name, most in MOST.items() if most > 2}
    yield "The expert with two players", f"|{games}", expert_with_two()
    headings = "Game|Options|An even share|`expert` against `mcts`"
    yield "The expert in other set-ups", headings, expert_elsewhere()
    yield "Stalls in Wiraqocha", "Against itself|Truncated games", stalls()
    yield "The expert's costs", f"|{games}", experts_costs()
    yield "Values from nothing", '`"td"` on one core|Against|Share of wins', values_from_nothing()
    rows = [[count, partial(pig, train_pig(), count)] for count in (0, 64)]
    yield "Pig to 100", "Simulations|Against perfect play", rows
    rows = others(dict.fromkeys(GAMES, 2), OTHER_AGENTS)
    yield "The other agents with two players", f"Share of wins|{games}", rows
    headings = "|".join(f"{g}, {n} players (even is {1 / n:.0%})" for g, n in crowds.items())
    rows = others(crowds, OTHER_AGENTS[:-1])
    yield "The other agents with the most players", f"One seat's share|{headings}", rows
    plain = [
        "`ppo` against `heuristic`",
        partial(match, "covenstead", "ppo", "heuristic", ritual=False),
    ]
    yield "The other agents in plain Carcassonne", "Share of wins|`ritual=false`", [plain]
    yield "The budget of `mcts`", f"|{games}", budget_of_mcts()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workers", type=int, default=2)
    workers, began = parser.parse_args().workers, time.perf_counter()
    if not gnu_backgammon.program():
        parser.error("the ladder needs GNU Backgammon, which is Debian's package gnubg")
    # This takes the agents' times, while nothing else runs.
    planned = [(title, headings, list(rows)) for title, headings, rows in tables()]
    cells = [one for *_, rows in planned for line in rows for one in line if callable(one)]
    with ProcessPoolExecutor(workers) as pool:
        played = {one: pool.submit(one) for one in cells}
    texts = (
        table(
            title,
            headings,
            ([played[x].result() if callable(x) else x for x in line] for line in rows),
        )
        for title, headings, rows in planned
    )
    rewrite(PAGE, "ladder", "\n".join(texts))
    print(f"The ladder took {(time.perf_counter() - began) / 60:.0f} minutes.")


if __name__ == "__main__":
    main()
