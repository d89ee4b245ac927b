"""The whole footage filter, with tracking and stabilisation, on built-in moves through simulated cameras and errors."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from scenes.dancer.footage.filtering import extract_dancer, summarise_track
from scenes.dancer.footage.poses import (
    ANKLES,
    ARM_JOINTS,
    ELBOWS,
    HIPS,
    JOINTS,
    KNEES,
    LEG_JOINTS,
    MISSING,
    OPPOSITE_JOINTS,
    SHOULDERS,
    WRISTS,
    Detections,
    FrameStatus,
    PoseTrack,
    pose_scales,
)
from tests.support.moves import posed_routine

FPS, FRAMES = 30, 240
TIMES = np.arange(FRAMES) / FPS


@cache
def dance_poses(moves=("step_touch", "knees", "point", "roll"), yaw=0.2):
    return PoseTrack.project(
        posed_routine(list(moves), tempo=120, fps=FPS).world_positions()[:FRAMES], FPS, yaw
    ).points @ [1, 1j]


def standing_poses():
    pose = dance_poses()[0].copy()
    pose[ELBOWS], pose[WRISTS] = pose[SHOULDERS] - 0.285j, pose[SHOULDERS] - 0.53j
    return np.tile(pose, (FRAMES, 1))


def walking_poses():
    """Seen from the side, with each foot in contact in turn."""
    poses = 1j * standing_poses().imag + 1.2 * TIMES[:, None]
    phases = (TIMES[:, None] + [0, 0.5]) % 1
    strides = 1.2 * np.abs(phases - 0.5) - 0.3
    poses[:, ANKLES] += strides + 0.1j * np.maximum(0, -np.sin(2 * np.pi * phases))
    poses[:, KNEES] += strides / 2
    poses[:, WRISTS] -= strides / 2
    return poses


def add_jitter(poses, seed=0):
    return poses + np.random.default_rng(seed).normal(0, 0.01, (*poses.shape, 2)) @ [1, 1j]


def run_filter(*people):
    return extract_dancer(Detections.from_poses(np.stack(people, axis=1) * 300, FPS))


def joint_errors(track, truth):
    """Each joint's distance from the truth in metres, once the mean offset in x is removed."""
    offsets = track.points @ [1, 1j] - truth
    return np.abs(offsets - offsets.real.mean())


def test_a_fixed_camera_gives_metres_on_the_floor():
    track = run_filter(dance_poses() * 0.37 + 5 - 2j)
    assert track.kept.all() and summarise_track(track) == "kept 8.0 s of 8.0 s"
    assert joint_errors(track, dance_poses()).mean() < 0.04


@pytest.mark.parametrize("moves", [("spin", "pirouette") * 2, ("willow", "swoop", "release", "lunge")])
@pytest.mark.parametrize("yaw", [0, 0.8, 1.57])
def test_the_scale_holds_through_bends_and_turns(moves, yaw):
    poses = dance_poses(moves, yaw)
    track = run_filter(poses)
    assert not track.cuts
    assert pose_scales(track.points @ [1, 1j]) / pose_scales(poses) == pytest.approx(1, abs=0.06)


@pytest.mark.parametrize("seed", range(5))
def test_a_camera_that_the_background_shows_is_cancelled(seed):
    random = np.random.default_rng(seed)

    def wander(size, shake):
        return size * np.sin(random.uniform(1.5, 3) * TIMES + random.uniform(0, 6)) + random.normal(0, shake, FRAMES)

    zoom_roll, shift = np.exp(wander(0.4, 0.003) + 1j * wander(0.1, 0.005)), wander(1, 0.02) + 1j * wander(0.4, 0.02)
    step = zoom_roll / np.roll(zoom_roll, 1)
    camera_motion = np.stack([step, shift - step * np.roll(shift, 1)], axis=1)
    camera_motion[0] = MISSING
    people = dance_poses() * zoom_roll[:, None] + shift[:, None]
    track = extract_dancer(replace(Detections.from_poses(people[:, None], FPS), camera_motion=camera_motion))
    assert track.kept.all()
    offsets = track.points @ [1, 1j] - dance_poses()
    assert np.abs(np.diff(offsets, axis=0)).mean() < 0.001
    assert joint_errors(track, dance_poses()).mean() < 0.09


def test_without_a_background_the_feet_show_a_slow_pan_and_the_bones_a_zoom():
    track = run_filter((dance_poses() + (0.4 + 0.1j) * TIMES[:, None]) * np.exp(0.06 * TIMES[:, None]))
    assert track.kept.all()
    assert joint_errors(track, dance_poses()).mean() < 0.12  # the pan is 3.3 m


@pytest.mark.parametrize("seed", range(5))
def test_swaps_spikes_and_dropouts_are_mended(seed):
    random, poses = np.random.default_rng(seed), dance_poses().copy()
    at = random.permutation(np.arange(15, 220, 25)) + random.integers(5)
    poses[at[0] : at[0] + 12] = poses[at[0] : at[0] + 12, OPPOSITE_JOINTS]
    for first, pair in ((at[1], ARM_JOINTS), (at[2], LEG_JOINTS)):
        poses[first : first + 3, pair] = poses[first : first + 3, pair[:, ::-1]]
    poses[at[3], WRISTS[0]] += 0.8
    poses[at[4] : at[4] + 3] = poses[at[5] : at[5] + 3, KNEES[1]] = poses[at[6] : at[6] + 5, HIPS[0]] = MISSING
    track = run_filter(poses)
    assert track.kept.all()
    assert joint_errors(track, run_filter(dance_poses()).points @ [1, 1j]).max() < 0.15


def test_long_absences_are_dropped_with_their_reasons():
    poses = np.tile(dance_poses(), (2, 1))
    poses[90:150], poses[220:270, LEG_JOINTS[1:]] = MISSING, MISSING
    track = run_filter(poses)
    assert summarise_track(track) == "kept 12 s of 16 s; dropped 2.0 s with nobody, 1.7 s with the body hidden"
    assert (track.statuses[90:150] == FrameStatus.NOBODY).all() and np.isfinite(track.points).all()


@pytest.mark.parametrize("seed", range(4))
def test_the_dancer_is_followed_past_larger_onlookers_in_any_order(seed):
    dancer = dance_poses().copy()
    dancer[100:130] = MISSING  # nobody stands in
    others = (standing_poses() * 1.3 + 1.5, dance_poses(("sway",) * 4) * 0.6 - 2 + 0.5j, walking_poses() * 0.9 - 4)
    people = np.stack([add_jitter(each, seed) for each in (dancer, dancer + 0.02, *others)], axis=1)
    random = np.random.default_rng(seed)
    track = extract_dancer(Detections.from_poses(np.array([random.permutation(frame) for frame in people]), FPS))
    assert np.flatnonzero(~track.kept).tolist() == list(range(100, 130))
    poses, truth = (
        each - each[:, HIPS].mean(axis=1, keepdims=True) for each in (track.points @ [1, 1j], dance_poses())
    )
    assert np.abs(poses - truth)[track.kept].mean() < 0.04


def test_a_jump_of_the_body_is_a_cut_and_a_glitch_is_not():
    poses = dance_poses().copy()
    poses[120:] = poses[120:] * 1.4 + 0.3
    poses[50] += 1
    track = run_filter(poses)
    assert track.cuts == (120,)
    assert summarise_track(track) == "kept 7.7 s of 8.0 s; dropped 0.3 s at 1 cut"
    assert np.abs(np.diff(track.points, axis=0))[track.kept[1:] & track.kept[:-1]].max() < 0.3


def test_a_change_of_picture_is_a_cut_and_a_screen_that_flashes_is_not():
    differences = np.isin(np.arange(FRAMES), [15, 30, 45, 60, 75, 180]) * 0.8
    assert extract_dancer(
        replace(Detections.from_poses(dance_poses()[:, None], FPS), differences=differences)
    ).cuts == (180,)


def test_standing_talking_and_walking_are_not_dance():
    talking, approaching = standing_poses(), standing_poses()
    talking[:, WRISTS] += (0.25j * np.maximum(0, np.sin(2 * TIMES)) ** 4)[:, None] * [1, 0.6]
    approaching[:, ANKLES] += 1j * (walking_poses()[:, ANKLES] - approaching[:, ANKLES]).imag
    for poses in (
        *map(add_jitter, (standing_poses(), talking, walking_poses())),
        (add_jitter(approaching) - 1.3j) / (12 - TIMES[:, None]),
    ):
        assert (run_filter(poses).statuses == FrameStatus.NOT_DANCE).all()


@pytest.mark.parametrize(
    ("limbs", "move"), [(ARM_JOINTS, "point"), (ARM_JOINTS, "roll"), (LEG_JOINTS, "heels"), (LEG_JOINTS, "knees")]
)
def test_arms_alone_or_legs_alone_are_dance(limbs, move):
    poses, moving = standing_poses(), dance_poses((move,) * 4)
    poses[:, limbs[1:]] = poses[:, limbs[:1]] + moving[:, limbs[1:]] - moving[:, limbs[:1]]
    assert run_filter(add_jitter(poses)).kept.all()


def test_uneven_frames_are_put_on_an_even_clock():
    times = np.maximum(0, TIMES + np.random.default_rng(0).uniform(-0.015, 0.015, FRAMES))
    people = np.transpose([np.interp(times, TIMES, joint) for joint in dance_poses().T])[:, None]
    even, truth = Detections.from_poses(people, FPS), run_filter(dance_poses()).points
    timed, untimed = (
        np.abs(np.diff(extract_dancer(each).points - truth, axis=0)) for each in (replace(even, times=times), even)
    )
    assert timed.mean() < untimed.mean() / 2


@pytest.mark.parametrize("seed", range(30))
def test_anything_gives_a_finite_track(seed):
    random = np.random.default_rng(seed)
    shape = (random.choice([1, 2, 3, 20, 90]), random.integers(1, 4), len(JOINTS))
    people = dance_poses()[: shape[0], None] * random.choice([0, 1, 1]) + random.normal(
        0, random.choice([0, 0.05, 3]), shape
    )
    people[random.random(shape) < random.choice([0, 0.2, 0.7, 1])] = MISSING
    track = extract_dancer(Detections.from_poses(people, random.choice([1, 5, 29.97, 240])))
    assert track.points.shape == (shape[0], len(JOINTS), 2) and np.isfinite(track.points).all()
    assert np.isfinite(people).any() or (track.statuses == FrameStatus.NOBODY).all()
