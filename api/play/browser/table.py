"""A match that several threads use at once: the browser's requests, and the opponents' replies."""

import contextlib
import copy
import sys
import threading
from collections.abc import Callable, Sequence
from typing import Any, Final, NamedTuple

from meeplezoo.envs.core import picture
from meeplezoo.envs.core.view import state_behind
from meeplezoo.envs.kit.drawing import style
from meeplezoo.envs.rendering import log, replay_page
from meeplezoo.envs.rendering.names import printable
from meeplezoo.play import prompts
from meeplezoo.play.match import Match
from meeplezoo.play.record_file import RecordFile
from meeplezoo.play.review import review

_LONGEST_POLL: Final = 20.0


class StaleError(Exception):
    """A request was about a position that has since changed, as the second of a double click is."""


class _Abandoned(BaseException):
    """Ends a thread whose position has gone."""


class Replay(NamedTuple):
    """The analysed replay of a match that ended at `position`."""

    page: str
    match: Match
    position: int


class Table:
    """`position` counts the changes of the game, and `version` all that the page should show."""

    def __init__(self, match: Match, file: RecordFile) -> None:
        self.match, self.file = match, file
        self._changed = threading.Condition()
        self._position = self._version = 0
        self._is_thinking, self._fault, self._unsaved = False, "", ""
        self._progress: float | None = None
        self.replay: Replay | None = None
        """The latest. It outlasts its game, so that a person can go back to it."""

    def start(self) -> None:
        with self._changed:
            self.file.save(self.match.record())
            self._let_opponents_reply()

    def close(self) -> None:
        with self._changed:
            self.match = copy.copy(self.match)  # so that any thread sees that it is abandoned
            self.file.save_at_last(self.match.record())

    def shown(self, after: int | None = None) -> dict[str, Any]:
        """All that the page shows. With `after`, it first waits a while for another version."""
        with self._changed:
            self._changed.wait_for(lambda: self._version != after, _LONGEST_POLL)
            match = copy.copy(self.match)  # whose state is replaced at each move, and never changed
            facts = {
                "version": self._version,
                "position": self._position,
                "thinking": self._is_thinking,
                "fault": self._fault,
                "unsaved": self._unsaved or printable(self.file.notice),
                "file": printable(self.file.path.name),
                "can_undo": match.can_undo and not self._is_thinking,
                "progress": self._progress,
                "has_replay": self.replay is not None and self.replay.position == self._position,
            }
        return facts | scene(match, may_move=not facts["thinking"])

    # What the person does. Each names the position that the person saw.

    def play(self, position: int, actions: Sequence[int]) -> None:
        with self._changed:
            self._check(position)
            self.match.play(*actions)
            self._moved()
            self._let_opponents_reply()

    def undo(self, position: int) -> None:
        with self._changed:
            self._check(position)
            self.match.undo()
            self._moved()

    def retry(self, position: int) -> None:
        with self._changed:
            self._check(position)
            self._let_opponents_reply()

    def new_game(self, position: int) -> None:
        with self._changed:
            self._check(position, while_thinking=True)
            self._turn_to(self.match.next())

    def play_on(self, position: int, moves: object) -> None:
        """From a move of the analysed game, which `position` names by where it ended."""
        with self._changed:
            if self.replay is None or self.replay.position != position:
                raise ValueError("Another game has been analysed since this one.")
            self._turn_to(self.replay.match.branch(moves))

    def advise(self, position: int) -> dict[str, Any]:
        with self._changed:
            self._check(position)
            match = copy.copy(self.match)
        return match.advise() | {"position": position}

    def analyse_game(self, position: int) -> None:
        with self._changed:
            self._check(position)
            if not self.match.is_over:
                raise ValueError("the game is not over")
            if self._progress is None:
                self._progress = 0.0
                self._notify()
                _in_background(self._analyse, copy.copy(self.match), position)

    def _check(self, position: int, while_thinking: bool = False) -> None:
        if position != self._position or (self._is_thinking and not while_thinking):
            raise StaleError

    def _turn_to(self, match: Match) -> None:
        """Leave this game in its file, for another in a new one."""
        try:
            self.file.save(self.match.record())
        except OSError as error:
            raise ValueError(
                f"This game could not be saved ({error.strerror}), so a new one would lose it."
            ) from None
        self.match, self._is_thinking = match, False
        self.file = RecordFile.new(match.game.name, self.file.path.parent)
        self._moved()
        self._let_opponents_reply()

    def _moved(self) -> None:
        self._position += 1
        self._fault, self._progress = "", None
        try:
            self.file.save(self.match.record())
            self._unsaved = ""
        except OSError as error:
            self._unsaved = f"The game could not be saved: {error.strerror}. Each move tries again."
        self._notify()

    def _notify(self) -> None:
        self._version += 1
        self._changed.notify_all()

    def _let_opponents_reply(self) -> None:
        if not (self.match.is_over or self.match.is_your_turn):
            self._is_thinking, self._fault = True, ""
            self._notify()
            _in_background(self._reply, self.match)

    def _reply(self, match: Match) -> None:
        def after_move() -> None:
            with self._changed:
                if match is not self.match:
                    raise _Abandoned
                self._is_thinking = not (match.is_over or match.is_your_turn)
                self._moved()

        try:
            match.let_opponents_reply(after_move)
        except (Exception, SystemExit) as error:
            cause = printable(f"{type(error).__name__}: {error}")
            print(f"An opponent failed with {cause}", file=sys.stderr)
            if state_behind(match.view()).game.definition.secrets:  # which its words may give away
                cause = f"{type(error).__name__}, which the terminal shows in full"
            with self._changed:
                if match is self.match:
                    self._is_thinking, self._fault = False, f"An opponent failed with {cause}"
                    self._notify()

    def _analyse(self, match: Match, position: int) -> None:
        try:
            self._write_replay(match, position)
        except Exception as error:
            with self._changed:
                self._progress, self._fault = None, f"The analysis failed: {printable(str(error))}"
                self._notify()

    def _write_replay(self, match: Match, position: int) -> None:
        end, (name, agent), done = match.ending(), match.adviser(), 0
        count = len(end.log.moves)

        def on_move() -> None:
            nonlocal done
            with self._changed:
                if position != self._position:
                    raise _Abandoned
                done += 1
                if (progress := round(done / count, 1)) != self._progress:
                    self._progress = progress
                    self._notify()

        analysis = review(end, agent, match.seat, on_move) | {"agent": name}
        page = replay_page.page(end, match.seat, match.names, analyses=[analysis], served=position)
        with self._changed:
            if position == self._position:
                self.replay = Replay(page, match, position)
                self._notify()


def _in_background(work: Callable[..., None], *arguments: object) -> None:
    def run() -> None:
        with contextlib.suppress(_Abandoned):
            work(*arguments)

    threading.Thread(target=run, daemon=True).start()


def scene(match: Match, may_move: bool) -> dict[str, Any]:
    view, told = match.view(), match.entries()
    state, is_asked = state_behind(view), may_move and match.is_your_turn
    own = [number for number, entry in enumerate(told) if entry.move.player == match.seat]
    # The person's moves since the last roll or other seat's move begin here.
    run = max((n for n, one in enumerate(told, 1) if one.move.player != match.seat), default=0)
    news = told[max(own, default=0) :]  # the person's last move, and all that followed
    lines = list(log.lines(told, match.seat))
    return {
        "game": view.game.name.capitalize(),
        "seat": match.seat,
        "seats": [
            {"name": name, "colour": style.seat_colour(n)} for n, name in enumerate(match.names)
        ],
        "player": state.player,
        "turn": int(state.position.turn),
        "result": f"{match.verdict} {state.status().capitalize()}." if match.is_over else None,
        "scores": state.scores_shown(match.seat) * view.game.definition.has_score,
        "points": match.points() if match.is_over else [],
        "picture": picture.svg(state, view.seat, match.history()[-picture.LATEST_MOVES :]),
        "marks": log.marks(state, news),
        "question": prompts.question(view) if is_asked else None,
        "choices": prompts.choices(view) if is_asked else "",
        "legal": [[one, name] for name, one in prompts.legal_moves(view).items() if is_asked],
        "log": lines,
        "new_lines": len(list(log.lines(news, match.seat))),
        "run": run,
        "run_moves": [entry.move.name for entry in told[run:]],
    }
