"""The option `board`: a map that a person typed, as text, as a list of rows or in a file."""

import re
import string
import unicodedata
from typing import Final, NamedTuple

from meeplezoo.envs.games.viginti.layout import LETTERS, MOST_SIDE
from meeplezoo.envs.kit import quoted, text_or_file

DEFAULT_BOARD: Final = """
15  r . r . r . r . r . r . r . r
14  . r . r . r . Y . r . r . r .
13  r . r . r . r . r . r . r . r
12  . r . Y . r . r . r . Y . r .
11  r . r . r . r . r . r . r . r
10  . r . r . r . W . r . r . r .
 9  r . r . r . r . r . r . r . r
 8  . Y . r . r . r . r . r . Y .
 7  r . r . r . r . r . r . r . r
 6  . r . r . r . B . r . r . r .
 5  r . r . r . r . r . r . r . r
 4  . r . Y . r . r . r . Y . r .
 3  r . r . r . r . r . r . r . r
 2  . r . r . r . Y . r . r . r .
 1  r . r . r . r . r . r . r . r
    a b c d e f g h i j k l m n o
"""

MOST_BYTES: Final = 64 << 10
_SQUARES: Final = {letter.lower(): letter for letter in LETTERS}
_SEPARATORS: Final = re.compile(r"[\s,;|\"'\ufeff\u200b]+")
_LABELLED: Final = re.compile(r"(?:(\d{1,4})[:)]?)?(.*?)(\d{1,4})?", re.DOTALL)


class _Line(NamedTuple):
    number: int
    words: list[str]
    labels: set[int]  # a rank's number may stand on either side
    squares: str


def parse_board(name: str, board: object) -> list[str]:
    """The rows from the top down, a letter for each square."""
    if isinstance(board, list | tuple) and all(isinstance(row, str) for row in board):
        board = "\n".join(board) + "\n"
    name, board = text_or_file(name, board, _is_one_row, MOST_BYTES)
    if not isinstance(board, str):
        raise ValueError(f"{name} must be a map as text, or a file's path, not {quoted(board)}")
    try:
        return _read_map(board)
    except ValueError as error:
        raise ValueError(f"{name}, {error}") from None


def _is_one_row(text: str) -> bool:
    letters = set(_SEPARATORS.sub("", text).lower())
    return {"b", "w"} <= letters <= set(_SQUARES)


def _read_map(text: str) -> list[str]:
    numbered = enumerate(re.split(r"\r\n|\r|\n", unicodedata.normalize("NFKC", text)), 1)
    lines = [_split(number, line) for number, line in numbered if not line.lstrip().startswith("#")]
    lines = [line for line in lines if line.words]
    headings = [line for line in lines if _names_files(line)]
    rows = [line for line in lines if not _names_files(line)]
    widths = [len(row.squares) for row in rows if set(row.squares.lower()) <= set(_SQUARES)]
    width = max(widths, key=widths.count, default=None)
    while len(rows) > 1 and _is_title(rows[0], width, len(rows)):
        del rows[0]
    if not rows:
        raise ValueError(f"line 1: there is no row of squares, which are written {LETTERS}")
    if len(rows) > MOST_SIDE:
        raise ValueError(f"line {rows[MOST_SIDE].number}: a board has at most {MOST_SIDE} rows")
    board = [_read_row(row, width) for row in rows]
    _check_labels(rows, headings)
    _check_homes(rows, board)
    return board


def _split(number: int, line: str) -> _Line:
    words = [word for word in _SEPARATORS.split(line) if word]
    match = _LABELLED.fullmatch("".join(words))
    assert match  # every part of the pattern is optional
    return _Line(number, words, {int(label) for label in match.group(1, 3) if label}, match[2])


def _names_files(line: _Line) -> bool:
    return bool(line.squares) and string.ascii_lowercase.startswith(line.squares.lower())


def _is_title(line: _Line, width: int | None, rank: int) -> bool:
    """Prose, as against a first row with a slip in it, which must not be dropped unnoticed."""
    letters = line.squares.lower()
    strange = {letter for letter in letters if letter not in _SQUARES}
    if not strange:
        return not letters
    spaced_out = len(line.words) > 1 and all(len(w) == 1 or w.isdigit() for w in line.words)
    if spaced_out or line.words[0].rstrip(":)") == str(rank):
        return False
    if len(line.words) > 1 and any(len(word) > 1 and word.isalpha() for word in line.words):
        return True
    # One word. A mistyped row repeats one or two wrong letters; a name has more, or another length.
    return len(strange) > 2 or (
        len(letters) != width and letters.isalpha() and len(set(letters)) > 3
    )


def _read_row(row: _Line, width: int | None) -> str:
    for letter in row.squares:
        if letter.lower() not in _SQUARES:
            raise ValueError(
                f"line {row.number}: unknown letter {letter!r}; a square is r (red), . (gray), "
                "Y (yellow), or B or W (a cube's home)"
            )
    if len(row.squares) > MOST_SIDE:
        raise ValueError(
            f"line {row.number}: {len(row.squares)} squares, and a row has at most {MOST_SIDE}"
        )
    if len(row.squares) != width:
        raise ValueError(
            f"line {row.number}: a ragged row of {len(row.squares)} squares; others have {width}"
        )
    return "".join(_SQUARES[letter] for letter in row.squares.lower())


def _check_labels(rows: list[_Line], headings: list[_Line]) -> None:
    for rank, row in enumerate(reversed(rows), 1):
        if wrong := row.labels - {rank}:
            raise ValueError(
                f"line {row.number}: labelled {min(wrong)}, but it is row {rank} from the bottom; "
                "is a row missing, or are they numbered from the top?"
            )
    for heading in headings:
        if len(heading.squares) != len(rows[0].squares):
            raise ValueError(
                f"line {heading.number}: labels for {len(heading.squares)} columns, "
                f"and the rows have {len(rows[0].squares)} squares"
            )


def _check_homes(rows: list[_Line], board: list[str]) -> None:
    for letter, cube in (("B", "Black"), ("W", "White")):
        lines = [
            row.number for row, text in zip(rows, board, strict=True) for at in text if at == letter
        ]
        if not lines:
            raise ValueError(
                f"lines {rows[0].number} to {rows[-1].number}: no {letter}, the {cube} Cube's home"
            )
        if len(lines) > 1:
            raise ValueError(f"line {lines[1]}: a second {letter}; the {cube} Cube has one home")
