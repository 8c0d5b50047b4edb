"""Measures a policy against fixed opponents while it trains."""

import csv
import io
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Final, TypedDict

import numpy as np

from meeplezoo.agents.heuristics.agent import has_heuristic
from meeplezoo.agents.loading import AgentSpec, load_agent, name_of
from meeplezoo.envs.core.batch import GameBatch
from meeplezoo.envs.core.files import atomic_write
from meeplezoo.envs.core.game import Game
from meeplezoo.envs.core.players import Agent, for_other_seats, play_rows, reset_agent
from meeplezoo.envs.core.randomness import derive_seed, new_streams
from meeplezoo.training import charts
from meeplezoo.training.display import as_cell
from meeplezoo.training.ratings import shares_of_win, wilson
from meeplezoo.training.settings import PAST, SELF, TrainConfig

_GAMES_AT_ONCE: Final = 500


class Point(TypedDict):
    """A row of curve.csv. The interval is 95%."""

    steps: int
    seconds: float
    opponent: str
    players: int
    games: int
    win_share: float
    low: float
    high: float


class Evaluator:
    """The policy holds one seat, each in turn, and the opponent all the others."""

    def __init__(self, games: Sequence[Game], config: TrainConfig) -> None:
        specs = (
            (config.evaluate_against or _defaults(games[0], config)) if config.evaluations else ()
        )
        self._count, self._seed = config.evaluation_games, derive_seed(config.seed, 2)
        self._matches = [
            (name_of(spec), game, for_other_seats(load_agent(spec, game, 0), game))
            for spec in specs
            for game in dict.fromkeys(games)
        ]

    def measure(self, agent: Agent, steps: int, seconds: float) -> Iterator[Point]:
        for name, game, opponent in self._matches:
            at_once = _GAMES_AT_ONCE if hasattr(opponent, "act_batch") else 1
            wins = sum(
                self._wins(game, agent, opponent, range(first, min(first + at_once, self._count)))
                for first in range(0, self._count, at_once)
            )
            share, low, high = wilson(wins / self._count, self._count)
            yield Point(
                steps=steps,
                seconds=round(seconds, 1),
                opponent=name,
                players=game.players,
                games=self._count,
                win_share=round(share, 4),
                low=round(low, 4),
                high=round(high, 4),
            )

    def _wins(self, game: Game, agent: Agent, opponent: Agent, numbers: range) -> float:
        seed = derive_seed(self._seed, numbers.start)
        batch = GameBatch._starting(game, new_streams(seed, len(numbers)))
        seats = np.array(numbers) % game.players
        for side, player in enumerate((opponent, agent)):
            reset_agent(player, derive_seed(seed, side))
        while not batch.is_over.all():
            for side, player in enumerate((opponent, agent)):
                players = batch.player
                if len(rows := np.flatnonzero((players >= 0) & ((players == seats) == side))):
                    play_rows(player, batch, rows)
        return float(shares_of_win(batch.returns, batch.truncated)[batch._all_rows(), seats].sum())


def _defaults(game: Game, config: TrainConfig) -> Sequence[AgentSpec]:
    if len(config.opponent) == 1 and config.opponent[0] not in (SELF, PAST):
        return config.opponent
    return ("heuristic", "random") if has_heuristic(game) else ("random",)


def write_curve(folder: Path, title: str, curve: Sequence[Point]) -> None:
    table = io.StringIO()
    writer = csv.DictWriter(table, list(Point.__annotations__))
    writer.writeheader()
    writer.writerows({**point, "opponent": as_cell(point["opponent"])} for point in curve)
    several = len({point["players"] for point in curve}) > 1
    lines: dict[str, list[tuple[float, ...]]] = {}
    for point in curve:
        label = point["opponent"] + several * f", {point['players']} players"
        lines.setdefault(label, []).append(
            (point["steps"], point["win_share"], point["low"], point["high"])
        )
    picture = charts.curves(title, "steps", lines)
    for name, text in (("curve.csv", table.getvalue()), ("curve.svg", picture)):
        with atomic_write(folder / name) as file:
            file.write(text.encode())
