from dataclasses import replace

import numpy as np
import pytest

from scenes.guitar.fingering.chords import in_order
from scenes.guitar.fingering.guitarist import Guitarist
from scenes.guitar.fingering.search import finger_piece
from scenes.guitar.fingering.strings import with_strings
from scenes.guitar.neck import STANDARD_TUNING
from scenes.guitar.piece import Note, Piece
from viewer.music.beats import Beats


def piece_of(notes, **more):
    return Piece("", in_order(notes), Beats.steady(4, 120, 4), np.zeros(1), np.ones(1), 120, **more)


def tune(pitches):
    return [Note(index / 4, 1 / 4, pitch) for index, pitch in enumerate(pitches)]


def chord(pitches):
    return [Note(0, 1, pitch) for pitch in pitches]


def tab(spots):
    return piece_of(
        Note(index / 4, 1 / 4, STANDARD_TUNING[string - 1] + fret, string, fret, finger=1)
        for index, (string, fret) in enumerate(spots)
    )


def spots(piece, transpose=0):
    return [(note.string, note.fret) for note in with_strings(piece, transpose).notes]


def test_easy_music_stays_in_first_position():
    assert [fret for _, fret in spots(piece_of(tune([48, 50, 52, 53, 55, 57, 59, 60])))] == [3, 0, 2, 3, 0, 2, 0, 1]
    assert spots(piece_of(chord([48, 52, 55, 60, 64]))) == [(5, 3), (4, 2), (3, 0), (2, 1), (1, 0)]


def test_a_high_tune_crosses_strings_and_does_not_leap():
    frets = [fret for _, fret in spots(piece_of(tune([76, 69, 74, 66, 76, 69])))]
    assert max(frets) - min(frets) <= 3


def test_a_long_note_gets_a_string_that_the_tune_does_not_need():
    notes = [Note(0, 2, 64), Note(0.5, 0.5, 69), Note(1, 0.5, 71)]
    assert finger_piece(piece_of(notes), Guitarist()).piece.notes[0].duration == 2


def test_marks_and_techniques_keep_a_note_off_the_open_string():
    for note in (Note(0, 1, 64, finger=4), Note(0, 1, 64, vibrato=True)):
        assert spots(piece_of([note])) == [(2, 5)]
    assert spots(piece_of([Note(0, 1, 57), Note(1, 1, 59, attack="hammer")])) == [(3, 2), (3, 4)]


def test_the_tuning_and_capo_are_the_pieces():
    drop_d = (*STANDARD_TUNING[:5], 38)
    assert spots(piece_of(tune([40, 66, 64]), tuning=drop_d, capo=2)) == [(6, 2), (1, 2), (2, 5)]


def test_a_transposed_tab_keeps_its_strings_and_marks_while_it_fits():
    piece = tab([(6, 5), (4, 7)])
    assert spots(piece, 2) == [(6, 7), (4, 9)]
    assert all(note.finger == 1 for note in with_strings(piece, -3).notes)


def test_a_transposed_tab_that_falls_off_the_neck_is_laid_out_again():
    moved = with_strings(tab([(1, 1), (1, 3)]), -4)
    assert [(note.pitch, note.string, note.fret, note.finger) for note in moved.notes] == [(61, 2, 2, 0), (63, 2, 4, 0)]


def test_a_pitch_below_the_guitar_is_marked_and_played_an_octave_up():
    result = finger_piece(with_strings(piece_of(tune([36]))), Guitarist())
    assert [note.pitch for note in result.piece.notes] == [48]
    assert [flaw.problem for flaw in result.flaws] == ["below the open string: played an octave higher"]


def test_a_seventh_note_is_marked_and_silent():
    result = finger_piece(piece_of(chord([40, 47, 52, 56, 59, 64, 68])), Guitarist())
    assert [(note.finger, note.pitch % 12) for note in result.piece.notes if not note.duration] in (
        [(0, 4)],
        [(0, 8)],
        [(0, 11)],
    )
    assert "more notes than strings: left out" in [flaw.problem for flaw in result.flaws]


@pytest.mark.parametrize("seed", range(6))
def test_choosing_strings_keeps_every_pitch_and_changes_nothing_the_second_time(seed):
    random = np.random.default_rng(seed)
    cells = {(int(random.integers(30)), int(random.integers(30, 95))) for _ in range(80)}
    piece = piece_of(Note(step / 4, random.choice([0.25, 1]), pitch) for step, pitch in cells)
    chosen = with_strings(piece, transpose=seed)
    assert [replace(note, pitch=note.pitch - seed, string=0, fret=0) for note in chosen.notes] == list(piece.notes)
    assert all(note.pitch == piece.tuning[note.string - 1] + note.fret for note in chosen.notes)
    assert with_strings(chosen) is chosen
    assert finger_piece(chosen, Guitarist()).flaws == finger_piece(piece, Guitarist(), seed).flaws
