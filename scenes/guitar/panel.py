"""The sections of the guitar's panel, and its lane on the timeline."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise, product
from typing import TYPE_CHECKING

import numpy as np

from scenes.guitar.neck import STRINGS
from scenes.guitar.piece import FINGER_NAMES, Chord, Piece
from scenes.guitar.pins import Pin, locate_note, set_pin
from scenes.guitar.settings import BUILT_IN_PIECES, GuitarSettings
from scenes.guitar.staff import RED
from viewer.scene import panel
from viewer.scene.frame import SRGBA
from viewer.scene.panel import Button, Choice, Control, KeyButtons, Lane, MultiSelect, Note, PasteBox, Section

if TYPE_CHECKING:
    from scenes.guitar.performance import Performance

BAR_COLOURS: tuple[SRGBA, ...] = ((0.2, 0.26, 0.36, 1), (0.14, 0.19, 0.27, 1))  # alternating
READ_AHEAD_MENU = {"auto": "the whole piece", 0: "none", 1: "1 note"} | {n: f"{n} notes" for n in (2, 4, 8, 16)}
MAX_LISTED_FLAWS = 6


def piece_section(settings: GuitarSettings, performance: "Performance") -> Section:
    """The choice of piece, track, tempo and key, and a list of what cannot be played."""
    piece = performance.piece
    cleared = replace(settings, tab=None, text="", track="auto", bpm="auto", transpose=0, pins=())
    pieces = {built_in.title: replace(cleared, piece=name) for name, built_in in BUILT_IN_PIECES.items()}
    items: list[panel.PanelItem] = [Choice("Piece", piece.title, pieces), Control("tab")]
    items.append(PasteBox("text", "Edit the pasted tab..." if settings.text else "Paste a tab..."))
    if len(piece.tracks) > 1:
        automatic = piece.track if settings.track == "auto" else None
        tracks = {"auto" if n == automatic else n: f"{n}  {name}" for n, name in enumerate(piece.tracks, 1)}
        items.append(Control("track", menu=tracks))
    if settings.music or settings.beats:
        items += [Control("start_bar", limits=(1, 64)), Note("If the hand runs at half or twice the speed, press E.")]
    else:
        items.append(Control("bpm", automatic=piece.tempo if settings.bpm == "auto" else 0))
    items.append(Control("transpose"))
    if piece.is_rhythm_guessed:
        items.append(Note("The rhythm is guessed from how the notes are spaced."))
    problems = list(dict.fromkeys(f"Bar {flaw.bar}: {flaw.problem}." for flaw in performance.flaws))
    items += map(Note, problems[:MAX_LISTED_FLAWS])
    if len(problems) > MAX_LISTED_FLAWS:
        items.append(Note(f"{len(problems) - MAX_LISTED_FLAWS} more are red on the timeline."))
    return Section("Guitar", items)


def practice_section() -> Section:
    """Loops, speed, clicks and the view."""
    loops = KeyButtons("Loop bars", {"This": "K", "From": "[", "To": "]"})
    speeds = KeyButtons("Speed", {"Slower": "<", "Faster": ">"})
    controls = map(Control, ("metronome", "count_in", "view", "show_tab", "chord_names"))
    return Section("Practice", [loops, speeds, *controls])


def fingers_section(settings: GuitarSettings, piece: Piece, chord: Chord, pins: Sequence[Pin]) -> Section:
    """Menus that pin the fingers of `chord`. Every string has one, so that the panel keeps its height during play."""
    names = ["best", *FINGER_NAMES]
    items: list[panel.PanelItem] = [Choice(f"String {string + 1}", "", {}) for string in range(STRINGS)]
    for note in (note for note in chord if note.finger):
        location = locate_note(piece, note)
        choices = {name: replace(settings, pins=set_pin(pins, location, finger)) for finger, name in enumerate(names)}
        current = names[note.finger] + (", pinned" if any(pin.location == location for pin in pins) else "")
        items[note.string - 1] = Choice(f"String {note.string}", current, choices)
    if pins:
        items.append(Button("Clear all pins", replace(settings, pins=())))
    return Section("Fingers here", items, tab="Fingers")


def hand_section(settings: GuitarSettings) -> Section:
    """The hand's size, side, usable fingers and postures."""
    disabled = MultiSelect("without", FINGER_NAMES, settings.without)
    postures = map(Control, ("sympathy", "postures", "posing"))
    return Section("Hand", [Control("hand_size"), Control("left_handed"), disabled, *postures], tab="Hand")


def costs_section() -> Section:
    """The read-ahead and the costs that steer the fingering."""
    read_ahead = Control("read_ahead", menu=READ_AHEAD_MENU)
    fingers = [Control("finger_costs", index, label=name.capitalize()) for index, name in enumerate(FINGER_NAMES)]
    return Section("Costs", [read_ahead, *fingers, Control("wrist_cost"), Control("stretch_cost")], tab="Fingers")


def posing_section() -> Section:
    """An angle and a weight for each of the twelve finger joints, while the user poses a hand."""
    advice = "The second hand keeps each angle as far as its weight says, and takes the rest from real postures."
    items: list[panel.PanelItem] = [Control("posing"), Control("postures"), Note(advice)]
    for index, (finger, joint) in enumerate(product(FINGER_NAMES, ("knuckle", "middle", "end"))):
        items.append(Control("pose", index, label=f"{finger.capitalize()} {joint}"))
        items.append(Control("pose_weights", index, label="   weight"))
    return Section("Posing", items)


def bars_lane(performance: "Performance") -> Lane:
    """The timeline's row of numbered bars, red where one has a flaw."""
    piece = performance.piece
    spans = np.array(list(pairwise([*piece.bar_times, max(piece.duration, piece.bar_times[-1])])))
    flawed = sorted({piece.bar_index(flaw.time) for flaw in performance.flaws})
    layers = [(spans[::2], BAR_COLOURS[0]), (spans[1::2], BAR_COLOURS[1]), (spans[flawed], (*RED[:3], 0.6))]
    captions = [(start, end, str(bar)) for (start, end), bar in zip(spans.tolist(), piece.bar_numbers, strict=True)]
    return Lane("Bars", layers, "As they are numbered in the tab. Red ones cannot be played as written.", captions)
