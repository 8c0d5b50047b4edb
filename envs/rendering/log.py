"""The log that a person reads: each move with its events, their marks, and the table of points.

A viewer is a seat, or None for one who sees everything.
"""

import collections
import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Final, NamedTuple

from meeplezoo.envs.core import history
from meeplezoo.envs.core.game import Game
from meeplezoo.envs.core.history import MoveLog, Step
from meeplezoo.envs.core.state import State
from meeplezoo.envs.kit.definition import Move
from meeplezoo.envs.kit.drawing import shapes, style
from meeplezoo.envs.kit.guide import Event
from meeplezoo.envs.kit.layout import CHANCE

_SIGN_HEIGHT: Final = 20


class Entry(NamedTuple):
    move: Move
    seat: int | None
    """Whose move or roll it was, if that is known."""
    events: tuple[Event, ...]


class Line(NamedTuple):
    kind: str
    """It is "moves", "rolls" or "event"."""
    seat: int | None
    text: str


def entry(step: Step, viewer: int | None) -> Entry:
    before, after, game = step.before, step.after, step.before.game
    guide, seat = game.definition.guide, before.player
    move = history.as_seen(before, step.name, () if viewer is None else (viewer,))
    events: Iterable[Event]
    if step.name == history.FORFEIT_NAME:
        events = [Event(f"player_{seat} forfeited the game.", seat)]
    elif guide.events:
        events = guide.events(before.position, after.position, game.config, viewer, step.move)
    else:
        events = _changes_of_score(step, move, viewer)
    if seat != CHANCE:
        return Entry(move, seat, tuple(events))
    roller = guide.roller(before.position, game.config) if guide.roller else None
    return Entry(move, None if roller is None else int(roller), tuple(events))


def _changes_of_score(step: Step, move: Move, viewer: int | None) -> Iterator[Event]:
    scores = zip(step.before.scores_shown(viewer), step.after.scores_shown(viewer), strict=True)
    cause = "chance" if move.player == CHANCE else move.name.partition(" ")[0]
    for seat, (old, new) in enumerate(scores):
        if old is not None and new is not None and old != new:
            text = f"player_{seat} {'gained' if new > old else 'lost'} {abs(new - old)}."
            yield Event(text, seat, new - old, f"By {cause}")


def entries(game: Game, log: MoveLog, viewer: int) -> list[Entry]:
    earlier = entries(game, log.sample.past, viewer) if log.sample else []
    return earlier + [entry(step, viewer) for step in history.steps(game, log)]


def lines(told: Iterable[Entry], reader: int) -> Iterator[Line]:
    """A line for each run of one seat's moves or rolls, and one for each event."""
    for (player, seat), run in itertools.groupby(told, lambda one: (one.move.player, one.seat)):
        kind, who = "rolls" if player == CHANCE else "moves", "chance"
        if seat is not None:
            who = "You" if seat == reader else f"player_{seat}"
        names = []
        for move, _, events in run:
            names.append(move.name)
            if spoken := [event for event in events if event.text]:
                yield Line(kind, seat, f"{who}: {', '.join(names)}")
                yield from (Line("event", seat_of(e), _addressed(e.text, reader)) for e in spoken)
                names = []
        if names:
            yield Line(kind, seat, f"{who}: {', '.join(names)}")


def seat_of(event: Event) -> int | None:
    """As a plain int, since a game may give one of NumPy's."""
    return None if event.seat is None else int(event.seat)


def _addressed(text: str, reader: int) -> str:
    def you(found: re.Match[str]) -> str:
        word = "your" if found[2] else "you"
        return word if found[1] is None else found[1] + word.capitalize()

    return re.sub(rf"(^|\. )?player_{reader}\b('s)?", you, text)


def marks(state: State, told: Iterable[Entry]) -> str:
    """A ring around each place of these entries' events, to lay over the state's picture."""
    locate, rings, signs = state.game.definition.guide.locate, [], []
    taken = collections.Counter[tuple[float, float]]()
    for event in (event for one in told for event in one.events):
        colour = style.INK if event.seat is None else style.seat_colour(event.seat)
        for number, place in enumerate(event.places if locate else ()):
            x, y, radius = locate(state.position, state.game.config, place)  # type: ignore[misc]
            rings.append(shapes.circle(x, y, radius, "none", stroke=style.WHITE, stroke_width=5))
            rings.append(shapes.circle(x, y, radius, "none", stroke=colour, stroke_width=2.5))
            if event.sign and not number:  # several at one place are stacked
                top = max(y - 0.8 * radius, style.TOP + _SIGN_HEIGHT / 2)
                below = _SIGN_HEIGHT * taken[x, y]
                signs.append(
                    shapes.placed(x + 0.6 * radius, top + below, _sign(event.sign, colour))
                )
                taken[x, y] += 1
    drawn = "".join(rings + signs)
    return drawn and shapes.element("g", drawn, pointer_events="none", data_marks=1)


def _sign(words: str, colour: str) -> str:
    width, height = 12 + 8 * len(words), _SIGN_HEIGHT
    label = shapes.text(0, 0, words, 14, "middle", fill=style.WHITE, font_weight="bold")
    box = shapes.rect(-width / 2, -height / 2, width, height, colour, rx=9, stroke=style.WHITE)
    return box + label


def points(end: State, told: Iterable[Entry], viewer: int | None) -> list[list[Any]]:
    """Where the points came from: rows of a title and a number for each seat, None if hidden."""
    game, scores = end.game, end.scores_shown(viewer)
    rows = collections.defaultdict[str, list[int]](lambda: [0] * game.players)
    if (first := game.shared_opening.scores).any():
        rows["At the start"] = first.tolist()
    for event in (event for one in told for event in one.events):
        if event.points and event.seat is not None and scores[event.seat] is not None:
            rows[event.reason or "Other"][event.seat] += int(event.points)

    def shown(numbers: Sequence[int]) -> list[int | None]:
        return [None if score is None else n for n, score in zip(numbers, scores, strict=True)]

    table = [[title, *shown(rows[title])] for title in sorted(rows, key=_start_first)]
    return table + [["Score", *scores]] * game.definition.has_score


def _start_first(title: str) -> tuple[bool, str]:
    return title != "At the start", title
