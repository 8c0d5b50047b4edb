"""Tables of the tiles that a hand of dice pays for, and of the chance to roll such a hand.

They serve the encoding "summary", which must be quick and may be rough: a hand has six dice at
most, and no die counts for more than the 7 that beats every defence.
"""

import functools
import itertools

import numpy as np

from meeplezoo.envs.games.wiraqocha import dice
from meeplezoo.envs.games.wiraqocha.layout import (
    DEFENCES,
    HAND_CHANGES,
    HAND_DICE,
    HAND_FACES,
    HIGHEST_DIE,
    Config,
)
from meeplezoo.envs.games.wiraqocha.parts import TILES
from meeplezoo.envs.kit import Array, wide
from meeplezoo.envs.kit.lean import compiled


def _paid_by(counts: Array) -> Array:
    """By hand and defence: the set of tiles. `counts` has each hand's dice, by face."""
    needed = (dice.MATCHES[:, np.newaxis] // [dice.one(n + 1) for n in range(HIGHEST_DIE)]) % 32
    tiles = 1 << np.arange(TILES).repeat(np.diff(dice.FIRST_MATCH))
    paid = np.zeros((len(counts), DEFENCES), np.int32)
    for match, tile in zip(needed, tiles, strict=True):
        if not match[HAND_FACES:].any() and match.sum() <= HAND_DICE:
            fits = np.flatnonzero((counts >= match[:HAND_FACES]).all(axis=1))
            spare = (counts[fits] > match[:HAND_FACES]) * np.arange(1, HAND_FACES + 1)
            paid[fits] |= tile * (np.arange(DEFENCES) < spare.max(axis=1, initial=1)[:, np.newaxis])
    return paid


@functools.cache
def tables() -> tuple[Array, Array, Array]:
    """The config's `with_die`, `pays` and `odds`. Hand 0 is the empty one."""
    faces, weights = np.arange(1, HAND_FACES + 1), (HAND_DICE + 1) ** np.arange(HAND_FACES)
    hands = itertools.combinations_with_replacement(range(HAND_FACES + 1), HAND_DICE)
    codes = np.sort((np.array(list(hands))[:, :, np.newaxis] == faces).sum(axis=1) @ weights)
    counts = codes[:, np.newaxis] // weights % (HAND_DICE + 1)
    has_room = counts.sum(axis=1, keepdims=True) < HAND_DICE
    with_die = codes.searchsorted(codes[:, np.newaxis] + weights * has_room)

    rises = np.diff(weights)
    changes = np.hstack([rises * (counts[:, :-1] > 0), -rises * (counts[:, 1:] > 0)])
    changed, pays = codes.searchsorted(codes[:, np.newaxis] + changes), [_paid_by(counts)]
    for _ in range(HAND_CHANGES):
        pays.append(pays[-1] | np.bitwise_or.reduce(pays[-1][changed], axis=1))

    chances = [(codes == 0) * 1.0]
    for _ in range(HAND_DICE):
        chances.append(np.bincount(with_die[:, :6].ravel(), chances[-1].repeat(6), len(codes)) / 6)
    by_hand = np.stack(pays, axis=1)
    odds = np.tensordot(chances, by_hand[..., np.newaxis] >> np.arange(TILES) & 1, axes=1)
    return with_die, by_hand, odds.round(6)  # so that every machine has the same


@compiled
def hand_of(config: Config, unused: int) -> int:
    """Of more dice than a hand holds, it keeps the highest."""
    hand = 0
    for value in range(HIGHEST_DIE, 0, -1):
        for _ in range(dice.count_of(unused, value)):
            hand = wide(config.with_die[hand, min(value, HAND_FACES) - 1])
    return hand
