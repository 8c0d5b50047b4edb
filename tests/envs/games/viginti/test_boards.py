import json
import re
from pathlib import Path

import pytest

import meeplezoo as mz

from helpers import play_randomly

ROWS = ["r.r.Y", ".W.r.", "r.B.r"]
TITLES = [
    "by R. Brown",
    "Board #2",
    "My board...",
    "Try 2",
    "2026-12-26",
    "v1.2.3",
    "-=*=-",
    "Карта",
]
TYPED = "3  r . r . Y\n2  . W . r .\n1  r . B . r\n   a b c d e\n"


def board_of(board, **options):
    return mz.load_game("viginti", board=board, **{"pawns": 1} | options).options["board"]


@pytest.mark.parametrize(
    "text",
    [
        TYPED,
        TYPED.replace("\n", "\r\n"),
        TYPED.replace("\n", "\r"),
        "\ufeff" + TYPED,
        TYPED.replace(" ", "\t"),
        TYPED.replace(" ", ""),
        TYPED.replace(" ", "\u00a0"),
        TYPED.upper(),
        TYPED.lower(),
        "\n\n" + TYPED.replace("\n", "\n \n"),
        "My board\n" + TYPED,
        "Board\n" + "\n".join(ROWS),
        "Ruby\n" + TYPED,
        "2026\nViginti, 2nd edition (Café).\n# r r r\n" + TYPED,
        "a b c d e\n" + TYPED,
        "\n".join(ROWS),
        "\n".join(f"{3 - n}: {row} {3 - n}" for n, row in enumerate(ROWS)),
        "\n".join(",".join(row) for row in ROWS),
        "r.r.Y  # top\n.W.r.#middle\n# r.r.r\nr.B.r # row 1 of 3",
        "\u2028".join(ROWS) + "\n",
        '"# drawn by hand, twice",,,,,,\n,,,,,,\n,r,.,r,.,Y,\n,,,,,,\n,.,W,.,r,.,\n,r,.,B,.,r,\n',
        "r;;.;;r;;.;;Y\n.;;W;;.;;r;;.\nr;;.;;B;;.;;r",
        "3\t\tr\t.\tr\t.\tY\n2\t.\tW\t.\tr\t.\n1\tr\t.\tB\t.\tr",
        "\tr.r.Y\n.W.r.\t\nr.B.r",
        "3) r.r.Y\n2.W.r.\n1 r.B.r",
        *(f"{title}\n" + "\n".join(ROWS) for title in TITLES),
    ],
)
def test_however_it_is_typed_it_is_the_same_board(text, tmp_path):
    (tmp_path / "board.txt").write_bytes(text.encode())
    assert board_of(text) == board_of(tmp_path / "board.txt") == ROWS


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_however_it_is_saved(encoding, tmp_path):
    (tmp_path / "board.txt").write_bytes(f"Café du jeu\n{TYPED}".encode(encoding))
    assert board_of(str(tmp_path / "board.txt")) == ROWS


@pytest.mark.parametrize(
    ("board", "cause"),
    [
        ("r.r.Y\n\n.W.r\nr.B.r", "line 3: a ragged row of 4 squares; others have 5"),
        ("r.r.\n.W.r.\nr.B.r", "line 1: a ragged row"),
        ("r.r.Y\n.W.x.\nr.B.r", "line 2: unknown letter 'x'"),
        ("r.x.Y\n.W.r.\nr.B.r", "line 1: unknown letter 'x'"),  # not taken for a title
        ("r.x.\n.W.r.\nr.B.r", "line 1: unknown letter 'x'"),
        ("x o x o x\n.W.r.\nr.B.r", "line 1: unknown letter 'x'"),
        ("-r-r-\n.W.r.\nr.B.r", "line 1: unknown letter '-'"),
        ("grgrg\nxrxrx\n.W.r.\nr.B.r", "line 1: unknown letter 'g'"),
        ("3 -r-r-\n.W.r.\nr.B.r", "line 1: unknown letter '-'"),
        ("r x r r\n.W.r.\nr.B.r", "line 1: unknown letter 'x'"),
        ("Title\nr-r-Y\n-W-r-\nr-B-r", "line 2: unknown letter '-'"),
        ("r.r.Y\n.W.r.\nr.B.r\nThe end", "line 4: the word 'The' in a row"),
        ("r.r.Y top\n.W.r.\nr.B.r", "line 1: the word 'top' in a row.*put # in front"),
        ("r.r.Y//top\n.W.r.\nr.B.r", "line 1: the word 'top'"),
        ("Top row: r . r . Y\n.W.r.\nr.B.r", "line 1: the word 'Top'"),
        ("r.x.Y (top)\n.W.r.\nr.B.r", "line 1: the word 'top'"),
        ("rreYr\n.W.r.\nr.B.r", "line 1: the word 'rreYr'"),
        ("r-o-x\n.W.r.\nr.B.r", "line 1: unknown letter '-'"),
        ("r0r0r\n.W.r.\nr.B.r", "line 1: unknown letter '0'"),
        (TYPED.replace("r .\n", "r .    r: red\n"), "line 2: the word 'red'.*a legend"),
        ("r,,r,,Y,\r\n,r,,W,,r\r\nr,,B,,r,\r\n", "line 1: cell 2 is empty; write . in"),
        ("r\t\tY\t\n\tW\t\tr\nr\t\tB\t\n", "line 1: cell 2 is empty"),
        ("r;;r;.\n.;W;;r\nr;;B;.", "line 1: cell 2 is empty"),
        ("r,W,r,\n,r,B,r", "line 1: cell 4 is empty"),
        ("r,,W\nr,,B", "line 1: cell 2 is empty"),
        ("r,r,W\n,,\nr,r,B", "line 2: all its cells are empty"),
        ("r.r.Y;.W.r.;r.B.r", "line 1: these may be 3 rows on one line"),
        ("r.r.Y .W.r. r.B.r", "line 1: these may be 3 rows on one line"),
        ("3. r.r.Y\n2. .W.r.\n1. r.B.r", "line 1: the dot after the row's number"),
        ("Title\nr.r.Y\n.W.r.\nr.r.r", "lines 2 to 4: no B, the Black Cube's home"),
        ("r.r.W\n.W.r.\nr.B.r", "line 2: a second W"),
        ("r.B\nW..", "too few red squares: its 2 lines hold 1, and 2 players with 1 pawns need 2"),
        ("BW" + "r" * 19 + "\n", "line 1: 21 squares, and a row has at most 20"),
        ("BW\n" + "rr\n" * 20, "line 21: a board has at most 20 rows"),
        ("4 r.r.Y\n3 .W.r.\n1 r.B.r", "line 2: labelled 3, but it is row 2"),
        (TYPED.replace(" e", " e f"), "line 4: labels for 6 columns"),
        ("\n\n", "there is no row of squares"),
        ("r\n" * 40_000, "longer than 65,536 characters"),
        ("no-such-board.txt", "'no-such-board.txt' does not exist"),
        ("x" * 5000, "cannot be read|does not exist"),
        (15, "must be a map as text, or a file's path"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_fault_is_named_with_its_line(board, cause):
    with pytest.raises(ValueError, match=cause):
        board_of(board)


def test_a_board_of_one_row_may_have_a_comment():
    assert board_of("B r Y r W  # a corridor") == ["BrYrW"]


def test_the_map_in_the_manual_is_the_default_board():
    page = (Path(__file__).parents[4] / "docs" / "viginti.md").read_text(encoding="utf-8")
    default, example = re.findall(r"```text\n(.*?)```", page, re.DOTALL)
    assert board_of(default) == mz.load_game("viginti").options["board"]
    assert board_of(example) == ROWS


def test_a_huge_file_is_refused_before_it_is_read(tmp_path):
    with (tmp_path / "huge.txt").open("wb") as file:
        file.truncate(1 << 31)
    with pytest.raises(ValueError, match="larger than the limit of 64 KiB"):
        board_of(tmp_path / "huge.txt")


def test_a_record_carries_the_board_itself(tmp_path):
    path = tmp_path / "board.txt"
    path.write_text(TYPED)
    state = play_randomly(mz.load_game("viginti", board=path, pawns=2).new_state(seed=0))
    record = json.loads(json.dumps(state.record()))
    path.unlink()
    assert str(mz.load_game(record["game"], **record["options"]).replay(record)) == str(state)
