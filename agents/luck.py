"""Luck: how much more a roll brought each seat than it could expect, by some agent's values.

The rolls and draws between two decisions count as one. Luck has a mean of zero whatever the values
are, so a result less its luck has the same mean and, with good values, far less variance. The idea
is that of GNU Backgammon's variance reduction, and of the chance terms of AIVAT (Burch et al.,
"AIVAT: A New Variance Reduction Technique for Agent Evaluation in Imperfect Information Games",
AAAI 2018).
"""

import contextlib
from typing import Final, NamedTuple

import numpy as np

from meeplezoo.agents.loading import AgentSpec, load_agent, name_of
from meeplezoo.agents.shipped import JUDGED_BY_SELFPLAY, load_suite_network
from meeplezoo.envs.core.agent import Agent
from meeplezoo.envs.core.built_in_agent import BuiltInAgent, Decisions
from meeplezoo.envs.core.game import Game
from meeplezoo.envs.core.inner_batch import InnerBatch
from meeplezoo.envs.kit.errors import quoted
from meeplezoo.envs.kit.layout import CHANCE, Array
from meeplezoo.envs.kit.randomness import MANUAL, derive_seed, new_streams

EXPERTS_VALUES: Final = "expert:simulations=0"
MOST_OUTCOMES: Final = 36  # that are valued for one roll; two dice have so many
_BYTES_AT_ONCE: Final = 8 << 20  # of slots, or of observations


class NoValuesError(ValueError):
    pass


class Judge(NamedTuple):
    """The agent whose values measure luck."""

    name: str
    agent: BuiltInAgent


def judge_for(luck: bool | AgentSpec, game: Game) -> Judge | None:
    """For True it is the expert's network, if there is one. A game without chance needs none."""
    if isinstance(luck, bool | np.bool_):
        with contextlib.suppress(ValueError):
            return _default_judge(game) if luck else None
        return None
    return _checked_judge(name_of(luck), load_agent(luck, game, 0), game)


def _default_judge(game: Game) -> Judge | None:
    if game.id in JUDGED_BY_SELFPLAY:
        return _checked_judge("expert network", load_suite_network(game), game)
    return judge_for(EXPERTS_VALUES, game)


def _checked_judge(name: str, agent: Agent, game: Game) -> Judge | None:
    try:
        if not isinstance(agent, BuiltInAgent):
            raise NoValuesError
        values_of(agent, InnerBatch.starting(game, new_streams(0, 1)))
    except NoValuesError:
        raise ValueError(
            f"{quoted(name)} has no values for {game.players} players, by which to measure luck: "
            "name a search, or a policy that 'selfplay' or 'td' trained at this table"
        ) from None
    return Judge(name, agent) if game.num_outcomes else None


def values_of(agent: BuiltInAgent, games: InnerBatch) -> Array:
    """Each seat's expected return, in games that have ended or that wait for a decision."""
    values, rows = games.returns, np.flatnonzero(games.player >= 0)
    at_once = max(_BYTES_AT_ONCE // (16 * games.game.encoders["flat"].size), 1)
    for first in range(0, len(rows), at_once):
        some = rows[first : first + at_once]
        if (found := agent.values(Decisions(games, some))) is None:
            raise NoValuesError
        values[some] = found
    return values


def expected_values(agent: BuiltInAgent, games: InnerBatch, seed: int, most: int) -> Array:
    """The mean of `values_of` over the rolls that are due, in games whose dice are manual.

    It is exact where they have no more than `most` outcomes, and else a sample without bias.
    """
    generator, count = np.random.default_rng(seed), len(games)
    owners, may_branch = games.all_rows(), np.ones(count, np.bool_)
    chances: Array = np.ones(count)
    while (branches := (games.player == CHANCE) & may_branch[owners]).any():
        odds = np.column_stack([~branches, games.field("weights") * branches[:, np.newaxis]])
        parents, outcomes = odds.nonzero()  # with 0 for a game that stays as it is
        chances = chances[parents] * odds[parents, outcomes] / odds.sum(axis=1)[parents]
        owners = owners[parents]
        may_branch &= (sizes := np.bincount(owners)) < most
        chances = np.where(
            sizes[owners] > most, _thinned(owners, chances, most, generator), chances
        )
        kept = chances > 0
        games, owners, chances = games.take(parents[kept]), owners[kept], chances[kept]
        rolled = np.flatnonzero(outcomes[kept])
        games.play(rolled, outcomes[kept][rolled] - 1)
    if len(due := np.flatnonzero(games.player == CHANCE)):
        games = games.take(games.all_rows())
        games.set_dice(due, new_streams(derive_seed(seed, 1), len(due))[:, 0])
    # One of each set of equal positions is valued. It is drawn, since values may read the history.
    order = np.argsort(generator.exponential(size=len(games)) / chances)
    keys = games.keys() + owners.astype(np.uint64)
    _, firsts, groups = np.unique(keys[order], return_index=True, return_inverse=True)
    values, means = (
        values_of(agent, games.take(order[firsts])),
        np.zeros((count, games.game.players)),
    )
    np.add.at(means, owners[order], chances[order, np.newaxis] * values[groups])
    return means


def _thinned(owners: Array, chances: Array, count: int, generator: np.random.Generator) -> Array:
    """New chances with the same means, of which each owner has `count` at most that are not zero.

    This is systematic resampling: evenly spaced points fall on the chances laid end to end.
    """
    ends, offsets = chances.cumsum(), generator.random(owners[-1] + 1)[owners]
    hits: Array = np.floor(ends * count + offsets) - np.floor((ends - chances) * count + offsets)
    return hits / count


def luck_in(game: Game, agent: BuiltInAgent, dice: Array, moves: list[Array], seed: int) -> Array:
    """Each seat's luck over whole games, from each game's stream of dice and its moves."""
    agent.reset(seed)
    at_once = max(_BYTES_AT_ONCE // (MOST_OUTCOMES * game.slot_size), 1)
    parts = (slice(first, first + at_once) for first in range(0, len(dice), at_once))
    return np.vstack(
        [
            _luck_in(game, agent, dice[one], moves[one], derive_seed(seed, one.start))
            for one in parts
        ]
    )


def _luck_in(game: Game, agent: BuiltInAgent, dice: Array, moves: list[Array], seed: int) -> Array:
    """Each game is played on to its next roll, so that all their rolls are valued together."""
    games, lengths = InnerBatch.with_dice(game, dice), np.array(list(map(len, moves)))
    listed, made = np.concatenate(moves).astype(np.int64), lengths.cumsum() - lengths
    luck, rows = np.zeros((len(dice), game.players)), games.all_rows()
    unrolled = InnerBatch.holding(game, [game.shared_opening] * len(dice))
    while len(rows):
        if len(due := np.flatnonzero(unrolled.player == CHANCE)):
            seed = derive_seed(seed, 0)
            expected = expected_values(agent, unrolled.take(due), seed, MOST_OUTCOMES)
            luck[rows[due]] += values_of(agent, games.take(rows[due])) - expected
        rows = np.flatnonzero(~games.is_over)
        unrolled = games.take(rows)
        unrolled.set_dice(unrolled.all_rows(), np.full(len(rows), MANUAL, np.uint64))
        while len(going := np.flatnonzero(unrolled.player >= 0)):
            waiting = rows[going]
            unrolled.play(going, listed[made[waiting]])
            games.play(waiting, listed[made[waiting]])
            made[waiting] += 1
    return luck
