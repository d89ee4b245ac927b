"""What lies on and round the picture: help, progress, the export's frame, notices, questions and statuses."""

from collections.abc import Sequence
from textwrap import dedent

from imgui_bundle import ImVec2, imgui
from imgui_bundle import icons_fontawesome_6 as icons

from viewer.app.notices import Notices, errors_as_notices
from viewer.app.scripting.reloading import Reloader, ScriptMistake
from viewer.app.session import Session
from viewer.app.ui.actions import Actions
from viewer.app.ui.layout import Area, JobProgress
from viewer.app.ui.theme import ACCENT, COOL_ACCENT, MUTED, RAISED, TEXT
from viewer.app.ui.widgets import (
    NO_SCROLLING,
    card,
    docked_panel,
    elide_label,
    heading,
    icon_button,
    note,
    text,
    thin_progress_bar,
    tooltip,
)
from viewer.render.canvas import pack_colour
from viewer.scene.live import Stream
from viewer.scene.protocol import Scene

MARGIN = 14  # from the picture's edge
MAX_QUESTION_WIDTH, MAX_SCRIPT_CARD_WIDTH = 460, 760
PROGRESS_CARD_WIDTH, PROGRESS_HEIGHT = 250, 46  # the height is that of each docked job
MAX_PROBLEM_LENGTH = 600  # characters of a script's mistake; the terminal has the rest
RECORDING_RED = (1, 0.35, 0.3, 1)
_POINTER_HELP = {
    "Drag": "Orbit, or scrub the timeline",
    "Right-drag": "Pan, or mark a loop",
    "Scroll": "Zoom either",
    "Shift+scroll": "Move along the timeline",
    "Click": "Pick, or edit a lane",
}


def draw_help(area: Area, actions: Actions, scene: Scene | None) -> None:
    """Draws the app's shortcuts and the scene's keys, in two columns."""
    groups = {title: {entry.keys: entry.help for entry in group} for title, group in actions.shortcuts.items()}
    left = {"Playback": groups["Playback"], "Files": groups["Files"], "Live": groups["Live"], "Pointer": _POINTER_HELP}
    right = {"Window": groups["Window"] | {"F6": "Work the panels and the pointer by keys"}, "Beats": groups["Beats"]}
    if scene and scene.keys:
        right[scene.title] = {keys: help for keys, help in scene.keys.items() if help}
    if "Timeline" in groups:
        right["Timeline"] = groups["Timeline"]
    with card("help", (area.x + area.width / 2, area.y + area.height / 2), (760, 0)):
        text("Keys", font="bold", size=21)
        imgui.push_style_var_y(imgui.StyleVar_.item_spacing, 6 if area.height > 720 else 3)
        for column in (left, right):
            if column is right:
                imgui.same_line(410)
            imgui.begin_group()
            for title, entries in column.items():
                heading(title)
                for keys, help in entries.items():
                    text(keys.replace(" Shift+", " ").replace(" ", "  "), TEXT, "mono", 14)
                    imgui.same_line(92 if column is right else 160)
                    text(help, MUTED, size=14)
            imgui.end_group()
        imgui.pop_style_var()


def draw_progress(area: Area, jobs: Sequence[JobProgress], is_docked: bool) -> None:
    """Draws each job's step, bar and cancel button: docked in `area`, or on a card in its top right corner."""
    width = min(PROGRESS_CARD_WIDTH, area.width - 2 * MARGIN)
    corner = (area.right - MARGIN - width, area.y + MARGIN)
    with docked_panel("progress", area, NO_SCROLLING, (16, 4)) if is_docked else card("jobs", corner, (width, 0), 0):
        for index, job in enumerate(jobs):
            imgui.push_id(index)
            imgui.push_font(None, 13.5)
            imgui.align_text_to_frame_padding()
            room = imgui.get_content_region_avail().x - 30
            imgui.text_unformatted(elide_label(job.step, room))
            imgui.pop_font()
            tooltip(job.step)
            imgui.same_line(16 + room + 6)
            if icon_button(icons.ICON_FA_XMARK, "Cancel"):
                job.cancel()
            thin_progress_bar(job.fraction, 4)
            imgui.pop_id()


def draw_export_frame(area: Area, size: tuple[int, int], is_labelled: bool) -> Area:
    """Returns the rectangle in `area` for an export of `size` pixels. It may be outlined, with its size beside it."""
    if not is_labelled:
        return area.fit(*size)
    frame = Area(area.x + 4, area.y + 4, max(area.width - 8, 1), max(area.height - 6, 1)).fit(*size)
    draw_list, label = imgui.get_background_draw_list(), "{} x {}".format(*size)
    draw_list.add_rect(ImVec2(frame.x - 1, frame.y - 1), ImVec2(frame.right + 1, frame.bottom + 1), pack_colour(ACCENT))
    if frame.right + imgui.calc_text_size(label).x + 16 < area.right:
        draw_list.add_text(ImVec2(frame.right + 8, frame.bottom - 16), pack_colour(MUTED), label)
    return frame


def draw_notices(area: Area, notices: Notices) -> None:
    """Stacks the notices at the top left. A click dismisses one."""
    top = area.y + MARGIN
    for index, notice in enumerate(notices.current()):
        with card(f"notice {index}", (area.x + MARGIN, top), (0, 0), pivot=0):
            text(notice.text, ACCENT if notice.is_problem else TEXT, wrap=min(620, area.width - 48))
            top += imgui.get_window_height() + 6
            if imgui.is_window_hovered() and imgui.is_mouse_clicked(0):
                notices.dismiss(notice.text)


def draw_question(area: Area, notices: Notices) -> None:
    """Draws the newest open question at the foot of the picture. Playback goes on behind it."""
    if not (questions := notices.questions()):
        return
    (topic, question), width = next(iter(questions.items())), min(MAX_QUESTION_WIDTH, area.width - 2 * MARGIN)
    with card("question", (area.x + (area.width + width) / 2, area.bottom - 18), (width, 0), pivot=1):
        text(question.text, wrap=0)
        imgui.dummy(ImVec2(0, 2))
        for label in question.answers:
            if imgui.button(label):
                with errors_as_notices():
                    notices.answer(topic, label)
            imgui.same_line()


def draw_streams(area: Area, streams: Sequence[Stream]) -> None:
    """Lists the live streams in the picture's corner, for as long as anything is listened to or sent."""
    if streams:
        with card("streams", (area.right - MARGIN, area.bottom - MARGIN), (0, 0), pivot=1):
            for stream in streams:
                text(str(stream).capitalize(), COOL_ACCENT, size=13.5)


def draw_recording_status(area: Area, session: Session) -> None:
    """Draws the beats left in any count-in, and otherwise a mark while live mocap is recorded."""
    if beats := session.live.recorder.beats_to_go or session.count_in.beats_to_go:
        with card("count-in", (area.right - 130, area.y + 90), (0, 0)):
            text(f" {beats} ", ACCENT, "mono", 110)
    elif session.live.recorder.is_recording:
        with card("recording", (area.right - 80, area.y + 40), (0, 0)):
            text("Recording", RECORDING_RED, "bold", 18)


def draw_script_status(area: Area, reloader: Reloader) -> None:
    """Draws the progress of a user's script that is being built again, or else its mistake."""
    width, bottom = min(MAX_SCRIPT_CARD_WIDTH, area.width - 2 * MARGIN), area.bottom - MARGIN
    if job := reloader.job:
        with card("script job", (area.right - MARGIN, bottom), (min(240, width), 0), pivot=1):
            note(job.step)
            thin_progress_bar(job.fraction, 4)
    elif mistake := reloader.mistake:
        with card("script fault", (area.x + (area.width + width) / 2, bottom), (width, 0), pivot=1):
            text(mistake.file.name + (f", line {mistake.line}" if mistake.line else ""), ACCENT, "bold", 17)
            text(mistake.problem[:MAX_PROBLEM_LENGTH], wrap=0)
            _draw_excerpt(mistake)
            note("Correct it and save. Until then, the last good version stays.")


def _draw_excerpt(mistake: ScriptMistake) -> None:
    """Draws the source lines around a mistake, with its own line highlighted."""
    lines = dedent("\n".join(mistake.excerpt.values()).expandtabs(4)).split("\n")
    draw_list, padding = imgui.get_window_draw_list(), ImVec2(6, 3)
    imgui.spacing()
    for number, line in zip(mistake.excerpt, lines, strict=False):
        if number == mistake.line:
            corner, size = imgui.get_cursor_screen_pos(), ImVec2(imgui.get_content_region_avail().x, 15)
            draw_list.add_rect_filled(corner - padding, corner + size + padding, pack_colour(RAISED), 4)
        text(f"{number:3}  {line}", TEXT if number == mistake.line else MUTED, "mono", 15)
    imgui.spacing()
