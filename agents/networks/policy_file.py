"""Exported policies: an .npz of plain arrays and a JSON heading. Nothing is ever unpickled."""

import contextlib
import functools
import json
import math
import zipfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Final

import numpy as np

from meeplezoo.agents.networks.network import Network, StoredNetwork, Weights
from meeplezoo.agents.networks.values import ValueNetwork
from meeplezoo.envs.core.game import Game, load_game
from meeplezoo.envs.core.stamp import check_stamp, stamp
from meeplezoo.envs.core.view import Encoder
from meeplezoo.envs.kit.errors import MissingExtraError, quoted
from meeplezoo.envs.kit.layout import Array
from meeplezoo.envs.storage.files import atomic_write, read_json

# 2 adds the board and the values, 3 is for a user's module, and 4 for the values of afterstates.
POLICY_FORMAT: Final = 4
MOST_BYTES: Final = 256 << 20
_HEADING: Final = "meeplezoo"


def save_policy(
    path: Path,
    game: Game,
    encoder: str | Encoder,
    weights: Weights,
    trained_for: Sequence[Mapping[str, Any]] = ({},),
    network: Callable[..., Any] | None = None,
) -> None:
    number = 2 if any(name.startswith(("board.", "value.")) for name in weights) else 1
    number = 4 if "direct.weight" in weights else number
    heading = stamp(game, number) | _shapes(game, encoder) | {"trained_for": trained_for}
    if network is not None:
        heading |= {"format": 3, "network": name_of_code(network)}
    arrays: dict[str, Any] = {_HEADING: np.array(json.dumps(heading)), **weights}
    with atomic_write(path) as file:
        np.savez_compressed(file, **arrays)


def differences(games: Sequence[Game]) -> list[dict[str, Any]]:
    """For `trained_for`: how each distinct one of a run's games differs from the first."""
    first = games[0].options
    return [
        {name: value for name, value in game.options.items() if value != first[name]}
        for game in dict.fromkeys(games)
    ]


def name_of_code(code: Callable[..., Any]) -> str:
    """As MODULE:NAME. It is stored to be shown and compared, and never to be imported."""
    while isinstance(code, functools.partial):
        code = code.func
    named = code if hasattr(code, "__qualname__") else type(code)
    return f"{named.__module__}:{named.__qualname__}"


def load_network(
    path: Path,
    game: Game,
    encoder: str | Encoder | None,
    network: Callable[..., Any] | None,
    what: str,
) -> tuple[StoredNetwork | ValueNetwork, str | Encoder]:
    """The network in a file, and the encoder that it reads. `what` names the file in errors."""
    if not path.is_file():
        raise FileNotFoundError(f"{what} does not exist")
    try:
        heading, weights = _read(path)
    except Exception as error:  # zipfile, zlib, NumPy and json each have their own
        raise ValueError(f"{what} is damaged or not an exported policy: {error}") from error
    check_stamp(what, heading, game, POLICY_FORMAT)
    _check_named(what, heading, network)
    encoder = encoder or stored_encoder(what, heading.get("encoder", ""), game)
    shapes = _shapes(game, encoder)
    for key, ours in shapes.items():
        if heading.get(key) != ours:
            raise ValueError(
                f"{what} cannot play under these options: its {key} is "
                f"{quoted(heading.get(key))}, and the game's is {ours}"
            )
    try:
        counts = _player_counts(path, heading)
        if network is None:
            inputs = math.prod(shapes["observation_shape"])
            if heading["format"] == 4:
                return ValueNetwork(weights, inputs, counts), encoder
            return Network(weights, inputs, game.num_actions, counts), encoder
        largest_table = load_game(game, players=max(counts))
    except (ValueError, TypeError, KeyError) as error:
        raise ValueError(f"{what} is damaged: {error}") from None
    try:
        from meeplezoo.agents.networks.torch_module import ModuleNetwork, make_module
    except ImportError as error:
        raise MissingExtraError.naming("train", "a network of your own", error) from None
    import torch

    with torch.random.fork_rng(devices=[]):  # its first weights are thrown away
        module = make_module(network, largest_table, encoder)
    try:
        return ModuleNetwork(module, weights, counts), encoder
    except ValueError as error:
        made_by = quoted(heading.get("network"))
        raise ValueError(f"{what}, from {made_by}, does not fit this network: {error}") from None


def _check_named(what: str, heading: Any, network: Callable[..., Any] | None) -> None:
    if heading["format"] == 3 and network is None:
        raise ValueError(
            f"{what} holds the weights of a network of your own, {quoted(heading.get('network'))}. "
            "A file never chooses code to import, so name that network: put "
            ":network=MODULE:NAME after the path, or give load_agent the class as network="
        )
    if heading["format"] != 3 and network is not None:
        raise ValueError(f"{what} holds the built-in network, so it takes no network=")


def _player_counts(path: Path, heading: Any) -> list[int]:
    """A heading of 0.1.0 has only its run's first table. The run's folder knows the others."""
    sets = heading.get("trained_for")
    if sets is None and path.name in ("policy.npz", "last.npz"):
        with contextlib.suppress(OSError, ValueError, TypeError, KeyError):
            run = read_json("the run", path.with_name("run.json"), MOST_BYTES)["settings"]
            sets = [{"players": count} for count in run["player_counts"]] or run["option_sets"]
    return [int((heading["options"] | one)["players"]) for one in sets or [{}]]


def stored_encoder(what: str, name: object, game: Game) -> str:
    """The encoder that a file names. None stands for one of the user's own."""
    if name is None:
        raise ValueError(f"{what} has an encoder of its own: give it to load_agent as encoder=")
    if not isinstance(name, str) or name not in game.definition.encodings:
        raise ValueError(f"{what} needs the encoder {quoted(name)}, which {game.id} lacks")
    return name


def _shapes(game: Game, encoder: str | Encoder) -> dict[str, Any]:
    encoder = game.encoder(encoder)
    return {
        "observation_shape": list(encoder.space.shape),
        "num_actions": game.num_actions,
        "encoder": encoder.name,
    }


def _read(path: Path) -> tuple[Any, dict[str, Array]]:
    with zipfile.ZipFile(path) as archive:
        if sum(entry.file_size for entry in archive.infolist()) > MOST_BYTES:
            raise ValueError(f"it unpacks to more than {MOST_BYTES >> 20} MiB")
        arrays = {}
        for name in archive.namelist():
            with archive.open(name) as entry:
                arrays[name.removesuffix(".npy")] = np.lib.format.read_array(
                    entry, allow_pickle=False
                )
    if _HEADING not in arrays:
        raise ValueError("it has no heading")
    return json.loads(str(arrays.pop(_HEADING))), arrays
