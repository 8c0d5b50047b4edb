"""What the terminal shows of a match, and the prompt at which they type."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Final

from prompt_toolkit import PromptSession
from prompt_toolkit.completion import Completer, Completion
from prompt_toolkit.document import Document
from prompt_toolkit.shortcuts import CompleteStyle
from rich import box
from rich.columns import Columns
from rich.console import Console
from rich.table import Table
from rich.text import Text

from meeplezoo.envs.core.state import plain_name
from meeplezoo.envs.core.view import View
from meeplezoo.envs.kit.drawing import matching
from meeplezoo.envs.rendering.log import Line
from meeplezoo.envs.rendering.names import printable

_LOG_STYLES: Final = {"moves": "", "rolls": "dim", "event": "bold"}


class _Choices(Completer):
    def __init__(self, choices: Sequence[str]) -> None:
        self._choices = choices

    def get_completions(self, document: Document, complete_event: Any) -> Iterator[Completion]:
        typed = document.text_before_cursor.rpartition(";")[2].lstrip()
        wanted = plain_name(typed)
        starting = [name for name in self._choices if plain_name(name).startswith(wanted)]
        for name in starting or [name for name in self._choices if wanted in plain_name(name)]:
            yield Completion(name, -len(typed))


class MatchConsole:
    def __init__(self) -> None:
        self._console = Console(highlight=False, markup=False, emoji=False)
        interactive = sys.stdin.isatty() and sys.stdout.isatty()
        self._prompt: PromptSession[str] | None = PromptSession() if interactive else None
        self._paragraphs: list[str] = []  # of the board as it was last shown

    def ask(self, prompt: str, choices: Sequence[str]) -> str:
        if self._prompt is None:
            return input(prompt)
        return self._prompt.prompt(
            prompt,
            completer=_Choices(choices),
            complete_while_typing=False,
            complete_style=CompleteStyle.READLINE_LIKE,
        )

    def say(self, words: str, style: str = "") -> None:
        self._console.print("\n".join(map(printable, words.splitlines())), style=style)

    def waiting(self, words: str) -> Any:
        return self._console.status(Text(words))

    def show_board(self, view: View, whole: bool) -> None:
        """Unless `whole`, only the paragraphs that changed, since a turn has many small steps."""
        words, tint = view.text(), view.game.definition.tint
        shown, start = Text(words), words.index("\n\n") + 2
        for first, stop, style in tint(words[start:]) if tint else ():
            shown.stylize(style, start + first, start + stop)
        paragraphs = _with_seats(shown).split("\n\n")
        for paragraph in paragraphs:
            if whole or paragraph.plain not in self._paragraphs:
                self._console.print()
                self._console.print(paragraph, soft_wrap=True)
        self._paragraphs = [paragraph.plain for paragraph in paragraphs]

    def show_log(self, lines: Iterable[Line]) -> None:
        for kind, _, words in lines:
            line = Text("  " * (kind == "event") + printable(words))
            self._console.print(_with_seats(line), style=_LOG_STYLES[kind])

    def show_points(self, rows: Sequence[Sequence[Any]]) -> None:
        table = Table("Where the points came from", box=box.SIMPLE_HEAD)
        for seat in range(len(rows[0]) - 1):
            table.add_column(f"player_{seat}", justify="right")
        for title, *numbers in rows:
            table.add_row(Text(printable(title)), *("?" if n is None else str(n) for n in numbers))
        self._console.print(table)

    def show_moves(self, names: Sequence[str]) -> None:
        width = len(f"#{len(names)}")
        entries = [
            Text.assemble((f"#{n} ".rjust(width + 1), "dim"), name)
            for n, name in enumerate(names, 1)
        ]
        self._console.print(Columns(entries, padding=(0, 2), column_first=True))


def _with_seats(text: Text) -> Text:
    for first, stop, style in matching(text.plain, {r"player_(\d+)": "seat"}):
        text.stylize(style, first, stop)
    return text
