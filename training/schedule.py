"""Who sits where. A rotation is one table played once from each turn of the seats, on one seed."""

import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from meeplezoo.envs.core.randomness import derive_seed


class Fixture(NamedTuple):
    rotation: int
    seed: int
    seating: tuple[int, ...]
    """The entrant in each seat."""


def round_robin(entrants: int, seats: int, games: int, seed: int) -> list[Fixture]:
    """At least `games` fixtures, in whole rotations, spread evenly over all the tables."""
    rotations = -(-games // seats)
    needed = _table_count(entrants, seats)
    if rotations < needed:
        raise ValueError(
            f"games must be at least {needed * seats:,} for each of the {needed:,} tables "
            f"to play one rotation, not {games}"
        )
    generator = np.random.default_rng(derive_seed(seed, 0))
    tables = itertools.cycle(_tables(entrants, seats))
    fixtures = []
    for rotation, table in zip(range(rotations), tables, strict=False):
        order = generator.permutation(
            table
        ).tolist()  # so that nobody always follows the same rival
        dice = derive_seed(seed, 1, rotation)
        fixtures += [Fixture(rotation, dice, (*order[n:], *order[:n])) for n in range(seats)]
    return fixtures


def _table_count(entrants: int, seats: int) -> int:
    return math.comb(entrants, seats % entrants)


def _tables(entrants: int, seats: int) -> Iterator[tuple[int, ...]]:
    """Every way to fill the seats as evenly as the number of entrants allows."""
    each, spare = divmod(seats, entrants)
    for extra in itertools.combinations(range(entrants), spare):
        yield (*range(entrants),) * each + extra
