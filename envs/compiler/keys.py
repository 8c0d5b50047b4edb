"""A 64-bit hash of a position, by which a search knows one that it has met before.

A position may end in long lists, which are copied and hashed only as far as the longest goes.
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
longest_list: Callable[[Any, Any], int] = IN_A_CLONE
# In bytes: where the position starts in a slot; where its lists start and stop, and how far apart
# they are; and the size of an item of theirs.
POSITION: int = IN_A_CLONE
LISTS: tuple[int, int, int] = IN_A_CLONE
ITEM: int = IN_A_CLONE

_BLOCK: Final = 16


def globals_for(definition: GameDefinition, slot_type: np.dtype[np.void]) -> dict[str, Any]:
    assert slot_type.fields is not None
    position, start, *_ = slot_type.fields["position"]
    assert position.fields is not None
    last, offset, *_ = [*position.fields.values()][-1]
    lists = (start + position.itemsize, start + position.itemsize, 1)
    if definition.longest_list:
        lists = (
            start + offset,
            start + offset + last.itemsize,
            last.shape[-1] * last.base.itemsize,
        )
    return {
        "normalize": definition.normalize,
        "longest_list": definition.longest_list or _no_lists,
        "POSITION": start,
        "LISTS": lists,
        "ITEM": last.base.itemsize,
    }


@compiled
def _no_lists(pos: Any, config: BaseConfig) -> int:
    return 0


@compiled
def _copy_bytes(target: Array, source: Array, start: int, stop: int) -> None:
    """Both are arrays of words, so a few bytes on either side are copied too."""
    copy_slot(target[start // 8 : (stop + 7) // 8], source[start // 8 : (stop + 7) // 8])


@template
def copy_in_use(target: Array, source: Array, config: BaseConfig) -> None:
    """As `copy_slot`, but what lies past the longest list keeps what it held."""
    written, read = target.view(np.int64), source.view(np.int64)
    used = ITEM * wide(longest_list(source[0].position, config))
    _copy_bytes(written, read, 0, LISTS[0])
    for start in range(LISTS[0], LISTS[1], LISTS[2]):
        _copy_bytes(written, read, start, start + used)
    _copy_bytes(written, read, LISTS[1], 8 * len(read))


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
    used, end = ITEM * wide(longest_list(spare[0].position, config)), LISTS[0]
    for start in range(LISTS[0], LISTS[1], LISTS[2]):  # close the gaps between the lists
        for index in range(used):
            raw_spare[end + index] = raw_spare[start + index]
        end += used
    words = (end + 7) // 8
    clear(raw_spare[:POSITION])
    clear(raw_spare[end : 8 * words])
    # Without the gaps, only `used` tells where one list ends and the next begins.
    return wrapping_add(hash_words(raw_spare.view(np.uint64)[:words]), np.uint64(used))


def position_keys(raw_slots: Array, raw_configs: Array, raw_spare: Array, keys: Array) -> None:
    slots, configs = raw_slots.view(rules.SLOT), raw_configs.view(rules.CONFIG)
    for row in range(len(slots)):
        number = option_set(slots[row, 0], configs)
        key = position_key(slots[row], configs[number], raw_spare[0])
        keys[row] = branch(key, number) if number else key
