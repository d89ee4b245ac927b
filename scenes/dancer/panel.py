"""The dancer's part of the panel."""

from dataclasses import replace
from functools import partial
from textwrap import shorten

import numpy as np

from scenes.dancer import menus
from scenes.dancer.browser import move_browser
from scenes.dancer.dance import Dance, EditableDance
from scenes.dancer.lanes import PLOT_RATE, phrase_marks, playback_speeds, segment_caption
from scenes.dancer.phrases import phrase_at
from scenes.dancer.settings import DancerSettings
from viewer.kit.mocap import fetch_button, library_menu
from viewer.motion.catalogue import libraries_at
from viewer.scene.events import Selection
from viewer.scene.panel import Button, Control, Inspector, KeyButtons, Note, PanelItem, Plot, Section

MAX_LINE_LENGTH = 46  # letters of a note that fit on one line, so that what is under it stays still


def dance_sections(settings: DancerSettings, dance: EditableDance, phrase: int) -> list[Section]:
    """The panel while the phrase with this index plays."""
    summary, *credits = library_menu(settings)
    assert isinstance(summary, Control)
    return [
        Section("Motion", _motion_items(settings, dance), summary=summary),
        Section("Section", [Inspector(menus.PHRASES, partial(_section_items, settings, dance))], tab="Motion"),
        Section("Phrase", [Inspector(menus.PHRASES, partial(_phrase_items, dance))], tab="Motion"),
        Section("Library", [*fetch_button(settings), *credits], tab="Motion"),
        Section("Moves", [Inspector(menus.SEGMENTS, partial(_moves_items, dance))], tab="Moves", needs_room=True),
        _guide_section(settings, dance, phrase),
        _timing_section(settings, dance, phrase),
        Section("Streaming", [Control("send")], tab="Live"),
    ]


def _motion_items(settings: DancerSettings, dance: Dance) -> list[PanelItem]:
    items: list[PanelItem] = []
    if settings.library and not libraries_at(settings.library):
        items.append(Control("motion_fps", automatic=120))
    if dance.styles:
        menu = {settings.style if style == dance.style else style: style for style in dance.styles}
        items.append(Control("style", menu={"": menus.AUTOMATIC} | menu))
    replans = not settings.split or settings.performer_count() > 1  # the film or the staging, which is slow
    items += [Control("accent", on_release=replans), Button("Another dance", settings.with_another_dance())]
    if settings != settings.without_edits():
        items.append(Button("Clear all edits", settings.without_edits()))
    return items


def _section_items(settings: DancerSettings, dance: EditableDance, selection: Selection) -> list[PanelItem]:
    return [*menus.section_choices(dance, settings, selection.time)]


def _phrase_items(dance: EditableDance, selection: Selection) -> list[PanelItem]:
    """Buttons for the phrase, and its segments in words."""
    phrase = phrase_at(dance.phrases, selection.time)
    buttons = _key_buttons("Re-roll", "Unpin" if phrase in dance.pinned_phrases else "Pin", "Revert")
    return [buttons, Note(f"{_phrase_name(dance, phrase)}: {', '.join(step.title for step in dance.steps[phrase])}")]


def _moves_items(dance: EditableDance, selection: Selection) -> list[PanelItem]:
    """What a click on a move would replace, buttons to edit that, and the browser."""
    browser = move_browser(dance.editor, tuple(dance.styles))
    if selection.lane == menus.PHRASES:
        name = _phrase_name(dance, phrase_at(dance.phrases, selection.time))
        return [Note(name), _key_buttons("Mirror", "Repeat", "Re-roll", "Revert"), browser]
    segment = dance.segment_at(selection.time)
    words = f"{segment.counts} count{'s' * (segment.counts != 1)}: {segment_caption(segment)}"
    note = Note(shorten(words, MAX_LINE_LENGTH, placeholder="…"))
    return [note, _key_buttons("Mirror", "Repeat", "Remove"), replace(browser, current=segment.title)]


def _phrase_name(dance: EditableDance, phrase: int) -> str:
    words = [f"Phrase {phrase + 1} of {len(dance.phrases)}", dance.phrases[phrase].section.label]
    return ", ".join([*words, *phrase_marks(dance, phrase)])


def _key_buttons(*labels: str) -> KeyButtons:
    return KeyButtons("", {label: menus.KEYS[label] for label in labels})


def _guide_section(settings: DancerSettings, dance: Dance, phrase: int) -> Section:
    """The controls for a learned model or a video, with plots of how closely the dance follows it."""
    items: list[PanelItem] = [Control("interpreter"), Control("follow")]
    if settings.follow or settings.pose_model:
        items.append(Control("pose_model"))
    if comparison := dance.comparison:
        items.append(Note(comparison.notes[phrase]))
        for name, (asked, delivered) in comparison.curves.items():
            items.append(Plot(name, comparison.times, {"asked": asked, "delivered": delivered}))
    return Section("Teaching", items, tab="Teach")


def _timing_section(settings: DancerSettings, dance: Dance, phrase: int) -> Section:
    """The switch for the split view, which adds a plot of the phrase's speed."""
    items: list[PanelItem] = [Control("split")]
    if settings.split:
        start, end = dance.phrases[phrase].times[[0, -1]]
        times = np.arange(start - 3, end + 3, 1 / PLOT_RATE)
        accented, aligned = (playback_speeds(dance, times, accent) for accent in (settings.accent, 0))
        items.append(Plot("speed", times, {"accented": accented, "aligned": aligned}))
    return Section("Timing", items, tab="Teach")
