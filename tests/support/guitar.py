"""Pieces for the guitar's tests, and what its exported hands do to the strings."""

import numpy as np

from scenes.guitar.hand.anatomy import RADII
from scenes.guitar.neck import FRET_HEIGHT, FRET_X, GAUGES, SCALE_LENGTH, STANDARD_TUNING, on_string
from scenes.guitar.piece import Note, Piece
from viewer.music.beats import Beats


def note(time, string, fret, finger=0, duration=0.5, **details):
    return Note(time, duration, STANDARD_TUNING[string - 1] + fret, string, fret, finger, **details)


def chord(time, frets, fingers, duration=1.0):
    """From the thickest string, as chord books write them: "x32010"."""
    played = ((6 - index, fret, finger) for index, (fret, finger) in enumerate(zip(frets, fingers, strict=True)))
    return [note(time, string, int(fret), int(finger), duration) for string, fret, finger in played if fret != "x"]


def piece_of(notes):
    beats = Beats.steady(int(2 * max(it.end for it in notes)) + 2, 120, 4)
    return Piece("Test", tuple(notes), beats, beats.times[::4], np.arange(len(beats.times[::4])) + 1, 120)


def overlap(fingers, sounding):
    """Metres by which the flesh of `fingers` (frames, 4, 4, 3) reaches into the ringing part of a note's string.

    The finger that stops it is left out, and so is what lies behind its fret.
    """
    joints = fingers.copy()
    last = joints[:, :, 3] - joints[:, :, 2]
    joints[:, :, 3] -= last / np.linalg.norm(last, axis=-1, keepdims=True) * RADII[:4, -1, None]
    share = np.linspace(0, 1, 6)[:, None]
    points = joints[:, :, :-1, None] * (1 - share) + joints[:, :, 1:, None] * share
    radii = RADII[:4, 1:-1, None] * (1 - share.T) + RADII[:4, 2:, None] * share.T
    start, end = on_string(sounding.string, FRET_X[sounding.fret]), on_string(sounding.string, SCALE_LENGTH)
    start[1] = FRET_HEIGHT + GAUGES[sounding.string - 1] / 2 if sounding.fret else start[1]
    along = (points - start) @ (end - start) / np.sum((end - start) ** 2)
    depths = (
        radii
        + GAUGES[sounding.string - 1] / 2
        - np.linalg.norm(points - start - along[..., None] * (end - start), axis=-1)
    )
    depths[along < 0] = -1
    return np.delete(depths, [sounding.finger - 1] * bool(sounding.finger), axis=1).max(initial=-1)


def touched(notes, fingers, fps):
    """The notes whose strings a finger touches in the first two thirds of their length. Bent strings are elsewhere."""
    plain = (it for it in notes if not (it.bend or it.slide or it.vibrato or it.touch == "dead"))
    spans = ((it, slice(int(np.ceil(it.time * fps)), int((it.time + 2 / 3 * it.duration) * fps) + 1)) for it in plain)
    return [it for it, span in spans if overlap(fingers[span], it) > 0]


def crosses(tips_at, sounded, within=0.025):
    """Whether a fingertip goes through a note's string within so many seconds of its onset, and not over it."""
    tips = np.array(tips_at(sounded.time + np.linspace(-within, within, 11)))  # (times, digits, 3)
    string = np.array([[on_string(sounded.string, x) for x in row] for row in tips[..., 0]])
    _, above, beside = np.moveaxis(tips - string, -1, 0)
    return bool(((beside[1:] * beside[:-1] <= 0) & (np.minimum(above[1:], above[:-1]) < 0.001)).any())
