"""The widget that suits each type of setting: a number, a flag, words, a colour, a file, or a list of them."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from imgui_bundle import icons_fontawesome_6 as icons
from imgui_bundle import imgui

from viewer.app.host import SceneHost
from viewer.app.notices import errors_as_notices
from viewer.app.ui import widgets
from viewer.app.ui.file_actions import FileActions
from viewer.errors import UserError
from viewer.file_kinds import FOLDER
from viewer.performance.background import parse_colour
from viewer.scene.panel import Control
from viewer.scene.settings import Setting, Settings

MAX_SLIDER_STEPS = 1000  # a wider range gets a drag field instead
BESIDE_ICON = -32  # the width of a widget that leaves room for an icon button after it

Entries = list[tuple[str, Callable[[], object]]]  # of a menu: each one's label, and what it does


class ControlDrawer:
    """Draws a `Control`, and turns what the user does with it into an edit."""

    def __init__(self, host: SceneHost, files: FileActions) -> None:
        self._host, self._files = host, files
        self._deferred: dict[str, Any] = {}  # values that need a build, and so wait until their widget is released

    def draw(self, control: Control, settings: Settings) -> None:
        """Draws a labelled row, or a row for each item of a list."""
        setting = settings.describe()[control.name]
        hint = setting.option.help[:1].upper() + setting.option.help[1:]
        if _is_list(setting):
            self._draw_list(control, settings, hint)
        else:
            is_number = setting.kind in (int, float) and not control.menu
            widgets.row(control.label or setting.label, f"{hint}. Ctrl+click to type." if is_number else hint)
            self.draw_widget(control, settings)

    def draw_widget(self, control: Control, settings: Settings) -> None:
        """Draws one widget that fills the rest of the line. For a list it is a menu."""
        setting = settings.describe()[control.name]
        imgui.push_id(f"{control.name} {control.index}")
        if _is_list(setting):
            self._draw_list_menu(control, settings)
        elif setting.kind is Path:
            self._draw_file(control, settings)
        else:
            self._draw_value(control, settings)
        imgui.pop_id()

    def dialog_entries(self, setting: Setting, settings: Settings) -> Entries:
        """The entries of a menu that ask for files in place of the setting's own or, in a list, after them."""
        entries: Entries = [(_choose_label(setting), partial(self._files.choose_files, setting))]
        if setting.many and (count := len(getattr(settings, setting.name))):
            entries.append(("Add another...", partial(self._files.choose_files, setting, slice(count, None))))
        return entries

    def _draw_value(self, control: Control, settings: Settings) -> None:
        setting, key = settings.describe()[control.name], f"{control.name} {control.index}"
        value = settings.item(setting.name, control.index) if setting.many else getattr(settings, setting.name)
        changed, value = _value_widget(setting, control, self._deferred.get(key, value))
        if (setting.option.rebuilds or control.on_release) and setting.kind in (int, float):
            if changed:
                self._deferred[key] = value
            changed = key in self._deferred and not imgui.is_item_active()
            if changed:
                del self._deferred[key]
        if changed:
            with errors_as_notices():
                if setting.many:
                    self._host.edit(settings.with_item(setting.name, control.index, value), gesture=key)
                else:
                    self._host.edit(replace(settings, **{setting.name: value}), gesture=key)

    def _draw_file(self, control: Control, settings: Settings) -> None:
        """Draws a menu if files or built-in names are on offer, and otherwise a button that opens a dialog."""
        setting, file = settings.describe()[control.name], getattr(settings, control.name)
        other = setting.option.or_name_in
        if control.menu:
            shown = control.menu.get(file, file.name if file else "")
            entries: Entries = [
                (label, partial(self._files.set_files, setting, [offered] if offered else []))
                for offered, label in control.menu.items()
            ]
        elif other and (names := settings.describe()[other].choices):
            shown = file.name if file else getattr(settings, other)
            entries = [(name, partial(self._use_built_in, setting, name, settings)) for name in names]
        else:
            if widgets.field_button(file.name if file else _choose_label(setting), BESIDE_ICON if file else -1):
                self._files.choose_files(setting)
            widgets.tooltip(str(file or ""))
            if file and _remove_button():
                with errors_as_notices():
                    self._files.set_files(setting, [])
            return
        draw_menu(setting.name, shown, entries, self.dialog_entries(setting, settings))

    def _use_built_in(self, setting: Setting, name: str, settings: Settings) -> None:
        changes: dict[str, Any] = {setting.option.or_name_in: name}
        self._host.edit(replace(settings.with_file(setting.name, None), **changes))

    def _draw_list_menu(self, control: Control, settings: Settings) -> None:
        """Draws a list in one row, as its first item and a count of the others."""
        setting, values = settings.describe()[control.name], getattr(settings, control.name)
        if not values:
            self._draw_add_button(control, settings)
            return
        entries = self._replacements(control, settings, slice(None))
        actions = self.dialog_entries(setting, settings) if setting.kind is Path else []
        actions.append(("Remove all" if len(values) > 1 else "Remove", partial(self._set_list, setting, settings, ())))
        first = _item_label(control, values[0])
        draw_menu(setting.name, f"{first} +{len(values) - 1}" if len(values) > 1 else first, entries, actions)

    def _draw_list(self, control: Control, settings: Settings, hint: str) -> None:
        """Draws a numbered row for each item, whose menu replaces or moves it, and a last row that adds one."""
        setting, values = settings.describe()[control.name], getattr(settings, control.name)
        label, set_list = control.label or setting.label, partial(self._set_list, setting, settings)
        imgui.push_id(setting.name)
        for index, value in enumerate(values):
            imgui.push_id(index)
            widgets.row(f"{label} {index + 1}" if len(values) > 1 else label, hint)
            slot, others = slice(index, index + 1), [*values[:index], *values[index + 1 :]]
            actions: Entries = []
            if setting.kind is Path:
                actions.append((_choose_label(setting), partial(self._files.choose_files, setting, slot)))
            for move, place in (("Move up", index - 1), ("Move down", index + 1)):
                if 0 <= place < len(values):
                    actions.append((move, partial(set_list, [*others[:place], value, *others[place:]])))
            imgui.set_next_item_width(BESIDE_ICON)
            draw_menu("item", _item_label(control, value), self._replacements(control, settings, slot), actions)
            widgets.tooltip(str(value))
            if _remove_button():
                with errors_as_notices():
                    set_list(others)
            imgui.pop_id()
        widgets.row("" if values else label, hint)
        self._draw_add_button(control, settings)
        imgui.pop_id()

    def _draw_add_button(self, control: Control, settings: Settings) -> None:
        setting, count = settings.describe()[control.name], len(getattr(settings, control.name))
        label, end = "Add another..." if count else _choose_label(setting), slice(count, None)
        ask = partial(self._files.choose_files, setting, end)
        if entries := self._replacements(control, settings, end):
            draw_menu("add", label, entries, [(_choose_label(setting), ask)] if setting.kind is Path else [])
        elif setting.kind is Path and widgets.field_button(label):
            ask()

    def _replacements(self, control: Control, settings: Settings, slot: slice) -> Entries:
        """An entry for each value on offer, which puts it in place of a `slot` of the list."""
        setting = settings.describe()[control.name]

        def put(value: Any) -> None:
            values = list(getattr(settings, setting.name))
            values[slot] = [value]
            self._set_list(setting, settings, values)

        return [(label, partial(put, value)) for value, label in _offered_values(setting, control).items()]

    def _set_list(self, setting: Setting, settings: Settings, values: Sequence[Any]) -> None:
        self._host.edit(settings.with_files(setting.name, tuple(values)))


def draw_menu(name: str, shown: str, choices: Entries, actions: Entries) -> None:
    """Draws a drop-down menu of choices, of which `shown` is in force, and then of actions. Runs the chosen entry."""
    entries = [*choices, *actions]
    labels = {index: label for index, (label, _) in enumerate(entries)}
    current = next((index for index, (label, _) in enumerate(choices) if label == shown), None)
    chosen, index = widgets.combo(name, current, labels, shown or " ", divider=len(choices))
    if chosen:
        _, run = entries[index]
        with errors_as_notices():
            run()


def _is_list(setting: Setting) -> bool:
    """Whether the user decides how many values it has."""
    return setting.many and not (setting.option.per or setting.option.count)


def _offered_values(setting: Setting, control: Control) -> Mapping[Any, str]:
    return control.menu or {choice: choice for choice in setting.choices}


def _item_label(control: Control, value: Any) -> str:
    return (control.menu or {}).get(value) or (value.name if isinstance(value, Path) else str(value))


def _choose_label(setting: Setting) -> str:
    if setting.kind is not Path:
        return "Choose..."
    return "Choose a folder..." if setting.option.suffixes == (FOLDER,) else "Choose a file..."


def _remove_button() -> bool:
    imgui.same_line(0, 2)
    return widgets.icon_button(icons.ICON_FA_XMARK, "Remove")


def _value_widget(setting: Setting, control: Control, value: Any) -> tuple[bool, Any]:
    """Draws the widget for a choice, a flag, a text or a number. Returns whether it changed, and the value now."""
    label, step = f"##{setting.name}", setting.option.step
    if control.menu is not None or (setting.kind is str and setting.choices):
        return widgets.combo(setting.name, value, _offered_values(setting, control))
    if setting.kind is bool:
        return imgui.checkbox(label, value)
    if setting.kind is str:
        return _colour_widget(label, value) if setting.option.metavar == "COLOUR" else widgets.text_field(label, value)
    low, high = control.limits or setting.option.limits or (-1e9, 1e9)
    if setting.kind is int:
        return widgets.slider(label, int(value), int(low), int(high), "%d")
    decimals, unit = 3 if step < 0.01 else 2 if step < 1 else 0, setting.option.unit
    format = f"%.{decimals}f{unit}" if unit == "°" else f"%.{decimals}f {unit}"
    if setting.choices:  # a number or "auto"; a drag starts from the scene's automatic value
        value, format = (control.automatic, f"auto ({format})") if value == "auto" else (value, format)
        changed, value = imgui.drag_float(label, value, step, low, high, format)
    elif (high - low) / step <= MAX_SLIDER_STEPS and not control.limits:
        changed, value = widgets.slider(label, float(value), low, high, format)
    else:
        changed, value = imgui.drag_float(label, value, step, low, high, format, imgui.SliderFlags_.always_clamp)
    value = min(max(round(value, 3), low), high)  # ImGui's floats are single
    return changed, "auto" if setting.choices and abs(value - control.automatic) < step / 2 else value


def _colour_widget(label: str, words: str) -> tuple[bool, str]:
    """Draws a swatch that opens a picker, a field for the colour's name or its #rrggbb, and a button to remove it."""
    colour = None
    with suppress(UserError):  # a scene may spell its colours in another way
        colour = parse_colour(words)
    is_picked, picked = widgets.colour_picker(label, colour[:3] if colour else None)
    imgui.same_line(0, 4)
    imgui.set_next_item_width(BESIDE_ICON if words else -1)
    is_typed, typed = widgets.text_field(label, words, "none")
    if words and _remove_button():
        return True, ""
    if is_picked:
        return True, "#" + bytes(round(255 * level) for level in picked).hex()
    return is_typed, typed
