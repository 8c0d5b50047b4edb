"""Turns Numba's pages about rules that it cannot compile into a line, a place and a remedy."""

import dis
import linecache
import re
from collections.abc import Iterable, Iterator
from typing import Any, Final

from meeplezoo.envs.core import jit
from meeplezoo.envs.core.errors import did_you_mean

_REMEDIES: Final = {
    r"Untyped global name '(\w+)'.*<class 'function'>": "{}() needs @compiled too",
    r"Untyped global name '(\w+)'": "{} must be a number, a tuple or a NumPy array",
    r"assigned to variable '(\w+)' in globals": "{} must be a number, a tuple or a NumPy array",
    r"NameError: name '(\w+)' is not defined": "the name {} is not defined",
}


def explain(title: str, error: Exception, fields: Iterable[str]) -> TypeError:
    """`fields` are those of the game's records."""
    text = re.sub(r"\x1b\[[\d;]*m", "", str(error))
    if isinstance(error, KeyError):  # how Numba reports a field that a record lacks
        name = str(error.args[0])
        cause = f"its position and config have no field {name!r}{did_you_mean(name, fields)}"
        return TypeError("\n".join([f"cannot compile {title}: {cause}", *_first_use(name)]))
    for pattern, remedy in _REMEDIES.items():
        if match := re.search(pattern, text):
            cause = remedy.format(match[1])
            return TypeError("\n".join([f"cannot compile {title}: {cause}", *_first_use(match[1])]))
    return TypeError(
        f"cannot compile {title}: {_innermost(text)}\n"
        "meeplezoo.envs.testing.check_game plays the rules uncompiled first, and may say more."
    )


def source_line(filename: str, number: int, function: str) -> str:
    return f"{filename}:{number}, in {function}: {linecache.getline(filename, number).strip()}"


def _first_use(name: str) -> Iterator[str]:
    """Where a user's compiled code has the name, newest first, since cells get run again."""
    codes: list[Any] = [
        function.__code__
        for function in reversed(list(jit._registered))
        if not (function.__module__ or "").startswith("meeplezoo.")
    ]
    for code in codes:
        for instruction in dis.get_instructions(code):
            if instruction.argval == name and instruction.positions:
                number = instruction.positions.lineno or code.co_firstlineno
                yield source_line(code.co_filename, number, code.co_name)
                return


def _innermost(text: str) -> str:
    """The first complaint and its line, out of pages that repeat it for every caller."""
    head, place, rest = text.partition('File "')
    complaint = head.rpartition("Failed in nopython mode pipeline")[2]
    complaint = complaint.partition("\n")[2] or complaint
    complaint = re.split(r"\nThere are \d+ candidate|\nDuring:", complaint)[0] + "\n"
    source = place + re.split(r"\n\s*\n", rest)[0]
    lines = re.sub(r"Record\(.*?;True\)(?!;)", "record", complaint + source).splitlines()
    return "\n".join(line.strip()[:200] for line in lines if line.strip()) or text.strip()
