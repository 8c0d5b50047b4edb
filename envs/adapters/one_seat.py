"""Any game as a Gymnasium environment: you hold one seat, and an agent holds the others."""

import copy
from collections.abc import Mapping
from typing import Any

import gymnasium
import numpy as np

from meeplezoo.envs.adapters.referee import Referee
from meeplezoo.envs.adapters.screen import RENDER_FPS, RENDER_MODES, Screen
from meeplezoo.envs.core.encoders import Encoder
from meeplezoo.envs.core.errors import IllegalActionError, ResetNeededError, check_whole
from meeplezoo.envs.core.game import Game
from meeplezoo.envs.core.layout import Array
from meeplezoo.envs.core.players import Agent, check_agent, for_other_seats, reset_agent
from meeplezoo.envs.core.randomness import check_seed
from meeplezoo.envs.core.state import State
from meeplezoo.envs.core.view import mask_for

START_TRIES = 100


class GymEnv(gymnasium.Env[Array, Any]):
    """A step is your action, then the opponent's until you are to move or the game is over."""

    metadata = {"render_modes": RENDER_MODES, "render_fps": RENDER_FPS}  # noqa: RUF012

    def __init__(
        self,
        game: Game,
        opponent: Agent,
        *,
        seat: int | None = None,
        encoder: str | Encoder = "flat",
        reward: str = "outcome",
        on_illegal: str = "forfeit",
        render_mode: str | None = None,
    ) -> None:
        self.game = game
        self.opponent = opponent
        self.metadata = dict(self.metadata)  # Gymnasium 1.2 writes to it
        self._screen = Screen(render_mode)
        self.render_mode = self._screen.mode
        self._fixed_seat = None if seat is None else check_whole("seat", seat, 0, game.players - 1)
        self.seat = self._fixed_seat or 0
        self._referee = Referee(game, reward, on_illegal)
        self._encoder = game.encoder(encoder)
        self.observation_space = copy.deepcopy(self._encoder.space)
        self.action_space = gymnasium.spaces.Discrete(game.num_actions)

    @property
    def opponent(self) -> Agent:
        """It holds the other seats. Set it to another agent between games, for self-play."""
        return self._opponent

    @opponent.setter
    def opponent(self, agent: Agent) -> None:
        self._opponent = check_agent(agent)
        self._others = for_other_seats(agent, self.game)

    @property
    def game_state(self) -> State:
        """The live game. Clone it before playing on it."""
        return self._referee.state

    def reset(
        self, *, seed: int | None = None, options: Mapping[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        """Start a game, or a copy of `options["state"]`, and play on to your first decision."""
        start = self._referee.find_start(options)
        super().reset(seed=None if seed is None else check_seed(seed))
        for _ in range(START_TRIES):
            dice_seed, opponent_seed, seat = self.np_random.integers(2**63, size=3).tolist()
            self.seat = seat % self.game.players if self._fixed_seat is None else self._fixed_seat
            self._referee.begin(start.clone(seed=dice_seed))
            self._earned = start._totals(self._referee.reward)[self.seat]
            reset_agent(self._others, opponent_seed)
            self._let_opponent_play()
            if not self.game_state.is_over:
                return self._observation(), self._info()
        raise never_moved(f"player_{self.seat}")

    def step(self, action: Any) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        state = self.game_state
        if state.is_over:
            raise ResetNeededError("the game is over: call reset()")
        if state.player != self.seat:
            raise ResetNeededError("the opponent failed in the middle of its turn: call reset()")
        self._referee.play(action)
        self._let_opponent_play()
        before, self._earned = self._earned, self._referee.totals()[self.seat]
        truncated = state.is_over and state.truncated
        terminated = state.is_over and not truncated
        return (
            self._observation(),
            float(self._earned - before),
            terminated,
            truncated,
            self._info(),
        )

    def action_masks(self) -> Array:
        """A bool for each action, under the name that sb3-contrib looks for."""
        return mask_for(self.game_state, self.seat).astype(np.bool_)

    def render(self) -> Any:
        """The board as your seat may see it."""
        if self.render_mode is None:
            return None
        return self._screen.render(self.game_state.view(self.seat), self.metadata["render_fps"])

    def close(self) -> None:
        self._screen.close()

    def _let_opponent_play(self) -> None:
        state = self.game_state
        while True:
            if self.render_mode == "human":
                self.render()
            if state.is_over or state.player == self.seat:
                return
            action = self._others.act(state.view())
            try:  # never a forfeit: that would hand the learner wins from a broken opponent
                state.apply(state._check(action))
            except IllegalActionError as error:
                raise IllegalActionError(f"the opponent: {error}") from None

    def _observation(self) -> Array:
        return self._encoder._of_state(self.game_state, self.seat)

    def _info(self) -> dict[str, Any]:
        return {
            "action_mask": mask_for(self.game_state, self.seat),
            "seat": self.seat,
            "forfeit": self._referee.forfeited,
        }


def never_moved(who: str) -> ValueError:
    return ValueError(
        f"{START_TRIES} games in a row ended before {who} had a decision; "
        "check max_turns, the start state and the opponent"
    )
