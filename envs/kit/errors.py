"""The package's exceptions, and the checks and phrases that its messages share."""

import difflib
import operator
import reprlib
from collections.abc import Collection, Iterable
from typing import Any

from gymnasium.error import ResetNeeded


class IllegalActionError(ValueError):
    """The action is not allowed now, and the game is unchanged. It is a kind of ValueError."""


class ResetNeededError(ResetNeeded, RuntimeError):
    """An environment was used before `reset`, or stepped after its game had ended."""


class CompileError(TypeError):
    """Numba cannot compile a game's rules, encoding, heuristic or evaluation."""


class MissingExtraError(ImportError):
    """A feature needs packages that only one of the extras installs."""

    @classmethod
    def naming(cls, extra: str, feature: str, cause: ImportError) -> "MissingExtraError":
        return cls(
            f"{feature} needs the '{extra}' extra ({cause}); in a clone of meeplezoo, "
            f'run: pip install ".[{extra}]"'
        )


_BRIEF = reprlib.Repr()
_BRIEF.maxstring = _BRIEF.maxother = 80


def quoted(value: object) -> str:
    """A user's value for a message: brief, on one line, with control characters escaped."""
    return " ".join(_BRIEF.repr(value).splitlines())


def counted(count: int, noun: str) -> str:
    """The count with its noun, such as "1 turn" or "1,200 turns"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def did_you_mean(name: object, known: Iterable[str]) -> str:
    """A hint at the nearest of the `known` names, to append to a message, or else nothing."""
    nearest = difflib.get_close_matches(str(name)[:80].lower(), list(known), n=1)
    return f" (did you mean {nearest[0]!r}?)" if nearest else ""


def unknown(kind: str, name: object, known: Collection[str]) -> ValueError:
    return ValueError(
        f"unknown {kind} {quoted(name)}{did_you_mean(name, known)}; choose from: {', '.join(known)}"
    )


def check_choice(kind: str, name: object, known: Collection[str]) -> str:
    if not isinstance(name, str) or name not in known:
        raise unknown(kind, name, known)
    return name


def as_whole(value: Any) -> int | None:
    """The value as an int if it is a Python or NumPy integer. A bool is taken for a slip."""
    if isinstance(value, bool):
        return None
    try:
        return operator.index(value)
    except TypeError:
        return None


def check_whole(name: str, value: object, low: int, high: int | None = None) -> int:
    """`value` as an int from `low` to `high`, or else a ValueError that calls it `name`."""
    number = as_whole(value)
    if number is not None and low <= number and (high is None or number <= high):
        return number
    if high is None:
        accepted = f"a whole number, {low:,} or more"
    else:
        accepted = f"{low}" if low == high else f"a whole number from {low:,} to {high:,}"
    raise ValueError(f"{name} must be {accepted}, not {quoted(value)}")
