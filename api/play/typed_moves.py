"""Turns what a person types into a legal move."""

import difflib
import re
from collections.abc import Iterable, Sequence

from meeplezoo.envs.core.inner_state import plain_name
from meeplezoo.envs.kit.errors import quoted

_NEAREST = 5


def in_reading_order(names: Iterable[str]) -> list[str]:
    """Alphabetical, with numbers by their value."""

    def key(name: str) -> list[int | str]:
        parts = re.split(r"((?<!\d)-?\d+)", name)
        return [int(part) if index % 2 else part for index, part in enumerate(parts)]

    return sorted(names, key=key)


def read_move(words: Sequence[str], names: Sequence[str]) -> tuple[int, Sequence[str]]:
    """The index of the move that the first words give, and the words that are left.

    A move is its name, its number in the list, or the end of its name if no other ends so.
    """
    whole = [plain_name(name) for name in names]
    for count in range(len(words), 0, -1):
        typed = plain_name("".join(words[:count]))
        if typed in whole:
            return whole.index(typed), words[count:]
        if count == 1 and typed.isascii() and typed.isdigit():
            if len(words) == 1 and len(typed) < 9 and 1 <= int(typed) <= len(names):
                return int(typed) - 1, ()
            continue
        fitting = [index for index, name in enumerate(names) if typed in _endings(name)]
        if len(fitting) == 1 and not typed.isdigit():
            return fitting[0], words[count:]
    raise ValueError(_refusal(" ".join(words), names))


def _endings(name: str) -> list[str]:
    words = name.split()
    return [plain_name("".join(words[first:])) for first in range(1, len(words))]


def _refusal(typed: str, names: Sequence[str]) -> str:
    if typed.isdigit():
        return f"The moves are numbered 1 to {len(names)}."
    wanted = plain_name(typed)[:80]

    def likeness(name: str) -> float:
        plain = plain_name(name)
        return (wanted in plain) + difflib.SequenceMatcher(None, wanted, plain).ratio()

    nearest = sorted(names, key=likeness, reverse=True)[:_NEAREST]
    return f"{quoted(typed)} is not a legal move. The nearest: {'; '.join(nearest)}."
