"""What the PettingZoo and Gymnasium environments share: starting games, and judging actions."""

import warnings
from collections.abc import Mapping
from typing import Any

from meeplezoo.envs.core.errors import (
    IllegalActionError,
    ResetNeededError,
    as_whole,
    check_choice,
    quoted,
)
from meeplezoo.envs.core.game import Game
from meeplezoo.envs.core.layout import Array
from meeplezoo.envs.core.slot import REWARDS
from meeplezoo.envs.core.state import State


def check_reward(reward: object) -> int:
    return REWARDS[check_choice("reward", reward, REWARDS)]


class Referee:
    """Runs one game at a time for an environment."""

    def __init__(self, game: Game, reward: str, on_illegal: str) -> None:
        self.game = game
        self.reward = check_reward(reward)
        self.forfeited = False
        self.forfeits = check_choice("on_illegal", on_illegal, ("raise", "forfeit")) == "forfeit"
        self._warned = False
        self._state: State | None = None

    @property
    def state(self) -> State:
        if self._state is None:
            raise ResetNeededError("there is no game yet: call reset() first")
        return self._state

    def find_start(self, options: Mapping[str, Any] | None) -> State:
        """The position that `reset`'s options ask for. Keys other than "state" are not ours."""
        if options is not None and not isinstance(options, Mapping):
            raise ValueError(f"reset's options must be a dict, not {quoted(options)}")
        start = (options or {}).get("state")
        return self.game._opening if start is None else self.game._check_start(start)

    def begin(self, state: State) -> None:
        self._state = state
        self.forfeited = False

    def totals(self) -> Array:
        """What each seat has earned so far. A reward is the change in this."""
        return self.state._totals(self.reward)

    def play(self, action: Any) -> None:
        state = self.state
        try:
            state.apply(action if type(action) is int else state._check(action))
        except IllegalActionError as error:
            number = as_whole(action)
            # A value from outside the action space is a fault in the program, not a bad move.
            if not self.forfeits or number is None or not 0 <= number < self.game.num_actions:
                raise
            if not self._warned:
                warnings.warn(
                    f"{error}. The seat forfeits the game. Choose within the action mask, or pass "
                    "on_illegal='raise' to stop here. This warning is given once.",
                    stacklevel=3,
                )
                self._warned = True
            state.forfeit()
            self.forfeited = True
