"""What the marks of music notation mean in any format: note values, dynamics, ornaments and harmonics."""

import math
from typing import NamedTuple

BendCurve = tuple[tuple[float, float], ...]  # points of (fraction of the note's length, semitones up)

PITCH_CLASSES = {"C": 0, "D": 2, "E": 4, "F": 5, "G": 7, "A": 9, "B": 11}
GUITAR_PROGRAMS = range(24, 32)  # in General MIDI, counted from 0
DYNAMICS = {"ppp": 0.3, "pp": 0.4, "p": 0.5, "mp": 0.6, "mf": 0.7, "f": 0.8, "ff": 0.9, "fff": 1.0}  # strengths
GHOST_STRENGTH = 0.5  # of a note in parentheses
FERMATA_STRETCHES = {"short": 1.5, "normal": 2.0, "long": 3.0}  # factors on the held note's duration
TRILL_STROKE_LENGTH = 0.125  # quarter notes, where the file gives no speed
# The notes that each ornament plays before its main note, in scale steps from it.
UPPER_MORDENT, LOWER_MORDENT, TURN, INVERTED_TURN = (0, 1), (0, -1), (1, 0, -1), (-1, 0, 1)
# The fret position of each node of partials 2 to 8, mapped to that partial's semitones above the open string.
_NODE_INTERVALS = {
    12 * math.log2(partial / (partial - node)): round(12 * math.log2(partial))
    for partial in range(8, 1, -1)
    for node in range(1, partial)
    if math.gcd(node, partial) == 1
}
HARMONIC_INTERVALS = sorted(set(_NODE_INTERVALS.values()))


class Swing(NamedTuple):
    """A feel in which pairs of equal written notes are played unequally."""

    unit: float  # the written length of each note, in quarter notes
    fraction: float = 2 / 3  # of the pair's time that its first note takes


def dot_factor(dots: int) -> float:
    """The factor by which this many augmentation dots lengthen a note."""
    return 2 - 0.5**dots


def step_intervals(pitch: int, key_fifths: int) -> dict[int, int]:
    """Semitones from `pitch` to the notes -1, 0 and 1 scale steps away. The key counts sharps, or flats below 0."""
    scale = PITCH_CLASSES.values()
    below, above = (step * (1 if (pitch + step - 7 * key_fifths) % 12 in scale else 2) for step in (-1, 1))
    return {-1: below, 0: 0, 1: above}


def harmonic_interval(fret: float) -> int:
    """Semitones above the open string of the harmonic touched at `fret`, or 0 with no node within half a fret."""
    node = min(_NODE_INTERVALS, key=lambda node: abs(node - fret))
    return _NODE_INTERVALS[node] if abs(node - fret) <= 0.5 else 0
