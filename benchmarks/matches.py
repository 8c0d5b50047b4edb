"""Measures a cell of the ladder. Finished games are kept in build/ladder, and not played again."""

import re
import time
from pathlib import Path
from typing import Any

import numpy as np
from gnu_backgammon import GnuBackgammon

import meeplezoo as mz
from meeplezoo.agents.shipped import load_suite_network
from meeplezoo.training.reporting.shares import wilson
from meeplezoo.training.responses import best_response

import perfect_pig
import workloads  # noqa: F401 (registers backgammon)

KEPT = Path(__file__).parent.parent / "build" / "ladder"
SEED = 2027  # no recipe trains on it, and no network was chosen by it
NETWORK = "expert:simulations=0"
RESPONSE_SECONDS = 600
# How narrow an interval must get: without a search, with one, with one at a larger table, and
# between two experts.
WIDTHS = {
    "hununga": (0.02, 0.06, 0.06, 0.09),
    "viginti": (0.02, 0.045, 0.075, 0.06),
    "covenstead": (0.02, 0.12, 0.12, 0.12),
    "wiraqocha": (0.04, 0.21, 0.21, 0.21),
}
PIG_WIDTH, TD_WIDTH = 0.015, 0.04
BACKGAMMON_SECONDS = 1200


def match(name: str, agent: str, opponent: str, **options: Any) -> str:
    searches = any(
        one != NETWORK and one.startswith(("mcts", "expert")) for one in (agent, opponent)
    )
    plain, with_two, with_more, with_experts = WIDTHS[name]
    if not searches:  # plain games then settle it sooner
        return _compared(name, agent, opponent, plain, luck=False, batch_size=200, **options)
    width = with_more if options.get("players", 2) > 2 else with_two
    if opponent == "expert":
        width = with_experts
    return _compared(name, agent, opponent, width, luck=True, batch_size=20, **options)


def train_pig() -> Path:
    settings = {"algorithm": "selfplay", "steps": 20_000_000, "evaluations": 0, "gamma": 1.0}
    game = mz.load_game("pig", goal=perfect_pig.GOAL)
    return mz.training.train(game, out=KEPT / "pig", resume=True, progress=False, **settings)


def pig(path: Path, simulations: int) -> str:
    agents = f"{path}:simulations={simulations}", perfect_pig.perfect_agent()
    return _compared("pig", *agents, PIG_WIDTH, path, 200, goal=perfect_pig.GOAL)


def trained(name: str, algorithm: str, seconds: int, **options: Any) -> str:
    """The last policy of a run with the defaults."""
    out = _folder(name, algorithm, seconds, options)
    settings = {"algorithm": algorithm, "seconds": seconds, "evaluations": 0} | options
    return str(mz.training.train(name, out=out, resume=True, progress=False, **settings))


def td_in_carcassonne() -> str:
    agent, game = trained("covenstead", "td", 300, ritual=False), mz.load_game("covenstead")
    rival = load_suite_network(game)
    return _compared("covenstead", agent, rival, TD_WIDTH, False, 200, ritual=False)


def td_in_covenstead() -> str:
    agents = trained("covenstead", "td", 60), trained("covenstead", "ppo", 300)
    return _compared("covenstead", *agents, TD_WIDTH, False, 200)


def td_in_backgammon() -> str:
    agent = trained("backgammon", "td", BACKGAMMON_SECONDS, off_policy=True)
    return _compared("backgammon", agent, GnuBackgammon(), TD_WIDTH, agent, 100)


def _compared(
    name: str, agent: str, opponent: Any, width: float, luck: Any, batch_size: int, **options: Any
) -> str:
    """The agent holds one seat, and the opponent all the others."""
    began, margin = time.perf_counter(), width * 2 / 3
    folder = _folder(
        name, *(Path(one).name for one in (agent, opponent) if type(one) is str), options
    )
    precision = {"width": width, "margin": margin, "games": 200_000, "batch_size": batch_size}
    found = mz.compare(
        name,
        agent,
        opponent,
        luck=luck,
        seed=SEED,
        out=folder,
        progress=False,
        **precision | options,
    )
    print(f"{folder.name}, {time.perf_counter() - began:.0f} s: {found}", flush=True)
    cut = found.tournament.balance["truncated"]
    return (
        f"{_interval(found.share, found.low, found.high)} of {found.games:,}"
        + f", {cut} truncated" * bool(cut)
        + f", equal to within {100 * margin:g}" * (found.verdict == "equal")
        + ", undecided" * (found.verdict == "undecided")
    )


def truncated(name: str, agent: str, games: int) -> str:
    out = _folder(name, "truncated", agent)
    played = mz.tournament(name, [agent] * 2, games=games, seed=SEED, out=out, progress=False)
    _, low, high = wilson((count := played.balance["truncated"]) / games, games)
    return f"{count} of {games} ({low:.2%} to {high:.2%})"


def response(name: str) -> str:
    out, games = _folder(name, "response"), 1000 if name == "wiraqocha" else 10_000
    found = best_response(mz.load_game(name), NETWORK, RESPONSE_SECONDS, games, out)
    share = _interval(found.win_share, found.low, found.high)
    return f"{share} of {found.games:,}, after {found.steps / 1e6:.0f} million steps"


def milliseconds(spec: str, name: str, players: int) -> str:
    """The mean, and the 95th centile, over decisions with a choice in the heuristic's games."""
    game, times = mz.load_game(name, players=players), []
    search, heuristic = (mz.load_agent(agent, game, SEED) for agent in (spec, "heuristic"))
    search.analyze(game.new_state(SEED).view())
    for seed in range(3):
        state = game.new_state(seed)
        while not state.is_over:
            if len(state.legal_actions()) > 1:
                began = time.perf_counter()
                search.act(state.view())
                times.append(1000 * (time.perf_counter() - began))
            state.apply(heuristic.act(state.view()))
    return f"{np.mean(times):.1f}, {np.quantile(times, 0.95):.1f}"


def _folder(*parts: object) -> Path:
    return KEPT / "-".join(re.findall(r"\w+", str(parts)))


def _interval(share: Any, low: float, high: float) -> str:
    return f"{share:.1%} ({100 * low:.1f} to {100 * high:.1f})"
