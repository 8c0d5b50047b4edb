"""A request to stop is never a forfeit, and nothing that a worker prints disturbs it."""

import functools
import os
import signal
import sys

import pytest

import meeplezoo as mz

from helpers import needs_signals
from misfits import Broken, Caller, Interrupted, leave

pytestmark = needs_signals


class PreemptedError(Exception):
    pass


def preempt(*_):
    raise PreemptedError


def leave_once(number, _):
    signal.signal(number, signal.SIG_DFL)
    sys.exit(7)


class Handler:
    def __call__(self, *_):
        sys.exit(7)


@pytest.fixture(autouse=True)
def restored_handlers():
    before = {number: signal.getsignal(number) for number in (signal.SIGTERM, signal.SIGALRM)}
    yield
    for number, handler in before.items():
        signal.signal(number, handler)


@pytest.fixture
def fuse(tmp_path):
    (tmp_path / "fuse").touch()
    return tmp_path / "fuse"


def play(agent, **keywords):
    return mz.tournament(
        "bluff", {"it": agent, "coin": "random"}, games=12, batch_size=2, **keywords
    )


@pytest.mark.parametrize(
    ("by", "handler", "error"),
    [
        ("SIGTERM", leave, SystemExit),
        ("SIGTERM", leave_once, SystemExit),
        ("SIGTERM", functools.partial(leave, "why"), SystemExit),
        ("SIGTERM", Handler(), SystemExit),
        ("SIGTERM", Handler().__call__, SystemExit),
        ("SIGTERM", preempt, PreemptedError),
        ("SIGTERM", signal.default_int_handler, KeyboardInterrupt),
        ("SIGALRM", preempt, PreemptedError),
    ],
)
def test_what_a_signal_handler_raises_stops_the_tournament(tmp_path, fuse, by, handler, error):
    signal.signal(signal.Signals[by], handler)
    agent = Interrupted(None, 0, fuse, by)
    with pytest.raises(error):
        play(agent, out=tmp_path / "out")
    assert len(list(tmp_path.glob("out/batches/*.npz"))) == 2
    resumed = play(agent, out=tmp_path / "out")
    assert (resumed.forfeits, resumed.games) == ([], play(agent).games)


@pytest.mark.parametrize("grouped", [False, True])
def test_a_request_that_the_agent_turns_into_another_error_still_stops(grouped):
    def act(views):
        try:
            signal.raise_signal(signal.SIGTERM)
        except SystemExit as error:
            if not grouped:
                raise RuntimeError("no move") from None
            caught = error
        raise BaseExceptionGroup("tasks", [caught])

    signal.signal(signal.SIGTERM, leave)
    agent = Broken()
    agent.act_batch = act
    with pytest.raises(SystemExit, match="7"):
        mz.tournament("bluff", [agent, "random"], games=8)


def test_an_agents_own_alarm_is_its_fault():
    def act(view):
        signal.signal(signal.SIGALRM, preempt)
        signal.raise_signal(signal.SIGALRM)

    agent = Broken()
    agent.act = act
    assert play(agent).forfeits[0]["count"] == 12


def test_a_tournament_that_follows_a_ctrl_c_is_not_stopped_by_it():
    try:
        raise KeyboardInterrupt
    except KeyboardInterrupt:
        assert play(Broken()).forfeits[0]["count"] == 12


def test_a_handler_in_a_worker_stops_the_tournament_too(tmp_path, fuse):
    agent = f"misfits:Interrupted:fuse={fuse},handles=true"
    with pytest.raises(SystemExit, match="7"):
        play(agent, out=tmp_path / "out")
    assert play(agent, out=tmp_path / "out", on_illegal="raise").forfeits == []


def test_a_worker_that_a_schedulers_signal_ends_is_replaced(fuse):
    assert play(Interrupted(None, 0, fuse, "SIGUSR1"), workers=1).forfeits == []
    assert not fuse.exists()


def test_a_worker_may_print_and_read_as_it_starts(tmp_path, monkeypatch, capfd):
    site = "import sys; print('site banner', flush=True); sys.stdin.read()"
    (tmp_path / "sitecustomize.py").write_text(site)
    wrapper = tmp_path / "python"
    wrapper.write_text(f'#!/bin/sh\necho wrapper banner\nexec 3>&1 9<&0\n"{sys.executable}" "$@"\n')
    wrapper.chmod(0o755)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.setattr(sys, "executable", str(wrapper))
    assert play(Caller(True), workers=1).games == play(Caller(True)).games
    out, errors = capfd.readouterr()
    assert (out, "wrapper banner\nsite banner\n" in errors) == ("", True)
