"""The page of a replay. Each frame is a list of the numbers of its picture's parts."""

import base64
import collections
import gzip
import hashlib
import html
import json
import shlex
from collections.abc import Callable, Iterator, Mapping, Sequence
from importlib.resources import files
from string import Template
from typing import Any, NamedTuple

from meeplezoo.envs.core import history, picture
from meeplezoo.envs.core.picture import LATEST_MOVES
from meeplezoo.envs.core.stamp import stamp
from meeplezoo.envs.core.state import State
from meeplezoo.envs.kit.drawing import style
from meeplezoo.envs.kit.layout import CHANCE
from meeplezoo.envs.rendering import log
from meeplezoo.envs.rendering.names import short_names


class Frame(NamedTuple):
    """A moment of a game as a viewer saw it. A viewer is a seat, or None for one who sees all."""

    state: State
    viewer: int | None
    latest: Sequence[log.Entry]

    def parts(self) -> Iterator[str]:
        return picture.parts(self.state, self.viewer, [entry.move for entry in self.latest])

    def marks(self) -> str:
        """Those of the last choice, and of the rolls since."""
        start = len(self.latest) - 1
        while start > 0 and self.latest[start].move.player == CHANCE:
            start -= 1
        return log.marks(self.state, self.latest[start:])


def frames(end: State, viewers: Sequence[int | None]) -> Iterator[list[Frame]]:
    """Each viewer's frame, at the start and after each move."""
    latest = [collections.deque[log.Entry](maxlen=LATEST_MOVES) for _ in viewers]
    yield [Frame(end.game.opening(end.log.sample), viewer, ()) for viewer in viewers]
    for step in history.steps(end.game, end.log):
        for told, viewer in zip(latest, viewers, strict=True):
            told.append(log.entry(step, viewer))
        yield [Frame(step.after, v, list(told)) for v, told in zip(viewers, latest, strict=True)]


def viewers_of(end: State, seat: int | None) -> list[int | None]:
    """The views of a page: that of `seat`, or for None the whole game and each seat's."""
    has_others = seat is None and end.game.definition.secrets
    return [seat, *range(end.game.players if has_others else 0)]


def page(
    end: State,
    seat: int | None,
    names: Sequence[str],
    on_frame: Callable[[], None] = lambda: None,
    analyses: Sequence[Mapping[str, Any]] = (),
    source: str | None = None,
    served: int | None = None,
) -> str:
    """`analyses` has one for each of `viewers_of`, or none.

    To let a person play on, the page needs the name of the record's file as `source`, or else the
    number by which the play page's server knows the game as `served`. Without either, it offers
    the record for saving, if it holds all of that.
    """
    shown = _data(end, viewers_of(end, seat), names, on_frame)
    for view, analysis in zip(shown["views"], analyses, strict=False):
        view["analysis"] = analysis
    shown["source"], shown["served"] = source and _as_argument(source), served
    if source is None and served is None and (seat is None or not end.game.definition.secrets):
        shown["record"] = stamp(end.game, history.RECORD_FORMAT) | {"names": list(names)}
    script = _read("common.js", "replay_page.js", "replay_charts.js", "replay_analysis.js")
    packed = gzip.compress(json.dumps(shown, separators=(",", ":")).encode(), mtime=0)
    return Template(_read("replay_page.html")).substitute(
        title=html.escape(f"{end.game.name.capitalize()}: {end.status()}"),
        style=_read("common.css", "replay_page.css"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        server="'none'" if served is None else "'self'",
        picture=picture.in_frame([]),
        data=base64.b64encode(packed).decode(),
    )


def _as_argument(name: str) -> str:
    return shlex.quote(f"./{name}" if name.startswith("-") else name)


def _read(*names: str) -> str:
    return "\n".join(files(__package__).joinpath(n).read_text(encoding="utf-8") for n in names)


def _data(
    end: State,
    viewers: Sequence[int | None],
    names: Sequence[str],
    on_frame: Callable[[], None],
) -> dict[str, Any]:
    numbers: dict[str, int] = {}
    views: list[dict[str, Any]] = [
        {"seat": seat, "frames": [], "marks": [], "scores": []} for seat in viewers
    ]
    logs: list[list[log.Entry]] = [[] for _ in viewers]
    turns = []
    for moment in frames(end, viewers):
        turns.append(int(moment[0].state.position.turn))
        for view, told, frame in zip(views, logs, moment, strict=True):
            view["frames"].append([numbers.setdefault(one, len(numbers)) for one in frame.parts()])
            view["marks"].append(numbers.setdefault(frame.marks(), len(numbers)))
            view["scores"].append(frame.state.scores_shown(frame.viewer))
            told += frame.latest[-1:]
        on_frame()
    for view, told in zip(views, logs, strict=True):
        view["moves"] = [[*one.move, one.seat] for one in told]
        view["events"] = [[[log.seat_of(e), e.text] for e in one.events if e.text] for one in told]
        view["points"] = log.points(end, told, view["seat"])
    labels = short_names(names)
    seats = [
        {
            "name": name,
            "label": labels[name],
            "colour": style.seat_colour(seat),
            "token": style.token(seat, 0, 0, 9),
        }
        for seat, name in enumerate(names)
    ]
    return {
        "parts": list(numbers),
        "views": views,
        "has_score": end.game.definition.has_score,
        "is_over": end.is_over,
        "turns": turns,
        "seats": seats,
    }
