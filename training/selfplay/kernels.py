"""The loops over sparse inputs for which torch has nothing fast on a CPU."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from meeplezoo.envs.compiler.cache import compile_cached
from meeplezoo.envs.compiler.cloning import Compiler
from meeplezoo.envs.kit.jit import OPTIONS
from meeplezoo.envs.kit.layout import Array

Kernel = Callable[[], Callable[..., Any]]


def _kernel(signature: str) -> Callable[[Any], Kernel]:
    """Calling the result compiles the function, or loads it, and gives it."""

    def decorate(function: Any) -> Kernel:
        options = {**OPTIONS, "fastmath": {"reassoc", "contract"}}  # so that sums are vectorised
        return functools.cache(
            lambda: compile_cached(Compiler("networks").clone(function), signature, options)
        )

    return decorate


@_kernel("(int8[:, ::1], boolean[::1])")
def list_choices(masks: Array, wanted: Array) -> tuple[Array, ...]:
    """The games, offsets, owners and actions of `Decisions`, and each game's first legal action."""
    legal = np.empty(masks.size + 1, np.int32)
    games, offsets = np.empty(len(masks), np.int64), np.zeros(len(masks) + 1, np.int64)
    firsts, count = np.empty(len(masks), np.int64), 0
    for game in range(len(masks)):
        mask, end = masks[game], np.uint64(offsets[count])
        for action in range(len(mask)):
            legal[end] = action
            end += np.uint64(mask[action])
        firsts[game] = legal[offsets[count]]
        if wanted[game] and np.int64(end) > offsets[count] + 1:
            games[count], offsets[count + 1] = game, end
            count += 1
    owners = np.empty(offsets[count], np.int32)
    for decision in range(count):
        for choice in range(offsets[decision], offsets[decision + 1]):
            owners[np.uint64(choice)] = decision
    return games[:count], offsets[: count + 1], owners, legal[: len(owners)].copy(), firsts


@_kernel(
    "(int32[::1], int32[::1], float32[::1], int64[::1], int64[::1], int32[::1], int64, "
    "int32[::1], int64[:, ::1], uint32[:, :, ::1], int64[::1])"
)
def take_inputs(
    starts: Array,
    indices: Array,
    values: Array,
    games: Array,
    offsets: Array,
    actions: Array,
    trunk_size: int,
    column_of: Array,
    row_of: Array,
    places: Array,
    widths: Array,
) -> tuple[Any, ...]:
    """The summary, board and groups of `Decisions`, from the arrays of a compact observation."""
    summary = np.empty((len(games), trunk_size), np.float32)
    rows, columns = np.empty(len(values) + 1, np.int32), np.empty(len(values) + 1, np.int32)
    board, count = np.empty(len(values) + 1, np.float32), np.uint64(0)
    groups = []
    for group in range(len(widths)):
        size = 0
        for action in actions:
            size += row_of[group, np.uint32(action)] >= 0
        features = np.empty((size, widths[group]), np.float32)
        groups.append((np.empty(size, np.int64), np.empty(size, np.int32), features))
    dense, filled = np.zeros(len(column_of), np.float32), np.zeros(len(widths), np.uint64)
    for decision, game in enumerate(games):
        first, stop = np.uint64(starts[game]), np.uint64(starts[game + 1])
        for entry in range(first, stop):
            index = np.uint32(indices[entry])
            dense[index] = board[count] = values[entry]
            rows[count], columns[count] = decision, column_of[index]
            count += np.uint64(column_of[index] >= 0)
        for index in range(trunk_size):
            summary[decision, index] = dense[index]
        for group in range(len(widths)):
            choices, owners, features = groups[group]
            at = filled[group]
            for choice in range(np.uint64(offsets[decision]), np.uint64(offsets[decision + 1])):
                row = row_of[group, np.uint32(actions[choice])]
                if row >= 0:
                    choices[at], owners[at] = choice, decision
                    for column in range(features.shape[1]):
                        features[at, column] = dense[places[group, np.uint64(row), column]]
                    at += np.uint64(1)
            filled[group] = at
        for entry in range(first, stop):
            dense[np.uint32(indices[entry])] = 0
    return summary, (rows[:count].copy(), columns[:count].copy(), board[:count].copy()), groups


@_kernel("(float32[:, ::1], int32[::1], float32[:, ::1], int32[::1], float32[::1])")
def add_products(out: Array, rows: Array, matrix: Array, columns: Array, values: Array) -> None:
    """Add to `out` the product of a sparse matrix with `matrix`."""
    for entry in range(len(values)):
        row, column, value = np.uint32(rows[entry]), np.uint32(columns[entry]), values[entry]
        for place in range(out.shape[1]):
            out[row, place] += value * matrix[column, place]


@_kernel("(float32[:, ::1], int32[::1], float32[:, ::1], int32[::1])")
def dots(left: Array, rows: Array, right: Array, columns: Array) -> Array:
    """Some entries of the product of `left` with the transpose of `right`."""
    out = np.empty(len(rows), np.float32)
    for entry in range(len(rows)):
        row, column, total = np.uint32(rows[entry]), np.uint32(columns[entry]), np.float32(0)
        for place in range(left.shape[1]):
            total += left[row, place] * right[column, place]
        out[entry] = total
    return out
