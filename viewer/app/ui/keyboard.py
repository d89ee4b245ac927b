"""Reaches every control with no mouse: F6 hands the keys to each panel in turn, and then to the pointer."""

from imgui_bundle import ImVec2, imgui

from viewer.app.session import Session
from viewer.app.ui.layout import Area
from viewer.app.ui.theme import ACCENT, WELL
from viewer.app.ui.view import View
from viewer.render.canvas import packed

POINTER = "pointer"
_IN_PANEL = "Arrows and Tab move, Space chooses, Enter types. F6 goes on, and Esc leaves."
_AS_POINTER = "Arrows point, Enter clicks, Space holds, R holds the right button, + and - scroll. Esc leaves."
_WAYS = {"Left": (-1, 0), "Right": (1, 0), "Up": (0, -1), "Down": (0, 1)}
_HOLDS, _NOTCHES = {"Space": 0, "R": 1}, {"+": 1, "=": 1, "-": -1}
STEP, FINE_STEP = 16, 2  # points; the fine one is with Shift


class Keyboard:
    def __init__(self, session: Session, view: View) -> None:
        self._session, self._view = session, view
        self._place = ""  # a panel's name, POINTER, or nothing while the keys are shortcuts
        self._was_busy = False  # with a menu or a slider, which Esc then only closes
        self._at = ImVec2()
        self._held: set[int] = set()

    def follow(self, pressed: list[str], area: Area) -> list[str]:
        """Returns the presses that are shortcuts. The pointer starts in the middle of `area`."""
        io, dialog = imgui.get_io(), self._view.dialog
        has_menu = imgui.is_popup_open("", imgui.PopupFlags_.any_popup)
        if self._was_busy:
            pressed = [key for key in pressed if key != "Esc"]
        if self._place not in self._places() or (self._place != POINTER and imgui.is_mouse_clicked(0)):
            self._go_to("", area)
        if "F6" in pressed and not dialog:
            places = [*self._places(), ""]
            self._go_to(places[places.index(self._place) + 1], area)
        is_in_panel = self._place not in ("", POINTER)
        self._was_busy = (has_menu and bool(dialog or is_in_panel)) or (is_in_panel and imgui.is_any_item_active())
        io.config_flags = imgui.ConfigFlags_.nav_enable_keyboard if dialog or is_in_panel else 0
        if dialog or not self._place:
            return pressed
        if "Esc" in pressed:
            self._go_to("", area)
        elif self._place == POINTER:
            self._point(pressed)
        elif "F6" in pressed and (panel := imgui.internal.find_window_by_name(self._place)):
            imgui.set_window_focus(self._place)
            imgui.set_nav_cursor_visible(True)
            imgui.internal.nav_init_window(panel, False)
        return [key for key in pressed if key.startswith("Ctrl+")]

    @property
    def has_keys(self) -> bool:
        return bool(self._place)

    def _places(self) -> list[str]:
        question = ["question"] * bool(self._session.notices.questions())
        if self._session.in_picker:
            return ["", *question, "picker"]
        return ["", *question, *[*["settings"] * self._view.settings, "transport"] * self._view.panels, POINTER]

    def _go_to(self, place: str, area: Area) -> None:
        for button in list(self._held):
            self._toggle(button)
        self._place, self._at = place, ImVec2(area.x + area.width // 2, area.y + area.height // 2)
        if place:
            self._session.notices.tell(_AS_POINTER if place == POINTER else _IN_PANEL, seconds=6)

    def _point(self, pressed: list[str]) -> None:
        io = imgui.get_io()
        for key in pressed:
            x, y = _WAYS.get(way := key.removeprefix("Shift+"), (0, 0))
            at, limit = self._at + ImVec2(x, y) * (STEP if way == key else FINE_STEP), io.display_size
            self._at = ImVec2(min(max(at.x, 0), limit.x - 1), min(max(at.y, 0), limit.y - 1))
            io.add_mouse_pos_event(*self._at)
            for button in (0, 0) if key == "Enter" else [_HOLDS[key]] if key in _HOLDS else ():
                self._toggle(button)
            if key in _NOTCHES:
                io.add_mouse_wheel_event(0, _NOTCHES[key])
        canvas = imgui.get_foreground_draw_list()
        for ink, width in ((WELL, 5), (ACCENT, 2)):
            canvas.add_circle(self._at, 11, packed(ink), thickness=width)
        canvas.add_circle_filled(self._at, 7 if self._held else 2, packed(ACCENT))

    def _toggle(self, button: int) -> None:
        self._held ^= {button}
        imgui.get_io().add_mouse_button_event(button, button in self._held)
