"""The rules text and a view's text follow the options."""

import pytest

import meeplezoo as mz


@pytest.mark.parametrize("ritual", [True, False])
@pytest.mark.parametrize("farmers", [True, False])
def test_only_the_rules_in_play_are_taught(farmers, ritual):
    game = mz.load_game("covenstead", farmers=farmers, ritual=ritual)
    rules, view = game.rules_text, game.new_state(seed=0).view().text()
    for words in ("farmers", "meeple field", "half-edge", "field:"):
        assert (words in rules) == farmers
    for words in ("ritual", "seat"):
        assert (words in rules) == ritual
    assert "D 4  city:N  road:EW" in rules
    assert ("Farmers count" in view, "There are no farmers" in view) == (farmers, not farmers)
    assert ("Ritual seats" in view, "There is no ritual" in view) == (ritual, not ritual)


def test_the_rules_give_the_players_and_the_seat_values_in_play():
    rules = mz.load_game("covenstead", players=5, seat_values=[9, 0, 4, 4, 7, 20]).rules_text
    assert "5 players" in rules
    assert "worth 9, 0, 4, 4, 7, 20" in rules
