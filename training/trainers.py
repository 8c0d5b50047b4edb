"""`train`: it checks the request, and hands the run to a trainer."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from meeplezoo.envs.core.game import Game, load_game, observer_for
from meeplezoo.envs.core.memory import check_memory
from meeplezoo.envs.kit.errors import MissingExtraError
from meeplezoo.training.runs.configuring import configure, games_of, settings_in, stored_form
from meeplezoo.training.runs.run_folder import running_in, stored_run
from meeplezoo.training.runs.settings import PPO, SELFPLAY, TrainConfig, check_applies, rollout_size


def train(
    game: str | Game,
    *,
    out: str | os.PathLike[str],
    config: str | os.PathLike[str] | TrainConfig | None = None,
    resume: bool = False,
    callbacks: Sequence[Any] = (),
    progress: bool = True,
    **settings: Any,
) -> Path:
    """Train a policy by self-play, or against other agents. It needs the extra `train`.

    `algorithm="selfplay"` is the fast trainer, which learns from every seat. The default, "ppo", is
    Stable-Baselines3's MaskablePPO.

    Args:
        game: A game's name, or a `Game`.
        out: A new or empty folder for the run's policies, checkpoint and learning curve.
        config: A TOML file of settings and options, or a whole `TrainConfig`.
        resume: Go on with the run in `out`, if there is one.
        callbacks: Stable-Baselines3 callbacks, for the algorithm "ppo".
        progress: Show progress on standard error.
        **settings: Fields of `TrainConfig`, and the game's options. They override `config`.

    Returns:
        The path of the best policy, which is policy.npz for our network and model.zip for any
        other. `load_agent` takes the first as it is, and the second as "sb3:PATH".

    Example:
        >>> import meeplezoo as mz
        >>> path = mz.training.train("hununga", out="run", steps=4096, progress=False)
        >>> agent = mz.load_agent(path, "hununga")
    """
    folder, given = Path(out).expanduser(), settings_in(config, load_game(game)) | settings
    stored = stored_run(folder, resume)
    game, chosen = configure(game, given, stored)
    games = games_of(game, chosen)
    callbacks = callbacks if isinstance(callbacks, Sequence) else [callbacks]
    if callbacks:
        check_applies("callbacks", PPO, chosen.algorithm)
    _check_size(game, chosen)
    claim = running_in(folder, game, stored_form(chosen), stored)
    try:
        if chosen.algorithm == SELFPLAY:
            from meeplezoo.training.selfplay.trainer import train_by_selfplay
        else:
            from meeplezoo.training.sb3.learner import Learner
    except ImportError as error:
        raise MissingExtraError.naming("train", "training", error) from None
    if chosen.algorithm == SELFPLAY:
        return train_by_selfplay(games, chosen, folder, claim, progress)
    learner = Learner(games, chosen, callbacks)
    with claim:
        return learner.run(folder, progress)


def _check_size(game: Game, config: TrainConfig) -> None:
    observer = observer_for(game, config.encoder)
    kept = observer.trunk_size if config.policy == "rows" else observer.size
    stored = rollout_size(config) * (8 * kept + 8 * game.num_actions)
    if config.device.startswith("cuda") and config.algorithm == SELFPLAY:
        return  # its rollouts stay on the GPU
    check_memory("a rollout", stored + config.num_envs * 12 * observer.size)
