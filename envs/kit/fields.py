"""Helpers for writing encodings."""

import collections
import itertools
from collections.abc import Mapping
from typing import Any

import numpy as np

from meeplezoo.envs.kit.jit import compiled
from meeplezoo.envs.kit.layout import Array


def offsets(lengths: Mapping[str, int]) -> Any:
    """Where each field starts, as a named tuple, which compiled code reads as constants."""
    starts = [0, *itertools.accumulate(lengths.values())][:-1]
    named: Any = collections.namedtuple
    return named("Offsets", list(lengths))(*starts)


def ones(names: str) -> dict[str, int]:
    """Fields of one number each, from their names with spaces between."""
    return dict.fromkeys(names.split(), 1)


def as_planes(area: int, counts: Mapping[str, int]) -> dict[str, int]:
    """Fields of so many planes each."""
    return {name: count * area for name, count in counts.items()}


def places(field: slice, width: int) -> Array:
    """Where each number of a field lies, in rows of this width."""
    return np.arange(field.start, field.stop).reshape(-1, width)


@compiled
def raise_to(out: Array, at: int, value: float) -> None:
    out[at] = max(out[at], np.float32(value))


@compiled
def squash(count: float, half: float) -> float:
    """Any count, brought within -1 and 1 without clipping. `half` is the count that gives 0.5."""
    return float(count) / (abs(float(count)) + half)


@compiled
def seat_after(seat: int, places: int, players: int) -> int:
    """The seat so many places on from `seat`, for listing seats from the viewer onwards."""
    return seat + places - (players if seat + places >= players else 0)


@compiled
def spread_over_planes(out: Array, count: int, area: int) -> None:
    """Turn each of the first `count` numbers of `out` into a plane that is full of it."""
    for index in range(count - 1, -1, -1):  # backwards, so that none is overwritten unread
        value = out[index]
        plane = out[index * area : (index + 1) * area]
        for square in range(area):
            plane[square] = value
