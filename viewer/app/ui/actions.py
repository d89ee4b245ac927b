"""What the keys and buttons do. The help overlay is drawn from the same table of shortcuts."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from viewer.app.exporting import SHAPES
from viewer.app.preferences import OFFSET_RANGE
from viewer.app.session import Session
from viewer.app.ui.beat_tools import BeatTools
from viewer.app.ui.file_actions import FileActions
from viewer.app.ui.kiosk_dialog import KioskDialog
from viewer.app.ui.layout import ViewState
from viewer.app.ui.span_actions import SpanActions
from viewer.scene.camera import Orbit
from viewer.scene.events import KeyPress

SPEEDS = (0.25, 0.35, 0.5, 0.65, 0.75, 0.9, 1.0, 1.1, 1.25, 1.5, 2.0)
FRAME_LABELS = {"": "off"} | {shape: shape for shape in SHAPES}
JUMP_SECONDS = 5.0
_KEY_ALIASES = {"=": "+", "?": "H", "F1": "H", "F11": "F", "Ctrl+Shift+Z": "Ctrl+Y", "Backspace": "Del"}


@dataclass(frozen=True)
class Shortcut:
    keys: str  # one key, or a pair that act in opposite directions
    help: str
    action: Callable[..., None]  # for a pair, it takes -1 for the first key and 1 for the second


class Actions:
    """The app's shortcuts, by the group in which the help lists them, and the methods that they call."""

    def __init__(self, session: Session, view: ViewState) -> None:
        self._session, self._view = session, view
        self._host, self._transport = session.host, session.transport
        self.beat_tools = BeatTools(session)
        self.files = FileActions(session, view)
        self.spans = SpanActions(session.host, view.zoom)
        self._span_shortcuts = [
            Shortcut("Q W", "Select the span before or after", self.spans.select_next),
            Shortcut("( )", "Move it a step earlier or later", self.spans.nudge),
            Shortcut("I O", "Start or end it at the playhead", self.spans.trim_to_playhead),
        ]
        self._shortcuts = {
            "Playback": [
                Shortcut("Space", "Play or pause", session.play_or_pause),
                Shortcut("Left Right", "Step one frame", self.step_frames),
                Shortcut("Shift+Left Shift+Right", f"Jump {JUMP_SECONDS:g} seconds", self._jump),
                Shortcut(", .", "Step one beat", self._step_beat),
                Shortcut("Home End", "Go to the start or the end", self._go_to_end),
                Shortcut("A B", "Loop from here, or to here", self._mark_loop),
                Shortcut("L", "Loop on or off", self.toggle_loop),
                Shortcut("< >", "Slower or faster", self._change_speed),
                Shortcut("Down Up", "Volume", self._change_volume),
                Shortcut("- +", "Picture offset", self._change_offset),
            ],
            "Window": [
                Shortcut("Esc", "Close, cancel, or the picker", self._go_back),
                Shortcut("Tab", "Settings", self.toggle_settings),
                Shortcut("U", "All panels", self._toggle_panels),
                Shortcut("F", "Fullscreen", self.toggle_fullscreen),
                Shortcut("H", "This help", self.toggle_help),
                Shortcut("PgDn PgUp", "Zoom the timeline", self.zoom_timeline),
                Shortcut("Ctrl+F", "Show the export's frame", self.toggle_export_frame),
                Shortcut("C", "Camera follows or stays", self.toggle_follow),
                Shortcut("R", "Reset the camera", self.reset_camera),
            ],
            "Beats": [
                Shortcut("E", "Tools to correct them", self.toggle_beat_tools),
                Shortcut("Enter", "Tap along", self._tap),
                Shortcut("D", "A bar starts here", self.beat_tools.mark_downbeat),
            ],
            "Live": [
                Shortcut("Z", "Recentre, and set floor and height", session.live.recentre),
                Shortcut("M", "Mirror", session.live.toggle_mirror),
                Shortcut("Ctrl+R", "Record, or stop", session.live.toggle_recording),
            ],
            "Files": [
                Shortcut("Ctrl+O", "Open", self.files.open),
                Shortcut("Ctrl+S", "Save the setup", self.files.save),
                Shortcut("Ctrl+Shift+S", "Save it under another name", self.files.save_as),
                Shortcut("Ctrl+E", "Export a picture or the motion", self.files.export),
                Shortcut("Ctrl+K", "Add it to a kiosk show", self.files.add_to_show),
                Shortcut("Ctrl+Z Ctrl+Y", "Undo or redo", self._host.step_history),
                Shortcut("Ctrl+Q", "Quit", self._quit),
            ],
        }

    @property
    def shortcuts(self) -> dict[str, list[Shortcut]]:
        """Those for spans exist only in a scene that has any, since other scenes may use their keys."""
        return self._shortcuts | ({"Timeline": self._span_shortcuts} if self.spans.arranged_lane else {})

    def press(self, key: str) -> None:
        """Runs a key's shortcut, or else passes the key to the picker or the scene. A dialog blocks all but Esc."""
        key, scene, scenes = _KEY_ALIASES.get(key, key), self._host.scene, self._session.scenes
        if self._view.dialog and key != "Esc":
            return
        for shortcut in (shortcut for group in self.shortcuts.values() for shortcut in group):
            if key in (keys := shortcut.keys.split()):
                shortcut.action(-1 if key == keys[0] else 1) if len(keys) == 2 else shortcut.action()
                return
        if self._session.in_picker:
            if key.isdecimal() and 1 <= int(key) <= len(scenes):
                self._session.choose_scene(scenes[int(key) - 1])
        elif scene and key in " ".join(scene.keys).split():
            self._host.send_event(KeyPress(key, self._host.selection))

    def step_frames(self, count: int) -> None:
        if self._host.scene:
            self._transport.scrub(self._host.scene.step_frames(self._transport.time, count))

    def toggle_loop(self) -> None:
        """Loops the selected span or else the whole song, or ends the loop."""
        selected, loop = self.spans.selected_span, self._transport.loop
        if selected and not (loop and np.allclose(loop, np.clip(selected, 0, self._transport.duration), atol=1e-3)):
            self._host.set_loop(selected)
            if not selected[0] <= self._transport.time < selected[1]:
                self._transport.seek(selected[0])
        else:
            self._host.set_loop(None if loop else (0, self._transport.duration))

    def zoom_timeline(self, direction: int) -> None:
        """Zooms in (1) or out (-1), about the selected span or else the playhead."""
        selected = self.spans.selected_span
        self._view.zoom.zoom_about(sum(selected) / 2 if selected else self._transport.time, 2 * direction)

    def offer_libraries(self) -> None:
        self._view.wants_libraries = True

    def toggle_picker(self) -> None:
        self._session.in_picker = not self._session.in_picker

    def toggle_settings(self) -> None:
        view = self._view
        view.show_settings, view.show_panels = not (view.show_settings and view.show_panels), True

    def toggle_beat_tools(self) -> None:
        view = self._view
        view.show_beat_tools, view.show_panels = not (view.show_beat_tools and view.show_panels), True

    @property
    def frame_shape(self) -> str:
        """The shape of the export's frame, or "" while that is not shown."""
        return self.files.exporter.dialog.picture_plan.shape if self._view.show_export_frame else ""

    def set_frame_shape(self, shape: str) -> None:
        """Shows the export's frame and gives exports that shape, or for "" hides the frame."""
        self._view.show_export_frame = bool(shape)
        if shape:
            self.files.exporter.dialog.set_shape(shape)

    def toggle_export_frame(self) -> None:
        self._view.show_export_frame = not self._view.show_export_frame

    def start_kiosk(self) -> None:
        self._view.dialog = KioskDialog(self._session)

    def toggle_fullscreen(self) -> None:
        self._view.fullscreen = not self._view.fullscreen

    def toggle_help(self) -> None:
        self._view.show_help = not self._view.show_help

    def toggle_follow(self) -> None:
        self._host.camera = self._host.camera.toggle_follow(self._view.scene_camera)
        self._session.notices.inform("The camera stays" if self._host.camera.parked else "The camera follows")

    def reset_camera(self) -> None:
        self._host.camera = Orbit()

    def _toggle_panels(self) -> None:
        self._view.show_panels = not self._view.show_panels

    def _quit(self) -> None:
        self._view.is_closing = True

    def _go_back(self) -> None:
        """Closes or stops the topmost thing, and only then leaves the scene. `KeyboardNavigation` closes menus."""
        view = self._view
        if view.dialog:
            view.dialog.cancel()
            view.dialog = view.dialog if view.dialog.is_open else None
        elif view.show_help:
            view.show_help = False
        elif self._session.notices.decline():
            return
        elif self._session.live.recorder.is_recording:
            self._session.live.recorder.stop()
        elif self._host.job:
            self._host.cancel()
        elif self._host.selection:
            self._host.selection = None
        elif view.fullscreen:
            view.fullscreen = False
        else:
            self.toggle_picker()

    def _tap(self) -> None:
        if not self._session.in_picker:
            self.beat_tools.tap()
            self._view.show_beat_tools = True

    def _jump(self, direction: int) -> None:
        self._transport.seek(self._transport.time + direction * JUMP_SECONDS)

    def _go_to_end(self, direction: int) -> None:
        self._transport.seek(self._transport.duration if direction > 0 else 0)

    def _step_beat(self, direction: int) -> None:
        times = self._host.scene.song.beats.times if self._host.scene else np.zeros(0)
        if len(beyond := times[(times - self._transport.time) * direction > 1e-6]):
            self._transport.scrub(float(beyond[0 if direction > 0 else -1]))

    def _mark_loop(self, side: int) -> None:
        """Moves the loop's start (-1) or its end (1) to the playhead."""
        playhead, duration = self._transport.time, self._transport.duration
        start, end = self._transport.loop or (0, duration)
        if side < 0:
            self._host.set_loop((playhead, end if end > playhead else duration))
        else:
            self._host.set_loop((start if start < playhead else 0, playhead))

    def _change_speed(self, direction: int) -> None:
        nearest = int(np.abs(np.subtract(SPEEDS, self._transport.speed)).argmin())
        self._transport.set_speed(SPEEDS[min(max(nearest + direction, 0), len(SPEEDS) - 1)])
        self._session.notices.inform(f"Speed {self._transport.speed:g}x")

    def _change_volume(self, direction: int) -> None:
        volume = round(min(max(self._session.preferences.volume + 0.05 * direction, 0), 1), 2)
        self._session.set_preferences(volume=float(volume))
        self._session.notices.inform(f"Volume {volume:.0%}")

    def _change_offset(self, direction: int) -> None:
        offset = round(float(np.clip(self._session.preferences.picture_offset + 0.01 * direction, *OFFSET_RANGE)), 3)
        self._session.set_preferences(picture_offset=offset)
        self._session.notices.inform(f"Picture offset {1000 * offset:+.0f} ms")
