"""The policy that a run starts from."""

from typing import Any, NamedTuple

from meeplezoo.agents.loading import load_agent
from meeplezoo.agents.networks.network import Network, Weights
from meeplezoo.agents.networks.policy import PolicyStrategy
from meeplezoo.agents.search.network import NetworkSearch
from meeplezoo.envs.core.game import Game
from meeplezoo.envs.core.strategy import strategy_of
from meeplezoo.envs.kit.errors import quoted
from meeplezoo.training.runs.settings import TrainConfig


class Start(NamedTuple):
    weights: Weights
    settings: dict[str, Any]  # those that give a network of the same shape


def load_start(game: Game, config: TrainConfig) -> Start:
    spec = config.start_from or ""
    options = {} if isinstance(config.encoder, str) else {"encoder": config.encoder}
    try:
        strategy = strategy_of(load_agent(spec, game, 0, **options))
    except ValueError as error:
        raise ValueError(f"start_from: {error}") from None
    if not isinstance(strategy, PolicyStrategy | NetworkSearch) or not isinstance(
        strategy.policy, Network
    ):
        raise ValueError(
            f"start_from must be a policy's .npz file or a shipped policy, not {quoted(spec)}"
        )
    weights = strategy.policy.weights
    settings = {"encoder": strategy.encoder, "hidden": _widths(weights, "trunk", axis=0)}
    if row_hidden := _widths(weights, "rows.0.layers", axis=1):
        settings["row_hidden"] = row_hidden
    return Start(weights, settings)


def _widths(weights: Weights, name: str, axis: int) -> list[int]:
    names = (f"{name}.{layer}.weight" for layer in range(len(weights)))
    return [weights[layer].shape[axis] for layer in names if layer in weights]
