"""The ways to lay one chord on the neck, or as much of it as a hand can hold."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from operator import add
from typing import NamedTuple

from scenes.guitar.fingering.chords import Chord, shape_of
from scenes.guitar.fingering.grips import OPEN, SILENT, Shape, grips_for
from scenes.guitar.fingering.guitarist import Guitarist
from scenes.guitar.neck import FRETS, STRINGS
from scenes.guitar.piece import Note, Piece

BEAM = 20  # partial voicings that are followed on

# The harm that is done to a note:
MOVED = 1.0  # to another string
OCTAVE = 6.0  # and a tenth more for each further one
DROPPED = 16.0
OUTER_VOICE, DOUBLED_VOICE = 2.0, 0.5  # factors for the top and the bass, and for an octave of another note
FRET = 0.001  # settles ties: for each fret from the written one, or else from the nut


class Spot(NamedTuple):
    string: int
    fret: int
    semitones: int = 0  # above the written pitch, in whole octaves


class Voicing(NamedTuple):
    harm: float
    spots: tuple[Spot | None, ...]  # for each note, unless it is dropped
    shape: Shape


class _Written(NamedTuple):
    """What matters of a note here, so that a chord is worked out once however often it comes."""

    pitch: int
    string: int
    fret: int
    touch: str


def is_playable(chord: Chord, open_frets: tuple[int, ...], guitarist: Guitarist) -> bool:
    """As it is written, on the strings that it names."""
    return (
        len({note.string for note in chord}) == len(chord)
        and all(open_frets[note.string - 1] <= note.fret <= FRETS or note.touch == "dead" for note in chord)
        and len(grips_for(shape_of(chord, open_frets), guitarist)) > 0
    )


def voicings(chord: Chord, piece: Piece, guitarist: Guitarist) -> tuple[Voicing, ...]:
    """Those that keep closest to what is written, the best first. There is always one."""
    notes = tuple(_Written(note.pitch, note.string, note.fret, note.touch) for note in chord)
    return _voicings(notes, piece.tuning, piece.open_frets, guitarist)


def string_nearest(note: Note, piece: Piece) -> int:
    """The string on which the note lies lowest, or least far below the nut."""
    frets = [note.pitch - pitch - capo for pitch, capo in zip(piece.tuning, piece.open_frets, strict=True)]
    return 1 + min(range(STRINGS), key=lambda string: (frets[string] < 0, abs(frets[string])))


@lru_cache(maxsize=1 << 12)
def _voicings(
    notes: tuple[_Written, ...], tuning: tuple[int, ...], open_frets: tuple[int, ...], guitarist: Guitarist
) -> tuple[Voicing, ...]:
    importances = _importances(notes)
    order = sorted(range(len(notes)), key=lambda index: -importances[index])
    beam = [Voicing(0.0, (None,) * len(notes), (SILENT,) * STRINGS)]
    for index in order:
        options = [(importances[index] * harm, spot) for harm, spot in _options(notes[index], tuning, open_frets)]
        trials = [(voicing.harm + harm, voicing, spot) for voicing in beam for harm, spot in options]
        trials.sort(key=lambda trial: trial[0])
        grown = (_with(voicing, harm, index, spot, notes[index], open_frets) for harm, voicing, spot in trials)
        beam = list(
            islice((voicing for voicing in grown if voicing and len(grips_for(voicing.shape, guitarist))), BEAM)
        )
    return tuple(voicing for voicing in beam if voicing.harm < beam[0].harm + MOVED * DOUBLED_VOICE / 2)


def _importances(notes: tuple[_Written, ...]) -> list[float]:
    pitches = [note.pitch for note in notes]
    outer, names = (min(pitches), max(pitches)), [pitch % 12 for pitch in pitches]
    return [OUTER_VOICE if pitch in outer else DOUBLED_VOICE if names.count(pitch % 12) > 1 else 1 for pitch in pitches]


def _options(
    note: _Written, tuning: tuple[int, ...], open_frets: tuple[int, ...]
) -> Iterator[tuple[float, Spot | None]]:
    yield DROPPED, None
    if note.string and (note.touch == "dead" or open_frets[note.string - 1] <= note.fret <= FRETS):
        yield 0.0, Spot(note.string, note.fret)
    if note.string and note.touch in ("dead", "harmonic"):
        return
    nearest = min(max(note.pitch, min(map(add, tuning, open_frets))), max(tuning) + FRETS)
    for string, (open_pitch, capo) in enumerate(zip(tuning, open_frets, strict=True), 1):
        for fret in range(capo + (note.pitch - open_pitch - capo) % 12, FRETS + 1, 12):
            semitones = open_pitch + fret - note.pitch
            if abs(open_pitch + fret - nearest) <= 12 and (string, fret) != (note.string, note.fret):
                harm = MOVED * (note.string not in (0, string)) + FRET * abs(fret - note.fret)
                yield harm + (OCTAVE * (0.9 + abs(semitones) / 120) if semitones else 0), Spot(string, fret, semitones)


def _with(
    voicing: Voicing, harm: float, index: int, spot: Spot | None, note: _Written, open_frets: tuple[int, ...]
) -> Voicing | None:
    """With one more note, unless its string is taken."""
    if spot is None:
        return voicing._replace(harm=harm)
    if any(other and other.string == spot.string for other in voicing.spots):
        return None
    spots, shape = list(voicing.spots), list(voicing.shape)
    spots[index] = spot
    if note.touch != "dead":
        shape[spot.string - 1] = OPEN if spot.fret == open_frets[spot.string - 1] else spot.fret
    return Voicing(harm, tuple(spots), tuple(shape))
