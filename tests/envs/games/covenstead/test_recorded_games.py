"""Checks against data from elsewhere, which is not ours to commit. They skip where it is absent."""

import json
import os
from pathlib import Path

import pytest

import meeplezoo as mz
from meeplezoo.envs.games.covenstead import tiles

from helpers import ROOT, play

DATA = Path(os.environ.get("MEEPLEZOO_TEST_DATA", ROOT.parent / "shared" / "data"))


def read(name):
    if not (DATA / name).exists():
        pytest.skip(f"{name} is not in the folder that MEEPLEZOO_TEST_DATA names")
    return (DATA / name).read_text(encoding="utf-8")


def test_games_played_elsewhere_have_the_same_scores_at_every_turn():
    games = [json.loads(line) for line in read("carcassonne_games.jsonl").splitlines()]
    assert len(games) == 106
    for recorded in games:
        game = mz.load_game("covenstead", players=recorded["players"], ritual=False)
        state = game.new_state(manual_chance=True)
        for turn in recorded["turns"]:
            assert state.scores.tolist() == turn["scores_before"], recorded["source"]
            for name in turn["moves"]:
                assert state.player == (mz.CHANCE if name.startswith("draw") else turn["player"])
                play(state, name)
        assert state.is_over
        assert state.scores.tolist() == recorded["final"], recorded["source"]


def test_our_tile_set_is_the_reference_one():
    for design, tile in enumerate(json.loads(read("carcassonne_tiles.json"))["tiles"]):
        cities = [frozenset(map(tiles.SIDES.index, city["edges"])) for city in tile["cities"]]
        expected = {(tiles.CLOISTER, frozenset([tiles.CENTRE]), False, frozenset())}
        expected = expected if tile["cloister"] else set()
        for edges, city in zip(cities, tile["cities"], strict=True):
            expected.add((tiles.CITY, edges, city["pennant"], frozenset()))
        for road in tile["roads"]:
            expected.add((tiles.ROAD, frozenset(map(tiles.SIDES.index, road)), False, frozenset()))
        for field in tile["fields"]:
            ports = frozenset(tiles.HALF_EDGE + half for half in field["half_edges"])
            borders = frozenset(min(cities[index]) for index in field["cities"])
            expected.add((tiles.FIELD, ports, False, borders))
        assert (tiles.LETTERS[design], tiles.COPIES[design]) == (tile["id"], tile["count"])
        assert set(tiles.SEGMENTS[design][0]) == expected
