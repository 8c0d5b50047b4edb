"""The contract: all that a game supplies. docs/your-game.md walks through it.

`pos` and `config` below are records of the game's own layouts. Functions said to be compiled are
written under `@compiled`; the others are plain Python.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from meeplezoo.envs.kit.layout import Array, BaseConfig, BasePosition
from meeplezoo.envs.kit.options import Option, whole_number


class Move(NamedTuple):
    """One line of a game's history."""

    player: int
    """The seat that chose it, or CHANCE."""
    name: str


class ActionRows(NamedTuple):
    """Actions that one small network can score, each from its own row of the observation."""

    actions: Array
    """Shaped (rows,)."""
    features: Array
    """Shaped (rows, width): where in the flat observation each row's numbers lie."""


@dataclass(frozen=True, kw_only=True)
class Encoding:
    """One way to show a position to a network, as float32 numbers within `bounds`."""

    write: Callable[[Any, Any, int, Array], None]
    """Compiled `(pos, config, seat, out)`: fill the flat, zeroed `out` with what `seat` knows."""
    fields: Callable[[Any], Mapping[str, int]]
    """`(config)`: the name and length of each part of `out`, in order."""
    grid: Callable[[Any], tuple[int, int]] | None = None
    """`(config)`: rows and columns, if `out` is to be handed over as a stack of planes."""
    bounds: tuple[float, float] = (0.0, 1.0)
    action_rows: Callable[[Any, Mapping[str, slice]], Sequence[ActionRows]] | None = None
    """`(config, fields)`: tables that say which numbers describe which action."""
    rows_from: str | None = None
    """The first of the closing fields that serve only as rows, not as a trunk's input."""


@dataclass(frozen=True, kw_only=True)
class Secrets:
    """What a game with hidden information supplies besides."""

    resample: Callable[[Any, Any, int, Array], None]
    """Compiled `(pos, config, seat, stream)`: redraw, by `below(stream, n)`, all that `seat` does
    not know. The result may depend only on the stream and on what the seat knows."""
    seen_as: Callable[[Any, Any, int, str], str]
    """`(pos, config, seat, name)`: what `seat` learns of the move `name`, about to be made."""
    whole: Encoding
    """The position with nothing hidden, for centralised critics. It is written for seat 0."""


def _evenly(pos: Any, config: Any, weights: Array) -> None:
    weights[:] = 1


def _by_number(pos: Any, config: Any, outcome: int) -> str:
    return f"outcome {outcome}"


@dataclass(frozen=True, kw_only=True, eq=False)
class GameDefinition:
    """A game, as `register_game` takes it."""

    name: str
    version: int = 0
    summary: str
    rules_text: str
    players: range
    """The player counts allowed. The first is the default of the option `players`."""

    position: type[BasePosition]
    config: type[BaseConfig] = BaseConfig
    options: Mapping[str, Option] = field(default_factory=dict)
    """Numbers and flags are copied to the config's fields of the same names."""
    configure: Callable[[Any, Mapping[str, Any]], None] | None = None
    """`(config, options)`: fill the rest of the config; raise ValueError if options clash."""

    num_actions: int | Callable[[Any], int]
    """A number, or `(config)` where options change it."""
    num_outcomes: int = 0
    """Chance outcomes are numbered from 0 to below this, apart from the actions."""

    start: Callable[[Any, Any], None]
    """Compiled `(pos, config)`: set up the zeroed position."""
    mark_legal: Callable[[Any, Any, Array], None]
    """Compiled `(pos, config, mask)`: put a 1 in the zeroed mask for each legal action."""
    weigh_outcomes: Callable[[Any, Any, Array], None] = _evenly
    """Compiled `(pos, config, weights)`: give each possible outcome a whole-number weight.
    By default all are equally likely."""
    apply: Callable[[Any, Any, int], None]
    """Compiled `(pos, config, move)`: play a legal action, or at a chance node an outcome."""
    score: Callable[[Any, Any, int], int]
    """Compiled `(pos, config, seat)`: the seat's standing, from public facts only."""

    encodings: Mapping[str, Encoding]
    """By name. "flat" is required."""
    action_name: Callable[[Any, Any, int, int], str]
    """`(pos, config, seat, action)`: a name for any action number, legal or not."""
    outcome_name: Callable[[Any, Any, int], str] = _by_number
    """`(pos, config, outcome)`: a name for any outcome number, possible or not."""
    text: Callable[[Any, Any, int | None], str]
    """`(pos, config, seat)`: the position as that seat knows it; for None, all of it."""
    tint: Callable[[str], Iterable[tuple[int, int, str]]] | None = None
    """`(text)`: where in that text a colour starts and stops, and its style, for a terminal."""
    draw: Callable[[Any, Any, int | None, Sequence[Move]], Iterable[str]] | None = None
    """`(pos, config, seat, latest_moves)`: the same as SVG elements, within x from 12 to 948 and
    y from 60 to 628. Without it, the picture shows the text."""
    ending: Callable[[Any, Any], Mapping[str, str | float]] | None = None
    """`(pos, config)`: facts of a game that was won, for tournaments to count or average."""
    secrets: Secrets | None = None

    @property
    def id(self) -> str:
        return f"{self.name}-v{self.version}"

    @property
    def all_options(self) -> dict[str, Option]:
        fewest, most = self.players[0], self.players[-1]
        return {"players": whole_number(fewest, fewest, most), **self.options}
