"""The agent that plays the network in a policy's file, alone or with a search."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from meeplezoo.agents.afterstates.agent import AfterstateAgent
from meeplezoo.agents.networks.policy import Policy, policy_agent
from meeplezoo.agents.networks.policy_file import load_network
from meeplezoo.agents.networks.values import ValueNetwork
from meeplezoo.agents.search.afterstates import AfterstateSearch
from meeplezoo.agents.search.network import SearchAgent
from meeplezoo.agents.search.workspace import MOST_SIMULATIONS
from meeplezoo.envs.core.built_in_agent import BuiltInAgent
from meeplezoo.envs.core.game import Game
from meeplezoo.envs.core.view import Encoder
from meeplezoo.envs.kit.errors import check_whole, quoted
from meeplezoo.envs.kit.options import check_flag


def load_policy(
    path: Path,
    game: Game,
    seed: int | None,
    greedy: bool = False,
    encoder: str | Encoder | None = None,
    simulations: int = 0,
    *,
    network: Callable[..., Any] | None = None,
    what: str | None = None,
) -> BuiltInAgent:
    what = what or f"the policy {quoted(str(path))}"
    stored, encoder = load_network(path, game, encoder, network, what)
    check_flag("greedy", greedy)  # a search and a look-ahead always play their best move
    simulations = check_whole("simulations", simulations, 0, MOST_SIMULATIONS)
    if isinstance(stored, ValueNetwork):
        stored.check_players(what, game.players)
    elif simulations:
        stored.check_values(what, game.players)
    return agent_for(stored, encoder, seed, simulations, greedy=greedy)


def agent_for(
    policy: Policy | ValueNetwork,
    encoder: str | Encoder,
    seed: int | None,
    simulations: int = 0,
    *,
    greedy: bool = False,
    noise: float = 0.0,
) -> BuiltInAgent:
    """The agent that plays either kind of network."""
    if not isinstance(policy, ValueNetwork):
        if simulations or noise:
            return SearchAgent(policy, encoder, simulations, seed, noise)
        return policy_agent(policy, encoder, greedy=greedy, seed=seed)
    if not isinstance(encoder, str):
        raise ValueError("a look-ahead runs in compiled code, so it takes no encoder of your own")
    if noise:
        raise ValueError("an agent that looks ahead takes no noise: give it to games.look_ahead")
    if simulations:
        return AfterstateSearch(policy, encoder, simulations, seed)
    return AfterstateAgent(policy, encoder, seed)
