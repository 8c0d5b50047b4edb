"""`write_replay`, which may have an agent analyse the game first."""

import itertools
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from meeplezoo.agents.loading import AgentSpec, load_agent, name_of
from meeplezoo.envs.core.built_in_agent import BuiltInAgent
from meeplezoo.envs.core.state import State
from meeplezoo.envs.kit.errors import quoted
from meeplezoo.envs.rendering import replay
from meeplezoo.play.review import review
from meeplezoo.training.reporting.display import progress_meter

_QUIET_SECONDS = 1.0


def write_replay(
    record: Mapping[str, Any] | State | str | os.PathLike[str],
    out: str | os.PathLike[str],
    *,
    seat: int | None = None,
    analyze: AgentSpec | None = None,
) -> Path:
    """Write a game as one web page to step through, or as a GIF.

    Args:
        record: A record as from `State.record`, the path of its JSON file, or a `State`.
        out: The file to write. It ends in .html for a page, which needs no other file, or in .gif,
            which needs the extra `render`.
        seat: Keep only what this seat saw. By default nothing is hidden.
        analyze: An agent, such as "expert", whose best moves the page shows. If it has values, the
            page also shows the chances of winning, the largest mistakes and the luck.

    Returns:
        The path that was written.

    Example:
        >>> import meeplezoo as mz
        >>> result = mz.tournament("hununga", ["heuristic", "random"], games=2)
        >>> mz.write_replay(result.record(0), "game.html").name
        'game.html'
    """

    def analyses(end: State, viewers: Sequence[int | None]) -> list[dict[str, Any]]:
        assert analyze is not None
        name, done = name_of(analyze), itertools.count(1)
        total = max(len(end.log.moves), 1) * len(viewers)
        with progress_meter(total, "moves", _QUIET_SECONDS) as report:
            return [
                review(end, _analyst(analyze, end), viewer, lambda: report(next(done), "analysed"))
                | {"agent": name}
                for viewer in viewers
            ]

    return replay.write_replay(
        record, out, seat=seat, analyze=None if analyze is None else analyses
    )


def _analyst(spec: AgentSpec, end: State) -> BuiltInAgent:
    """Each view gets a fresh one, so that its analysis owes nothing to another's."""
    agent = load_agent(spec, end.game, seed=0)
    if not isinstance(agent, BuiltInAgent):
        raise ValueError(
            f"{quoted(name_of(spec))} cannot analyse: use a built-in agent or a policy's "
            "file, or make yours with policy_agent or search_agent"
        )
    return agent
