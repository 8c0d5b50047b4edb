"""What an agent thinks of one decision, in the terms that a person is shown."""

from typing import Any, Final

import numpy as np

from meeplezoo.agents.search.mcts import load_search
from meeplezoo.agents.shipped import load_expert
from meeplezoo.envs.core.built_in_agent import Analysis, BuiltInAgent
from meeplezoo.envs.core.game import Game
from meeplezoo.envs.core.view import View
from meeplezoo.envs.kit.layout import Array

MOST_LISTED: Final = 4
LONGEST_MOVE: Final = 40  # in actions; a game may let a seat dither for ever


def strongest(game: Game, seed: int) -> tuple[str, BuiltInAgent]:
    """The expert, or `mcts` where that cannot play, with its name."""
    try:
        return "expert", load_expert(game, seed)
    except ValueError:
        return "mcts", load_search(game, seed)


def chances(returns: Array, game: Game) -> Array:
    """Each seat's chance of winning, from the expected returns. With stakes, those returns.

    An agent's values need not agree with each other, so they are made to: the hundredths that are
    given sum to 1, or with stakes to 0.
    """
    if game.has_stakes:
        hundredths = 100 * (returns - returns.mean())
    else:
        shares = (returns * (game.players - 1) + 1).clip(1e-9, game.players)
        hundredths = 100 * shares / shares.sum()
    whole = np.floor(hundredths)
    whole[np.argsort(whole - hundredths, kind="stable")[: round((hundredths - whole).sum())]] += 1
    rounded: Array = whole / 100
    return rounded


def stake_of(game: Game) -> float | None:
    """It tells a page that the chances are payoffs."""
    return game.stake if game.has_stakes else None


def preferred(analysis: Analysis) -> list[int]:
    """The actions that the agent considers, with the one that it prefers most first."""
    ranked = np.argsort(-analysis.probabilities, kind="stable")
    actions: list[int] = ranked[analysis.probabilities[ranked] > 0].tolist()
    return actions


def advise(view: View, agent: BuiltInAgent, seed: int) -> dict[str, Any]:
    """Each seat's chance, the best actions with the mover's chance after each, and the `line`."""
    agent.reset(seed)
    analysis, game = agent.analyze(view), view.game
    assert analysis.values is not None
    shares, (best, *others) = chances(analysis.values, game), preferred(analysis)
    gaps = {best: 0.0}
    if (values := analysis.action_values) is not None:
        # A search tries a poor action only a few times, so a higher value for one is noise.
        lower = [action for action in others if values[action] <= values[best]]
        for action in sorted(lower, key=lambda action: -values[action])[: MOST_LISTED - 1]:
            gaps[action] = float(values[action] - values[best])
    scale, least = (1, game.payoff_bounds[0]) if game.has_stakes else (1 - 1 / game.players, 0)
    own = float(shares[view.seat])
    return {
        "stake": stake_of(game),
        "chances": shares.tolist(),
        "best": [
            {"name": view.action_name(action), "chance": round(max(own + scale * gap, least), 2)}
            for action, gap in gaps.items()
        ],
        "line": _whole_move(view, best, agent, seed),
    }


def _whole_move(view: View, first: int, agent: BuiltInAgent, seed: int) -> list[tuple[int, str]]:
    """The action, and those that the agent would follow it with before a roll or another seat."""
    state, game = view.sample_state(seed, manual_chance=True), view.game
    ends = [encoding.move_ends for encoding in game.definition.encodings.values()]
    line, action = [], first
    while True:
        line.append((action, state.action_name(action)))
        state.play(action)
        goes_on = state.player == view.seat and len(line) < LONGEST_MOVE
        if not goes_on or any(move_ends(state.position, game.config) for move_ends in ends):
            return line
        agent.reset(seed)  # so that the advice at the next step is the rest of this
        action = preferred(agent.analyze(state.view()))[0]
