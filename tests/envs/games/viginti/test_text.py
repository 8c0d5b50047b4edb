"""The rules text and a view's text follow the options."""

import meeplezoo as mz


def test_the_rules_give_the_players_the_pawns_and_the_limit_in_play():
    game = mz.load_game("viginti", players=3, pawns=15, max_turns=40)
    for words in ("3 players", "each has 15 pawns", "after 40 turns", "no pawns is skipped"):
        assert words in game.rules_text
    assert "cut off after 40 turns" in game.new_state(seed=0).view().text()


def test_the_rules_describe_the_board_in_play():
    assert "jump from a yellow square" in mz.load_game("viginti").rules_text
    text = mz.load_game("viginti", pawns=1, board=["r.rW", "Br.r"]).rules_text
    assert "2 rows of 4 squares" in text
    assert "yellow" not in text.lower()
