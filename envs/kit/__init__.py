"""What a game is written with. The built-in games use nothing else.

docs/kit.md describes these names. Those for pictures are in `meeplezoo.envs.kit.drawing`.
"""

from meeplezoo.envs.kit.definition import ActionRows, Encoding, GameDefinition, Move, Secrets
from meeplezoo.envs.kit.errors import check_whole, counted, did_you_mean, quoted
from meeplezoo.envs.kit.fields import (
    as_planes,
    offsets,
    ones,
    places,
    raise_to,
    seat_after,
    spread_over_planes,
    squash,
)
from meeplezoo.envs.kit.guide import Event, Guide
from meeplezoo.envs.kit.intrinsics import (
    bit,
    count_bits,
    has,
    highest_bit,
    lowest_bit,
    scratch,
    wide,
)
from meeplezoo.envs.kit.jit import compiled, compiled_apart
from meeplezoo.envs.kit.layout import (
    CHANCE,
    GAME_OVER,
    Array,
    BaseConfig,
    BasePosition,
    Int64,
    array,
    finish,
)
from meeplezoo.envs.kit.options import Option, check_flag, flag, turn_limit, whole_number
from meeplezoo.envs.kit.randomness import below, pick
from meeplezoo.envs.kit.typed_files import parse_toml, text_or_file

__all__ = [
    "CHANCE",
    "GAME_OVER",
    "ActionRows",
    "Array",
    "BaseConfig",
    "BasePosition",
    "Encoding",
    "Event",
    "GameDefinition",
    "Guide",
    "Int64",
    "Move",
    "Option",
    "Secrets",
    "array",
    "as_planes",
    "below",
    "bit",
    "check_flag",
    "check_whole",
    "compiled",
    "compiled_apart",
    "count_bits",
    "counted",
    "did_you_mean",
    "finish",
    "flag",
    "has",
    "highest_bit",
    "lowest_bit",
    "offsets",
    "ones",
    "parse_toml",
    "pick",
    "places",
    "quoted",
    "raise_to",
    "scratch",
    "seat_after",
    "spread_over_planes",
    "squash",
    "text_or_file",
    "turn_limit",
    "whole_number",
    "wide",
]
