"""Environments by name. Keywords that a factory does not know are the game's options."""

from collections.abc import Iterable
from typing import Any

from meeplezoo.agents.loading import AgentSpec, load_agent
from meeplezoo.envs.adapters.aec import AecEnv
from meeplezoo.envs.adapters.one_seat import GymEnv
from meeplezoo.envs.adapters.self_play import BatchEnv
from meeplezoo.envs.core.encoders import Encoder
from meeplezoo.envs.core.game import Game, load_for
from meeplezoo.envs.core.state import State


def aec_env(
    game: str | Game,
    *,
    encoder: str | Encoder = "flat",
    reward: str = "outcome",
    on_illegal: str = "raise",
    render_mode: str | None = None,
    **options: Any,
) -> AecEnv:
    """A PettingZoo environment in which you play every seat."""
    return AecEnv(
        load_for(aec_env, game, options),
        encoder=encoder,
        reward=reward,
        on_illegal=on_illegal,
        render_mode=render_mode,
    )


def gym_env(
    game: str | Game,
    *,
    opponent: AgentSpec = "random",
    seat: int | None = None,
    encoder: str | Encoder = "flat",
    reward: str = "outcome",
    on_illegal: str = "forfeit",
    render_mode: str | None = None,
    **options: Any,
) -> GymEnv:
    """A Gymnasium environment in which you play one seat; None draws it at each reset."""
    game = load_for(gym_env, game, options)
    return GymEnv(
        game,
        load_agent(opponent, game, seed=0),  # each reset seeds it anew
        seat=seat,
        encoder=encoder,
        reward=reward,
        on_illegal=on_illegal,
        render_mode=render_mode,
    )


gym_env.metadata = GymEnv.metadata  # type: ignore[attr-defined]  # `gymnasium.make` looks here


def batch_env(
    game: str | Game,
    num_envs: int,
    *,
    seed: int | None = None,
    threads: int = 1,
    encoder: str | Encoder = "flat",
    reward: str = "outcome",
    copy: bool = True,
    start_states: Iterable[State] | None = None,
    **options: Any,
) -> BatchEnv:
    """Many games at once, in which you play every seat.

    With `copy=False` each step overwrites the arrays of the one before. With `start_states`,
    each game begins from one of those, drawn evenly, with new dice.
    """
    return BatchEnv(
        load_for(batch_env, game, options),
        num_envs,
        seed=seed,
        threads=threads,
        encoder=encoder,
        reward=reward,
        copy=copy,
        start_states=start_states,
    )
