"""Notes and pieces for the guitar's tests, and measurements of what the hands do to the strings."""

import numpy as np

from scenes.guitar.fingering.onsets import sort_notes
from scenes.guitar.hand.anatomy import RADII, TIP, pose_bones
from scenes.guitar.neck import FRET_HEIGHT, FRET_X, GAUGES, SCALE_LENGTH, STANDARD_TUNING, string_point
from scenes.guitar.piece import Note, Piece
from viewer.music.beats import Beats

RIFF = """Tempo: 120
e|-5--7--8--5--|-------------|
B|-------------|-5--6--8--5--|
G|-------------|-------------|
D|-------------|-------------|
A|-------------|-------------|
E|-------------|-------------|
"""


def make_note(time, string, fret, finger=0, duration=0.5, **details):
    """A note in standard tuning."""
    return Note(time, duration, STANDARD_TUNING[string - 1] + fret, string, fret, finger, **details)


def make_chord(time, frets, fingers="000000", duration=1.0):
    """The notes of a chord written as in a chord book, from the thickest string: "x32010"."""
    strings = zip(range(6, 0, -1), frets, fingers, strict=True)
    return [
        make_note(time, string, int(fret), int(finger), duration) for string, fret, finger in strings if fret != "x"
    ]


def make_piece(notes, **details):
    """A piece in 4/4 at 120 bpm, so that bars last two seconds."""
    notes = sort_notes(notes)
    beats = Beats.from_tempo(int(2 * max(note.end for note in notes)) + 2, 120, 4)
    return Piece("Test", notes, beats, beats.times[::4], np.arange(len(beats.times[::4])) + 1, 120, **details)


def fingertips(motion, time):
    """The positions (digits, 3) of the tips of a fretting or a picking hand."""
    return pose_bones(motion.pose(time), motion.size).points[:, TIP]


def muted_notes(notes, finger_joints, fps):
    """The notes whose strings a finger touches in their first two thirds, given joints (frames, 4, 4, 3).

    Dead notes are skipped, and so are those with a bend, slide or vibrato, whose strings are not at rest.
    """
    muted = []
    for note in notes:
        frames = slice(int(np.ceil(note.time * fps)), int((note.time + 2 / 3 * note.duration) * fps) + 1)
        is_plain = not (note.bend or note.slide or note.vibrato or note.touch == "dead")
        if is_plain and _penetration(finger_joints[frames], note) > 0:
            muted.append(note)
    return muted


def _penetration(finger_joints, note):
    """Metres by which any finger but its own reaches into the vibrating length of a note's string."""
    joints = finger_joints.copy()
    last_bones = joints[:, :, 3] - joints[:, :, 2]
    joints[:, :, 3] -= last_bones / np.linalg.norm(last_bones, axis=-1, keepdims=True) * RADII[:4, -1, None]
    fractions = np.linspace(0, 1, 6)[:, None]
    points = joints[:, :, :-1, None] * (1 - fractions) + joints[:, :, 1:, None] * fractions
    radii = RADII[:4, 1:-1, None] * (1 - fractions.T) + RADII[:4, 2:, None] * fractions.T
    start, end = string_point(note.string, FRET_X[note.fret]), string_point(note.string, SCALE_LENGTH)
    start[1] = FRET_HEIGHT + GAUGES[note.string - 1] / 2 if note.fret else start[1]
    along = (points - start) @ (end - start) / np.sum((end - start) ** 2)
    distances = np.linalg.norm(points - start - along[..., None] * (end - start), axis=-1)
    depths = radii + GAUGES[note.string - 1] / 2 - distances
    depths[along < 0] = -1
    return np.delete(depths, [note.finger - 1] * bool(note.finger), axis=1).max(initial=-1)
