"""What `Game.encoder` returns: one of the game's own encoders, or a user's with checks."""

from typing import Any

from gymnasium.spaces import Box

from meeplezoo.envs.core.observers import CompiledObserver, CustomObserver, Observer
from meeplezoo.envs.core.view import Encoder, View, unwrap_view
from meeplezoo.envs.kit.definition import ActionRows
from meeplezoo.envs.kit.errors import quoted
from meeplezoo.envs.kit.layout import Array


class CompiledEncoder:
    """One of a game's own encodings. Call it on a `View` for a float32 array shaped as `space`.

    Example:
        >>> import meeplezoo as mz
        >>> game = mz.load_game("hununga")
        >>> encoder = game.encoder("flat")
        >>> encoder(game.new_state(seed=0).view()) in encoder.space
        True
    """

    def __init__(self, observer: CompiledObserver) -> None:
        self._observer = observer
        self.name = observer.name
        """The name that `encoder=` arguments know it by."""
        self.fields = dict(observer.fields)
        """For each part of the flattened observation, the slice that holds it."""

    @property
    def space(self) -> Box:
        """The shape, the type and the bounds of its observations."""
        return self._observer.space

    def action_rows(self) -> list[ActionRows]:
        """Which numbers of the flattened observation describe which action, where some do."""
        return self._observer.action_rows()

    def __call__(self, view: View, /) -> Array:
        if not isinstance(view, View):
            raise ValueError(f"an encoder takes a View, as from state.view(), not {quoted(view)}")
        state, ours = unwrap_view(view), self._observer.rules
        if state.rules != ours:
            raise ValueError(f"this encoder is for {ours!r}, not {view.game!r}")
        return self._observer.of_state(state, view.seat)


class CustomEncoder:
    """A user's encoder, whose arrays are checked against its own `space`."""

    def __init__(self, observer: CustomObserver) -> None:
        self._observer = observer
        self.space = observer.space

    def __call__(self, view: View, /) -> Array:
        return self._observer.of_view(view)


BoundEncoder = CompiledEncoder | CustomEncoder


def observer_of(encoder: BoundEncoder) -> Observer:
    return encoder._observer  # noqa: SLF001


def check_encoder(encoder: Any) -> Encoder:
    if not callable(encoder) or not isinstance(getattr(encoder, "space", None), Box):
        raise ValueError(
            "encoder must be a name, or an object with a gymnasium Box as its `space` "
            f"and a call from view to array, not {quoted(encoder)}"
        )
    return encoder  # type: ignore[no-any-return]
