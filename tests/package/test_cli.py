import sys

import pytest

from meeplezoo import cli

from helpers import run_python


@pytest.fixture
def command(monkeypatch, capsys, tmp_path):
    """Runs the command line in a folder of its own; gives the status, the output and the errors."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path[:])

    def run(line):
        monkeypatch.setattr(sys, "argv", ["meeplezoo", *line.split(" ")])
        with pytest.raises(SystemExit) as exit_info:
            cli.main()
        return exit_info.value.code, *capsys.readouterr()

    return run


def test_games(command):
    status, out, _ = command("games")
    assert status == 0
    assert "hununga-v0" in out


def test_train_then_tournament(command):
    pytest.importorskip("sb3_contrib")
    line = "train hununga --steps 512 --out run -o max_turns=50 --set num_envs=16 --set gamma=.9"
    status, out, err = command(line)
    assert (status, out.strip()) == (0, "Wrote run/policy.npz")
    assert "512/512 steps" in err
    status, out, _ = command("tournament hununga run/policy.npz heuristic --games 10")
    assert status == 0
    assert out.index("heuristic") < out.index("run/policy.npz")
    assert "never overwritten" in command(line)[2]


def test_the_demo_ranks_its_policy(command, monkeypatch):
    pytest.importorskip("sb3_contrib")
    monkeypatch.setattr(cli, "_DEMO_STEPS", 4096)
    status, out, _ = command("demo")
    assert status == 0
    assert all(f"  {name}  " in out for name in ("just trained", "heuristic", "random"))


def test_a_factory_in_the_current_folder_and_its_own_error(command, tmp_path):
    (tmp_path / "broken_bot.py").write_text("def make(game, seed):\n    return {}['key']")
    status, _, err = command("tournament hununga broken_bot:make random")
    assert status == 1
    assert err.startswith("meeplezoo: error: KeyError: 'key'")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("tournament hunuga random random", "did you mean 'hununga'"),
        ("tournament hununga random", "number of entrants"),
        ("tournament hununga random no\nsuch\x1b.npz", "does not exist"),
        ("tournament hununga random random --games many", "Invalid value for '--games'"),
        ("tournament hununga random random -o max_turns", "--option takes NAME=VALUE"),
        ("tournament hununga random random -o max_turns=soon", "max_turns must be"),
        ("tournament hununga random random --players 5", "players must be 2"),
        ("train hununga", "Missing option '--out'"),
        ("train hununga --out run --steps -1", "steps must be"),
        ("train hununga --out run --set gama=1", "did you mean 'gamma'"),
        ("train hununga --out run --set out=x", "unknown name for --set 'out'"),
        ("dance", "No such command"),
    ],
)
def test_a_mistake_is_one_line_and_a_failure(command, tmp_path, line, cause):
    status, out, err = command(line)
    assert status != 0
    assert (out, err.count("\n"), "\x1b" in err) == ("", 1, False)
    assert cause in err
    assert not list(tmp_path.iterdir())


def test_a_missing_extra_gets_its_install_command(tmp_path):
    code = "import sys; sys.modules['torch'] = None; from meeplezoo.cli import main; main()"
    done = run_python("-c", code, "train", "hununga", "--out", "run", cwd=tmp_path, check=False)
    assert done.returncode == 1
    assert done.stderr.strip().endswith('pip install ".[train]"')
    assert not list(tmp_path.iterdir())
