"""The cards that float over the picture: help, progress, notices, questions, live status and a script's mistakes."""

from collections.abc import Sequence
from textwrap import dedent

from imgui_bundle import ImVec2, imgui

from viewer.app.host import SceneHost
from viewer.app.notices import Notices, errors_as_notices
from viewer.app.scripting.reloading import Reloader, ScriptMistake
from viewer.app.session import Session
from viewer.app.ui.actions import Actions
from viewer.app.ui.layout import Area
from viewer.app.ui.theme import ACCENT, COOL_ACCENT, MUTED, RAISED, TEXT
from viewer.app.ui.widgets import card, heading, note, text, thin_progress_bar
from viewer.render.canvas import pack_colour
from viewer.scene.live import Stream
from viewer.scene.protocol import Scene

MARGIN = 14  # from the picture's edge
MAX_QUESTION_WIDTH, MAX_SCRIPT_CARD_WIDTH = 460, 760
MAX_PROBLEM_LENGTH = 600  # characters of a script's mistake; the terminal has the rest
RECORDING_RED = (1, 0.35, 0.3, 1)
_POINTER_HELP = {
    "Drag": "Orbit, or scrub the timeline",
    "Right-drag": "Pan, or mark a loop",
    "Scroll": "Zoom either",
    "Click": "Pick",
}


def draw_help(area: Area, actions: Actions, scene: Scene | None) -> None:
    """Draws the app's shortcuts and the scene's keys, in two columns."""
    groups = {title: {entry.keys: entry.help for entry in group} for title, group in actions.shortcuts.items()}
    left = {"Playback": groups["Playback"], "Files": groups["Files"], "Live": groups["Live"], "Pointer": _POINTER_HELP}
    right = {"Window": groups["Window"] | {"F6": "Work the panels and the pointer by keys"}, "Beats": groups["Beats"]}
    if scene and scene.keys:
        right[scene.title] = {keys: help for keys, help in scene.keys.items() if help}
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
                    imgui.same_line(84 if column is right else 160)
                    text(help, MUTED, size=14)
            imgui.end_group()
        imgui.pop_style_var()


def draw_job_progress(area: Area, host: SceneHost) -> None:
    """Draws the progress of the host's job in the middle of the picture, or at its foot if there is a preview."""
    if job := host.job:
        y = max(area.height - 70, 0) if job.preview else area.height / 2
        with card("loading", (area.x + area.width / 2, area.y + y), (min(380, area.width - 16), 0)):
            text(job.step, wrap=0)
            thin_progress_bar(job.fraction)
            if imgui.button("Cancel"):
                host.cancel()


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
