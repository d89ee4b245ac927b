"""The edits that the keys, the panel and the timeline's menus offer for a segment, a phrase or a section.

An edit may have to match moves, so each is made only when it is chosen.
"""

from collections.abc import Callable
from functools import partial

from scenes.dancer import editing
from scenes.dancer.dance import EditableDance
from scenes.dancer.phrases import phrase_at
from scenes.dancer.settings import DancerSettings
from viewer.scene.events import Selection
from viewer.scene.panel import Choice

SECTIONS, PHRASES, SEGMENTS = "Sections", "Phrases", "Segments"  # the labels of the timeline's lanes
AUTOMATIC = "automatic"
ENERGIES = {"calm": 0.1, "low": 0.3, "medium": 0.5, "high": 0.7, "full": 0.9}
KEYS = {
    "Mirror": "Ctrl+M",
    "Repeat": "Ctrl+D",
    "Remove": "Del",
    "Re-roll": "X",
    "Pin": "P",
    "Unpin": "P",
    "Revert": "J",
}

EditMenu = dict[str, Callable[[], DancerSettings]]


def segment_menu(dance: EditableDance, settings: DancerSettings, time: float) -> EditMenu:
    edits = {"Mirror": editing.mirror_segment, "Repeat": editing.repeat_segment, "Remove": editing.remove_segment}
    edits["Another move"] = editing.reroll_segment
    return {label: partial(edit, dance, settings, dance.segment_at(time)) for label, edit in edits.items()}


def phrase_menu(dance: EditableDance, settings: DancerSettings, time: float) -> EditMenu:
    phrase = phrase_at(dance.phrases, time)
    edits = {"Mirror": editing.mirror_phrase, "Repeat": editing.repeat_phrase, "Re-roll": editing.reroll_phrase}
    edits["Unpin" if phrase in dance.pinned_phrases else "Pin"] = editing.toggle_pin
    edits["Revert"] = editing.revert_phrase
    return {label: partial(edit, dance, settings, phrase) for label, edit in edits.items()}


def section_choices(dance: EditableDance, settings: DancerSettings, time: float) -> list[Choice]:
    """The style, if the library has any, and the energy of the section at a song time."""
    phrase = phrase_at(dance.phrases, time)
    now, set_section = editing.section_edit(dance, phrase), partial(editing.set_section, dance, settings, phrase)
    styles = {AUTOMATIC: ""} | {style: style for style in dance.section_styles}
    style_results = {label: partial(set_section, style, now.energy) for label, style in styles.items()}
    energies = {AUTOMATIC: None} | ENERGIES
    energy_results = {label: partial(set_section, now.style, energy) for label, energy in energies.items()}
    energy = Choice("Energy", AUTOMATIC if now.energy is None else energy_name(now.energy), energy_results)
    return [Choice("Style", now.style or AUTOMATIC, style_results), energy] if len(styles) > 1 else [energy]


def edit_for_key(dance: EditableDance, settings: DancerSettings, key: str, selection: Selection) -> DancerSettings:
    """The settings after one of `KEYS`. It edits a selected segment if it can, and otherwise the phrase."""
    menu = phrase_menu(dance, settings, selection.time)
    if selection.lane == SEGMENTS:
        menu |= segment_menu(dance, settings, selection.time)
    else:
        menu["Remove"] = menu["Revert"]
    return next((edit() for label, edit in menu.items() if KEYS.get(label) == key), settings)


def energy_name(energy: float) -> str:
    return min(ENERGIES, key=lambda name: abs(ENERGIES[name] - energy))
