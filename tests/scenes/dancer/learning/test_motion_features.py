"""Motion features measure what they name, and are the same in a video and in a clip."""

from dataclasses import replace

import numpy as np
import pytest

from scenes.dancer.footage.poses import JOINTS, FrameStatus, PoseTrack
from scenes.dancer.learning import motion_features
from scenes.dancer.learning.motion_features import (
    OPPOSITE_LIMBS,
    SPEED_SCALE,
    extract_motion_features,
    front_view,
    mean_speeds,
    valid_counts,
)
from tests.support.rigs import dance
from viewer.math import quaternions as quat
from viewer.motion.humanoid import HUMANOID, MIRROR_BONES

EDGES = np.arange(1, 7.1, 0.5)
COUNTS = EDGES[:-1], EDGES[1:]


def waving_track(angle_at, fps=60):
    """A track in which the left forearm swings across the image, and all else is still."""
    angles = angle_at(np.arange(8 * fps) / fps)
    track = PoseTrack.project(np.tile(HUMANOID.rest_positions, (len(angles), 1, 1)), fps)
    elbow, wrist = JOINTS.index("leftLowerArm"), JOINTS.index("leftHand")
    track.points[:, wrist] = track.points[:, elbow] + 0.25 * np.column_stack([np.cos(angles), np.sin(angles)])
    return track


@pytest.mark.parametrize("seed", range(4))
def test_a_swing_that_stops_on_each_beat_has_its_angle_speed_and_motion_beats(seed):
    swing = np.random.default_rng(seed).uniform(0.5, 1.1)
    found = extract_motion_features(waving_track(lambda time: swing / 2 * np.cos(2 * np.pi * time)), *COUNTS)
    forearm = found[:, 1].mean(axis=0)
    radians = SPEED_SCALE * np.expm1(forearm)
    assert radians[motion_features.DELTA_ANGLE] == pytest.approx(swing, rel=0.11)
    assert radians[motion_features.PEAK_SPEED] == pytest.approx(swing * np.pi / 2, rel=0.08)
    assert mean_speeds(found)[:, 1] == pytest.approx(swing, rel=0.08)
    assert min(forearm[1:3]) > max(forearm[[0, 3]])
    assert np.delete(found, 1, axis=1) == pytest.approx(0, abs=1e-3)

    late = extract_motion_features(waving_track(lambda time: swing / 2 * np.sin(2 * np.pi * time)), *COUNTS)[:, 1].mean(
        axis=0
    )
    assert forearm[motion_features.MOTION_BEAT] > 0.6 > 0.15 > late[motion_features.MOTION_BEAT]


def test_a_brief_move_has_a_shorter_duration_than_an_even_one_of_the_same_size():
    brief, even = (waving_track(lambda time, a=a: np.clip(time * 2 % 1 * a, 0, 1) + time * 2 // 1) for a in (4, 1))
    brief, even = (extract_motion_features(track, *COUNTS)[:, 1].mean(axis=0) for track in (brief, even))
    assert brief[motion_features.DURATION] < 0.7 * even[motion_features.DURATION]
    assert brief[motion_features.PEAK_SPEED] > even[motion_features.PEAK_SPEED] + 0.4


@pytest.mark.parametrize("seed", range(3))
def test_frame_rate_position_yaw_size_and_jitter_hardly_matter_and_a_mirror_swaps_sides(seed):
    random, clip = np.random.default_rng(seed), dance()
    positions = clip.world_positions()
    plain = extract_motion_features(front_view(positions, clip.fps), *COUNTS)

    moved = quat.rotate(quat.about_axis(quat.Y, random.uniform(0, 6)), positions) * random.uniform(0.85, 1.2)
    track = front_view(moved[::2] + random.normal(size=3), clip.fps / 2)
    rough = extract_motion_features(
        replace(track, points=track.points + random.normal(0, 0.004, track.points.shape)), *COUNTS
    )
    assert np.corrcoef(plain.ravel(), rough.ravel())[0, 1] > 0.95
    mirrored = extract_motion_features(front_view(positions[:, MIRROR_BONES] * (-1, 1, 1), clip.fps), *COUNTS)
    np.testing.assert_allclose(mirrored[:, OPPOSITE_LIMBS], plain, atol=1e-3)


def test_a_count_is_valid_only_if_it_and_the_lead_into_it_are_kept():
    track = waving_track(np.sin)
    track.statuses[round(2.9 * track.fps)] = FrameStatus.CUT
    starts = np.array([-0.5, 0, 2, 2.5, 3, 3.5, 7.9, 20])
    assert valid_counts(track, starts, starts + 0.5).tolist() == [False, True, True, False, False, True, False, False]
