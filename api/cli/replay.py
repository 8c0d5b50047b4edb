"""`meeplezoo replay`."""

from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from meeplezoo.cli.arguments import Whole
from meeplezoo.envs.kit.errors import quoted
from meeplezoo.play.replays import write_replay
from meeplezoo.training import load_tournament
from meeplezoo.training.reporting.display import printable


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
        out: A .html or .gif file. By default it goes beside the record.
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
    out = out or record.with_suffix(".gif" if gif else ".html")
    if gif and out.suffix.lower() != ".gif":
        raise ValueError(f"with --gif, --out must end in .gif, unlike {quoted(str(out))}")
    if out.resolve() == record.resolve():
        raise ValueError("the replay would overwrite its record: name another file with --out")
    written = write_replay(source, out, seat=seat, analyze=analyze)
    print(f"Wrote {printable(str(written))}")
