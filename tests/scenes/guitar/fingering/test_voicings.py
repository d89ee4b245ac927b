"""Notes and chords that cannot be played as they are written."""

import pytest

from scenes.guitar.fingering.guitarist import AVERAGE_GUITARIST
from scenes.guitar.fingering.search import finger_piece
from scenes.guitar.fingering.strings import assign_strings
from scenes.guitar.piece import Note
from tests.support.guitar import make_note, make_piece


@pytest.mark.parametrize(
    ("frets", "problem", "semitones"),
    [
        ([(3, 26)], "past the last fret: moved to string 2", 0),
        ([(1, 27)], "past the last fret: played an octave lower", -12),
        ([(2, 3), (2, 5)], "two notes on one string: moved to string 3", 0),
        ([(6, 1), (3, 12)], "too wide a stretch: moved to string 1", 0),
    ],
)
def test_the_unplayable_is_marked_and_played_as_nearly_as_it_can_be(frets, problem, semitones):
    notes = [make_note(4, string, fret, duration=0.25) for string, fret in frets]
    result = finger_piece(make_piece(notes), AVERAGE_GUITARIST)
    assert [(flaw.bar, flaw.problem) for flaw in result.flaws] == [(3, problem)]
    assert sum(note.pitch for note in result.piece.notes) == sum(note.pitch for note in notes) + semitones


def test_a_pitch_below_the_guitar_is_marked_and_played_an_octave_up():
    result = finger_piece(assign_strings(make_piece([Note(0, 1 / 4, 36)])), AVERAGE_GUITARIST)
    assert [note.pitch for note in result.piece.notes] == [48]
    assert [flaw.problem for flaw in result.flaws] == ["below the open string: played an octave higher"]


def test_a_seventh_note_is_marked_and_silent():
    result = finger_piece(make_piece(Note(0, 1, pitch) for pitch in (40, 47, 52, 56, 59, 64, 68)), AVERAGE_GUITARIST)
    [silent] = [note for note in result.piece.notes if not note.duration]
    assert silent.finger == 0 and silent.pitch % 12 in (4, 8, 11)
    assert "more notes than strings: left out" in [flaw.problem for flaw in result.flaws]
