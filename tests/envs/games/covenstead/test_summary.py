"""The encoding "summary" is held to what the tiles that are left would really do."""

import numpy as np
import pytest

import meeplezoo as mz
from meeplezoo.envs.games.covenstead import board, prospects, summary, tiles
from meeplezoo.envs.kit import offsets

from helpers import play, random_states

GAME = mz.load_game("covenstead", players=3)
ENCODER, SEAT, STAKES = GAME.encoder("summary"), offsets(summary.SEAT), offsets(summary.STAKES)


def seats(state, viewer):
    return ENCODER(state.view(viewer))[ENCODER.fields["seats"]].reshape(5, -1)


def test_the_counts_of_tiles_are_those_of_trying_each():
    pos = GAME.new_state(1).position
    pile = prospects.pile_of(pos)
    for demands in range(1, 256, 7):
        shown = [board.demand_on(demands, side) - 1 for side in range(4)]
        met = {side for side in range(4) if shown[side] in (tiles.CITY, tiles.ROAD)}

        def count(holds, shown=shown):
            return sum(
                pos.pile[design]
                for design in range(tiles.DESIGNS)
                if any(
                    all(kind in (-1, edge) for kind, edge in zip(shown, edges, strict=True))
                    and holds([one.ports for one in tiles.SEGMENTS[design][turns]])
                    for turns, edges in enumerate(tiles.EDGE_KIND[design])
                )
            )

        assert prospects.count_fitting(pile, demands) == count(lambda _: True)
        for side in met:
            ends = count(
                lambda ports, side=side, met=met: any({side} <= one <= met for one in ports)
            )
            assert prospects.count_ending(pile, demands, side) == ends
        if len(met) > 1:
            pair = set(sorted(met)[:2])
            joins = count(lambda ports, pair=pair: any(pair <= one for one in ports))
            assert prospects.count_joining(pile, demands, *pair) == joins


def test_a_knight_in_a_city_of_two_tiles_with_one_gap():
    state = play(GAME.new_state(manual_chance=True), "draw G", "tile 0,-1 r1", "meeple city N")
    mine = seats(state, 0)[0]
    city = mine[SEAT.stakes :]
    assert (city[STAKES.meeples], city[STAKES.points]) == (1 / 2, 2 / 8)
    # D, E, H, I, J, K and L have a city that ends at once: 3 + 5 + 3 + 2 + 3 + 3 + 3 of 70 tiles.
    assert city[STAKES.next_returning] == pytest.approx(22 / 70)
    assert seats(state, 1)[2, SEAT.lead_with_stakes] == pytest.approx(2 / 24)
    assert seats(state, 0)[:3, SEAT.moves_next].tolist() == [0, 1, 0]


def test_each_seat_has_the_same_stakes_whoever_looks():
    for number, state in enumerate(random_states(GAME, 1)):
        if number % 10 == 0:
            first, second = (seats(state, viewer)[:3, SEAT.turns :] for viewer in (0, 1))
            assert (np.roll(first, -1, axis=0) == second).all()
            assert not seats(state, 0)[3:].any()
