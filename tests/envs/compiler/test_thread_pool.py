import os
import threading
import time

import pytest

from meeplezoo.envs.compiler import thread_pool
from meeplezoo.envs.compiler.thread_pool import run_split


@pytest.fixture(autouse=True)
def _no_pool_yet(monkeypatch):
    monkeypatch.setattr(thread_pool, "_idle", {})


def threads_of(count):
    return run_split(lambda *share: threading.current_thread(), range(64), count)[1:]


def test_a_sweep_over_numbers_of_threads_shares_one_pool():
    used = {thread for count in range(2, 33) for thread in threads_of(count)}
    assert len(used) == 31


def test_idle_threads_end_and_others_start_when_needed(monkeypatch):
    monkeypatch.setattr(thread_pool, "_IDLE_SECONDS", 0.002)
    for pause in range(40):  # some of these runs meet a thread that is just about to end
        time.sleep(pause / 10_000)
        threads = threads_of(4)
        assert len(set(threads)) == 3
    for thread in threads:
        thread.join(60)
        assert not thread.is_alive()


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="needs processor affinity")
def test_threads_do_not_spin_on_a_core_that_they_share(monkeypatch):
    monkeypatch.setattr(thread_pool, "compiled_spin", lambda: pytest.fail("it spins"))
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(allowed)})
    try:
        assert len(threads_of(2)) == 1
    finally:
        os.sched_setaffinity(0, allowed)
