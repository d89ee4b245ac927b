"""The panel at the right: the scene's own sections, then the song, the sound and the picture."""

import numpy as np
from imgui_bundle import ImVec2, ImVec4, imgui, implot

from viewer.app.faults import shown_as_notice
from viewer.app.preferences import OFFSET_RANGE
from viewer.app.session import Session
from viewer.app.ui.actions import Actions
from viewer.app.ui.controls import Controls
from viewer.app.ui.layout import Area
from viewer.app.ui.live_panel import draw_live
from viewer.app.ui.paste_dialog import PasteDialog
from viewer.app.ui.theme import ACCENT, COOL, TEXT, faded
from viewer.app.ui.view import View
from viewer.app.ui.widgets import docked, heading, menu, note, row, row_button
from viewer.render.quality import QUALITIES
from viewer.scene.panel import (
    Button,
    Choice,
    Control,
    Deed,
    Fetch,
    KeyButtons,
    LiveControls,
    Note,
    PanelItem,
    PasteBox,
    PictureOffset,
    Plot,
    SaveAs,
    SaveMarkers,
    Section,
    Slider,
    Ticks,
)
from viewer.scene.protocol import Scene

WIDTH = 310
PLOT_SECONDS = 2.5  # either side of the playhead
_CURVE_INKS = (ACCENT, TEXT, COOL)
_SONG = Section("Song", [Control("music"), Control("beats")])


class SettingsPanel:
    def __init__(self, session: Session, view: View, actions: Actions) -> None:
        self._session, self._view, self._actions = session, view, actions
        self._controls = Controls(session.stage, actions)

    def draw(self, area: Area, scene: Scene) -> None:
        with docked("settings", area):
            sections = scene.panel(self._session.transport.time)
            for section in [*sections[:1], _SONG, *sections[1:]]:
                heading(section.title)
                imgui.push_id(section.title)
                for item in section.items:
                    self._draw_item(item, scene)
                imgui.pop_id()
            self._draw_sound()
            self._draw_picture()

    def _draw_item(self, item: PanelItem, scene: Scene) -> None:
        match item:
            case Control():
                self._controls.draw(item, scene.settings)
            case Slider():
                self._controls.draw_slider(item)
            case Button(label, result):
                if row_button(label):
                    self._session.stage.edit(result)
            case Deed(label, run):
                if row_button(label):
                    with shown_as_notice():
                        self._session.stage.edit(run())
            case KeyButtons():
                self._controls.draw_key_buttons(item)
            case Choice():
                self._controls.draw_choice(item)
            case PasteBox(name, label):
                if row_button(label):
                    self._view.dialog = PasteDialog(self._session.stage, scene.settings, name)
            case Fetch(label):
                if imgui.button(label, ImVec2(-1, 0)):
                    self._actions.files.fetch(item)
            case Ticks():
                self._controls.draw_ticks(item, scene.settings)
            case SaveAs(label):
                if row_button(label):
                    self._actions.files.save_scene_file(item)
            case SaveMarkers(label):
                if row_button(label):
                    self._actions.files.save_markers()
            case Note(words):
                note(words)
            case LiveControls():
                draw_live(self._session, self._controls, self._actions, scene.settings)
            case PictureOffset():
                self._draw_offset()
            case Plot():
                _draw_plot(item, self._session.transport.time)

    def _draw_sound(self) -> None:
        session, status = self._session, self._session.audio.status
        heading("Sound")
        row("Device", "Choosing one also looks for new devices")
        devices = {"": "System default"} | {name: name for name in status.choices}
        chosen, device = menu("device", session.preferences.device, devices)
        if chosen:
            session.prefer(device=device)
        self._draw_offset()
        note(status.problem or f"Latency {1000 * status.latency:.0f} ms, allowed for.")

    def _draw_offset(self) -> None:
        row("Picture offset", "Holds the picture back for speakers that play late, such as Bluetooth ones")
        now, low, high = (
            round(1000 * seconds) for seconds in (self._session.preferences.picture_offset, *OFFSET_RANGE)
        )
        changed, milliseconds = imgui.slider_int(
            "##picture offset", now, low, high, "%+d ms", imgui.SliderFlags_.always_clamp
        )
        if changed:
            self._session.prefer(picture_offset=milliseconds / 1000)

    def _draw_picture(self) -> None:
        session, view = self._session, self._view
        heading("Picture")
        row("Quality", "Auto picks the best that holds the frame rate")
        wanted = view.forced_quality or session.preferences.quality
        shown = f"auto ({view.quality})" if wanted == "auto" else wanted
        chosen, quality = menu("quality", wanted, {name: name for name in ("auto", *QUALITIES)}, shown)
        if chosen:
            view.forced_quality = None
            session.prefer(quality=quality)
        row("Camera", "Drag the picture to orbit, right-drag to pan, scroll to zoom")
        if imgui.checkbox("Follow", session.stage.camera.parked is None)[0]:
            self._actions.toggle_follow()
        imgui.same_line()
        if imgui.button("Reset", ImVec2(-1, 0)):
            self._actions.reset_camera()
        row("Less flashing", "Calms the lights that pulse with the beat. It holds in this window, and not in exports.")
        changed, is_reduced = imgui.checkbox("##less flashing", session.preferences.reduced_flashing)
        if changed:
            session.prefer(reduced_flashing=is_reduced)


def _draw_plot(plot: Plot, time: float) -> None:
    if not implot.begin_plot("##plot", ImVec2(-1, 150), implot.Flags_.no_menus | implot.Flags_.no_inputs):
        return
    implot.setup_axes("", plot.unit)
    implot.setup_legend(implot.Location_.north, implot.LegendFlags_.horizontal | implot.LegendFlags_.outside)
    low, high = (extreme([extreme(curve) for curve in plot.curves.values()]) for extreme in (np.min, np.max))
    margin = 0.08 * (high - low) + 1e-3
    implot.setup_axes_limits(time - PLOT_SECONDS, time + PLOT_SECONDS, low - margin, high + margin, implot.Cond_.always)
    for (name, curve), ink in zip(plot.curves.items(), _CURVE_INKS, strict=False):
        label = f"{name} {np.interp(time, plot.times, curve):+.2f}###{name}"
        implot.plot_line(label, plot.times, curve.astype(float), implot.Spec(line_color=ImVec4(*ink), line_weight=1.5))
    implot.plot_inf_lines("##playhead", np.array([time]), implot.Spec(line_color=ImVec4(*faded(TEXT, 0.4))))
    implot.end_plot()
