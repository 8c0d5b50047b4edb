"""Plays a game's rules as plain Python, where a slip gives its line and corrupts no memory."""

import traceback
from collections.abc import Callable
from typing import Any, Final, NoReturn

import numpy as np

from meeplezoo.envs.core.diagnosis import source_line
from meeplezoo.envs.core.errors import quoted
from meeplezoo.envs.core.game import Game
from meeplezoo.envs.core.layout import CHANCE, GAME_OVER, Array, record_type
from meeplezoo.envs.testing.positions import ContractError

_MOVES: Final = 400
_OBSERVED_ONE_IN: Final = 25
_HINTS: Final = {
    "mark_legal": "the mask has num_actions places",
    "weigh_outcomes": "there are num_outcomes weights",
    "write": "`out` has as many numbers as the encoding's `fields` add up to",
}


def rehearse(game: Game, generator: np.random.Generator) -> None:
    stage = _Stage(game)
    with np.errstate(all="ignore"):  # compiled arithmetic does not warn either
        for made in range(_MOVES):
            if not made or stage.is_over():
                stage.start()
            stage.check_scores()
            if made % _OBSERVED_ONE_IN == 0:
                stage.observe(int(generator.integers(game.players)))
            if not stage.is_over():
                odds = stage.offers()
                stage.apply(int(generator.choice(len(odds), p=odds / odds.sum())))


class _Stage:
    def __init__(self, game: Game) -> None:
        self._game, self._rules = game, game._definition
        kind = record_type(self._rules.position)
        self._raw, self._raw_config = np.zeros(kind.itemsize, np.uint8), game._raw_config.copy()
        self._pos: Any = self._raw.view(kind)[0]
        self._config: Any = self._raw_config.view(game._engine.config_type)[0]

    def is_over(self) -> bool:
        return bool(self._pos.player == GAME_OVER or self._pos.turn >= self._config.max_turns)

    def start(self) -> None:
        self._raw[:] = 0
        self._call("start", self._rules.start)

    def apply(self, move: int) -> None:
        before = self._raw.copy()
        self._call("apply", self._rules.apply, move)
        after, self._raw[:] = self._raw.tobytes(), before
        self._call("apply", self._rules.apply, move)
        if self._raw.tobytes() != after:
            self._fail("apply gave two results for one move; roll dice at a CHANCE node instead")

    def offers(self) -> Array:
        """The weight of each move."""
        player, game = int(self._pos.player), self._game
        if player not in (CHANCE, *range(game.players)):
            self._fail(f"pos.player is {player}, which is no seat, CHANCE or GAME_OVER")
        if player != CHANCE:
            mask = np.zeros(game.num_actions, np.int8)
            self._ask("mark_legal", self._rules.mark_legal, mask)
            if not mask.any() or mask.min() < 0 or mask.max() > 1:
                self._fail("mark_legal must put a 1 in the mask for at least one action, or else 0")
            return mask
        weights = np.zeros(game.num_outcomes)  # floats, in which a probability stays one
        self._ask("weigh_outcomes", self._rules.weigh_outcomes, weights)
        if not weights.any() or weights.min() < 0 or (weights % 1).any():
            self._fail(
                "weigh_outcomes must give whole-number weights, such as 1 for each face of a die, "
                f"not {quoted(weights.round(3).tolist())}"
            )
        return weights

    def check_scores(self) -> None:
        for seat in range(self._game.players):
            score = self._ask("score", self._rules.score, seat)
            if not isinstance(score, int | np.integer | np.bool_):
                self._fail(f"score must return a whole number, not {quoted(score)}")

    def observe(self, seat: int) -> None:
        for encoder in self._game._encoders.values():
            self._ask("write", encoder._encoding.write, seat, np.zeros(encoder._size, np.float32))

    def _ask(self, role: str, rule: Callable[..., Any], *arguments: Any) -> Any:
        before = self._raw.tobytes()
        answer = self._call(role, rule, *arguments)
        if self._raw.tobytes() != before:
            self._fail(f"{role} changed the position, which only start and apply may")
        return answer

    def _call(self, role: str, rule: Callable[..., Any], *arguments: Any) -> Any:
        try:
            answer = getattr(rule, "py_func", rule)(self._pos, self._config, *arguments)
        except Exception as error:
            hint = f" ({_HINTS[role]})" if isinstance(error, IndexError) and role in _HINTS else ""
            self._fail(
                f"{role} raised {type(error).__name__}: {error}{hint}\n{_place(error)}", error
            )
        if self._raw_config.tobytes() != self._game._raw_config.tobytes():
            self._fail(f"{role} changed the config, which all games share; use the position")
        return answer

    def _fail(self, fault: str, cause: Exception | None = None) -> NoReturn:
        fields = (f"{name}={quoted(self._pos[name].tolist())}" for name in self._pos.dtype.names)
        raise ContractError(
            f"{self._game!r} breaks the contract: {fault}\n\n{', '.join(fields)[:600]}"
        ) from cause


def _place(error: Exception) -> str:
    """The innermost line that is the game's own."""
    frames = [
        (frame.f_code.co_filename, line, frame.f_code.co_name)
        for frame, line in traceback.walk_tb(error.__traceback__)
        if not frame.f_globals.get("__name__", "").startswith(("numpy", "meeplezoo.envs.core"))
    ]
    return source_line(*frames[-1])
