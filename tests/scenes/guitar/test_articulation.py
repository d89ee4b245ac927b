"""The picking hand's strokes, and the push of a bend."""

import numpy as np
import pytest

from scenes.guitar.articulation import SEMITONE_PUSH, plan_strokes, push_curve, strike_times
from scenes.guitar.hand.anatomy import INDEX, MIDDLE, RING
from tests.support.guitar import make_chord, make_note, make_piece


def test_strums_go_down_on_the_beat_and_up_between():
    struck = strike_times(make_piece([*make_chord(1, "320003", "210003", 0.25), *make_chord(1.25, "320003", "210003")]))
    assert [note.string for note in sorted(struck, key=struck.get)] == [6, 5, 4, 3, 2, 1, 1, 2, 3, 4, 5, 6]


def test_each_treble_string_has_its_own_finger_and_a_quick_run_alternates():
    def digits(notes):
        return [stroke.digit for stroke in plan_strokes(make_piece(notes))]

    assert digits([make_note(3 - string, string, 0) for string in (3, 2, 1)]) == [INDEX, MIDDLE, RING]
    assert digits([make_note(0.2 * index, 3, index) for index in range(4)]) == [INDEX, MIDDLE, INDEX, MIDDLE]


@pytest.mark.parametrize(("string", "direction"), [(1, 1), (6, -1)])
def test_a_bend_pushes_its_string_towards_the_middle_and_lets_it_back(string, direction):
    times, pushes = push_curve(make_note(1, string, 7, 3, 1, bend=((0, 0), (0.5, 1), (1, 1))))
    assert pushes[0] == pushes[-1] == 0
    assert np.interp(1.75, times, pushes) == pytest.approx(direction * SEMITONE_PUSH)
