"""The bar along the bottom of the window: a row of buttons, the beat tools if they are shown, and the timeline."""

from imgui_bundle import icons_fontawesome_6 as icons
from imgui_bundle import imgui

from viewer.app.session import Session
from viewer.app.ui import beat_tools
from viewer.app.ui.actions import FRAME_LABELS, SPEEDS, Actions
from viewer.app.ui.layout import Area, ViewState
from viewer.app.ui.theme import ACCENT, MUTED, TEXT
from viewer.app.ui.timeline import Timeline
from viewer.app.ui.widgets import NO_SCROLLING, combo, docked_panel, format_time, icon_button, slider, text, tooltip
from viewer.scene.protocol import Scene

MARGIN = 16
BUTTONS_HEIGHT = 41
PLAYBACK_WIDTH = 260  # of the buttons and the time on the left, with the margins
MIN_FULL_WIDTH = 884  # a narrower bar leaves out the speed and the volume, which have keys


class TransportBar:
    """The buttons for playback on the left, those for files and panels on the right, and the timeline."""

    def __init__(self, session: Session, view: ViewState, actions: Actions) -> None:
        self._session, self._view, self._actions = session, view, actions
        self._timeline = Timeline(session.host, view, actions)

    def height(self, scene: Scene) -> float:
        return self._rows_height + self._timeline.height(scene) + 10

    @property
    def _rows_height(self) -> float:
        return BUTTONS_HEIGHT + beat_tools.HEIGHT * self._view.show_beat_tools

    def draw(self, area: Area, scene: Scene) -> None:
        with docked_panel("transport", area, NO_SCROLLING, padding=(MARGIN - 6, 8)):
            self._draw_playback_buttons()
            if area.width >= MIN_FULL_WIDTH:
                self._draw_speed_and_volume()
            self._draw_tool_buttons(area)
            if self._view.show_beat_tools:
                imgui.set_cursor_screen_pos(imgui.ImVec2(area.x + MARGIN, area.y + BUTTONS_HEIGHT))
                self._actions.beat_tools.draw()
            top, height = area.y + self._rows_height, self._timeline.height(scene)
            self._timeline.draw(Area(area.x + MARGIN, top, area.width - 2 * MARGIN, height), scene)

    def _draw_playback_buttons(self) -> None:
        actions, transport = self._actions, self._session.transport
        if icon_button(icons.ICON_FA_TABLE_CELLS_LARGE, "Scenes (Esc)"):
            actions.toggle_picker()
        imgui.same_line(0, 14)
        play_icon = icons.ICON_FA_PAUSE if transport.playing else icons.ICON_FA_PLAY
        loop_hint = "Loop (L). Right-drag on the timeline for a part."
        for icon, hint, action, highlighted in (
            (icons.ICON_FA_BACKWARD_STEP, "Back one frame (Left)", lambda: actions.step_frames(-1), False),
            (play_icon, "Play or pause (Space)", self._session.play_or_pause, True),
            (icons.ICON_FA_FORWARD_STEP, "On one frame (Right)", lambda: actions.step_frames(1), False),
            (icons.ICON_FA_REPEAT, loop_hint, actions.toggle_loop, bool(transport.loop)),
        ):
            if icon_button(icon, hint, highlighted):
                action()
            imgui.same_line(0, 0)
        imgui.same_line(0, 10)
        text(format_time(transport.time), TEXT, "mono")

    def _draw_speed_and_volume(self) -> None:
        session, transport = self._session, self._session.transport
        imgui.same_line()
        text(f"/ {format_time(transport.duration)}", MUTED, "mono")
        imgui.same_line(0, 16)
        imgui.set_next_item_width(78)
        chosen, speed = combo("speed", transport.speed, {speed: f"{speed:g}x" for speed in SPEEDS})
        tooltip("Speed, at the same pitch (< and >)")
        if chosen:
            transport.set_speed(speed)
        imgui.same_line(0, 14)
        problem = session.audio.status.problem
        icon = icons.ICON_FA_VOLUME_XMARK if problem else icons.ICON_FA_VOLUME_HIGH
        imgui.text_colored(imgui.ImVec4(*(ACCENT if problem else MUTED)), icon)
        tooltip(problem)
        imgui.same_line()
        imgui.set_next_item_width(84)
        percent = round(100 * session.preferences.volume)
        changed, percent = slider("##volume", percent, 0, 100, "%d%%")
        if changed:
            session.set_preferences(volume=percent / 100)

    def _draw_tool_buttons(self, area: Area) -> None:
        actions, host, view = self._actions, self._session.host, self._view
        highlighted = {actions.toggle_settings: view.show_settings, actions.toggle_beat_tools: view.show_beat_tools}
        highlighted[_open_frame_menu] = view.show_export_frame
        tools = [
            (icons.ICON_FA_DRUM, "Correct the beats (E)", actions.toggle_beat_tools, True),
            (icons.ICON_FA_ROTATE_LEFT, "Undo (Ctrl+Z)", lambda: host.step_history(-1), bool(host.history.peek(-1))),
            (icons.ICON_FA_ROTATE_RIGHT, "Redo (Ctrl+Y)", lambda: host.step_history(1), bool(host.history.peek(1))),
            (icons.ICON_FA_FOLDER_OPEN, "Open (Ctrl+O)", actions.files.open, True),
            (icons.ICON_FA_FLOPPY_DISK, "Save the setup (Ctrl+S)", actions.files.save, True),
            (icons.ICON_FA_CROP_SIMPLE, "Show the export's frame (Ctrl+F)", _open_frame_menu, True),
            (icons.ICON_FA_FILE_EXPORT, "Export a picture or the motion (Ctrl+E)", actions.files.export, True),
            (icons.ICON_FA_TV, "Add to show (Ctrl+K)", actions.files.add_to_show, True),
            (icons.ICON_FA_EXPAND, "Fullscreen (F)", actions.toggle_fullscreen, True),
            (icons.ICON_FA_QUESTION, "Keys (H)", actions.toggle_help, True),
            (icons.ICON_FA_SLIDERS, "Settings (Tab)", actions.toggle_settings, True),
        ]
        tools = tools[-max(int((area.width - PLAYBACK_WIDTH) // 32), 1) :]  # the others have keys
        for index, (icon, hint, action, enabled) in enumerate(tools):
            imgui.same_line(area.width - MARGIN + 6 - 32 * (len(tools) - index))
            if icon_button(icon, hint, highlighted.get(action, False), enabled):
                action()
        if imgui.begin_popup("frame"):
            for shape, label in FRAME_LABELS.items():
                if imgui.menu_item(label, "", shape == actions.frame_shape)[0]:
                    actions.set_frame_shape(shape)
            imgui.end_popup()


def _open_frame_menu() -> None:
    imgui.open_popup("frame")
