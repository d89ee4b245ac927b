"""Names chords as guitarists do, and finds where a piece changes from one chord to the next.

A set of pitches may fit several names. Each name has a cost, higher for rarer chords, and the cheapest wins.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import groupby, pairwise

import numpy as np

from scenes.guitar.piece import Chord, Note, Piece, pitch_name

_SHARP_NAMES = ("C", "C#", "D", "D#", "E", "F", "F#", "G", "G#", "A", "A#", "B")
_FLAT_NAMES = ("C", "Db", "D", "Eb", "E", "F", "Gb", "G", "Ab", "A", "Bb", "B")

# For each chord quality: its cost, the intervals that it needs and those that it may have, in semitones above the root.
_QUALITIES: dict[str, tuple[float, set[int], set[int]]] = {
    "": (0, {4, 7}, set()),
    "m": (0, {3, 7}, set()),
    "5": (1, {7}, set()),
    "7": (1, {4, 10}, {7}),
    "m7": (1, {3, 10}, {7}),
    "maj7": (1, {4, 11}, {7}),
    "dim": (1, {3, 6}, set()),
    "sus4": (1.4, {5, 7}, set()),
    "sus2": (1.5, {2, 7}, set()),
    "aug": (1.5, {4, 8}, set()),
    "dim7": (1.5, {3, 6, 9}, set()),
    "m7b5": (1.5, {3, 6, 10}, set()),
    "6": (2, {4, 7, 9}, set()),
    "m6": (2, {3, 7, 9}, set()),
    "add9": (2, {2, 4}, {7}),
    "7sus4": (2, {5, 10}, {7}),
    "9": (2, {2, 4, 10}, {7}),
    "madd9": (2.5, {2, 3}, {7}),
    "m9": (2.5, {2, 3, 10}, {7}),
    "maj9": (2.5, {2, 4, 11}, {7}),
    "add11": (3, {4, 5, 7}, set()),
    "m(maj7)": (3, {3, 11}, {7}),
    "69": (3, {2, 4, 9}, {7}),
    "m69": (3, {2, 3, 9}, {7}),
    "7b5": (3, {4, 6, 10}, set()),
    "7#5": (3, {4, 8, 10}, set()),
    "7b9": (3, {1, 4, 10}, {7}),
    "7#9": (3, {3, 4, 10}, {7}),
    "m11": (3, {3, 5, 10}, {2, 7}),
    "11": (3, {4, 5, 10}, {2, 7}),
    "13": (3, {4, 9, 10}, {2, 5, 7}),
    "9sus4": (3.2, {2, 5, 10}, {7}),
    "maj7sus2": (3.5, {2, 7, 11}, set()),
    "maj7b5": (3.5, {4, 6, 11}, set()),
    "maj7#5": (3.5, {4, 8, 11}, set()),
    "maj11": (3.5, {4, 5, 11}, {2, 7}),
    "maj13": (3.5, {4, 9, 11}, {2, 7}),
    "m(maj9)": (3.5, {2, 3, 11}, {7}),
    "9b5": (3.5, {2, 4, 6, 10}, set()),
    "9#5": (3.5, {2, 4, 8, 10}, set()),
    "9#11": (3.6, {4, 6, 10}, {2, 7}),
}
INVERSION_COST = 2.2  # added when the bass is a chord tone other than the root
NO_FIFTH_COST = 0.5  # added when an optional fifth is missing
SLASH_CHORD_COST = 3.1  # of a major or minor triad over a bass note outside it
MAX_ARPEGGIO_COST = 4  # notes played one by one get no rarer name
MAX_POWER_CHORD_ROOT = 57  # MIDI pitch


def chord_name(pitches: Sequence[int]) -> str:
    """The name, such as C, F#m7b5 or D/F#, of MIDI pitches in any order. It is empty if none fits."""
    return _match_chord(pitches)[1]


def find_chord_changes(piece: Piece) -> list[tuple[float, str]]:
    """The time of each change of chord, with the name that holds from then on. An empty name means no chord."""
    changes: list[tuple[float, str]] = []
    for time, name in _label_bars(piece):
        if name != (changes[-1][1] if changes else ""):
            changes.append((float(time), name))
    return changes


def _match_chord(pitches: Sequence[int]) -> tuple[float, str]:
    """The cost and the text of the cheapest name."""
    return _match_pitch_classes(_pitch_classes(pitches), min(pitches, default=0) % 12)


@cache
def _match_pitch_classes(pitch_classes: frozenset[int], bass: int) -> tuple[float, str]:
    matches = []
    for root in pitch_classes:
        intervals = {(pitch - root) % 12 for pitch in pitch_classes} - {0}
        for quality, (cost, needed, optional) in _QUALITIES.items():
            if needed <= intervals <= needed | optional:
                cost += INVERSION_COST * (root != bass) + NO_FIFTH_COST * (7 in optional - intervals)
                matches.append((cost, _spell_chord(root, quality, bass)))
            elif quality in ("", "m") and root != bass and intervals - {(bass - root) % 12} == needed:
                matches.append((SLASH_CHORD_COST, _spell_chord(root, quality, bass)))
    return min(matches, default=(0, ""))


def _spell_chord(root: int, quality: str, bass: int) -> str:
    """A chord's name, with its bass note spelt in sharps or flats to suit the root."""
    is_minor = quality.startswith(("m", "dim")) and not quality.startswith("maj")
    name = "G#" if is_minor and root == 8 else pitch_name(root)
    if root == bass:
        return name + quality
    is_sharp = "#" in name or ("b" not in name and (bass - root) % 12 in (2, 4, 6, 7, 9, 11))
    return f"{name}{quality}/{(_SHARP_NAMES if is_sharp else _FLAT_NAMES)[bass]}"


def _label_bars(piece: Piece) -> Iterator[tuple[float, str]]:
    """Times and chord names, bar by bar, with repeats. A bar that is wholly silent gets an empty name."""
    notes = [note for note in piece.notes if note.touch != "dead"]
    edges = piece.bar_edges
    first_notes = np.searchsorted([note.time for note in notes], np.array(edges) - 1e-6)
    silent_from = 0.0
    for (start, end), (first, last) in zip(pairwise(edges), pairwise(first_notes), strict=True):
        if first == last and silent_from <= start + 1e-6:
            yield start, ""
        for segment in _split_bar(notes[first:last], _middle_beat(piece, start, end)):
            yield from _label_segment(segment)
            silent_from = max(silent_from, *(note.end for note in segment))


def _middle_beat(piece: Piece, start: float, end: float) -> float:
    """The time of the beat that halves a bar, or the bar's end if it has an odd number of beats."""
    first, last = np.searchsorted(piece.beats.times, [start - 1e-6, end - 1e-6])
    return float(piece.beats.times[(first + last) // 2]) if last > first and (last - first) % 2 == 0 else end


def _split_bar(bar: list[Note], middle: float) -> list[list[Note]]:
    """A bar's notes as one segment, or as two if each half has a harmony of its own."""
    early = [note for note in bar if note.time < middle - 1e-6]
    late = bar[len(early) :]
    if not (early and late):
        return [bar] if bar else []
    if _arpeggio_name(bar):
        early_bass, late_bass = (min(note.pitch for note in half) for half in (early, late))
        has_new_bass = late[0].pitch == late_bass <= early_bass + 5
        has_new_notes = {note.pitch % 12 for note in late} != {note.pitch % 12 for note in early}
        is_split = has_new_bass and has_new_notes and _arpeggio_name(early) and _arpeggio_name(late)
    else:
        is_split = _arpeggio_name(early) or _arpeggio_name(late)
    return [early, late] if is_split else [bar]


def _label_segment(notes: list[Note]) -> list[tuple[float, str]]:
    """Times and names of the chords that are struck in a segment, or else one name for its arpeggio."""
    chords = {chord[0].time: [note.pitch for note in chord] for chord in _group_by_time(notes) if len(chord) > 1}
    # A riff is all power chords. Among other intervals, a fifth is only two voices.
    is_riff = all(second - root == 7 and root <= MAX_POWER_CHORD_ROOT for root, second, *_ in chords.values())
    full = {time: pitches for time, pitches in chords.items() if is_riff or len(_pitch_classes(pitches)) >= 3}
    struck = [(time, name) for time, pitches in full.items() if (name := chord_name(pitches))]
    if struck and struck[0][0] == notes[0].time:
        return struck
    # A bass note followed by a chord is one harmony, named from that bass.
    arpeggio = _arpeggio_name(notes) if len({name for _, name in struck}) <= 1 else ""
    return [(notes[0].time, arpeggio)] if arpeggio or not struck else struck


def _arpeggio_name(notes: list[Note]) -> str:
    """The chord that these notes spell. It is empty for a melody: notes that move by step or stay on one string."""
    pitches = [note.pitch for note in notes]
    cost, name = _match_chord(pitches)
    if not 3 <= len(_pitch_classes(pitches)) <= 4 or cost > MAX_ARPEGGIO_COST:
        return ""
    top_voice = [chord[-1] for chord in _group_by_time(notes)]
    moves = [(before, after) for before, after in pairwise(top_voice) if before.pitch != after.pitch]
    by_step = sum(abs(before.pitch - after.pitch) <= 2 for before, after in moves)
    along_string = sum(before.string == after.string != 0 for before, after in moves)
    return name if by_step * 4 <= len(moves) and along_string * 2 <= len(moves) else ""


def _group_by_time(notes: list[Note]) -> list[Chord]:
    return [list(chord) for _, chord in groupby(notes, lambda note: note.time)]


def _pitch_classes(pitches: Sequence[int]) -> frozenset[int]:
    return frozenset(pitch % 12 for pitch in pitches)
