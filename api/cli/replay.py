"""`meeplezoo replay`."""

import filecmp
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from meeplezoo.cli.arguments import Whole
from meeplezoo.envs.kit.errors import quoted
from meeplezoo.envs.rendering.names import printable
from meeplezoo.envs.storage.files import numbered
from meeplezoo.play.replays import write_replay
from meeplezoo.training import load_tournament


def replay(
    record: Path,
    /,
    *,
    out: Annotated[Path | None, Parameter(metavar="FILE")] = None,
    gif: bool = False,
    seat: Whole | None = None,
    game: Whole | None = None,
    analyze: Annotated[str | None, Parameter(metavar="AGENT")] = None,
) -> None:
    """Write a game as one page to step through, or as a GIF.

    Args:
        record: A record's JSON file, or a tournament's folder.
        out: A .html or .gif file. By default it goes beside the record, and replaces nothing.
        gif: Write a GIF in place of the page.
        seat: Keep only what this seat saw.
        game: Which game of the tournament.
        analyze: Add this agent's best moves, and its view of the chances, mistakes and luck.
    """
    source: Any = record
    if record.is_dir() != (game is not None):
        raise ValueError("--game N goes with a tournament's folder, and such a folder needs it")
    if game is not None:
        source, record = load_tournament(record).record(game), record / "replays" / f"{game}.json"
    path = (out or record.with_suffix(".gif" if gif else ".html")).expanduser()
    if gif and path.suffix.lower() != ".gif":
        raise ValueError(f"with --gif, --out must end in .gif, unlike {quoted(str(out))}")
    if path.resolve() == record.resolve():
        raise ValueError("the replay would overwrite its record: name another file with --out")
    if out is None and path.exists():  # it may hold an analysis, or a report may link to it
        free = next(one for one in numbered(path, 2) if not one.exists())
        write_replay(source, free, seat=seat, analyze=analyze)
        if filecmp.cmp(path, free, shallow=False):
            free.unlink()
            said = f"{path} already holds this replay"
        else:
            said = f"Wrote {free}, and kept {path.name}, which holds another replay"
    else:
        said = f"{'Replaced' if path.exists() else 'Wrote'} {path}"
        write_replay(source, path, seat=seat, analyze=analyze)
    print(printable(said))
