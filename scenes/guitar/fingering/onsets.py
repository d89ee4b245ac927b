"""A piece as the fingering search sees it: notes gathered into chords, and a record of features for each chord."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import groupby

import numpy as np

from scenes.guitar.fingering.guitarist import OPEN, SILENT, chord_shape
from scenes.guitar.neck import STRINGS
from scenes.guitar.piece import Chord, Note

MAX_CHORD_SPREAD = 0.0301  # from a chord's first note to its last, in seconds, with a margin for rounding
QUICK_MOVE = 0.2  # a move that has this many seconds has an urgency of 1
MAX_URGENCY = 2.5
RECENCY_DECAY = 0.8  # the time constant of a note's recency after it ends, in seconds
MAX_RECENT_AGE = 1.2  # a note that ended this many seconds ago has no recency

NO_LINK, SLUR, SLIDE = 0, 1, 2  # how a note follows the one before on its string; a slur is a hammer-on or pull-off

_INTEGERS, _FLOATS = (np.int8, STRINGS), (np.float64, STRINGS)
_FLAGS = _INTEGERS  # numba has no boolean arrays inside a record
ONSET = np.dtype(
    [
        # For each string, the note that is struck now:
        ("struck", *_FLAGS),
        ("shape", *_INTEGERS),
        ("pin", *_INTEGERS),  # the finger that it must take, or 0
        ("link", *_INTEGERS),
        ("bent", *_FLAGS),
        ("harmonic", *_FLAGS),
        # For each string, the last note before this onset:
        ("last_shape", *_INTEGERS),
        ("time_left", *_FLOATS),  # seconds that it has still to ring; negative once it has ended
        ("longest_first", *_INTEGERS),  # the strings' indices, by falling `time_left`
        ("held", *_FLAGS),  # whether it rings on for longer than an accidental overlap
        ("urgency", *_FLOATS),  # QUICK_MOVE over the time since it was struck
        ("recency", *_FLOATS),  # 1 while it sounds, decaying to 0 afterwards
        # For the whole hand:
        ("shift_urgency", np.float64),  # the highest of any recent fretted note
        ("shift_recency", np.float64),  # likewise
        ("note_weight", np.float64),  # of each fretted note's change of finger, since a chord's fingers move as one
        ("is_repeat", np.bool_),  # whether it frets two or more strings, all as they last were
        ("capo", np.int64),
    ],
    align=True,
)


def sort_notes(notes: Iterable[Note]) -> tuple[Note, ...]:
    """The notes in a piece's order: by time, then by pitch. Unisons stay in the order given."""
    return tuple(sorted(notes, key=lambda note: (note.time, note.pitch)))


def gather_chords(notes: Iterable[Note]) -> list[Chord]:
    """Groups the notes that the hand takes at one time, and merges a note that two voices share into one.

    A string that is struck again within `MAX_CHORD_SPREAD` had a grace note, and starts a new chord.
    """
    chords: list[Chord] = []
    for time, group in groupby(sort_notes(notes), lambda note: note.time):
        new_notes = list(group)
        is_close = chords and time - chords[-1][0].time <= MAX_CHORD_SPREAD
        if not is_close or any(note.string == other.string != 0 for note in new_notes for other in chords[-1]):
            chords.append([])
        for note in new_notes:
            _add_note(chords[-1], note)
    return chords


def build_onsets(chords: list[Chord], open_frets: tuple[int, ...] = (0,) * STRINGS) -> np.ndarray:
    """An `ONSET` record for each chord. Every chord must be playable."""
    onsets = np.zeros(len(chords), ONSET)
    struck, shape, pin, link, bent, harmonic = (onsets[name] for name in list(ONSET.names or ())[:6])
    ends = np.zeros(shape.shape)
    last_notes: dict[int, Note] = {}  # by string
    for row, chord in enumerate(chords):
        shape[row] = chord_shape(chord, open_frets)
        for note in chord:
            cell = row, note.string - 1
            struck[cell], ends[cell] = True, note.end
            if shape[cell] > OPEN:
                pin[cell], bent[cell], harmonic[cell] = note.finger, bool(note.bend), note.touch == "harmonic"
                link[cell] = _link_kind(last_notes.get(note.string), note)
            last_notes[note.string] = note

    times = np.array([chord[0].time for chord in chords])
    last_rows = np.maximum.accumulate(np.where(struck, np.arange(len(chords))[:, None], -1))
    last_rows = np.concatenate([np.full((1, STRINGS), -1), last_rows])[:-1]  # where each string was last struck, or -1
    time_left = np.where(last_rows < 0, -MAX_RECENT_AGE, np.take_along_axis(ends, last_rows, 0) - times[:, None])
    is_recent = time_left > -MAX_RECENT_AGE
    onsets["last_shape"] = np.where(last_rows < 0, SILENT, np.take_along_axis(shape, last_rows, 0))
    onsets["time_left"] = time_left
    onsets["longest_first"] = np.argsort(-time_left, kind="stable")
    onsets["held"] = (struck == 0) & (time_left > MAX_CHORD_SPREAD)
    onsets["recency"] = np.where(is_recent, np.exp(time_left.clip(-MAX_RECENT_AGE, 0) / RECENCY_DECAY), 0)
    onsets["urgency"] = QUICK_MOVE / np.maximum(times[:, None] - times[last_rows], QUICK_MOVE / MAX_URGENCY)

    was_fretted = (onsets["last_shape"] > OPEN) & is_recent  # open strings leave the hand free to shift
    onsets["shift_urgency"] = (onsets["urgency"] * was_fretted).max(axis=1)
    onsets["shift_recency"] = (onsets["recency"] * was_fretted).max(axis=1)
    fretted_count = (shape > OPEN).sum(axis=1)
    onsets["is_repeat"] = (fretted_count > 1) & ((shape == onsets["last_shape"]) | (shape <= OPEN)).all(axis=1)
    is_same_chord = onsets["is_repeat"] & (shape == np.roll(shape, 1, axis=0)).all(axis=1)
    onsets["note_weight"] = np.where(is_same_chord, 0, 1 / np.maximum(fretted_count, 1))
    onsets["capo"] = min(open_frets)
    return onsets


def _add_note(chord: Chord, note: Note) -> None:
    """Adds a note to a chord or, if the chord already has the same note, makes that one last as long as both."""
    for index, other in enumerate(chord):
        if (other.pitch, other.string, other.touch) == (note.pitch, note.string, note.touch):
            duration = max(other.duration, note.end - other.time)
            chord[index] = replace(other, duration=duration, finger=other.finger or note.finger)
            return
    chord.append(note)


def _link_kind(last: Note | None, note: Note) -> int:
    if last is None or last.fret == note.fret:
        return NO_LINK
    if note.attack == "slid" or last.fret + last.slide == note.fret:
        return SLIDE
    return NO_LINK if note.is_picked else SLUR
