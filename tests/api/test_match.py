import pytest

import meeplezoo as mz
from meeplezoo.play.match import YOU, Match

from catalogue import SHOWCASES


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
        shown += match.take_new_moves()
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
    assert (match.record(), match.take_new_moves()) == (before, [])
    match.play(move)
    assert match.record() == after


def test_a_hint_is_legal_and_plays_nothing(match):
    before = match.record()
    assert match.hint() in match.legal_moves()
    assert match.record() == before


@pytest.mark.parametrize(
    ("options", "agent"), [({}, "expert"), (SHOWCASES["viginti"], "mcts")], ids=str
)
def test_hints_are_the_experts_on_any_board_that_it_knows(options, agent):
    game = mz.load_game("viginti", **options)
    match = Match(game.new_state(0), [YOU] + ["heuristic"] * (game.players - 1), 7)
    for _ in range(2):
        match.let_opponents_reply()
        view = match.view()
        assert match.hint() == view.action_name(mz.load_agent(agent, game, 7).act(view))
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
    assert [move.player for move in match.take_new_moves()].count(0) == 1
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
        assert match.record().items() >= match._now.state.record().items()
