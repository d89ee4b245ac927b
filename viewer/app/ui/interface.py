"""Lays out the panels for each frame."""

from imgui_bundle import imgui

from viewer.app.faults import shown_as_notice
from viewer.app.gamepads import Gamepads
from viewer.app.session import Session
from viewer.app.ui import picker, settings_panel
from viewer.app.ui.actions import Actions
from viewer.app.ui.keyboard import Keyboard
from viewer.app.ui.layout import Area
from viewer.app.ui.live_panel import draw_recording, draw_streams
from viewer.app.ui.overlays import draw_help, draw_loading, draw_notices, draw_question
from viewer.app.ui.pointer import follow_pointer
from viewer.app.ui.steering import Steering
from viewer.app.ui.theme import apply_theme
from viewer.app.ui.transport_bar import TransportBar
from viewer.app.ui.view import View
from viewer.errors import one_line
from viewer.render.canvas import Canvas


class Interface:
    def __init__(self, session: Session, canvas: Canvas, view: View) -> None:
        apply_theme()
        _recover_from_faults(canvas.io)
        self._session, self.view = session, view
        self._was_clean = False
        self._actions = Actions(session, view)
        self._steering = Steering(session, view, Gamepads().stick)
        self._keyboard, self._area = Keyboard(session, view), Area(0, 0, 0, 0)
        self._picker = picker.Picker(session, canvas, self._actions)
        self._bar = TransportBar(session, view, self._actions)
        self._settings = settings_panel.SettingsPanel(session, view, self._actions)

    def draw(self, keys: list[str], held: set[str]) -> Area:
        """Acts on `keys` just pressed and those `held`, draws the panels, and returns the area left for the picture."""
        session, view = self._session, self.view
        keys = self._keyboard.follow(keys, self._area)
        with shown_as_notice():
            keys = self._steering.follow(keys, set() if self._keyboard.has_keys else held)
        for key in keys:
            with shown_as_notice():
                self._actions.press(key)
        with shown_as_notice():
            self._actions.beat_tools.update()
        with shown_as_notice():
            self._actions.files.exporter.poll()
        if self._was_clean != (is_clean := bool(session.stage.scene and session.stage.scene.is_clean)):
            self._was_clean, view.panels = is_clean, not is_clean
        window = Area(0, 0, *imgui.get_io().display_size)
        area = self._area = self._draw_panels(window)
        with shown_as_notice():
            follow_pointer(area, session.stage, view.shot)
        if is_informing := view.panels or session.in_picker or not is_clean:
            draw_streams(area, session.live.open_streams)
            draw_loading(area, session.stage)
            draw_recording(area, session)
            self._actions.files.exporter.draw(area)
        if view.help:
            draw_help(window, self._actions, session.stage.scene)
        if dialog := view.dialog:
            with shown_as_notice():
                dialog.draw()
            if view.dialog is dialog and not dialog.is_open:
                view.dialog = None
        else:
            draw_question(area, session.notices)
        if is_informing:
            draw_notices(area, session.notices)
        if not (imgui.is_any_item_active() or self._steering.is_active):
            session.stage.history.end_gesture()
        return area

    def close(self) -> None:
        self._picker.close()
        self._actions.files.exporter.cancel()

    def _draw_panels(self, area: Area) -> Area:
        scene = self._session.stage.scene
        if self._session.in_picker:
            if area.is_upright:
                area, beside = area.split_down(area.height // 3)
            else:
                beside, area = area.split_across(min(picker.WIDEST, area.width * 0.6) // 1)
            with shown_as_notice():
                self._picker.draw(beside)
        elif scene and self.view.panels:
            with shown_as_notice():
                area, below = area.split_down(area.height - min(self._bar.height(scene), area.height // 2))
                self._bar.draw(below, scene)
            if self.view.settings:
                if area.width < 0.75 * area.height:  # beside the panel, the picture would be a sliver
                    area, beside = area.split_down(area.height * 0.58 // 1)
                else:
                    area, beside = area.split_across(area.width - min(settings_panel.WIDTH, area.width // 2))
                with shown_as_notice():
                    self._settings.draw(beside, scene)
        return area


def caption(session: Session) -> str:
    """Such as "*dance.toml (sending) - Beatstage": a star for unsaved work, the document, and any streams."""
    stage, name = session.stage, ""
    if stage.scene and not session.in_picker:
        name = "*" * session.is_unsaved + (stage.document.file.name if stage.document.file else stage.scene.title)
    if streams := session.live.open_streams:
        name += f" ({', '.join(stream.direction for stream in streams)})"
    return one_line(f"{name.strip()} - Beatstage") if name else "Beatstage"


def _recover_from_faults(io: imgui.IO) -> None:
    """Has ImGui close whatever a panel left open when it raised, where by default it would raise too."""
    io.config_error_recovery = io.config_error_recovery_enable_debug_log = True  # it insists on some kind of report
    io.config_error_recovery_enable_assert = io.config_error_recovery_enable_tooltip = False
    imgui.get_current_context().debug_log_flags = 0
