"""Stratified dice: each roll is fair, and a run of simulations gets close to its exact odds.

A simulation's number is turned into a fraction by a scrambled van der Corput sequence (Owen,
"Randomly Permuted (t,m,s)-Nets and (t,s)-Sequences", 1995). The first 2**k simulations then have
one fraction in each of 2**k equal parts, in an order that differs from one roll to the next.
"""

from typing import Any, Final

import numpy as np

from meeplezoo.envs.kit.intrinsics import wide
from meeplezoo.envs.kit.jit import compiled
from meeplezoo.envs.kit.layout import Array
from meeplezoo.envs.kit.randomness import branch

_DIGITS: Final = 31  # binary ones, of a fraction


@compiled
def stratified_pick(weights: Array, word: Any, number: int) -> int:
    """An index in proportion to its weight. `word` is random, and the same for every `number`."""
    fraction = total = 0
    for place in range(_DIGITS):
        # Two numbers of each block of 2 << place share this key, and they get different digits.
        key = (number >> place + 1 << place | fraction) * _DIGITS + place
        flip = wide(branch(word, key) >> np.uint64(63))
        fraction = fraction << 1 | (number >> place & 1) ^ flip
    for weight in weights:
        total += wide(weight)
    drawn = fraction * total >> _DIGITS
    for index in range(len(weights)):
        drawn -= wide(weights[index])
        if drawn < 0:
            return index
    raise ValueError("the dice are to roll, yet the game's rules give no outcome a weight")
