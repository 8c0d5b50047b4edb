"""What must hold in every position of every game."""

import math

import numpy as np

from meeplezoo.envs.core import history, picture
from meeplezoo.envs.core.encoders import whole_encoder
from meeplezoo.envs.core.state import State
from meeplezoo.envs.core.view import View
from meeplezoo.envs.kit.errors import IllegalActionError
from meeplezoo.envs.kit.layout import CHANCE
from meeplezoo.envs.rendering import log

_DRAWN_ONE_IN = 8  # of the samples, since a picture costs more than all the other checks


class ContractError(AssertionError):
    """`check_game` found that a game breaks a promise, which the message names."""


def require(holds: object, promise: str, state: State) -> None:
    if not holds:
        raise ContractError(f"{state.game!r} breaks the contract: {promise}\n\n{state}")


def appearance(view: View) -> dict[str, object]:
    """All that a view shows, but for its history."""
    names = [view.action_name(action) for action in view.legal_actions()]
    shown: dict[str, object] = {"text": view.text(), "choice": (view.action_mask.tobytes(), names)}
    return shown | {
        f"{one} observation": view.observation(one).tobytes() for one in view.game.encoders
    }


def whole_truth(state: State) -> tuple[object, ...]:
    return (
        state.player,
        state.position.tobytes(),
        state.returns.tolist(),
        state.truncated,
    )


def check_turn(state: State) -> None:
    """The checks that are cheap enough for every move."""
    players, mask = state.game.players, state.mask
    require(state.legal_actions() or state.is_over, "there is a move until the game ends", state)
    require(mask.max() <= 1 and mask.min() >= 0, "masks hold 0 and 1", state)
    if state.player == CHANCE:
        chances = [chance for _, chance in state.chance_outcomes()]
        require(min(chances) > 0 and math.isclose(sum(chances), 1), "chances sum to 1", state)
    if state.is_over:
        require(0 <= state.position.winners < 1 << players, "the winners are seats", state)
        require(abs(state.returns.sum()) <= 1e-6 * state.game.stake, "returns sum to zero", state)
    if state.truncated or not state.is_over:
        require(not state.returns.any(), "an undecided game has no returns", state)


def check_position(state: State, generator: np.random.Generator) -> None:
    before = whole_truth(state)
    _check_names(state)
    _check_refusals(state, generator)
    _check_unused_items(state, generator)
    for seat in range(state.game.players):
        _check_view(state, seat)
        _check_samples(state, seat, int(generator.integers(2**62)))
    if (ask := state.game.definition.guide.question) and state.player >= 0:
        asked = ask(state.position, state.game.config)
        require(isinstance(asked, str) and asked.strip(), "question gives a text", state)
    whole = whole_encoder(state.game)
    require(
        whole.of_state(state, 0) in whole.space,
        "the whole position is in bounds",
        state,
    )
    require(whole_truth(state) == before, "only a legal move changes a state", state)


def _check_names(state: State) -> None:
    named = dict(state.named_moves())
    require(len(set(named.values())) == len(named), "legal actions have distinct names", state)
    require("forfeit" not in named.values(), "the name 'forfeit' is left to records", state)
    for action in {*list(named)[:2], *list(named)[-2:]}:
        require(state.parse_action(named[action]) == action, "names parse back", state)


def _check_refusals(state: State, generator: np.random.Generator) -> None:
    count = state.game.num_outcomes if state.player == CHANCE else state.game.num_actions
    for action in {-1, count, *generator.integers(count, size=4).tolist()} - {
        *state.legal_actions()
    }:
        try:
            state.apply(action)
        except IllegalActionError:
            continue
        require(False, f"the illegal action {action} is refused", state)


def _check_unused_items(state: State, generator: np.random.Generator) -> None:
    game = state.game
    if state.is_over or not game.definition.longest_list:
        return
    clean, soiled = twins = [state.clone(manual_chance=True) for _ in range(2)]
    lists = soiled.position[soiled.position.dtype.names[-1]]
    in_use, room = game.definition.longest_list(state.position, game.config), lists.shape[-1]
    require(0 <= in_use <= room, f"longest_list is from 0 to {room}, not {in_use}", state)
    lists[..., in_use:] = 1
    move = generator.choice(state.legal_actions())
    for twin in twins:
        twin.apply(move)
    same = len(set(game.batch(twins).keys())) == 1
    same &= all(
        appearance(clean.view(n)) == appearance(soiled.view(n)) for n in range(game.players)
    )
    require(same, "nothing depends on the items past longest_list", state)


def _check_view(state: State, seat: int) -> None:
    view = state.view(seat)
    offered = state.legal_actions() if seat == state.player else []
    require(view.action_mask.nonzero()[0].tolist() == offered, "only the mover has a mask", state)
    for name, encoding in state.game.definition.encodings.items():
        observation, (low, high) = view.observation(name).reshape(-1), encoding.bounds
        for place in np.flatnonzero(~((low <= observation) & (observation <= high))):
            fields = state.game.encoders[name].fields
            field = next(field for field, part in fields.items() if place < part.stop)
            promise = f"the {name} observation lies from {low:g} to {high:g}"
            require(False, f"{promise}, but its {field} holds {observation[place]:g}", state)


def _check_samples(state: State, seat: int, seed: int) -> None:
    view = state.view(seat)
    sample = view.sample_state(seed, manual_chance=True)
    twin = sample.view(seat)
    truly, sampled = appearance(view), appearance(twin)
    for part in (part for part in truly if truly[part] != sampled[part]):
        promise = (
            f"a sample looks the same to seat {seat}, but its {part} differs. Either that shows a "
            f"secret, or resample changes what the seat knows.\n\n"
            f"The sample, and then the truth:\n\n{sample}"
        )
        require(False, promise, state)
    if state.game.definition.secrets and seed % _DRAWN_ONE_IN == 0:
        ours, theirs = (list(picture.parts(one, seat, ())) for one in (state, sample))
        require(ours == theirs, f"a sample is drawn the same for seat {seat}", state)
    if state.game.definition.guide.events and not state.is_over:
        _check_events(state, sample, seat, seed)
    require((sample.scores == state.scores).all(), "scores use public facts only", state)
    first, second = (one.sample_state(seed + 1, manual_chance=True) for one in (view, twin))
    require(whole_truth(first) == whole_truth(second), "a sample owes nothing to secrets", state)
    check_turn(sample)


def _check_events(state: State, sample: State, seat: int, seed: int) -> None:
    """A move that looks the same to the seat, before and after, must have the same events."""
    legal = state.legal_actions()
    step = history.step_from(state, legal[seed % len(legal)])
    told = log.entry(step, seat)
    for event in told.events:
        is_seat = event.seat is None or event.seat in range(state.game.players)
        require(isinstance(event.text, str) and is_seat, "an event has a text and a seat", state)
    if not state.game.definition.secrets:
        return
    others = sample.legal_actions()  # a hidden move may have been any of them
    for move in {step.move, others[seed // len(legal) % len(others)]} & {*others}:
        twin = history.step_from(sample, move)
        twins = log.entry(twin, seat)
        if twins.move == told.move and twins.events != told.events:
            is_shown = twin.after.text(seat) != step.after.text(seat)
            require(is_shown, f"the events of {step.name!r} keep secrets from seat {seat}", state)
