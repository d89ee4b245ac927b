"""The offer of the public motion libraries, with the size, look and terms of each."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from imgui_bundle import ImVec2, ImVec4, imgui
from imgui_bundle import icons_fontawesome_6 as icons

from viewer.app.library_queue import LibraryQueue
from viewer.app.session import Session
from viewer.app.thumbnails import read_picture
from viewer.app.ui.layout import JobProgress, ViewState
from viewer.app.ui.theme import ACCENT, COOL_ACCENT, MUTED, PANEL, TEXT, with_alpha
from viewer.app.ui.widgets import dialog_card, note, text, tooltip
from viewer.motion.catalogue import PublicLibrary, public_libraries
from viewer.render.canvas import Canvas, pack_colour
from viewer.storage.files import MEGABYTE
from viewer.storage.folders import ASSETS, user_folder

PICTURES = ASSETS / "libraries"  # NAME.jpg, from `python -m tools.make_library_pictures`
PICTURE_SIZE = (300, 112)  # points; the files have twice as many pixels each way
ILLUSTRATED = ("street",)  # whose pictures are posed from the built-in moves
WIDTH, MIN_TEXT_WIDTH = 760, 260
FETCH_BUTTON_WIDTH, BUTTON_HEIGHT = 130, 32


def offer_marker() -> Path:
    """An empty file, which is there once the user has been shown the offer."""
    return user_folder("state") / "libraries-offered"


class LibraryDialog:
    """Offers the libraries. It lasts as long as the window, so that their download goes on once it is closed."""

    def __init__(self, session: Session, canvas: Canvas, view: ViewState) -> None:
        self.is_open = False
        self._session, self._canvas, self._view = session, canvas, view
        self._pictures: dict[str, imgui.ImTextureRef] = {}
        self._queue = LibraryQueue(session)
        self._is_offer_due = view.show_panels and bool(self._queue.available()) and not offer_marker().exists()
        self._is_marker_due = False

    @property
    def progress(self) -> JobProgress | None:
        return JobProgress(job.step, job.fraction, self.stop) if (job := self._queue.job) else None

    def cancel(self) -> None:
        """Closes the dialog. Any download goes on."""
        self.is_open = False

    def stop(self) -> None:
        """Ends any download. The libraries that are complete stay."""
        self._queue.cancel()

    def update(self) -> None:
        """Call this once a frame. It raises the `UserError` that has stopped a download."""
        self._open_if_due()
        self._queue.update()

    def draw(self) -> None:
        _dim_window()
        with dialog_card("libraries", "Real motion capture", (WIDTH, 0)):
            note("Fetch a library, and new dances, crowds and walks use it. The built-in moves need no download.")
            for library in public_libraries().values():
                imgui.dummy(ImVec2(0, 4))
                self._draw_library(library)
            imgui.dummy(ImVec2(0, 6))
            self._draw_buttons()

    def _open_if_due(self) -> None:
        if (self._view.wants_libraries and not self._view.dialog) or (self._is_offer_due and self._suits_offer()):
            self._view.dialog, self.is_open, self._is_marker_due = self, True, True
            self._view.wants_libraries = self._is_offer_due = False
        if self._is_marker_due and not self._session.is_starting:  # a wrong flag may yet end this run
            self._is_marker_due = False
            with suppress(OSError):  # then it is offered again
                offer_marker().parent.mkdir(parents=True, exist_ok=True)
                offer_marker().touch()

    def _suits_offer(self) -> bool:
        """Whether the picker or a scene that takes a library is up or on its way, and nothing else needs attention."""
        session, view = self._session, self._view
        setup = session.host.pending[0] if session.host.pending else session.host.setup
        is_relevant = session.in_picker or bool(setup and view.show_panels and setup.settings.suitable_libraries())
        return is_relevant and not (view.dialog or session.notices.questions() or session.live.open_streams)

    def _draw_library(self, library: PublicLibrary) -> None:
        imgui.push_id(library.name)
        is_wide = imgui.get_content_region_avail().x >= PICTURE_SIZE[0] + MIN_TEXT_WIDTH
        self._draw_picture(library.name)
        if is_wide:
            imgui.same_line(0, 16)
        imgui.begin_group()
        imgui.align_text_to_frame_padding()
        text(library.title, font="bold", size=17)
        imgui.same_line(imgui.get_content_region_avail().x - FETCH_BUTTON_WIDTH)
        if library.is_fetched:
            imgui.text_colored(ImVec4(*COOL_ACCENT), f"{icons.ICON_FA_CHECK}  Fetched")
        elif library not in self._queue.available():
            text("Fetching...", MUTED)
        elif imgui.button(f"Fetch, {_megabytes([library])}", ImVec2(FETCH_BUTTON_WIDTH, 0)):
            self._queue.add([library])
        users = [scene.name for scene in self._queue.users_of(library)]
        text(f"{library.summary}. For the {' and the '.join(users)}.", size=14, wrap=0)
        note(library.terms)
        tooltip(library.credit)
        imgui.end_group()
        imgui.pop_id()

    def _draw_picture(self, name: str) -> None:
        start, size, draw_list = imgui.get_cursor_screen_pos(), ImVec2(*PICTURE_SIZE), imgui.get_window_draw_list()
        imgui.dummy(size)
        if name not in self._pictures:
            self._pictures[name] = self._canvas.add_image(read_picture(PICTURES / f"{name}.jpg"))
        draw_list.add_image_rounded(
            self._pictures[name], start, start + size, ImVec2(0, 0), ImVec2(1, 1), 0xFFFFFFFF, 7
        )
        if name in ILLUSTRATED:
            tooltip("These poses are from the built-in moves.")
            draw_list.add_text(
                imgui.get_font(), 12, start + ImVec2(8, 4), pack_colour(with_alpha(TEXT, 0.7)), "Illustration"
            )

    def _draw_buttons(self) -> None:
        available = self._queue.available()
        is_untouched = len(available) == len(public_libraries())
        if available:
            imgui.push_style_color(imgui.Col_.text, ImVec4(*PANEL))
            for slot in (imgui.Col_.button, imgui.Col_.button_hovered, imgui.Col_.button_active):
                imgui.push_style_color(slot, ImVec4(*with_alpha(ACCENT, 0.9 if slot == imgui.Col_.button else 1)))
            which = "all" if is_untouched else "the rest"
            if imgui.button(f"Fetch {which}, {_megabytes(available)}###Fetch all", ImVec2(180, BUTTON_HEIGHT)):
                self._queue.add(available)
                self.is_open = False
            imgui.pop_style_color(4)
            imgui.same_line()
        if imgui.button("Not now" if is_untouched else "Close", ImVec2(100, BUTTON_HEIGHT)):
            self.is_open = False
        imgui.set_item_default_focus()
        imgui.same_line(0, 16)
        imgui.set_cursor_pos_y(imgui.get_cursor_pos_y() + 2)
        note("All come from GitHub. Find this again under Libraries, in the picker.")


def _dim_window() -> None:
    """Darkens the panels, whose own pictures would compete with the dialog's."""
    imgui.set_next_window_pos(ImVec2(0, 0))
    imgui.set_next_window_size(imgui.get_io().display_size)
    imgui.push_style_color(imgui.Col_.window_bg, imgui.get_style_color_vec4(imgui.Col_.modal_window_dim_bg))
    flags = imgui.WindowFlags_
    imgui.begin("dimming", None, flags.no_decoration | flags.no_inputs | flags.no_focus_on_appearing)
    imgui.end()
    imgui.pop_style_color()


def _megabytes(libraries: Sequence[PublicLibrary]) -> str:
    return f"{sum(library.size for library in libraries) / MEGABYTE:.0f} MB"
