"""Says whether B is stronger than A, and plays only as many games as that takes."""

import dataclasses
import math
import numbers
import os
from dataclasses import dataclass
from typing import Any, Final

import numpy as np

from meeplezoo.agents.loading import AgentSpec, name_of
from meeplezoo.agents.luck import Judge, judge_for
from meeplezoo.envs.core.game import Game, load_for
from meeplezoo.envs.kit.errors import check_whole, counted, quoted
from meeplezoo.envs.kit.layout import Array
from meeplezoo.envs.rendering.names import printable
from meeplezoo.training.reporting.display import progress_meter
from meeplezoo.training.reporting.shares import Interval, payoff_text
from meeplezoo.training.tournaments.hosting import Host
from meeplezoo.training.tournaments.results.adjusted import less_luck, luck_of_batch
from meeplezoo.training.tournaments.results.archive import Archive
from meeplezoo.training.tournaments.results.result import TournamentResult
from meeplezoo.training.tournaments.set_up import MOST_GAMES, Setup
from meeplezoo.training.tournaments.verdicts import Verdict, confidence_sequence, verdict_of
from meeplezoo.training.tournaments.workers.playing import Workers

_FIRST_BATCH: Final = 16  # or one rotation, if an entrant gains nothing from batches


@dataclass(frozen=True)
class Comparison:
    """What `compare` found. Printing it gives one sentence.

    Attributes:
        verdict: "stronger", "weaker", "equal" or "undecided", of B against A.
        share: B's share of the wins, with the luck taken out. A game that is drawn or cut off gives
            it an even share. In a game with stakes it is None.
        payoff: In a game with stakes, B's mean payoff with the luck taken out, and else None.
        low: The lower end of the 95% interval of the one or the other.
        high: Its upper end. The interval holds although the games stopped when it said so.
        plain: The share or the payoff with the luck left in.
        games: How many games the verdict rests on.
        judge: The name of the agent whose values measured the luck, or None if it was left in.
        tournament: The `TournamentResult` of those games, with their replays and forfeits.
    """

    verdict: Verdict
    share: float | None
    payoff: float | None
    low: float
    high: float
    plain: float
    games: int
    judge: str | None
    tournament: TournamentResult = dataclasses.field(repr=False, compare=False)
    _sentence: str = dataclasses.field(repr=False)

    def __str__(self) -> str:
        return self._sentence


def compare(
    game: str | Game,
    b: AgentSpec,
    a: AgentSpec,
    *,
    margin: float = 0.02,
    seed: int = 0,
    luck: bool | AgentSpec = True,
    games: int = 20_000,
    width: float | None = None,
    out: str | os.PathLike[str] | None = None,
    on_illegal: str = "forfeit",
    move_timeout: float | None = None,
    workers: int | None = None,
    backend: str = "local",
    batch_size: int | None = None,
    progress: bool | None = None,
    **options: Any,
) -> Comparison:
    """Play B against A until it is known which is stronger, or that they are equal.

    B holds each seat in turn, and A all the others. Each kind of wrong verdict has a chance of 5%
    at most. The arguments that are not described here are those of `tournament`.

    Args:
        game: A game's name, or a `Game`.
        b: The agent in question, or a name that `load_agent` takes.
        a: The agent that it is measured against.
        margin: They are equal if B's share of wins is within this of an even share. In a game with
            stakes, it is in the units of the payoff.
        seed: Decides the dice and the agents' choices.
        luck: Take the luck out by the values of the game's expert, if it has one. Or name an agent
            that has values. False leaves the luck in.
        games: The most that are played, in whole batches. The verdict is then "undecided".
        width: Go on after a verdict, until the interval is no wider than this.
        out: A folder that keeps the games. The same call goes on from it, also with another
            `margin`, `luck`, `games` or `width`.
        on_illegal: "forfeit" or "raise".
        move_timeout: The seconds that a move may take.
        workers: How many processes play at once. The result does not depend on it.
        backend: "local", or "ray" for a Ray cluster.
        batch_size: The fewest games between two looks at the result.
        progress: Whether to show the interval as it narrows. By default it appears after a while.
        **options: The game's options.

    Example:
        >>> import meeplezoo as mz
        >>> mz.compare("hununga", "heuristic", "random").verdict
        'stronger'
    """
    game = load_for(compare, game, options)
    margin = _check_size("margin", margin)
    if margin >= 0.5 and not game.has_stakes:
        raise ValueError(
            f"margin is a share of the wins, such as 0.02 for 2 points, not {margin:g}"
        )
    width = math.inf if width is None else _check_size("width", width)
    games = check_whole("games", games, 1, MOST_GAMES)
    players, judge = Workers(workers, backend), judge_for(luck, game)
    host = Host(game, {"B": b, "A": a}, seed, out, on_illegal, move_timeout, players, progress)
    if len(entered := host.job.entrants) != 2:
        raise ValueError("compare takes one agent on each side, but a path with * names several")
    first = 1 if any(one.is_slow and not one.is_text for one in entered) else _FIRST_BATCH
    setup = host.set_up(entered[0].name, MOST_GAMES, batch_size, first, is_comparison=True)
    setup, evidence = _in_whole_batches(setup, games), _Evidence(game, margin)
    with host.opened(setup):
        missing = [number for number in setup.batches if number not in host.archive]
        with (
            host.playing(setup, missing) as arrivals,
            progress_meter(setup.games, "games", host.quiet_seconds, may_stop=True) as report,
        ):
            for number in setup.batches:  # in their order, whichever is finished first
                while number not in host.archive:
                    next(arrivals)
                evidence.add(*_results_of(setup, host.archive, judge, number))
                report(evidence.games, f"B wins {evidence.figures()}")
                if evidence.verdict != "undecided" and evidence.high - evidence.low <= width:
                    break
        setup = setup.with_games(evidence.games)
        reused = sum(setup.size_of(number) for number in set(setup.batches) - set(missing))
        played = TournamentResult(setup, host.archive, entered[1].name, None, reused)
        facts: dict[str, Any] = evidence.as_json() | {"judge": judge and judge.name}
        sentence = _sentence(name_of(b), name_of(a), evidence, judge is not None, played)
        host.write(played, facts | {"margin": margin}, sentence)
    return Comparison(**facts, tournament=played, _sentence=printable(sentence))


class _Evidence:
    """B's results so far, in the units that the user is shown."""

    def __init__(self, game: Game, margin: float) -> None:
        self.game, self.margin, self.games = game, margin, 0
        self._results = self._luck = np.zeros(0)
        self.even = 0.0 if game.has_stakes else 1 / game.players
        self._unit = game.stake - self.even

    def add(self, results: Array, luck: Array) -> None:
        """For each rotation, in units of the stake."""
        self._results, self._luck = np.append(self._results, results), np.append(self._luck, luck)
        self.games = len(self._results) * self.game.players
        lead = np.multiply(confidence_sequence(less_luck(self._results, self._luck)), self._unit)
        self.verdict = verdict_of(Interval(*lead), self.margin)
        bounds = self.game.payoff_bounds if self.game.has_stakes else (0, 1)
        figures = np.append(lead, self._results.mean() * self._unit) + self.even
        # Rounded, since the last digits differ between processors.
        self.value, self.low, self.high, self.plain = figures.clip(*bounds).round(6).tolist()

    def text(self, value: float) -> str:
        return payoff_text(value, self.game.stake) if self.game.has_stakes else f"{value:.1%}"

    def figures(self) -> str:
        return "{} ({} to {})".format(*map(self.text, (self.value, self.low, self.high)))

    def as_json(self) -> dict[str, Any]:
        kind = "payoff" if self.game.has_stakes else "share"
        named = {name: getattr(self, name) for name in ("low", "high", "plain", "games")}
        return {"verdict": self.verdict, "share": None, "payoff": None, kind: self.value} | named


def _results_of(
    setup: Setup, archive: Archive, judge: Judge | None, number: int
) -> tuple[Array, Array]:
    """B's return and its luck in each rotation of a batch."""
    game, returns = setup.game, archive.get(number, setup.size_of(number)).columns["returns"]
    luck = luck_of_batch(setup, archive, judge, number) if judge else np.zeros_like(returns)
    is_bs = setup.schedule.seating[setup.games_of(number)] == 0
    by_rotation = np.array([returns[is_bs], luck[is_bs]]).reshape(2, -1, game.players)
    results, lucks = by_rotation.mean(axis=2) / game.stake
    return results, lucks


def _sentence(
    b: str, a: str, evidence: _Evidence, is_adjusted: bool, played: TournamentResult
) -> str:
    game, games = evidence.game, f"{evidence.games:,} games"
    margin = f"{evidence.margin:g}" if game.has_stakes else f"{100 * evidence.margin:g} points"
    claim = {
        "stronger": f"{b} is stronger than {a}: it",
        "weaker": f"{b} is weaker than {a}: it",
        "equal": f"{b} and {a} are equal to within {margin}: the first",
        "undecided": f"It is undecided whether {b} is stronger than {a}: the first",
    }[evidence.verdict]
    parts = [
        f"{claim} wins {evidence.figures()} {'a game in' if game.has_stakes else 'of'} {games}"
    ]
    if is_adjusted:
        parts[0] += f" with the luck taken out, and {evidence.text(evidence.plain)} with it left in"
    if game.players > 2 and not game.has_stakes:
        parts.append(f"where {evidence.text(evidence.even)} is even")
    for name, row in zip(
        (b, a), sorted(played.ratings, key=lambda row: row["name"])[::-1], strict=True
    ):
        parts += [f"and {name} forfeited {row['forfeits']:,}"] * bool(row["forfeits"])
    if truncated := played.balance["truncated"]:
        parts.append(f"with {counted(truncated, 'game')} cut off and counted as even")
    return ", ".join(parts) + "."


def _in_whole_batches(setup: Setup, games: int) -> Setup:
    """So that a higher limit later adds batches, and changes none."""
    if games < (first := setup.size_of(0)):
        raise ValueError(f"games must be at least {first}, which is the first batch, not {games}")
    return setup.with_games(setup.games_of(setup.batch_of(games - (games == setup.games))).start)


def _check_size(name: str, value: Any) -> float:
    if (
        isinstance(value, bool)
        or not isinstance(value, numbers.Real)
        or not 0 <= float(value) < math.inf
    ):
        raise ValueError(f"{name} must be a number, 0 or more, not {quoted(value)}")
    return float(value)
