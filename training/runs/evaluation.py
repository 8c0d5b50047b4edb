"""Measures a policy against fixed opponents: while it trains, and as a best response at the end."""

import functools
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Final

import numpy as np

from meeplezoo.agents.heuristic import has_heuristic
from meeplezoo.agents.loading import AgentSpec, load_agent, name_of
from meeplezoo.envs.adapters.agent_copies import for_seats
from meeplezoo.envs.adapters.opponents import let_opponents_reply_in_batch, play_rows
from meeplezoo.envs.core.agent import Agent, reset_agent
from meeplezoo.envs.core.game import Game, shapes_of
from meeplezoo.envs.core.inner_batch import InnerBatch
from meeplezoo.envs.core.option_sets import OptionSets
from meeplezoo.envs.core.stamp import stamp
from meeplezoo.envs.kit.errors import counted, quoted
from meeplezoo.envs.kit.layout import Array
from meeplezoo.envs.kit.randomness import derive_seed, new_streams
from meeplezoo.envs.rendering.names import printable
from meeplezoo.envs.storage.files import write_json
from meeplezoo.training.reporting.shares import mean_payoff, payoff_text, shares_of_win, wilson
from meeplezoo.training.runs.checkpoints import Checkpoint
from meeplezoo.training.runs.curve import Point, label_of, result_of
from meeplezoo.training.runs.league import ONE_GAME_ADVICE, is_made_for_one_game, sets_of
from meeplezoo.training.runs.settings import PAST, SELF, TrainConfig, fixed_opponent

_GAMES_AT_ONCE: Final = 500
_MOST_SETS_APART: Final = 32

EXPLOITABILITY_FORMAT: Final = 1


@dataclass(frozen=True, eq=False)
class _Table:
    """The set-up behind a row of the curve: one game, or many option sets that are pooled."""

    game: Game
    sets: OptionSets | None
    options: str | None
    held_out: bool | None


class Evaluator:
    """The policy holds one seat, each in turn, and the opponent all the others."""

    def __init__(
        self,
        games: Sequence[Game],
        config: TrainConfig,
        specs: Sequence[AgentSpec],
        count: int,
        plays_itself: bool = False,
        held_out: Sequence[Game] = (),
    ) -> None:
        self._count, self._plays_itself = count, plays_itself
        tables = _tables(games, config, False if held_out else None) + _tables(
            held_out, config, True
        )
        self._matches = [
            (name_of(spec), table, _opponent(spec, table)) for spec in specs for table in tables
        ]

    def measure(self, agent: Agent, steps: int, seconds: float, seed: int) -> Iterator[Point]:
        """`seed` decides the dice and the agents' choices."""
        stalled = functools.cache(lambda table: int(self._play(table, agent, agent, seed)[2].sum()))
        for name, table, opponent in self._matches:
            wins, payoffs, truncated = self._play(table, agent, opponent, seed)
            share, low, high = wilson(float(wins.mean()), self._count)
            point = Point(
                steps=steps,
                seconds=round(seconds, 1),
                opponent=name,
                players=table.game.players,
                games=self._count,
                win_share=round(share, 4),
                low=round(low, 4),
                high=round(high, 4),
                truncated=int(truncated.sum()),
            )
            if table.game.has_stakes:
                mean = mean_payoff(payoffs, table.game.stake)
                point["payoff"], point["payoff_low"], point["payoff_high"] = mean
            if self._plays_itself and "max_turns" in table.game.options:
                point["truncated_against_itself"] = stalled(table)
            if table.options is not None:
                point["options"] = table.options
            if table.held_out is not None:
                point["held_out"] = table.held_out
            yield point

    def _play(self, table: _Table, agent: Agent, opponent: Agent, seed: int) -> Array:
        """For each game: the agent's share of the win, its payoff, and whether it was cut off."""
        at_once, numbers = (
            _GAMES_AT_ONCE if hasattr(opponent, "act_batch") else 1,
            range(self._count),
        )
        some = (numbers[first : first + at_once] for first in numbers[::at_once])
        return np.hstack([_results(table, agent, opponent, one, seed) for one in some])


def curve_evaluator(
    games: Sequence[Game], held_out: Sequence[Game], config: TrainConfig
) -> Evaluator:
    specs = config.evaluate_against or _default_opponents(games, config)
    # Other opponents finish a game, so a policy that has learned to stall shows it only to itself.
    plays_itself = SELF in config.opponent or PAST in config.opponent
    specs = specs if config.evaluations else ()
    return Evaluator(games, config, specs, config.evaluation_games, plays_itself, held_out)


def _default_opponents(games: Sequence[Game], config: TrainConfig) -> Sequence[AgentSpec]:
    if (opponent := fixed_opponent(config)) is not None:
        return (opponent,)
    return ("heuristic", "random") if all(map(has_heuristic, games)) else ("random",)


def _tables(games: Sequence[Game], config: TrainConfig, held_out: bool | None) -> list[_Table]:
    """A few option sets have a table each. More are pooled, at each number of players."""
    if len(config.evaluation_option_sets if held_out else config.option_sets) > _MOST_SETS_APART:
        pools: dict[object, list[Game]] = {}
        for game in games:
            pools.setdefault(tuple(shapes_of(game).values()), []).append(game)
        return [
            _Table(pool[0], sets_of(pool), counted(len(set(pool)), "set"), held_out)
            for pool in pools.values()
        ]
    sets = [*config.option_sets, *config.evaluation_option_sets]
    varied = sorted({name for options in sets for name in options} - {"players"})

    def described(options: dict[str, object]) -> str | None:
        return " ".join(f"{name}={json.dumps(options[name])}" for name in varied) if sets else None

    return [_Table(game, None, described(game.options), held_out) for game in dict.fromkeys(games)]


def _opponent(spec: AgentSpec, table: _Table) -> Agent:
    if table.sets and is_made_for_one_game(spec):
        raise ValueError(
            f"more than {_MOST_SETS_APART} option sets are evaluated together, which "
            f"{quoted(spec)} cannot do: {ONE_GAME_ADVICE}"
        )
    return for_seats(load_agent(spec, table.game, 0), table.game.players - 1)


def _results(table: _Table, agent: Agent, opponent: Agent, numbers: range, seed: int) -> Array:
    seed, game = derive_seed(seed, numbers.start), table.game
    batch = InnerBatch.starting(game, new_streams(seed, len(numbers)), sets=table.sets)
    seats = np.array(numbers) % game.players
    for side, player in enumerate((opponent, agent)):
        reset_agent(player, derive_seed(seed, side))

    def move(rows: Array) -> None:
        for side, player in enumerate((opponent, agent)):
            players = batch.player[rows]
            if len(theirs := rows[(players >= 0) & ((players == seats[rows]) == side)]):
                play_rows(player, batch, theirs)

    let_opponents_reply_in_batch(batch, batch.all_rows(), None, move)
    wins, own = shares_of_win(batch.returns, batch.truncated), (batch.all_rows(), seats)
    return np.array([wins[own], batch.returns[own], batch.truncated])


def final_evaluator(games: Sequence[Game], config: TrainConfig) -> Evaluator | None:
    """For a best response. It is made as the run starts, since the opponent's file may change."""
    opponent = fixed_opponent(config)
    if opponent is None or not config.exploitability_games:
        return None
    return Evaluator(games, config, [opponent], config.exploitability_games)


def measure_exploitability(
    folder: Path, game: Game, evaluator: Evaluator, seed: int, response: Agent, run: Checkpoint
) -> list[str]:
    """Write exploitability.json. Gives a sentence for each result.

    The dice are new, since the best of many evaluations was partly lucky with theirs.
    """
    seed = derive_seed(seed, 4, run.steps)
    points = list(evaluator.measure(response, run.steps, run.seconds, seed))
    result = stamp(game, EXPLOITABILITY_FORMAT) | {"results": points}
    write_json(folder / "exploitability.json", result)
    shown = functools.partial(payoff_text, stake=game.stake) if game.has_stakes else "{:.1%}".format
    result_in = "{} ({} to {}) " + ("a game in" if game.has_stakes else "of")
    return [
        f"After {run.steps:,} steps in {run.seconds:,.0f} seconds, the best response wins "
        f"{result_in.format(*map(shown, result_of(point)))} "
        f"{point['games']:,} fresh games against {printable(label_of(point, points))}."
        for point in points
    ]
