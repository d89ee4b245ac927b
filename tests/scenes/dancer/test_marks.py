"""Counting a clip, and marking its counts."""

import numpy as np

from scenes.dancer.counting import PHASE_COUNTS, MotionCurves, find_tempo_hypotheses
from scenes.dancer.marks import MAX_SEGMENT_COUNTS, mark_mocap
from tests.support.rigs import dance
from viewer.motion.humanoid import mirror_clip


def test_a_take_with_no_music_is_counted_on_its_own_beats_in_phases():
    curves = MotionCurves.of(dance().world_positions(), 30)
    hypothesis = min(find_tempo_hypotheses(curves, np.zeros(240)), key=lambda hypothesis: abs(hypothesis.period - 0.5))
    assert np.abs((hypothesis.frames / 15 + 0.5) % 1 - 0.5).mean() < 0.12
    assert set(np.diff(hypothesis.phases) % PHASE_COUNTS) == {1}
    assert hypothesis.is_break[hypothesis.phases == 0].all()
    assert 2 < hypothesis.is_break.sum() < len(hypothesis.is_break)


def test_the_mirrored_marks_of_a_clip_are_the_marks_of_its_mirror_image():
    marks, of_mirror = mark_mocap(dance()), mark_mocap(mirror_clip(dance()))
    for field in ("time", "yaw", "anchor", "features", "pose"):
        np.testing.assert_allclose(marks[field][marks["mirrored"]], of_mirror[field][~of_mirror["mirrored"]], atol=1e-3)


def test_no_segment_runs_on_into_another_tempo_hypothesis():
    marks = mark_mocap(dance())
    ends = marks[np.arange(len(marks)) + marks["room"]]
    assert marks["room"].max() == MAX_SEGMENT_COUNTS
    assert (ends["period"] == marks["period"]).all() and (ends["time"] >= marks["time"]).all()


def test_a_take_with_known_beats_is_counted_on_them_alone():
    times, numbers = 0.1 + 0.5 * np.arange(15), np.arange(15) - 3
    marks = mark_mocap(dance(), (times, numbers))
    marks = marks[~marks["mirrored"] & ~marks["is_hold"]]
    plain, double = marks[np.isnan(marks["offbeat"])], marks[np.isfinite(marks["offbeat"])]
    np.testing.assert_allclose(plain["time"], times, atol=0.02)
    assert (plain["phase"] == numbers % PHASE_COUNTS).all()
    np.testing.assert_allclose(double["time"], times[numbers % 2 == 0], atol=0.02)
    np.testing.assert_allclose(double["offbeat"][:-1], times[numbers % 2 == 1][1:-1], atol=0.02)


def test_each_hold_starts_in_a_pose_that_some_count_leads_into_and_hardly_moves():
    marks = mark_mocap(dance())
    arrivals = marks[np.flatnonzero(marks["since_pose"] == -1) + 1]
    holds = marks[marks["is_hold"]].reshape(-1, MAX_SEGMENT_COUNTS + 1)
    assert len(holds) >= 2
    assert set(holds["time"][:, 0]) == set(arrivals["time"])
    assert np.ptp(holds["time"], axis=1).max() < 0.1
