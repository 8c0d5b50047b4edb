import json

import pytest

import meeplezoo as mz

from helpers import play_randomly, pos_of
from valley import after, dice_due, goods, position, roll

TYPED = '[tiles."7"]\ncubes = 3\n\n[cards."force field"]\ncubes = 4\n'


def values_of(components):
    return mz.load_game("wiraqocha", components=components).options["components"]


def test_a_partial_file_overrides_only_what_it_names():
    expected = values_of(None)
    expected["tiles"]["7"]["cubes"], expected["cards"]["force field"]["cubes"] = 3, 4
    assert values_of(TYPED) == expected != values_of(None)
    assert values_of("\n") == values_of({}) == values_of(None)


@pytest.mark.parametrize(
    "data",
    [
        TYPED.encode(),
        TYPED.encode("utf-8-sig"),
        TYPED.encode("utf-16"),
        TYPED.replace("\n", "\r\n").encode(),
        f"# Café\n{TYPED}".encode("cp1252"),
        TYPED.replace('"force field"', "Force_Field").encode(),
        TYPED.replace('"7"', "\u201c7\u201d").encode(),
    ],
)
def test_however_it_is_saved(data, tmp_path):
    (tmp_path / "mine.toml").write_bytes(data)
    assert (
        values_of(tmp_path / "mine.toml")
        == values_of(str(tmp_path / "mine.toml"))
        == values_of(TYPED)
    )


def test_a_path_is_not_taken_for_a_setting_nor_a_setting_for_a_path(tmp_path):
    (tmp_path / "cubes=3.txt").write_text(TYPED)
    assert values_of(str(tmp_path / "cubes=3.txt")) == values_of(TYPED)
    assert values_of("tiles.7.cubes = 3  # as in mine.toml")["tiles"]["7"]["cubes"] == 3


def test_each_kind_of_value_reaches_the_rules():
    tiles = {"1": {"cubes": 5, "dice": 2, "pays_on": 6}, "2": {"mountain": True}}
    state = position(components={"tiles": tiles, "victory": {"3": {"crystals": 1}}})
    assert (goods(state, "cubes"), dice_due(state)) == (5, 5)
    assert goods(roll(state, 6, 2, 2, 2, 2), "cubes") == 6
    assert after(state, "conquer; at 2") == {"disc zeppelin"}
    assert position({"crystals": 1}, components="victory.3.crystals = 1").is_over
    in_a_line = pos_of(position(components={"rows": {"expansion_3_4": [29]}}))
    assert [int(near).bit_count() for near in in_a_line.neighbours] == [1, *[2] * 27, 1]


@pytest.mark.parametrize(
    ("components", "cause"),
    [
        ("[tile]\n", r"unknown key 'tile' \(did you mean 'tiles'\?\)"),
        ("tiles.13.cubes = 1", "unknown key 'tiles.13'"),
        ("tiles.7.cube = 1", r"unknown key 'tiles.7.cube' \(did you mean 'cubes'\?\)"),
        ("tiles.7 = 2", "tiles.7 must be a section with the keys cubes"),
        ("tiles.7.cubes = '2'", "tiles.7.cubes must be a whole number from 0 to 99, not '2'"),
        ("tiles.7.cubes = 1.5", "tiles.7.cubes must be a whole number"),
        ("tiles.7.vein = 1", "tiles.7.vein must be true or false"),
        ("cards.juggernaut.cubes = 99999999999", "cards.juggernaut.cubes must be"),
        (
            "cards.juggernaut.cubes = 1\ncards.Juggernaut.cubes = 2",
            "cards.juggernaut is given twice",
        ),
        ("victory.2.relics = 0", "victory.2.relics must be"),
        ("tiles.7.dice = 3", r"tiles.\*.dice come to 9, and a turn can hold 8"),
        ("tiles.7.pays_on = 1", "tiles.new 4.pays_on is 1, as is that of 7"),
        ("rows.base = [5, 5, 5, 5]", "rows.base has 20 hexes, and that game has 22 tiles"),
        ("rows.base = [22, 0]", "a row of rows.base must be"),
        ("rows.base = 22", "rows.base must be a list"),
        ("[tiles]\n7 = {cubes = }", "not valid TOML: .*line 2"),
        ("missing.toml", "'missing.toml' does not exist"),
        ("#\n" * 40_000, "longer than 65,536 characters"),
        (7, "must be a section with the keys tiles"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_fault_is_named_with_its_key(components, cause):
    with pytest.raises(ValueError, match=cause):
        values_of(components)


def test_a_record_carries_the_contents(tmp_path):
    path = tmp_path / "mine.toml"
    path.write_text(TYPED)
    state = play_randomly(mz.load_game("wiraqocha", components=path, max_turns=20).new_state(0))
    record = json.loads(json.dumps(state.record()))
    path.unlink()
    assert str(mz.load_game(record["game"], **record["options"]).replay(record)) == str(state)
