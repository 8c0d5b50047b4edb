"""All that a game supplies. docs/your-game.md walks through it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from meeplezoo.envs.kit.guide import Guide
from meeplezoo.envs.kit.layout import Array, BaseConfig, BasePosition
from meeplezoo.envs.kit.lean import compiled
from meeplezoo.envs.kit.options import Option, whole_number


class Move(NamedTuple):
    """One move or roll of a game's history.

    Attributes:
        player: The seat that chose it, or CHANCE.
        name: Its name, less whatever the viewer may not know.
    """

    player: int
    name: str


class ActionRows(NamedTuple):
    """Actions that one small network can score, each from its own row of the observation.

    Attributes:
        actions: Whole numbers, shaped (rows,): the action that each row describes.
        features: Whole numbers, shaped (rows, width): the indices of each row's numbers in the
            flattened observation.

    Example:
        >>> import numpy as np
        >>> rows = ActionRows(np.arange(9), np.arange(18).reshape(9, 2))
    """

    actions: Array
    features: Array


@compiled
def _with_the_turn(pos: Any, config: Any) -> bool:
    return False


@dataclass(frozen=True, kw_only=True)
class Encoding:
    """One way to show a position to a network, as float32 numbers.

    Attributes:
        write: Compiled `(pos, config, seat, out)`. It fills `out`, a flat array of zeros, with what
            `seat` knows.
        fields: `(config)`. It returns the name and the length of each part of `out`, in order.
        grid: `(config)`. It returns the rows and columns, if `out` is a stack of planes.
        bounds: The least and the greatest number that `out` may hold.
        action_rows: `(config, fields)`, where `fields` has each part's slice. It returns the
            `ActionRows` that say which numbers describe which action.
        rows_from: The field at which the summary of the position ends. The trunk of the algorithm
            "ppo" reads only the summary. That of "selfplay" reads the rest as a sparse input.
        derived: Fields after the summary that follow from the others, such as previews of the
            actions. A network reads them only as rows.
        move_ends: Compiled `(pos, config)`. It says whether a move is complete, although the same
            seat chooses again. The algorithm "td" values such positions. By default a move goes on
            until chance or another seat is to move.

    Example:
        >>> def write(pos, config, seat, out):
        ...     out[0] = pos.player == seat
        >>> encoding = Encoding(write=write, fields=lambda config: {"my_turn": 1})
    """

    write: Callable[[Any, Any, int, Array], None]
    fields: Callable[[Any], Mapping[str, int]]
    grid: Callable[[Any], tuple[int, int]] | None = None
    bounds: tuple[float, float] = (0.0, 1.0)
    action_rows: Callable[[Any, Mapping[str, slice]], Sequence[ActionRows]] | None = None
    rows_from: str | None = None
    derived: tuple[str, ...] = ()
    move_ends: Callable[[Any, Any], bool] = _with_the_turn


@dataclass(frozen=True, kw_only=True)
class Secrets:
    """What a game with hidden information supplies besides its rules.

    Attributes:
        resample: Compiled `(pos, config, seat, stream)`. It redraws all that `seat` does not know,
            by `below(stream, n)`. The result may depend only on the stream and on what the seat
            knows.
        seen_as: `(pos, config, seat, name)`. It returns what `seat` learns of the move `name`,
            which is about to be made.
        whole: An `Encoding` of the position with nothing hidden, for centralised critics. It is
            written for seat 0.
    """

    resample: Callable[[Any, Any, int, Array], None]
    seen_as: Callable[[Any, Any, int, str], str]
    whole: Encoding


@compiled
def _evenly(pos: Any, config: Any, weights: Array) -> None:
    weights[:] = 1


@compiled
def _as_it_is(pos: Any, config: Any) -> None:
    pass


@compiled
def _no_points(pos: Any, config: Any, seat: int) -> int:
    return 0


def _no_others(pos: Any, config: Any, seat: int, action: int) -> Iterable[str]:
    return ()


def _by_number(pos: Any, config: Any, outcome: int) -> str:
    return f"outcome {outcome}"


_PLAIN_GUIDE = Guide()


@dataclass(frozen=True, kw_only=True, eq=False)
class GameDefinition:
    """All that a game supplies, as `register_game` takes it. examples/pig.py is a whole example.

    `pos` and `config` are records of the game's own layouts. Functions that are said to be compiled
    are written under `@compiled`, and the others are plain Python.

    Attributes:
        name: Up to 40 of a-z, 0-9 and "_".
        version: Raise it when the rules, the action numbers or an encoding change.
        summary: One sentence, for `meeplezoo games`.
        rules_text: The rules in words, or a function `(options)` that returns those in play.
        players: The player counts allowed. The first is the default of the option `players`.
        position: A subclass of `BasePosition`.
        config: A subclass of `BaseConfig`.
        options: Each `Option` by its name. Numbers and flags are copied to the config's fields of
            the same names.
        configure: `(config, options)`. It fills the rest of the config, and raises ValueError if
            the options clash.
        num_actions: How many actions there are, or a function `(config)` that returns that.
        num_outcomes: How many outcomes of chance there are. They are numbered apart from actions.
        start: Compiled `(pos, config)`. It sets up the zeroed position.
        mark_legal: Compiled `(pos, config, mask)`. It puts a 1 for each legal action in `mask`,
            which is zeroed int8, shaped (num_actions,).
        weigh_outcomes: Compiled `(pos, config, weights)`. It gives each possible outcome a whole
            number in `weights`, which is zeroed int32, shaped (num_outcomes,). By default all
            outcomes are equally likely.
        apply: Compiled `(pos, config, move)`. It plays a legal action, or at a chance node an
            outcome, and sets `pos.player`.
        score: Compiled `(pos, config, seat)`. It returns the seat's standing as a whole number,
            from public facts only. By default it is 0.
        payoff: Compiled `(pos, config, seat)`, for a game with stakes. It returns what the seat has
            won or lost, once the rules have ended the game. The seats' payoffs must sum to zero.
            Without it, the winners share what the others lose, and a sole winner gets 1.
        payoff_bounds: The least and the greatest `payoff`, or a function `(config)` that returns
            them. A seat that forfeits gets the least.
        normalize: Compiled `(pos, config)`. It is handed a copy of a position that is about to be
            hashed, and erases whatever tells how it was reached, such as the order of a list.
            Without it, positions are equal only if all their fields are.
        longest_list: Compiled `(pos, config)`, for a position whose last array is a long list,
            or has one in each row. It returns the length of the longest. A search neither copies
            nor hashes the items past that, so the rules must write one before they read it.
        encodings: Each `Encoding` by its name. "flat" is required.
        action_name: `(pos, config, seat, action)`. It names any action, legal or not.
        other_names: `(pos, config, seat, action)`. It yields any further names of a legal action,
            which are accepted wherever a move is typed, and are never written.
        outcome_name: `(pos, config, outcome)`. It names any outcome, possible or not.
        text: `(pos, config, seat)`. It describes the position as that seat knows it, or for None
            with nothing hidden.
        tint: `(text)`. It yields a `Tint` for each part of that text to colour in a terminal.
        draw: `(pos, config, seat, latest_moves)`. It yields the position as SVG elements, within x
            from 12 to 948 and y from 60 to 628. Without it, the picture shows the text.
        draw_choices: `(pos, config, legal)`. It yields the shapes that the seat to move can click
            in the browser, from `drawing.choice`. `legal()` lists its legal actions, and
            `legal(action)` those that it has after that one. Any other action gets a button. It is
            handed a sample for that seat, and so cannot give a secret away.
        guide: The `Guide` with its questions and events, for a person who plays or watches.
        ending: `(pos, config)`. It returns facts about a game that was won, by name, for
            tournaments to count or average.
        secrets: The `Secrets` of a game with hidden information.
    """

    name: str
    version: int = 0
    summary: str
    rules_text: str | Callable[[Mapping[str, Any]], str]
    players: range

    position: type[BasePosition]
    config: type[BaseConfig] = BaseConfig
    options: Mapping[str, Option] = field(default_factory=dict)
    configure: Callable[[Any, Mapping[str, Any]], None] | None = None

    num_actions: int | Callable[[Any], int]
    num_outcomes: int = 0

    start: Callable[[Any, Any], None]
    mark_legal: Callable[[Any, Any, Array], None]
    weigh_outcomes: Callable[[Any, Any, Array], None] = _evenly
    apply: Callable[[Any, Any, int], None]
    score: Callable[[Any, Any, int], int] = _no_points
    payoff: Callable[[Any, Any, int], float] | None = None
    payoff_bounds: tuple[float, float] | Callable[[Any], tuple[float, float]] | None = None
    normalize: Callable[[Any, Any], None] = _as_it_is
    longest_list: Callable[[Any, Any], int] | None = None

    encodings: Mapping[str, Encoding]
    action_name: Callable[[Any, Any, int, int], str]
    other_names: Callable[[Any, Any, int, int], Iterable[str]] = _no_others
    outcome_name: Callable[[Any, Any, int], str] = _by_number
    text: Callable[[Any, Any, int | None], str]
    tint: Callable[[str], Iterable[tuple[int, int, str]]] | None = None
    draw: Callable[[Any, Any, int | None, Sequence[Move]], Iterable[str]] | None = None
    draw_choices: Callable[[Any, Any, Callable[..., list[int]]], Iterable[str]] | None = None
    guide: Guide = _PLAIN_GUIDE
    ending: Callable[[Any, Any], Mapping[str, str | float]] | None = None
    secrets: Secrets | None = None

    @property
    def id(self) -> str:
        """The name with the version, such as "hununga-v0"."""
        return f"{self.name}-v{self.version}"

    @property
    def has_score(self) -> bool:
        """Whether the game has a `score` of its own."""
        return self.score is not _no_points

    @property
    def all_options(self) -> dict[str, Option]:
        """The game's own options, and `players`."""
        fewest, most = self.players[0], self.players[-1]
        return {"players": whole_number(fewest, fewest, most), **self.options}
