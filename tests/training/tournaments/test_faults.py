import pytest

import meeplezoo as mz

from helpers import needs_signals
from misfits import BatchedMisfit, Broken, Caller, Misfit


def play(agent, games=24, **keywords):
    return mz.tournament("bluff", {"misfit": agent, "coin": "random"}, games=games, **keywords)


def check_forfeits(result, kind, cause):
    """The misfit forfeits just where it holds a 4, and the other games are played out."""
    guilty = []
    for row in result.games:
        seat, state = int(row["player_1"] == "misfit"), result.replay(row)
        assert state.returns.tolist() == [row["return_0"], row["return_1"]]
        if state.record()["moves"][seat] == "deal 4":
            guilty.append(row["game"])
            assert (row["forfeit"], row["forfeit_kind"]) == ("misfit", kind)
            assert (row[f"return_{seat}"], row["decisions"]) == (-1, seat)
            assert cause in row["forfeit_cause"]
        else:
            assert (row["forfeit"], row["forfeit_cause"], row["decisions"]) == (None, None, 2)
    assert 0 < len(guilty) < len(result.games)
    counted = {row["name"]: row["forfeits"] for row in result.ratings}
    assert counted == {"misfit": len(guilty), "coin": 0}
    assert f"misfit forfeited {len(guilty)} ({kind}); first in game {guilty[0]}" in str(result)


@pytest.mark.parametrize("agent", [Misfit, BatchedMisfit])
@pytest.mark.parametrize(
    ("fault", "kind", "cause"),
    [
        ("error", "error", "KeyError: '=1+1 <b>'"),
        ("cancelled", "error", "CancelledError"),
        ("quit", "error", "SystemExit"),
        ("illegal", "illegal", "illegal action 2 ('never')"),
    ],
)
def test_an_error_or_an_illegal_move_forfeits_that_game_alone(agent, fault, kind, cause):
    check_forfeits(play(agent(fault=fault)), kind, cause)


@pytest.mark.parametrize(
    ("agent", "keywords", "kind", "cause"),
    [
        pytest.param(
            "misfits:Misfit:fault=segfault", {}, "crash", "Segmentation fault", marks=needs_signals
        ),
        (BatchedMisfit(fault="exit"), {"workers": 1}, "crash", "exit status 3"),
        (Misfit(fault="hang"), {"move_timeout": 0.5, "workers": 2}, "timeout", "within 0.5 s"),
    ],
)
def test_a_crash_or_a_hang_forfeits_that_game_alone(agent, keywords, kind, cause):
    check_forfeits(play(agent, games=6, seed=1, **keywords), kind, cause)


@needs_signals
def test_an_agent_that_is_killed_again_and_again_forfeits_each_time():
    result = play(Misfit(fault="killed"), games=20, seed=1, batch_size=20, workers=1)
    check_forfeits(result, "crash", "Killed")
    assert result.forfeits[0]["count"] >= 4


def test_a_forfeit_says_nothing_about_the_bystanders(tmp_path):
    entrants = {"good": Caller(True), "bad": Caller(False), "coin": "random", "broken": Broken()}
    result = mz.tournament("bluff", entrants, games=48, players=3, out=tmp_path)
    rows = {row["name"]: row for row in result.ratings}
    pairs = {(pair["first"], pair["second"]): pair for pair in result.pairwise}
    assert list(rows) == ["good", "coin", "bad", "broken"]
    assert (pairs["good", "bad"]["duels"], pairs["good", "bad"]["share"]) == (12, 1)
    assert (pairs["bad", "broken"]["duels"], pairs["bad", "broken"]["share"]) == (24, 1)
    assert (rows["bad"]["win_share"], rows["broken"]["win_share"]) == (0, 0)
    assert sum(row["win_share"] for row in rows.values()) == pytest.approx(1)
    assert mz.training.load_tournament(tmp_path).ratings == result.ratings


def test_an_entrant_with_no_game_that_counts_has_no_share(tmp_path):
    entrants = {"good": Caller(True), "bad": Caller(False), "broken": Broken()}
    result = mz.tournament("bluff", entrants, games=30, players=3, out=tmp_path)
    assert [row["win_share"] for row in result.ratings] == [None, None, 0]
    pair = result.pairwise[0]
    assert (pair["duels"], pair["share"], pair["difference"]) == (0, None, 0)
    assert pair["difference_high"] > 400
    assert "n/a" in str(result)
    assert "<td>n/a</td>" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_a_forfeit_is_a_loss_in_each_of_the_offenders_seats():
    result = mz.tournament("bluff", {"coin": "random", "broken": Broken()}, games=8, players=4)
    assert [row["win_share"] for row in result.ratings] == [0.5, 0]
    assert (result.pairwise[0]["duels"], result.pairwise[0]["share"]) == (8 * 2 * 2, 1)


def test_an_illegal_move_in_a_batch_gets_no_second_try():
    answers = iter([[2, 0, 0], [0, 0, 0]])
    agent = BatchedMisfit()
    agent.act_batch = lambda views: next(answers)
    assert [row["count"] for row in play(agent, games=6).forfeits] == [1]


def test_compiling_is_not_on_an_entrants_clock(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))  # so the worker starts cold
    assert play(Caller(True), games=2, move_timeout=0.15).forfeits == []


def test_an_error_in_reset_forfeits():
    agent = Caller(True)
    agent.reset = lambda seed: 1 / 0
    assert [row["forfeit_kind"] for row in play(agent, games=4).games] == ["error"] * 4


@pytest.mark.parametrize("move", [2, -1, None, 0.5, "high", [0]])
def test_on_illegal_raise_names_the_entrant(move):
    cheat = Caller(True)
    cheat.act = lambda view: move
    with pytest.raises(mz.IllegalActionError, match="the entrant 'misfit'"):
        play(cheat, on_illegal="raise")


@pytest.mark.parametrize(
    ("fault", "keywords", "error"),
    [
        ("error", {}, KeyError),
        ("error", {"workers": 1}, KeyError),
        ("exit", {"workers": 1}, ChildProcessError),
        ("hang", {"move_timeout": 0.2}, TimeoutError),
    ],
)
def test_on_illegal_raise_stops_at_any_fault_and_frees_the_folder(tmp_path, fault, keywords, error):
    with pytest.raises(error, match="entrant 'misfit'"):
        play(Misfit(fault=fault), on_illegal="raise", batch_size=24, out=tmp_path, **keywords)
    assert not list(tmp_path.glob("[!.]*"))


def test_an_agent_that_cannot_be_sent_to_a_worker_is_named():
    agent = Caller(True)
    agent.moves = (move for move in range(2))
    with pytest.raises(ValueError, match="'misfit' cannot be sent to a worker.*MODULE:FACTORY"):
        play(agent, workers=2)
