"""One game between a person and agents."""

import contextlib
from collections.abc import Sequence
from pathlib import Path
from typing import Final

from meeplezoo.agents.loading import load_agent
from meeplezoo.envs.core.errors import IllegalActionError, quoted
from meeplezoo.envs.core.files import write_json
from meeplezoo.envs.core.layout import CHANCE
from meeplezoo.envs.core.players import Agent
from meeplezoo.envs.core.randomness import derive_seed
from meeplezoo.envs.core.state import State
from meeplezoo.play.terminal import Terminal
from meeplezoo.play.typing_moves import in_reading_order, read_move

YOU: Final = "you"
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
    "Type a move by its name or its number; Tab completes it. The end of a name will do if no "
    "other move ends so, and several moves may share a line. Enter alone plays a forced move."
)


class Session:
    """`names` holds YOU at the person's seat, and an agent's name at each of the others."""

    def __init__(self, state: State, names: Sequence[str], seed: int, path: Path) -> None:
        self._state, self._names, self._seed, self._path = state, list(names), seed, path
        self._seat = self._names.index(YOU)
        self._agents: dict[int, Agent] = {
            seat: load_agent(name, state.game, derive_seed(seed, 1, seat))
            for seat, name in enumerate(names)
            if seat != self._seat
        }
        self._earlier: list[State] = []  # before each of the person's moves
        self._told = self._last_own_move()
        self._terminal = Terminal()

    def run(self) -> None:
        seats = ", ".join(f"player_{seat}: {name}" for seat, name in enumerate(self._names))
        self._terminal.say(f"{seats}. Type 'help' for the commands, or 'rules'.")
        try:
            with contextlib.suppress(EOFError, KeyboardInterrupt):
                self._play()
        finally:
            self._save()
            purpose, verb = ("see it", "replay") if self._state.is_over else ("go on", "play")
            self._terminal.say(f"\nSaved. To {purpose}: meeplezoo {verb} {self._path}")

    def _play(self) -> None:
        while True:
            self._let_the_others_play()
            self._save()
            self._show()
            if self._state.is_over:
                gain = self._state.returns[self._seat]
                self._terminal.say(
                    "\nYou won." if gain > 0 else "\nYou lost." if gain < 0 else "\nNobody won.",
                    "bold",
                )
                return
            while not self._obey(self._terminal.ask("> ", [*self._legal_names(), *COMMANDS])):
                pass

    def _let_the_others_play(self) -> None:
        if self._state.player in self._agents:
            with self._terminal.waiting("The others are thinking..."):
                while (seat := self._state.player) in self._agents:
                    action = self._agents[seat].act(self._state.view())
                    try:
                        self._apply(self._state._check(action))
                    except IllegalActionError as error:
                        raise IllegalActionError(f"{quoted(self._names[seat])}: {error}") from None

    def _apply(self, action: int) -> None:
        moved = self._state.clone()  # so that Ctrl-C leaves the game before the move or after it
        moved.apply(action)
        self._state = moved

    def _show(self) -> None:
        view = self._state.view(self._seat)
        history = view.history()
        news, self._told = history[self._told :], len(history)
        steps_only = any(news) and all(move.player in (self._seat, CHANCE) for move in news)
        self._terminal.show_board(view, whole=not steps_only or self._state.is_over)
        if any(move.player != self._seat for move in news):
            self._terminal.say("")
            self._terminal.show_history(news)
        if names := self._legal_names():
            self._terminal.say("")
            self._terminal.show_moves(names)
            if "help" in names:
                self._terminal.say("Here 'help' is the move; ? lists the commands.", "dim")

    def _legal_names(self) -> list[str]:
        return in_reading_order(map(self._state.action_name, self._state.legal_actions()))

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
            self._terminal.say(str(error), "yellow")
            return False

    def _command(self, command: str, argument: str) -> bool:
        if command in ("quit", "exit"):
            raise EOFError
        if command == "help":
            listed = "\n".join(f"  {name:<6} {about}" for name, about in COMMANDS.items())
            self._terminal.say(f"{_HOW_TO_MOVE}\n{listed}")
        elif command == "rules":
            self._terminal.say(self._state.game.rules_text)
        elif command == "hint":
            with self._terminal.waiting("Searching..."):
                action = load_agent("mcts", self._state.game, self._seed).act(self._state.view())
            self._terminal.say(f"The search would play: {self._state.action_name(action)}")
        elif command == "save":
            self._save_as(Path(argument.strip("\"'")).expanduser() if argument else self._path)
        elif command == "undo":
            if not self._earlier:
                raise ValueError("There is no move of yours to take back since you sat down.")
            self._state = self._earlier.pop()
            self._told = len(self._state.view(self._seat).history())
        return command in ("undo", "board")

    def _move(self, line: str) -> bool:
        if not line.strip():
            line = "1" if len(self._legal_names()) == 1 else ""
        before = self._state
        try:
            for part in line.split(";"):
                words: Sequence[str] = part.split()
                while words:
                    if self._state.player != self._seat:
                        raise ValueError(f"Your turn ended before {quoted(' '.join(words))}.")
                    names = self._legal_names()
                    index, words = read_move(words, names)
                    self._earlier.append(self._state)
                    self._apply(self._state.parse_action(names[index]))
        except ValueError as error:
            self._terminal.say(str(error), "yellow")
        return self._state is not before

    def _last_own_move(self) -> int:
        players = [move.player for move in self._state.view(self._seat).history()]
        return max(
            (number + 1 for number, who in enumerate(players) if who == self._seat), default=0
        )

    def _save_as(self, path: Path) -> None:
        if path.exists() and path.resolve() != self._path.resolve():
            raise ValueError(f"{quoted(str(path))} exists: name a new file.")
        self._save(path)
        self._path = path
        self._terminal.say(f"Saved to {path}.")

    def _save(self, path: Path | None = None) -> None:
        record = self._state.record() | {"names": self._names, "seed": self._seed}
        path = path or self._path
        path.parent.mkdir(parents=True, exist_ok=True)
        write_json(path, record)
