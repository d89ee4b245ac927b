"""Where the fretting hand puts its fingers, and when."""

from itertools import combinations

import numpy as np
import pytest

from scenes.guitar.articulation import SEMITONE_PUSH
from scenes.guitar.hand.anatomy import PAD, POSTURE, THUMB, pose_bones
from scenes.guitar.hand.fretting import FRETTING_LIMITS, FrettingHand, plan_fretting
from scenes.guitar.hand.postures import BUILT_IN_POSTURES, read_postures
from scenes.guitar.neck import FRET_X, MM, NECK_DEPTH, string_point
from scenes.guitar.settings import BUILT_IN_PIECES
from tests.support.guitar import fingertips, make_chord, make_note, make_piece, muted_notes
from tests.support.scenes import guitar
from viewer.progress import no_progress

FPS = 60


def animate(notes, size=1.0, has_sympathy=True):
    hand = FrettingHand(size, read_postures(BUILT_IN_POSTURES), has_sympathy)
    return plan_fretting(make_piece(notes), hand, no_progress)


def is_fretting(tip, string, fret):
    return FRET_X[fret - 1] < tip[0] <= FRET_X[fret] and np.linalg.norm(tip - string_point(string, tip[0])) < 6 * MM


@pytest.mark.parametrize("size", [0.85, 1, 1.15])
@pytest.mark.parametrize("frets, fingers", [("x32010", "032010"), ("320003", "210003"), ("x02220", "001230")])
def test_each_fingertip_is_behind_its_fret_and_the_thumb_behind_the_neck(frets, fingers, size):
    notes = make_chord(0, frets, fingers)
    hand = animate(notes, size)
    tips = fingertips(hand, 0.5)
    assert all(is_fretting(tips[note.finger - 1], note.string, note.fret) for note in notes if note.finger)
    assert -NECK_DEPTH - 14 * MM < pose_bones(hand.pose(0.5), size).points[THUMB, PAD, 1] < -NECK_DEPTH


def test_a_lone_finger_is_just_behind_its_fret_and_crowded_ones_go_back():
    assert FRET_X[2] - fingertips(animate([make_note(0, 4, 2, 1)]), 0)[0, 0] < 8 * MM
    index, middle, ring = fingertips(animate(make_chord(0, "x02220", "001230")), 0)[:3, 0]
    assert index + 6 * MM < middle < ring - 6 * MM


def test_a_barre_lies_flat_over_every_string():
    _, *joints = pose_bones(animate(make_chord(0, "133211", "134211")).pose(0.5)).joints[0]
    assert all(0 < x < FRET_X[1] and y < 14 * MM for x, y, _ in joints)
    assert joints[-1][2] > string_point(6, 0)[2]


def test_a_finger_is_down_early_unless_it_would_stop_the_note_before():
    hand = animate([make_note(0, 3, 5, 1), make_note(0.5, 2, 7, 3), make_note(1, 2, 8, 4)])
    assert is_fretting(fingertips(hand, 0.46)[2], 2, 7)
    assert fingertips(hand, 0.96)[3, 1] > 5 * MM and is_fretting(fingertips(hand, 1)[3], 2, 8)


def test_a_pull_off_has_both_fingers_down_and_a_slide_stays_on_its_string():
    hand = animate(
        [make_note(0, 2, 8, 4), make_note(0.5, 2, 5, 1, attack="pull", slide=4), make_note(1, 2, 9, 1, attack="slid")]
    )
    assert is_fretting(fingertips(hand, 0.1)[0], 2, 5) and is_fretting(fingertips(hand, 0.1)[3], 2, 8)
    path = np.array([fingertips(hand, time)[0] for time in np.linspace(0.5, 1, 30)])
    assert path[:, 1].max() < 4 * MM and is_fretting(path[-1], 2, 9)


def test_a_bend_pushes_the_string_with_fingers_behind_it_and_vibrato_shakes_it():
    hand = animate([make_note(0, 3, 7, 3, 1, bend=((0, 0), (0.3, 2), (1, 2))), make_note(2, 3, 7, 3, 2, vibrato=True)])
    assert (fingertips(hand, 0.7) - fingertips(hand, 0))[1:3, 2] == pytest.approx(SEMITONE_PUSH * 2**0.5, abs=2.5 * MM)
    assert 1.5 * MM < np.ptp([fingertips(hand, time)[2, 2] for time in np.linspace(2.5, 2.8, 20)]) < 4 * MM


def test_sympathy_moves_the_free_fingers_and_not_the_note():
    sympathetic, independent = (animate([make_note(0, 1, 5, 3)], has_sympathy=is_on) for is_on in (True, False))
    assert np.degrees(np.abs(sympathetic.pose(0) - independent.pose(0))[POSTURE].max()) > 4
    assert np.linalg.norm(fingertips(sympathetic, 0)[2] - fingertips(independent, 0)[2]) < MM


def test_a_long_shift_is_made_under_an_open_string_and_cuts_no_note_short():
    hand = animate([make_note(0, 2, 3, 2, 0.25), make_note(0.25, 1, 0, 0, 0.75), make_note(1, 1, 17, 1)])
    assert is_fretting(fingertips(hand, 0.17)[1], 2, 3) and is_fretting(fingertips(hand, 1)[0], 1, 17)


def test_a_leap_with_no_time_for_it_is_late_rather_than_impossibly_fast():
    hand = animate([make_note(0.05 * index, 1, (1, 22)[index % 2], 1, 0.05) for index in range(6)])
    path = np.array([fingertips(hand, frame / 240) for frame in range(400)])
    assert np.linalg.norm(np.diff(path, axis=0), axis=-1).max() * 240 < 4
    assert is_fretting(path[-1, 0], 1, 22)


@pytest.mark.parametrize("name", BUILT_IN_PIECES)
def test_a_built_in_piece_is_played_cleanly(name):
    performance = guitar(piece=name).performance
    notes = performance.piece.notes
    poses = np.array([performance.fretting.pose(frame / FPS) for frame in range(int(performance.piece.duration * FPS))])
    fingers = np.array([pose_bones(pose).joints[:4] for pose in poses])
    assert not performance.flaws and not muted_notes(notes, fingers, FPS)
    assert (FRETTING_LIMITS[0] <= poses).all() and (poses <= FRETTING_LIMITS[1]).all()
    tips = fingers[:, :, -1]
    assert min(np.linalg.norm(tips[:, a] - tips[:, b], axis=-1).min() for a, b in combinations(range(4), 2)) > 10 * MM
    assert tips[..., 1].max() < 35 * MM
