"""The rules text and a view's text follow the options."""

import meeplezoo as mz


def test_the_rules_give_the_army_the_target_and_the_limit_in_play():
    game = mz.load_game("hununga", army={"b3": 6, "h1": 5}, points_to_win=1, max_turns=40)
    text = " ".join(game.rules_text.split())
    assert "strengths: 5 on h1, 6 on b3. player_1" in text
    assert "The first to 1 point wins." in text
    assert "undecided after 40 turns" in text
    assert "cut off after 40 turns" in game.new_state(seed=0).view().text()
