"""The faces' controls, and their lane of the timeline."""

from bisect import bisect_right
from dataclasses import replace

import numpy as np

from viewer.math.filters import true_runs
from viewer.motion.face import FaceTrack
from viewer.music.structure import SongStructure
from viewer.performance.emotions import AUTO, EMOTIONS, edit_at, emotion_keys, format_edits, parse_edits
from viewer.performance.face import FaceSettings
from viewer.scene.panel import Button, Control, Lane, Menu, Note, PanelItem

AUTOMATIC_INK, CHOSEN_INK, VOICE_INK = (0.5, 0.56, 0.72, 0.3), (1.0, 0.62, 0.25, 0.6), (1.0, 0.6, 0.8, 0.22)
MIN_SPAN = 0.2  # seconds, that a drag leaves between two edits
VOICE_STEP = 0.5  # seconds; the lane shows singing no finer than this


def face_items(settings: FaceSettings, voice: FaceTrack | None) -> list[PanelItem]:
    """The controls for singing, and a button that drops the edits to the expressions."""
    items: list[PanelItem] = [Control("sing")]
    if settings.sing:
        items.append(Control("vocals"))
        if settings.vocals and settings.music:
            items.append(Control("vocals_offset"))
        if voice is None and (settings.vocals or settings.music):
            items.append(Note(f"No voice is heard in {'these vocals' if settings.vocals else 'this song'}."))
    if settings.expressions:
        items.append(Button("Reset expressions", replace(settings, expressions=())))
    return items


def expression_lane(settings: FaceSettings, structure: SongStructure, voice: FaceTrack | None) -> Lane:
    """The emotion of each section. A click chooses another for it, and the ends of a chosen one can be dragged."""
    edits = parse_edits(settings.expressions)
    keys = emotion_keys(structure, edits)
    starts = [key.start for key in keys]
    ends = [*starts[1:], max(float(structure.ends[-1]), starts[-1])]
    handles = [time for time in edits if time > 0]

    def menu(time: float) -> Menu:
        index = max(bisect_right(starts, time) - 1, 0)
        after = {start: edit_at(edits, start) for start in starts[index + 1 : index + 2]}
        choices = {name: format_edits(edits | after | {starts[index]: name}) for name in (AUTO, *EMOTIONS)}
        return {name.capitalize(): replace(settings, expressions=texts) for name, texts in choices.items()}

    def move(index: int, time: float) -> FaceSettings:
        before, old, after = [0, *handles, max(ends[-1], handles[-1] + MIN_SPAN)][index : index + 3]
        beat = structure.beats.times[np.abs(structure.beats.times - time).argmin()]
        new = float(min(max(beat, before + MIN_SPAN), after - MIN_SPAN)) if after - before > 2 * MIN_SPAN else old
        moved = {new if start == old else start: name for start, name in edits.items()}
        return replace(settings, expressions=format_edits(moved))

    spans, is_chosen = np.column_stack([starts, np.subtract(ends, 0.05)]), np.array([key.is_chosen for key in keys])
    layers = [(spans[~is_chosen], AUTOMATIC_INK), (spans[is_chosen], CHOSEN_INK), (_sung_spans(voice), VOICE_INK)]
    captions = [(key.start, end, key.name.capitalize()) for key, end in zip(keys, ends, strict=True)]
    help = "The expression. Click to choose another, and drag the ends of a chosen one. Pink is singing."
    return Lane("Face", layers, help, captions, handles=handles, move=move, menu=menu)


def _sung_spans(voice: FaceTrack | None) -> np.ndarray:
    """The spans (count, 2) of song time in which the mouth moves."""
    if voice is None:
        return np.zeros((0, 2))
    step = round(VOICE_STEP * voice.fps)
    peaks = np.maximum.reduceat(voice.weights.ravel(), np.arange(0, voice.weights.size, step * len(voice.names)))
    return true_runs(peaks > 0.1) * step / voice.fps
