"""The guitar's panel and its timeline lanes."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise, product
from typing import TYPE_CHECKING

import numpy as np

from scenes.guitar import piece as music
from scenes.guitar.neck import STRINGS
from scenes.guitar.pins import on_notes, repinned, spot_of
from scenes.guitar.repertoire import BUILT_IN
from scenes.guitar.settings import FINGER_NAMES, GuitarSettings
from scenes.guitar.staff import RED
from viewer.scene.frame import Ink
from viewer.scene.panel import Button, Choice, Control, KeyButtons, Lane, Note, PanelItem, PasteBox, Section, Ticks

if TYPE_CHECKING:
    from scenes.guitar.performance import Performance

BAR_INKS: tuple[Ink, ...] = ((0.2, 0.26, 0.36, 1), (0.14, 0.19, 0.27, 1))
READ_AHEAD = {"auto": "the whole piece", 0: "none", 1: "1 note"} | {depth: f"{depth} notes" for depth in (2, 4, 8, 16)}
LISTED_FLAWS = 6


def piece_section(settings: GuitarSettings, performance: "Performance") -> Section:
    piece = performance.piece
    afresh = replace(settings, tab=None, text="", track="auto", bpm="auto", transpose=0, pins=())
    built_in = {it.title: replace(afresh, piece=name) for name, it in BUILT_IN.items()}
    items: list[PanelItem] = [Choice("Piece", piece.title, built_in), Control("tab")]
    items.append(PasteBox("text", "Edit the pasted tab..." if settings.text else "Paste a tab..."))
    if len(piece.tracks) > 1:
        tracks = {number: f"{number}  {name}" for number, name in enumerate(piece.tracks, 1)}
        items.append(
            Control(
                "track",
                menu={
                    "auto" if it == piece.track and settings.track == "auto" else it: name
                    for it, name in tracks.items()
                },
            )
        )
    if settings.music or settings.beats:
        items += [Control("start_bar", limits=(1, 64)), Note("If the hand runs at half or twice the speed, press E.")]
    else:
        items.append(Control("bpm", automatic=piece.tempo if settings.bpm == "auto" else 0))
    items.append(Control("transpose"))
    if piece.is_rhythm_guessed:
        items.append(Note("The rhythm is guessed from how the notes are spaced."))
    problems = list(dict.fromkeys(f"Bar {flaw.bar}: {flaw.problem}." for flaw in performance.flaws))
    items += map(Note, problems[:LISTED_FLAWS])
    if len(problems) > LISTED_FLAWS:
        items.append(Note(f"{len(problems) - LISTED_FLAWS} more are red on the timeline."))
    return Section("Guitar", items)


def practice_section() -> Section:
    loops = KeyButtons("Loop bars", {"This": "K", "From": "[", "To": "]"})
    speeds = KeyButtons("Speed", {"Slower": "<", "Faster": ">"})
    return Section(
        "Practice", [loops, speeds, *map(Control, ("metronome", "count_in", "view", "show_tab", "chord_names"))]
    )


def notes_section(settings: GuitarSettings, piece: music.Piece, chord: Sequence[music.Note]) -> Section:
    """A menu for each string at the playhead, to pin its finger. All six are there, so that the panel keeps still."""
    pins, names = on_notes(tuple(settings.pinned()), piece), ["best", *FINGER_NAMES]
    items: list[PanelItem] = [Choice(f"String {string + 1}", "", {}) for string in range(STRINGS)]
    for note in (note for note in chord if note.finger):
        spot = spot_of(piece, note)
        results = {name: replace(settings, pins=repinned(pins, spot, finger)) for finger, name in enumerate(names)}
        shown = names[note.finger] + (", pinned" if any(pin.spot == spot for pin in pins) else "")
        items[note.string - 1] = Choice(f"String {note.string}", shown, results)
    if pins:
        items.append(Button("Clear all pins", replace(settings, pins=())))
    return Section("Fingers here", items)


def hand_sections(settings: GuitarSettings) -> list[Section]:
    hand: list[PanelItem] = [
        Control("hand_size"),
        Control("left_handed"),
        Ticks("without", FINGER_NAMES, settings.without),
    ]
    costs = [Control("finger_costs", index, label=name.capitalize()) for index, name in enumerate(FINGER_NAMES)]
    return [
        Section("Hand", [*hand, *map(Control, ("sympathy", "postures", "posing"))]),
        Section(
            "Costs", [Control("read_ahead", menu=READ_AHEAD), *costs, Control("wrist_cost"), Control("stretch_cost")]
        ),
    ]


def posing_section() -> Section:
    advice = "The second hand keeps each angle as far as its weight says, and takes the rest from real postures."
    items: list[PanelItem] = [Control("posing"), Control("postures"), Note(advice)]
    for index, (finger, joint) in enumerate(product(FINGER_NAMES, ("knuckle", "middle", "end"))):
        items += [
            Control("pose", index, label=f"{finger.capitalize()} {joint}"),
            Control("pose_weights", index, label="   weight"),
        ]
    return Section("Posing", items)


def lanes(performance: "Performance") -> list[Lane]:
    piece = performance.piece
    spans = np.array(list(pairwise([*piece.bar_times, max(piece.duration, piece.bar_times[-1])])))
    flawed = sorted({piece.bar_index(flaw.time) for flaw in performance.flaws})
    layers = [(spans[::2], BAR_INKS[0]), (spans[1::2], BAR_INKS[1]), (spans[flawed], (*RED[:3], 0.6))]
    captions = [
        (start, end, str(number)) for (start, end), number in zip(spans.tolist(), piece.bar_numbers, strict=True)
    ]
    return [Lane("Bars", layers, "As they are numbered in the tab. Red ones cannot be played as written.", captions)]
