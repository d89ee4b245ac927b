"""An OpenGL window with a renderer whose quality adapts to hold the frame rate. The app and the kiosk both use it."""

import logging
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import Any

import moderngl
import pyglet
from imgui_bundle import imgui

from viewer.app.pyglet_patches import launch_cocoa_application, patch_x11_file_drops
from viewer.app.ui.layout import Area
from viewer.app.ui.theme import PANEL
from viewer.app.worker import WorkerJob
from viewer.errors import UserError
from viewer.render.canvas import Canvas
from viewer.render.opengl import OPENGL_ADVICE, is_software
from viewer.render.quality import QUALITIES
from viewer.render.renderer import Renderer
from viewer.scene.frame import Frame

log = logging.getLogger(__name__)

DEFAULT_SIZE = (1280, 800)  # points
MAX_FPS, MAX_SOFTWARE_FPS, IDLE_FPS = 250, 60, 20  # limits for where there is no vsync
MAX_LATENCY = 0.05  # seconds of a frame's drawing time that are compensated for

RENDER_SCALES = (1.0, 0.75, 0.55, 0.4)  # the fraction of the width and height at which models are drawn
TARGET_FPS = 45  # below it, the quality is lowered
MIN_FPS = 27  # below it, the render scale is lowered: a last resort, which a 30 Hz screen must not bring on
MEASURING_SECONDS = 1.5  # of frames behind each decision
SETTLING_FRAMES = 3  # ignored after a change, while shaders compile

pyglet.options.debug_gl = pyglet.options.shadow_window = False
pyglet.options.dpi_scaling = "stretch"  # sizes and the pointer are in points on every platform


class Display:
    """A window to draw in. Each frame is `poll`, `begin`, `prepare`, any `draw`s, `finish` and `limit_frame_rate`."""

    def __init__(
        self, size: tuple[int, int] | None, fullscreen: bool, on_drop: Callable[[list[Path]], None], monitor: int = 0
    ) -> None:
        """`size` is in points. Monitors count from 1, and 0 is the main one."""
        self.window, self._context = _open_window(size, fullscreen, monitor)
        from viewer.app.input import InputHandler  # pyglet's key names need a display

        self.canvas = Canvas(self._context)
        self.input = InputHandler(self.window, self.canvas.io, on_drop)
        platform = imgui.get_platform_io()
        platform.platform_get_clipboard_text_fn = lambda _: self.window.get_clipboard_text()
        platform.platform_set_clipboard_text_fn = lambda _, text: self.window.set_clipboard_text(text)
        self.quality = ""  # in use
        self._is_software = is_software(self._context)
        self._governors: dict[object, QualityGovernor] = {}  # by scene key and held quality
        self._governor = QualityGovernor(self._is_software)  # in use
        self._renderer: Renderer | None = None
        self._scene_key: object = None
        self._viewport = (0, 0, 1, 1)  # the whole window, in pixels
        self._pixels_per_point = self._render_scale = 1.0
        self._latency = 0.0  # seconds from reading the clock to showing the picture, smoothed
        self._frame_start = self._previous_frame_start = time.perf_counter()

    def poll(self) -> float:
        """Handles the window's events, and returns the perf_counter time at which this frame will be seen."""
        self.window.dispatch_events()
        self._previous_frame_start, self._frame_start = self._frame_start, time.perf_counter()
        return self._frame_start + self._latency

    def begin(self) -> list[str]:
        """Clears the window, starts ImGui's frame, and returns the keys pressed since the last one."""
        (width, height), size = self.window.get_framebuffer_size(), self.window.get_size()
        self._viewport, self._pixels_per_point = (0, 0, width, height), width / max(size[0], 1)
        self.canvas.begin(size, self._pixels_per_point, self._frame_start - self._previous_frame_start)
        self._context.screen.scissor = self._viewport
        self._context.screen.clear(*PANEL, viewport=self._viewport)
        return self.input.take_pressed()

    def prepare(self, scene_key: object, quality: str, held_quality: str | None = None) -> None:
        """Readies the renderer at a `quality`, which may be "auto". A new `scene_key` frees the last scene's meshes.

        With a `held_quality`, "auto" keeps to that one, and adapts only the render scale.
        """
        governor = QualityGovernor(self._is_software, held_quality)
        self._governor = self._governors.setdefault((scene_key, held_quality), governor)
        self.quality, self._render_scale = self._governor.level if quality == "auto" else (quality, 1.0)
        if self._renderer is None or self._renderer.quality != QUALITIES[self.quality]:
            if self._renderer is not None:
                self._renderer.release()
            self._renderer = Renderer(self._context, QUALITIES[self.quality])
        if scene_key != self._scene_key:
            self._scene_key = scene_key
            self._renderer.release_meshes()

    def draw(self, frame: Frame, area: Area, opacity: float = 1.0, full_scale: bool = False) -> None:
        """Draws a frame into `area`. With `full_scale` every pixel is rendered, however long that takes."""
        assert self._renderer is not None
        edges = (area.x, area.y, area.right, area.bottom)
        left, top, right, bottom = (round(edge * self._pixels_per_point) for edge in edges)
        viewport = (left, self._viewport[3] - bottom, max(1, right - left), max(1, bottom - top))
        try:
            if opacity < 1:
                self._renderer.draw_over(frame, self._context.screen, viewport, self._render_scale, opacity)
            else:
                self._renderer.draw(frame, self._context.screen, viewport, 1.0 if full_scale else self._render_scale)
        except Exception:  # a user's shader may stop the renderer midway, with its state half set
            self._context.screen.use()
            self._renderer.release()
            self._renderer = Renderer(self._context, QUALITIES[self.quality])
            raise

    def finish(self, is_typical: bool, workload: object = None) -> None:
        """Draws the panels and swaps buffers. Only a frame that `is_typical` counts towards the automatic quality.

        That starts again from the best when the window's size or the `workload` changes.
        """
        self.canvas.finish(self._context.screen, self._viewport)
        self.input.update_cursor()
        self.window.flip()
        frame_time = time.perf_counter() - self._frame_start
        self._latency += 0.1 * (min(frame_time, MAX_LATENCY) - self._latency)
        if is_typical and not WorkerJob.any_running():  # a worker's load would be blamed on the picture
            self._governor.observe(frame_time, (self._viewport, workload))

    def limit_frame_rate(self, is_idle: bool) -> None:
        fps = IDLE_FPS if is_idle else MAX_SOFTWARE_FPS if self._is_software else MAX_FPS
        time.sleep(max(0, self._frame_start + 1 / fps - time.perf_counter()))

    def update_window(self, fullscreen: bool, title: str) -> None:
        if fullscreen != self.window.fullscreen:
            self.window.set_fullscreen(fullscreen, _screen_under(self.window) if fullscreen else None)
            self.window.activate()
        if title != self.window.caption:
            self.window.set_caption(title)


class QualityGovernor:
    """Lowers the quality and then the render scale while frames are slow, and starts anew if the workload changes."""

    def __init__(self, software: bool, held_quality: str | None = None) -> None:
        """Software rendering starts at "low". With a `held_quality`, only the render scale changes."""
        self._lowest = held_quality or "low"
        better = () if software or held_quality else ("high", "medium")
        self._levels = [*((name, 1.0) for name in better), *((self._lowest, scale) for scale in RENDER_SCALES)]
        self._workload: object = None
        self._set_level(0)

    @property
    def level(self) -> tuple[str, float]:
        """A quality and a render scale."""
        return self._levels[self._index]

    def observe(self, frame_time: float, workload: object) -> None:
        """Notes how many seconds a frame took. `workload` is whatever that depended on, such as the window's size."""
        if workload != self._workload:
            self._workload = workload
            self._set_level(0)
        self._frame_times.append(frame_time)
        settled = self._frame_times[SETTLING_FRAMES:]
        if sum(settled) > MEASURING_SECONDS and len(settled) >= 3:
            self._set_level(self._index + self._choose_step(median(settled)))

    def _choose_step(self, frame_time: float) -> int:
        """1 for the next cheaper level, -1 for the one before, or 0 to stay."""
        quality, scale = self.level
        if frame_time > 1 / (MIN_FPS if quality == self._lowest else TARGET_FPS):
            return int(self._index < len(self._levels) - 1)
        # Something else may have had the processor. Go back if there is time for the pixels of the level before.
        time_before = frame_time * (self._levels[self._index - 1][1] / scale) ** 1.2
        return -1 if scale < 1 and time_before < 1 / MIN_FPS else 0

    def _set_level(self, index: int) -> None:
        self._index, self._frame_times = index, list[float]()


def default_window_size(screen: Any) -> tuple[int, int]:
    """The size in points of a new window. Cocoa gives a screen's size in points, and the other platforms in pixels."""
    scale = 1.0 if pyglet.compat_platform == "darwin" else screen.get_scale()
    width, height = (int(0.9 * side / scale) for side in (screen.width, screen.height))
    return min(width, DEFAULT_SIZE[0]), min(height, DEFAULT_SIZE[1])


def _open_window(size: tuple[int, int] | None, fullscreen: bool, monitor: int) -> tuple[Any, moderngl.Context]:
    if pyglet.compat_platform == "darwin":
        launch_cocoa_application()
    try:
        display = pyglet.display.get_display()
        screens = [display.get_default_screen(), *display.get_screens()]
    except Exception as error:  # each platform has its own class for this
        advice = "Run Beatstage on a desktop, or use `beatstage render`, which needs none"
        raise UserError(f"There is no display to open a window on ({error}). {advice}.") from None
    if monitor >= len(screens):
        log.warning(f"There is no monitor {monitor}, of {len(screens) - 1}. Using the main one.")
    screen = screens[monitor if monitor < len(screens) else 0]
    width, height = size or default_window_size(screen)
    try:
        options = {"major_version": 3, "minor_version": 3, "forward_compatible": True, "double_buffer": True}
        config = pyglet.gl.Config(**options)  # type: ignore[abstract]
        window = pyglet.window.Window(width, height, "Beatstage", resizable=True, config=config, file_drops=True)
        patch_x11_file_drops(window)
        if fullscreen:
            window.set_fullscreen(True, screen)
        if pyglet.compat_platform == "darwin":
            window.activate()
        libraries: dict[str, Any] = {"libgl": "libGL.so.1", "libx11": "libX11.so.6"}
        return window, moderngl.create_context(330, **(libraries if pyglet.compat_platform == "linux" else {}))
    except Exception as error:
        raise UserError(f"No OpenGL 3.3 window could be opened ({error}). {OPENGL_ADVICE}") from None


def _screen_under(window: Any) -> Any:
    """The screen under the window's centre. Left to itself, pyglet fills the screen that the window started on."""
    x, y = (corner + side // 2 for corner, side in zip(window.get_location(), window.get_size(), strict=True))
    for screen in window.display.get_screens():
        if 0 <= x - screen.x < screen.width and 0 <= y - screen.y < screen.height:
            return screen
    return window.screen
