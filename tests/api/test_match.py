import numpy as np
import pytest

import meeplezoo as mz
from meeplezoo.envs.rendering import log
from meeplezoo.play.advice import advise
from meeplezoo.play.match import YOU, Match

from catalogue import SHOWCASES
from helpers import random_states


class Remembering:
    def __init__(self):
        self.seeds, self.seats = [], set()

    def reset(self, seed):
        self.seeds.append(seed)

    def act(self, view):
        PLAYED[id(self)] = self
        assert self.seeds, "it must be reset before its first move"
        self.seats.add(view.seat)
        return view.legal_actions()[0]


PLAYED = {}
SHARED = Remembering()


def finish_turn(match):
    while match.is_your_turn:
        match.play(match.legal_moves()[0])


@pytest.fixture
def match(hununga):
    return Match(hununga.new_state(3), [YOU, "random"], 3)


def test_a_whole_game_needs_no_terminal(hununga, capsys):
    match, shown = Match(hununga.new_state(1), ["heuristic", YOU], 1), []
    assert (match.seat, match.is_your_turn, match.legal_moves()) == (1, False, [])
    while not match.is_over:
        match.let_opponents_reply()
        finish_turn(match)
        shown += [entry.move for entry in match.take_news()]
    record = match.record()
    assert (record["names"], record["seed"]) == (["heuristic", YOU], 1)
    assert match.your_return == hununga.replay(record).returns[1] == -1
    assert shown == match.view().history()
    assert capsys.readouterr().out == ""


def test_a_move_that_is_illegal_or_out_of_turn_changes_nothing(match):
    before = match.record()
    with pytest.raises(mz.IllegalActionError):
        match.play("fly")
    assert match.record() == before
    with pytest.raises(ValueError, match="no move of yours"):
        match.undo()
    finish_turn(match)
    with pytest.raises(mz.IllegalActionError, match="player_0 is not to move"):
        match.play("pass")


def test_undo_takes_back_the_replies_too_and_keeps_the_dice(match):
    while match.is_your_turn:
        before, move = match.record(), match.legal_moves()[0]
        match.play(move)
    after = match.record()
    match.let_opponents_reply()
    match.undo()
    assert (match.record(), match.take_news()) == (before, [])
    match.play(move)
    assert match.record() == after


def test_a_hint_is_a_whole_move_that_holds_at_each_step_and_plays_nothing(match):
    before, steps = match.record(), match.hint().split("; ")
    assert (match.record(), steps[0].split()[0], len(steps) > 1) == (before, "use", True)
    for number, step in enumerate(steps):
        assert match.hint().split("; ") == steps[number:]
        match.play(step)


def test_advice_is_in_the_order_of_its_figures_and_the_chances_sum_to_one():
    class Inconsistent:
        """Its values sum to 112%, and it prefers a move that has not the highest value."""

        def reset(self, seed):
            pass

        def analyze(self, view):
            legal, (shares, values) = view.legal_actions()[:5], np.zeros((2, view.game.num_actions))
            shares[legal] = [0.4, 0.3, 0.15, 0.1, 0.05][: len(legal)]
            values[legal] = [0.2, -0.9, 0.6, 0.16, 0.0][: len(legal)]
            return mz.Analysis(shares, np.array([0.2, 0.0, 0.0, -0.04]), values)

    view = next(
        s for s in random_states(mz.load_game("viginti", players=4), 1) if s.player == 0
    ).view()
    found, names = (
        advise(view, Inconsistent(), 0),
        list(map(view.action_name, view.legal_actions())),
    )
    assert found["chances"] == [0.36, 0.22, 0.22, 0.2]
    assert [tuple(one.values()) for one in found["best"]] == [
        (names[0], 0.36),
        (names[3], 0.33),
        (names[4], 0.21),
        (names[1], 0),
    ]


def test_a_new_game_has_a_new_seed_each_time_that_a_record_is_resumed(hununga):
    seeds = {Match(hununga.new_state(3), [YOU, "random"], 3).next().record()["seed"] for _ in "ab"}
    assert len(seeds - {3}) == 2


def test_a_branch_goes_on_from_any_move_with_dice_that_roll(match):
    finish_turn(match)
    moves = match.record()["moves"]
    assert match.branch(3).record()["moves"] == moves[:3]
    assert match.branch(1).is_your_turn
    with pytest.raises(ValueError, match=f"from 0 to {len(moves)}"):
        match.branch(len(moves) + 1)


@pytest.mark.parametrize(
    ("options", "agent"), [({}, "expert"), (SHOWCASES["viginti"], "mcts")], ids=str
)
def test_hints_are_the_experts_on_any_board_that_it_knows(options, agent):
    game = mz.load_game("viginti", **options)
    match = Match(game.new_state(0), [YOU] + ["heuristic"] * (game.players - 1), 7)
    for _ in range(2):
        match.let_opponents_reply()
        view = match.view()
        best = mz.load_agent(agent, game, 7).analyze(view).probabilities.argmax()
        assert match.hint().split("; ")[0] == view.action_name(best)
        match.play(match.legal_moves()[0])


def test_an_interrupted_reply_keeps_the_moves_before_it_and_can_go_on(hununga):
    class Interrupted:
        calls = 0

        def act(self, view):
            self.calls += 1
            if self.calls == 2:
                raise KeyboardInterrupt
            return view.legal_actions()[0]

    mz.register_agent("interrupted", lambda game, seed: Interrupted())
    match = Match(hununga.new_state(3), ["interrupted", YOU], 3)
    with pytest.raises(KeyboardInterrupt):
        match.let_opponents_reply()
    assert [entry.move.player for entry in match.take_news()].count(0) == 1
    match.let_opponents_reply()
    assert match.is_your_turn


@pytest.mark.parametrize("make", [Remembering, lambda: SHARED], ids=["new", "shared"])
def test_an_opponent_that_remembers_is_reset_and_has_an_object_for_each_seat(make):
    PLAYED.clear()
    mz.register_agent("remembering", lambda game, seed: make())
    game = mz.load_game("viginti", **SHOWCASES["viginti"])
    match = Match(game.new_state(0), ["remembering", YOU, "remembering"], 0)
    for _ in range(3):
        match.let_opponents_reply()
        finish_turn(match)
    first, second = sorted(PLAYED.values(), key=lambda agent: min(agent.seats))
    assert (first.seats, second.seats) == ({0}, {2})
    assert len(first.seeds) == 1
    assert first.seeds[-1] != second.seeds[-1]


@pytest.mark.parametrize("name", SHOWCASES)
def test_the_kept_record_and_history_are_the_states_own(name):
    game = mz.load_game(name, **SHOWCASES[name])
    resumed = game.replay(game.new_state(0).record(), 1).clone(seed=5)
    match = Match(resumed, [YOU] + ["random"] * (game.players - 1), 0)
    for step in range(12):
        match.let_opponents_reply()
        if not match.is_over:
            match.play(match.legal_moves()[-1])
            if step % 4 == 0:
                match.undo()
        assert match.history() == match.view().history()
        assert match.entries() == log.entries(game, match._now.state.log, 0)
        assert match.record().items() >= match._now.state.record().items()
