import ast
import shutil
import zipfile

import pytest

from catalogue import SHOWCASES
from helpers import ROOT, run_python

LAYERS = ["envs", "agents", "training", "api"]


def imports_of(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize("layer", LAYERS[:-1])
def test_imports_run_one_way(layer):
    allowed = tuple(f"meeplezoo.{below}." for below in LAYERS[: LAYERS.index(layer) + 1])
    for path in (ROOT / layer).rglob("*.py"):
        for name in imports_of(path):
            assert name.startswith(allowed) or not name.startswith("meeplezoo"), (path, name)


@pytest.mark.parametrize("folder", ["core", "adapters", "art", "replays", "testing", *SHOWCASES])
def test_no_game_is_imported_by_the_core_or_by_another(folder):
    games = tuple(f"meeplezoo.envs.{game}" for game in SHOWCASES if game != folder)
    for path in (ROOT / "envs" / folder).rglob("*.py"):
        assert not [name for name in imports_of(path) if name.startswith(games)], path


def test_the_wheel_holds_every_file_and_only_meeplezoo(tmp_path):
    expected = set()
    for layer in LAYERS:
        shutil.copytree(
            ROOT / layer, tmp_path / layer, ignore=shutil.ignore_patterns("__pycache__")
        )
        home = "meeplezoo" if layer == "api" else f"meeplezoo/{layer}"
        files = (path for path in (tmp_path / layer).rglob("*") if path.is_file())
        expected |= {f"{home}/{path.relative_to(tmp_path / layer).as_posix()}" for path in files}
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, tmp_path)
    run_python("-m", "build", "--wheel", "--no-isolation", cwd=tmp_path)
    with zipfile.ZipFile(next((tmp_path / "dist").glob("*.whl"))) as wheel:
        assert {name for name in wheel.namelist() if ".dist-info/" not in name} == expected
