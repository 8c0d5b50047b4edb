import json

import pytest

import meeplezoo as mz

from helpers import play_randomly

ROWS = ["r.r.Y", ".W.r.", "r.B.r"]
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
        ("r.r.Y\n.W.r.\nr.B.r\nThe end", "line 4: unknown letter 'T'"),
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
