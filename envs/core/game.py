"""A game with its options chosen: the source of states, batches and encoders."""

from __future__ import annotations

import copy
import functools
import inspect
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
from gymnasium.spaces import Box

from meeplezoo.envs.core import history, registry
from meeplezoo.envs.core.batch import GameBatch
from meeplezoo.envs.core.crew import check_threads, run_split
from meeplezoo.envs.core.definition import GameDefinition
from meeplezoo.envs.core.encoders import BoundEncoder, CompiledEncoder, CustomEncoder, Encoder
from meeplezoo.envs.core.engine import engine_for
from meeplezoo.envs.core.errors import check_choice, check_whole, quoted
from meeplezoo.envs.core.layout import Array
from meeplezoo.envs.core.memory import check_memory
from meeplezoo.envs.core.options import parse_options
from meeplezoo.envs.core.randomness import check_seed, new_streams
from meeplezoo.envs.core.stamp import check_heading
from meeplezoo.envs.core.state import State
from meeplezoo.envs.core.trail import new_trail
from meeplezoo.envs.core.vetting import MOST_ACTIONS

_PLAYOUTS_AT_ONCE = 2048  # a thread; Ctrl-C is seen only between calls of compiled code


class Playouts(NamedTuple):
    returns: Array
    """Shaped (games, players)."""
    decisions: Array
    """How many choices the players made in each game."""


class Game:
    """Rules and options, which never change. Get one from `load_game`."""

    def __init__(self, definition: GameDefinition, options: Mapping[str, Any]) -> None:
        self._definition = definition
        self._engine = engine_for(definition)
        self._options = parse_options(definition.name, definition.all_options, options)
        self._raw_config = np.zeros(self._engine.config_type.itemsize, np.uint8)
        self._config: Any = self._raw_config.view(self._engine.config_type)[0]
        self._configure()
        self.name = definition.name
        self.version = definition.version
        self.id = definition.id
        self.rules_text = definition.rules_text
        self._players: int = self._options["players"]
        count = definition.num_actions
        count = count(self._config) if callable(count) else count
        self._num_actions = check_whole("num_actions", count, 1, MOST_ACTIONS)
        self._encoders = {
            name: CompiledEncoder(self, name, encoding)
            for name, encoding in definition.encodings.items()
        }

    def _configure(self) -> None:
        self._config.max_turns = np.iinfo(np.int32).max
        for name, value in self._options.items():
            if isinstance(value, int | float) and name in self._config.dtype.names:
                self._config[name] = value
        if self._definition.configure:
            self._definition.configure(self._config, self._options)

    @property
    def players(self) -> int:
        return self._players

    @property
    def num_actions(self) -> int:
        return self._num_actions

    @property
    def num_outcomes(self) -> int:
        """Chance outcomes are numbered below this, apart from the actions."""
        return self._definition.num_outcomes

    @property
    def options(self) -> dict[str, Any]:
        """Every option, defaults included, ready for JSON and for `load_game`."""
        return copy.deepcopy(self._options)

    @functools.cached_property
    def observation_space(self) -> Box:
        """The space of the flat observation."""
        return self._encoders["flat"].space

    @property
    def observation_fields(self) -> dict[str, slice]:
        """Where each part of the flat observation lies."""
        return dict(self._encoders["flat"].fields)

    def encoder(self, encoder: str | Encoder = "flat") -> BoundEncoder:
        """The encoder of that name: a call from view to array, with a `space`."""
        if isinstance(encoder, CompiledEncoder):
            encoder = encoder.name
        if isinstance(encoder, str):
            return self._encoders[check_choice(f"{self.name} encoder", encoder, self._encoders)]
        return encoder if isinstance(encoder, CustomEncoder) else CustomEncoder(encoder)

    def new_state(self, seed: int | None = None, *, manual_chance: bool = False) -> State:
        """A new game. Its dice roll themselves unless `manual_chance` leaves them to you."""
        return self._opening.clone(seed=check_seed(seed), manual_chance=manual_chance)

    def replay(self, record: Mapping[str, Any], upto: int | None = None) -> State:
        """The state after a record's moves, or after the first `upto` of them, rolls included.

        Its dice are manual, so that it stops exactly there; `clone(seed=...)` sets them rolling.
        """
        return history.replay(self, record, upto)

    def batch(self, states: Iterable[State]) -> GameBatch:
        """Copies of these states, to be moved and observed together."""
        if not isinstance(states, Iterable):
            raise ValueError(f"batch takes a list of states, not {quoted(states)}")
        return GameBatch._holding(self, [self._check_state(state) for state in states])

    def playouts(self, count: int, seed: int | None = None, threads: int = 1) -> Playouts:
        """Play `count` whole games between uniformly random players, in compiled code."""
        count, threads = check_whole("count", count, 0), check_threads(threads)
        check_memory(f"{count:,} playouts", count * 8 * (self.players + 4))
        streams = new_streams(check_seed(seed), count)
        result = Playouts(np.zeros((count, self.players)), np.zeros(count, np.int64))
        driver, opening = self._engine.playouts, self._opening

        def play(first: int, stop: int, gate: Array) -> None:
            spare = (opening._slots.copy(), opening._mask.copy())
            driver(first, stop, gate, opening._slots, self._raw_config, streams, *result, *spare)

        at_once = _PLAYOUTS_AT_ONCE * threads
        for first in range(0, count, at_once):
            run_split(play, range(first, min(first + at_once, count)), threads)
        return result

    @functools.cached_property
    def _opening(self) -> State:
        """The position before any die is rolled. Only ever copied."""
        slots = np.zeros((1, self._engine.slot_type.itemsize), np.uint8)
        self._engine.start(slots, self._raw_config)
        return State._at(self, slots, new_trail())

    @functools.cached_property
    def _whole_encoder(self) -> CompiledEncoder:
        secrets = self._definition.secrets
        return CompiledEncoder(self, "whole", secrets.whole) if secrets else self._encoders["flat"]

    def _check_state(self, state: object) -> State:
        if not isinstance(state, State):
            raise ValueError(f"expected a State, not {quoted(state)}")
        if state.game != self:
            raise ValueError(f"the state belongs to {state.game!r}, not to {self!r}")
        return state

    def _check_start(self, state: object) -> State:
        start = self._check_state(state)
        if start.is_over:
            raise ValueError("cannot start from a state whose game is over")
        return start

    def __eq__(self, other: object) -> bool:
        return other is self or (
            isinstance(other, Game)
            and other._definition is self._definition
            and other._options == self._options
        )

    def __hash__(self) -> int:
        return hash(self.id)

    def __repr__(self) -> str:
        options = ", ".join(f"{name}={quoted(value)}" for name, value in self._options.items())
        return f"<Game {self.id}: {options}>"

    def __deepcopy__(self, memo: object) -> Game:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return restore_game, (registry.module_of(self.id), self.id, self._options)


def restore_game(module: str, game_id: str, options: Mapping[str, Any]) -> Game:
    """Pickles name this function: it must keep its name and its place."""
    return Game(registry.find_in(module, game_id), options)


def load_game(game: str | Game, **options: Any) -> Game:
    """The game of that name ("hununga", or "hununga-v0" to pin the version) with these options.

    Given a `Game`, it is that game with these options changed.
    """
    if isinstance(game, Game):
        return Game(game._definition, game._options | options) if options else game
    return Game(registry.find(game), options)


def load_stamped(what: str, stored: Any, newest_format: int) -> Game:
    """The game that stored data is for, with its options."""
    check_heading(what, stored, newest_format)
    game = load_game(f"{stored['game']}-v{stored['version']}")
    for name, value in stored["options"].items():
        # Stored options hold a file's contents, never its name, so they cannot have one opened.
        if isinstance(value, str) and not isinstance(game._options.get(name, ""), str):
            raise ValueError(f"{what} is damaged: its option {quoted(name)} is {quoted(value)}")
    return Game(game._definition, stored["options"])


def load_for(caller: Callable[..., Any], game: str | Game, options: Mapping[str, Any]) -> Game:
    """`load_game` on a function's spare keywords, any of which may be a slip for one of its own."""
    loaded = load_game(game)
    if options:
        keywords = list(inspect.signature(caller).parameters)[1:-1]
        for name in options:
            check_choice("option", name, [*loaded._options, *keywords])
    return load_game(loaded, **options)
