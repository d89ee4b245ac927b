"""Voicings: the ways to lay one chord on the neck, and the nearest playable one when it cannot be played as written."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import islice
from operator import add
from typing import NamedTuple

from scenes.guitar.fingering.guitarist import OPEN, SILENT, ChordShape, Guitarist, find_grips, is_playable
from scenes.guitar.neck import FRETS, STRINGS
from scenes.guitar.piece import Attack, Chord, Note, Piece

BEAM_WIDTH = 20  # partial voicings that are kept after each note

# The costs of changing a note:
STRING_CHANGE_COST = 1.0
OCTAVE_CHANGE_COST = 6.0  # and a tenth more for each further octave
OMISSION_COST = 16.0
FRET_COST = 0.001  # breaks ties: for each fret from the written one, or from the nut if none is written
OUTER_VOICE_WEIGHT = 2.0  # scales those costs for the top and the bass note
DOUBLED_VOICE_WEIGHT = 0.5  # and for an inner note that the chord has in another octave too


class NotePlacement(NamedTuple):
    """Where on the neck a note is played."""

    string: int
    fret: int
    semitones: int = 0  # above the written pitch, in whole octaves


class Voicing(NamedTuple):
    """A placement for each note of a chord."""

    cost: float  # of its changes to what is written
    placements: tuple[NotePlacement | None, ...]  # None for a note that is left out
    shape: ChordShape


def find_voicings(chord: Chord, piece: Piece, guitarist: Guitarist) -> tuple[Voicing, ...]:
    """The playable voicings that are closest to what is written, cheapest first. There is always at least one."""
    # With only the fields that matter, so that a repeated chord is found in the cache.
    notes = tuple(Note(0, 0, note.pitch, note.string, note.fret, touch=note.touch) for note in chord)
    return _search_voicings(notes, piece.tuning, piece.open_frets, guitarist)


def make_playable(chord: Chord, piece: Piece, guitarist: Guitarist) -> tuple[Chord, list[Note], list[tuple[Note, str]]]:
    """Changes a chord as little as possible so that the guitarist can play it.

    Returns the notes that are played, those that are left out, and each changed note with a message for the user.
    """
    if is_playable(chord, piece.open_frets, guitarist):
        return chord, [], []
    played, left_out, problems = [], [], []
    for written, placement in zip(chord, find_voicings(chord, piece, guitarist)[0].placements, strict=True):
        if placement == NotePlacement(written.string, written.fret):
            played.append(written)
            continue
        if placement is None:
            left_out.append(note := replace(written, finger=0, duration=0.0))
        else:
            played.append(note := _move_note(written, placement, piece.open_frets[placement.string - 1]))
        cause = _describe_cause(written, chord, piece.open_frets, guitarist)
        problems.append((note, f"{cause}: {_describe_change(placement)}"))
    return played, left_out, problems


@lru_cache(maxsize=1 << 12)
def _search_voicings(
    notes: tuple[Note, ...], tuning: tuple[int, ...], open_frets: tuple[int, ...], guitarist: Guitarist
) -> tuple[Voicing, ...]:
    """A beam search that places one note at a time, the most important first."""
    weights = _voice_weights([note.pitch for note in notes])
    beam = [Voicing(0.0, (None,) * len(notes), (SILENT,) * STRINGS)]
    for index in sorted(range(len(notes)), key=lambda index: -weights[index]):
        note, weight = notes[index], weights[index]
        options = list(_candidate_placements(note, tuning, open_frets))
        trials = [(voicing.cost + weight * cost, voicing, option) for voicing in beam for cost, option in options]
        trials.sort(key=lambda trial: trial[0])
        extended = (_extend(voicing, cost, index, option, note, open_frets) for cost, voicing, option in trials)
        playable = (voicing for voicing in extended if voicing and len(find_grips(voicing.shape, guitarist)))
        beam = list(islice(playable, BEAM_WIDTH))
    max_cost = beam[0].cost + STRING_CHANGE_COST * DOUBLED_VOICE_WEIGHT / 2  # so they differ only in `FRET_COST`
    return tuple(voicing for voicing in beam if voicing.cost < max_cost)


def _voice_weights(pitches: list[int]) -> list[float]:
    outer, pitch_classes = (min(pitches), max(pitches)), [pitch % 12 for pitch in pitches]
    inner_weights = {pitch: DOUBLED_VOICE_WEIGHT if pitch_classes.count(pitch % 12) > 1 else 1 for pitch in pitches}
    return [OUTER_VOICE_WEIGHT if pitch in outer else inner_weights[pitch] for pitch in pitches]


def _candidate_placements(
    note: Note, tuning: tuple[int, ...], open_frets: tuple[int, ...]
) -> Iterator[tuple[float, NotePlacement | None]]:
    """The costs and placements open to one note: left out, as written, on another string, or in another octave."""
    yield OMISSION_COST, None
    if note.string and (note.touch == "dead" or open_frets[note.string - 1] <= note.fret <= FRETS):
        yield 0.0, NotePlacement(note.string, note.fret)
    if note.string and note.touch in ("dead", "harmonic"):
        return
    nearest_in_range = min(max(note.pitch, min(map(add, tuning, open_frets))), max(tuning) + FRETS)
    for string, (nut_pitch, open_fret) in enumerate(zip(tuning, open_frets, strict=True), 1):
        for fret in range(open_fret + (note.pitch - nut_pitch - open_fret) % 12, FRETS + 1, 12):
            semitones = nut_pitch + fret - note.pitch
            if abs(nut_pitch + fret - nearest_in_range) <= 12 and (string, fret) != (note.string, note.fret):
                cost = STRING_CHANGE_COST * (note.string not in (0, string)) + FRET_COST * abs(fret - note.fret)
                cost += OCTAVE_CHANGE_COST * (0.9 + abs(semitones) / 120) if semitones else 0
                yield cost, NotePlacement(string, fret, semitones)


def _extend(
    voicing: Voicing, cost: float, index: int, placement: NotePlacement | None, note: Note, open_frets: tuple[int, ...]
) -> Voicing | None:
    """The voicing with note `index` placed and a new total cost, or None if that string is taken."""
    if placement is None:
        return voicing._replace(cost=cost)
    if any(other and other.string == placement.string for other in voicing.placements):
        return None
    placements, shape = list(voicing.placements), list(voicing.shape)
    placements[index] = placement
    if note.touch != "dead":
        shape[placement.string - 1] = OPEN if placement.fret == open_frets[placement.string - 1] else placement.fret
    return Voicing(cost, tuple(placements), tuple(shape))


def _move_note(note: Note, placement: NotePlacement, open_fret: int) -> Note:
    """The note at a new placement. It is now picked, and loses its finger and any slide that no longer fits."""
    string, fret, semitones = placement
    attack: Attack = note.attack if note.is_picked else "pluck"
    slide = note.slide if open_fret < fret and open_fret < fret + note.slide <= FRETS else 0
    return replace(note, pitch=note.pitch + semitones, string=string, fret=fret, finger=0, attack=attack, slide=slide)


def _describe_cause(note: Note, chord: Chord, open_frets: tuple[int, ...], guitarist: Guitarist) -> str:
    if len(chord) > STRINGS:
        return "more notes than strings"
    if note.fret > FRETS:
        return "past the last fret"
    if note.fret < open_frets[note.string - 1]:
        return "below the open string"
    if len({other.string for other in chord}) < len(chord):
        return "two notes on one string"
    frets = {other.fret for other in chord if other.fret > open_frets[other.string - 1] and other.touch != "dead"}
    is_stretch = 1 < len(frets) <= len(guitarist.fingers) <= max(frets) - min(frets)
    return "too wide a stretch" if is_stretch else "too few fingers"


def _describe_change(placement: NotePlacement | None) -> str:
    if placement is None:
        return "left out"
    if not placement.semitones:
        return f"moved to string {placement.string}"
    octaves = abs(placement.semitones) // 12
    interval = "an octave" if octaves == 1 else f"{octaves} octaves"
    return f"played {interval} {'higher' if placement.semitones > 0 else 'lower'}"
