"""The widget for each kind of setting."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from imgui_bundle import ImVec2, imgui
from imgui_bundle import icons_fontawesome_6 as icons

from viewer.app.faults import shown_as_notice
from viewer.app.stage import Stage
from viewer.app.ui.actions import Actions
from viewer.app.ui.widgets import elided, icon_button, literal, menu, row, tooltip
from viewer.scene.panel import Choice, Control, KeyButtons, Slider, Ticks
from viewer.scene.settings import Setting, Settings

WIDEST_SLIDER = 1000  # steps; a wider range is dragged instead


class Controls:
    def __init__(self, stage: Stage, actions: Actions) -> None:
        self._stage, self._actions = stage, actions
        self._held: dict[str, Any] = {}  # a value that is too slow to apply until the drag ends

    def draw(self, control: Control, settings: Settings) -> None:
        setting = settings.describe()[control.name]
        name, option = setting.name, setting.option
        hint = option.help[0].upper() + option.help[1:]
        if setting.kind is Path and control.menu:
            self._file_menu(setting, getattr(settings, name), control.menu, hint)
            return
        if setting.kind is Path:
            value = getattr(settings, name)
            self._files(setting, list(value) if setting.many else [value] if value else [], hint)
            return
        is_typed = setting.kind in (int, float) and not control.menu
        row(control.label or setting.label, hint + (". Ctrl+click to type." if is_typed else ""))
        value = settings.item(name, control.index) if setting.many else getattr(settings, name)
        key = f"{name} {control.index}"
        imgui.push_id(key)
        changed, value = _widget(setting, control, self._held.get(key, value))
        imgui.pop_id()
        if option.rebuilds and setting.kind in (int, float):
            if changed:
                self._held[key] = value
            changed = key in self._held and not imgui.is_item_active()
            if changed:
                del self._held[key]
        if changed:
            with shown_as_notice():
                if setting.many:
                    self._stage.edit(settings.with_item(name, control.index, value), gesture=key)
                else:
                    self._stage.edit(replace(settings, **{name: value}), gesture=name)

    def draw_choice(self, choice: Choice) -> None:
        row(choice.label)
        imgui.begin_disabled(not choice.results)
        chosen, label = menu(choice.label, choice.shown, {label: label for label in choice.results})
        imgui.end_disabled()
        if chosen:
            with shown_as_notice():
                result = choice.results[label]
                self._stage.edit(result() if callable(result) else result)

    def draw_slider(self, slider: Slider) -> None:
        row(slider.label, slider.help)
        changed, value = imgui.slider_float(
            f"##{slider.label}", slider.value, *slider.limits, "%.2f", imgui.SliderFlags_.always_clamp
        )
        if changed:
            with shown_as_notice():
                self._stage.edit(slider.result(value), gesture=slider.label)

    def draw_key_buttons(self, buttons: KeyButtons) -> None:
        row(buttons.label)
        width = (imgui.get_content_region_avail().x + 4) / len(buttons.keys) - 4
        for index, (label, key) in enumerate(buttons.keys.items()):
            if index:
                imgui.same_line(0, 4)
            if imgui.button(label, ImVec2(width, 0)):
                self._actions.press(key)
            tooltip(f"Or press {key}")

    def draw_ticks(self, ticks: Ticks, settings: Settings) -> None:
        """The choice is applied when its menu closes."""
        setting = settings.describe()[ticks.name]
        ticked = self._held.get(ticks.name, ticks.ticked)
        row(setting.label, setting.option.help.capitalize())
        if imgui.begin_combo(
            f"##{ticks.name}", f"{len(ticked)} of {len(ticks.offered)}", imgui.ComboFlags_.height_large
        ):
            for index, name in enumerate(ticks.offered):
                changed, is_on = imgui.checkbox(f"{literal(name)}##{index}", name in ticked)
                if changed:
                    self._held[ticks.name] = (*ticked, name) if is_on else tuple(it for it in ticked if it != name)
            imgui.end_combo()
        elif ticks.name in self._held:
            with shown_as_notice():
                self._stage.edit(replace(settings, **{ticks.name: self._held.pop(ticks.name)}))

    def _file_menu(self, setting: Setting, file: Path | None, offered: Mapping[Any, str], hint: str) -> None:
        """The files on offer, the one in use, and a way to any other."""
        row(setting.label, hint)
        labels = {**offered, **({file: file.name} if file and file not in offered else {}), ...: "Choose another..."}
        chosen, choice = menu(setting.name, file, labels)
        if chosen and choice is ...:
            self._actions.files.choose_files(setting)
        elif chosen:
            self._actions.files.set_files(setting, [choice] if choice else [])

    def _files(self, setting: Setting, files: list[Path], hint: str) -> None:
        imgui.push_id(setting.name)
        imgui.push_style_var(imgui.StyleVar_.button_text_align, ImVec2(0, 0.5))
        for index, file in enumerate(files):
            imgui.push_id(index)
            row("" if index else setting.label, hint)
            room = imgui.get_content_region_avail().x - 32 - 2 * imgui.get_style().frame_padding.x
            if imgui.button(elided(file.name, room), ImVec2(-32, 0)) and not setting.many:
                self._actions.files.choose_files(setting)
            tooltip(str(file))
            imgui.same_line(0, 2)
            if icon_button(icons.ICON_FA_XMARK, "Remove"):
                self._actions.files.set_files(setting, files[:index] + files[index + 1 :])
            imgui.pop_id()
        if setting.many or not files:
            row("" if files else setting.label, hint)
            if imgui.button("Add another..." if files else "Choose...", ImVec2(-1, 0)):
                self._actions.files.choose_files(setting)
        imgui.pop_style_var()
        imgui.pop_id()


def _widget(setting: Setting, control: Control, value: Any) -> tuple[bool, Any]:
    identity = f"##{setting.name}"
    if control.menu is not None or (setting.kind is str and setting.choices):
        return menu(setting.name, value, control.menu or {choice: choice for choice in setting.choices})
    if setting.kind is bool:
        return imgui.checkbox(identity, value)
    if setting.kind is str:
        return imgui.input_text(identity, value, imgui.InputTextFlags_.enter_returns_true)
    low, high = control.limits or setting.option.limits or (-1e9, 1e9)
    clamped = imgui.SliderFlags_.always_clamp
    if setting.kind is int:
        return imgui.slider_int(identity, value, int(low), int(high), flags=clamped)
    step = setting.option.step
    shown = f"%.{3 if step < 0.01 else 2}f {setting.option.unit}"
    if setting.choices:
        return _number_or_auto(setting, control, value, shown)
    if (high - low) / step <= WIDEST_SLIDER and not control.limits:
        changed, value = imgui.slider_float(identity, value, low, high, shown, clamped)
    else:
        changed, value = imgui.drag_float(identity, value, step, low, high, shown, clamped)
    return changed, min(max(round(value, 3), low), high)  # ImGui's floats are single


def _number_or_auto(setting: Setting, control: Control, value: Any, shown: str) -> tuple[bool, Any]:
    """A drag starts from what the scene has worked out, and coming back to that is "auto" again."""
    low, high = control.limits or setting.option.limits or (-1e9, 1e9)
    number, shown = (control.automatic, f"auto ({shown})") if value == "auto" else (value, shown)
    changed, number = imgui.drag_float(f"##{setting.name}", number, setting.option.step, low, high, shown)
    number = min(max(round(number, 3), low), high)
    return changed, "auto" if abs(number - control.automatic) < setting.option.step / 2 else number
