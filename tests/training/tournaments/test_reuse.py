"""A stored game is reused for the same entrant, and for no other."""

import importlib
import random
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest

import meeplezoo as mz
from meeplezoo.training.tournaments.results.archive import Archive

from helpers import ROOT, run_python
from misfits import first_move

AGENT = """
import os, random, time
import numpy as np
import helper

BEGAN = time.time()
OFFSET = 0

class Mine:
    def __init__(self, path, noise):
        self._file, self._chance, self._weights = [path], [noise], None

    def act(self, view):
        assert BEGAN
        if self._weights is None:
            self._weights = np.loadtxt(self._file[0]) if self._file[0] else 0
        legal = view.legal_actions()
        if random.SystemRandom().random() < self._chance[0]:
            return random.SystemRandom().choice(legal)
        return legal[(helper.place() + OFFSET + int(self._weights)) % len(legal)]

def make(game, seed, path="", noise=0.0):
    return Mine(path, noise)

def unrelated():
    return 1
"""


@pytest.fixture
def project(tmp_path, monkeypatch):
    """Writes a user's modules. Gives `edit`, after which they are imported as by a new process."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    (tmp_path / "mine.py").write_text(AGENT)
    (tmp_path / "helper.py").write_text("def place():\n    return 0\n")
    (tmp_path / "weights.txt").write_text("0")

    def forget():
        for module in ("mine", "helper"):
            sys.modules.pop(module, None)
        importlib.invalidate_caches()

    def edit(name="mine.py", old="", new=""):
        text = (tmp_path / name).read_text()
        assert old in text
        (tmp_path / name).write_text(text.replace(old, new))
        forget()

    forget()  # another test's
    yield edit
    forget()


def play(agent, out="out", **keywords):
    keywords = {"games": 60, "batch_size": 20, "max_turns": 20, "on_illegal": "raise"} | keywords
    return mz.tournament("hununga", {"mine": agent, "random": "random"}, out=out, **keywords)


EDITS = {
    "code": ("mine.py", "legal[(helper", "legal[(1 + helper", "had other code"),
    "constant": ("mine.py", "OFFSET = 0", "OFFSET = 1", "had other values"),
    "helper": ("helper.py", "return 0", "return 1", "had other code"),
    "weights": ("weights.txt", "0", "1", "now chooses other moves"),
}


@pytest.mark.parametrize("noise", [0, 0.3])
@pytest.mark.parametrize("change", EDITS)
def test_an_edited_agent_is_refused_and_the_folder_stays_whole(project, change, noise):
    spec, (name, old, new, cause) = f"mine:make:path=weights.txt,noise={noise}", EDITS[change]
    first = play(spec)
    project(name, old, new)
    with pytest.raises(ValueError, match=f"a different tournament: the entrant 'mine' {cause}"):
        play(spec)
    assert mz.training.load_tournament("out").games == first.games


@pytest.mark.parametrize("noise", [0, 0.02, 0.3, 1])
def test_an_unchanged_agent_goes_on_and_the_result_says_what_was_reused(project, tmp_path, noise):
    first = play(spec := f"mine:make:noise={noise}")
    assert (first.games_reused, "Reused" in str(first)) == (0, False)
    (tmp_path / "out" / "batches" / "0000002.npz").unlink()
    project("mine.py", "    return 1", "    return 2  # another function, and a comment")
    again = play(spec)
    assert (again.games_reused, again.games[:40]) == (40, first.games[:40])
    assert "Reused 40 games" in str(again)


def test_the_command_refuses_an_edit_and_goes_on_without_one(project, tmp_path):
    line = "-m meeplezoo tournament hununga mine:make:noise=0.5 random --games 8 --out out"
    for reused in (False, True):
        assert ("Reused 8 games" in run_python(*line.split(), cwd=tmp_path).stdout) == reused
    project(*EDITS["helper"][:3])
    refused = run_python(*line.split(), cwd=tmp_path, check=False)
    assert (refused.returncode, "had other code" in refused.stderr) == (1, True)


def test_an_edit_that_changes_no_stored_decision_keeps_the_games(project):
    first = play("mine:make")
    project("mine.py", "assert BEGAN", "assert BEGAN > 1")
    assert play("mine:make").games == first.games


def test_an_edit_that_changes_one_decision_in_all_is_refused(project):
    rare = min(play("mine:make").games[-2:], key=lambda row: row["player_0"])
    result = mz.training.load_tournament("out")
    record = result.record(rare)
    states = (result.game.replay(record, n) for n in reversed(range(len(record["moves"]))))
    view = next(s.view() for s in states if s.player == 0 and len(s.legal_actions()) > 1)
    project(
        "mine.py",
        "assert BEGAN",
        f"if view.text() == {view.text()!r}: return view.legal_actions()[1]",
    )
    with pytest.raises(ValueError, match="had other code"):
        play("mine:make")


@pytest.mark.parametrize("is_seeded", [True, False])
def test_a_captured_number_counts(tmp_path, is_seeded):
    def agent(slope):
        def logits(observations, masks):
            noise = 0 * masks if is_seeded else np.random.default_rng().gumbel(size=masks.shape)
            return slope * np.arange(masks.shape[1]) + noise

        return mz.policy_agent(logits)

    for reused in (0, 60):
        assert play(agent(0.01), tmp_path).games_reused == reused
    with pytest.raises(ValueError, match="had other values"):
        play(agent(0.011), tmp_path)


def test_an_object_that_playing_has_changed_goes_on(tmp_path):
    calls = []

    class Lazy:
        def act(self, view):
            calls.append(1)
            if len(calls) == 700:
                raise KeyboardInterrupt
            self.weights = np.full(3, len(calls))
            return random.SystemRandom().choice(view.legal_actions())

    agent = Lazy()
    with pytest.raises(KeyboardInterrupt):
        play(agent, tmp_path)
    assert 0 < play(agent, tmp_path).games_reused < 60


def noisy_tables(game, seed):
    table = np.random.default_rng().normal(size=game.num_actions) / 1000
    return mz.policy_agent(lambda observations, masks: masks + table)


def test_a_factory_that_fills_arrays_at_random_goes_on(tmp_path):
    mz.register_agent("noisy-tables", noisy_tables)
    assert [play("noisy-tables", tmp_path).games_reused for _ in range(2)] == [0, 60]


def test_an_agent_that_differs_between_processes_goes_on(project):
    project("helper.py", "def place():\n    return 0", "import os\nplace = os.getpid")
    assert [play("mine:make", workers=1).games_reused for _ in range(2)] == [0, 60]


def test_stored_timeouts_need_not_come_again(project, tmp_path):
    slow = "if os.path.exists('busy'): os.remove('busy'), time.sleep(99)"
    project("mine.py", "assert BEGAN", slow)
    keywords = {"games": 2, "on_illegal": "forfeit", "move_timeout": 1}
    (tmp_path / "busy").touch()
    assert play("mine:make", **keywords).forfeits[0]["kind"] == "timeout"
    assert play("mine:make", **keywords).games_reused == 2


@pytest.mark.parametrize("spec", ["mine:loaded:path=w.npy", "mine:loaded"])
def test_weights_that_change_under_a_run_stop_it(project, monkeypatch, spec):
    loaded = """def loaded(game, seed, path=None):
    agent = Mine("", 0)
    agent._weights = np.load(path or f"{game.name[0] and 'w'}.npy")
    return agent

def unrelated"""
    project("mine.py", "def unrelated", loaded)
    np.save("w.npy", 0)
    put = Archive.put
    monkeypatch.setattr(Archive, "put", lambda *given: (put(*given), np.save("w.npy", 1)))
    with pytest.raises(ValueError, match="no result may mix two versions"):
        play(spec)


def test_a_worker_refuses_a_module_that_has_changed_since_the_start(project, monkeypatch, tmp_path):
    helper = tmp_path / "helper.py"
    prepare = Archive.prepare
    monkeypatch.setattr(
        Archive, "prepare", lambda one: (prepare(one), helper.write_text("place = lambda: 1"))
    )
    with pytest.raises(ValueError, match="helper.py' has changed since this run began"):
        play("mine:make", workers=1)


def test_a_language_model_is_known_by_its_code_and_never_asked_again(tmp_path):
    class Model:
        calls = 0

        def __init__(self, name, api_key):
            self.name, self.api_key = name, api_key

        def reply(self, messages):
            self.calls += 1
            return first_move(messages)

    play(mz.text_agent(Model("big", "old").reply), tmp_path, games=2)
    same = Model("big", "new")
    assert (play(mz.text_agent(same.reply), tmp_path, games=2).games_reused, same.calls) == (2, 0)
    for other in (Model("small", "old").reply, first_move):
        with pytest.raises(ValueError, match="the entrant 'mine' had other"):
            play(mz.text_agent(other), tmp_path, games=2)


@pytest.mark.long
def test_the_games_of_other_rules_are_refused(tmp_path):
    source = Path(shutil.copy(ROOT / "examples" / "pig.py", tmp_path))
    line = "-m meeplezoo --import pig.py tournament pig random random --games 20 --out out"
    run_python(*line.split(), cwd=tmp_path)
    assert "Reused 20 games" in run_python(*line.split(), cwd=tmp_path).stdout
    source.write_text(source.read_text().replace("at_risk += move + 1", "at_risk += move + 2"))
    assert "under other rules" in run_python(*line.split(), cwd=tmp_path, check=False).stderr


def score(agents, **keywords):
    return mz.benchmark(agents, games="hununga", on_illegal="raise", **keywords)


def test_a_benchmark_neither_reuses_nor_joins_the_games_of_another_version(project):
    assert [score({"a": "mine:make"}, out="old").games_reused for _ in range(2)] == [0, 700]
    project(*EDITS["constant"][:3])
    with pytest.raises(ValueError, match="different benchmark: in hununga-2, .* other values"):
        score({"a": "mine:make"}, out="old")
    with pytest.raises(ValueError, match="with other games, and would count as two training seeds"):
        score({"a": "mine:make"}, out="new", include="old")
    both = score({"a": "mine:make"}, out="new", include={"before": "old"})
    assert {(row["name"], row["seeds"]) for row in both.scores} == {("a", 1), ("before: a", 1)}
    assert both.games_reused == 700


def test_agents_that_load_other_weights_lazily_are_seeds_and_a_star_finds_them(project, tmp_path):
    for seed in range(2):
        (tmp_path / f"seed{seed}.npz").write_text(str(seed))
    assert score({"a": "mine:make:path=seed*.npz"}, out="out").scores[0]["seeds"] == 2
    with pytest.raises(FileNotFoundError, match=r"no file matches 'other\*.npz'"):
        score({"a": "mine:make:path=other*.npz"})
