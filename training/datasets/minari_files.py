"""A dataset in Minari's form. An episode is one seat's decisions in one game."""

import itertools
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium import spaces

from meeplezoo.envs.compiler.slot import OUTCOME
from meeplezoo.envs.kit.errors import MissingExtraError, quoted
from meeplezoo.training.datasets.episodes import Observed


def write_minari(games: Iterable[Observed], dataset_id: str) -> tuple[Path, int]:
    """Into Minari's own folder of datasets. Gives its path, and the number of decisions."""
    try:
        import h5py  # noqa: F401
        import minari
        import PIL  # noqa: F401
        from minari.dataset.minari_dataset import parse_dataset_id
        from minari.dataset.minari_storage import MinariStorage
        from minari.namespace import create_namespace, list_local_namespaces
        from minari.storage import get_dataset_path
    except ImportError as error:
        raise MissingExtraError.naming("minari", "a Minari dataset", error) from None
    try:
        namespace, _, version = parse_dataset_id(dataset_id)
    except (ValueError, TypeError):
        version = None
    if version is None:
        raise ValueError(f"a Minari dataset's ID is as hununga/mine-v0, not {quoted(dataset_id)}")
    if (path := Path(get_dataset_path(dataset_id))).exists():
        raise FileExistsError(f"Minari already has the dataset {quoted(dataset_id)}, in {path}")
    first = next(games := iter(games))
    mask = spaces.Box(0, 1, (first.game.num_actions,), np.int8)
    observations = spaces.Dict(observation=first.observer.space, action_mask=mask)
    with tempfile.TemporaryDirectory(prefix=".", dir=get_dataset_path()) as temporary:
        (draft := Path(temporary) / "dataset").mkdir()
        storage = MinariStorage.new(draft / "data", observations, spaces.Discrete(len(mask.low)))
        about = f"{first.game.id}, in the encoding {first.observer.name}"
        storage.update_metadata(
            {"dataset_id": dataset_id, "minari_version": minari.__version__, "description": about}
        )
        every = (one for game in itertools.chain([first], games) for one in _episodes(game))
        storage.update_episodes(minari.data_collector.EpisodeBuffer(**one) for one in every)
        decisions = int(storage.total_steps)
        if namespace and namespace not in list_local_namespaces():
            create_namespace(namespace)
        draft.rename(path)
    return path, decisions


def _episodes(game: Observed) -> Iterator[dict[str, Any]]:
    """A game that was not decided is truncated. The last observation is that of its end."""
    end = game.end
    is_decided = end.is_over and not end.truncated
    for seat in np.unique(game.players).tolist():
        own = game.players == seat
        is_last = np.arange(own.sum()) == own.sum() - 1
        yield {
            "observations": {
                "observation": np.concatenate(
                    [game.observations[own], [game.observer.of_state(end, seat)]]
                ),
                "action_mask": np.vstack([game.action_masks[own], end.mask_for(seat)]),
            },
            "actions": game.actions[own],
            "rewards": is_last * end.totals(OUTCOME)[seat],
            "terminations": is_last & is_decided,
            "truncations": is_last & (not is_decided),
            "options": {"game_index": game.number, "seat": seat},
        }
