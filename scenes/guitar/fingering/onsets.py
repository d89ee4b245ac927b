"""A piece as the fretting hand meets it: one record for each chord, with a column for each string."""

import numpy as np

from scenes.guitar.fingering.chords import TOGETHER, Chord
from scenes.guitar.fingering.grips import OPEN, SILENT
from scenes.guitar.neck import STRINGS
from scenes.guitar.piece import Note

QUICK = 0.2  # seconds to move in, for a haste of 1
MOST_HASTE = 2.5
FADING = 0.8  # seconds in which a finger's tie to a note that has ended falls to a third
FORGOTTEN = 1.2  # seconds after which it has none

NO_SLUR, SLUR, SLIDE = 0, 1, 2  # a slur is a hammer-on or a pull-off

_WHOLE, _REAL = (np.int8, STRINGS), (np.float64, STRINGS)
_FLAG = _WHOLE  # numba has no booleans in the arrays of a record
ONSET = np.dtype(
    [
        ("struck", *_FLAG),
        ("shape", *_WHOLE),  # of the notes that are struck
        ("pin", *_WHOLE),
        ("link", *_WHOLE),  # to the note before
        ("bent", *_FLAG),
        ("harmonic", *_FLAG),
        # Of the last note on each string before this onset:
        ("last_shape", *_WHOLE),
        ("left", *_REAL),  # seconds that it has still to ring; negative once it has ended
        ("longest_first", *_WHOLE),  # the strings, by `left`
        ("held", *_FLAG),  # whether it rings on for longer than a sloppy overlap
        ("haste", *_REAL),  # to leave it by now
        ("tie", *_REAL),  # from 1 while it sounds to 0 when it is forgotten
        # Of the hand:
        ("shift_haste", np.float64),
        ("shift_tie", np.float64),
        ("share", np.float64),  # of each fretted note in the change, since a chord's fingers move as one
        ("is_repeat", np.bool_),  # of a chord that the strings have just played
        ("capo", np.int64),
    ],
    align=True,
)


def onsets_of(chords: list[Chord], capo: int | tuple[int, ...]) -> np.ndarray:
    """(chords,) of `ONSET`. Each chord must be playable. `capo` is one fret, or one for each string."""
    open_frets = np.broadcast_to(capo, STRINGS).tolist()
    onsets = np.zeros(len(chords), ONSET)
    struck, shape, pin, link, bent, harmonic = (onsets[name] for name in list(ONSET.names or ())[:6])
    shape[:] = SILENT
    ends = np.zeros(shape.shape)
    last_notes: dict[int, Note] = {}
    for row, chord in enumerate(chords):
        for note in chord:
            at = row, note.string - 1
            struck[at], ends[at] = True, note.end
            if note.touch != "dead":
                shape[at] = OPEN if note.fret == open_frets[note.string - 1] else note.fret
            if shape[at] > OPEN:
                pin[at], bent[at], harmonic[at] = note.finger, bool(note.bend), note.touch == "harmonic"
                link[at] = _link(last_notes.get(note.string), note)
            last_notes[note.string] = note

    times = np.array([chord[0].time for chord in chords])
    last = np.maximum.accumulate(np.where(struck, np.arange(len(chords))[:, None], -1))
    last = np.concatenate([np.full((1, STRINGS), -1), last])[:-1]  # (chords, strings) rows, or -1
    onsets["last_shape"] = np.where(last < 0, SILENT, np.take_along_axis(shape, last, 0))
    onsets["left"] = left = np.where(last < 0, -FORGOTTEN, np.take_along_axis(ends, last, 0) - times[:, None])
    onsets["longest_first"] = np.argsort(-left, kind="stable")
    onsets["held"] = (struck == 0) & (left > TOGETHER)
    onsets["tie"] = np.where(left > -FORGOTTEN, np.exp(left.clip(-FORGOTTEN, 0) / FADING), 0)
    onsets["haste"] = QUICK / np.maximum(times[:, None] - times[last], QUICK / MOST_HASTE)
    fingered = (onsets["last_shape"] > OPEN) & (left > -FORGOTTEN)  # open strings leave the hand free to move
    onsets["shift_haste"] = (onsets["haste"] * fingered).max(axis=1)
    onsets["shift_tie"] = (onsets["tie"] * fingered).max(axis=1)
    pressed = (shape > OPEN).sum(axis=1)
    onsets["is_repeat"] = (pressed > 1) & ((shape == onsets["last_shape"]) | (shape <= OPEN)).all(axis=1)
    is_strummed_on = onsets["is_repeat"] & (shape == np.roll(shape, 1, axis=0)).all(axis=1)
    onsets["share"] = np.where(is_strummed_on, 0, 1 / np.maximum(pressed, 1))
    onsets["capo"] = min(open_frets)
    return onsets


def _link(last: Note | None, note: Note) -> int:
    if last is None or last.fret == note.fret:
        return NO_SLUR
    if note.attack == "slid" or last.fret + last.slide == note.fret:
        return SLIDE
    return NO_SLUR if note.is_picked else SLUR
