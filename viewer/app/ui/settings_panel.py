"""The settings panel: the sections that a scene describes as data, then the song, the sound and the picture."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from imgui_bundle import ImVec2, ImVec4, imgui, implot
from imgui_bundle import icons_fontawesome_6 as icons

from viewer.app.host import SceneHost
from viewer.app.live_mocap import LiveMocap
from viewer.app.notices import errors_as_notices
from viewer.app.preferences import OFFSET_RANGE
from viewer.app.session import Session
from viewer.app.ui import widgets
from viewer.app.ui.actions import Actions
from viewer.app.ui.layout import Area, ViewState
from viewer.app.ui.theme import ACCENT, COOL_ACCENT, TEXT, with_alpha
from viewer.render.canvas import ensure_glyphs, font_named
from viewer.render.quality import QUALITIES
from viewer.scene import panel
from viewer.scene.live import LiveSettings, Stream
from viewer.scene.protocol import Scene
from viewer.scene.settings import Setting, Settings

WIDTH = 310
MAX_SLIDER_STEPS = 1000  # a wider range gets a drag field instead
PLOT_SECONDS = 2.5  # either side of the playhead
_CURVE_COLOURS = (ACCENT, TEXT, COOL_ACCENT)
_SONG_SECTION = panel.Section("Song", [panel.Control("music"), panel.Control("beats")])
_SENDER_INSTRUCTIONS = {"vmc": "turn on VMC output to", "mocopi": "choose the format mocopi (UDP), and"}
_CLAMP = imgui.SliderFlags_.always_clamp


class SettingsPanel:
    """Draws a widget for each `PanelItem`, and turns what the user does with it into an edit."""

    def __init__(self, session: Session, view: ViewState, actions: Actions) -> None:
        self._session, self._host, self._view, self._actions = session, session.host, view, actions
        self._deferred: dict[str, Any] = {}  # values that need a build, and so wait until their widget is released

    def draw(self, area: Area, scene: Scene) -> None:
        with widgets.docked_panel("settings", area):
            sections = scene.panel(self._session.transport.time)
            for section in [*sections[:1], _SONG_SECTION, *sections[1:]]:
                widgets.heading(section.title)
                imgui.push_id(section.title)
                for item in section.items:
                    self._draw_item(item, scene)
                imgui.pop_id()
            self._draw_sound_section()
            self._draw_picture_section()

    def _draw_item(self, item: panel.PanelItem, scene: Scene) -> None:
        match item:
            case panel.Control():
                self._draw_control(item, scene.settings)
            case panel.Slider():
                self._draw_slider(item)
            case panel.Button(label, result):
                if widgets.row_button(label):
                    self._host.edit(result)
            case panel.ActionButton(label, run):
                if widgets.row_button(label):
                    with errors_as_notices():
                        self._host.edit(run())
            case panel.KeyButtons():
                self._draw_key_buttons(item)
            case panel.Choice():
                self._draw_choice(item)
            case panel.PasteBox(name, label):
                if widgets.row_button(label):
                    self._view.dialog = PasteDialog(self._host, scene.settings, name)
            case panel.FetchButton(label):
                if imgui.button(label, ImVec2(-1, 0)):
                    self._actions.files.fetch(item)
            case panel.MultiSelect():
                self._draw_multi_select(item, scene.settings)
            case panel.SaveAsButton(label):
                if widgets.row_button(label):
                    self._actions.files.save_scene_file(item)
            case panel.SaveMarkersButton(label):
                if widgets.row_button(label):
                    self._actions.files.save_markers()
            case panel.Note(words):
                widgets.note(words)
            case panel.LiveControls():
                self._draw_live_controls(scene.settings)
            case panel.PictureOffset():
                self._draw_picture_offset()
            case panel.Plot():
                _draw_plot(item, self._session.transport.time)

    def _draw_control(self, control: panel.Control, settings: Settings) -> None:
        """Draws the row of one setting, with the widget that suits its type."""
        setting = settings.describe()[control.name]
        name, value, is_number = setting.name, getattr(settings, setting.name), setting.kind in (int, float)
        hint = setting.option.help[0].upper() + setting.option.help[1:]
        if setting.kind is Path and control.menu:
            self._draw_file_menu(setting, value, control.menu, hint)
            return
        if setting.kind is Path:
            self._draw_file_list(setting, list(value) if setting.many else [value] if value else [], hint)
            return
        hint += ". Ctrl+click to type." if is_number and not control.menu else ""
        widgets.row(control.label or setting.label, hint)
        value, key = settings.item(name, control.index) if setting.many else value, f"{name} {control.index}"
        imgui.push_id(key)
        changed, value = _value_widget(setting, control, self._deferred.get(key, value))
        imgui.pop_id()
        if setting.option.rebuilds and is_number:
            if changed:
                self._deferred[key] = value
            if changed := key in self._deferred and not imgui.is_item_active():
                del self._deferred[key]
        if changed:
            with errors_as_notices():
                if setting.many:
                    self._host.edit(settings.with_item(name, control.index, value), gesture=key)
                else:
                    self._host.edit(replace(settings, **{name: value}), gesture=name)

    def _draw_file_menu(self, setting: Setting, file: Path | None, offered: Mapping[Any, str], hint: str) -> None:
        """Draws a list of the files on offer and the one in use, whose last entry opens a dialog."""
        widgets.row(setting.label, hint)
        labels = {**offered, **({file: file.name} if file and file not in offered else {}), ...: "Choose another..."}
        chosen, choice = widgets.combo(setting.name, file, labels)
        if chosen and choice is ...:
            self._actions.files.choose_files(setting)
        elif chosen:
            self._actions.files.set_files(setting, [choice] if choice else [])

    def _draw_file_list(self, setting: Setting, files: list[Path], hint: str) -> None:
        """Draws a row for each file with a button that removes it, and a button that adds one."""
        imgui.push_id(setting.name)
        imgui.push_style_var(imgui.StyleVar_.button_text_align, ImVec2(0, 0.5))
        for index, file in enumerate(files):
            imgui.push_id(index)
            widgets.row("" if index else setting.label, hint)
            width = imgui.get_content_region_avail().x - 32 - 2 * imgui.get_style().frame_padding.x
            if imgui.button(widgets.elide_label(file.name, width), ImVec2(-32, 0)) and not setting.many:
                self._actions.files.choose_files(setting)
            widgets.tooltip(str(file))
            imgui.same_line(0, 2)
            if widgets.icon_button(icons.ICON_FA_XMARK, "Remove"):
                self._actions.files.set_files(setting, files[:index] + files[index + 1 :])
            imgui.pop_id()
        if setting.many or not files:
            widgets.row("" if files else setting.label, hint)
            if imgui.button("Add another..." if files else "Choose...", ImVec2(-1, 0)):
                self._actions.files.choose_files(setting)
        imgui.pop_style_var()
        imgui.pop_id()

    def _draw_choice(self, choice: panel.Choice) -> None:
        widgets.row(choice.label)
        imgui.begin_disabled(not choice.results)
        chosen, label = widgets.combo(choice.label, choice.shown, {label: label for label in choice.results})
        imgui.end_disabled()
        if chosen:
            with errors_as_notices():
                result = choice.results[label]
                self._host.edit(result() if callable(result) else result)

    def _draw_slider(self, slider: panel.Slider) -> None:
        widgets.row(slider.label, slider.help)
        changed, value = imgui.slider_float(f"##{slider.label}", slider.value, *slider.limits, "%.2f", _CLAMP)
        if changed:
            with errors_as_notices():
                self._host.edit(slider.result(value), gesture=slider.label)

    def _draw_key_buttons(self, buttons: panel.KeyButtons) -> None:
        widgets.row(buttons.label)
        width = (imgui.get_content_region_avail().x + 4) / len(buttons.keys) - 4
        for index, (label, key) in enumerate(buttons.keys.items()):
            if index:
                imgui.same_line(0, 4)
            if imgui.button(label, ImVec2(width, 0)):
                self._actions.press(key)
            widgets.tooltip(f"Or press {key}")

    def _draw_multi_select(self, item: panel.MultiSelect, settings: Settings) -> None:
        """Draws a drop-down list of check boxes. The selection is applied when the list closes."""
        name, setting = item.name, settings.describe()[item.name]
        selected = self._deferred.get(name, item.selected)
        widgets.row(setting.label, setting.option.help.capitalize())
        if imgui.begin_combo(f"##{name}", f"{len(selected)} of {len(item.choices)}", imgui.ComboFlags_.height_large):
            for index, choice in enumerate(item.choices):
                changed, is_on = imgui.checkbox(f"{widgets.escape_label(choice)}##{index}", choice in selected)
                if changed:
                    others = tuple(other for other in selected if other != choice)
                    self._deferred[name] = (*others, choice) if is_on else others
            imgui.end_combo()
        elif name in self._deferred:
            with errors_as_notices():
                self._host.edit(replace(settings, **{name: self._deferred.pop(name)}))

    def _draw_live_controls(self, settings: LiveSettings) -> None:
        live = self._session.live
        self._draw_control(panel.Control("live"), settings)
        if (address := settings.listen_address()) is None:
            return
        _draw_live_status(live, settings)
        with errors_as_notices():
            hint = "Lets other devices send, as a phone must. Anyone on the network can then move the figure."
            widgets.row("Network", hint)
            changed, is_public = imgui.checkbox("##network", not address.host.is_loopback)
            if changed:
                self._host.edit(replace(settings, listen=("0.0.0.0" if is_public else "") + settings.listen_port()))
            self._draw_control(panel.Control("listen"), settings)
            if is_public or settings.accept_from:
                self._draw_control(panel.Control("accept_from"), settings)
            self._draw_control(panel.Control("mirror"), settings)
            if widgets.row_button("Recentre (Z)"):
                live.recentre()
            self._draw_control(panel.Control("count_in"), settings)
            self._draw_control(panel.Control("latency"), settings)
            if widgets.row_button("Stop (Ctrl+R)" if live.recorder.is_recording else "Record (Ctrl+R)"):
                live.toggle_recording()
            if live.recorder.latest and widgets.row_button("Save the take as..."):
                self._actions.files.save_recording()

    def _draw_sound_section(self) -> None:
        session, status = self._session, self._session.audio.status
        widgets.heading("Sound")
        widgets.row("Device", "Choosing one also looks for new devices")
        devices = {"": "System default"} | {name: name for name in status.device_names}
        chosen, device = widgets.combo("device", session.preferences.device, devices)
        if chosen:
            session.set_preferences(device=device)
        self._draw_picture_offset()
        widgets.note(status.problem or f"Latency {1000 * status.latency:.0f} ms, allowed for.")

    def _draw_picture_offset(self) -> None:
        widgets.row("Picture offset", "Holds the picture back for speakers that play late, such as Bluetooth ones")
        offset = self._session.preferences.picture_offset
        milliseconds, low, high = (round(1000 * seconds) for seconds in (offset, *OFFSET_RANGE))
        changed, milliseconds = imgui.slider_int("##picture offset", milliseconds, low, high, "%+d ms", _CLAMP)
        if changed:
            self._session.set_preferences(picture_offset=milliseconds / 1000)

    def _draw_picture_section(self) -> None:
        session, view = self._session, self._view
        widgets.heading("Picture")
        widgets.row("Quality", "Auto picks the best that holds the frame rate")
        quality = view.forced_quality or session.preferences.quality
        preview = f"auto ({view.quality})" if quality == "auto" else quality
        chosen, quality = widgets.combo("quality", quality, {name: name for name in ("auto", *QUALITIES)}, preview)
        if chosen:
            view.forced_quality = None
            session.set_preferences(quality=quality)
        widgets.row("Camera", "Drag the picture to orbit, right-drag to pan, scroll to zoom")
        if imgui.checkbox("Follow", self._host.camera.parked is None)[0]:
            self._actions.toggle_follow()
        imgui.same_line()
        if imgui.button("Reset", ImVec2(-1, 0)):
            self._actions.reset_camera()
        hint = "Calms the lights that pulse with the beat. It holds in this window, and not in exports."
        widgets.row("Less flashing", hint)
        changed, is_reduced = imgui.checkbox("##less flashing", session.preferences.reduced_flashing)
        if changed:
            session.set_preferences(reduced_flashing=is_reduced)


class PasteDialog:
    """A large box for a setting of several lines. It stays open until the scene accepts the text, for corrections."""

    def __init__(self, host: SceneHost, settings: Settings, name: str) -> None:
        self._host, self._setting = host, settings.describe()[name]
        self._typed: str = getattr(settings, name)
        self._submitted: str | None = None
        self._needs_focus = self.is_open = True

    def draw(self) -> None:
        with widgets.dialog_card("paste", self._setting.label, (820, 440)):
            widgets.note(f"Ctrl+V pastes {self._setting.option.help}.")
            if self._needs_focus:
                imgui.set_keyboard_focus_here()
                self._needs_focus = False
            imgui.push_font(font_named("mono"), 15)
            self._typed = imgui.input_text_multiline("##text", ensure_glyphs(self._typed), ImVec2(-1, -36))[1]
            imgui.pop_font()
            is_accepted = imgui.button("Use it", ImVec2(80, 0))
            imgui.same_line()
            self.is_open = not imgui.button("Cancel", ImVec2(80, 0))
        if scene := self._host.scene:
            if is_accepted:
                self._submitted = self._typed
                self._host.edit(replace(scene.settings, **{self._setting.name: self._typed}))
            elif getattr(scene.settings, self._setting.name) == self._submitted:
                self.is_open = False
                self._host.transport.seek(0)


def _value_widget(setting: Setting, control: panel.Control, value: Any) -> tuple[bool, Any]:
    """Draws the widget for a choice, a flag, a text or a number. Returns whether it changed, and the value now."""
    label, step = f"##{setting.name}", setting.option.step
    if control.menu is not None or (setting.kind is str and setting.choices):
        return widgets.combo(setting.name, value, control.menu or {choice: choice for choice in setting.choices})
    if setting.kind is bool:
        return imgui.checkbox(label, value)
    if setting.kind is str:
        return imgui.input_text(label, value, imgui.InputTextFlags_.enter_returns_true)
    low, high = control.limits or setting.option.limits or (-1e9, 1e9)
    if setting.kind is int:
        return imgui.slider_int(label, value, int(low), int(high), flags=_CLAMP)
    format = f"%.{3 if step < 0.01 else 2}f {setting.option.unit}"
    if setting.choices:  # a number or "auto"; a drag starts from the scene's automatic value
        value, format = (control.automatic, f"auto ({format})") if value == "auto" else (value, format)
        changed, value = imgui.drag_float(label, value, step, low, high, format)
    elif (high - low) / step <= MAX_SLIDER_STEPS and not control.limits:
        changed, value = imgui.slider_float(label, value, low, high, format, _CLAMP)
    else:
        changed, value = imgui.drag_float(label, value, step, low, high, format, _CLAMP)
    value = min(max(round(value, 3), low), high)  # ImGui's floats are single
    return changed, "auto" if setting.choices and abs(value - control.automatic) < step / 2 else value


def _draw_live_status(live: LiveMocap, settings: LiveSettings) -> None:
    """Draws each stream's health, any problem, and what to type into the sender."""
    address, healths = settings.listen_address(), live.stream_healths()
    assert address is not None
    if live.problem or Stream("listening", address) not in live.open_streams:
        widgets.text(live.problem or "Not listening until you allow it.", ACCENT, size=13.5, wrap=0)
    for number, health in enumerate(healths, 1):
        prefix = f"{number}: " if len(healths) > 1 else ""
        figures = f"{health.rate:.0f} fps, {health.loss:.0%} lost, {1000 * health.delay:.0f} ms delay"
        status, colour = ("The stream is lost", ACCENT) if health.is_lost else (figures, COOL_ACCENT)
        widgets.text(prefix + status, colour, size=14)
    if live.listener and (dropped := live.listener.dropped):
        widgets.note("Dropped: " + ", ".join(f"{count:,} {cause}" for cause, count in dropped.items()) + ".")
    hosts = live.own_addresses if address.host.is_unspecified and live.own_addresses else (address.host,)
    instruction = _SENDER_INSTRUCTIONS[settings.live]
    widgets.note(f"In the sender, {instruction} address {' or '.join(map(str, hosts))}, port {address.port}.")
    if settings.live == "mocopi" and address.host.is_loopback:
        widgets.note("A phone cannot reach that address. Tick Network.")


def _draw_plot(plot: panel.Plot, time: float) -> None:
    """Draws up to three curves around the playhead, with their values there in the legend."""
    if not implot.begin_plot("##plot", ImVec2(-1, 150), implot.Flags_.no_menus | implot.Flags_.no_inputs):
        return
    implot.setup_axes("", plot.unit)
    implot.setup_legend(implot.Location_.north, implot.LegendFlags_.horizontal | implot.LegendFlags_.outside)
    low, high = (extreme([extreme(curve) for curve in plot.curves.values()]) for extreme in (np.min, np.max))
    margin = 0.08 * (high - low) + 1e-3
    implot.setup_axes_limits(time - PLOT_SECONDS, time + PLOT_SECONDS, low - margin, high + margin, implot.Cond_.always)
    for (name, curve), colour in zip(plot.curves.items(), _CURVE_COLOURS, strict=False):
        label = f"{name} {np.interp(time, plot.times, curve):+.2f}###{name}"
        style = implot.Spec(line_color=ImVec4(*colour), line_weight=1.5)
        implot.plot_line(label, plot.times, curve.astype(float), style)
    implot.plot_inf_lines("##playhead", np.array([time]), implot.Spec(line_color=ImVec4(*with_alpha(TEXT, 0.4))))
    implot.end_plot()
