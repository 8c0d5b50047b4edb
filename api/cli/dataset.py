"""`meeplezoo dataset`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from meeplezoo.envs.kit.errors import counted, quoted
from meeplezoo.envs.rendering.names import printable
from meeplezoo.training.datasets.arrays import write_npz
from meeplezoo.training.datasets.episodes import ObservedGames
from meeplezoo.training.datasets.minari_files import write_minari


def dataset(
    *sources: Path,
    out: Annotated[Path | None, Parameter(metavar="FILE.npz")] = None,
    minari: Annotated[str | None, Parameter(metavar="ID")] = None,
    encoder: Annotated[str, Parameter(metavar="NAME")] = "flat",
    agent: Annotated[Sequence[str], Parameter(metavar="NAME", show_default="all")] = (),
    keep_forfeits: bool = False,
) -> None:
    """Turn finished games into arrays, for imitation and offline learning.

    Args:
        sources: Tournaments' folders, records, or folders of records.
        out: Write NumPy's arrays to this new file.
        minari: Or write a Minari dataset, with an ID such as hununga/mine-v0.
        encoder: One of the game's encodings.
        agent: Keep only the decisions of this entrant. Repeat for more.
        keep_forfeits: Keep the games that ended in a forfeit.
    """
    if not sources or (out is None) == (minari is None):
        raise ValueError("name the games, and give one of --out FILE.npz and --minari ID")
    games = ObservedGames(sources, encoder, agent or None, keep_forfeits)
    if out is None:
        path, decisions = write_minari(games, minari or "")
    else:
        if (path := out.expanduser()).suffix.lower() != ".npz":
            raise ValueError(f"--out must end in .npz, unlike {quoted(str(out))}")
        if path.exists():
            raise FileExistsError(f"{quoted(str(out))} exists: name a new file")
        path.parent.mkdir(parents=True, exist_ok=True)
        decisions = write_npz(games, path)
    print(f"Wrote {counted(decisions, 'decision')} to {printable(str(path))}")
    if games.forfeits_left_out:
        print(games.remark())
