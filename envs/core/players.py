"""What an agent is, and how one is asked for many moves at once."""

from __future__ import annotations

import abc
import copy
from collections.abc import Iterable
from typing import TYPE_CHECKING, Protocol

import numpy as np

from meeplezoo.envs.core.batch import GameBatch, whole_numbers
from meeplezoo.envs.core.errors import IllegalActionError, quoted
from meeplezoo.envs.core.layout import Array
from meeplezoo.envs.core.randomness import derive_seed
from meeplezoo.envs.core.view import View

if TYPE_CHECKING:
    from meeplezoo.envs.core.encoders import Encoder
    from meeplezoo.envs.core.game import Game


class Agent(Protocol):
    """Anything that picks a legal action from a view.

    `act_batch(views)` and `reset(seed)` are used where they exist.
    """

    def act(self, view: View, /) -> int: ...


class Decisions:
    """The views of the seats to move in several games, as arrays."""

    def __init__(self, batch: GameBatch, rows: Array) -> None:
        self._batch = batch
        self._rows = rows
        self.game: Game = batch.game
        self.masks = batch._masks[rows]

    def slots(self) -> Array:
        return self._batch._slots[self._rows]

    def observations(self, encoder: str | Encoder) -> Array:
        seats = self._batch.player[self._rows]
        return self.game.encoder(encoder)._of_rows(self._batch, self._rows, seats)

    def views(self) -> list[View]:
        states = map(self._batch.state, self._rows)
        return [View(state, state.player) for state in states]


class _LoneDecision(Decisions):
    """One view, without the cost of building a batch around it."""

    def __init__(self, view: View) -> None:
        self._view = view
        self.game = view.game
        self.masks = view.action_mask[np.newaxis]

    def slots(self) -> Array:
        return self._view._state._slots.copy()

    def observations(self, encoder: str | Encoder) -> Array:
        return self._view.observation(encoder)[np.newaxis]

    def views(self) -> list[View]:
        return [self._view]


class ArrayAgent(abc.ABC):
    """The base of our own agents, which choose for many games without making a view of each."""

    @abc.abstractmethod
    def _choose(self, decisions: Decisions) -> Array:
        """An action for each decision."""

    def act(self, view: View, /) -> int:
        return int(self._choose(_LoneDecision(_check_to_move(view)))[0])

    def act_batch(self, views: Iterable[View], /) -> Array:
        states = [_check_to_move(view)._state for view in views]
        if not states:
            return np.zeros(0, np.int64)
        batch = states[0].game.batch(states)
        return self._choose(Decisions(batch, batch._all_rows()))


def _check_to_move(view: View) -> View:
    if not isinstance(view, View):
        raise ValueError(f"agents act on a View, as from state.view(), not on {quoted(view)}")
    if view._state.player != view.seat:
        raise IllegalActionError(f"player_{view.seat} is not to move, so it has no action")
    return view


def is_agent(value: object) -> bool:
    return not isinstance(value, type) and callable(getattr(value, "act", None))


def remembers(agent: Agent) -> bool:
    """Whether it may keep track of its game, and so must have one at a time."""
    return hasattr(agent, "reset") and not hasattr(agent, "act_batch")


class _CopyForEachSeat:
    """Or else one memory would hold the moves and the secrets of several seats."""

    def __init__(self, agent: Agent, seats: int) -> None:
        self._agent, self._seats = agent, seats
        self._copy()

    def reset(self, seed: int) -> None:
        self._copy()  # for each game, since the agent may have learned
        for number, agent in enumerate(self._waiting):
            reset_agent(agent, derive_seed(seed, number) if number else seed)

    def act(self, view: View, /) -> int:
        if view.seat not in self._seated:
            self._seated[view.seat] = self._waiting.pop(0)
        return self._seated[view.seat].act(view)

    def _copy(self) -> None:
        self._waiting = [self._agent, *(copy_agent(self._agent) for _ in range(self._seats - 1))]
        self._seated: dict[int, Agent] = {}


def for_other_seats(agent: Agent, game: Game) -> Agent:
    """The agent, fit to hold all seats of a game but one."""
    return _CopyForEachSeat(agent, game.players - 1) if remembers(agent) else agent


def copy_agent(agent: Agent) -> Agent:
    try:
        return copy.deepcopy(agent)
    except Exception as error:  # each kind of resource refuses in its own way
        raise ValueError(
            f"{type(agent).__name__} has `reset` and no `act_batch`, so each seat and game needs "
            f"a copy of it, which fails ({error}): give it `act_batch` or `__deepcopy__`"
        ) from error


def check_agent(agent: object) -> Agent:
    if not is_agent(agent):
        raise ValueError(f"an agent is an object with a method act(view), not {quoted(agent)}")
    return agent  # type: ignore[return-value]


def reset_agent(agent: Agent, seed: int) -> None:
    if hasattr(agent, "reset"):
        agent.reset(seed)


def play_rows(agent: Agent, batch: GameBatch, rows: Array) -> None:
    """Have `agent` make the next move in these games."""
    batch._apply(rows, choose_for(agent, Decisions(batch, rows)))


def choose_for(agent: Agent, decisions: Decisions) -> Array:
    """The agent's actions, in the fastest way that it offers. They may yet be illegal."""
    if isinstance(agent, ArrayAgent):
        actions = agent._choose(decisions)
    elif hasattr(agent, "act_batch"):
        actions = agent.act_batch(decisions.views())
    else:
        actions = np.array([view._state._check(agent.act(view)) for view in decisions.views()])
    return whole_numbers("an agent's actions", actions, len(decisions.masks))
