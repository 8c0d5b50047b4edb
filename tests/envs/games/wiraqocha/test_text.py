"""The rules text and a view's text follow the options."""

import re

import pytest

import meeplezoo as mz

OF_THE_EXPANSION = (
    "serpent colony colonist helicopter patrol pact help oracle reserved demon priest sanctuary "
    "improve secret new"
)


def rules(**options):
    return " ".join(mz.load_game("wiraqocha", **options).rules_text.split())


@pytest.mark.parametrize("screens", [True, False])
@pytest.mark.parametrize("expansion", [True, False])
def test_only_the_rules_in_play_are_taught(expansion, screens):
    game = mz.load_game("wiraqocha", expansion=expansion, screens=screens, max_turns=40)
    words = set(re.findall("[a-z]+", game.rules_text.lower()))
    assert {word in words for word in OF_THE_EXPANSION.split()} == {expansion}
    assert ("screens" in words) == screens
    assert "after 40 turns" in " ".join(game.rules_text.split())
    view = game.new_state(seed=0).view().text()
    assert f"{'With' if expansion else 'Without'} the expansion" in view
    assert f"{'with' if screens else 'without'} screens. The game is cut off after 40 turns" in view


@pytest.mark.parametrize(
    ("players", "facts"),
    [
        (2, ["11 crystals", "21 cubes and 2 crystals", "6 discs of your", "1 cube: 1, 2, 6, 12."]),
        (4, ["7 crystals", "15 cubes and 1 crystal.", "5 discs of each", "6, 8, 12, caves."]),
    ],
)
def test_the_targets_and_the_tiles_follow_the_number_of_players(players, facts):
    assert [fact for fact in facts if fact not in rules(players=players)] == []


def test_the_components_of_ones_own_are_taught():
    text = rules(
        components={
            "tiles": {"7": {"cubes": 5, "vein": True}, "12": {"mountain": False, "pays_on": 6}},
            "cards": {"force field": {"cubes": 8}},
            "victory": {"2": {"relics": 2}},
        }
    )
    facts = ["5 cubes: 7.", "Veins: 7, 9,", "Mountains: 11, 4-4", "show 6: 12.", "field (8+1)"]
    assert [fact for fact in [*facts, "hold 2 relics"] if fact not in text] == []
