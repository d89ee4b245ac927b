import numpy as np
import pytest

from viewer.math import quaternions as quat
from viewer.motion.hands import HAND_SHAPES, animate_hands, finger_rotations
from viewer.motion.humanoid import BODY_BONES, BONE, FINGERS, HUMANOID, humanoid_clip, mirror_clip, relaxed_pose

TIMES = np.arange(240) / 60


def standing(shapes=None):
    rotations = np.tile(relaxed_pose(), (len(TIMES), 1, 1))
    if shapes is not None:
        for bone, rotation in finger_rotations(np.array(shapes, float)).items():
            rotations[:, BONE["left" + bone]] = rotation
    return humanoid_clip(60, rotations, np.tile(HUMANOID.offsets[0], (len(TIMES), 1)))


def with_left_arm(lift, elbow):
    """The arm points forward, lifted `lift` radians from hanging and bent by `elbow`."""
    clip = standing()
    hanging = quat.about_axis(quat.Z, -np.pi / 2)
    clip.rotations[:, BONE["leftUpperArm"]] = quat.multiply(quat.about_axis(-quat.X, lift + 0 * TIMES), hanging)
    clip.rotations[:, BONE["leftLowerArm"]] = quat.about_axis(-quat.Y, elbow + 0 * TIMES)
    return clip


def straightness(clip, finger):
    """How far a finger's last joint is from the wrist in each frame, against that of a straight finger."""
    joints = [BONE["leftHand"], BONE[f"left{finger}Distal"]]
    reach = quat.length(np.diff(clip.world_positions()[:, joints], axis=1))[:, 0]
    return reach / quat.length(np.diff(HUMANOID.rest_positions[joints], axis=0))


@pytest.mark.parametrize(
    ("name", "straight"),
    [("fist", ""), ("point", "Index"), ("peace", "Index Middle"), ("horns", "Index Little"), ("call", "Little")],
)
def test_a_sign_straightens_only_its_fingers(name, straight):
    clip = standing(HAND_SHAPES[name])
    for finger in FINGERS[1:]:
        assert straightness(clip, finger)[0] > 0.95 if finger in straight else straightness(clip, finger)[0] < 0.7


def test_shapes_of_any_array_give_unit_rotations_for_every_finger_bone():
    rotations = finger_rotations(np.random.default_rng(0).uniform(-10, 100, (5, 2, 12)))
    assert len(rotations) == 15
    assert all(np.allclose(quat.length(each), np.ones((5, 2)), atol=1e-5) for each in rotations.values())


def test_a_reach_opens_the_hand_and_a_pumping_arm_closes_it():
    swing = 0.7 * np.sin(4 * np.pi * TIMES)
    hanging, reaching, pumping = (
        straightness(animate_hands(with_left_arm(*arm)), "Little").mean() for arm in ((0, 0.2), (2.2, 0), (swing, 1.7))
    )
    assert reaching > hanging + 0.02 > pumping + 0.1


def test_only_fingers_change_and_they_do_so_smoothly_and_alike_on_both_sides():
    clip = with_left_arm(1.2 + np.sin(5 * TIMES), 1 + np.cos(3 * TIMES))
    animated = animate_hands(clip)
    assert np.array_equal(animated.rotations[:, BODY_BONES], clip.rotations[:, BODY_BONES])
    assert np.ptp(straightness(animated, "Ring")) > 0.1
    assert np.abs(np.diff(straightness(animated, "Ring"))).max() < 0.04
    mirrored = animate_hands(mirror_clip(clip))
    assert np.allclose(mirrored.world_positions(), mirror_clip(animated).world_positions(), atol=1e-4)


@pytest.mark.parametrize("shapes", [HAND_SHAPES["fist"], np.outer(TIMES / 4, HAND_SHAPES["cup"])])
def test_a_hand_that_was_posed_or_captured_is_kept(shapes):
    clip, left = standing(shapes), [index for name, index in BONE.items() if name.startswith("left")]
    assert np.array_equal(animate_hands(clip).rotations[:, left], clip.rotations[:, left])


def test_a_single_pose_gets_hands():
    clip = standing().frames(slice(1))
    assert straightness(animate_hands(clip), "Little")[0] < 0.95
