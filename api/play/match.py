"""One game between a person and agents. It neither reads nor prints: a front end does that."""

import copy
import shlex
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Final, NamedTuple

from meeplezoo.agents.loading import is_built_in, load_agent
from meeplezoo.envs.adapters.opponents import let_opponents_reply
from meeplezoo.envs.core import history
from meeplezoo.envs.core.agent import Agent, remembers, reset_agent
from meeplezoo.envs.core.built_in_agent import BuiltInAgent
from meeplezoo.envs.core.game import Game
from meeplezoo.envs.core.stamp import stamp
from meeplezoo.envs.core.state import State
from meeplezoo.envs.core.view import View, state_behind
from meeplezoo.envs.kit.definition import Move
from meeplezoo.envs.kit.errors import IllegalActionError, check_whole, quoted
from meeplezoo.envs.kit.randomness import check_seed, derive_seed
from meeplezoo.envs.rendering import log
from meeplezoo.play import advice

YOU: Final = "you"


class _Moment(NamedTuple):
    """A state with its moves by name and its log, since telling them again would be slow."""

    state: State
    names: list[str]
    told: list[log.Entry]

    @classmethod
    def of(cls, state: State, seat: int) -> "_Moment":
        names = [name for _, name in history.retrace(state.game, state.log)]
        return cls(state, names, log.entries(state.game, state.log, seat))

    def then(self, state: State, seat: int) -> "_Moment":
        """For a state that goes on from this one."""
        made = len(self.state.log.moves)
        if any(place >= made for place, _ in state.log.streams):  # whose first rolls are in both
            return self.of(state, seat)
        names, told = self.names[:], self.told[:]
        for step in history.steps(state.game, state.log, made):
            names.append(step.name)
            told.append(log.entry(step, seat))
        return _Moment(state, names, told)


def resumed(state: State, seed: int) -> State:
    """A record's state with dice to go on with."""
    return state.clone(seed=derive_seed(seed, len(state.log.moves)))


class Match:
    """`names` holds YOU at the person's seat, and an agent's name at each of the others.

    Moves are made on a copy of the state, so an interruption leaves the game between two moves.
    """

    def __init__(self, state: State, names: Sequence[str], seed: int) -> None:
        self.game, self.names = state.game, list(names)
        self.seat = self.names.index(YOU)
        self._seed, self._now = seed, _Moment.of(state, self.seat)
        self._opponents = _Opponents(self.game, self.names, seed)
        self._before_own_moves: list[_Moment] = []
        movers = [move.player for move in self.history()]
        own = (number for number, mover in enumerate(movers, 1) if mover == self.seat)
        self._moves_seen = max(own, default=0)

    @property
    def is_over(self) -> bool:
        return self._now.state.is_over

    @property
    def is_your_turn(self) -> bool:
        return self._now.state.player == self.seat

    @property
    def your_return(self) -> float:
        return float(self._now.state.returns[self.seat])

    @property
    def verdict(self) -> str:
        gain = self.your_return
        amount = f" {abs(gain):g}" * self.game.has_stakes
        return f"You {'won' if gain > 0 else 'lost'}{amount}." if gain else "Nobody won."

    @property
    def can_undo(self) -> bool:
        return bool(self._before_own_moves)

    def view(self) -> View:
        """All that the person may see."""
        return self._now.state.view(self.seat)

    def history(self) -> list[Move]:
        """As the person saw it."""
        return [entry.move for entry in self._now.told]

    def entries(self) -> list[log.Entry]:
        """The history, with the events that the person saw."""
        return self._now.told[:]

    def points(self) -> list[list[Any]]:
        return log.points(self._now.state, self._now.told, self.seat)

    def legal_moves(self) -> list[str]:
        view = self.view()
        return [view.action_name(action) for action in view.legal_actions()]

    def other_names(self) -> list[str]:
        """The further names that some of the legal moves go by."""
        return [name for _, name in state_behind(self.view()).other_names()]

    def take_news(self) -> list[log.Entry]:
        """The moves and rolls since the last call, or at first since the person's last move."""
        seen = self.entries()
        new, self._moves_seen = seen[self._moves_seen :], len(seen)
        return new

    def play(self, *moves: str | int) -> None:
        """Make the person's moves, by name or number. They count as one for `undo`."""
        moved = self._now.state.clone()
        for move in moves:
            view = moved.view(self.seat)
            if not isinstance(move, str) and moved.player != self.seat:
                raise IllegalActionError(f"player_{self.seat} is not to move")
            moved.apply(view.parse_action(move) if isinstance(move, str) else move)
        self._before_own_moves.append(self._now)
        self._now = self._now.then(moved, self.seat)

    def let_opponents_reply(self, after_move: Callable[[], object] = lambda: None) -> None:
        """Play on until the person is to move or the game is over."""
        moving = self._now.state.clone()

        def keep() -> None:
            self._now = self._now.then(moving.clone(), self.seat)
            after_move()

        let_opponents_reply(
            moving, self.seat, self._opponents, lambda seat: quoted(self.names[seat]), keep
        )

    def undo(self) -> None:
        """Take the person's last move back, with all that followed. The dice stay the same."""
        if not self._before_own_moves:
            raise ValueError("There is no move of yours to take back since you sat down.")
        self._now = self._before_own_moves.pop()
        self._moves_seen = len(self.history())

    def adviser(self) -> tuple[str, BuiltInAgent]:
        return advice.strongest(self.game, self._seed)

    def advise(self) -> dict[str, Any]:
        name, agent = self.adviser()
        return advice.advise(self.view(), agent, self._seed) | {"agent": name}

    def hint(self) -> str:
        """The whole move that the strongest agent would make, as the person would type it."""
        return "; ".join(name for _, name in self.advise()["line"])

    def next(self) -> "Match":
        """A new game with the same seats. A seed derived from ours would recur after a resume."""
        seed = check_seed(None)
        return Match(self.game.new_state(seed), self.names, seed)

    def branch(self, moves: object) -> "Match":
        """A game that goes on from after so many of this one's moves and rolls."""
        count = check_whole("the move", moves, 0, len(self._now.names))
        state = resumed(self.game.replay(self.record(), count), self._seed)
        return Match(state, self.names, self._seed)

    def ending(self) -> State:
        """The finished game as its record has it, with every roll and secret."""
        return self.game.replay(self.record())

    def next_command(self, path: Path, *flags: str) -> str:
        if self.is_over:
            return f"To see it: {shlex.join(['meeplezoo', 'replay', str(path)])}"
        words = ["meeplezoo", "play", str(path), *flags]
        others = [name for seat, name in enumerate(self.names) if seat != self.seat]
        if not all(map(is_built_in, others)):  # those are not loaded on a record's word
            words += [word for name in others for word in ("--against", name)]
        return f"To go on: {shlex.join(words)}"

    def record(self) -> dict[str, Any]:
        own = {"moves": self._now.names[:], "names": self.names, "seed": self._seed}
        return stamp(self.game, history.RECORD_FORMAT) | own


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
