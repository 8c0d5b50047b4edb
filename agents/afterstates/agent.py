"""The agent that plays the move whose end has the best value."""

import math
from typing import Any, Final, NamedTuple

import numpy as np

from meeplezoo.agents.afterstates.lookahead import (
    ACTION,
    CHILD,
    FOLLOWED,
    FORCED,
    SIBLINGS,
    Tree,
    globals_for,
    look_ahead,
    new_tree,
)
from meeplezoo.agents.networks.policy import by_seat
from meeplezoo.agents.networks.values import ValueNetwork
from meeplezoo.envs.compiler.cloning import IN_A_CLONE
from meeplezoo.envs.compiler.drivers import CompiledRules, option_set
from meeplezoo.envs.compiler.slot import OUTCOME
from meeplezoo.envs.compiler.thread_pool import run_split, signal_start
from meeplezoo.envs.core.built_in_agent import Analysis, BuiltInAgent, Decisions
from meeplezoo.envs.core.stamp import Identity
from meeplezoo.envs.kit.intrinsics import wide
from meeplezoo.envs.kit.layout import Array
from meeplezoo.envs.kit.lean import compiled
from meeplezoo.envs.kit.randomness import below

rules: CompiledRules = IN_A_CLONE

_DRAWS: Final = 1 << 30


class Plans(NamedTuple):
    """A row for each decision. Values are outcomes and final leads, from the mover on."""

    actions: Array
    values: Array  # of the move that begins with that action
    best: Array  # those of the best move
    forced: Array  # how many actions then finish the move, or below zero if it has more choices
    is_pruned: Array
    outcomes: Array  # the mover's after each action, unless it has no columns


@compiled
def draw_edge(ratings: Array, noise: float, stream: Array) -> int:
    """From the softmax of the ratings over `noise`, as the greatest with Gumbel noise added."""
    found, top = 0, -math.inf
    for edge in range(len(ratings)):
        rating = ratings[edge] - noise * math.log(-math.log((below(stream, _DRAWS) + 0.5) / _DRAWS))
        if rating > top:
            found, top = edge, rating
    return found


@compiled
def note_plan(tree: Tree, best: int, noise: float, stream: Array, plans: Plans, row: int) -> None:
    count = tree.edges[0, SIBLINGS]
    chosen = draw_edge(tree.ratings[:count], noise, stream) if noise else best
    plans.actions[row] = tree.edges[chosen, ACTION]
    plans.forced[row] = tree.nodes[tree.edges[chosen, CHILD], FORCED]
    for kind in range(2):
        for place in range(plans.best.shape[2]):
            plans.values[row, kind, place] = tree.means[chosen, kind, place]
            plans.best[row, kind, place] = tree.means[best, kind, place]
    for edge in range(count if plans.outcomes.shape[1] else 0):
        if tree.ratings[edge] > -math.inf:
            plans.outcomes[row, tree.edges[edge, ACTION]] = tree.means[edge, OUTCOME, 0]


def plan_moves(
    first: int,
    stop: int,
    start_flag: Array,
    raw_slots: Array,
    raw_configs: Array,
    streams: Array,
    noise: float,
    followed: int,
    plans: Plans,
    tree: Tree,
) -> None:
    signal_start(start_flag)
    slots, configs = raw_slots.view(rules.SLOT), raw_configs.view(rules.CONFIG)
    for row in range(first, stop):
        config = configs[option_set(slots[row, 0], configs)]
        best, plans.is_pruned[row] = look_ahead(slots[row], config, streams[row], followed, tree)
        note_plan(tree, wide(best), noise, streams[row], plans, row)


class AfterstateAgent(BuiltInAgent):
    def __init__(self, policy: ValueNetwork, encoder: str, seed: int | None) -> None:
        super().__init__(seed)
        self.policy, self.encoder = policy, encoder

    def identity(self) -> Identity:
        return Identity([self.policy, self.encoder])

    def choose(self, decisions: Decisions) -> Array:
        return self.plan(decisions).actions

    def values(self, decisions: Decisions) -> Array:
        """From one move alone, as in training, since luck needs them for every possible roll."""
        return by_seat(self.plan(decisions, followed=0).best[:, OUTCOME], decisions)

    def analyze_decisions(self, decisions: Decisions) -> Analysis:
        plans, game = self.plan(decisions, rates_each=True), decisions.game
        return Analysis(
            probabilities=(np.arange(game.num_actions) == plans.actions[:, np.newaxis]) * 1.0,
            values=by_seat(plans.best[:, OUTCOME], decisions),
            action_values=(plans.outcomes * game.stake).clip(*game.payoff_bounds),
        )

    def plan(
        self,
        decisions: Decisions,
        *,
        noise: float = 0.0,
        followed: int = FOLLOWED,
        threads: int = 1,
        rates_each: bool = False,
    ) -> Plans:
        game, count = decisions.game, len(decisions.masks)
        self.policy.check_players("the policy", game.players)
        plans = Plans(
            actions=np.empty(count, np.int64),
            values=np.empty((count, 2, game.players)),
            best=np.empty((count, 2, game.players)),
            forced=np.empty(count, np.int64),
            is_pruned=np.empty(count, np.bool_),
            outcomes=np.full((count, game.num_actions * rates_each), np.nan),
        )
        shared = (
            decisions.slots(),
            decisions.raw_configs,
            self._streams(count),
            float(noise),
            followed,
            plans,
        )

        def plan_share(*share: Any) -> None:
            arguments = (*share, *shared, new_tree(game, self.policy))
            game.engine.call(plan_moves, *arguments, **globals_for(game, self.encoder))

        run_split(plan_share, range(count), threads)
        return plans
