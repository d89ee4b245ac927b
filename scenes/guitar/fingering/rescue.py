"""Makes the nearest playable chord of one that no hand can play, and says what was wrong."""

from dataclasses import replace

from scenes.guitar.fingering.chords import Chord
from scenes.guitar.fingering.guitarist import Guitarist
from scenes.guitar.fingering.voicings import Spot, is_playable, voicings
from scenes.guitar.neck import FRETS, STRINGS
from scenes.guitar.piece import Note, Piece


def rescued(chord: Chord, piece: Piece, guitarist: Guitarist) -> tuple[Chord, list[Note], list[tuple[Note, str]]]:
    """The notes that are played, those that stay silent, and each changed note with its problem."""
    if is_playable(chord, piece.open_frets, guitarist):
        return chord, [], []
    played, silent, problems = [], [], []
    for written, spot in zip(chord, voicings(chord, piece, guitarist)[0].spots, strict=True):
        if spot == Spot(written.string, written.fret):
            played.append(written)
            continue
        if spot is None:
            silent.append(note := replace(written, finger=0, duration=0.0))
        else:
            played.append(note := _moved(written, spot, piece.open_frets[spot.string - 1]))
        problems.append((note, f"{_cause(written, chord, piece.open_frets, guitarist)}: {_remedy(spot)}"))
    return played, silent, problems


def _moved(note: Note, spot: Spot, capo: int) -> Note:
    return replace(
        note,
        pitch=note.pitch + spot.semitones,
        string=spot.string,
        fret=spot.fret,
        finger=0,
        attack=note.attack if note.is_picked else "pluck",
        slide=note.slide if capo < spot.fret and capo < spot.fret + note.slide <= FRETS else 0,
    )


def _cause(note: Note, chord: Chord, open_frets: tuple[int, ...], guitarist: Guitarist) -> str:
    if len(chord) > STRINGS:
        return "more notes than strings"
    if note.fret > FRETS:
        return "past the last fret"
    if note.fret < open_frets[note.string - 1]:
        return "below the open string"
    if len({other.string for other in chord}) < len(chord):
        return "two notes on one string"
    frets = {other.fret for other in chord if other.fret > open_frets[other.string - 1] and other.touch != "dead"}
    if len(frets) <= 1 or len(frets) > len(guitarist.fingers):
        return "too few fingers"
    return "too wide a stretch" if max(frets) - min(frets) >= len(guitarist.fingers) else "too few fingers"


def _remedy(spot: Spot | None) -> str:
    if spot is None:
        return "left out"
    if not spot.semitones:
        return f"moved to string {spot.string}"
    octaves = abs(spot.semitones) // 12
    return (
        f"played {'an octave' if octaves == 1 else f'{octaves} octaves'} {'higher' if spot.semitones > 0 else 'lower'}"
    )
