"""Plays a match in the terminal: the prompt's commands, and saving as the game goes."""

import contextlib
from collections.abc import Sequence
from pathlib import Path
from typing import Final

from meeplezoo.envs.kit.errors import quoted
from meeplezoo.envs.kit.layout import CHANCE
from meeplezoo.envs.rendering import log
from meeplezoo.play import prompts
from meeplezoo.play.console import MatchConsole
from meeplezoo.play.match import Match
from meeplezoo.play.record_file import RecordFile
from meeplezoo.play.typed_moves import in_reading_order, read_any_name

COMMANDS: Final = {
    "help": "this list; so does ?",
    "rules": "the game's rules",
    "hint": "what the search would play",
    "undo": "take your last move back; the dice stay the same",
    "board": "show the board and the moves again",
    "save": "save the game now; 'save FILE' names a new file for it",
    "quit": "save the game and leave; so do Ctrl-C and Ctrl-D",
}
_HOW_TO_MOVE: Final = (
    "Type a move by its name, which Tab completes, or by its place in the list, as #3. A bare 3 "
    "will do if no other move has a 3 in its name, and so will the end of a name if no other move "
    "ends so. Several moves may share a line. Enter alone plays a forced move."
)


def play_in_terminal(match: Match, file: RecordFile) -> None:
    """Play until the game ends or the person leaves."""
    _Terminal(match, file).run()


class _Terminal:
    def __init__(self, match: Match, file: RecordFile) -> None:
        self._match, self._file = match, file
        self._console = MatchConsole()

    def run(self) -> None:
        seats = ", ".join(f"player_{seat}: {name}" for seat, name in enumerate(self._match.names))
        self._console.say(f"{seats}. Type 'help' for the commands, or 'rules'.")
        self._file.save(self._match.record())
        try:
            with contextlib.suppress(EOFError, KeyboardInterrupt):
                self._play()
        finally:
            self._file.save_at_last(self._match.record())
            self._say_notice()
            self._console.say(f"\nSaved. {self._match.next_command(self._file.path)}")

    def _play(self) -> None:
        match = self._match
        while True:
            if not (match.is_over or match.is_your_turn):
                with self._console.waiting("The others are thinking..."):
                    match.let_opponents_reply()
            self._show()
            self._save()
            if match.is_over:
                if points := match.points():
                    self._console.show_points(points)
                self._console.say(f"\n{match.verdict}", "bold")
                return
            while not self._obey(self._console.ask("> ", [*self._legal_names(), *COMMANDS])):
                pass

    def _show(self) -> None:
        match = self._match
        news = match.take_news()
        movers = {entry.move.player for entry in news}
        steps_only = bool(news) and movers <= {match.seat, CHANCE}
        self._console.show_board(match.view(), whole=not steps_only or match.is_over)
        if movers - {match.seat} or any(entry.events for entry in news):
            self._console.say("")
            self._console.show_log(log.lines(news, match.seat))
        if names := self._legal_names():
            self._console.say(f"\n{prompts.question(match.view())}", "bold")
            self._console.show_moves(names)
            for name, terms in prompts.terms(match.view()).items():
                self._console.say(f"{name}: {terms}", "yellow")
            if "help" in names:
                self._console.say("Here 'help' is the move; ? lists the commands.", "dim")

    def _legal_names(self) -> list[str]:
        return in_reading_order(self._match.legal_moves())

    def _obey(self, line: str) -> bool:
        """Whether there is something new to show."""
        command, _, rest = line.strip().partition(" ")
        command = "help" if command == "?" else command.casefold()
        is_move = line.strip().casefold() in self._legal_names()
        try:
            if command not in (*COMMANDS, "exit") or is_move or (rest and command != "save"):
                return self._move(line)
            return self._command(command, rest.strip())
        except (ValueError, OSError) as error:
            self._console.say(str(error), "yellow")
            return False

    def _command(self, command: str, argument: str) -> bool:
        if command in ("quit", "exit"):
            raise EOFError
        if command == "help":
            listed = "\n".join(f"  {name:<6} {about}" for name, about in COMMANDS.items())
            self._console.say(f"{_HOW_TO_MOVE}\n{listed}")
        elif command == "rules":
            self._console.say(self._match.game.rules_text)
        elif command == "hint":
            with self._console.waiting("Searching..."):
                hint = self._match.hint()
            self._console.say(f"The search would play: {hint}")
        elif command == "save":
            self._save_as(Path(argument.strip("\"'")).expanduser() if argument else self._file.path)
        elif command == "undo":
            self._match.undo()
        return command in ("undo", "board")

    def _move(self, line: str) -> bool:
        if not line.strip():
            line = "#1" if len(self._legal_names()) == 1 else ""
        moved = False
        try:
            for part in line.split(";"):
                words: Sequence[str] = part.split()
                while words:
                    if not self._match.is_your_turn:
                        raise ValueError(f"Your turn ended before {quoted(' '.join(words))}.")
                    names, others = self._legal_names(), self._match.other_names()
                    name, words = read_any_name(words, names, others, listed=not moved)
                    self._match.play(name)
                    moved = True
        except ValueError as error:
            self._console.say(str(error), "yellow")
        return moved

    def _save(self) -> None:
        try:
            self._file.save(self._match.record())
        except OSError as error:
            advice = "Each move tries again, and 'save FILE' names another file."
            self._console.say(f"The game could not be saved: {error.strerror}. {advice}", "yellow")
        self._say_notice()

    def _save_as(self, path: Path) -> None:
        is_own = path.resolve() == self._file.path.resolve()
        if path.exists() and not is_own:
            raise ValueError(f"{quoted(str(path))} exists: name a new file.")
        file = self._file if is_own else RecordFile(path)
        file.save(self._match.record())
        self._file = file
        self._say_notice()
        self._console.say(f"Saved to {file.path}.")

    def _say_notice(self) -> None:
        if self._file.notice:
            self._console.say(self._file.notice, "yellow")
            self._file.notice = ""
