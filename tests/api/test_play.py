import io
import json
import shutil
import sys

import pytest

import meeplezoo as mz

from catalogue import SHOWCASES
from helpers import ROOT


@pytest.fixture
def sit(command, monkeypatch, tmp_path):
    """Types the lines into a game; gives what was printed and the record that was saved."""

    def run(arguments, *lines):
        monkeypatch.setattr("sys.stdin", io.StringIO("".join(f"{line}\n" for line in lines)))
        status, out, err = command(f"play {arguments}")
        assert status == 0, err
        saved = out.split()[-1]
        return " ".join(out.split()), json.loads((tmp_path / saved).read_text())

    return run


@pytest.mark.parametrize("name", SHOWCASES)
def test_a_whole_game(sit, name):
    out, record = sit(f"{name} --against ppo --seed 1 --seat 1", *["#1"] * 3000)
    state = mz.load_game(name).replay(record)
    assert (state.is_over, record["names"]) == (True, ["ppo", "you"])
    assert ("You won." if state.returns[1] > 0 else "You lost.") in out
    assert f"Score {state.scores[0]} {state.scores[1]}" in out.partition("the points came from")[2]


def test_the_terminal_asks_and_tells_what_happened(sit):
    out, record = sit("hununga --against heuristic --seed 3 -o points_to_win=1", *["#1"] * 200)
    first, second = sorted(name[-1] for name in record["moves"][:2])
    assert f"You: {', '.join(record['moves'][:2])} You have a {first} and a {second} to" in out
    assert "player_1 scored 1 for " in out


def test_the_terminal_gives_the_terms_of_a_pact(sit):
    out, _ = sit(
        "wiraqocha --against heuristic --seed 1", *["#1"] * 7, *["roll", "end"] * 3, "sign"
    )
    assert "sign: You get 2 cubes and a die now" in out


def test_the_commands(sit, tmp_path):
    start = "hununga --against random --seed 1"
    out, record = sit(
        start, "help", "RULES", "hint", "undo", "#1", "#2", "undo", "save my.json", "quit"
    )
    for words in ("take your last move back", "HUNUNGA Two", "would play: use", "no move of yours"):
        assert words in out
    assert record == sit(start, "#1")[1]
    assert {path.name for path in tmp_path.iterdir()} == {"my.json", "hununga-1.json"} | {
        "hununga-2.json"
    }
    assert "'my.json' exists" in sit(start, "save my.json")[0]


def test_a_saved_game_goes_on_where_it_was_left(sit):
    _, first = sit("viginti --against random --against heuristic --seat 2 --out v.json", "#1", "#1")
    out, second = sit("v.json", "#1", "quit")
    assert "player_0: random, player_1: heuristic, player_2: you" in out
    assert second["moves"][: len(first["moves"])] == first["moves"] != second["moves"]


def test_the_steps_of_a_turn_show_only_what_they_change(sit):
    start, files = "hununga --against random --seed 3", "a b c d e f g h"
    out, _ = sit(start, "use 4 d2")
    assert (out.count(files), "The piece on d2 is using the 4." in out) == (1, True)
    assert "#1 use 4 c1" in out
    assert "#2 use 4 c2" in out
    assert sit(start, "use 4 d2", "board", "d4")[0].count(files) == 3


def test_a_number_plays_nothing_unless_it_is_clear_which_move_it_means(sit):
    start = "hununga --against random --seed 3"
    out, record = sit(start, "4")
    assert "Type #4 for " in out
    assert record == sit(start)[1]
    out, record = sit(start, "#1; #1")
    assert "only as a line's first move" in out
    assert record == sit(start, "#1")[1] != sit(start)[1]


def test_the_others_secrets_are_not_shown(sit):
    out, _ = sit("wiraqocha --against random --seat 1 --seed 0")
    assert "player_0: " + ", ".join(["disc ?"] * 7) in out


def test_a_record_cannot_have_code_imported(command, tmp_path, hununga):
    record = hununga.new_state(0).record() | {"names": ["you", "os:abort"]}
    (tmp_path / "theirs.json").write_text(json.dumps(record))
    assert "name it again with --against" in command("play theirs.json")[2]
    assert "exists" in command("play hununga --out theirs.json")[2]


def test_the_command_that_it_offers_for_going_on_works(command, monkeypatch, tmp_path):
    shutil.copy(ROOT / "agents/shipped/hununga-v0.npz", tmp_path / "mine.npz")
    line = "play hununga --against mine.npz"
    for _ in range(2):
        monkeypatch.setattr(sys, "stdin", io.StringIO("quit\n"))
        status, out, _ = command(line)
        line = out.partition("To go on: meeplezoo ")[2].strip()
        assert (status, line) == (0, "play hununga-1.json --against mine.npz")
