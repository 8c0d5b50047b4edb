"""A slip in a game of your own, made in examples/pig.py, gets an error that says what and where."""

import dataclasses
import runpy

import numpy as np
import pytest

import meeplezoo as mz
from meeplezoo.envs import Event, Guide
from meeplezoo.envs.core import registry
from meeplezoo.envs.testing import ContractError, check_game
from meeplezoo.envs.testing.positions import check_position

from helpers import ROOT, play_randomly
from toys import BLUFF

PIG = (ROOT / "examples" / "pig.py").read_text(encoding="utf-8")


@pytest.fixture
def pig_with(tmp_path, monkeypatch):
    monkeypatch.setattr(registry, "_definitions", dict(registry._definitions))

    def register(*changes):
        source = PIG
        for right, wrong in zip(changes[::2], changes[1::2], strict=True):
            assert right in source
            source = source.replace(right, wrong, 1)
        (tmp_path / "slip.py").write_text(source, encoding="utf-8")
        return runpy.run_path(str(tmp_path / "slip.py"), run_name="slip")

    return register


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ("pos, config, seat: f", "pos: f", r"text must be a function of \(pos, config, seat\)"),
        ("score=score", "score=None", "score must be a function of .*, not None"),
        ("lambda config: FIELDS", "FIELDS", r"encodings\['flat'\].fields must be a function"),
        ('"flat":', '"plain":', "needs an encoding named 'flat'"),
        ("envs.whole_number(50, 1, 1000)", "50", r"options\['goal'\] must be envs.Option"),
        ('"goal": envs', '"target": envs', "nothing sets Config.goal"),
        ("(envs.BasePosition)", "", "position must be a subclass of BasePosition"),
        ("at_risk: int", "at_risk: int = 5", "Position.at_risk .* every field starts at zero"),
        ("at_risk: int", "at_risk: float", "Position.at_risk must be int, bool or array"),
        ("at_risk: int", "size: int", "rename Position.size"),
        ("envs.array(np.int32, MOST_PLAYERS)", "np.zeros(4)", r"`banked = array\(dtype"),
        ('"goal": envs', '"players": envs', "rename the option 'players'"),
        ("envs.whole_number(50, 1, 1000)", "envs.Option([50], max)", "nothing sets Config.goal"),
        ("range(2, MOST_PLAYERS + 1)", "2", "players must be a range"),
    ],
)
def test_at_registration(pig_with, right, wrong, message):
    with pytest.raises(ValueError, match=f"cannot register pig: .*{message}"):
        pig_with(right, wrong)
    assert "pig" not in mz.games()


def test_longest_list_needs_an_array(pig_with):
    counted = "score=score, longest_list=lambda pos, config: 0"
    with pytest.raises(ValueError, match="last array, and this position has none"):
        pig_with(" = envs.array(np.int32, MOST_PLAYERS)", ": int", "score=score", counted)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        (
            ("pos.at_risk = 0", "pos.atrisk = 0"),
            r"no field 'atrisk' \(did you mean 'at_risk'\?\)\n.*slip.py:\d+, in end_turn: pos.atr",
        ),
        ((">= config.goal", ">= pos.goal"), "'goal' is a field of the config alone"),
        (("@compiled\ndef end_turn", "def end_turn"), r"end_turn\(\) needs @compiled too\n.*apply"),
        (("== ROLL:", "== ROL:"), "the name ROL is not defined\n.*move == ROL:"),
        (
            ("ROLL, HOLD =", "PIPS = [1, 2, 3, 4, 5, 6]\nROLL, HOLD =", "move + 1", "PIPS[move]"),
            "PIPS must be a number, a tuple or a NumPy array",
        ),
        (("return pos.banked[seat]", "return pos.mover[seat]"), r"(?s)getitem\(int32.*slip.py"),
        (("pos.turn += 1", "import math"), "unsupported opcode"),
    ],
)
def test_at_compiling(pig_with, changes, message):
    functions = pig_with(*changes)
    with pytest.raises(TypeError, match=message) as error:
        mz.load_game("pig").new_state()
    assert len(str(error.value)) < 800
    assert functions  # they must outlive the search for the line


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ("np.int32, MOST_PLAYERS)", "np.int32, 2)", r"IndexError.*\n.*slip.py:\d+, in score"),
        ("num_actions=2", "num_actions=1", "mark_legal raised IndexError.*num_actions places"),
        (', "my_turn": 1', "", r"write raised IndexError.*`fields` add up to\)\n.*in observe"),
        ("= 1, pos.at_risk > 0", "= 0, 0", "a 1 in the mask for at least one action"),
        ("weights[:] = 1", "weights[:] = 1 / 6", r"whole-number weights.*not \[0.167"),
        ("return pos.banked[seat]", "pos.banked[seat]", "must return a whole number, not None"),
        ("return pos.b", "pos.at_risk = 0\n    return pos.b", "score changed the position"),
        ("pos.turn += 1", "config.goal -= 1", "apply changed the config"),
        ("move + 1", "np.random.randint(2, 7)", "apply gave two results"),
        ("pos.mover = 0", "pos.mover = 0; pos.turn = -np.random.randint(10**6)", "start gave two"),
        ("+ 1) % config.players", "+ 1)", "pos.player is 3, which is no seat"),
        ("score=score", "score=score, longest_list=lambda pos, config: 9", "from 0 to 4, not 9"),
        (
            "score=score",
            "score=score, longest_list=lambda pos, config: 1",
            "items past longest_list",
        ),
        ('("roll", "hold")', '("roll",)', "action_name gives a text for action 1"),
        ("min(pos.at_risk / config.goal, 1)", "pos.at_risk", "0 to 1, but its at_risk holds"),
    ],
)
def test_by_the_contract(pig_with, right, wrong, message):
    pig_with(right, wrong)
    with pytest.raises(ContractError, match=message):
        check_game("pig", players=3)


def test_a_game_that_never_counts_a_turn_is_stopped(pig_with, monkeypatch):
    monkeypatch.setattr("meeplezoo.envs.testing.contract._LONGEST_TURN", 50)
    pig_with("pos.turn += 1", "pass", "number(50,", "number(1000,")
    with pytest.raises(ContractError, match="pos.turn counts a turn in 50 moves"):
        check_game("pig")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        (("pos.player = pos.mover\n", "pos.player = 7\n"), "pos.player to no seat"),
        (("move == 0:", "False:", "pos.player = pos.mover\n", "pass\n"), "without end"),
    ],
)
def test_unchecked_rules_neither_hang_nor_write_past_the_seats(pig_with, changes, message):
    pig_with(*changes)
    with pytest.raises(ValueError, match=message):
        mz.load_game("pig").playouts(10, seed=0)


def test_a_process_that_cannot_import_the_game_is_told_why():
    with pytest.raises(ValueError, match="register_game at the top level of a module"):
        registry.find_in("typed_in-v0", "__main__", None)


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ('"max_turns":', '"limit":', "only as the option 'max_turns'"),
        ("config: FIELDS", "config: 6", "fields must give names with lengths, not 6"),
        ("config: FIELDS", "config: FIELDS, rows_from='bank'", "did you mean 'banked'"),
    ],
)
def test_at_loading(pig_with, right, wrong, message):
    pig_with(right, wrong)
    with pytest.raises(ValueError, match=message):
        mz.load_game("pig")


def test_what_is_right_only_when_compiled_is_not_refused(pig_with):
    small_numbers = ("np.int32, MOST", "np.int8, MOST", "number(50,", "number(20,")
    pig_with(
        *small_numbers,
        *("return pos.banked[seat]", "return pos.banked[seat] * 200"),
        *("weights[:] = 1", "weights |= 1"),
        *("pos.turn += 1", "pos.turn += (pos.at_risk == 0) - (pos.at_risk < 0)"),
    )
    with pytest.warns(UserWarning, match=r"(?s)checked only compiled.*in end_turn.*int\(\)"):
        check_game("pig")


def test_a_number_is_copied_to_the_config_and_chance_is_even_by_default(pig_with):
    pig_with(
        *("goal: int", "goal: int\n    rate = envs.array(np.float32, 1)"),
        *("options={", 'options={"rate": envs.Option(0.5, lambda name, value: value), '),
        *("weigh_outcomes=weigh_outcomes,", "", "outcome_name=", "# "),
    )
    state = mz.load_game("pig").new_state(manual_chance=True)
    state.apply("roll")
    assert state.game.config.rate.tolist() == [0.5]
    assert state.chance_outcomes() == [(face, 1 / 6) for face in range(6)]
    assert state.action_name(5) == "outcome 5"


@pytest.mark.parametrize(
    ("guide", "message"),
    [
        (lambda pos, config: "?", r"guide must be envs.Guide"),
        (Guide(events=lambda pos, config: ()), r"guide.events must be a function of \(before, "),
        (Guide(rewording={"(": ""}), "guide.rewording must be a dict of regular expressions"),
    ],
)
def test_a_faulty_guide_is_refused(guide, message):
    with pytest.raises(ValueError, match=message):
        mz.register_game(dataclasses.replace(BLUFF, name="misguided", guide=guide))


@pytest.mark.parametrize(
    ("guide", "message"),
    [
        (Guide(question=lambda pos, config: None), "question gives a text"),
        (Guide(events=lambda *_: [Event("Dealt.", 7)]), "an event has a text and a seat"),
        (Guide(events=lambda _, after, *rest: [Event(f"{after.cards}")]), "events of .* keep secr"),
    ],
)
def test_a_guide_that_asks_nothing_or_gives_a_secret_away_is_found(guide, message):
    state, generator = (
        mz.load_game("bluff").new_state(0, manual_chance=True),
        np.random.default_rng(0),
    )
    play_randomly(state, moves=2).game.definition = dataclasses.replace(BLUFF, guide=guide)
    with pytest.raises(ContractError, match=message):
        [check_position(state, generator) for _ in range(5)]
