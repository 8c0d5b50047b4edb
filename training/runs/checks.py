"""Checks for settings. Each takes a name and a value, and gives the value in its one form."""

import os
from collections.abc import Callable, Collection, Mapping
from typing import Any

import numpy as np

from meeplezoo.envs.core.agent import is_agent
from meeplezoo.envs.core.encoders import CompiledEncoder, check_encoder
from meeplezoo.envs.kit.errors import check_choice, check_whole, quoted

Check = Callable[[str, Any], Any]


def whole(low: int, high: int | None = None) -> Check:
    def check(name: str, value: object) -> int:
        if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:  # as in 2e6
            value = int(value)
        return check_whole(name, value, low, high)

    return check


def fraction(name: str, value: Any) -> float:
    is_number = isinstance(value, int | float | np.floating) and not isinstance(value, bool)
    if not (is_number and 0 <= value <= 1):
        raise ValueError(f"{name} must be a number from 0 to 1, not {quoted(value)}")
    return float(value)


def text(name: str, value: object) -> str:
    if not isinstance(value, str):
        raise ValueError(f"{name} must be a name, not {quoted(value)}")
    return value


def choice(known: Collection[str]) -> Check:
    return lambda name, value: check_choice(name, value, known)


def mapping(name: str, value: object) -> dict[str, Any]:
    if not isinstance(value, Mapping) or not all(isinstance(key, str) for key in value):
        raise ValueError(f"{name} must map names to values, not {quoted(value)}")
    return dict(value)


def list_of(item: Check, least: int, most: int) -> Check:
    """One value alone is taken for a list of one."""

    def check(name: str, value: object) -> tuple[Any, ...]:
        values = value if isinstance(value, list | tuple | range) else [value]
        if not least <= len(values) <= most:
            raise ValueError(f"{name} must be a list of {least} to {most}, not {quoted(value)}")
        return tuple(item(f"each of {name}" if values is value else name, one) for one in values)

    return check


def agent(name: str, value: Any) -> Any:
    if isinstance(value, str | os.PathLike):
        return os.fspath(value)
    if not is_agent(value):
        raise ValueError(f"{name} must be an agent or its name, not {quoted(value)}")
    return value


def encoder(name: str, value: Any) -> Any:
    if isinstance(value, CompiledEncoder):
        return value.name
    if not isinstance(value, str):
        check_encoder(value)
    return value


def policy(name: str, value: object) -> object:
    if not isinstance(value, str | type):
        raise ValueError(f"{name} must be a policy's class or its name, not {quoted(value)}")
    return value
