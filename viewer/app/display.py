"""A window with OpenGL in it, and a renderer whose quality holds the frame rate."""

import logging
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import moderngl
import pyglet
from imgui_bundle import imgui

from viewer.app.cocoa import launch_application
from viewer.app.governor import Governor
from viewer.app.ui.layout import Area
from viewer.app.ui.theme import PANEL
from viewer.app.worker import Job
from viewer.app.x11_drops import mend_drops
from viewer.errors import UserError
from viewer.render.canvas import Canvas
from viewer.render.context import OPENGL_CURE, is_software
from viewer.render.quality import QUALITIES
from viewer.render.renderer import Renderer
from viewer.scene.frame import Frame

log = logging.getLogger(__name__)

DEFAULT_SIZE = (1280, 800)  # points
MOST_FPS, MOST_SOFTWARE_FPS, IDLE_FPS = 250, 60, 20  # for where nothing waits for the screen
LONGEST_LEAD = 0.05  # seconds

pyglet.options.debug_gl = pyglet.options.shadow_window = False
pyglet.options.dpi_scaling = "stretch"  # sizes and the pointer are in points on every platform


class Display:
    """Each frame is `poll`, `begin`, any `draw`s, `finish` and `rest`."""

    def __init__(
        self, size: tuple[int, int] | None, fullscreen: bool, on_drop: Callable[[list[Path]], None], monitor: int = 0
    ) -> None:
        """Monitors count from 1, and 0 is the main one."""
        self.window, self._context = _open_window(size, fullscreen, monitor)
        from viewer.app.input import Input  # pyglet's key names need a display

        self.canvas = Canvas(self._context)
        self._input = Input(self.window, self.canvas.io, on_drop)
        self._share_clipboard()
        self.quality = ""  # in use
        self._is_software = is_software(self._context)
        self._governors: dict[object, Governor] = {}  # by kind of scene
        self._renderer: Renderer | None = None
        self._kind: object = None
        self._whole, self._ratio, self._detail = (0, 0, 1, 1), 1.0, 1.0  # pixels, and pixels in a point
        self._lead = 0.0  # seconds from reading the clock to showing the picture
        self._started = self._previous = time.perf_counter()

    def poll(self) -> float:
        """The perf_counter time at which this frame will be seen."""
        self.window.dispatch_events()
        self._previous, self._started = self._started, time.perf_counter()
        return self._started + self._lead

    def begin(self) -> list[str]:
        """Starts ImGui's frame, and returns the keys that were pressed."""
        (width, height), size = self.window.get_framebuffer_size(), self.window.get_size()
        self._whole, self._ratio = (0, 0, width, height), width / max(size[0], 1)
        self.canvas.begin(size, self._ratio, self._started - self._previous)
        self._context.screen.scissor = self._whole
        self._context.screen.clear(*PANEL, viewport=self._whole)
        return self._input.take_pressed()

    @property
    def held_keys(self) -> set[str]:
        return self._input.held

    def prepare(self, kind: object, quality: str) -> None:
        """For a `kind` of scene, at a `quality` that may be "auto"."""
        governor = self._governors.setdefault(kind, Governor(self._is_software))
        self.quality, self._detail = governor.step if quality == "auto" else (quality, 1.0)
        if self._renderer is None or self._renderer.quality != QUALITIES[self.quality]:
            if self._renderer is not None:
                self._renderer.release()
            self._renderer = Renderer(self._context, QUALITIES[self.quality])
        if kind != self._kind:
            self._kind = kind
            self._renderer.release_meshes()

    def draw(self, frame: Frame, area: Area, opacity: float = 1.0, sharp: bool = False) -> None:
        """A `sharp` picture has every pixel, however long that takes."""
        assert self._renderer is not None
        left, top, right, bottom = (round(edge * self._ratio) for edge in (area.x, area.y, area.right, area.bottom))
        viewport = (left, self._whole[3] - bottom, max(1, right - left), max(1, bottom - top))
        try:
            if opacity < 1:
                self._renderer.draw_over(frame, self._context.screen, viewport, self._detail, opacity)
            else:
                self._renderer.draw(frame, self._context.screen, viewport, 1.0 if sharp else self._detail)
        except Exception:  # a user's shader may stop it midway, with its state half set
            self._context.screen.use()
            self._renderer.release()
            self._renderer = Renderer(self._context, QUALITIES[self.quality])
            raise

    def finish(self, is_typical: bool) -> None:
        """Shows the frame. Only one that `is_typical` bears on the quality."""
        self.canvas.finish(self._context.screen, self._whole)
        self.window.flip()
        spent = time.perf_counter() - self._started
        self._lead += 0.1 * (min(spent, LONGEST_LEAD) - self._lead)
        if is_typical and not Job.any_running():  # a worker's load would be blamed on the picture
            self._governors[self._kind].observe(spent, self._whole)

    def rest(self, is_idle: bool) -> None:
        fps = IDLE_FPS if is_idle else MOST_SOFTWARE_FPS if self._is_software else MOST_FPS
        time.sleep(max(0, self._started + 1 / fps - time.perf_counter()))

    def follow(self, fullscreen: bool, caption: str) -> None:
        if fullscreen != self.window.fullscreen:
            self.window.set_fullscreen(fullscreen, _screen_under(self.window) if fullscreen else None)
            self.window.activate()
        if caption != self.window.caption:
            self.window.set_caption(caption)

    def _share_clipboard(self) -> None:
        platform = imgui.get_platform_io()
        platform.platform_get_clipboard_text_fn = lambda _: self.window.get_clipboard_text()
        platform.platform_set_clipboard_text_fn = lambda _, text: self.window.set_clipboard_text(text)


def first_size(screen: Any) -> tuple[int, int]:
    """Of a new window on that screen, in points. Cocoa gives a screen's size in points, and the others in pixels."""
    scale = 1.0 if pyglet.compat_platform == "darwin" else screen.get_scale()
    width, height = (int(0.9 * side / scale) for side in (screen.width, screen.height))
    return min(width, DEFAULT_SIZE[0]), min(height, DEFAULT_SIZE[1])


def _open_window(size: tuple[int, int] | None, fullscreen: bool, monitor: int) -> tuple[Any, moderngl.Context]:
    if pyglet.compat_platform == "darwin":
        launch_application()
    try:
        display = pyglet.display.get_display()
        screens = [display.get_default_screen(), *display.get_screens()]
    except Exception as error:  # each platform has its own class for this
        cure = "Run Beatstage on a desktop, or use `beatstage render`, which needs none"
        raise UserError(f"There is no display to open a window on ({error}). {cure}.") from None
    if monitor >= len(screens):
        log.warning(f"There is no monitor {monitor}, of {len(screens) - 1}. Using the main one.")
    screen = screens[monitor if monitor < len(screens) else 0]
    width, height = size or first_size(screen)
    try:
        wanted = {"major_version": 3, "minor_version": 3, "forward_compatible": True, "double_buffer": True}
        config = pyglet.gl.Config(**wanted)  # type: ignore[abstract]
        window = pyglet.window.Window(width, height, "Beatstage", resizable=True, config=config, file_drops=True)
        mend_drops(window)
        if fullscreen:
            window.set_fullscreen(True, screen)
        if pyglet.compat_platform == "darwin":
            window.activate()
        libraries: dict[str, Any] = (
            {"libgl": "libGL.so.1", "libx11": "libX11.so.6"} if pyglet.compat_platform == "linux" else {}
        )
        return window, moderngl.create_context(330, **libraries)
    except Exception as error:
        raise UserError(f"No OpenGL 3.3 window could be opened ({error}). {OPENGL_CURE}") from None


def _screen_under(window: Any) -> Any:
    """Left to itself, pyglet fills the screen that the window started on."""
    x, y = (corner + side // 2 for corner, side in zip(window.get_location(), window.get_size(), strict=True))
    screens = window.display.get_screens()
    return next((it for it in screens if 0 <= x - it.x < it.width and 0 <= y - it.y < it.height), window.screen)
