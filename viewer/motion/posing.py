"""A control rig: turns an animator's few numbers into humanoid poses. assets/moves/rig.toml lists the controls."""

import numpy as np

from viewer.motion import quaternions as quat
from viewer.motion.clip import Clip, to_local
from viewer.motion.humanoid import BALL_HEIGHT, BONE, FINGERS, HUMANOID, SIDES, finger_bones
from viewer.motion.legs import FEET, SHINS, THIGHS, TOES, ankles_over, reach_with_legs
from viewer.motion.retarget import humanoid_clip

Controls = dict[str, np.ndarray]
"""Each control's values (frames, count), in centimetres and degrees as they are keyed."""

CENTIMETRE = 0.01
HEEL_TO_BALL = 0.18  # metres
FIST = np.radians([80, 100, 60])  # each knuckle's bend in a closed hand


def pose_humanoid(controls: Controls, fps: float) -> Clip:
    turn = quat.about_axis(quat.Y, np.radians(controls["turn"][:, 0]))
    local = np.tile(quat.IDENTITY, (len(turn), len(HUMANOID), 1))
    pelvis, chest, head = (_oriented(controls[name]) for name in ("pelvis", "chest", "head"))
    local[:, 0] = quat.multiply(turn, pelvis)
    _share(local, ("spine", "chest", "upperChest"), quat.multiply(quat.inverse(pelvis), chest))
    _share(local, ("neck", "head"), quat.multiply(quat.inverse(chest), head))
    for side, sign in SIDES.items():
        for bone, rotation in _left_arm(controls[f"{side}_arm"]).items():
            local[:, BONE[side + bone]] = rotation * (1, sign, sign, 1)

    hips = controls["hips"] * CENTIMETRE + HUMANOID.offsets[0]
    world = humanoid_clip(fps, local, hips).world_pose().rotations
    balls = np.stack([_place_foot(world, turn, controls, index) for index in (0, 1)], axis=1)
    reach_with_legs(world, hips, ankles_over(world, balls))
    return humanoid_clip(fps, to_local(HUMANOID, world), hips)


def _oriented(degrees: np.ndarray) -> np.ndarray:
    """From bend forward, turn left and lean left."""
    return quat.from_euler(np.radians(degrees[:, [1, 0, 2]] * (1, 1, -1)), "YXZ")


def _share(local: np.ndarray, bones: tuple[str, ...], rotation: np.ndarray) -> None:
    local[:, [BONE[bone] for bone in bones]] = quat.slerp(quat.IDENTITY, rotation, 1 / len(bones))[:, None]


def _left_arm(degrees: np.ndarray) -> dict[str, np.ndarray]:
    """Local rotations. The right arm's are their mirror image."""
    out, forward, twist, elbow, palm, wrist, grip, point = np.radians(degrees).T
    grip, point = np.degrees([grip, point]) / 100
    lift = np.hypot(out, forward)
    swing = quat.about_axis(quat.normalise(np.stack([-forward, 0 * out, out], axis=-1)), lift)
    arm = quat.multiply(swing, quat.about_axis(quat.Y, twist), quat.about_axis(quat.Z, -np.pi / 2))
    # The collar bone follows the arm: up once it passes level, and a little way forward.
    shoulder = quat.from_euler(np.stack([0.22 * np.maximum(lift - 1.1, 0) - 0.04, -0.1 * forward], -1), "ZY")
    bones = {
        "Shoulder": shoulder,
        "UpperArm": quat.multiply(quat.inverse(shoulder), arm),
        "LowerArm": quat.from_euler(np.stack([-elbow, -palm], axis=-1), "YX"),
        "Hand": quat.about_axis(-quat.Z, wrist),
    }
    for index, finger in enumerate(FINGERS[1:]):
        closed = np.clip(grip * (0.85 + 0.1 * index), 0, 1) * (1 - point * (finger == "Index"))
        fan = (index - 1.3) * 0.11 * (1 - closed)
        for joint, (bone, bend) in enumerate(zip(finger_bones("", finger), FIST, strict=True)):
            bones[bone] = quat.from_euler(np.stack([fan * (joint == 0), -closed * bend], axis=-1), "YZ")
    for bone, bend in zip(finger_bones("", "Thumb"), (0.6, 0.7, 0.7), strict=True):
        bones[bone] = quat.about_axis(quat.normalise(np.array([0.3, 0.8, -0.5])), (0.15 + grip) * bend)
    return bones


def _place_foot(world: np.ndarray, turn: np.ndarray, controls: Controls, index: int) -> np.ndarray:
    """Turns one foot, and aims its knee, in the `world` rotations. Returns where its ball is."""
    side, sign = list(SIDES.items())[index]
    place = controls[f"{side}_foot"] * CENTIMETRE
    splay, heel = np.radians(controls[f"{side}_ankle"]).T
    heading = quat.multiply(turn, quat.about_axis(quat.Y, sign * splay))
    world[:, FEET[index]] = quat.multiply(heading, quat.about_axis(quat.X, heel))
    airborne = np.clip(place[:, 1] / 0.08, 0, 1)  # toes lie flat on the floor, and straighten off it
    world[:, TOES[index]] = quat.multiply(heading, quat.about_axis(quat.X, np.minimum(heel, heel * airborne)))
    world[:, THIGHS[index]] = world[:, SHINS[index]] = quat.slerp(world[:, 0], heading, 0.75)
    rocked = np.maximum(-heel, 0)  # with the toes up, the foot stands on its heel
    lifted = HEEL_TO_BALL * (quat.Y * np.sin(rocked)[:, None] + quat.Z * (np.cos(rocked) - 1)[:, None])
    return place * (sign, 1, 1) + quat.rotate(heading, lifted) + BALL_HEIGHT * quat.Y
