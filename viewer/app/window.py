"""The window and its frame loop."""

import time
from dataclasses import replace
from pathlib import Path
from typing import Any

import moderngl
import pyglet
from imgui_bundle import imgui

from viewer.app.governor import Governor
from viewer.app.session import Session, shown_as_notice
from viewer.app.ui.interface import Interface
from viewer.app.ui.layout import Area
from viewer.app.ui.theme import BACKDROP, PANEL
from viewer.app.ui.view import View
from viewer.app.worker import Job
from viewer.app.x11_drops import mend_drops
from viewer.errors import UserError
from viewer.render.canvas import Canvas
from viewer.render.context import OPENGL_CURE, is_software
from viewer.render.quality import QUALITIES
from viewer.render.renderer import Renderer
from viewer.scene.frame import Frame

DEFAULT_SIZE = (1280, 800)  # points
MOST_FPS, MOST_SOFTWARE_FPS, IDLE_FPS = 250, 60, 20  # for where nothing waits for the screen
IDLE_AFTER = 1.0  # seconds, paused and untouched
LONGEST_LEAD = 0.05  # seconds

pyglet.options.debug_gl = pyglet.options.shadow_window = False
pyglet.options.dpi_scaling = "stretch"  # sizes and the pointer are in points on every platform


class Window:
    def __init__(self, session: Session, size: tuple[int, int] | None, view: View) -> None:
        self.session, self.view = session, view
        self._window, self._context = _open_window(size, view.fullscreen)
        from viewer.app.input import Input  # pyglet's key names need a display

        self._canvas = Canvas(self._context)
        self._input = Input(self._window, self._canvas.io, self._drop)
        self._interface = Interface(session, self._canvas, view)
        self._share_clipboard()
        self._is_software = is_software(self._context)
        self._governor = Governor(self._is_software)
        self._renderer: Renderer | None = None
        self._drawn_scene: type | None = None
        self._lead = 0.0  # seconds from reading the clock to showing the picture
        self._last_frame = self._last_activity = time.perf_counter()

    @property
    def _is_idle(self) -> bool:
        return self._last_frame > self._last_activity + IDLE_AFTER

    def run(self) -> None:
        try:
            while not (self._window.has_exit or self.view.closing):
                self.show_frame()
                fps = IDLE_FPS if self._is_idle else MOST_SOFTWARE_FPS if self._is_software else MOST_FPS
                time.sleep(max(0, self._last_frame + 1 / fps - time.perf_counter()))
        finally:
            self._interface.close()
            self._window.close()

    def show_frame(self) -> None:
        self._window.dispatch_events()
        started, previous = time.perf_counter(), self._last_frame
        self._last_frame = started
        session, view = self.session, self.view
        session.update(started + self._lead)

        size, pixels = self._window.get_size(), self._window.get_framebuffer_size()
        ratio, keys = pixels[0] / max(size[0], 1), self._input.take_pressed()
        self._canvas.begin(size, ratio, started - previous)
        area = self._interface.draw(keys)
        if keys or session.transport.playing or session.stage.job or any(self._canvas.io.mouse_delta):
            self._last_activity = started
        screen = self._context.screen
        screen.clear(*PANEL, viewport=(0, 0, pixels[0], pixels[1]))
        self._draw_stage(screen, area, ratio, pixels[1])
        self._canvas.finish(screen, (0, 0, pixels[0], pixels[1]))
        self._window.flip()

        spent = time.perf_counter() - started
        self._lead += 0.1 * (min(spent, LONGEST_LEAD) - self._lead)
        if not (self._is_idle or Job.any_running()):  # a worker's load would be blamed on the picture
            self._governor.observe(spent, (self._drawn_scene, pixels))
        self._follow(view.fullscreen, self._interface.caption())

    def _draw_stage(self, screen: moderngl.Framebuffer, area: Area, ratio: float, height: int) -> None:
        stage = self.session.stage
        chosen = self.view.forced_quality or self.session.preferences.quality
        name, detail = self._governor.step if chosen == "auto" else (chosen, 1.0)
        self.view.quality = name
        if self._renderer is None or self._renderer.quality != QUALITIES[name]:
            if self._renderer is not None:
                self._renderer.release()
            self._renderer = Renderer(self._context, QUALITIES[name])
        if type(stage.scene) is not self._drawn_scene:
            self._drawn_scene = type(stage.scene)
            self._renderer.release_meshes()
        frame = (
            stage.scene.prompt_frame(stage.transport.time, stage.stroke) if stage.scene else Frame(backdrop=BACKDROP)
        )
        self.view.shot = frame.camera
        left, top, right, bottom = (round(edge * ratio) for edge in (area.x, area.y, area.right, area.bottom))
        viewport = (left, height - bottom, max(1, right - left), max(1, bottom - top))
        self._renderer.draw(
            replace(frame, camera=stage.camera.apply(frame.camera)), screen, viewport, 1.0 if self._is_idle else detail
        )

    def _follow(self, fullscreen: bool, caption: str) -> None:
        if fullscreen != self._window.fullscreen:
            self._window.set_fullscreen(fullscreen, _screen_under(self._window) if fullscreen else None)
            self._window.activate()
        if caption != self._window.caption:
            self._window.set_caption(caption)

    def _drop(self, files: list[Path]) -> None:
        with shown_as_notice():
            self.session.open_files(files)

    def _share_clipboard(self) -> None:
        platform = imgui.get_platform_io()
        platform.platform_get_clipboard_text_fn = lambda _: self._window.get_clipboard_text()
        platform.platform_set_clipboard_text_fn = lambda _, text: self._window.set_clipboard_text(text)


def _open_window(size: tuple[int, int] | None, fullscreen: bool) -> tuple[Any, moderngl.Context]:
    try:
        screen = pyglet.display.get_display().get_default_screen()
    except Exception as error:  # each platform has its own class for this
        cure = "Run Beatstage on a desktop, or use `beatstage render`, which needs none"
        raise UserError(f"There is no display to open a window on ({error}). {cure}.") from None
    room = (int(0.9 * side / screen.get_scale()) for side in (screen.width, screen.height))
    width, height = size or map(min, DEFAULT_SIZE, room)
    try:
        wanted = {"major_version": 3, "minor_version": 3, "forward_compatible": True, "double_buffer": True}
        config = pyglet.gl.Config(**wanted)  # type: ignore[abstract]
        window = pyglet.window.Window(width, height, "Beatstage", resizable=True, config=config, file_drops=True)
        mend_drops(window)
        if fullscreen:
            window.set_fullscreen(True)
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
