"""The option `components`: the printed values, which an owner of the box may correct in TOML."""

import copy
import functools
import os
import re
import tomllib
from collections.abc import Mapping
from importlib.resources import files
from typing import Any, Final

from meeplezoo.envs.games.wiraqocha import hands
from meeplezoo.envs.games.wiraqocha.layout import HIGHEST_DIE, MOST_DICE, Config
from meeplezoo.envs.games.wiraqocha.parts import CARD_NAMES, NONE, SET_UPS, TILE_NAMES, TILES
from meeplezoo.envs.kit import (
    check_flag,
    check_whole,
    did_you_mean,
    parse_toml,
    quoted,
    text_or_file,
)

MOST_BYTES: Final = 64 << 10
_OTHER_DICE: Final = 6  # the three of every turn, the Serpent's, the crystal's and the Factory's
_BARE_TILE: Final = {"cubes": 0, "dice": 0, "rerolls": 0, "pays_on": 0} | dict.fromkeys(
    ("vein", "relic", "mountain"), False
)
_RANGES: Final = {
    "tiles": {"cubes": (0, 99), "dice": (0, 8), "rerolls": (0, 9), "pays_on": (0, HIGHEST_DIE)},
    "cards": {"cubes": (0, 99), "crystals": (0, 99)},
    "victory": {
        "relics": (1, TILES),
        "crystals": (1, 999),
        "leviathan_cubes": (1, 999),
        "leviathan_crystals": (0, 999),
    },
}


@functools.cache
def _defaults() -> dict[str, Any]:
    printed = tomllib.loads(files(__package__).joinpath("components.toml").read_text("utf-8"))
    return printed | {"tiles": {name: _BARE_TILE | tile for name, tile in printed["tiles"].items()}}


def parse_components(name: str, given: object) -> dict[str, Any]:
    """Every value: the defaults, overridden by a file, by TOML text or by a mapping."""
    name, given = text_or_file(name, given, _is_one_setting, MOST_BYTES)
    try:
        values = copy.deepcopy(_defaults())
        if given is not None:
            _override(values, _read_toml(given) if isinstance(given, str) else given, ())
        _check_together(values)
    except ValueError as error:
        raise ValueError(f"{name}: {error}") from None
    return values


def _is_one_setting(text: str) -> bool:
    """A path may hold an = too, as the folders of a sweep do."""
    setting = text.partition(" #")[0]
    # Unlike `Path.is_file`, this takes a long setting for no file instead of raising.
    is_path = setting.lower().endswith(".toml") or os.path.isfile(text)  # noqa: PTH113
    return "=" in setting and not is_path


def _read_toml(text: str) -> dict[str, Any]:
    try:
        return parse_toml(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise ValueError(f"it is not valid TOML: {error}") from None


def _loosely(key: object) -> str:
    return (
        re.sub(r"[\s_-]", "", str(key)).casefold() if re.search("[a-zA-Z]", str(key)) else str(key)
    )


def _override(values: dict[str, Any], given: object, path: tuple[str, ...]) -> None:
    if not isinstance(given, Mapping):
        raise ValueError(
            f"{'.'.join(path) or 'it'} must be a section with the keys {', '.join(values)}, "
            f"not {quoted(given)}"
        )
    known, seen = {_loosely(key): key for key in values}, set()
    for typed, value in given.items():
        key = known.get(_loosely(typed))
        if key is None:
            raise ValueError(
                f"unknown key {quoted('.'.join([*path, str(typed)]))}"
                f"{did_you_mean(typed, values)}; choose from: {', '.join(values)}"
            )
        where = ".".join([*path, key])
        if key in seen:
            raise ValueError(f"{where} is given twice")
        seen.add(key)
        if isinstance(values[key], dict):
            _override(values[key], value, (*path, key))
        elif isinstance(values[key], list):
            values[key] = _check_rows(where, value, SET_UPS[key].bit_count())
        elif isinstance(values[key], bool):
            values[key] = check_flag(where, value)
        else:
            values[key] = check_whole(where, value, *_RANGES[path[0]][key])


def _check_rows(where: str, rows: object, tiles: int) -> list[int]:
    if not isinstance(rows, list | tuple):
        raise ValueError(f"{where} must be a list of the rows' lengths, not {quoted(rows)}")
    lengths = [check_whole(f"a row of {where}", length, 1, tiles) for length in rows]
    if sum(lengths) != tiles:
        raise ValueError(f"{where} has {sum(lengths)} hexes, and that game has {tiles} tiles")
    return lengths


def _check_together(values: dict[str, Any]) -> None:
    dice = sum(tile["dice"] for tile in values["tiles"].values())
    if dice > MOST_DICE - _OTHER_DICE:
        raise ValueError(
            f"tiles.*.dice come to {dice}, and a turn can hold {MOST_DICE - _OTHER_DICE} from tiles"
        )
    payers: dict[int, str] = {}
    for name, tile in values["tiles"].items():
        if tile["pays_on"] and payers.setdefault(tile["pays_on"], name) != name:
            raise ValueError(
                f"tiles.{name}.pays_on is {tile['pays_on']}, as is that of "
                f"{payers[tile['pays_on']]}; changing a die could then pay for itself for ever"
            )


def set_up_name(options: Mapping[str, Any]) -> str:
    """The key of `SET_UPS`, and of the components' `rows`, that these options play."""
    if not options["expansion"]:
        return "base"
    return "expansion_2" if options["players"] == 2 else "expansion_3_4"


def configure(config: Config, options: Mapping[str, Any]) -> None:
    values, players = options["components"], options["players"]
    set_up = set_up_name(options)
    config.tiles = SET_UPS[set_up]
    config.jungle[:] = NONE
    for number, name in enumerate(TILE_NAMES):
        tile, in_play = values["tiles"][name], SET_UPS[set_up] & 1 << number
        config.cubes[number], config.dice[number] = tile["cubes"], tile["dice"]
        config.rerolls[number] = tile["rerolls"]
        config.mountains |= in_play * tile["mountain"]
        config.veins |= in_play * tile["vein"]
        config.relic_tiles |= in_play * tile["relic"]
        if tile["pays_on"]:
            config.jungle[tile["pays_on"]] = number
    rows = values["rows"][set_up]
    hexes = [(row, 2 * n + 1 - row % 2) for row, length in enumerate(rows) for n in range(length)]
    config.row[: len(hexes)], config.column[: len(hexes)] = zip(*hexes, strict=True)
    config.cube_cost[:] = [values["cards"][name]["cubes"] for name in CARD_NAMES]
    config.crystal_cost[:] = [values["cards"][name]["crystals"] for name in CARD_NAMES]
    targets = values["victory"][str(players)]
    config.relics_to_win, config.crystals_to_win = targets["relics"], targets["crystals"]
    config.leviathan_cubes = targets["leviathan_cubes"]
    config.leviathan_crystals = targets["leviathan_crystals"]
    config.with_die[:], config.pays[:], config.odds[:] = hands.tables()
