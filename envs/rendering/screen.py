"""An environment's `render`, in each of its modes."""

import os
import sys
from typing import Any, Final

from meeplezoo.envs.core.view import View
from meeplezoo.envs.kit.drawing import style
from meeplezoo.envs.kit.errors import MissingExtraError, check_choice
from meeplezoo.envs.kit.layout import Array
from meeplezoo.envs.rendering import raster

RENDER_MODES: Final = ["ansi", "human", "rgb_array"]
RENDER_FPS: Final = 4


class Screen:
    """In the mode "human" it is a window, or in a notebook the cell's output."""

    def __init__(self, mode: str | None) -> None:
        self.mode = None if mode is None else check_choice("render_mode", mode, RENDER_MODES)
        self._clock: Any = None
        self._dismissed = False
        if mode == "human" and not _in_a_notebook():
            raster.check_installed("render_mode='human'")
            _pygame()

    def render(self, view: View, fps: float) -> str | Array | None:
        if self.mode == "human":
            self._show(view, fps)
        elif self.mode == "rgb_array":
            # Only now, since SB3 asks for this mode whether or not it will ever render.
            raster.check_installed("render_mode='rgb_array'")
            return raster.pixels(view.svg())
        return view.text() if self.mode == "ansi" else None

    def close(self) -> None:
        if self._clock:
            _pygame().display.quit()
            self._clock = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_clock": None}

    def _show(self, view: View, fps: float) -> None:
        if _in_a_notebook():
            display = sys.modules["IPython.display"]
            display.display(view, clear=True)
        elif not self._dismissed:
            pygame, size = _pygame(), (style.WIDTH, style.HEIGHT)
            self._clock = self._clock or pygame.time.Clock()
            pygame.display.init()
            window = pygame.display.get_surface() or pygame.display.set_mode(size)
            pygame.display.set_caption(view.game.id)
            frame = raster.image(view.svg()).tobytes()
            window.blit(pygame.image.frombuffer(frame, size, "RGB"), (0, 0))
            pygame.display.flip()
            self._clock.tick(fps)
            if any(event.type == pygame.QUIT for event in pygame.event.get()):
                self._dismissed = True  # the game goes on unseen
                self.close()


def _in_a_notebook() -> bool:
    return "IPython.display" in sys.modules and hasattr(
        sys.modules["IPython"].get_ipython(), "kernel"
    )


def _pygame() -> Any:
    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
    # OpenGL would load Mesa's LLVM, after which torch crashes on importing Triton's. A picture
    # needs no OpenGL, except on Wayland alone.
    if sys.platform == "linux" and ("DISPLAY" in os.environ or "WAYLAND_DISPLAY" not in os.environ):
        os.environ.setdefault("SDL_FRAMEBUFFER_ACCELERATION", "0")
    try:
        import pygame
    except ImportError as error:
        raise MissingExtraError.naming("render", "render_mode='human'", error) from None
    return pygame
