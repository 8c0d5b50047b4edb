"""Viginti's position, options and action numbers. Square 0 is a1, and squares run along ranks."""

from typing import Final

import numpy as np

from meeplezoo.envs.kit import BaseConfig, BasePosition, array

MOST_SIDE: Final = 20
MOST_SQUARES: Final = MOST_SIDE * MOST_SIDE
MOST_PLAYERS: Final = 4
MOST_PAWNS: Final = 15
D12: Final = 12
D20: Final = 20
FULL_PAD: Final = 240
FAR: Final = D20 + 1  # the distance to a square that no roll reaches
NONE: Final = -1  # no square, no seat

# Colours, in the order of their letters on a map
GRAY, RED, YELLOW, BLACK_HOME, WHITE_HOME = range(5)
LETTERS: Final = ".rYBW"

# Ways of walking
PAWN, PAWN_ON_DOUBLES, BLACK_CUBE, WHITE_CUBE = range(4)
GAITS: Final = 4

# Phases. The first four are chance nodes.
DRAWING_FIRST, ROLLING_D20, ROLLING_D12, ROLLING_DISTANCE = range(4)
PLACING, CHOOSING, PICKING, WALKING = range(4, 8)
PHASES: Final = 8

# Actions
CUBE: Final = 0
PAWNS: Final = 1
SQUARE: Final = 2  # then one for each square, whether to place on, to pick from or to step to

# Outcomes: the faces 1 to 20, then the seats
FIRST: Final = D20


class Position(BasePosition):
    phase: int
    mover: int  # whose turn it is, also while the dice roll
    placed: int  # pawns set up so far, by everyone
    d20: int  # this turn's opening roll; 0 until rolled
    d12: int
    gait: int
    steps: int  # left to walk
    walker: int  # the square of the piece that is walking, or NONE; a walking pawn is off `owner`
    pads = array(np.int16, MOST_PLAYERS)
    left = array(np.int16, MOST_PLAYERS)  # pawns in the game, set up or not
    standing = array(np.int16, MOST_PLAYERS)  # how many of `squares` are in use
    squares = array(np.int16, MOST_PLAYERS, MOST_PAWNS)
    owner = array(np.int8, MOST_SQUARES)  # the seat whose pawn stands there, or NONE


class Config(BaseConfig):
    pawns: int
    ranks: int
    files: int
    area: int
    yellow_count: int
    homes = array(np.int16, GAITS)  # of the two cubes
    yellows = array(np.int16, MOST_SQUARES)
    colour = array(np.int8, MOST_SQUARES)
    neighbours = array(np.int16, GAITS, MOST_SQUARES, 4)  # one step away by colour, or NONE
    distance = array(np.int8, GAITS, MOST_SQUARES, MOST_SQUARES)  # from, to; on an empty board
