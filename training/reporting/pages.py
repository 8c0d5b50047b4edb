"""Parts of the HTML reports. Each report is one file, and runs no script."""

import html
from collections.abc import Iterable, Iterator, Mapping
from importlib.resources import files
from typing import Final

from meeplezoo.envs.rendering.names import printable, shortened, words_of

_POLICY: Final = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"


class Markup(str):
    """HTML of ours, which is not escaped again."""


def escaped(text: str) -> str:
    return text if isinstance(text, Markup) else html.escape(printable(text))


def named(label: str, name: str) -> Markup:
    """A short name that wraps only between its words. A browser would also break lr3e-4."""
    words = "<wbr>".join(f"<span>{escaped(word)}</span>" for word in words_of(label))
    return Markup(f'<span class="name" title="{escaped(name)}">{words}</span>')


def full_names(labels: Mapping[str, str]) -> Iterator[str]:
    if rows := [(named(label, name), name) for label, name in shortened(labels)]:
        yield table("names", ("Short name", "Full name"), rows, "wordy paths")


def document(title: str, parts: Iterable[str]) -> str:
    style, body = files(__package__).joinpath("page.css").read_text("utf-8"), "\n".join(parts)
    return (
        '<!doctype html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">\n'
        f'<link rel="icon" href="data:,">\n<title>{escaped(title)}</title>\n'
        f"<style>\n{style}</style>\n</head>\n<body>\n<h1>{escaped(title)}</h1>\n"
        f"{body}\n</body>\n</html>\n"
    )


def note(text: str) -> str:
    return f'<p class="note">{escaped(text)}</p>'


def table(
    name: str, headings: Iterable[str], rows: Iterable[Iterable[object]], kind: str = ""
) -> str:
    head = "".join(f"<th>{escaped(heading)}</th>" for heading in headings)
    texts = ((cell if isinstance(cell, str) else str(cell) for cell in row) for row in rows)
    lines = ("".join(f"<td>{escaped(cell)}</td>" for cell in row) for row in texts)
    return table_of_markup(name, kind, head, lines)


def table_of_markup(name: str, kind: str, head: str, lines: Iterable[str]) -> str:
    body = "\n".join(f"<tr>{line}</tr>" for line in lines)
    return (
        f'<div class="scroll"><table id="{name}" class="{kind}">\n<thead><tr>{head}</tr></thead>\n'
        f"<tbody>\n{body}\n</tbody></table></div>"
    )
