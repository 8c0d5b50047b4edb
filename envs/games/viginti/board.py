"""The option `board`: a map that a person typed, as text, as a list of rows or in a file.

docs/viginti.md states the grammar.
"""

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
_SPACING: Final = re.compile(r"[\s,;|\"'\ufeff\u200b]+")
_CELL_BORDER: Final = re.compile(r"[,;|\t]")
_LABELLED: Final = re.compile(r"(?:(\d{1,4})[:)]?)?(.*?)(\d{1,4})?")
_LETTER, _NO_SQUARE = r"[^\W\d_]", r"[^\W\d_rybw]"
# What sets a word apart from a mistyped row like "rxrxr": a vowel, or the likes of "Myth" or "Try".
_OF_A_WORD: Final = rf"[aeiou]|{_NO_SQUARE}(?:{_NO_SQUARE}|r?y)"
_WORD: Final = re.compile(
    rf"(?<!{_LETTER})(?={_LETTER}*(?:{_OF_A_WORD})){_LETTER}{{2,}}\.*|(?<!\S)by(?= )", re.IGNORECASE
)
_SURELY_A_ROW: Final = 8  # squares between two words, however wide the board is


class _Line(NamedTuple):
    number: int
    text: str  # without its comment
    labels: set[int]  # a rank's number may stand on either side
    squares: str  # all else but spacing, so in a faulty row not only squares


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
    return set("bwr") <= set(_split(1, text).squares.lower()) <= set(_SQUARES)


def _read_map(text: str) -> list[str]:
    numbered = enumerate(unicodedata.normalize("NFKC", text).splitlines(), 1)
    lines = [_split(number, line) for number, line in numbered]
    headings = [line for line in lines if _names_files(line)]
    rows = [line for line in lines if (line.squares or line.labels) and not _names_files(line)]
    if not any(row.squares for row in rows):
        raise ValueError(f"line 1: there is no row of squares, which are written {LETTERS}")
    widths = [len(row.squares) for row in rows if row.squares and not _wrong_letters(row)]
    width = max(widths, key=widths.count, default=len(rows[-1].squares))
    titles = next(n for n, row in enumerate(rows) if row is rows[-1] or _may_be_row(row, width))
    rows = rows[titles:]
    if len(rows) > MOST_SIDE:
        raise ValueError(f"line {rows[MOST_SIDE].number}: a board has at most {MOST_SIDE} rows")
    _check_letters(rows)
    _check_cells(rows, lines[rows[0].number : rows[-1].number])
    board = [_read_row(row, width) for row in rows]
    _check_line_breaks(rows)
    _check_labels(rows, headings)
    _check_homes(rows, board)
    return board


def _split(number: int, line: str) -> _Line:
    text = line.partition("#")[0]
    match = _LABELLED.fullmatch(_SPACING.sub("", text))
    assert match  # every part of the pattern is optional
    return _Line(number, text, {int(label) for label in match.group(1, 3) if label}, match[2])


def _names_files(line: _Line) -> bool:
    return bool(line.squares) and string.ascii_lowercase.startswith(line.squares.lower())


def _wrong_letters(line: _Line) -> list[str]:
    return [letter for letter in line.squares if letter.lower() not in _SQUARES]


def _count_squares(text: str) -> int:
    return sum(letter in _SQUARES for letter in text.lower())


def _may_be_row(line: _Line, width: int) -> bool:
    """Whether a line above the board could be its top row, even with a slip or a remark in it."""
    between_words = _WORD.split(line.text)
    words = len(between_words) - 1
    if len(line.squares) == width and words <= 1 and len(set(_wrong_letters(line))) <= 2:
        return True
    if not words and not re.search(r"\d", line.squares):
        return re.search(r"[\w.]", line.squares) is not None  # or else it is only an ornament
    return max(map(_count_squares, between_words)) >= min(2 * width // 3 + 1, _SURELY_A_ROW)


def _check_letters(rows: list[_Line]) -> None:
    for row in rows:
        if not (wrong := _wrong_letters(row)):
            continue
        word = _WORD.search(row.text)
        fault = f"the word {quoted(word[0])}" if word else f"unknown letter {wrong[0]!r}"
        raise ValueError(
            f"line {row.number}: {fault} in a row. A square is r (red), . (gray), Y (yellow), or "
            "B or W (a cube's home); put # in front of a title, a legend or a remark"
        )


def _check_cells(rows: list[_Line], lines_between: list[_Line]) -> None:
    """Refuse an empty cell that may stand for a gray square. Skipping it would shift the rest."""
    advice = "write . in the cell of every gray square"
    writes_gray = any("." in row.squares for row in rows)
    grid = [_CELL_BORDER.split(row.text) for row in rows]
    filled = [{n for n, cell in enumerate(cells) if _count_squares(cell)} for cells in grid]
    for row, cells, own in zip(rows, grid, filled, strict=True):
        if len(own) == 1 and len(row.squares) > 1:  # typed without cells, and perhaps indented
            continue
        inside = set(range(min(own, default=0), max(own, default=0)))
        # Hand-typed rows may be padded unevenly, so only those of one length share their edges.
        alike = [used for other, used in zip(grid, filled, strict=True) if len(other) == len(cells)]
        needed = set().union(*alike) | (inside & set().union(*filled) if writes_gray else inside)
        if empty := [n for n in sorted(needed) if not _SPACING.sub("", cells[n])]:
            raise ValueError(f"line {row.number}: cell {empty[0] + 1} is empty; {advice}")
    for line in lines_between:
        if not writes_gray and not line.squares and re.search(r"[,;|]|\t\t", line.text):
            raise ValueError(f"line {line.number}: all its cells are empty; {advice}")


def _read_row(row: _Line, width: int) -> str:
    if len(row.squares) > MOST_SIDE:
        raise ValueError(
            f"line {row.number}: {len(row.squares)} squares, and a row has at most {MOST_SIDE}"
        )
    if len(row.squares) != width:
        raise ValueError(
            f"line {row.number}: a ragged row of {len(row.squares)} squares; others have {width}"
        )
    return "".join(_SQUARES[letter] for letter in row.squares.lower())


def _check_line_breaks(rows: list[_Line]) -> None:
    groups = [size for size in map(_count_squares, _SPACING.split(rows[0].text)) if size]
    if len(rows) == 1 and len(groups) > 1 and min(groups) == max(groups) > 1:
        raise ValueError(
            f"line {rows[0].number}: these may be {len(groups)} rows on one line; "
            "give each row a line of its own"
        )


def _check_labels(rows: list[_Line], headings: list[_Line]) -> None:
    for rank, row in enumerate(reversed(rows), 1):
        if wrong := row.labels - {rank}:
            raise ValueError(
                f"line {row.number}: labelled {min(wrong)}, but it is row {rank} from the bottom; "
                "is a row missing, or are they numbered from the top?"
            )
    if not headings and all(re.match(r"\s*\d+\.\s", row.text) for row in rows):
        raise ValueError(
            f"line {rows[0].number}: the dot after the row's number may be a gray square; "
            "remove it, or put a space in front of it"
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
