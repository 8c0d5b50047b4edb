"""A 64-bit hash of a position, by which a search knows one that it has met before.

A position may end in a long list, of which only the rows in use are copied and hashed.
"""

from collections.abc import Callable
from typing import Any, Final

import numpy as np

from meeplezoo.envs.compiler.cloning import IN_A_CLONE, template
from meeplezoo.envs.compiler.drivers import CompiledRules, clear, copy_slot, option_set
from meeplezoo.envs.kit.definition import GameDefinition
from meeplezoo.envs.kit.intrinsics import wide, wrapping_add
from meeplezoo.envs.kit.layout import Array, BaseConfig
from meeplezoo.envs.kit.lean import compiled
from meeplezoo.envs.kit.randomness import branch

rules: CompiledRules = IN_A_CLONE
normalize: Callable[[Any, Any], None] = IN_A_CLONE
rows_in_use: Callable[[Any, Any], int] = IN_A_CLONE
# In bytes: where the position starts and stops in a slot, where its list starts, and a row's size.
POSITION: tuple[int, int] = IN_A_CLONE
LIST: tuple[int, int] = IN_A_CLONE

_BLOCK: Final = 16


def globals_for(definition: GameDefinition, slot_type: np.dtype[np.void]) -> dict[str, Any]:
    assert slot_type.fields is not None
    position, start, *_ = slot_type.fields["position"]
    assert position.fields is not None
    stop, (last, offset, *_) = start + position.itemsize, [*position.fields.values()][-1]
    has_list = definition.rows_in_use is not None
    return {
        "normalize": definition.normalize,
        "rows_in_use": definition.rows_in_use or _no_rows,
        "POSITION": (start, stop),
        "LIST": (start + offset, last.itemsize // last.shape[0]) if has_list else (stop, 0),
    }


@compiled
def _no_rows(pos: Any, config: BaseConfig) -> int:
    return 0


@template
def end_of_use(slot: Array, config: BaseConfig) -> int:
    return LIST[0] + LIST[1] * wide(rows_in_use(slot[0].position, config))


@template
def copy_in_use(target: Array, source: Array, config: BaseConfig) -> None:
    """As `copy_slot`, but the rows that are not in use keep what they held."""
    written, read = target.view(np.int64), source.view(np.int64)
    head, tail = (end_of_use(source, config) + 7) // 8, POSITION[1] // 8
    copy_slot(written[:head], read[:head])
    copy_slot(written[tail:], read[tail:])


@compiled
def hash_words(words: Array) -> Any:
    """The sum of a hash of each nonzero word and its place. Most blocks of words are all zeros."""
    key = np.uint64(0)
    for start in range(0, len(words), _BLOCK):
        block, bits = words[start : start + _BLOCK], np.uint64(0)
        for index in range(len(block)):
            bits |= block[index]
        for index in range(len(block) if bits else 0):
            if block[index]:
                key = wrapping_add(key, branch(block[index], start + index))
    return key


@template
def position_key(slot: Array, config: BaseConfig, raw_spare: Array) -> Any:
    """`slot` is an array of one slot, and `raw_spare` a row of bytes to copy it to."""
    spare = raw_spare.view(rules.SLOT)
    copy_in_use(spare, slot, config)
    normalize(spare[0].position, config)
    end = end_of_use(spare, config)
    words = (end + 7) // 8
    clear(raw_spare[: POSITION[0]])
    clear(raw_spare[end : 8 * words])
    return hash_words(raw_spare.view(np.uint64)[:words])


def position_keys(raw_slots: Array, raw_configs: Array, raw_spare: Array, keys: Array) -> None:
    slots, configs = raw_slots.view(rules.SLOT), raw_configs.view(rules.CONFIG)
    for row in range(len(slots)):
        number = option_set(slots[row, 0], configs)
        key = position_key(slots[row], configs[number], raw_spare[0])
        keys[row] = branch(key, number) if number else key
