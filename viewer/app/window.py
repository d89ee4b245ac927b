"""The app's window: its main loop, and the layout of the panels around the picture."""

import time
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path

from imgui_bundle import imgui

from viewer.app.display import Display
from viewer.app.exporting import ExportPlan
from viewer.app.notices import errors_as_notices
from viewer.app.session import Session
from viewer.app.ui import overlays, picker, settings_panel, transport_bar
from viewer.app.ui.actions import Actions
from viewer.app.ui.keyboard import KeyboardNavigation
from viewer.app.ui.kiosk_dialog import KioskDialog
from viewer.app.ui.layout import Area, JobProgress, ViewState
from viewer.app.ui.library_dialog import LibraryDialog
from viewer.app.ui.pointer import handle_pointer
from viewer.app.ui.steering import Gamepads, SteeringInput
from viewer.app.ui.theme import BACKDROP, apply_theme
from viewer.app.warm_up import WarmUpJob
from viewer.errors import one_line
from viewer.performance.settings import PerformanceSettings
from viewer.render.canvas import Canvas
from viewer.scene.frame import Frame
from viewer.scene.protocol import Scene

IDLE_AFTER = 1.0  # seconds paused and untouched, after which frames are fewer and at full scale
STALL_SECONDS = 0.5  # at most of one frame count as time to read a notice; a new stage's shaders take longer


class Window:
    """Shows a session. Each frame updates it, then draws the panels, then draws the scene in the area that is left."""

    def __init__(self, session: Session, size: tuple[int, int] | None, view: ViewState) -> None:
        self._session, self._view = session, view
        self._display = Display(size, view.fullscreen, self._on_drop)
        self._interface = Interface(session, self._display.canvas, view)
        self._last_activity = self._display.poll()
        self._undrawable: Scene | None = None  # whose frame the renderer refused

    def run(self) -> None:
        try:
            while not (self._display.window.has_exit or self._view.is_closing):
                self._run_frame()
        finally:
            self._interface.close()
            self._display.window.close()

    def _run_frame(self) -> None:
        session, view, display, host = self._session, self._view, self._display, self._session.host
        now = display.poll()
        with nullcontext() if session.is_starting else errors_as_notices():
            session.update(now)
        keys = display.begin()
        area = self._interface.draw(keys, display.input.held)
        if session.reloader:
            overlays.draw_script_status(area, session.reloader)
        if keys or session.is_busy or any(display.canvas.io.mouse_delta):
            self._last_activity = now
        is_behind_kiosk = isinstance(view.dialog, KioskDialog)  # which needs the machine
        is_idle = is_behind_kiosk or now > self._last_activity + IDLE_AFTER

        def draw(frame: Frame) -> None:
            view.scene_camera, view.quality = frame.camera, display.quality
            display.draw(replace(frame, camera=host.camera.apply(frame.camera)), area, full_scale=is_idle)

        quality, framed = view.forced_quality or session.preferences.quality, self._interface.framed_export
        display.prepare(host.scene and host.scene.name, quality, framed.quality if framed else None)
        if isinstance(job := host.job, WarmUpJob) and job.partial_frame:
            with errors_as_notices():
                display.draw(job.partial_frame, area)
        make_frame = partial(session.current_frame, framed.shape == "upright" if framed else area.is_upright)
        if is_behind_kiosk:
            draw(Frame(backdrop=BACKDROP))
        elif session.reloader and session.reloader.is_on_screen:
            session.reloader.show(make_frame, draw)
        else:
            self._draw_scene(make_frame, draw)
        display.finish(is_typical=not is_idle, workload=_workload(host.scene))
        if (stall := time.perf_counter() - now) > STALL_SECONDS:
            session.notices.extend(stall - STALL_SECONDS)
        display.update_window(view.fullscreen, window_title(session))
        display.limit_frame_rate(is_idle)

    def _draw_scene(self, make_frame: Callable[[], Frame | None], draw: Callable[[Frame], None]) -> None:
        """Draws the scene, or the backdrop if that fails. A failed `draw` would recompile every shader if retried."""
        scene, frame = self._session.host.scene, None
        with errors_as_notices():
            if not (scene and scene is self._undrawable) and (frame := make_frame()):
                draw(frame)
                return
        self._undrawable = scene if frame else self._undrawable
        draw(Frame(backdrop=BACKDROP))

    def _on_drop(self, files: list[Path]) -> None:
        with errors_as_notices():
            self._session.open_files(files, append=True)


class Interface:
    """All the panels, overlays and input handlers. An error in one of them becomes a notice, and the rest go on."""

    def __init__(self, session: Session, canvas: Canvas, view: ViewState) -> None:
        apply_theme()
        _enable_error_recovery(canvas.io)
        self._session, self._view = session, view
        self._was_hidden = False  # whether the last frame's scene asked for the picture alone
        self._picture_area = Area(0, 0, 0, 0)
        self._actions = Actions(session, view)
        self._libraries = LibraryDialog(session, canvas, view)
        self._steering = SteeringInput(session, view, Gamepads().read_stick)
        self._keyboard = KeyboardNavigation(session, view)
        self._picker = picker.Picker(session, canvas, self._actions)
        self._transport_bar = transport_bar.TransportBar(session, view, self._actions)
        self._settings_panel = settings_panel.SettingsPanel(session, canvas, view, self._actions)

    @property
    def framed_export(self) -> ExportPlan | None:
        """The export whose frame the picture has, if that is switched on."""
        is_framed = self._view.show_export_frame and not self._session.in_picker
        return self._actions.files.exporter.dialog.picture_plan if is_framed else None

    def draw(self, pressed: list[str], held: set[str]) -> Area:
        """Acts on the keys just pressed and those held, draws the panels, and returns the picture's area."""
        session, view, exporter = self._session, self._view, self._actions.files.exporter
        with errors_as_notices():
            self._actions.beat_tools.update()
        with errors_as_notices():
            exporter.poll()
        with errors_as_notices():
            self._libraries.update()
        self._handle_keys(pressed, held)
        if self._was_hidden != (is_hidden := bool(session.host.scene and session.host.scene.hides_interface)):
            self._was_hidden, view.show_panels = is_hidden, not is_hidden
        window = Area(0, 0, *imgui.get_io().display_size)
        area = picture = self._draw_panels(window)
        if framed := self.framed_export:
            picture = overlays.draw_export_frame(area, framed.size, view.show_panels)
        self._picture_area = picture
        with errors_as_notices():
            handle_pointer(picture, session.host, view.scene_camera)
        if show_status := view.show_panels or session.in_picker or not is_hidden:
            overlays.draw_streams(area, session.live.open_streams)
            overlays.draw_recording_status(area, session)
            if not self._has_side_panel and (jobs := self._jobs()):
                overlays.draw_progress(area, jobs, is_docked=False)
        if view.show_help:
            overlays.draw_help(window, self._actions, session.host.scene)
        if dialog := view.dialog:
            with errors_as_notices():
                dialog.draw()
            if view.dialog is dialog and not dialog.is_open:
                view.dialog = None
        else:
            overlays.draw_question(area, session.notices)
        if show_status:
            overlays.draw_notices(area, session.notices)
        if not (imgui.is_any_item_active() or self._steering.is_active):
            session.host.history.end_gesture()
        if not imgui.is_any_item_active():
            view.dragged = None
        if not (view.show_panels and view.show_lanes):  # keys must not edit a span that is out of sight
            session.host.selection = None
        self._keyboard.end_frame()
        return picture

    def close(self) -> None:
        if self._view.dialog:
            self._view.dialog.cancel()
        self._picker.close()
        self._settings_panel.close()
        self._actions.files.exporter.cancel()
        self._libraries.stop()

    def _handle_keys(self, pressed: list[str], held: set[str]) -> None:
        """Offers the keys to panel navigation, then to steering, and runs the shortcuts of those that are left."""
        pressed = self._keyboard.handle_keys(pressed, self._picture_area)
        with errors_as_notices():
            pressed = self._steering.handle_keys(pressed, set() if self._keyboard.has_focus else held)
        for key in pressed:
            with errors_as_notices():
                self._actions.press(key)

    @property
    def _has_side_panel(self) -> bool:
        view = self._view
        return self._session.in_picker or bool(self._session.host.scene and view.show_panels and view.show_settings)

    def _jobs(self) -> list[JobProgress]:
        host, export = self._session.host, self._actions.files.exporter.progress
        loading = JobProgress(host.job.step, host.job.fraction, host.cancel) if host.job else None
        return [job for job in (loading, export, self._libraries.progress) if job]

    def _draw_panels(self, area: Area) -> Area:
        """Draws the picker, or the transport bar and the settings, and returns what is left of `area`."""
        scene = self._session.host.scene
        if self._session.in_picker:
            if area.is_upright:
                area, panel = area.split_top(area.height // 3)
            else:
                panel, area = area.split_left(min(picker.MAX_WIDTH, area.width * 0.6) // 1)
            self._draw_side_panel(panel, self._picker.draw)
        elif scene and self._view.show_panels:
            area = self._draw_scene_panels(area, scene)
        return area

    def _draw_scene_panels(self, area: Area, scene: Scene) -> Area:
        """Draws the settings down the window's whole height, if the transport bar has room beside them."""
        draw_settings = partial(self._settings_panel.draw, scene=scene)
        is_wide = area.width >= settings_panel.WIDTH + transport_bar.MIN_FULL_WIDTH
        if self._view.show_settings and is_wide:
            area, panel = area.split_left(area.width - settings_panel.WIDTH)
            self._draw_side_panel(panel, draw_settings)
        with errors_as_notices():
            area, panel = area.split_top(area.height - min(self._transport_bar.height(scene), area.height // 2))
            self._transport_bar.draw(panel, scene)
        if self._view.show_settings and not is_wide:
            is_narrow = area.width < 2 * settings_panel.WIDTH and area.width < area.height
            if is_narrow or area.width < 0.75 * area.height:  # beside the panel, the picture would be a sliver
                area, panel = area.split_top(area.height * 0.58 // 1)
            else:
                area, panel = area.split_left(area.width - min(settings_panel.WIDTH, area.width // 2))
            self._draw_side_panel(panel, draw_settings)
        return area

    def _draw_side_panel(self, area: Area, draw: Callable[[Area], None]) -> None:
        """Draws a panel with the progress of any jobs at its foot, where that covers nothing."""
        if jobs := self._jobs():
            area, foot = area.split_top(area.height - overlays.PROGRESS_HEIGHT * len(jobs) - 6)
            overlays.draw_progress(foot, jobs, is_docked=True)
        with errors_as_notices():
            draw(area)


def window_title(session: Session) -> str:
    """A title such as "*dance.toml (sending) - Beatstage": a star for unsaved work, the document, and any streams."""
    host, name = session.host, ""
    if host.scene and not session.in_picker:
        name = "*" * session.is_unsaved + (host.document.file.name if host.document.file else host.scene.title)
    if streams := session.live.open_streams:
        name += f" ({', '.join(stream.direction for stream in streams)})"
    return one_line(f"{name.strip()} - Beatstage") if name else "Beatstage"


def _workload(scene: Scene | None) -> object:
    """The settings that decide what a performance costs to draw, which ranges from one mannequin to a full concert."""
    if scene is None or not isinstance(settings := scene.settings, PerformanceSettings):
        return None
    return settings.stage, settings.stage_name, settings.background, settings.avatar, settings.figure, settings.dancers


def _enable_error_recovery(io: imgui.IO) -> None:
    """Has ImGui close whatever a panel left open when it raised. By default ImGui would raise too."""
    io.config_error_recovery = io.config_error_recovery_enable_debug_log = True  # it insists on some kind of report
    io.config_error_recovery_enable_assert = io.config_error_recovery_enable_tooltip = False
    imgui.get_current_context().debug_log_flags = 0
