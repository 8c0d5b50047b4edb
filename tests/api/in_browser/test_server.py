"""The server of the play page, on loopback and without a browser."""

import http.client
import json
import signal
import subprocess
import sys
import threading
from unittest import mock
from urllib.parse import urlsplit

import numpy as np

import meeplezoo as mz
from meeplezoo.play import record_file
from meeplezoo.play.browser.server import MOST_BYTES
from meeplezoo.play.browser.table import scene
from meeplezoo.play.match import Match

from browser import data_of
from helpers import needs_signals
from tables import saved_moves, served


def ask(address, path, body=None, **headers):
    parts = urlsplit(address)
    usual = {"Origin": f"http://{parts.netloc}", "Content-Type": "application/json"}
    headers = {key: value for key, value in (usual | headers).items() if value}
    connection = http.client.HTTPConnection(parts.netloc, timeout=100)
    try:
        data = None if body is None else json.dumps(body)
        connection.request("GET" if body is None else "POST", parts.path + path, data, headers)
        response = connection.getresponse()
        text = response.read().decode()
    finally:
        connection.close()
    return response.status, json.loads(text) if text[0] in '{"' else text


def settled(address):
    state = ask(address, "state")[1]
    while state["thinking"]:
        state = ask(address, f"state?after={state['version']}")[1]
    return state


def play(address, state, choose=0):
    body = {"position": state["position"], "actions": [state["legal"][choose][0]]}
    return ask(address, "play", body)


def test_only_the_games_own_page_is_answered(tmp_path):
    with served(tmp_path) as (table, address):
        state, before = settled(address), saved_moves(table)
        move = {"position": state["position"], "actions": [state["legal"][0][0]]}
        root, port = address.rsplit("/", 2)[0], urlsplit(address).port
        assert urlsplit(address).hostname == "127.0.0.1"
        for wrong in (f"{root}/", f"{root}/%C3%A9/", address[:-2] + "/"):
            assert ask(wrong, "state")[0] == ask(wrong, "play", move)[0] == 403
        assert ask(address, "state", Host=f"example.org:{port}", Origin=None)[0] == 403
        for origin in (None, "null", "http://example.org", "http://127.0.0.1:1"):
            assert ask(address, "play", move, Origin=origin)[0] == 403
        assert ask(address, "state", Host="localhost:9", Origin="http://localhost:9")[0] == 200
        assert ask(address, "play", move | {"more": "x" * MOST_BYTES})[0] == 413
        assert ask(address, "../../etc/passwd")[0] == ask(address, "table.py")[0] == 404
        for actions in ([], [10**30], [-1], ["pass"], [True], 3, [move["actions"][0], 328]):
            assert ask(address, "play", move | {"actions": actions})[0] == 400
        assert ask(address, "play", [1])[0] == ask(address, "analyse", move)[0] == 400
        assert saved_moves(table) == before


def test_a_move_from_a_stale_page_plays_nothing(tmp_path):
    with served(tmp_path) as (table, address):
        state = settled(address)
        (first, shown), after = play(address, state), saved_moves(table)
        assert (first, play(address, state), saved_moves(table)) == (200, (409, shown), after)


def test_a_slow_opponent_holds_nothing_up_and_a_failure_can_be_tried_again(tmp_path, capsys):
    may_answer, failures = threading.Event(), ["out of memory"]

    class Slow:
        def act(self, view):
            may_answer.wait()
            if failures:
                raise RuntimeError(failures.pop())
            return view.legal_actions()[0]

    mz.register_agent("slow", lambda game, seed: Slow())
    with served(tmp_path, against="slow") as (table, address):
        state = settled(address)
        while state["legal"]:
            state = play(address, state)[1]
        assert ask(address, "state")[1]["thinking"]
        assert ask(address, "undo", {"position": state["position"]})[0] == 409
        may_answer.set()
        assert "RuntimeError: out of memory" in settled(address)["fault"]
        assert ask(address, "retry", {"position": state["position"]})[0] == 200
        assert settled(address)["legal"]
        assert saved_moves(table) == table.match.record()["moves"]
    assert "out of memory" in capsys.readouterr().err


def test_stopping_leaves_a_record_that_has_gone_on_elsewhere(tmp_path):
    with served(tmp_path) as (table, _):
        table.file.path.write_text("newer")
    assert table.file.path.read_text() == "newer"


def test_a_full_disk_is_reported_and_the_next_move_saves_it_all(tmp_path):
    with served(tmp_path) as (table, address):
        with mock.patch.object(
            record_file, "write_chunks", side_effect=OSError(28, "No space left")
        ):
            state = play(address, settled(address))[1]
            status, refusal = ask(address, "new", {"position": state["position"]})
        assert (status, "a new one would lose it" in refusal["error"]) == (400, True)
        assert "No space left" in state["unsaved"]
        assert play(address, state)[1]["unsaved"] == ""
        settled(address)
        assert saved_moves(table) == table.match.record()["moves"]


def test_no_answer_depends_on_a_secret(tmp_path):
    """Each is the same as for a game in which all that the seat does not know is drawn afresh."""
    generator, differed = np.random.default_rng(0), 0
    with served(tmp_path, "wiraqocha", players=3, screens=True, max_turns=9) as (table, address):
        while not (state := settled(address))["result"]:
            match = table.match
            other = Match(match.view().sample_state(1), match.names, 0)
            differed += str(other._now.state) != str(match._now.state)
            expected = json.loads(json.dumps(scene(other, may_move=True)))
            assert {key: state[key] for key in expected} == expected
            assert state.pop("file") == "wiraqocha-1.json"
            assert all(len(json.dumps(state[key])) < 9 for key in state.keys() - expected.keys())
            if state["position"] % 8 == 0:
                advice = ask(address, "advice", {"position": state["position"]})[1]
                assert advice | {"position": 0} == json.loads(
                    json.dumps(other.advise() | {"position": 0})
                )
            play(address, state, generator.integers(len(state["legal"])))
        assert differed > 10
        ask(address, "analyse", {"position": state["position"]})
        while not state["has_replay"]:
            state = ask(address, f"state?after={state['version']}")[1]
        own = mz.write_replay(table.file.path, tmp_path / "own.html", seat=0, analyze="expert")
        assert data_of(ask(address, "replay")[1])["views"] == data_of(own.read_text())["views"]


def test_play_goes_on_from_the_analysed_game_whose_replay_stays(tmp_path):
    with served(tmp_path, points_to_win=1) as (table, address):
        while not (state := settled(address))["result"]:
            play(address, state)
        ended, moves = {"position": state["position"]}, saved_moves(table)
        assert ask(address, "play-on", ended | {"moves": 3})[0] == 400
        ask(address, "analyse", ended)
        while not state["has_replay"]:
            state = ask(address, f"state?after={state['version']}")[1]
        for wrong in ({"moves": len(moves) + 1}, {"moves": "3"}, {"moves": 3, "position": 0}):
            assert ask(address, "play-on", ended | wrong)[0] == 400
        for count in (3, 2):
            state = ask(address, "play-on", ended | {"moves": count})[1]
            assert (saved_moves(table), state["has_replay"]) == (moves[:count], False)
        assert (state["file"], ask(address, "replay")[0]) == ("hununga-3.json", 200)
        assert json.loads((tmp_path / "hununga-1.json").read_text())["moves"] == moves


# A shell starts a background job with Ctrl-C ignored, and the job's children inherit that.
WITH_CTRL_C = """import runpy, signal
signal.signal(signal.SIGINT, signal.default_int_handler)
runpy.run_module("meeplezoo", run_name="__main__")"""


@needs_signals
def test_the_command_goes_on_after_a_kill(tmp_path, monkeypatch):
    monkeypatch.setenv("SSH_CONNECTION", "so that no browser is opened")

    def start(*words):
        line = [sys.executable, "-c", WITH_CTRL_C, "play", *words, "--browser"]
        return subprocess.Popen(line, cwd=tmp_path, stdout=subprocess.PIPE, text=True)

    with start("hununga", "--against", "heuristic", "--seat", "1") as first:
        address = first.stdout.readline().split()[-1]
        before = play(address, settled(address))[1]
        first.kill()
    with start("hununga-1.json", "--port", str(urlsplit(address).port)) as second:
        again = second.stdout.readline().split()[-1]
        after, old_token = settled(again), ask(address, "state")[0]
        second.send_signal(signal.SIGINT)
        assert "To go on: meeplezoo play hununga-1.json --browser" in second.stdout.read()
    assert (after["log"], after["seat"], old_token) == (before["log"], 1, 403)
