"""The strings and frets that are chosen for notes that have none, and for transposed tabs."""

from dataclasses import replace

import numpy as np
import pytest

from scenes.guitar.fingering.guitarist import AVERAGE_GUITARIST
from scenes.guitar.fingering.search import finger_piece
from scenes.guitar.fingering.strings import assign_strings
from scenes.guitar.neck import STANDARD_TUNING
from scenes.guitar.piece import Note
from tests.support.guitar import make_note, make_piece


def melody(pitches):
    return [Note(index / 4, 1 / 4, pitch) for index, pitch in enumerate(pitches)]


def chord(pitches):
    return [Note(0, 1, pitch) for pitch in pitches]


def tab(frets):
    return make_piece(
        make_note(index / 4, string, fret, finger=1, duration=1 / 4) for index, (string, fret) in enumerate(frets)
    )


def chosen_frets(piece, transpose=0):
    return [(note.string, note.fret) for note in assign_strings(piece, transpose).notes]


def test_easy_music_stays_in_first_position():
    scale = make_piece(melody([48, 50, 52, 53, 55, 57, 59, 60]))
    assert [fret for _, fret in chosen_frets(scale)] == [3, 0, 2, 3, 0, 2, 0, 1]
    assert chosen_frets(make_piece(chord([48, 52, 55, 60, 64]))) == [(5, 3), (4, 2), (3, 0), (2, 1), (1, 0)]


def test_a_high_tune_crosses_strings_and_does_not_leap():
    frets = [fret for _, fret in chosen_frets(make_piece(melody([76, 69, 74, 66, 76, 69])))]
    assert max(frets) - min(frets) <= 3


def test_a_long_note_gets_a_string_that_the_tune_does_not_need():
    notes = [Note(0, 2, 64), Note(0.5, 0.5, 69), Note(1, 0.5, 71)]
    assert finger_piece(make_piece(notes), AVERAGE_GUITARIST).piece.notes[0].duration == 2


def test_marks_and_techniques_keep_a_note_off_the_open_string():
    for note in (Note(0, 1, 64, finger=4), Note(0, 1, 64, vibrato=True)):
        assert chosen_frets(make_piece([note])) == [(2, 5)]
    assert chosen_frets(make_piece([Note(0, 1, 57), Note(1, 1, 59, attack="hammer")])) == [(3, 2), (3, 4)]


def test_the_tuning_and_capo_are_the_pieces():
    drop_d = (*STANDARD_TUNING[:5], 38)
    assert chosen_frets(make_piece(melody([40, 66, 64]), tuning=drop_d, capo=2)) == [(6, 2), (1, 2), (2, 5)]


def test_a_transposed_tab_keeps_its_strings_and_marks_while_it_fits():
    piece = tab([(6, 5), (4, 7)])
    assert chosen_frets(piece, 2) == [(6, 7), (4, 9)]
    assert all(note.finger == 1 for note in assign_strings(piece, -3).notes)


def test_a_transposed_tab_that_falls_off_the_neck_is_laid_out_again():
    moved = assign_strings(tab([(1, 1), (1, 3)]), -4)
    assert [(note.pitch, note.string, note.fret, note.finger) for note in moved.notes] == [(61, 2, 2, 0), (63, 2, 4, 0)]


@pytest.mark.parametrize("seed", range(6))
def test_choosing_strings_keeps_every_pitch_and_changes_nothing_the_second_time(seed):
    random = np.random.default_rng(seed)
    cells = {(int(random.integers(30)), int(random.integers(30, 95))) for _ in range(80)}
    piece = make_piece(Note(step / 4, random.choice([0.25, 1]), pitch) for step, pitch in cells)
    chosen = assign_strings(piece, transpose=seed)
    assert [replace(note, pitch=note.pitch - seed, string=0, fret=0) for note in chosen.notes] == list(piece.notes)
    assert all(note.pitch == piece.tuning[note.string - 1] + note.fret for note in chosen.notes)
    assert assign_strings(chosen) is chosen
    assert finger_piece(chosen, AVERAGE_GUITARIST).flaws == finger_piece(piece, AVERAGE_GUITARIST, seed).flaws
