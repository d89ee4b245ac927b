"""What floats over the picture: help, loading, messages and questions."""

from imgui_bundle import ImVec2, imgui

from viewer.app.faults import shown_as_notice
from viewer.app.notices import Notices
from viewer.app.stage import Stage
from viewer.app.ui.actions import Actions
from viewer.app.ui.layout import Area
from viewer.app.ui.theme import ACCENT, MUTED, TEXT
from viewer.app.ui.widgets import card, heading, text
from viewer.scene.protocol import Scene

QUESTION_WIDTH = 460  # points
_POINTER = {
    "Drag": "Orbit, or scrub the timeline",
    "Right-drag": "Pan, or mark a loop",
    "Scroll": "Zoom either",
    "Click": "Pick",
}


def draw_help(area: Area, actions: Actions, scene: Scene | None) -> None:
    groups = {title: {each.keys: each.help for each in group} for title, group in actions.shortcuts.items()}
    own = {scene.title: {keys: help for keys, help in scene.keys.items() if help}} if scene and scene.keys else {}
    columns = [
        {"Playback": groups["Playback"], "Files": groups["Files"], "Live": groups["Live"], "Pointer": _POINTER},
        {
            "Window": groups["Window"] | {"F6": "Work the panels and the pointer by keys"},
            "Beats": groups["Beats"],
            **own,
        },
    ]
    with card("help", (area.x + area.width / 2, area.y + area.height / 2), (760, 0)):
        text("Keys", font="bold", size=21)
        imgui.push_style_var_y(imgui.StyleVar_.item_spacing, 6 if area.height > 720 else 3)
        for index, column in enumerate(columns):
            if index:
                imgui.same_line(410)
            imgui.begin_group()
            for title, entries in column.items():
                heading(title)
                for keys, meaning in entries.items():
                    text(keys.replace(" Shift+", " ").replace(" ", "  "), TEXT, "mono", 14)
                    imgui.same_line(84 if index else 160)
                    text(meaning, MUTED, size=14)
            imgui.end_group()
        imgui.pop_style_var()


def draw_loading(area: Area, stage: Stage) -> None:
    if job := stage.job:
        down = max(area.height - 70, 0) if job.preview else area.height / 2
        with card("loading", (area.x + area.width / 2, area.y + down), (min(380, area.width - 16), 0)):
            text(job.step, wrap=0)
            imgui.progress_bar(job.done or -imgui.get_time(), ImVec2(-1, 5), "")  # a negative part sweeps
            if imgui.button("Cancel"):
                stage.cancel()


def draw_notices(area: Area, notices: Notices) -> None:
    """A click dismisses one."""
    top = area.y + 14
    for index, notice in enumerate(notices.current()):
        with card(f"notice {index}", (area.x + 14, top), (0, 0), pivot=0):
            text(notice.text, ACCENT if notice.is_problem else TEXT, wrap=min(620, area.width - 48))
            top += imgui.get_window_height() + 6
            if imgui.is_window_hovered() and imgui.is_mouse_clicked(0):
                notices.dismiss(notice.text)


def draw_question(area: Area, notices: Notices) -> None:
    """The newest that is open, at the foot of the picture. The show goes on behind it."""
    if not (questions := notices.questions()):
        return
    (topic, question), width = next(iter(questions.items())), min(QUESTION_WIDTH, area.width - 28)
    with card("question", (area.x + (area.width + width) / 2, area.bottom - 18), (width, 0), pivot=1):
        text(question.text, wrap=0)
        imgui.dummy(ImVec2(0, 2))
        for label in question.answers:
            if imgui.button(label):
                with shown_as_notice():
                    notices.answer(topic, label)
            imgui.same_line()
