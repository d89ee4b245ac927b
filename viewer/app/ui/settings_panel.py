"""The settings panel: a scene's main choices, a strip of tabs, and the open tab's sections."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from imgui_bundle import ImVec2, imgui
from imgui_bundle import icons_fontawesome_6 as icons

from viewer.app.notices import errors_as_notices
from viewer.app.session import Session
from viewer.app.ui import widgets
from viewer.app.ui.actions import FRAME_LABELS, Actions
from viewer.app.ui.layout import Area, ViewState
from viewer.app.ui.panel_items import ItemDrawer
from viewer.render.canvas import Canvas
from viewer.render.quality import QUALITIES
from viewer.scene.events import Selection
from viewer.scene.panel import BeatControls, Choice, Control, Inspector, PictureOffset, Section
from viewer.scene.protocol import Scene

WIDTH = 320
MIN_ROOMY_HEIGHT = 520  # in which a section that `needs_room` has enough under the rows of summaries
PREFERENCES = "Preferences"  # the title of the window's own tab
CAMERA = "Camera"  # a scene's tab of this title takes the window's controls for the view
SONG_SECTION = Section("Song", [BeatControls()], summary=Control("music"))


@dataclass
class Tab:
    """A page of the panel. One with a `summary` has a row at the top, and the others share the strip."""

    title: str
    summary: Control | Choice | None = None
    sections: list[Section] = field(default_factory=list)

    @property
    def inspected_lanes(self) -> set[str]:
        return {item.lane for section in self.sections for item in section.items if isinstance(item, Inspector)}


def group_into_tabs(sections: Sequence[Section], default_title: str) -> dict[str, Tab]:
    """A scene's tabs by title, in the order of their first sections. The song has one even if the scene gives none."""
    if not any(section.summary == SONG_SECTION.summary for section in sections):
        sections = [*sections, SONG_SECTION]
    tabs: dict[str, Tab] = {}
    for section in sections:
        title = section.title if section.summary else section.tab or default_title
        tab = tabs.setdefault(title, Tab(title))
        tab.summary = tab.summary or section.summary
        tab.sections.append(section)
    return tabs


class SettingsPanel:
    """Draws the panel, and remembers which tab is open in each scene."""

    def __init__(self, session: Session, canvas: Canvas, view: ViewState, actions: Actions) -> None:
        self._session, self._view, self._actions = session, view, actions
        self._items = ItemDrawer(session, canvas, view, actions)
        self._open_tabs: dict[str, str] = {}  # titles, by the scene's name
        self._time = 0.0  # of the song, which the panel is about
        self._selection: Selection | None = None  # in the last frame

    def draw(self, area: Area, scene: Scene) -> None:
        transport = self._session.transport
        if not (transport.playing and widgets.has_menu()):  # a menu stays about the shot that it was opened on
            self._time = transport.time
        sections: list[Section] = []
        with errors_as_notices():
            sections = scene.panel(self._time)
        tabs = group_into_tabs(sections, scene.title) | {PREFERENCES: Tab(PREFERENCES)}
        open_tab = self._open_tab(tabs, scene)
        has_rows = area.height >= MIN_ROOMY_HEIGHT or not any(section.needs_room for section in open_tab.sections)
        with widgets.docked_panel("settings", area, padding=(16, 12)):
            for tab in tabs.values():
                if tab.summary and has_rows:
                    if widgets.row_tab(tab.title, tab is open_tab):
                        self._open_tabs[scene.name] = tab.title
                    self._items.draw_summary(tab.summary, scene.settings)
            titles = [tab.title for tab in tabs.values() if tab.summary and not has_rows]
            titles += [tab.title for tab in tabs.values() if not tab.summary]
            if chosen := widgets.tab_strip(titles, open_tab.title, icons.ICON_FA_GEAR):
                self._open_tabs[scene.name] = chosen
            with widgets.scrolling_page(f"{scene.name} {open_tab.title}"):
                self._draw_page(open_tab, scene, CAMERA if CAMERA in tabs else PREFERENCES)

    def close(self) -> None:
        self._items.close()

    def _open_tab(self, tabs: dict[str, Tab], scene: Scene) -> Tab:
        """The tab to show. A new selection opens one that edits it, and opening one that edits none ends it."""
        host = self._session.host
        open_tab = tabs.get(self._open_tabs.get(scene.name, "")) or next(iter(tabs.values()))
        editors = [tab for tab in tabs.values() if host.selection and host.selection.lane in tab.inspected_lanes]
        if editors and not open_tab.inspected_lanes:
            if host.selection is self._selection:
                host.selection = None
            else:
                open_tab, self._open_tabs[scene.name] = editors[0], editors[0].title
        self._selection = host.selection
        return open_tab

    def _draw_page(self, tab: Tab, scene: Scene, view_tab: str) -> None:
        for section in tab.sections:
            if section.items and (tab.summary or section.title != tab.title):
                widgets.heading(section.title)
            imgui.push_id(section.title)
            for item in section.items:
                self._items.draw(item, scene.settings, self._time)
            imgui.pop_id()
        if tab.title == view_tab:
            self._draw_view_section()
        if tab.title == PREFERENCES:
            self._draw_picture_section()
            self._draw_sound_section(scene)

    def _draw_view_section(self) -> None:
        actions = self._actions
        widgets.heading("View")
        widgets.row("Export's frame", "Shows the picture that a video will have, in the export's shape (Ctrl+F)")
        chosen, shape = widgets.combo("frame", actions.frame_shape, FRAME_LABELS)
        if chosen:
            actions.set_frame_shape(shape)
        widgets.row("Orbit", "Drag the picture to orbit, right-drag to pan, scroll to zoom")
        if imgui.checkbox("Follow", self._session.host.camera.parked is None)[0]:
            actions.toggle_follow()
        imgui.same_line()
        if imgui.button("Reset", ImVec2(-1, 0)):
            actions.reset_camera()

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
        hint = "Calms the lights that pulse with the beat. It holds in this window, and not in exports."
        widgets.row("Less flashing", hint)
        changed, is_reduced = imgui.checkbox("##less flashing", session.preferences.reduced_flashing)
        if changed:
            session.set_preferences(reduced_flashing=is_reduced)

    def _draw_sound_section(self, scene: Scene) -> None:
        session, status = self._session, self._session.audio.status
        widgets.heading("Sound")
        widgets.row("Device", "Choosing one also looks for new devices")
        devices = {"": "System default"} | {name: name for name in status.device_names}
        chosen, device = widgets.combo("device", session.preferences.device, devices)
        if chosen:
            session.set_preferences(device=device)
        self._items.draw(PictureOffset(), scene.settings, self._time)
        widgets.note(status.problem or f"Latency {1000 * status.latency:.0f} ms, allowed for.")
