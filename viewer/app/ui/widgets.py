"""The widgets that the panels share. As in ImGui, each function is named for what it draws."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from imgui_bundle import ImVec2, ImVec4, imgui

from viewer.app.ui.layout import Area
from viewer.app.ui.theme import ACCENT, CLEAR, FONT_SIZE, MUTED, PRESSED, RAISED, TEXT
from viewer.errors import one_line
from viewer.render.canvas import ensure_glyphs, font_named
from viewer.scene.frame import SRGBA

LABEL_WIDTH = 104

_Flags = imgui.WindowFlags_
_PLAIN_WINDOW = _Flags.no_title_bar | _Flags.no_resize | _Flags.no_move | _Flags.no_saved_settings
NO_SCROLLING = _Flags.no_scrollbar | _Flags.no_scroll_with_mouse


@contextmanager
def docked_panel(name: str, area: Area, flags: int = 0, padding: tuple[float, float] = (16, 14)) -> Iterator[None]:
    """A panel that fills `area`. It draws no background: the window is cleared to that colour, which is cheaper."""
    imgui.set_next_window_pos(ImVec2(area.x, area.y))
    imgui.set_next_window_size(ImVec2(area.width, area.height))
    imgui.push_style_var(imgui.StyleVar_.window_padding, ImVec2(*padding))
    imgui.begin(name, None, _PLAIN_WINDOW | _Flags.no_background | _Flags.no_bring_to_front_on_focus | flags)
    imgui.pop_style_var()
    try:
        yield
    finally:
        imgui.end()


@contextmanager
def card(name: str, position: tuple[float, float], size: tuple[float, float], pivot: float = 0.5) -> Iterator[None]:
    """A rounded window that floats over the others. A side of 0 fits the contents.

    `position` is that of its centre, or with a `pivot` of 0 or 1 its top left or bottom right corner. It takes the
    keyboard focus only if its name ends in "dialog".
    """
    imgui.set_next_window_pos(ImVec2(*position), 0, ImVec2(pivot, pivot))
    imgui.set_next_window_size_constraints(ImVec2(0, 0), imgui.get_io().display_size - ImVec2(16, 16))
    imgui.set_next_window_size(ImVec2(*size))
    imgui.push_style_var(imgui.StyleVar_.window_rounding, 9)
    imgui.push_style_var(imgui.StyleVar_.window_border_size, 1)
    imgui.begin(name, None, _PLAIN_WINDOW | _Flags.no_focus_on_appearing * (not name.endswith("dialog")))
    imgui.pop_style_var(2)
    try:
        yield
    finally:
        imgui.end()


@contextmanager
def dialog_card(name: str, title: str, size: tuple[float, float]) -> Iterator[None]:
    """A card with a title in the middle of the window, which takes the keyboard focus."""
    window = imgui.get_io().display_size
    with card(f"{name} dialog", (window.x / 2, window.y / 2), size):
        text(title, font="bold", size=19)
        yield


def text(words: str, colour: SRGBA = TEXT, font: str = "regular", size: float = FONT_SIZE, wrap: float = -1) -> None:
    """Any text, shown literally. `wrap` is the x to wrap at, 0 for the window's edge, or -1 for no wrapping."""
    imgui.push_font(font_named(font), size)
    imgui.push_style_color(imgui.Col_.text, ImVec4(*colour))
    imgui.push_text_wrap_pos(wrap)
    imgui.text_unformatted(ensure_glyphs(one_line(words)))
    imgui.pop_text_wrap_pos()
    imgui.pop_style_color()
    imgui.pop_font()


def note(words: str) -> None:
    text(words, MUTED, size=13.5, wrap=0)


def heading(title: str) -> None:
    if imgui.get_cursor_pos_y() > 30:
        imgui.dummy(ImVec2(0, 7))
    text(title.upper(), ACCENT, "bold", 12)


def tooltip(words: str) -> None:
    """A tooltip for the last widget, unless `words` is empty."""
    if words and imgui.is_item_hovered(imgui.HoveredFlags_.for_tooltip) and imgui.begin_tooltip():
        text(words, wrap=320)
        imgui.end_tooltip()


def row(label: str, hint: str = "") -> None:
    """A label for the next widget, which fills the rest of the line."""
    imgui.align_text_to_frame_padding()
    text(label, MUTED)
    tooltip(hint)
    imgui.same_line(16 + LABEL_WIDTH)
    imgui.set_next_item_width(-1)


def row_button(label: str) -> bool:
    """A button in line with the widgets of labelled rows."""
    row("")
    return imgui.button(label, ImVec2(-1, 0))


def icon_button(icon: str, hint: str, highlighted: bool = False, enabled: bool = True) -> bool:
    imgui.push_style_color(imgui.Col_.button, ImVec4(*CLEAR))
    imgui.push_style_color(imgui.Col_.text, ImVec4(*(ACCENT if highlighted else TEXT)))
    imgui.push_style_var(imgui.StyleVar_.frame_padding, ImVec2(0, 5))
    imgui.begin_disabled(not enabled)
    clicked = imgui.button(f"{icon}###{hint}", ImVec2(30, 0))
    imgui.end_disabled()
    imgui.pop_style_var()
    imgui.pop_style_color(2)
    tooltip(hint)
    return clicked


def thin_progress_bar(fraction: float, height: float = 5) -> None:
    """A bar as wide as its window. While `fraction` is 0 it sweeps, which a negative value asks of ImGui."""
    imgui.progress_bar(fraction or -imgui.get_time(), ImVec2(-1, height), "")


def combo(name: str, value: Any, labels: Mapping[Any, str], preview: str | None = None) -> tuple[bool, Any]:
    """A drop-down list of the values in `labels`. Returns whether one was chosen, and the value now."""
    chosen, preview = False, escape_label(preview or labels.get(value, str(value)))
    if imgui.begin_combo(f"##{name}", preview, imgui.ComboFlags_.height_large):
        for index, (choice, label) in enumerate(labels.items()):
            if imgui.selectable(f"{escape_label(label)}##{index}", choice == value)[0]:
                chosen, value = True, choice
        imgui.end_combo()
    return chosen, value


def segmented_buttons(value: Any, labels: Mapping[Any, str], disabled: Mapping[Any, str] = {}, columns: int = 0) -> Any:
    """A button for each value in `labels`; `disabled` says why some cannot be chosen. Returns the value now."""
    width, chosen = (imgui.get_content_region_avail().x + 4) / (columns or len(labels)) - 4, value
    for index, (choice, label) in enumerate(labels.items()):
        if index:
            imgui.same_line(0, 4)
        imgui.push_style_color(imgui.Col_.button, ImVec4(*(PRESSED if choice == value else RAISED)))
        imgui.push_style_color(imgui.Col_.text, ImVec4(*(ACCENT if choice == value else TEXT)))
        imgui.begin_disabled(choice in disabled)
        if imgui.button(label, ImVec2(width, 0)):
            chosen = choice
        imgui.end_disabled()
        imgui.pop_style_color(2)
        tooltip(disabled.get(choice, ""))
    return chosen


def escape_label(words: str) -> str:
    """A user's text, made safe as a widget's label. ImGui would hide all that follows "##"."""
    return ensure_glyphs(one_line(words)).replace("#", "#\u200b")


def elide_label(words: str, width: float) -> str:
    """An escaped label no wider than `width`. The middle is cut, since names often differ only at their ends."""
    half, label = len(words) // 2, escape_label(words)
    while half > 1 and imgui.calc_text_size(label).x > width:
        half = min(half - 1, int(width / 8))
        label = escape_label(f"{words[:half]}…{words[-half:]}")
    return label


def format_time(seconds: float, decimals: int = 2) -> str:
    """Minutes and seconds, such as "1:05.25"."""
    minutes, rest = divmod(round(seconds, decimals), 60)
    return f"{minutes:.0f}:{rest:0{decimals + 3 if decimals else 2}.{decimals}f}"
