"""Turns Numba's pages about rules that it cannot compile into a line, a place and a remedy."""

import dis
import itertools
import linecache
import re
import traceback
from collections.abc import Mapping, Sequence
from types import CodeType
from typing import Final

from meeplezoo.envs.kit.errors import CompileError, did_you_mean
from meeplezoo.envs.kit.jit import marked_functions

_REMEDIES: Final = {
    r"Untyped global name '(\w+)'.*<class 'function'>": "{}() needs @compiled too",
    r"Untyped global name '(\w+)'": "{} must be a number, a tuple or a NumPy array",
    r"assigned to variable '(\w+)' in globals": "{} must be a number, a tuple or a NumPy array",
    r"NameError: name '(\w+)' is not defined": "the name {} is not defined",
}


def explain(title: str, error: Exception, records: Mapping[str, Sequence[str]]) -> CompileError:
    """`records` has the fields of the game's position and of its config."""
    text = re.sub(r"\x1b\[[\d;]*m", "", str(error))
    if isinstance(error, KeyError):  # how Numba reports a field that a record lacks
        lines = _missing_field(str(error.args[0]), records)
    else:
        matches = ((re.search(pattern, text), remedy) for pattern, remedy in _REMEDIES.items())
        known = ([remedy.format(m[1]), *_first_use(m[1])] for m, remedy in matches if m)
        lines = next(known, [_innermost(text)])
    return CompileError(f"cannot compile {title}: " + "\n".join(lines))


def explain_for_gpu(title: str, error: Exception) -> CompileError | None:
    """The innermost function of a game's that a GPU refuses, if the error names one."""
    by_address = {id(function): function for function, _ in marked_functions()}
    called = re.findall(r"Function\(<(?:built-in )?function (\S+?)(?: at 0x(\w+))?>\)", str(error))
    culprit, callee = None, ""
    for name, address in called:
        if int(address or "0", 16) not in by_address:
            callee = name.removeprefix("npy_")
            break
        culprit = by_address[int(address, 16)]
    if culprit is None:
        return None
    if re.search("NRT required|Only accept returning of array", str(error)):
        how = "makes an array or a list, or copies a slice"
        how = f"calls {callee}(), which makes an array" if re.match("[a-z]", callee) else how
        reason = f"{how}, and code on a GPU cannot allocate. Use a loop, or the kit's scratch()"
    else:
        reason = f"uses {f'{callee}()' if callee else 'something'} that numba-cuda does not support"
    code = culprit.__code__
    place = f"{code.co_filename}:{code.co_firstlineno}"
    return CompileError(f"cannot compile {title}: {code.co_name}() {reason}\n{place}")


def place_of(error: BaseException) -> list[str]:
    """The innermost line of its traceback that is neither ours nor a library's, if any is."""
    lines = [
        _source_line(frame.f_code, number)
        for frame, number in traceback.walk_tb(error.__traceback__)
        if not _is_packaged(frame.f_globals.get("__name__"))
    ]
    return lines[-1:]


def _missing_field(name: str, records: Mapping[str, Sequence[str]]) -> list[str]:
    for record, fields in records.items():
        if name in fields:
            return [f"{name!r} is a field of the {record} alone, and is looked for in the other"]
    hint = did_you_mean(name, itertools.chain(*records.values()))
    return [f"its position and config have no field {name!r}{hint}", *_first_use(name)]


def _is_packaged(module: str | None) -> bool:
    return (module or "").partition(".")[0] in ("meeplezoo", "numpy", "numba", "importlib")


def _source_line(code: CodeType, number: int) -> str:
    source = linecache.getline(code.co_filename, number).strip()
    return f"{code.co_filename}:{number}, in {code.co_name}: {source}"


def _first_use(name: str) -> list[str]:
    """Where a user's compiled code has the name, newest first, since cells get run again."""
    for function, _ in reversed(marked_functions()):
        for step in () if _is_packaged(function.__module__) else dis.get_instructions(function):
            if step.argval == name and step.positions and step.positions.lineno:
                return [_source_line(function.__code__, step.positions.lineno)]
    return []


def _innermost(text: str) -> str:
    """The first complaint and its line, out of pages that repeat it for every caller."""
    head, place, rest = text.partition('File "')
    complaint = head.rpartition("Failed in nopython mode pipeline")[2]
    complaint = complaint.partition("\n")[2] or complaint
    complaint = re.split(r"\nThere are \d+ candidate|\nDuring:", complaint)[0] + "\n"
    source = place + re.split(r"\n\s*\n", rest)[0]
    lines = re.sub(r"Record\(.*?;True\)(?!;)", "record", complaint + source).splitlines()
    return "\n".join(line.strip()[:200] for line in lines if line.strip()) or text.strip()
