"""What a game tells a person who plays it or watches it. docs/kit.md walks through it."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple


class Event(NamedTuple):
    """Something that a move or a roll brought about.

    Attributes:
        text: A sentence in the past tense. It calls a seat "player_1", which that seat reads as
            "you". An event without a text only counts in the table of points.
        seat: The seat that it is about, if any is.
        points: What that seat gained or lost.
        reason: The row of the table of points in which those are counted.
        places: Where it happened, in whatever terms the guide's `locate` takes.
        sign: A few characters for the mark on its first place, such as "+4".

    Example:
        >>> event = Event("player_1 scored 4 for a road.", 1, points=4, reason="Roads")
    """

    text: str
    seat: int | None = None
    points: int = 0
    reason: str = ""
    places: tuple[Hashable, ...] = ()
    sign: str = ""


@dataclass(frozen=True, kw_only=True)
class Guide:
    """What the pages and the terminal say of a game. Every part is optional, and plain Python.

    Agents and environments are shown none of it.

    Attributes:
        question: `(pos, config)`. It returns what the seat to move is asked, in the second person.
            It is handed a sample for that seat, and so cannot give a secret away.
        events: `(before, after, config, seat, move)`. It yields an `Event` for each thing that the
            action or outcome `move` brought about between these two positions. It tells only what
            `seat` learns, or everything for None. By default each change of a score is an event.
        roller: `(pos, config)`. It returns the seat whose roll or draw is due, or None.
        locate: `(pos, config, place)`. It returns the x, the y and the radius of an event's place
            in the picture of `pos`, which may be a later position than the event's.
        hides_score: `(pos, config, owner, seat)`. It says whether `seat` is not to be shown the
            score of `owner`.
        rewording: Regular expressions for the parts of `rules_text` that are about typing moves or
            reading the text, each with what the browser says in its place.

    Example:
        >>> guide = Guide(question=lambda pos, config: f"Roll again, or bank {pos.at_risk}?")
    """

    question: Callable[[Any, Any], str] | None = None
    events: Callable[[Any, Any, Any, int | None, int], Iterable[Event]] | None = None
    roller: Callable[[Any, Any], int | None] | None = None
    locate: Callable[[Any, Any, Any], tuple[float, float, float]] | None = None
    hides_score: Callable[[Any, Any, int, int], bool] | None = None
    rewording: Mapping[str, str] | None = None
