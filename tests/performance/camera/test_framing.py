"""What the camera shows in a shot, of recorded performers and of live ones."""

from dataclasses import replace

import numpy as np
import pytest

from tests.support.filming import DURATION, director, film, on_screen, performer
from viewer.motion.clip import WorldPose
from viewer.motion.humanoid import BONE, FEET, HEIGHT, SHINS, THIGHS
from viewer.performance.camera.settings import CameraSettings
from viewer.performance.camera.shots import SIZES, TERMS, Shot
from viewer.performance.performer import HUMANOID_HEAD, Head
from viewer.scene.camera import WIDE_ASPECT, picture_aspect

SHAPES = pytest.mark.parametrize("upright", [False, True])
TIMES = np.arange(10, 16, 1 / 20)


def head_extremes(person, time):
    """The top, the bottom and the sides of an upright head."""
    height, radius = person.head
    return joints_at(person, time)[BONE["head"]] + (0, height, 0) + radius * np.vstack([np.eye(3)[:2], -np.eye(3)[:2]])


def joints_at(person, time):
    return person.joint_positions(np.array([time]))[0]


def body_size(camera):
    return HEIGHT / (2 * camera.half_size[1])


@SHAPES
@pytest.mark.parametrize("seed", range(12))
def test_any_shot_holds_the_head_of_any_body_from_above_the_floor(seed, upright):
    random = np.random.default_rng(seed)
    person = performer(jumps=[(12, 12.7)], speed=random.uniform(-1, 1), scale=random.uniform(0.6, 1.5))
    vars(person)["head"] = Head(*random.uniform(0.8, 4) * np.array(HUMANOID_HEAD))
    shot = replace(
        Shot(10, 16, **{field: random.choice(words) for field, words in TERMS.items()}), size=SIZES[seed % 4]
    )
    filmed = film(person, shots=(str(shot),))
    for time in TIMES[::3]:
        camera = filmed.camera(time, upright)
        assert np.abs(on_screen(camera, head_extremes(person, time), upright)).max() < 1
        assert camera.eye(picture_aspect(upright))[1] > 0.2
        if shot.size in SIZES[:2]:
            assert np.abs(on_screen(camera, joints_at(person, time), upright)).max() < 1


def test_the_sizes_differ_and_cut_between_the_joints():
    person, cameras = performer(), {}
    for size in SIZES:
        cameras[size] = camera = film(person, shots=(f"10 to 16: {size}",)).camera(13)
        heights = on_screen(camera, joints_at(person, 13))[:, 1]
        assert np.abs(heights[[*THIGHS, *SHINS, *FEET, BONE["neck"]]] + 1).min() > 0.1
        assert size == "wide" or 0.75 < on_screen(camera, head_extremes(person, 13))[1, 1] < 0.95
    assert np.digitize([body_size(camera) for camera in cameras.values()], [0.5, 0.95, 2]).tolist() == [0, 1, 2, 3]


@pytest.mark.parametrize("size", SIZES)
def test_the_camera_does_not_shake_with_the_dance(size):
    filmed = film(performer(), shots=(f"10 to 16: {size}",))
    assert np.ptp([filmed.camera(time).eye(WIDE_ASPECT) for time in TIMES], axis=0).max() < 0.015  # the sway is 12 cm


@pytest.mark.parametrize(
    ("move", "field", "sign"), [("orbit-right", "yaw", 1), ("crane-down", "pitch", -1), ("dolly-out", "half_size", 1)]
)
def test_a_move_runs_one_way_and_is_eased(move, field, sign):
    filmed = film(performer(), shots=(f"10 to 16: full {move}",))
    steps = sign * np.diff([np.ravel(getattr(filmed.camera(time), field))[-1] for time in TIMES[::4]])
    assert 0 < max(steps[0], steps[-1]) < 0.7 * steps[len(steps) // 2]
    assert steps.min() > 0


@pytest.mark.parametrize("size", ["full", "medium"])
def test_a_low_angle_looks_up_but_not_from_under_a_hem(size):
    filmed = film(performer(), shots=(f"10 to 16: {size} low crane-down",))
    assert filmed.camera(15).pitch < -0.05
    assert min(filmed.camera(time).eye(WIDE_ASPECT)[1] for time in TIMES) > 0.7


def test_there_is_room_ahead_of_a_face_and_of_a_walk():
    person, walker = performer(), performer(speed=1)
    assert on_screen(film(person, shots=("10 to 16: close left",)).camera(13), joints_at(person, 13))[0, 0] < -0.1
    assert on_screen(film(walker, shots=("10 to 16: full",)).camera(13), joints_at(walker, 13))[0, 0] < -0.1


@SHAPES
def test_without_cuts_one_steady_shot_holds_a_whole_group(upright):
    group = [performer((2 * column - 6, -2 * (column % 2)), jumps=[(8, 9)]) for column in range(7)]
    filmed, times = film(*group, cuts=False, shots=("10 to 16: close",)), np.arange(0, 18, 0.25)
    cameras = [filmed.camera(time, upright) for time in times]
    assert np.abs(np.diff([camera.target for camera in cameras], axis=0)).max() < 0.05
    joints = np.hstack([person.joint_positions(times) for person in group])
    assert max(np.abs(on_screen(*each, upright)).max() for each in zip(cameras, joints, strict=True)) < 1


def test_the_focus_is_on_the_face_and_shallower_in_closer_shots():
    group = performer(), performer((0.8, -3))
    wide, *others = (film(*group, shots=(f"10 to 16: {size} on 1",)).depth_of_field(13) for size in SIZES)
    assert wide is None
    assert 0 < others[0].blur < others[1].blur < others[2].blur
    assert others[2].focus[2] == pytest.approx(0.08, abs=0.03)


@SHAPES
def test_live_performers_are_cut_between_and_kept_in_the_picture(upright):
    clocks = np.arange(0, 45, 1 / 12)
    poses = [person.poses(clocks) for person in (performer(speed=0.3, jumps=[(3, 3.6)]), performer((-2, -1)))]
    rotations, positions = np.stack([it.rotations for it in poses], 1), np.stack([it.positions for it in poses], 1)
    filmed, sizes = director().edit(CameraSettings()), set()
    for frame, clock in enumerate(clocks):
        pose = WorldPose(rotations[frame], positions[frame])
        camera, _ = filmed.live_camera(DURATION + clock, clock, pose, [HUMANOID_HEAD] * 2, upright)
        sizes.add(size := filmed.segments[filmed.index_at(clock)].shot.size)
        matrix = camera.view_projection(picture_aspect(upright))
        clip = (pose.positions[:, [BONE["head"]]] + [(0, 0, 0), (0, 0.2, 0)]) @ matrix[:, :3].T + matrix[:, 3]
        heads_in_view = (np.abs(clip[..., :2]) < clip[..., 3:]).all(axis=(1, 2)).sum()
        assert heads_in_view >= (2 if size in SIZES[:2] else 1)
    assert sizes == set(SIZES)


def test_a_live_performer_whose_back_is_turned_gets_a_full_shot_unless_the_user_chose_another():
    planned = director().edit(CameraSettings())
    close = next(segment.shot for segment in planned.segments if segment.shot.size == "close")
    edited, time = planned.director.edit(CameraSettings(shots=(str(close),))), close.start

    def picture_height(filmed, person, clock):
        return 2 * filmed.live_camera(time, clock, person.poses(np.ones(1)), [HUMANOID_HEAD])[0].half_size[1]

    facing, turned = performer(), performer(turned=[(0, 2)])
    assert picture_height(planned, facing, 0) < 1
    assert picture_height(planned, turned, 10) > 2
    assert picture_height(edited, turned, 20) < 1
