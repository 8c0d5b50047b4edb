"""One game between a person and agents. It neither reads nor prints: a front end does that."""

import copy
from collections.abc import Sequence
from typing import Any, Final

from meeplezoo.agents.loading import load_agent
from meeplezoo.envs.adapters.opponents import let_opponents_reply
from meeplezoo.envs.core.agent import Agent, remembers, reset_agent
from meeplezoo.envs.core.game import Game
from meeplezoo.envs.core.state import State
from meeplezoo.envs.core.view import View
from meeplezoo.envs.kit.definition import Move
from meeplezoo.envs.kit.errors import quoted
from meeplezoo.envs.kit.randomness import derive_seed

YOU: Final = "you"


class Match:
    """`names` holds YOU at the person's seat, and an agent's name at each of the others.

    Moves are made on a copy of the state, so an interruption leaves the game between two moves.
    """

    def __init__(self, state: State, names: Sequence[str], seed: int) -> None:
        self.game, self.names = state.game, list(names)
        self.seat = self.names.index(YOU)
        self._state, self._seed = state, seed
        self._opponents = _Opponents(self.game, self.names, seed)
        self._before_own_moves: list[State] = []
        movers = [move.player for move in self.view().history()]
        own = (number for number, mover in enumerate(movers, 1) if mover == self.seat)
        self._moves_seen = max(own, default=0)

    @property
    def is_over(self) -> bool:
        return self._state.is_over

    @property
    def is_your_turn(self) -> bool:
        return self._state.player == self.seat

    @property
    def your_return(self) -> float:
        return float(self._state.returns[self.seat])

    def view(self) -> View:
        """All that the person may see."""
        return self._state.view(self.seat)

    def legal_moves(self) -> list[str]:
        view = self.view()
        return [view.action_name(action) for action in view.legal_actions()]

    def take_new_moves(self) -> list[Move]:
        """The moves and rolls since the last call, or at first since the person's last move."""
        history = self.view().history()
        new, self._moves_seen = history[self._moves_seen :], len(history)
        return new

    def play(self, name: str) -> None:
        """Make the person's move."""
        moved = self._state.clone()
        moved.apply(self.view().parse_action(name))
        self._before_own_moves.append(self._state)
        self._state = moved

    def let_opponents_reply(self) -> None:
        """Play on until the person is to move or the game is over."""
        moving = self._state.clone()

        def keep() -> None:
            self._state = moving.clone()

        let_opponents_reply(
            moving, self.seat, self._opponents, lambda seat: quoted(self.names[seat]), keep
        )

    def undo(self) -> None:
        """Take the person's last move back, with all that followed. The dice stay the same."""
        if not self._before_own_moves:
            raise ValueError("There is no move of yours to take back since you sat down.")
        self._state = self._before_own_moves.pop()
        self._moves_seen = len(self.view().history())

    def hint(self) -> str:
        """The move that the search would make for the person."""
        view = self.view()
        return view.action_name(load_agent("mcts", self.game, self._seed).act(view))

    def record(self) -> dict[str, Any]:
        return self._state.record() | {"names": self.names, "seed": self._seed}


class _Opponents:
    """The agents of the other seats, as one agent. Each seat has its own."""

    def __init__(self, game: Game, names: Sequence[str], seed: int) -> None:
        self._agents: dict[int, Agent] = {}
        for seat, name in enumerate(names):
            if seat != names.index(YOU):
                own_seed = derive_seed(seed, 1, seat)
                agent = load_agent(name, game, own_seed)
                if remembers(agent):
                    if any(agent is other for other in self._agents.values()):
                        agent = copy.deepcopy(agent)  # a factory may give one object every time
                    reset_agent(agent, own_seed)
                self._agents[seat] = agent

    def act(self, view: View, /) -> int:
        return self._agents[view.seat].act(view)
