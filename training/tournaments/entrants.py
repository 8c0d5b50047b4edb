"""The entrants of a tournament: their names, their agents, and what tells one from another."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Final

from meeplezoo.agents.loading import AgentSpec, class_name, factory_for, load_agent, name_of
from meeplezoo.agents.text import TextStrategy
from meeplezoo.envs.core.agent import Agent, copy_agent, remembers
from meeplezoo.envs.core.game import Game
from meeplezoo.envs.core.strategy import strategy_of
from meeplezoo.envs.kit.errors import check_whole, quoted
from meeplezoo.envs.kit.randomness import derive_seed
from meeplezoo.training.tournaments.checksums import checksum

MOST_ENTRANTS: Final = 100
LONGEST_NAME: Final = 1000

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
    is_text: bool
    """Whether it asks a language model, whose calls are slow and may run at once."""
    remembers: bool
    resets: bool
    seed: int
    is_timed: bool = True
    copies: dict[int, Agent] = field(default_factory=dict)

    def ready(self, game: Game, seed: int) -> Agent:
        """The agent. One that cannot be reset is built anew, so that batches are independent."""
        if self.build and (self.agent is None or not self.resets):
            self.agent = self.build(game, self.seed if self.resets else seed)
        assert self.agent is not None
        return self.agent

    def copy_for(self, game: Game, seat: int) -> Agent:
        """Another like it, for a further seat of the same game."""
        if seat not in self.copies:
            agent = self.ready(game, self.seed)
            self.copies[seat] = self.build(game, self.seed) if self.build else copy_agent(agent)
        return self.copies[seat]

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | ({"agent": None} if self.build else {})

    def identity(self) -> dict[str, Any]:
        """How setup.json lists it."""
        assert self.agent is not None
        kind = self.spec or class_name(self.agent)
        return {"name": self.name, "agent": kind, "weights": checksum(self.agent)}


def enter(entrants: Entrants, game: Game, seed: int) -> list[Entrant]:
    specs = enumerate(_by_name(entrants).items())
    return [new_entrant(name, spec, game, derive_seed(seed, 4, n)) for n, (name, spec) in specs]


def new_entrant(name: str, spec: AgentSpec, game: Game, seed: int) -> Entrant:
    agent = load_agent(spec, game, seed)
    named = os.fspath(spec) if isinstance(spec, str | os.PathLike) else None
    strategy = strategy_of(agent)
    return Entrant(
        name=name,
        spec=named,
        agent=agent,
        build=factory_for(named) if named else None,
        is_ours=strategy is not None and not strategy.runs_user_code,
        is_slow=not (strategy.gains_from_batches if strategy else hasattr(agent, "act_batch")),
        is_text=isinstance(strategy, TextStrategy),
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
        check_name(name)
    check_whole("the number of entrants", len(specs), 2, MOST_ENTRANTS)
    return specs


def check_name(name: object) -> str:
    if not isinstance(name, str) or not 1 <= len(name) <= LONGEST_NAME:
        raise ValueError(
            f"an entrant's name must be text, of 1 to {LONGEST_NAME:,} characters, "
            f"not {quoted(name)}"
        )
    return name
