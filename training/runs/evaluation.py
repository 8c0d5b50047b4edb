"""Measures a policy against fixed opponents while it trains."""

from collections.abc import Iterator, Sequence
from typing import Final

import numpy as np

from meeplezoo.agents.heuristics.agent import has_heuristic
from meeplezoo.agents.loading import AgentSpec, load_agent, name_of
from meeplezoo.envs.adapters.agent_copies import for_seats
from meeplezoo.envs.adapters.opponents import let_opponents_reply_in_batch, play_rows
from meeplezoo.envs.core.agent import Agent, reset_agent
from meeplezoo.envs.core.game import Game, rules_of
from meeplezoo.envs.core.inner_batch import InnerBatch
from meeplezoo.envs.kit.layout import Array
from meeplezoo.envs.kit.randomness import derive_seed, new_streams
from meeplezoo.training.reporting.shares import shares_of_win, wilson
from meeplezoo.training.runs.curve import Point
from meeplezoo.training.runs.settings import PAST, SELF, TrainConfig

_GAMES_AT_ONCE: Final = 500


class Evaluator:
    """The policy holds one seat, each in turn, and the opponent all the others."""

    def __init__(self, games: Sequence[Game], config: TrainConfig) -> None:
        specs = (
            (config.evaluate_against or _defaults(games[0], config)) if config.evaluations else ()
        )
        self._count, self._seed = config.evaluation_games, derive_seed(config.seed, 2)
        self._matches = [
            (name_of(spec), game, for_seats(load_agent(spec, game, 0), game.players - 1))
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
        batch = InnerBatch.starting(rules_of(game), new_streams(seed, len(numbers)))
        seats = np.array(numbers) % game.players
        for side, player in enumerate((opponent, agent)):
            reset_agent(player, derive_seed(seed, side))

        def move(rows: Array) -> None:
            for side, player in enumerate((opponent, agent)):
                players = batch.player[rows]
                if len(theirs := rows[(players >= 0) & ((players == seats[rows]) == side)]):
                    play_rows(player, game, batch, theirs)

        let_opponents_reply_in_batch(batch, batch.all_rows(), None, move)
        return float(shares_of_win(batch.returns, batch.truncated)[batch.all_rows(), seats].sum())


def _defaults(game: Game, config: TrainConfig) -> Sequence[AgentSpec]:
    if len(config.opponent) == 1 and config.opponent[0] not in (SELF, PAST):
        return config.opponent
    return ("heuristic", "random") if has_heuristic(game) else ("random",)
