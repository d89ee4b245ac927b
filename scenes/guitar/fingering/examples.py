"""Reads the half of the guitarists' fingerings that the weights are fitted on. The other half judges them."""

import csv
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path

import numpy as np

from scenes.guitar.fingering.chords import Chord, chords_of
from scenes.guitar.fingering.guitarist import Guitarist
from scenes.guitar.fingering.onsets import onsets_of
from scenes.guitar.fingering.voicings import is_playable
from scenes.guitar.neck import STANDARD_TUNING, STRINGS
from scenes.guitar.piece import Note

QUARTER = 0.75  # seconds, at 80 beats a minute
PASSAGE = 32  # onsets
SCALES = ((0, 2, 4, 5, 7, 9, 11), (0, 2, 3, 5, 7, 8, 11), (0, 3, 5, 7, 10), range(12))  # semitones above the key
DRILL_POSITIONS = (1, 1, 1, 1, *range(1, 11))  # a learner spends the longest in the first
DRILL_STEPS = (0.125, 0.25, 0.5)  # seconds


@dataclass(frozen=True, eq=False)
class Example:
    source: str  # a chord's shape, or a piece's name
    onsets: np.ndarray  # with the guitarist's fingers as pins
    also_right: frozenset[tuple[int, ...]] = frozenset()  # all of a chord's listed grips


def chord_examples(folder: Path) -> Iterator[Example]:
    """One for each shape, wherever on the neck it first comes, with its commonest fingering."""
    chords: dict[str, Chord] = {}
    grips: dict[str, Counter[tuple[int, ...]]] = defaultdict(Counter)
    for row in _rows(folder / "chords.tsv"):
        if row["check"] != "ok":
            continue
        frets = {STRINGS - at: int(fret) for at, fret in enumerate(row["frets"].split()) if fret != "x"}
        lowest = min((fret for fret in frets.values() if fret), default=0)
        shape = str(tuple((string, fret and fret - lowest + 1) for string, fret in frets.items()))
        if lowest and _is_even(shape):
            chords.setdefault(shape, [Note(0.0, 1.0, 0, string, fret) for string, fret in frets.items()])
            grips[shape][tuple(map(int, row["fingers"].split()[::-1]))] += 1
    for shape, chord in chords.items():
        if is_playable(chord, (0,) * STRINGS, Guitarist()):
            [(grip, _)] = grips[shape].most_common(1)
            pinned = [replace(note, finger=grip[note.string - 1]) for note in chord]
            yield Example(shape, onsets_of([pinned], 0), frozenset(grips[shape]))


def piece_examples(folder: Path) -> Iterator[Example]:
    """Short passages with the editors' marks, less the chords that were put on impossible strings."""
    pieces: dict[str, list[Note]] = defaultdict(list)
    for row in _rows(folder / "mutopia" / "notes.tsv"):
        if _is_even(row["piece"]) and row["fret"] and int(row["fret"]) >= 0:
            time, duration = (QUARTER * float(row[name]) for name in ("onset_quarters", "duration_quarters"))
            finger = int(row["human_finger"]) if row["human_finger"] in ("1", "2", "3", "4") else 0
            spot = int(row["string_1_is_high_e"]), int(row["fret"])
            pieces[row["piece"]].append(Note(time, duration, int(row["midi"]), *spot, finger))
    for name, notes in pieces.items():
        chords = [chord for chord in chords_of(notes) if is_playable(chord, (0,) * STRINGS, Guitarist())]
        for start in range(0, len(chords), PASSAGE):
            onsets = onsets_of(chords[start : start + PASSAGE], 0)
            if onsets["pin"].any():
                yield Example(name, onsets)


def drill_examples() -> Iterator[Example]:
    """Our own scales, fingered by the teacher's rule of one finger to a fret.

    Editors mark the fingers that a player would not expect, so their marks alone would teach that this rule is rare.
    """
    random = np.random.default_rng(0)
    for scale, position in product(SCALES, DRILL_POSITIONS):
        key, frets = random.integers(12), range(position if position > 1 else 0, position + 4)
        by_pitch = {_pitch(string, fret): (string, fret) for string in range(STRINGS, 0, -1) for fret in frets}
        run = [by_pitch[pitch] for pitch in sorted(by_pitch) if (pitch - key) % 12 in scale]
        yield _drill([(string, fret, fret and fret - position + 1) for string, fret in run], random.choice(DRILL_STEPS))
    for step in DRILL_STEPS:  # chromatic, with a shift after each four: along a string, and across them
        along = [[(string, position) for position in (1, 5, 9)] for string in (1, 3, 5)]
        across = [[(string, lowest + string - 1) for string in range(6, 0, -1)] for lowest in (1, 4)]
        for places in along + across:
            spots = [(string, position + finger - 1, finger) for string, position in places for finger in (1, 2, 3, 4)]
            yield _drill(spots, step)


def _drill(run: list[tuple[int, int, int]], step: float) -> Example:
    """Up and down a run of string, fret and finger."""
    chords = [[Note(at * step, step, _pitch(*spot[:2]), *spot)] for at, spot in enumerate(run + run[-2::-1])]
    return Example("drill", onsets_of(chords, 0))


def _pitch(string: int, fret: int) -> int:
    return STANDARD_TUNING[string - 1] + fret


def _rows(path: Path) -> list[dict[str, str]]:
    return list(csv.DictReader(path.read_text(encoding="utf-8").splitlines(), delimiter="\t"))


def _is_even(key: str) -> bool:
    return zlib.crc32(key.encode()) % 2 == 0
