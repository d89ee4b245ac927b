"""The dancer's lanes of the timeline: the song's sections, its phrases, the segments danced in them, and the warp."""

from collections.abc import Sequence
from functools import partial
from itertools import groupby, pairwise

import numpy as np

from scenes.dancer import editing, menus
from scenes.dancer.dance import Dance, EditableDance
from scenes.dancer.edits import DanceStep
from scenes.dancer.phrases import phrase_at
from scenes.dancer.repertoire import Move, list_moves
from scenes.dancer.settings import DancerSettings
from viewer.scene.frame import SRGBA
from viewer.scene.panel import Arrangement, Choice, Lane

SECTION_COLOURS: dict[str, SRGBA] = {
    "verse": (0.16, 0.27, 0.5, 1),
    "build": (0.32, 0.24, 0.56, 1),
    "chorus": (0.5, 0.19, 0.42, 1),
    "break": (0.1, 0.36, 0.38, 1),
}
PLAIN_COLOUR: SRGBA = (0.17, 0.21, 0.29, 1)
STYLE_COLOURS: tuple[SRGBA, ...] = (  # dark enough for a white figure and white words, and none like `EDITED_COLOUR`
    (0.33, 0.22, 0.46, 1),
    (0.16, 0.26, 0.46, 1),
    (0.1, 0.33, 0.35, 1),
    (0.45, 0.2, 0.34, 1),
    (0.2, 0.33, 0.25, 1),
    (0.25, 0.24, 0.5, 1),
    (0.42, 0.19, 0.2, 1),
    (0.13, 0.31, 0.43, 1),
    (0.32, 0.31, 0.19, 1),
    (0.27, 0.28, 0.35, 1),
)
EDITED_COLOUR: SRGBA = (0.72, 0.39, 0.08, 1)
PINNED_COLOUR: SRGBA = (0.16, 0.45, 0.66, 1)
MAX_PLOTTED_SPEED = 1.6  # the playback speed at the top of the Warp lane; its inverse is at the bottom
PLOT_RATE = 30  # samples a second


def dance_lanes(settings: DancerSettings, dance: EditableDance) -> list[Lane]:
    return [
        _section_lane(settings, dance),
        _phrase_lane(settings, dance),
        _segment_lane(settings, dance),
        _warp_lane(dance),
    ]


def style_colour(style: str, styles: Sequence[str]) -> SRGBA:
    """The colour of one of a library's `styles`, on the timeline and in the browser."""
    return STYLE_COLOURS[styles.index(style) % len(STYLE_COLOURS)] if style in styles else PLAIN_COLOUR


def segment_caption(segment: DanceStep) -> str:
    return segment.title + ", mirrored" * segment.mirrored


def phrase_marks(dance: EditableDance, phrase: int) -> list[str]:
    """Those of the words "edited" and "pinned" that are true of the phrase with this index."""
    marked = {"edited": dance.edited_phrases, "pinned": dance.pinned_phrases}
    return [word for word, phrases in marked.items() if phrase in phrases]


def playback_speeds(dance: Dance, times: np.ndarray, accent: float) -> np.ndarray:
    """The speed at song `times`, as a multiple of that at which the motion was recorded."""
    frames = dance.warp.apply_accent(times, accent) * dance.motion.fps
    return np.gradient(np.interp(frames, np.arange(len(dance.source_times)), dance.source_times), times)


def _section_lane(settings: DancerSettings, dance: EditableDance) -> Lane:
    captions, colours = [], []
    for section, run in groupby(dance.phrases, lambda phrase: phrase.section):
        phrases = list(run)
        start, end = float(phrases[0].times[0]), float(phrases[-1].times[-1])
        edit = editing.section_edit(dance, phrase_at(dance.phrases, start))
        energy = "" if edit.energy is None else f"{menus.energy_name(edit.energy)} energy"
        captions.append((start, end, ", ".join(filter(None, [section.label.capitalize(), edit.style, energy]))))
        colours.append(SECTION_COLOURS.get(section.label, PLAIN_COLOUR))
    choices = partial(menus.section_choices, dance, settings)
    help = "Click a section to set its style and its energy"
    handles = [start for start, _, _ in captions[1:]]
    return Lane(menus.SECTIONS, _layers(captions, colours), help, captions, handles=handles, choices=choices)


def _phrase_lane(settings: DancerSettings, dance: EditableDance) -> Lane:
    captions, colours = [], []
    for index, phrase in enumerate(dance.phrases):
        marks = phrase_marks(dance, index)
        captions.append((float(phrase.times[0]), float(phrase.times[-1]), ", ".join([str(index + 1), *marks])))
        colours.append(PINNED_COLOUR if marks == ["pinned"] else EDITED_COLOUR if marks else PLAIN_COLOUR)

    def choices(time: float) -> list[Choice]:
        return [Choice("Phrase", "", menus.phrase_menu(dance, settings, time))]

    def fill(name: str, time: float) -> DancerSettings:
        return editing.put_on_phrase(dance, settings, _move_named(dance, name), phrase_at(dance.phrases, time))

    help = "Drop a move on a phrase to fill it, or right-click. Orange is edited, and blue is pinned."
    return Lane(menus.PHRASES, _layers(captions, colours), help, captions, choices=choices, replace=fill)


def _segment_lane(settings: DancerSettings, dance: EditableDance) -> Lane:
    segments, at = dance.segments, dance.segment_at
    edges = dance.warp.times[np.cumsum([0, *(segment.counts for segment in segments)])].tolist()
    captions = [(*span, segment_caption(each)) for span, each in zip(pairwise(edges), segments, strict=True)]
    colours = [style_colour(dance.style_of(segment), dance.styles) for segment in segments]

    def choices(time: float) -> list[Choice]:
        own, phrase = (menu(dance, settings, time) for menu in (menus.segment_menu, menus.phrase_menu))
        return [Choice("Segment", "", own), Choice("Phrase", "", phrase)]

    arrangement = Arrangement(
        dance.warp.times,
        "count",
        insert=lambda name, start: editing.put_move(dance, settings, _move_named(dance, name), start),
        move=lambda time, start: editing.drag_segment(dance, settings, at(time), start),
        trim=lambda time, start, end: editing.trim_segment(dance, settings, at(time), start, end),
        limits=lambda time: editing.trim_limits(dance, at(time)),
    )
    return Lane(
        menus.SEGMENTS,
        _layers(captions, colours),
        "What is danced, coloured by style. Drag a segment or its edge, right-click it, or drop a move here.",
        captions,
        choices=choices,
        replace=lambda name, time: editing.replace_segment(dance, settings, at(time), _move_named(dance, name)),
        arrangement=arrangement,
    )


def _warp_lane(dance: Dance) -> Lane:
    times = np.arange(0, dance.warp.times[-1] + 0.1, 1 / PLOT_RATE)
    warp = np.log(np.maximum(playback_speeds(dance, times, 0), 1e-3)) / np.log(MAX_PLOTTED_SPEED)
    help = "Above the line a segment plays faster than it was recorded, and below it slower"
    return Lane("Warp", [], help, curve=(times, warp))


def _layers(captions: Sequence[tuple[float, float, str]], colours: Sequence[SRGBA]) -> list[tuple[np.ndarray, SRGBA]]:
    """A layer for each colour, of the captions' spans that have it."""
    spans = np.array([caption[:2] for caption in captions])
    return [(spans[[each == colour for each in colours]], colour) for colour in dict.fromkeys(colours)]


def _move_named(dance: EditableDance, name: str) -> Move:
    return next(move for move in list_moves(dance.editor) if move.name == name)
