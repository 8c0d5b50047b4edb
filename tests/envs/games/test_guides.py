"""What each game asks a person, offers them to click, and tells them has happened."""

import functools
import itertools
import re

import numpy as np
import pytest

import meeplezoo as mz
from meeplezoo.envs.core import history, picture
from meeplezoo.envs.games.wiraqocha import about, questions, verbs
from meeplezoo.envs.games.wiraqocha import layout as wiraqocha
from meeplezoo.envs.rendering import log
from meeplezoo.play import prompts

import toys  # noqa: F401
from catalogue import SETUPS, SHOWCASES
from helpers import edited, play

each_game = pytest.mark.parametrize("name", SHOWCASES)


@functools.cache
def played(name, seed=0, **options):
    """A whole game, mostly as the heuristic would play it."""
    game = mz.load_game(name, **SHOWCASES[name] | options)
    state, agent = game.new_state(seed), mz.load_agent("heuristic", game, seed)
    generator = np.random.default_rng(seed)
    while not state.is_over:
        at_random = generator.random() < 0.3
        state.apply(
            generator.choice(state.legal_actions()) if at_random else agent.act(state.view())
        )
    return state


def steps_of(state):
    return history.steps(state.game, state.log)


def told(state, moves, reader=0):
    """The events of these moves, as a seat reads them."""
    entries = []
    for name in moves.split("; "):
        step = history.step_from(state, state.parse_action(name))
        entries.append(log.entry(step, reader))
        state = step.after
    return [line.text for line in log.lines(entries, reader) if line.kind == "event"]


def by_hand(name, moves, **options):
    return play(mz.load_game(name, **options).new_state(manual_chance=True), moves)


@each_game
@pytest.mark.parametrize("seeds", [[0], pytest.param(range(1, 9), marks=pytest.mark.long)], ids=str)
def test_every_decision_asks_you_and_every_legal_action_has_something_to_click(name, seeds):
    for step in itertools.chain(*(steps_of(played(name, seed)) for seed in seeds)):
        if (state := step.before).player < 0:
            continue
        asked, choices = prompts.question(state.view()), prompts.choices(state.view())
        assert re.search(r"\b[Yy]ou(rs?)?\b|^Pay ", asked), asked
        shapes = [list(map(int, s.split())) for s in re.findall('data-actions="(.*?)"', choices)]
        assert {first for first, *_ in shapes} == set(state.legal_actions())
        # A button that bears a move's bare name is one that the game did not supply.
        labels = set(re.findall('data-button="(.*?)"', choices))
        assert labels.isdisjoint(prompts.legal_moves(state.view()))
        for actions in shapes[:: max(len(shapes) // 4, 1)]:
            ahead = state.clone()
            for action in actions:
                ahead.apply(action)
        keys = (set(re.findall(f'data-{kind}="(.*?)"', choices)) for kind in ("when", "select"))
        assert next(keys) == next(keys)


def test_each_verb_of_wiraqocha_has_a_button_and_a_question():
    special = {wiraqocha.PASS, wiraqocha.SIGN, wiraqocha.HELP}
    assert about.VERBS.keys() == set(range(wiraqocha.VERBS)) - special
    assert questions._WHICH.keys() == set(np.flatnonzero(verbs.FIRST_ARGUMENT >= 0))


@pytest.mark.parametrize("name", ["hununga", "viginti", "covenstead"])
def test_the_events_account_for_every_point_and_mark_it(name):
    for state in (played(name, seed) for seed in range(4)):
        for step in steps_of(state):
            entry, gains = log.entry(step, None), np.zeros(state.game.players, int)
            for event in (event for event in entry.events if event.points):
                gains[event.seat] += event.points
                assert f">{event.points:+}<" in log.marks(step.after, [entry])
            assert gains.tolist() == (step.after.scores - step.before.scores).tolist()
        *rows, last = log.points(state, log.entries(state.game, state.log, 0), 0)
        assert np.sum([row[1:] for row in rows], 0).tolist() == last[1:] == state.scores.tolist()


def test_wiraqochas_events_account_for_the_goods_and_each_change_of_a_score():
    for state in (played("wiraqocha", seed) for seed in range(3)):
        entries = []
        for step in steps_of(state):
            entries.append(log.entry(step, None))
            said = " ".join(event.text for event in entries[-1].events)
            for seat in np.flatnonzero(step.after.scores != step.before.scores):
                assert f"to {step.after.scores[seat]}% of" in said or "won by" in said
            if income := re.search(r"player_(\d) collected (\d+)", said):
                seat, cubes = map(int, income.groups())
                gain = step.after.position.cubes[seat] - step.before.position.cubes[seat]
                assert gain == cubes + 2 * ("signed" in said)
        rows, pos = log.points(state, entries, None), state.position
        cards = [int(held).bit_count() for held in pos.cards]
        for kind, held in (("Crystals", pos.crystals), ("Relics", pos.relics), ("Cards", cards)):
            counted = [row[1:] for row in rows if row[0].startswith(kind)] or [[0, 0, 0]]
            assert np.sum(counted, 0).tolist() == list(held[:3])


def test_hununga_tells_of_a_capture_and_the_objective():
    state = by_hand("hununga", "roll 2; roll 3; use 2 d2; to d4; use 3 c2")
    assert told(state, "to c5") == ["You took the marker, which scores if it is kept for a turn."]
    state = play(state, "to c5; roll 1; roll 2")
    assert told(state, "use 2 c7; take c5; from c6; use 1 f7; to f6") == [
        "player_1 took your 1 on c5.",
        "You scored 1 for holding the objective.",
        "player_1 got a reroll token.",
    ]


def test_viginti_tells_whose_roll_it_was_a_lost_turn_and_a_knock_out():
    state = by_hand("viginti", "first 1; place c3; place b2; roll 3; roll 4", pawns=1)
    assert [line.text for line in log.lines(log.entries(state.game, state.log, 0), 0)][-2:] == [
        "player_1: roll 3, roll 4",
        "player_1 lost the turn, with a D20 below 11.",
    ]
    assert told(state, "roll 12; roll 1; roll 1; pick b2; to c3", reader=1) == [
        "player_0 took your pawn on c3.",
        "That knocked you out of the game.",
    ]


def test_covenstead_tells_what_scored_and_whom_the_ritual_took():
    state = by_hand("covenstead", "draw E; tile 0,-1 r2")
    assert told(state, "meeple city S") == ["You scored 4 for a city of 2 tiles."]
    for x in range(1, 6):
        play(state, f"ritual; draw U; tile {x},0 r1" if x < 5 else "ritual")
    assert prompts.question(state.view()).startswith("You filled the fifth seat.")
    assert told(state, "start; roll 4; roll 6") == [
        "The ritual took player_1's meeple in seat 4 as its victim.",
        "You scored 1 for seat 1 of the ritual.",
        "player_1 scored 2 for seat 2 of the ritual.",
        "You scored 3 for seat 3 of the ritual.",
        "player_1 scored 24 for the meeple lost in seat 4 of the ritual: 4 times a die of 6.",
        "You scored 5 for seat 5 of the ritual.",
    ]


def test_wiraqocha_asks_for_the_price_and_draws_a_camps_defence():
    def attacks_a_camp(state):
        pos = state.position
        is_paying = pos.phase == wiraqocha.PAYING and not pos.picked and pos.target < 12
        return is_paying and pos.disc[pos.target] == 0 and not pos.guard[pos.target]

    steps = itertools.chain.from_iterable(steps_of(played("wiraqocha", n)) for n in range(20))
    state = next(step.after for step in steps if attacks_a_camp(step.after))
    assert prompts.question(state.view()).startswith(
        f"Pay {state.position.target + 1} and beat a defence of 5: pick a die"
    )
    assert "An attack also needs a die above its defence of 5." in state.view().svg()


def test_what_a_screen_hides_changes_nothing_that_a_seat_is_asked_shown_or_told():
    def enrich(pos):
        pos.crystals[1:3] += 1
        pos.relics[1:3] = pos.relics[1:3] == 0

    state, compared = played("wiraqocha", screens=True), 0
    for number, step in enumerate(steps_of(state)):
        other = edited(step.before, enrich)
        if step.move not in other.legal_actions():
            continue
        twin = history.step_from(other, step.move)
        if twin.after.text(0) == step.after.text(0):
            compared += 1
            assert log.entry(twin, 0) == log.entry(step, 0)
        if number % 10 == 0:
            assert list(picture.parts(other, 0, ())) == list(picture.parts(step.before, 0, ()))
            assert other.scores_shown(0) == step.before.scores_shown(0)
        if other.player == 0:
            for shown in (prompts.question, prompts.choices):
                assert shown(other.view()) == shown(step.before.view())
    assert compared > 300


@each_game
def test_the_pages_rules_name_no_typed_move_and_have_whole_paragraphs(name):
    games = [mz.load_game(name, **options) for one, options in SETUPS if one == name]
    for text in map(prompts.rules, games):
        assert not re.search(r'"|half-edge|On it r is', text), text
        assert [line for line in text.splitlines()[1:] if line and line[-1] not in ".:"] == []


def test_a_game_without_a_guide_gets_a_question_buttons_and_events():
    state = by_hand("bluff", "deal 1; deal 4")
    assert prompts.question(state.view()) == "Choose your move: high or low."
    assert re.findall('data-button="(.*?)"', prompts.choices(state.view())) == ["high", "low"]
    entries = log.entries(state.game, play(state, "high; low").log, 0)
    assert [line.text for line in log.lines(entries, 0)] == [
        "chance: deal 1, deal ?",
        "You: high",
        "You gained 1.",
        "player_1: low",
    ]
    assert log.points(state, entries, 0) == [["By high", 1, 0], ["Score", 1, 0]]


def test_a_forfeit_is_an_event(hununga):
    (state := hununga.new_state(0)).forfeit()
    assert log.entries(hununga, state.log, 1)[-1].events[0].text == "player_0 forfeited the game."
