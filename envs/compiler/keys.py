"""A 64-bit hash of a position, by which a search knows one that it has met before."""

from collections.abc import Callable
from typing import Any, Final

import numpy as np

from meeplezoo.envs.compiler.cloning import IN_A_CLONE, template
from meeplezoo.envs.compiler.drivers import CompiledRules, copy_slot, option_set
from meeplezoo.envs.kit.definition import GameDefinition
from meeplezoo.envs.kit.intrinsics import wrapping_add
from meeplezoo.envs.kit.layout import Array, BaseConfig
from meeplezoo.envs.kit.lean import compiled
from meeplezoo.envs.kit.randomness import branch

rules: CompiledRules = IN_A_CLONE
normalize: Callable[[Any, Any], None] = IN_A_CLONE
POSITION_WORDS: tuple[int, int] = IN_A_CLONE  # where the position starts and stops in a slot

_BLOCK: Final = 32


def globals_for(definition: GameDefinition, slot_type: np.dtype[np.void]) -> dict[str, Any]:
    assert slot_type.fields is not None
    position, start, *_ = slot_type.fields["position"]
    words = (start // 4, (start + position.itemsize) // 4)
    return {"normalize": definition.normalize, "POSITION_WORDS": words}


@compiled
def hash_words(words: Array) -> Any:
    """The sum of a hash of each nonzero word and its place. Most blocks of words are all zeros."""
    key = np.uint64(0)
    for start in range(0, len(words), _BLOCK):
        block, bits = words[start : start + _BLOCK], np.uint32(0)
        for index in range(len(block)):
            bits = np.uint32(bits | block[index])  # or each would be widened to 64 bits
        for index in range(len(block) if bits else 0):
            if block[index]:
                key = wrapping_add(key, branch(np.uint64(block[index]), start + index))
    return key


@template
def position_key(slot: Array, config: BaseConfig, raw_spare: Array) -> Any:
    """`slot` is an array of one slot, and `raw_spare` a row of bytes to copy it to."""
    spare = raw_spare.view(rules.SLOT)
    copy_slot(spare, slot)
    normalize(spare[0].position, config)
    return hash_words(raw_spare.view(np.uint32)[POSITION_WORDS[0] : POSITION_WORDS[1]])


def position_keys(raw_slots: Array, raw_configs: Array, raw_spare: Array, keys: Array) -> None:
    slots, configs = raw_slots.view(rules.SLOT), raw_configs.view(rules.CONFIG)
    for row in range(len(slots)):
        number = option_set(slots[row, 0], configs)
        key = position_key(slots[row], configs[number], raw_spare[0])
        keys[row] = branch(key, number) if number else key
