"""What is to be scored: for each name and task, a policy from each training seed."""

import glob
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Final, NamedTuple, Protocol, TypeVar

from meeplezoo.agents.loading import AgentSpec, name_of
from meeplezoo.envs.core.agent import is_agent
from meeplezoo.envs.kit.errors import check_whole, quoted
from meeplezoo.envs.kit.randomness import derive_seed
from meeplezoo.training.benchmark.suite import TASKS, Task
from meeplezoo.training.tournaments.entrants import Entrant, check_name, new_entrant

MOST_NAMES: Final = 100
MOST_SEEDS: Final = 100
Agents = Mapping[str, AgentSpec | Sequence[AgentSpec]] | Iterable[AgentSpec] | AgentSpec

_FILE = re.compile(r"(sb3:)?(.+\.(?:npz|zip))(:\w+=.*)?", re.DOTALL | re.IGNORECASE)


class _Scored(Protocol):
    """A policy, or the run that it has played."""

    @property
    def name(self) -> str: ...
    @property
    def task(self) -> str: ...
    @property
    def agent(self) -> str: ...
    @property
    def checksum(self) -> str: ...
    @property
    def matches(self) -> object: ...


_One = TypeVar("_One", bound=_Scored)


class Policy(NamedTuple):
    """It holds no agent, since those of a large benchmark would not all fit in memory."""

    name: str
    task: str
    spec: AgentSpec
    agent: str
    """The spec as text."""
    checksum: str
    matches: None = None
    """It has not played yet."""

    def entrant(self) -> Entrant:
        return _entrant(self.name, self.spec, TASKS[self.task])


def by_name(agents: Agents) -> dict[str, list[AgentSpec]]:
    if not isinstance(agents, Mapping):
        named: dict[str, Any] = {}
        for spec in _listed(agents):
            if named.setdefault(name_of(spec), spec) is not spec:
                raise ValueError(
                    f"two agents are named {quoted(name_of(spec))}: name them in a dict"
                )
        agents = named
    check_whole("the number of agents", len(agents), 0, MOST_NAMES)
    return {check_name(name): _listed(specs) for name, specs in agents.items()}


def load_policies(name: str, specs: Sequence[AgentSpec], task: Task) -> list[Policy]:
    """Each is loaded once, so that its faults show before any game is played."""
    found = [one for spec in specs for one in _expanded(spec, task.game_name)]
    check_whole(f"the number of policies of {quoted(name)}", len(found), 1, MOST_SEEDS)
    policies: list[Policy] = []
    for spec in found:
        try:
            identity = _entrant(name, spec, task).identity()
        except ValueError as error:
            if isinstance(spec, str) and _FILE.fullmatch(spec):
                error.add_note("(A path may hold {game}, and --games or games= picks games.)")
            raise
        agent = identity["agent"]
        if not isinstance(spec, str) and len(found) > 1:  # an object's weights may not be found
            agent += f" {[one is spec for one in found].index(True) + 1}"
        policy = Policy(name, task.name, spec, agent, identity["weights"])
        if twin := next((one for one in policies if _are_one_policy(one, policy)), None):
            raise ValueError(
                f"{quoted(name)} has one policy twice, as {quoted(twin.agent)} and "
                f"{quoted(policy.agent)}, which would count as two training seeds"
            )
        policies.append(policy)
    return policies


def without_repeats(scored: Iterable[_One]) -> list[_One]:
    """The first of those that have one name, task and policy."""
    kept: dict[tuple[str, str], list[_One]] = {}
    for one in scored:
        others = kept.setdefault((one.name, one.task), [])
        if not any(_are_one_policy(other, one) for other in others):
            others.append(one)
    return [one for group in kept.values() for one in group]


def check_seeds(scored: Iterable[_Scored]) -> None:
    """Or the tasks with more seeds would weigh more in the aggregate."""
    firsts: dict[str, tuple[str, int]] = {}
    for (name, task), count in Counter((one.name, one.task) for one in scored).items():
        first_task, first_count = firsts.setdefault(name, (task, count))
        if count != first_count:
            raise ValueError(
                f"{quoted(name)} needs as many policies in every task, one for each training seed, "
                f"and it has {first_count} in {first_task} and {count} in {task}"
            )


def _are_one_policy(first: _Scored, second: _Scored) -> bool:
    """Agents without weights all have one checksum, so their names and games must agree too."""
    if first.checksum != second.checksum:
        return False
    if _FILE.fullmatch(first.agent):
        return True
    have_played = first.matches is not None and second.matches is not None
    return first.agent == second.agent and not (have_played and first.matches != second.matches)


def _entrant(name: str, spec: AgentSpec, task: Task) -> Entrant:
    return new_entrant(name, spec, task.game, derive_seed(task.seed, 0))


def _listed(specs: Any) -> list[AgentSpec]:
    is_one = isinstance(specs, str | os.PathLike) or is_agent(specs)
    return [specs] if is_one or not isinstance(specs, Iterable) else list(specs)


def _expanded(spec: AgentSpec, game: str) -> Iterator[AgentSpec]:
    """With the game in place of {game}, and each file that a path with * matches."""
    if not isinstance(spec, str | os.PathLike):
        yield spec
        return
    text = os.fspath(spec).replace("{game}", game)
    match = _FILE.fullmatch(text)
    if not match or "*" not in match[2] or Path(match[2]).exists():
        yield text
        return
    prefix, path, options = match.groups("")
    pattern = "*".join(map(glob.escape, str(Path(path).expanduser()).split("*")))
    if not (paths := sorted(glob.glob(pattern))):  # noqa: PTH207 (Path.glob takes no absolute pattern)
        raise FileNotFoundError(f"no file matches {quoted(path)}")
    yield from (f"{prefix}{one}{options}" for one in paths)
