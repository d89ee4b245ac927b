"""The window's panels with no window: real widgets, worked by ImGui's own pointer events and found by their labels."""

import os
import time
from collections import defaultdict

from imgui_bundle import imgui

from tests.support.desktop import skip_library_offer
from viewer.app.ui import timeline_drawing
from viewer.app.window import Interface
from viewer.render.canvas import Canvas

_WIDGETS = ("button", "selectable", "menu_item", "begin_combo", "slider_float", "slider_int", "drag_float", "checkbox")
_WIDGETS += ("invisible_button", "color_button", "input_text", "input_text_with_hint")
_KEYS = {"Esc": imgui.Key.escape, "Enter": imgui.Key.enter}


class DrawnApp:
    """A `HeadlessApp` with its `Interface`. Make one with the fixture `draw_app`."""

    def __init__(self, app, context, monkeypatch, size=(1280, 720), is_first_run=False):
        if not is_first_run:
            skip_library_offer(os.environ["BEATSTAGE_HOME"])
        self.app, self.host, self.view, self.size = app, app.host, app.view, size
        self.canvas = Canvas(context)
        self.interface = Interface(app.session, self.canvas, app.view)
        self.target = context.framebuffer(context.texture(size, 4))
        self.points = defaultdict(list)  # one in each widget of the last frame, by its label or id; a menu's first
        self.hidden_height = 0  # by which the last page that was drawn could scroll
        self.lanes, self.axis = {}, None  # each lane's rectangle by its label, and the timeline's axis
        self._spy(monkeypatch)
        self.run(3)

    @property
    def settings(self):
        return self.host.scene.settings

    @property
    def has_menu(self):
        return imgui.get_current_context().open_popup_stack.size() > 0

    def run(self, frames=1, pressed=()):
        for frame in range(frames):
            self.points.clear()
            self.lanes.clear()
            self.app.session.update(time.perf_counter())
            self.canvas.begin(self.size, 1, 0.1)
            self.picture = self.interface.draw(list(pressed) if frame == 0 else [], set())
            self._end_frame()

    def settle(self):
        self.app.settle()
        self.run(2)

    def point(self, where, index=0):
        """`where` is a point already, or the label of a widget."""
        if isinstance(where, str):
            assert where in self.points, f"no {where} among {list(self.points)}"
            return self.points[where][index]
        return where

    def lane_point(self, label, song_time):
        return self.axis.x_at(song_time), self.lanes[label].y + self.lanes[label].height / 2

    def hover(self, where, index=0):
        self.canvas.io.add_mouse_pos_event(*self.point(where, index))
        self.run(2)

    def hold(self, is_down=True, button=0):
        self.canvas.io.add_mouse_button_event(button, is_down)
        self.run(2)

    def click(self, *places, index=0):
        for where in places:
            self.hover(where, index)
            self.hold()
            self.hold(False)
            self.run()

    def drag(self, start, *points, button=0):
        self.hover(start)
        self.hold(button=button)
        for point in points:
            self.hover(point)
        self.hold(False, button)

    def flick(self, start, end):
        """A drag so quick that its move and its release reach the same frame."""
        self.hover(start)
        self.hold()
        self.canvas.io.add_mouse_pos_event(*end)
        self.hold(False)

    def right_click(self, where):
        self.drag(where, button=1)
        self.run()

    def scroll(self, where, notches, across=0):
        self.hover(where)
        self.canvas.io.add_mouse_wheel_event(across, notches)
        self.run(2)

    def press(self, key):
        for is_down in (True, False):
            if key in _KEYS:
                self.canvas.io.add_key_event(_KEYS[key], is_down)
            self.run(2, [key] if is_down else [])

    def type(self, words):
        self.canvas.io.add_input_characters_utf8(words)
        self.run(2)

    def close(self):
        self.canvas.activate()
        self.interface.close()
        self.canvas.release()

    def _end_frame(self):
        imgui.end_frame()

    def _spy(self, monkeypatch):
        def before(owner, name, note):
            original = getattr(owner, name)
            monkeypatch.setattr(owner, name, lambda *words, **more: (note(*words), original(*words, **more))[1])

        def note_widget(label, *_):
            shown, _, name = label.partition("##")
            points = self.points[name.strip("#") if "###" in label or not shown else shown]
            is_in_menu = imgui.internal.get_current_window().flags & imgui.WindowFlags_.popup
            points.insert(0 if is_in_menu else len(points), tuple(imgui.get_cursor_screen_pos() + imgui.ImVec2(8, 7)))

        def note_page():
            self.hidden_height = imgui.get_scroll_max_y()

        def note_lane(_, axis, lane, row):
            self.axis, self.lanes[lane.label] = axis, row

        for name in _WIDGETS:
            before(imgui, name, note_widget)
        before(imgui, "end_child", note_page)
        before(timeline_drawing, "draw_captions", note_lane)
