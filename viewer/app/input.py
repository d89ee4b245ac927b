"""Passes pyglet's input events to ImGui, and gives keys the names that shortcuts use."""

from collections.abc import Callable
from pathlib import Path

import pyglet
from imgui_bundle import imgui
from pyglet.window import BaseWindow, key, mouse

_KEY_NAMES = {key.ESCAPE: "Esc", key.TAB: "Tab", key.HOME: "Home", key.END: "End", key.F1: "F1", key.F11: "F11"}
_KEY_NAMES |= {key.F6: "F6", key.ENTER: "Enter", key.NUM_ENTER: "Enter"}
_KEY_NAMES |= {key.PAGEUP: "PgUp", key.PAGEDOWN: "PgDn", key.DELETE: "Del", key.BACKSPACE: "Backspace"}
_ARROWS = {key.MOTION_LEFT: "Left", key.MOTION_RIGHT: "Right", key.MOTION_UP: "Up", key.MOTION_DOWN: "Down"}
_HELD_KEY_NAMES = {getattr(key, name.upper()): name for name in (*"WASD", *_ARROWS.values())}
_HELD_KEY_NAMES |= {key.LSHIFT: "Shift", key.RSHIFT: "Shift"}
_BUTTONS = {mouse.LEFT: 0, mouse.RIGHT: 1, mouse.MIDDLE: 2}
_CTRL_OR_CMD = key.MOD_CTRL | key.MOD_COMMAND
_CURSORS: dict[int, str] = {
    imgui.MouseCursor_.resize_ew: BaseWindow.CURSOR_SIZE_LEFT_RIGHT,
    imgui.MouseCursor_.hand: BaseWindow.CURSOR_HAND,
    imgui.MouseCursor_.text_input: BaseWindow.CURSOR_TEXT,
}

# ImGui's key for each of pyglet's: those that edit text, the arrows, and those that only work a focused panel.
_SAME_NAMES = ("home", "end", "delete", "backspace", "enter", "escape", *"acvxyz")
_EDITING_KEYS = {getattr(key, name.upper()): getattr(imgui.Key, name) for name in _SAME_NAMES}
_EDITING_KEYS |= {key.NUM_ENTER: imgui.Key.keypad_enter}
_ARROW_KEYS = {getattr(key, name.upper()): getattr(imgui.Key, f"{name.lower()}_arrow") for name in _ARROWS.values()}
_NAVIGATION_KEYS = {key.TAB: imgui.Key.tab, key.SPACE: imgui.Key.space}
_NAVIGATION_KEYS |= {key.PAGEUP: imgui.Key.page_up, key.PAGEDOWN: imgui.Key.page_down}
_MODIFIERS = {
    imgui.Key.mod_ctrl: (key.LCTRL, key.RCTRL),
    imgui.Key.mod_shift: (key.LSHIFT, key.RSHIFT),
    imgui.Key.mod_super: (key.LCOMMAND, key.RCOMMAND),
}


class InputHandler:
    """A window's pyglet event handlers. Characters are named by the text that they type, so any layout works."""

    def __init__(self, window: BaseWindow, io: imgui.IO, on_drop: Callable[[list[Path]], None]) -> None:
        self._window, self._io, self._on_drop = window, io, on_drop
        self._pressed: list[str] = []
        self._waiting: list[str] = []  # pressed after a click that the widgets have yet to see
        self._pending_buttons = 0  # presses and releases of the mouse, of which ImGui takes one in each frame
        self._held: set[int] = set()
        self._cursor: str | None = None  # pyglet's name for its shape, or None for the arrow
        window.push_handlers(self)

    def take_pressed(self) -> list[str]:
        """The keys pressed since the last call, such as "K", "[", "Space", "Shift+Left" and "Ctrl+Z".

        Call this once in each ImGui frame. Keys that follow a click wait until it has acted, so that at any frame rate
        they edit what it selected, and are no shortcuts if it was on a text field.
        """
        if self._pending_buttons:
            self._pending_buttons -= 1
        else:
            self._pressed += filter(self._is_shortcut, self._waiting)
            self._waiting.clear()
        pressed, self._pressed = self._pressed, []
        return pressed

    @property
    def held(self) -> set[str]:
        """Which of WASD, the arrows and Shift are down; none while the user types text or holds Ctrl or Cmd."""
        if self._io.want_text_input or self._io.key_ctrl or self._io.key_super:
            return set()
        return {_HELD_KEY_NAMES[symbol] for symbol in self._held if symbol in _HELD_KEY_NAMES}

    def update_cursor(self) -> None:
        """Gives the pointer the shape that ImGui's widgets asked for in this frame."""
        if (cursor := _CURSORS.get(imgui.get_mouse_cursor())) != self._cursor:
            self._cursor = cursor
            self._window.set_mouse_cursor(self._window.get_system_mouse_cursor(cursor))  # type: ignore[arg-type]

    def on_key_press(self, symbol: int, modifiers: int) -> bool:
        self._set_key(symbol, True)
        if modifiers & _CTRL_OR_CMD and key.A <= symbol <= key.Z and not modifiers & key.MOD_ALT:
            self._press(("Ctrl+Shift+" if modifiers & key.MOD_SHIFT else "Ctrl+") + chr(symbol).upper())
        elif symbol in _KEY_NAMES:
            self._press(_KEY_NAMES[symbol])
        return pyglet.event.EVENT_HANDLED  # or Esc would close the window

    def on_key_release(self, symbol: int, modifiers: int) -> None:
        self._set_key(symbol, False)

    def on_text(self, text: str) -> None:
        if text.isprintable():
            self._io.add_input_characters_utf8(text)
            self._press("Space" if text == " " else text.upper())

    def on_text_motion(self, motion: int) -> None:
        """Handles the arrows. Unlike a key press, this event repeats while one is held."""
        if motion in _ARROWS:
            self._press(_ARROWS[motion])

    def on_text_motion_select(self, motion: int) -> None:
        if motion in _ARROWS:
            self._press("Shift+" + _ARROWS[motion])

    def on_mouse_motion(self, x: float, y: float, *_: float) -> None:
        self._io.add_mouse_pos_event(x, self._window.get_size()[1] - y)

    on_mouse_drag = on_mouse_enter = on_mouse_motion

    def on_mouse_press(self, x: float, y: float, button: int, modifiers: int) -> None:
        self._set_button(x, y, button, True)

    def on_mouse_release(self, x: float, y: float, button: int, modifiers: int) -> None:
        self._set_button(x, y, button, False)

    def on_mouse_scroll(self, x: float, y: float, scroll_x: float, scroll_y: float) -> None:
        self._io.add_mouse_wheel_event(scroll_x, scroll_y)

    def on_deactivate(self) -> None:
        for symbol in list(self._held):  # their release will go to another window
            self._set_key(symbol, False)

    def on_file_drop(self, x: float, y: float, paths: list[str]) -> None:
        self._on_drop([Path(path) for path in paths])

    def _press(self, name: str) -> None:
        if self._pending_buttons or self._waiting:
            self._waiting.append(name)
        elif self._is_shortcut(name):
            self._pressed.append(name)

    def _is_shortcut(self, name: str) -> bool:
        return not self._io.want_text_input or name == "Esc"

    def _set_button(self, x: float, y: float, button: int, down: bool) -> None:
        if button in _BUTTONS:
            self.on_mouse_motion(x, y)
            self._io.add_mouse_button_event(_BUTTONS[button], down)
            self._pending_buttons += 1

    def _set_key(self, symbol: int, down: bool) -> None:
        self._held = self._held | {symbol} if down else self._held - {symbol}
        for modifier, symbols in _MODIFIERS.items():
            self._io.add_key_event(modifier, not self._held.isdisjoint(symbols))
        is_navigating = bool(self._io.config_flags & imgui.ConfigFlags_.nav_enable_keyboard)
        if symbol in _ARROW_KEYS:  # ImGui takes one press a frame, so unused ones would pile up and reach a dialog
            self._io.add_key_event(_ARROW_KEYS[symbol], down and (is_navigating or self._io.want_text_input))
        elif symbol in _EDITING_KEYS:
            self._io.add_key_event(_EDITING_KEYS[symbol], down)
        elif symbol in _NAVIGATION_KEYS:
            self._io.add_key_event(_NAVIGATION_KEYS[symbol], down and is_navigating)
