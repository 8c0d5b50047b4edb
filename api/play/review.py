"""Analyses a whole game for its replay: the chances of winning, the mistakes and the luck.

There is one estimate of each position, and all else is a difference of two of them, so the parts
add up. A step of the chances at a roll is luck, and a step at a decision is that seat's choice.

A position is valued where the agent's own play from it reaches the next roll. So the agent's own
move changes nothing, and any other is measured against it, as far ahead and with the same dice.
"""

from collections.abc import Callable, Sequence
from typing import Any, Final

import numpy as np

from meeplezoo.agents.luck import NoValuesError, expected_values
from meeplezoo.envs.core import history
from meeplezoo.envs.core.built_in_agent import BuiltInAgent
from meeplezoo.envs.core.inner_batch import InnerBatch
from meeplezoo.envs.core.state import State
from meeplezoo.envs.kit.layout import CHANCE, Array
from meeplezoo.play.advice import LONGEST_MOVE, MOST_LISTED, chances, preferred, stake_of

_SAMPLES: Final = 8  # of the dice and the secrets, for each mean
_MOST_TURNS: Final = 2  # that are played ahead in search of a roll


def review(
    end: State, agent: BuiltInAgent, seat: int | None, on_move: Callable[[], object]
) -> dict[str, Any]:
    """`decisions` has an entry for the position before each move or roll, and `chances` one more.

    With a `seat`, nothing in it depends on what that seat could not see.
    """
    reviewer = _Reviewer(agent, seat if end.game.definition.secrets else None)
    curve: list[Array | None] = []
    decisions: list[dict[str, Any] | None] = []
    movers: list[int] = []
    for state, name in history.retrace(end.game, end.log):
        is_judged = reviewer.judges(state.player)
        # The rolls between two decisions count as one, and so do moves that cannot be judged.
        goes_on = not is_judged and movers[-1:] == [state.player]
        curve.append(curve[-1] if goes_on else reviewer.chances(state))
        decisions.append(reviewer.decision(state, name) if is_judged else None)
        movers.append(state.player)
        on_move()
    curve.append(reviewer.chances(end))
    if any(shares is None for shares in curve):
        return {"decisions": decisions, "chances": None, "sums": None}
    shares = np.array(curve)
    return {
        "decisions": decisions,
        "stake": stake_of(end.game),
        "chances": shares.tolist(),
        "sums": _sums(np.diff(shares, axis=0), np.array(movers, np.int64)),
    }


def _sums(steps: Array, movers: Array) -> dict[str, list[float]]:
    """For each seat, what its chance owes to luck, to its own choices and to the others'."""
    movers, seats = movers[:, np.newaxis], np.arange(steps.shape[1])
    luck, own = movers == CHANCE, movers == seats
    parts = {"luck": luck, "own": own, "others": ~luck & ~own}
    return {name: (steps * part).sum(axis=0).round(2).tolist() for name, part in parts.items()}


class _Reviewer:
    """It keeps what the agent has said, so that a search that is asked twice agrees with itself."""

    def __init__(self, agent: BuiltInAgent, seat: int | None) -> None:
        self._agent, self._seat, self._has_values = agent, seat, True
        self._rankings: dict[int, dict[int, float]] = {}
        self._chances: dict[tuple[int, ...], Array] = {}

    def judges(self, player: int) -> bool:
        """Whether it knows all that this player does."""
        return player >= 0 and self._seat in (None, player)

    def decision(self, state: State, name: str) -> dict[str, Any] | None:
        if len(state.legal_actions()) < 2 or name == history.FORFEIT_NAME:
            return None
        ranking = self._ranking(state)
        return {"best": [[state.action_name(one), ranking[one]] for one in ranking]}

    def chances(self, state: State) -> Array | None:
        """Over the dice to come, and over whatever the reviewing seat does not know."""
        if not self._has_values:
            return None
        worlds = [state]
        if self._seat is not None:  # the same seeds give much the same secrets from move to move
            view = state.view(self._seat)
            worlds = [view.sample_state(seed, manual_chance=True) for seed in range(_SAMPLES)]
        ends = list(map(self._played_ahead, worlds))
        key = tuple(map(_key, ends))
        if key not in self._chances:
            try:
                self._chances[key] = chances(self._mean(ends), state.game)
            except NoValuesError:
                self._has_values = False
        return self._chances.get(key)

    def _played_ahead(self, state: State) -> State:
        state, turns = state.clone(manual_chance=True), 0
        for _ in range(LONGEST_MOVE):
            if not self.judges(mover := state.player) or turns == _MOST_TURNS:
                break
            legal = state.legal_actions()
            state.play(legal[0] if len(legal) == 1 else next(iter(self._ranking(state))))
            turns += state.player != mover
        return state

    def _ranking(self, state: State) -> dict[int, float]:
        """The agent's best actions with its probabilities, by what the mover knows."""
        view = state.view()
        key = _key(view.sample_state(0, manual_chance=True))
        if key not in self._rankings:
            analysis = self._agent.analyze(view)
            best = preferred(analysis)[:MOST_LISTED]
            self._rankings[key] = {n: round(float(analysis.probabilities[n]), 3) for n in best}
        return self._rankings[key]

    def _mean(self, states: Sequence[State]) -> Array:
        games, seed = InnerBatch.holding(states[0].game, states), int(states[0].position.turn)
        mean: Array = expected_values(self._agent, games, seed, _SAMPLES // len(states)).mean(0)
        return mean


def _key(state: State) -> int:
    return hash((state.position.tobytes(), state.truncated, bool(state.field("forfeited"))))
