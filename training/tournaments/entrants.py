"""The entrants of a tournament: their names, their agents, and what tells one from another."""

import functools
import hashlib
import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from types import FunctionType, MethodType
from typing import Any, Final

import numpy as np

from meeplezoo.agents.loading import AgentSpec, factory_for, load_agent, name_of
from meeplezoo.agents.network import Network
from meeplezoo.agents.policy import PolicyAgent
from meeplezoo.agents.search import MctsAgent
from meeplezoo.envs.core.errors import check_whole, quoted
from meeplezoo.envs.core.game import Game
from meeplezoo.envs.core.players import Agent, ArrayAgent, copy_agent, remembers
from meeplezoo.envs.core.randomness import derive_seed

MOST_ENTRANTS: Final = 100
LONGEST_NAME: Final = 1000
_DEEPEST: Final = 8  # levels of attributes in which weights are looked for

Entrants = Mapping[str, AgentSpec] | Iterable[AgentSpec]


@dataclass
class Entrant:
    name: str
    spec: str | None
    """What `load_agent` was given, unless that was the agent itself."""
    agent: Agent | None
    build: Callable[[Game, int], Agent] | None
    """For an agent that a user's factory makes. Workers get this in place of the agent."""
    is_ours: bool
    """Whether it runs only our code, so that its errors are never forfeits."""
    is_slow: bool
    """Whether it gains nothing from batches."""
    remembers: bool
    resets: bool
    seed: int
    twins: dict[int, Agent] = field(default_factory=dict)

    def ready(self, game: Game, seed: int) -> Agent:
        """The agent. One that cannot be reset is built anew, so that its past changes nothing."""
        if self.build and (self.agent is None or not self.resets):
            self.agent = self.build(game, self.seed if self.resets else seed)
        assert self.agent is not None
        return self.agent

    def twin(self, game: Game, seat: int) -> Agent:
        """Another like it, for a further seat of the same game."""
        if seat not in self.twins:
            agent = self.ready(game, self.seed)
            self.twins[seat] = self.build(game, self.seed) if self.build else copy_agent(agent)
        return self.twins[seat]

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | ({"agent": None} if self.build else {})

    def identity(self) -> dict[str, Any]:
        digest = hashlib.sha256()
        for part in _weights(self.agent, _DEEPEST, set()):
            digest.update(part)
        kind = self.spec or type(self.agent).__qualname__
        return {"name": self.name, "agent": kind, "weights": digest.hexdigest()[:16]}


def enter(entrants: Entrants, game: Game, seed: int) -> list[Entrant]:
    specs = enumerate(_by_name(entrants).items())
    return [_entrant(name, spec, game, derive_seed(seed, 4, n)) for n, (name, spec) in specs]


def _entrant(name: str, spec: AgentSpec, game: Game, seed: int) -> Entrant:
    agent = load_agent(spec, game, seed)
    named = os.fspath(spec) if isinstance(spec, str | os.PathLike) else None
    runs_theirs = isinstance(agent, PolicyAgent) and not isinstance(agent._policy, Network)
    return Entrant(
        name=name,
        spec=named,
        agent=agent,
        build=factory_for(named) if named else None,
        is_ours=isinstance(agent, ArrayAgent) and not runs_theirs,
        is_slow=isinstance(agent, MctsAgent) or not hasattr(agent, "act_batch"),
        remembers=remembers(agent),
        resets=hasattr(agent, "reset"),
        seed=seed,
    )


def _by_name(entrants: Entrants) -> dict[str, AgentSpec]:
    if isinstance(entrants, Mapping):
        specs = dict(entrants)
    elif isinstance(entrants, Iterable) and not isinstance(entrants, str):
        specs, seen = {}, Counter[str]()
        for spec in entrants:
            name = base = name_of(spec)
            while name in specs:
                seen[base] += 1
                name = f"{base} ({seen[base] + 1})"
            specs[name] = spec
    else:
        raise ValueError(f"entrants must be a list or a dict of agents, not {quoted(entrants)}")
    for name in specs:
        if not isinstance(name, str) or not 1 <= len(name) <= LONGEST_NAME:
            raise ValueError(
                f"an entrant's name must be text, of 1 to {LONGEST_NAME:,} characters, "
                f"not {quoted(name)}"
            )
    check_whole("the number of entrants", len(specs), 2, MOST_ENTRANTS)
    return specs


def _weights(value: Any, depth: int, seen: set[int]) -> Iterator[bytes]:
    """The arrays, tensors and settings that an agent holds."""
    if id(value) in seen or depth < 0 or isinstance(value, type | Game):
        return
    seen.add(id(value))
    if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
        yield value.tobytes()
    elif type(value).__module__.startswith("torch") and hasattr(value, "detach"):
        yield value.detach().cpu().double().numpy().tobytes()
    else:
        ours = type(value).__module__.startswith("meeplezoo.")
        yield from (repr(setting).encode() for setting in ([] if ours else _settings(value)))
        for part in _parts(value):
            if ours and isinstance(part, int | str):
                yield repr(part).encode()
            yield from _weights(part, depth - 1, seen)


def _settings(value: Any) -> list[object]:
    """Attributes named as the constructor's parameters. Others may be counters, which change."""
    code = getattr(type(value).__init__, "__code__", None)
    names = code.co_varnames[1 : code.co_argcount + code.co_kwonlyargcount] if code else ()
    held = getattr(value, "__dict__", {})
    found = (held.get(name, held.get(f"_{name}")) for name in names if name != "seed")
    return [one for one in found if isinstance(one, int | float | str)]


def _parts(value: Any) -> Iterable[Any]:
    if isinstance(value, functools.partial):
        return [value.func, *value.args, *value.keywords.values()]
    if isinstance(value, dict | list | tuple):
        return value.values() if isinstance(value, dict) else value
    if isinstance(value, MethodType):
        return [value.__self__]
    if isinstance(value, FunctionType):
        named = map(value.__globals__.get, value.__code__.co_names)
        captured = [cell.cell_contents for cell in value.__closure__ or ()]
        return [
            *captured,
            *(value.__defaults__ or ()),
            *(one for one in named if _holds_weights(one)),
        ]
    if hasattr(type(value), "state_dict") and hasattr(value, "parameters"):  # a torch module
        return list(value.state_dict(keep_vars=True).values())
    return [] if isinstance(value, type(os)) else getattr(value, "__dict__", {}).values()


def _holds_weights(value: object) -> bool:
    return isinstance(value, np.ndarray) or hasattr(type(value), "state_dict")
