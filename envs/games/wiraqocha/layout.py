"""Wiraqocha's position, options and action numbers."""

import math
from typing import Final

import numpy as np

from meeplezoo.envs.games.wiraqocha.parts import CARDS, DISCS, OPEN_ROUTES, ROUTES, TILES, TROOPS
from meeplezoo.envs.kit import BaseConfig, BasePosition, Int64, array

MOST_PLAYERS: Final = 4
HIGHEST_DIE: Final = 12  # cubes can raise a die this far
HIGHEST_GUARD: Final = 6  # a die in defence counts for this at most
MOST_DICE: Final = 14  # in one turn; with the Priest's, as many as a set of dice can hold
MOST_GUESSES: Final = 720  # the orders of the six cards whose places a seat can be unsure of

# The sizes of the tables of hands.py
DEFENCES: Final = HIGHEST_GUARD + 1
HAND_DICE, HAND_FACES, HAND_CHANGES = 6, 7, 2
HANDS: Final = math.comb(HAND_DICE + HAND_FACES, HAND_DICE)

# Stages
SET_UP, PHASE_ONE, PHASE_TWO = range(3)

# What the game is waiting for: chance,
LAYING, DEALING, PEEKING, SEALING, ROLLING = range(5)
# a decision that stands alone, or a verb,
MUSTERING, SIGNING, CONSULTING, RESERVING, RECOVERING, CHOOSING = range(5, 11)
# a verb's first argument, or a later one: a disc, the booty, a defence die, a price, the dice,
NAMING, SENDING, CLAIMING, GUARDING, OFFERING, PAYING = range(11, 17)
# or the defender's patrol.
INTERCEPTING: Final = 17
PHASES: Final = 18
# What it does by itself, between those
BEGINNING, NEARING_ORACLE, COLLECTING, STRIKING, RESUMING, ENDING = range(PHASES, PHASES + 6)

# Actions: the verbs, and then a block of numbers for each kind of argument
VERB_NAMES: Final = (
    *("pass", "sign", "oracle"),
    *("roll", "withdraw", "transport", "priest"),
    *("demon", "improve", "help"),
    *("conquer", "loot", "defend", "raise", "lower", "reroll", "extra", "buy", "build"),
    *("build reserved", "factory", "fortress", "field", "exoskeleton", "probe", "ray", "end"),
)
PASS, SIGN, CONSULT = range(3)
ROLL, WITHDRAW, TRANSPORT, SEND_PRIEST = range(3, 7)  # Phase I
SEND_DEMON, IMPROVE, HELP = range(7, 10)  # either phase
CONQUER, LOOT, DEFEND, RAISE, LOWER, REROLL, EXTRA, BUY, BUILD, BUILD_RESERVED = range(10, 20)
USE_FACTORY, USE_FORTRESS, USE_FIELD, USE_EXOSKELETON, USE_PROBE, USE_RAY, END = range(20, 27)
VERBS: Final = len(VERB_NAMES)
TILE: Final = VERBS
DISC: Final = TILE + TILES
CARD: Final = DISC + DISCS
DIE: Final = CARD + CARDS  # 1 to 12
PRIESTS_DIE: Final = DIE + HIGHEST_DIE
CUBES, CRYSTAL, RELIC = range(PRIESTS_DIE + 1, PRIESTS_DIE + 4)
NUM_ACTIONS: Final = RELIC + 1

# Outcomes: the tiles, the cards, a die's faces, the objectives
DRAWN_CARD: Final = TILES
FACE: Final = DRAWN_CARD + CARDS
OBJECTIVE: Final = FACE + 6
NUM_OUTCOMES: Final = OBJECTIVE + ROUTES - OPEN_ROUTES


class Position(BasePosition):
    """Fields marked secret are redrawn by hidden.py. Arrays are by seat, or else by tile.

    Pickled samples hold these very bytes, so a change of layout needs a migration.
    """

    stage: int
    phase: int
    mover: int  # whose turn it is
    route: int  # how the game was won, or NONE

    # The turn
    dice: Int64  # the unused ones, as dice.py packs them
    to_roll: int
    rerolls: int
    used: int  # a bit for each verb that has been carried out this turn
    priest_spent: bool

    # The action being put together
    verb: int
    target: int
    source: int  # the tile that the disc comes from, or NONE for the reserve
    sent: int  # the disc; secret if `sent_unseen`
    sent_unseen: bool
    booty: int  # an action number
    picked: Int64  # dice

    # The valley
    valley: int  # the tiles that are laid and not destroyed
    laid: int
    relic_tiles: int
    demon: int
    priest: int
    fortress: int
    field: int
    hex_of = array(np.int8, TILES)
    neighbours = array(np.int32, TILES)
    owner = array(np.int8, TILES)
    disc = array(np.int8, TILES)
    guard = array(np.int8, TILES)  # its defence die, or 0

    # The players
    held = array(np.int32, MOST_PLAYERS)
    camp = array(np.int8, MOST_PLAYERS)  # its tile, or NONE
    cubes = array(np.int32, MOST_PLAYERS)
    crystals = array(np.int32, MOST_PLAYERS)
    relics = array(np.int32, MOST_PLAYERS)
    cards = array(np.int32, MOST_PLAYERS)
    step = array(np.int8, MOST_PLAYERS)  # of the pact; 0 without one
    objective = array(np.int8, MOST_PLAYERS)  # secret
    ruled_out = array(np.int32, MOST_PLAYERS)  # objectives that all can see are not the seat's

    # Their discs, counted by face
    mustered: int
    reserve = array(np.int8, MOST_PLAYERS, DISCS)  # those whose faces are public
    unseen = array(np.int8, MOST_PLAYERS, DISCS)  # secret: the rest of the reserve
    shown = array(np.int8, MOST_PLAYERS, DISCS)
    graveyard = array(np.int8, MOST_PLAYERS, DISCS)
    plausible = array(np.int8, MOST_PLAYERS, 1 << TROOPS)  # choices of sides that fit what all saw

    # The cards
    market: int
    face_down: int  # in the deck or reserved
    improved: int
    wrecked: int  # cards whose disc was destroyed
    field_spent: bool
    ray_spent: bool
    reservers: int  # a bit for each seat that has a reserved card
    stacked: int  # how many of the deck's top cards are settled, having been seen
    peeked: int
    order: int  # secret: those cards and the reserved ones, as deck.py packs them
    sure = array(np.int32, MOST_PLAYERS)  # the places in `order` that all know the seat to know
    guess_count = array(np.int32, MOST_PLAYERS + 1)  # secret, as are the guesses
    guesses = array(np.int32, MOST_PLAYERS + 1, MOST_GUESSES)  # the last row is a work buffer


class Config(BaseConfig):
    expansion: bool
    screens: bool
    tiles: int  # the set in play
    mountains: int
    veins: int
    relic_tiles: int
    relics_to_win: int
    crystals_to_win: int
    leviathan_cubes: int
    leviathan_crystals: int
    # By tile
    cubes = array(np.int32, TILES)
    dice = array(np.int32, TILES)
    rerolls = array(np.int32, TILES)
    # By a die's face: the jungle that it pays, or NONE
    jungle = array(np.int32, HIGHEST_DIE + 1)
    # By hex, in reading order. Columns are counted in half hexes.
    row = array(np.int32, TILES)
    column = array(np.int32, TILES)
    # By card
    cube_cost = array(np.int32, CARDS)
    crystal_cost = array(np.int32, CARDS)
    # From hands.py. `pays` and `odds` go on by the changes that are paid for, and by the defence.
    with_die = array(np.int16, HANDS, HAND_FACES)  # the hand with one more die
    pays = array(np.int32, HANDS, HAND_CHANGES + 1, DEFENCES)  # a set of tiles
    odds = array(np.float32, HAND_DICE + 1, HAND_CHANGES + 1, DEFENCES, TILES)  # by dice rolled
