"""A control rig: turns an animator's few numbers into humanoid poses. assets/moves/rig.toml lists the controls."""

import numpy as np

from viewer.math import quaternions as quat
from viewer.motion.clip import Clip, to_local
from viewer.motion.humanoid import (
    BALL_HEIGHT,
    BONE,
    FEET,
    FINGERS,
    HUMANOID,
    SHINS,
    SIDES,
    THIGHS,
    TOES,
    finger_bones,
    humanoid_clip,
)
from viewer.motion.ik import ankle_targets, reach_ankles

RigControls = dict[str, np.ndarray]
"""Each control's values (frames, count), in centimetres and degrees as they are keyed."""

CENTIMETRE = 0.01
HEEL_TO_BALL = 0.18  # metres
FIST_ANGLES = np.radians([80, 100, 60])  # of each knuckle of a closed hand


def pose_humanoid(controls: RigControls, fps: float) -> Clip:
    """Evaluates the rig. The spine, head and arms are posed by forward kinematics, and the legs by IK."""
    facing = quat.about_axis(quat.Y, np.radians(controls["turn"][:, 0]))
    local_rotations = np.tile(quat.IDENTITY, (len(facing), len(HUMANOID), 1))
    pelvis, chest, head = (_trunk_rotation(controls[name]) for name in ("pelvis", "chest", "head"))
    local_rotations[:, 0] = quat.multiply(facing, pelvis)
    _distribute(local_rotations, ("spine", "chest", "upperChest"), quat.multiply(quat.inverse(pelvis), chest))
    _distribute(local_rotations, ("neck", "head"), quat.multiply(quat.inverse(chest), head))
    for side, sign in SIDES.items():
        for bone, rotation in _left_arm_rotations(controls[f"{side}_arm"]).items():
            local_rotations[:, BONE[side + bone]] = rotation * (1, sign, sign, 1)

    hips = controls["hips"] * CENTIMETRE + HUMANOID.offsets[0]
    world_rotations = humanoid_clip(fps, local_rotations, hips).world_pose().rotations
    ball_positions = np.stack([_place_foot(world_rotations, facing, controls, index) for index in (0, 1)], axis=1)
    reach_ankles(world_rotations, hips, ankle_targets(world_rotations, ball_positions))
    return humanoid_clip(fps, to_local(HUMANOID, world_rotations), hips)


def _trunk_rotation(degrees: np.ndarray) -> np.ndarray:
    """The rotation for a control's three values: bend forward, turn left and lean left."""
    return quat.from_euler(np.radians(degrees[:, [1, 0, 2]] * (1, 1, -1)), "YXZ")


def _distribute(local_rotations: np.ndarray, bones: tuple[str, ...], rotation: np.ndarray) -> None:
    """Spreads `rotation` evenly along a chain of `bones`."""
    local_rotations[:, [BONE[bone] for bone in bones]] = quat.slerp(quat.IDENTITY, rotation, 1 / len(bones))[:, None]


def _left_arm_rotations(degrees: np.ndarray) -> dict[str, np.ndarray]:
    """The local rotations of the left arm's bones for an arm control. The right arm's are their mirror image."""
    out, forward, twist, elbow, palm, wrist, grip, point = np.radians(degrees).T
    grip, point = np.degrees([grip, point]) / 100
    lift = np.hypot(out, forward)
    swing = quat.about_axis(quat.normalise(np.stack([-forward, 0 * out, out], axis=-1)), lift)
    arm = quat.multiply(swing, quat.about_axis(quat.Y, twist), quat.about_axis(quat.Z, -np.pi / 2))
    # The collar bone follows the arm: up once it passes level, and a little way forward.
    shoulder = quat.from_euler(np.stack([0.22 * np.maximum(lift - 1.1, 0) - 0.04, -0.1 * forward], -1), "ZY")
    rotations = {
        "Shoulder": shoulder,
        "UpperArm": quat.multiply(quat.inverse(shoulder), arm),
        "LowerArm": quat.from_euler(np.stack([-elbow, -palm], axis=-1), "YX"),
        "Hand": quat.about_axis(-quat.Z, wrist),
    }
    for index, finger in enumerate(FINGERS[1:]):
        curl = np.clip(grip * (0.85 + 0.1 * index), 0, 1) * (1 - point * (finger == "Index"))
        spread = (index - 1.3) * 0.11 * (1 - curl)
        for joint, (bone, bend) in enumerate(zip(finger_bones("", finger), FIST_ANGLES, strict=True)):
            rotations[bone] = quat.from_euler(np.stack([spread * (joint == 0), -curl * bend], axis=-1), "YZ")
    for bone, bend in zip(finger_bones("", "Thumb"), (0.6, 0.7, 0.7), strict=True):
        rotations[bone] = quat.about_axis(quat.normalise(np.array([0.3, 0.8, -0.5])), (0.15 + grip) * bend)
    return rotations


def _place_foot(world_rotations: np.ndarray, facing: np.ndarray, controls: RigControls, index: int) -> np.ndarray:
    """Rotates one foot and aims its knee, in `world_rotations`. Returns the position (frames, 3) of its ball."""
    side, sign = list(SIDES.items())[index]
    position = controls[f"{side}_foot"] * CENTIMETRE
    splay, heel = np.radians(controls[f"{side}_ankle"]).T
    flat = quat.multiply(facing, quat.about_axis(quat.Y, sign * splay))
    world_rotations[:, FEET[index]] = quat.multiply(flat, quat.about_axis(quat.X, heel))
    airborne = np.clip(position[:, 1] / 0.08, 0, 1)  # toes lie flat on the floor, and straighten off it
    world_rotations[:, TOES[index]] = quat.multiply(flat, quat.about_axis(quat.X, np.minimum(heel, heel * airborne)))
    world_rotations[:, THIGHS[index]] = world_rotations[:, SHINS[index]] = quat.slerp(world_rotations[:, 0], flat, 0.75)
    heel_roll = np.maximum(-heel, 0)  # with the toes up, the foot pivots on its heel
    lift = HEEL_TO_BALL * (quat.Y * np.sin(heel_roll)[:, None] + quat.Z * (np.cos(heel_roll) - 1)[:, None])
    return position * (sign, 1, 1) + quat.rotate(flat, lift) + BALL_HEIGHT * quat.Y
