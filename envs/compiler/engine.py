"""A game's compiled drivers. Each is compiled, or loaded from the cache, when first needed."""

import functools
from collections.abc import Callable
from typing import Any

import numba

from meeplezoo.envs.compiler import drivers, keys
from meeplezoo.envs.compiler.cloning import Compiler, Signature
from meeplezoo.envs.compiler.nonzeros import COMPACT
from meeplezoo.envs.compiler.slot import config_type, slot_type
from meeplezoo.envs.kit.definition import GameDefinition
from meeplezoo.envs.kit.layout import Array
from meeplezoo.envs.kit.lean import compiled

Driver = Callable[..., Any]

# Argument types, in Numba's notation.
SLOTS = "uint8[:, ::1]"
CONFIG = "uint8[::1]"
MASKS = "int8[:, ::1]"
STREAMS = "uint64[:, ::1]"
NUMBERS = "int64[::1]"
_SHARE = f"int64, int64, {NUMBERS}"  # as `run_split` passes it
FLOATS = "float32[:, ::1]"
FLAGS = "boolean[::1]"
ARRAYS = f"Tuple(({SLOTS}, {MASKS}, int16[:, ::1], {SLOTS}))"
_RESULTS = f"{FLOATS}, {FLAGS}, {FLAGS}, {FLOATS}"
_OUT = f"Tuple(({FLOATS}, {MASKS}, {NUMBERS}, {_RESULTS}, {NUMBERS}, int64[:, ::1]))"
_STEP = (
    f"({_SHARE}, {ARRAYS}, {CONFIG}, {NUMBERS}, int64, {SLOTS}, {_OUT}, {STREAMS}, {NUMBERS}, "
    f"{COMPACT})"
)
_REPLY = f"({ARRAYS}, {CONFIG}, {NUMBERS}, {NUMBERS}, {STREAMS}, {SLOTS}, float64[::1])"
_OBSERVE = f"({SLOTS}, {CONFIG}, {NUMBERS}, {FLOATS})"


def _lazy(driver: Driver, signature: str) -> "functools.cached_property[Driver]":
    return functools.cached_property(lambda engine: engine.compile(driver, signature))


@compiled
def do_nothing(pos: Any, config: Any, seat: int, values: Array) -> None:
    """Stands in for an encoding that is not compiled, and for resampling where all is public."""


def rules_for_drivers(definition: GameDefinition) -> dict[str, Any]:
    """The members of a clone's global `rules`."""
    return {
        "SLOT": slot_type(definition),
        "CONFIG": config_type(definition),
        "HAS_STAKES": definition.payoff is not None,
        "PLAYERS": definition.players[0] if len(definition.players) == 1 else 0,
        "start": definition.start,
        "mark_legal": definition.mark_legal,
        "weigh_outcomes": definition.weigh_outcomes,
        "apply": definition.apply,
        "score": definition.score,
        "payoff": definition.payoff or drivers.share_of_win,
        "resample": definition.secrets.resample if definition.secrets else do_nothing,
    }


class Engine:
    """Shared by every `Game` of one definition, since options are data and compile nothing."""

    start = _lazy(drivers.start, f"({SLOTS}, {CONFIG})")
    move_one = _lazy(drivers.move_one, f"({SLOTS}, {CONFIG}, int64, int8[::1])")
    resample = _lazy(drivers.resample, f"({SLOTS}, {CONFIG}, {NUMBERS}, {STREAMS})")
    move_rows = _lazy(drivers.move_rows, f"({ARRAYS}, {CONFIG}, {NUMBERS}, {NUMBERS})")
    first_illegal = _lazy(drivers.first_illegal, f"({ARRAYS}, {NUMBERS}, {NUMBERS})")
    sample_actions = _lazy(drivers.sample_actions, f"({MASKS}, {STREAMS}, {NUMBERS})")
    playouts = _lazy(
        drivers.playouts,
        f"({_SHARE}, {SLOTS}, {CONFIG}, {STREAMS}, float64[:, ::1], {NUMBERS}, {SLOTS}, int8[::1])",
    )

    def __init__(self, definition: GameDefinition) -> None:
        self.slot_type = slot_type(definition)
        self.config_type = config_type(definition)
        self.key_globals = keys.globals_for(definition, self.slot_type)
        """What a driver that calls `keys.position_key` needs among its globals."""
        self._drivers: dict[tuple[object, ...], Driver] = {}
        self._compiler = Compiler(definition.id, **rules_for_drivers(definition))

    def compile(self, driver: Driver, signature: Signature, **more: Any) -> Driver:
        """Any driver, cloned for this game, with `more` among its globals."""
        key = (driver, *more.values())
        if key not in self._drivers:
            self._drivers[key] = self._compiler.compile(driver, signature, **more)
        return self._drivers[key]

    def call(self, driver: Driver, *arguments: Any, **more: Any) -> Any:
        """Call any driver. It is compiled for the types of its first arguments."""
        known = self._drivers.get((driver, *more.values()))
        return (known or self.compile(driver, tuple(map(numba.typeof, arguments)), **more))(
            *arguments
        )

    @functools.cached_property
    def position_keys(self) -> Driver:
        signature = f"({SLOTS}, {CONFIG}, {SLOTS}, uint64[::1])"
        return self.compile(keys.position_keys, signature, **self.key_globals)

    def compile_all(self) -> None:
        """Every driver that needs no encoding."""
        for name, member in vars(Engine).items():
            if isinstance(member, functools.cached_property):
                getattr(self, name)
        self.step(None)

    def observe(self, write: Driver) -> Driver:
        return self.compile(drivers.observe, _OBSERVE, encode=write)

    def reply_rows(self, choose: Driver, **more: Any) -> Driver:
        return self.compile(drivers.reply_rows, _REPLY, choose=choose, **more)

    def step(self, write: Driver | None) -> Driver:
        return self.compile(drivers.step, _STEP, encode=write or do_nothing)


@functools.cache
def engine_for(definition: GameDefinition) -> Engine:
    return Engine(definition)
