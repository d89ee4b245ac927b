"""Draws the items of a scene's panel, which it describes as data, and turns what the user does with them into edits."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from imgui_bundle import ImVec2, ImVec4, imgui, implot

from viewer.app.host import SceneHost
from viewer.app.live_mocap import LiveMocap
from viewer.app.notices import errors_as_notices
from viewer.app.preferences import OFFSET_RANGE
from viewer.app.session import Session
from viewer.app.ui import widgets
from viewer.app.ui.actions import Actions
from viewer.app.ui.browser import BrowserDrawer
from viewer.app.ui.controls import ControlDrawer, Entries, draw_menu
from viewer.app.ui.layout import ViewState
from viewer.app.ui.theme import ACCENT, COOL_ACCENT, TEXT, with_alpha
from viewer.render.canvas import Canvas, ensure_glyphs, font_named
from viewer.scene import panel
from viewer.scene.events import Selection
from viewer.scene.live import LiveSettings, Stream
from viewer.scene.settings import Settings

PLOT_SECONDS = 2.5  # either side of the playhead
_CURVE_COLOURS = (ACCENT, TEXT, COOL_ACCENT)
_SENDER_INSTRUCTIONS = {"vmc": "turn on VMC output to", "mocopi": "choose the format mocopi (UDP), and"}


class ItemDrawer:
    """Draws the widgets for each kind of `PanelItem`."""

    def __init__(self, session: Session, canvas: Canvas, view: ViewState, actions: Actions) -> None:
        self._session, self._host, self._view, self._actions = session, session.host, view, actions
        self._controls = ControlDrawer(session.host, actions.files)
        self._browser = BrowserDrawer(session.transport, canvas, view, actions.spans)
        self._selections: dict[str, tuple[str, ...]] = {}  # in an open `MultiSelect`, by the setting's name

    def close(self) -> None:
        self._browser.close()

    def draw_summary(self, summary: panel.Control | panel.Choice, settings: Settings) -> None:
        """Draws a section's main choice with no label, in the rest of the line."""
        if isinstance(summary, panel.Control):
            self._controls.draw_widget(summary, settings)
        else:
            self._draw_choice(summary, settings)

    def draw(self, item: panel.PanelItem, settings: Settings, time: float) -> None:
        """Draws an item of a panel that is about a song `time`."""
        match item:
            case panel.Control():
                self._controls.draw(item, settings)
            case panel.Slider():
                self._draw_slider(item)
            case panel.Button(label, result):
                if widgets.row_button(label):
                    self._host.edit(result)
            case panel.ActionButton(label, run):
                if widgets.row_button(label):
                    with errors_as_notices():
                        self._host.edit(run())
            case panel.ViewButton(label, result, help):
                if widgets.row_button(label, help):
                    with errors_as_notices():
                        self._host.keep_view(result, self._view.scene_camera)
            case panel.KeyButtons():
                self._draw_key_buttons(item)
            case panel.Choice(label):
                widgets.row(label)
                self._draw_choice(item, settings)
            case panel.PasteBox(name, label):
                if widgets.row_button(label):
                    self._view.dialog = PasteDialog(self._host, settings, name)
            case panel.FetchButton(label):
                if imgui.button(label, ImVec2(-1, 0)):
                    self._actions.offer_libraries()
            case panel.MultiSelect():
                self._draw_multi_select(item, settings)
            case panel.SaveAsButton(label):
                if widgets.row_button(label):
                    self._actions.files.save_scene_file(item)
            case panel.SaveMarkersButton(label):
                if widgets.row_button(label):
                    self._actions.files.save_markers()
            case panel.Note(words):
                widgets.note(words)
            case panel.LiveControls() if isinstance(settings, LiveSettings):
                self._draw_live_controls(settings)
            case panel.BeatControls():
                self._draw_beat_controls(settings)
            case panel.PictureOffset():
                self._draw_picture_offset()
            case panel.Plot():
                _draw_plot(item, self._session.transport.time)
            case panel.Browser():
                self._browser.draw(item)
            case panel.Inspector(lane, items):
                for each in items(self._host.selection or Selection(lane, time)):
                    self.draw(each, settings, time)

    def _draw_choice(self, choice: panel.Choice, settings: Settings) -> None:
        def choose(label: str) -> None:
            self._host.edit(panel.menu_result(choice.results, label))

        entries: Entries = [(label, partial(choose, label)) for label in choice.results]
        dialogs = self._controls.dialog_entries(settings.describe()[choice.file], settings) if choice.file else []
        imgui.begin_disabled(not (entries or dialogs))
        draw_menu(choice.label, choice.shown, entries, dialogs)
        imgui.end_disabled()

    def _draw_slider(self, slider: panel.Slider) -> None:
        widgets.row(slider.label, slider.help)
        changed, value = widgets.slider(f"##{slider.label}", float(slider.value), *slider.limits, "%.2f")
        if changed:
            with errors_as_notices():
                self._host.edit(slider.result(value), gesture=slider.label)

    def _draw_key_buttons(self, buttons: panel.KeyButtons) -> None:
        if buttons.label:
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
        selected = self._selections.get(name, item.selected)
        widgets.row(setting.label, setting.option.help.capitalize())
        if imgui.begin_combo(f"##{name}", f"{len(selected)} of {len(item.choices)}", imgui.ComboFlags_.height_large):
            for index, choice in enumerate(item.choices):
                changed, is_on = imgui.checkbox(f"{widgets.escape_label(choice)}##{index}", choice in selected)
                if changed:
                    others = tuple(other for other in selected if other != choice)
                    self._selections[name] = (*others, choice) if is_on else others
            imgui.end_combo()
        elif name in self._selections:
            with errors_as_notices():
                changes: dict[str, Any] = {name: self._selections.pop(name)}
                self._host.edit(replace(settings, **changes))

    def _draw_live_controls(self, settings: LiveSettings) -> None:
        live = self._session.live
        self._controls.draw(panel.Control("live"), settings)
        if (address := settings.listen_address()) is None:
            return
        _draw_live_status(live, settings)
        with errors_as_notices():
            hint = "Lets other devices send, as a phone must. Anyone on the network can then move the figure."
            widgets.row("Network", hint)
            changed, is_public = imgui.checkbox("##network", not address.host.is_loopback)
            if changed:
                self._host.edit(replace(settings, listen=("0.0.0.0" if is_public else "") + settings.listen_port()))
            self._controls.draw(panel.Control("listen"), settings)
            if is_public or settings.accept_from:
                self._controls.draw(panel.Control("accept_from"), settings)
            self._controls.draw(panel.Control("mirror"), settings)
            if widgets.row_button("Recentre (Z)"):
                live.recentre()
            self._controls.draw(panel.Control("count_in"), settings)
            self._controls.draw(panel.Control("latency"), settings)
            if widgets.row_button("Stop (Ctrl+R)" if live.recorder.is_recording else "Record (Ctrl+R)"):
                live.toggle_recording()
            if live.recorder.latest and widgets.row_button("Save the take as..."):
                self._actions.files.save_recording()

    def _draw_beat_controls(self, settings: Settings) -> None:
        self._controls.draw(panel.Control("beats"), settings)
        beats = self._host.beats
        widgets.row("Tempo")
        widgets.text(f"{60 / beats.period:.1f} bpm, {beats.per_bar} in a bar" if len(beats) > 1 else "No beats")
        if widgets.row_button(
            "Hide the beat tools" if self._view.show_beat_tools else "Correct the beats", "Or press E"
        ):
            self._actions.toggle_beat_tools()

    def _draw_picture_offset(self) -> None:
        widgets.row("Picture offset", "Holds the picture back for speakers that play late, such as Bluetooth ones")
        offset = self._session.preferences.picture_offset
        milliseconds, low, high = (round(1000 * seconds) for seconds in (offset, *OFFSET_RANGE))
        changed, milliseconds = widgets.slider("##picture offset", milliseconds, low, high, "%+d ms")
        if changed:
            self._session.set_preferences(picture_offset=milliseconds / 1000)


class PasteDialog:
    """A large box for a setting of several lines. It stays open until the scene accepts the text, for corrections."""

    def __init__(self, host: SceneHost, settings: Settings, name: str) -> None:
        self._host, self._setting = host, settings.describe()[name]
        self._typed: str = getattr(settings, name)
        self._submitted: str | None = None
        self._needs_focus = self.is_open = True

    def cancel(self) -> None:
        self.is_open = False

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
