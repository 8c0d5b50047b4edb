"""The settings of a search, and the memory that it works in, since drivers allocate nothing."""

from typing import Final, NamedTuple

import numpy as np

from meeplezoo.envs.core.game import Game
from meeplezoo.envs.core.registry import MOST_PLAYERS
from meeplezoo.envs.kit.layout import Array, Int64, array, record_type

MOST_SIMULATIONS: Final = 1_000_000
MOST_MOVES: Final = 20_000  # in a simulation, rolls included; a longer one counts as a draw
MOST_DEPTH: Final = 256  # choices that a simulation makes in the tree

# The rows of a search's `statistics`, which have a number for each action. A gap is how far an
# action is behind the best one, in the simulations that both have had.
VISITS, LOGIT, SCORE, VALUE_GAP, LOGIT_GAP = range(5)


class SearchSettings(NamedTuple):
    simulations: int
    turns: int
    """A simulation is evaluated once so many turns have ended."""
    exploration: float
    lanes: int
    """How many simulations of one search may be under way at once."""
    most_candidates: int
    uses_priors: bool
    trust: float
    """How much the root's results count against its priors."""
    needs_values: bool = False
    """Whether to simulate even where there is only one move to consider."""


class Search:
    """The progress of the search of one decision."""

    seat: int
    stream: np.uint64
    candidates: int  # the moves that are still in the running
    each: int  # simulations for each of them in this round
    played: int  # simulations for each of them before this round, and the one that ranked them
    left: int  # of the budget, as this round began
    started: int  # of this round's simulations
    finished: int
    is_done: bool


class Simulation:
    """The progress of one simulation, which may have to wait for an evaluation."""

    is_running: bool
    search: int
    first: int  # the root's move
    made: int  # moves and rolls
    turn: Int64
    horizon: Int64
    number: int  # among the simulations of its first move
    stream: np.uint64  # its search's
    seed: np.uint64
    rolls: int  # in this turn
    key: Int64  # of the moves and rolls
    depth: int  # of `path`
    added: int  # the last node that it added to the tree
    choices = array(np.uint64, 1)  # the random stream of the secrets and of ties
    dice = array(np.uint64, 1)  # that of this turn's rolls
    visits = array(np.float64, 1)  # that its last choice had had
    seat_keys = array(np.int64, MOST_PLAYERS)  # for each seat, of what it has seen and chosen
    path = array(np.int32, MOST_DEPTH, 3)  # for each choice, what its evaluator needs to back up


SEARCH: Final = record_type(Search)
SIMULATION: Final = record_type(Simulation)


class Workspace(NamedTuple):
    # For each search
    searches: Array
    moves: Array  # the candidates, best first, and then those that were dropped
    statistics: Array
    totals: Array  # by action and seat: the sum of the simulations' returns
    # For each lane
    simulations: Array
    slots: Array  # and one more, for a copy
    logs: Array  # the simulation's moves and rolls, if anything will read them
    # For the decision in hand
    mask: Array
    ratings: Array
    observation: Array  # empty where nothing is hidden


def new_workspace(game: Game, settings: SearchSettings, streams: Array, logged: bool) -> Workspace:
    """For a search from each of the random streams."""
    actions, count = game.num_actions, len(streams)
    observed, lanes = game.encoder("flat").size, count * settings.lanes
    searches = np.zeros((count, SEARCH.itemsize), np.uint8)
    searches.view(SEARCH)["stream"] = streams
    return Workspace(
        searches=searches,
        moves=np.zeros((count, settings.most_candidates), np.int64),
        statistics=np.zeros((count, LOGIT_GAP + 1, actions)),
        totals=np.zeros((count, actions, game.players)),
        simulations=np.zeros((lanes, SIMULATION.itemsize), np.uint8),
        slots=np.empty((lanes + 1, game.slot_size), np.uint8),
        logs=np.empty((lanes, MOST_MOVES * logged), np.int16),
        mask=np.empty(actions, np.int8),
        ratings=np.empty(actions),
        observation=np.empty(observed if game.definition.secrets else 0, np.float32),
    )
