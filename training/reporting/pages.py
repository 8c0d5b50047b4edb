"""Parts of the HTML reports. Each report is one file, and runs no script."""

import html
from collections.abc import Iterable
from importlib.resources import files
from typing import Final

from meeplezoo.training.reporting.display import printable

_POLICY: Final = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"


def escaped(text: str) -> str:
    return html.escape(printable(text))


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
    lines = ("".join(f"<td>{escaped(str(cell))}</td>" for cell in row) for row in rows)
    return table_of_markup(name, kind, head, lines)


def table_of_markup(name: str, kind: str, head: str, lines: Iterable[str]) -> str:
    body = "\n".join(f"<tr>{line}</tr>" for line in lines)
    return (
        f'<div class="scroll"><table id="{name}" class="{kind}">\n<thead><tr>{head}</tr></thead>\n'
        f"<tbody>\n{body}\n</tbody></table></div>"
    )
