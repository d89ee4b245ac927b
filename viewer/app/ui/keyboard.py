"""Reaches every control with no mouse: F6 moves the focus to each panel in turn, and then to a virtual pointer."""

from imgui_bundle import ImVec2, imgui

from viewer.app.session import Session
from viewer.app.ui.layout import Area, ViewState
from viewer.app.ui.theme import ACCENT, SUNKEN
from viewer.app.ui.widgets import has_menu
from viewer.render.canvas import pack_colour

POINTER = "pointer"  # the focus while the keys work the pointer
STEP, FINE_STEP = 16, 2  # by which an arrow moves the pointer, alone and with Shift
_PANEL_HELP = "Arrows and Tab move, Space chooses, Enter types. F6 goes on, and Esc leaves."
_POINTER_HELP = "Arrows point, Enter clicks, Space holds, R holds the right button, + and - scroll. Esc leaves."
_DIRECTIONS = {"Left": (-1, 0), "Right": (1, 0), "Up": (0, -1), "Down": (0, 1)}
_BUTTON_TOGGLES = {"Space": [0], "R": [1], "Enter": [0, 0]}  # the mouse buttons to press or release; twice is a click
_WHEEL_NOTCHES = {"+": 1, "=": 1, "-": -1}


class KeyboardNavigation:
    """Decides whether keys are shortcuts, navigate a panel or a dialog, or work the pointer."""

    def __init__(self, session: Session, view: ViewState) -> None:
        self._session, self._view = session, view
        self._focus = ""  # a panel's ImGui name, POINTER, or "" while the keys are shortcuts
        self._is_in_widget = False  # in an open menu, a field or a drag, which Esc then only closes
        self._pointer = ImVec2()
        self._held_buttons: set[int] = set()

    @property
    def has_focus(self) -> bool:
        return bool(self._focus)

    def handle_keys(self, pressed: list[str], area: Area) -> list[str]:
        """Uses the keys that navigate, and returns those that are shortcuts. The pointer starts at `area`'s centre."""
        io, dialog = imgui.get_io(), self._view.dialog
        if self._is_in_widget and "Esc" in pressed:
            pressed = [key for key in pressed if key != "Esc"]
            if has_menu():
                imgui.internal.close_popup_to_level(0, True)
        if self._focus not in self._focus_order() or (self._focus != POINTER and imgui.is_mouse_clicked(0)):
            self._set_focus("", area)
        if "F6" in pressed and not dialog:
            order = [*self._focus_order(), ""]
            self._set_focus(order[order.index(self._focus) + 1], area)
        in_panel = self._focus not in ("", POINTER)
        io.config_flags = imgui.ConfigFlags_.nav_enable_keyboard if dialog or in_panel else 0
        if has_menu() and not self._focus:  # other shortcuts could hide the panel that the menu belongs to
            return [key for key in pressed if key == "Space" or key.startswith("Ctrl+")]
        if dialog or not self._focus:
            return pressed
        if "Esc" in pressed:
            self._set_focus("", area)
        elif self._focus == POINTER:
            self._update_pointer(pressed)
        elif "F6" in pressed and (panel := imgui.internal.find_window_by_name(self._focus)):
            imgui.set_window_focus(self._focus)
            imgui.set_nav_cursor_visible(True)
            imgui.internal.nav_init_window(panel, False)
        return [key for key in pressed if key.startswith("Ctrl+")]

    def end_frame(self) -> None:
        """Notes whether a menu or a widget is in use. By the next frame's keys, ImGui may have acted on Esc itself."""
        is_editing = imgui.is_any_item_active() and not self._view.dialog and self._focus != POINTER
        self._is_in_widget = has_menu() or is_editing

    def _focus_order(self) -> list[str]:
        question = ["question"] if self._session.notices.questions() else []
        if self._session.in_picker:
            return ["", *question, "picker"]
        panels = ["settings", "transport"] if self._view.show_settings else ["transport"]
        return ["", *question, *(panels if self._view.show_panels else []), POINTER]

    def _set_focus(self, focus: str, area: Area) -> None:
        for button in list(self._held_buttons):
            self._toggle_button(button)
        self._focus, self._pointer = focus, ImVec2(area.x + area.width // 2, area.y + area.height // 2)
        if focus:
            self._session.notices.inform(_POINTER_HELP if focus == POINTER else _PANEL_HELP, seconds=6)

    def _update_pointer(self, pressed: list[str]) -> None:
        """Turns keys into ImGui's mouse events, and draws the pointer."""
        io = imgui.get_io()
        for key in pressed:
            x, y = _DIRECTIONS.get(key.removeprefix("Shift+"), (0, 0))
            moved = self._pointer + ImVec2(x, y) * (FINE_STEP if key.startswith("Shift+") else STEP)
            limit = io.display_size
            self._pointer = ImVec2(min(max(moved.x, 0), limit.x - 1), min(max(moved.y, 0), limit.y - 1))
            io.add_mouse_pos_event(*self._pointer)
            for button in _BUTTON_TOGGLES.get(key, []):
                self._toggle_button(button)
            if key in _WHEEL_NOTCHES:
                io.add_mouse_wheel_event(0, _WHEEL_NOTCHES[key])
        draw_list = imgui.get_foreground_draw_list()
        for colour, thickness in ((SUNKEN, 5), (ACCENT, 2)):
            draw_list.add_circle(self._pointer, 11, pack_colour(colour), thickness=thickness)
        draw_list.add_circle_filled(self._pointer, 7 if self._held_buttons else 2, pack_colour(ACCENT))

    def _toggle_button(self, button: int) -> None:
        self._held_buttons ^= {button}
        imgui.get_io().add_mouse_button_event(button, button in self._held_buttons)
