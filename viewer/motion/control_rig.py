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
"""Each control's values (frames, count), in centimetres and degrees as they are keyed.

The ribs, shoulders and knees may be left out.
"""

CENTIMETRE = 0.01
HEEL_TO_BALL = 0.18  # metres
KNEE_FOLLOWS_FOOT = 0.75  # the fraction of the way from the pelvis's heading to the foot's
FIST_ANGLES = np.radians([80, 100, 60])  # of each knuckle of a closed hand

_WAIST_LENGTH = float(HUMANOID.offsets[[BONE["chest"], BONE["upperChest"]], 1].sum())


def pose_humanoid(controls: RigControls, fps: float) -> Clip:
    """Evaluates the rig. The spine, head and arms are posed by forward kinematics, and the legs by IK."""
    local_rotations = pose_trunk(controls)
    pose_arms(local_rotations, controls)
    for side, sign in SIDES.items():
        for bone, rotation in _left_finger_rotations(controls[f"{side}_arm"]).items():
            local_rotations[:, BONE[side + bone]] = rotation * (1, sign, sign, 1)

    hips = controls["hips"] * CENTIMETRE + HUMANOID.offsets[0]
    world_rotations = humanoid_clip(fps, local_rotations, hips).world_pose().rotations
    ball_positions = place_feet(world_rotations, controls)
    reach_ankles(world_rotations, hips, ankle_targets(world_rotations, ball_positions))
    return humanoid_clip(fps, to_local(HUMANOID, world_rotations), hips)


def pose_trunk(controls: RigControls) -> np.ndarray:
    """The local rotations (frames, bones, 4) of a figure whose hips, spine and head are posed."""
    facing = _facing(controls)
    local_rotations = np.tile(quat.IDENTITY, (len(facing), len(HUMANOID), 1))
    pelvis, chest, head = (_trunk_rotation(controls[name]) for name in ("pelvis", "chest", "head"))
    local_rotations[:, 0] = quat.multiply(facing, pelvis)
    _distribute(local_rotations, ("spine", "chest", "upperChest"), quat.multiply(quat.inverse(pelvis), chest))
    _distribute(local_rotations, ("neck", "head"), quat.multiply(quat.inverse(chest), head))
    if "ribs" in controls and controls["ribs"].any():
        # The spine slopes one way and back again, and the neck the other, so the ribs move and nothing tilts.
        left, forward = np.degrees(controls["ribs"] * CENTIMETRE / _WAIST_LENGTH).T
        slope = np.stack([forward, 0 * left, left], axis=-1)
        for bone, share in {"spine": 1, "upperChest": -1, "neck": -0.7, "head": 0.7}.items():
            bent = quat.multiply(_trunk_rotation(share * slope), local_rotations[:, BONE[bone]])
            local_rotations[:, BONE[bone]] = bent
    return local_rotations


def pose_arms(local_rotations: np.ndarray, controls: RigControls) -> None:
    """Poses both arms, from the collar bone to the wrist, in `local_rotations` (frames, bones, 4)."""
    for side, sign in SIDES.items():
        angles = np.radians(controls[f"{side}_arm"])
        elbow, palm, wrist = angles.T[3:6]
        collar = collar_rotation(angles, np.radians(controls.get(f"{side}_shoulder", np.zeros(2))))
        rotations = {
            "Shoulder": collar,
            "UpperArm": quat.multiply(quat.inverse(collar), upper_arm_rotation(angles)),
            "LowerArm": quat.from_euler(np.stack([-elbow, -palm], axis=-1), "YX"),
            "Hand": quat.about_axis(-quat.Z, wrist),
        }
        for bone, rotation in rotations.items():
            local_rotations[:, BONE[side + bone]] = rotation * (1, sign, sign, 1)


def place_feet(world_rotations: np.ndarray, controls: RigControls) -> np.ndarray:
    """Rotates the feet and aims the knees, in `world_rotations`. Returns the positions (frames, 2, 3) of the balls."""
    return np.stack([_place_foot(world_rotations, _facing(controls), controls, index) for index in (0, 1)], axis=1)


def arm_swing(angles: np.ndarray) -> np.ndarray:
    """The rotation that lifts a hanging left arm, for the first two `angles` of its control, in radians."""
    out, forward = angles[..., 0], angles[..., 1]
    return quat.about_axis(quat.normalise(np.stack([-forward, 0 * out, out], axis=-1)), np.hypot(out, forward))


def upper_arm_rotation(angles: np.ndarray) -> np.ndarray:
    """The left upper arm's rotation in the upper chest's space, for the first three `angles` of its control."""
    twist = quat.about_axis(quat.Y, angles[..., 2])
    return quat.multiply(arm_swing(angles), twist, quat.about_axis(quat.Z, -np.pi / 2))


def collar_rotation(angles: np.ndarray, shrugs: np.ndarray) -> np.ndarray:
    """The left collar bone's rotation. It follows the arm, up once that passes level and a little way forward."""
    out, forward = angles[..., 0], angles[..., 1]
    rise = 0.22 * np.maximum(np.hypot(out, forward) - 1.1, 0) - 0.04
    return quat.from_euler(np.stack([rise + shrugs[..., 0], -0.1 * forward - shrugs[..., 1]], -1), "ZY")


def _facing(controls: RigControls) -> np.ndarray:
    return quat.about_axis(quat.Y, np.radians(controls["turn"][:, 0]))


def _trunk_rotation(degrees: np.ndarray) -> np.ndarray:
    """The rotation for a control's three values: bend forward, turn left and lean left."""
    return quat.from_euler(np.radians(degrees[:, [1, 0, 2]] * (1, 1, -1)), "YXZ")


def _distribute(local_rotations: np.ndarray, bones: tuple[str, ...], rotation: np.ndarray) -> None:
    """Spreads `rotation` evenly along a chain of `bones`."""
    local_rotations[:, [BONE[bone] for bone in bones]] = quat.slerp(quat.IDENTITY, rotation, 1 / len(bones))[:, None]


def _left_finger_rotations(arm_control: np.ndarray) -> dict[str, np.ndarray]:
    """The local rotations of the left hand's bones, for an arm's grip. The right hand's are their mirror image."""
    grip, point = arm_control.T[6:] / 100
    rotations = {}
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
    leg = quat.slerp(world_rotations[:, 0], flat, KNEE_FOLLOWS_FOOT)
    if f"{side}_knee" in controls:
        leg = quat.multiply(leg, quat.about_axis(quat.Y, sign * np.radians(controls[f"{side}_knee"][:, 0])))
    world_rotations[:, THIGHS[index]] = world_rotations[:, SHINS[index]] = leg
    heel_roll = np.maximum(-heel, 0)  # with the toes up, the foot pivots on its heel
    lift = HEEL_TO_BALL * (quat.Y * np.sin(heel_roll)[:, None] + quat.Z * (np.cos(heel_roll) - 1)[:, None])
    return position * (sign, 1, 1) + quat.rotate(flat, lift) + BALL_HEIGHT * quat.Y
