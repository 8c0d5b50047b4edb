import ast

import pytest

from catalogue import SHOWCASES
from helpers import ROOT

LAYERS = ["envs", "agents", "training", "api"]


def imports_of(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{path}: a relative import would escape these checks"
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
