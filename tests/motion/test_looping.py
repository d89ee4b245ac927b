"""Loops of takes, and their timing in the song."""

from dataclasses import replace

import numpy as np
import pytest

from tests.support.files import MOTION, needs_real_takes
from tests.support.footwork import POP, jolt, sliding
from tests.support.moves import posed_routine
from tests.support.music import beats_in_bars
from tests.support.rigs import write_dance
from viewer.kit.mocap import TakeTiming, repeat_take
from viewer.math import quaternions as quat
from viewer.math.filters import gaussian_smooth, smoothstep
from viewer.math.ground import to_ground
from viewer.motion.face import FaceTrack
from viewer.motion.humanoid import BODY_BONES, BONE, HUMANOID, humanoid_clip, relaxed_pose
from viewer.motion.looping import loop_take
from viewer.motion.take import load_take


@pytest.fixture(scope="module")
def take(tmp_path_factory):
    return load_take(write_dance(tmp_path_factory.mktemp("takes") / "dance.bvh"))


def on_humanoid(take, clip):
    return replace(take, clip=clip, bone_maps=(BONE,))


def cycle(take):
    """Two seconds of step-touch at 120 bpm, whose last frame repeats its first."""
    return on_humanoid(take, posed_routine(["step_touch"] * 3, 120, 30).frames(slice(60, 121)))


def played(take, seconds, start=0, end="auto", beats=None, offset=0):
    """The joints (frames, joints, 3) of a repeating take at 60 fps, and its timing."""
    loop, timing = repeat_take(take, TakeTiming.of(take, offset, start, end, 0), seconds, beats)
    return loop.clip.positions_at(timing.take_time(np.arange(0, seconds, 1 / 60))), timing


def toes(take):
    return [take.bone_maps[0][side + "Toes"] for side in ("left", "right")]


def test_a_cycle_that_repeats_its_first_frame_plays_as_it_is(take):
    source = cycle(take)
    joints, timing = played(source, 6)
    assert timing.end == 2
    np.testing.assert_allclose(joints[240:], source.clip.positions_at(np.arange(120) / 60), atol=0.002)


def test_a_cycle_without_its_closing_frame_keeps_its_length(take):
    assert played(cycle(take), 1, end=2)[1].end == 2


@pytest.mark.parametrize("seed", range(6))
def test_any_trim_loops_on_the_spot_without_pops_or_slides(take, seed):
    start, length = np.random.default_rng(seed).uniform((0, 2), (3, 4.5))
    take = on_humanoid(take, posed_routine(["step_touch", "knees", "point"], 120, 60))
    joints, timing = played(take, 20, start, start + length)
    assert timing.end == pytest.approx(length, abs=0.07)
    assert jolt(joints) < POP
    assert sliding(joints[:, toes(take)]) < 0.02
    assert np.abs(to_ground(joints[:, 0])).max() < 1


def test_a_take_that_ends_turned_turns_back_at_the_seam(take):
    clip = posed_routine(["sway", "waltz_turn"], 100, 60)
    joints, timing = played(on_humanoid(take, clip), 12, end=clip.duration - 1.8)
    across = to_ground(joints[:, BONE["leftUpperLeg"]] - joints[:, BONE["rightUpperLeg"]])
    assert jolt(joints[:, BODY_BONES]) < POP
    assert abs(np.angle(-1j * across[round(60 * (timing.end + 2))])) < 0.4


@pytest.mark.parametrize("gets_up", [False, True])
def test_a_take_that_lies_down_or_gets_up_undoes_that_backwards(take, gets_up):
    times = np.arange(0, 6, 1 / 60)
    lying = smoothstep((4 - times if gets_up else times - 2) / 2)
    rotations = np.tile(relaxed_pose(), (len(times), 1, 1))
    rotations[:, 0] = quat.about_axis(quat.X, -1.55 * lying)
    source = humanoid_clip(60, rotations, np.outer(0.85 * np.cos(1.55 * lying) + 0.1, quat.Y))
    joints, timing = played(on_humanoid(take, source), 20)
    heights = source.world_positions()[..., 1]
    assert 7 < timing.end < 12
    assert jolt(joints) < POP
    assert joints[..., 1].min() > heights.min() - 0.02
    np.testing.assert_allclose(joints[90:270, :, 1], heights[90:270], atol=0.02)


@pytest.mark.parametrize("frames", [1, 3])
def test_a_calibration_pose_at_the_start_is_left_out(take, frames):
    clip = posed_routine(["sway", "heels"], 120, 60)
    clip.rotations[:frames] = quat.slerp(quat.IDENTITY, clip.rotations[frames], np.arange(frames)[:, None] / frames)
    joints, _ = played(on_humanoid(take, clip), 10)
    assert joints[0, BONE["leftHand"], 0] < 0.5
    assert jolt(joints) < POP


def test_the_face_loops_with_the_body(take):
    ramp = FaceTrack(("happy",), 30, np.linspace(0, 1, len(take.clip))[:, None])
    loop = loop_take(replace(take, faces=ramp), 1, 5).take
    assert len(loop.faces.weights) == len(loop.clip)
    assert loop.faces.weights[0] == loop.faces.weights[-1]
    assert np.abs(np.diff(loop.faces.weights, axis=0)).max() < 0.05
    assert loop.faces.at(2) == pytest.approx(ramp.at(3))


@pytest.mark.parametrize("frames", [1, 2, 3, 4, 5, 9])
def test_a_take_of_a_few_frames_loops(take, frames):
    joints, _ = played(replace(take, clip=take.clip.frames(slice(frames))), 2, beats=beats_in_bars(np.arange(4.0)))
    assert np.ptp(joints, axis=0).max() < 0.5


@pytest.mark.parametrize("tempi", [(100, 100), (110, 140), (135, 105)])
def test_on_the_beat_each_cycle_spans_a_bar_through_changes_of_tempo(take, tempi):
    beats = beats_in_bars(0.3 + np.cumsum(60 / np.linspace(*tempi, 40)))
    timing = repeat_take(cycle(take), TakeTiming(0, 0, 61 / 30, 30), beats.times[-1], beats)[1]
    assert timing.summary.startswith("Repeats every 4 beats")
    np.testing.assert_allclose(np.diff(timing.unclamped_take_time(beats.times[::4])), 2, atol=1e-6)
    np.testing.assert_allclose(timing.song_time(timing.unclamped_take_time([1, 7.3])), [1, 7.3])


def test_on_the_beat_uneven_accents_are_moved_onto_beats(take):
    stops, times = np.array([0.2, 0.73, 1.16, 1.7, 2.2]), np.arange(121) / 60
    phase = np.interp(times, np.r_[stops[:-1] - 2, stops], np.arange(-4, 5))
    rotations = np.tile(quat.IDENTITY, (len(times), len(HUMANOID), 1))
    rotations[:, BONE["spine"]] = quat.about_axis(quat.Z, 0.4 * np.cos(np.pi * phase))
    clip = humanoid_clip(60, rotations, np.tile(HUMANOID.offsets[0], (len(times), 1)))
    beats = beats_in_bars(np.arange(0, 12, 0.55))
    joints, _ = played(on_humanoid(take, clip), 10, beats=beats)
    speeds = gaussian_smooth(quat.length(np.gradient(joints, axis=0)).mean(axis=1), 1)
    for frame in np.rint(beats.times[1:16] * 60).astype(int):
        assert abs(speeds[frame - 12 : frame + 13].argmin() - 12) <= 1


def test_a_loop_waits_for_its_offset_and_its_spans_repeat(take):
    joints, timing = played(cycle(take), 6, offset=1)
    assert not np.ptp(joints[:60], axis=0).any()
    assert timing.song_end == 6
    np.testing.assert_allclose(timing.song_spans(np.array([[0.5, 1.5]])), [[1.5, 2.5], [3.5, 4.5], [5.5, 6]])


@needs_real_takes
@pytest.mark.parametrize(
    "name", ["formats/bvh_cgspeed_motionbuilder/cmu_12_01_walk.bvh", "locomotion/cmu_09/09_01.amc"]
)
def test_a_walk_or_a_run_goes_round_a_circle(name):
    source = load_take(MOTION / name)
    joints, timing = played(source, 30)
    assert timing.summary.endswith("round a circle.")
    assert 2.5 < np.ptp(joints[:, 0], axis=0).max() < 6.5
    assert jolt(joints[:, 0]) < 1
    assert sliding(joints[:, toes(source)]) < 0.05


@needs_real_takes
@pytest.mark.parametrize("name", ["A08_CrouchToLie", "A10_LieToCrouch"])
def test_a_real_take_with_one_end_on_the_floor_neither_pops_nor_sinks(name):
    joints, _ = played(load_take(MOTION / f"locomotion/accad_female1/Female1_{name}.bvh"), 25)
    assert jolt(joints) < POP
    assert joints[..., 1].min() > -0.02


@needs_real_takes
@pytest.mark.parametrize(
    "name", ["dance/cmu_05_modern/05_07.bvh", "formats/gltf_fox/Fox.gltf", "formats/trc_c3d/test_file_02.trc"]
)
def test_any_skeleton_or_set_of_markers_closes(name):
    source = load_take(MOTION / name)
    loop = loop_take(source, 0, source.clip.duration).take
    joints, original = loop.clip.world_positions(), source.clip.frames(slice(1, None)).world_positions()
    across_seam = np.concatenate([joints[-10:-1], joints[:10]])
    np.testing.assert_allclose(joints[0], joints[-1], atol=1e-3)
    assert jolt(across_seam) <= jolt(original)
    assert source.gaps is None or len(loop.gaps) == len(loop.clip)
