"""Covenstead's position, options and action numbers."""

from typing import Final

import numpy as np

from meeplezoo.envs.games.covenstead.tiles import COPIES, DESIGNS, PORTS, SEGMENT_COUNT, TILES
from meeplezoo.envs.kit import BaseConfig, BasePosition, Int64, array

MOST_PLAYERS: Final = 5
MEEPLES: Final = 7
CHAIRS: Final = 6  # the ritual's seats, under a name that the players' do not have
MOST_SEAT_VALUE: Final = 99
MOST_CLOISTERS: Final = 6
CELLS: Final = 2 * TILES  # empty cells beside the board, at most, while a tile is left to place
REACH: Final = TILES + 1  # no coordinate that is looked at is farther from 0
STRIP: Final = 56  # columns to a word of `covered`
# City segments are numbered below this, so that a set of them is one word. The rest follow.
FIRST_OTHER_SEGMENT: Final = 63
SEGMENT_NUMBERS: Final = FIRST_OTHER_SEGMENT + int(COPIES.astype(int) @ SEGMENT_COUNT)

# Phases. The first four are chance nodes.
DRAWING, ROLLING_VICTIM, ROLLING_REWARD, ROLLING_LAST = range(4)
PLACING, DEPLOYING, START_OR_WAIT = range(4, 7)
PHASES: Final = 7

# Actions: where each block of numbers starts
PLACE: Final = 0  # a cell's rank, by y and then x, times four, plus the quarter turns
MEEPLE: Final = PLACE + 4 * CELLS  # 4 city edges, 4 road edges, 8 half-edges, the cloister
MEEPLE_CHOICES: Final = 17
RITUAL: Final = MEEPLE + MEEPLE_CHOICES
PASS: Final = RITUAL + 1
START: Final = PASS + 1
WAIT: Final = START + 1
NUM_ACTIONS: Final = WAIT + 1

# Outcomes: the designs, then the faces of a die
ROLL: Final = DESIGNS


class Position(BasePosition):
    phase: int
    mover: int
    in_hand: int  # a design, or NONE
    tiles_left: int
    pile = array(np.int8, DESIGNS)
    points = array(np.int32, MOST_PLAYERS)
    supply = array(np.int8, MOST_PLAYERS)

    # The ritual
    seated: int
    victim: int  # the chair that the first die named
    sitters = array(np.int8, CHAIRS)
    from_ritual = array(np.int32, MOST_PLAYERS)  # its part of `points`
    sacrificed = array(np.int8, MOST_PLAYERS)

    # Tiles, in the order laid
    laid: int
    x = array(np.int8, TILES)
    y = array(np.int8, TILES)
    design = array(np.int8, TILES)
    turns = array(np.int8, TILES)
    meeple_owner = array(np.int8, TILES)  # NONE if no meeple is on the tile now
    meeple_port = array(np.int8, TILES)
    deployed: int
    deployed_tiles = array(np.int8, MOST_PLAYERS * MEEPLES)  # those with a meeple
    segment_at = array(np.int16, TILES, PORTS + 1)
    covered = array(np.int64, 2 * REACH + 1, 2 * REACH // STRIP + 1)  # a bit for each cell
    cloister_count: int
    cloisters = array(np.int8, MOST_CLOISTERS)

    # The frontier: the empty cells beside the board, sorted by `cell_key`
    cell_count: int
    cell_keys = array(np.int16, CELLS + 2)
    cell_demands = array(np.int16, CELLS + 2)  # as FITTING_TURNS takes them
    cell_neighbours = array(np.int8, CELLS + 2, 4)  # the tile on each side, or NONE

    # Segments, joined into features. The columns after `parent` are a `Feature`, valid at roots.
    city_segments: int
    other_segments: int
    tiles_with = array(np.int8, 4)  # how many tiles hold each kind, to give each its bit in `tiles`
    finished_cities: Int64  # a bit for each of their segments
    parent = array(np.int16, SEGMENT_NUMBERS)
    kind = array(np.int8, SEGMENT_NUMBERS)
    gaps = array(np.int16, SEGMENT_NUMBERS)
    pennants = array(np.int8, SEGMENT_NUMBERS)
    meeples = array(np.int32, SEGMENT_NUMBERS)
    tiles = array(np.int64, SEGMENT_NUMBERS)
    cities = array(np.int64, SEGMENT_NUMBERS)


class Config(BaseConfig):
    ritual: bool
    farmers: bool
    seat_values = array(np.int32, CHAIRS)
