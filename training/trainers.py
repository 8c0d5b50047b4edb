"""`train`: it checks the request, and hands the run to a trainer."""

import itertools
import os
import pkgutil
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from meeplezoo.agents.networks.policy_file import MOST_BYTES
from meeplezoo.envs.core.devices import check_memory
from meeplezoo.envs.core.game import Game, load_game
from meeplezoo.envs.kit.errors import MissingExtraError, quoted
from meeplezoo.envs.kit.options import check_flag
from meeplezoo.training.runs.algorithms import check_applies, entry_for
from meeplezoo.training.runs.configuring import configure, games_of, settings_in, stored_form
from meeplezoo.training.runs.inputs import Inputs
from meeplezoo.training.runs.request import OnEvaluation, OnUpdate, Request
from meeplezoo.training.runs.run_folder import running_in, stored_run
from meeplezoo.training.runs.settings import TrainConfig, rollout_size


def train(
    game: str | Game,
    *,
    out: str | os.PathLike[str],
    config: str | os.PathLike[str] | TrainConfig | None = None,
    resume: bool = False,
    callbacks: Sequence[Any] = (),
    progress: bool = True,
    on_update: OnUpdate | None = None,
    on_evaluation: OnEvaluation | None = None,
    **settings: Any,
) -> Path:
    """Train a policy by self-play, or against other agents. It needs the extra `train`.

    `algorithm="selfplay"` is the fast trainer, which learns from every seat. It also takes your
    own torch module, as `network`. The default, "ppo", is Stable-Baselines3's MaskablePPO.
    `algorithm` may also be a function of your own, which is written on `training.toolkit`.

    Args:
        game: A game's name, or a `Game`.
        out: A new or empty folder for the run's policies, checkpoint and learning curve.
        config: A TOML file of settings and options, or a whole `TrainConfig`.
        resume: Go on with the run in `out`, if there is one.
        callbacks: Stable-Baselines3 callbacks, for the algorithm "ppo".
        progress: Show progress on standard error.
        on_update: Called after each update with a dict of numbers: `steps`, `seconds`, `progress`
            and the algorithm's metrics. If it returns False, the run is saved and stops.
        on_evaluation: Called after each evaluation with its rows of the curve, as dicts, and the
            agent that played. It too may return False.
        **settings: Fields of `TrainConfig`, the game's options, and the settings of your own
            algorithm. They override `config`.

    Returns:
        The path of the best policy, which is policy.npz for `load_agent`. With an SB3 `policy` of
        your own it is model.zip, which loads as "sb3:PATH".

    Example:
        >>> import meeplezoo as mz
        >>> path = mz.training.train("hununga", out="run", steps=4096, progress=False)
        >>> agent = mz.load_agent(path, "hununga")
    """
    folder = Path(out).expanduser()
    given = settings_in(config, load_game(game), settings.get("algorithm")) | settings
    progress = progress is not None and check_flag("progress", progress)
    for name, function in (("on_update", on_update), ("on_evaluation", on_evaluation)):
        if function is not None and not callable(function):
            raise ValueError(f"{name} must be a function, not {quoted(function)}")
    stored = stored_run(folder, check_flag("resume", resume))
    game, chosen = configure(game, given, stored)
    games, held_out = games_of(game, chosen)
    if callbacks := callbacks if isinstance(callbacks, Sequence) else [callbacks]:
        check_applies("callbacks", chosen.algorithm, chosen.afterstates)
    if on_evaluation and not chosen.evaluations:
        raise ValueError("on_evaluation needs evaluations, and they are 0")
    _check_size(games[0], chosen)
    inputs = Inputs([*games, *held_out], chosen)
    inputs.check_are_those_of(stored or {})
    try:
        trainer: Callable[[Request], Path] = pkgutil.resolve_name(
            entry_for(chosen.algorithm).trainer
        )
    except ImportError as error:
        raise MissingExtraError.naming("train", "training", error) from None
    request = Request(
        games=games,
        held_out=held_out,
        config=chosen,
        folder=folder,
        claim=running_in(folder, game, stored_form(chosen), inputs, stored),
        progress=progress,
        on_update=on_update,
        on_evaluation=on_evaluation,
        callbacks=callbacks,
    )
    return trainer(request)


def _check_size(game: Game, config: TrainConfig) -> None:
    encoder = game.encoder(config.encoder)
    if is_ours := config.policy == "rows" and config.network is None:
        _check_network(game, config)
    kept = encoder.trunk_size if is_ours else encoder.size
    stored = rollout_size(config) * (8 * kept + 8 * game.num_actions)
    entry = entry_for(config.algorithm, config.afterstates)
    if config.device.startswith("cuda") and entry.keeps_rollouts_on_gpu:
        return
    check_memory("a rollout", stored + config.num_envs * 12 * encoder.size)


def _check_network(game: Game, config: TrainConfig) -> None:
    encoder, hidden, rows = game.encoder(config.encoder), config.hidden, config.row_hidden
    inputs = (
        encoder.trunk_size + len(encoder.board_inputs()) * entry_for(config.algorithm).reads_board
    )
    stacks = [(inputs, *hidden, game.num_actions), (hidden[-1], hidden[-1])]
    stacks += [(one.features.shape[1] + hidden[-1], *rows) for one in encoder.action_rows()]
    size = 4 * sum(a * b for widths in stacks for a, b in itertools.pairwise(widths))
    what = f"a network with hidden={quoted(list(hidden))} and row_hidden={quoted(list(rows))}"
    if size > MOST_BYTES:
        raise ValueError(
            f"{what} would take {size >> 20:,} MiB, and a policy's file holds up to "
            f"{MOST_BYTES >> 20} MiB"
        )
    # Beside the league: the gradients, the optimiser, the checkpoint and its saved form.
    needed = size * (2 * min(config.league_size, config.snapshots + 1) + 16)
    if not config.device.startswith("cuda"):  # each layer's outputs, and their gradients
        needed += 8 * min(config.batch_size, rollout_size(config)) * (sum(hidden) + 4 * sum(rows))
    check_memory(f"training {what}", needed)
