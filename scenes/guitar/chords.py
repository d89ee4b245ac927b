"""Names chords as guitarists do, and finds where a piece changes from one to the next."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import groupby, pairwise

import numpy as np

from scenes.guitar.piece import Note, Piece

_SHARPS = ("C", "C#", "D", "D#", "E", "F", "F#", "G", "G#", "A", "A#", "B")
_FLATS = ("C", "Db", "D", "Eb", "E", "F", "Gb", "G", "Ab", "A", "Bb", "B")
_USUAL = ("C", "C#", "D", "Eb", "E", "F", "F#", "G", "Ab", "A", "Bb", "B")

# Each kind's rarity, the semitones above the root that it must have, and those that it may lack.
_KINDS: dict[str, tuple[float, set[int], set[int]]] = {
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
INVERSION = 2.2  # adds to rarity, as do the next two
FOREIGN_BASS = 3.1
NO_FIFTH = 0.5
RAREST_ARPEGGIO = 4  # notes that come one by one spell nothing rarer
HIGHEST_POWER_CHORD = 57  # the pitch of its root


def chord_name(pitches: Sequence[int]) -> str:
    """Such as C, F#m7b5 or D/F#, for MIDI pitches in any order. It is empty if none fits."""
    return _reading(pitches)[1]


def _reading(pitches: Sequence[int]) -> tuple[float, str]:
    """The least rare name, after its rarity."""
    if not pitches:
        return 0, ""
    bass = min(pitches) % 12
    return _best_reading(bass, frozenset(pitch % 12 for pitch in pitches) - {bass})


@cache
def _best_reading(bass: int, upper: frozenset[int]) -> tuple[float, str]:
    readings = []
    for root in upper | {bass}:
        steps = {(pitch - root) % 12 for pitch in upper | {bass}} - {0}
        for kind, (rarity, needed, optional) in _KINDS.items():
            if needed <= steps <= needed | optional:
                rarity += INVERSION * (root != bass) + NO_FIFTH * (7 in optional - steps)
                readings.append((rarity, _spelt(root, kind, bass)))
            elif kind in ("", "m") and root != bass and steps - {(bass - root) % 12} == needed:
                readings.append((FOREIGN_BASS, _spelt(root, kind, bass)))
    return min(readings, default=(0, ""))


def _spelt(root: int, kind: str, bass: int) -> str:
    is_minor = kind.startswith(("m", "dim")) and not kind.startswith("maj")
    name = "G#" if is_minor and root == 8 else _USUAL[root]
    if root == bass:
        return name + kind
    is_sharp = "#" in name or ("b" not in name and (bass - root) % 12 in (2, 4, 6, 7, 9, 11))
    return f"{name}{kind}/{(_SHARPS if is_sharp else _FLATS)[bass]}"


def chord_changes(piece: Piece) -> list[tuple[float, str]]:
    """The time of each change, and the name that holds from then on. It is empty where no chord does."""
    changes: list[tuple[float, str]] = []
    for time, name in _labels(piece):
        if name != (changes[-1][1] if changes else ""):
            changes.append((float(time), name))
    return changes


def _labels(piece: Piece) -> Iterator[tuple[float, str]]:
    notes = [note for note in piece.notes if note.touch != "dead"]
    edges = [*piece.bar_times, max(piece.beats.times[-1], piece.duration)]
    firsts = np.searchsorted([note.time for note in notes], np.array(edges) - 1e-6)
    silent_from = 0.0
    for (start, end), (first, last) in zip(pairwise(edges), pairwise(firsts), strict=True):
        if first == last and silent_from <= start + 1e-6:
            yield start, ""
        for part in _parts(notes[first:last], _middle(piece, start, end)):
            yield from _part_labels(part)
            silent_from = max(silent_from, *(note.end for note in part))


def _middle(piece: Piece, start: float, end: float) -> float:
    """Of a bar, or its end if it has an odd number of beats."""
    first, last = np.searchsorted(piece.beats.times, [start - 1e-6, end - 1e-6])
    return float(piece.beats.times[(first + last) // 2]) if last > first and (last - first) % 2 == 0 else end


def _parts(bar: list[Note], middle: float) -> list[list[Note]]:
    """A bar whole, or its halves if each has a harmony of its own."""
    early = [note for note in bar if note.time < middle - 1e-6]
    late = bar[len(early) :]
    if not (early and late):
        return [bar] if bar else []
    basses = [min(note.pitch for note in half) for half in (early, late)]
    has_new_bass = late[0].pitch == basses[1] <= basses[0] + 5
    adds_notes = {note.pitch % 12 for note in late} != {note.pitch % 12 for note in early}
    if _arpeggio(bar):
        return [early, late] if has_new_bass and adds_notes and _arpeggio(early) and _arpeggio(late) else [bar]
    return [early, late] if _arpeggio(early) or _arpeggio(late) else [bar]


def _part_labels(notes: list[Note]) -> list[tuple[float, str]]:
    chords = {chord[0].time: [note.pitch for note in chord] for chord in _chords(notes) if len(chord) > 1}
    is_riff = all(map(_is_power_chord, chords.values()))  # among other intervals, a fifth is only two voices
    full = {time: pitches for time, pitches in chords.items() if is_riff or _classes(pitches) >= 3}
    struck = [(time, name) for time, pitches in full.items() if (name := chord_name(pitches))]
    if struck and struck[0][0] == notes[0].time:
        return struck
    # A bass note and then a chord are one harmony, and named from that bass.
    spelt = _arpeggio(notes) if len({name for _, name in struck}) <= 1 else ""
    return [(notes[0].time, spelt)] if spelt or not struck else struck


def _chords(notes: list[Note]) -> list[list[Note]]:
    return [list(chord) for _, chord in groupby(notes, lambda note: note.time)]


def _classes(pitches: list[int]) -> int:
    return len({pitch % 12 for pitch in pitches})


def _is_power_chord(pitches: list[int]) -> bool:
    return pitches[1] - pitches[0] == 7 and pitches[0] <= HIGHEST_POWER_CHORD


def _arpeggio(notes: list[Note]) -> str:
    """The chord that these spell, unless they move by step or stay on one string as a tune does."""
    pitches = [note.pitch for note in notes]
    rarity, name = _reading(pitches)
    if not 3 <= _classes(pitches) <= 4 or rarity > RAREST_ARPEGGIO:
        return ""
    tops = [chord[-1] for chord in _chords(notes)]
    moves = [(before, after) for before, after in pairwise(tops) if before.pitch != after.pitch]
    steps = sum(abs(before.pitch - after.pitch) <= 2 for before, after in moves)
    along_string = sum(before.string == after.string != 0 for before, after in moves)
    return name if steps * 4 <= len(moves) and along_string * 2 <= len(moves) else ""
