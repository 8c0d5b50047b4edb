import pytest

import meeplezoo as mz
from meeplezoo.play.typed_moves import in_reading_order, read_move

from catalogue import SHOWCASES
from helpers import random_states

NAMES = ["use 2 d2", "use 5 d2", "use 5 e2", "tile -1,2 r3", "die 1", "die 12", "pass"]


@pytest.mark.parametrize(
    ("typed", "name", "left"),
    [
        ("USE5  d2", "use 5 d2", ""),
        ("#2", "use 5 d2", ""),
        ("# 2", "use 5 d2", ""),
        ("3", "use 5 e2", ""),
        ("2 d2", "use 2 d2", ""),
        ("e2", "use 5 e2", ""),
        ("use 5 e2 to e7", "use 5 e2", "to e7"),
        ("-1, 2 r3 pass", "tile -1,2 r3", "pass"),
        ("die 12", "die 12", ""),
        ("die 1 die 1", "die 1", "die 1"),
    ],
)
def test_ways_to_type_a_move(typed, name, left):
    index, rest = read_move(typed.split(), NAMES)
    assert (NAMES[index], " ".join(rest)) == (name, left)


@pytest.mark.parametrize(
    ("typed", "answer"),
    [
        ("d2", "The nearest: use 2 d2; use 5 d2;"),
        ("tile -1,2 r1", "The nearest: tile -1,2 r3;"),
        ("12", "numbered 1 to 7"),
        ("0", "numbered 1 to 7"),
    ],
)
def test_a_wrong_move_gets_the_nearest_legal_ones(typed, answer):
    with pytest.raises(ValueError, match=answer):
        read_move(typed.split(), NAMES)


@pytest.mark.parametrize(
    ("typed", "names", "answer"),
    [
        ("3", ["die 1", "die 3", "die 5"], "Type #3 for 'die 5', or type the name: die 3"),
        ("1", ["use 1 c1", "use 1 d2"], "Type #1 for 'use 1 c1', or type the name: use 1 d2"),
        ("01", ["meeple cloister", "meeple field 1"], "or type the name: meeple field 1"),
        ("1", ["at 3", "at 1-1"], "or type the name: at 1-1"),
        ("5", ["die 1", "die 5"], "numbered 1 to 2. To play a move by its name, type: die 5"),
        ("die 1 2", ["die 1", "die 2", "die 12"], "put ; between them. Or type the name: die 12"),
        ("die 1 2", ["die 2", "die 12"], "is not a legal move"),
        ("at 4 5 6", ["at 4", "at 4-5-6"], "Or type the name: at 4-5-6"),
        ("at 1 1", ["at 1", "at 1-1", "at 11"], "Or type the name: at 1-1; at 11"),
        ("a1 1", ["place a1", "place a11"], "Or type the name: place a11"),
        ("build res", ["build", "build reserved"], "Or type the name: build reserved"),
        ("explorer", ["disc android explorer", "disc explorer"], "is not a legal move"),
    ],
)
def test_words_that_might_mean_two_moves_are_refused(typed, names, answer):
    with pytest.raises(ValueError, match=answer):
        read_move(typed.split(), names)


@pytest.mark.parametrize(
    ("typed", "names", "index"),
    [
        ("2", ["die 1", "die 2"], 1),
        ("build reserved", ["build", "build reserved"], 1),
        ("priest", ["die priest", "priest"], 1),
        ("2", ["2", "3"], 0),
        ("MOVE 1 2", ["move 1", "move 1 2"], 1),
    ],
)
def test_words_with_one_meaning_are_played(typed, names, index):
    found, rest = read_move(typed.split(), names)
    assert (found, list(rest)) == (index, [])


@pytest.mark.parametrize("name", SHOWCASES)
def test_each_move_of_a_game_can_be_said_by_its_name_and_by_its_place(name):
    lists = {
        tuple(in_reading_order(map(state.action_name, state.legal_actions())))
        for state in random_states(mz.load_game(name, **SHOWCASES[name]), games=1)
    }
    for names in lists:
        for index, move in enumerate(names):
            assert read_move(move.split(), names)[0] == read_move([f"#{index + 1}"], names)[0]
            assert read_move(move.split(), names) == (index, [])
