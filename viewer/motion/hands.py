"""Hand shapes for the humanoid, and fingers for mocap that has none.

A hand shape is twelve angles in degrees, so shapes blend as numbers do:

    0 to 3    flexion of the knuckle of each finger, from the index to the little finger
    4 to 7    flexion of its middle joint, which the last joint follows
    8         spread between neighbouring fingers
    9 to 11   the thumb: out from the fingers, down from the palm, and its own flexion
"""

from dataclasses import replace

import numpy as np

from viewer.math import quaternions as quat
from viewer.math.filters import gaussian_smooth, point_speeds, smoothstep
from viewer.motion.clip import Clip, WorldPose
from viewer.motion.humanoid import BONE, FINGERS, HUMANOID, SIDES, finger_bones

HAND_SHAPES: dict[str, list[float]] = {
    "relaxed": [10, 17, 23, 28, 20, 28, 33, 36, 3, 32, 22, 14],
    "soft": [-2, 20, 14, 3, 8, 22, 18, 10, 6, 26, 30, 8],  # ballet's: the middle finger drops towards the thumb
    "open": [2, 3, 5, 5, 6, 8, 9, 9, 6, 48, 10, 2],
    "spread": [-8, -6, -6, -9, 0, 0, 0, 0, 14, 68, 2, -10],  # a jazz hand
    "flat": [0, 0, 0, 0, 1, 1, 1, 1, -2, 14, 8, 8],  # a blade
    "cup": [28, 30, 32, 34, 26, 28, 28, 28, -2, 18, 20, 14],
    "claw": [-4, -2, -2, -4, 62, 66, 66, 62, 10, 56, 26, 44],
    "loose_fist": [38, 50, 58, 64, 62, 72, 76, 76, 0, 30, 30, 26],
    "fist": [80, 84, 86, 88, 96, 98, 98, 96, -2, 28, 42, 46],
    "point": [0, 72, 80, 84, 2, 92, 96, 94, 1, 22, 44, 44],
    "gun": [0, 76, 82, 86, 2, 94, 96, 94, 1, 74, 2, -10],
    "peace": [-4, -2, 76, 82, 0, 0, 94, 92, 20, 8, 52, 48],
    "horns": [-2, 76, 76, -4, 0, 92, 92, 0, 10, 12, 50, 46],
    "thumb": [80, 84, 86, 88, 96, 98, 98, 96, -2, 78, 0, -14],
    "call": [80, 84, 80, -4, 96, 98, 96, 0, 14, 78, 0, -10],  # the thumb and the little finger
    "pinch": [46, 14, 10, 2, 52, 22, 16, 10, 8, 28, 42, 20],  # the index finger meets the thumb
    "snap": [26, 50, 68, 76, 30, 44, 88, 90, 1, 22, 46, 10],  # the middle finger is on the thumb
    "finger_heart": [44, 80, 84, 88, 28, 96, 98, 96, 0, 10, 38, -6],
    "heart": [22, 24, 26, 28, 62, 62, 62, 60, -2, 30, 58, 4],  # half of one that is made with both hands
}

LAST_JOINT_RATIO = 0.62  # of its flexion to the middle joint's
MIN_FINGER_MOTION = np.radians(2)  # the standard deviation of a middle joint that was captured or animated
MIN_POSED_FLEXION = np.radians(45)  # of a still hand that was closed on purpose
FINGER_LAGS = (0.07, 0.05, 0.03, 0.01)  # seconds; a hand opens and closes from its little finger
MAX_FINGER_DRAG = 16.0  # degrees by which each joint trails a hand that moves palm first, or back first
DRAG_SPEED = 2.0  # metres a second, at which it trails by three quarters of that
MIN_KNUCKLE_FLEXION = -10.0  # degrees

_KNUCKLES, _MIDDLE_JOINTS = slice(0, 4), slice(4, 8)
_SPREAD_FACTORS = (-1.2, 0.1, 0.9, 1.9)  # how far each finger fans out from the middle of the hand
_THUMB_AXIS = quat.normalise(HUMANOID.offsets[BONE["leftThumbProximal"]])
_THUMB_HINGE = quat.normalise(quat.cross(_THUMB_AXIS, np.array([1, -0.5, -1], np.float32)))
_ARM_LENGTH = float(HUMANOID.offsets[[BONE["leftLowerArm"], BONE["leftHand"]], 0].sum())
_FINGER_BONES = [bone for finger in FINGERS for bone in finger_bones("", finger)]


def finger_rotations(shapes: np.ndarray) -> dict[str, np.ndarray]:
    """The local rotations (..., 4) of the left hand's bones for `shapes` (..., 12), by their names without the side.

    The right hand's are their mirror image.
    """
    angles = np.moveaxis(np.radians(shapes), -1, 0)
    spread, thumb_out, thumb_down, thumb_flexion = angles[8:]
    rotations = []

    # The thumb rolls as it comes down, until its pad faces the fingers.
    swing = quat.from_euler(np.stack([-thumb_out, -thumb_down, np.full_like(spread, np.pi / 4)], axis=-1), "YZY")
    rotations.append(quat.multiply(swing, quat.about_axis(_THUMB_AXIS, -0.3 * thumb_down)))
    rotations += [quat.about_axis(_THUMB_HINGE, ratio * thumb_flexion) for ratio in (0.9, 1.1)]

    for knuckle, middle, factor in zip(angles[_KNUCKLES], angles[_MIDDLE_JOINTS], _SPREAD_FACTORS, strict=True):
        fan = factor * spread * np.cos(knuckle)  # a bent knuckle cannot spread
        rotations.append(quat.from_euler(np.stack([fan, -knuckle], axis=-1), "YZ"))
        rotations += [quat.about_axis(-quat.Z, ratio * middle) for ratio in (1, LAST_JOINT_RATIO)]
    return dict(zip(_FINGER_BONES, rotations, strict=True))


def animate_hands(clip: Clip) -> Clip:
    """Gives a humanoid clip's hands shapes that suit what the arms do. A hand with fingers of its own is left alone."""
    rotations, pose = clip.rotations.copy(), clip.world_pose()
    for side, sign in SIDES.items():
        if not _has_fingers(clip, side):
            shapes = _add_overlap(_shapes_for_arm(pose, side, clip.fps), pose, side, clip.fps)
            for bone, rotation in finger_rotations(shapes).items():
                rotations[:, BONE[side + bone]] = rotation * (1, sign, sign, 1)
    return replace(clip, rotations=rotations)


def _has_fingers(clip: Clip, side: str) -> bool:
    """Whether a hand's fingers move or were posed. Its middle joints tell, as CMU has one knuckle for all four."""
    joints = [BONE[f"{side}{finger}Intermediate"] for finger in ("Middle", "Ring")]
    flexions = 2 * np.arcsin(np.abs(clip.rotations[:, joints, 2]).clip(max=1))
    return bool(flexions.std(axis=0).max() > MIN_FINGER_MOTION or flexions.min() > MIN_POSED_FLEXION)


def _shapes_for_arm(pose: WorldPose, side: str, fps: float) -> np.ndarray:
    """The hand's shape (frames, 12) in each of a clip's poses.

    A long arm carries its line through the fingers, softly when slow and wide open when thrown. A bent arm that pumps
    closes the hand. A wrist that is bent back shows the palm, and a hand that touches something lies flat on it.
    """
    shoulder, elbow, wrist = (pose.positions[:, BONE[side + bone]] for bone in ("UpperArm", "LowerArm", "Hand"))
    hand, arm = pose.rotations[:, BONE[side + "Hand"]], (wrist - shoulder) / _ARM_LENGTH
    palm_normal = quat.rotate(hand, -quat.Y)
    is_long, is_lifted = _ramp(quat.length(arm), 0.78, 0.93), _ramp(arm[:, 1], -0.9, -0.6)
    is_quick = _ramp(gaussian_smooth(point_speeds(arm * _ARM_LENGTH, fps), 0.25 * fps), 0.6, 1.5)
    is_bent_back = _ramp(quat.dot(palm_normal, quat.normalise(wrist - elbow)), 0.3, 0.65)
    palm = wrist + quat.rotate(hand, 0.07 * SIDES[side] * quat.X)

    layers = {
        "loose_fist": (1 - is_long) * is_quick,
        "soft": is_lifted * np.maximum(is_long, 0.6 * (1 - is_quick)),
        "open": is_bent_back,
        "spread": is_lifted * is_quick * np.maximum(is_long, is_bent_back) * 0.85,
        "flat": _ramp(_clearance(pose, side, palm), 0.1, 0.03) * 0.85,
    }
    shapes = np.tile(np.array(HAND_SHAPES["relaxed"], np.float32), (len(wrist), 1))
    for name, weights in layers.items():
        shapes += (HAND_SHAPES[name] - shapes) * weights[:, None]
    return gaussian_smooth(shapes, 0.065 * fps)


def _clearance(pose: WorldPose, side: str, palm: np.ndarray) -> np.ndarray:
    """Roughly the metres (frames,) from a `palm` (frames, 3) to the floor, the other hand, the waist or the head."""
    other = next(each for each in SIDES if each != side)
    radii = {f"{other}MiddleProximal": 0.05, "spine": 0.17, "upperChest": 0.15, "head": 0.15}
    distances = quat.length(pose.positions[:, [BONE[bone] for bone in radii]] - palm[:, None])
    return np.minimum((distances - list(radii.values())).min(axis=1), palm[:, 1] - 0.05)


def _add_overlap(shapes: np.ndarray, pose: WorldPose, side: str, fps: float) -> np.ndarray:
    """Overlapping action: the fingers trail the moving hand, and each changes shape a little after its neighbour."""
    wrist, hand = pose.positions[:, BONE[side + "Hand"]], pose.rotations[:, BONE[side + "Hand"]]
    velocities = np.diff(wrist, axis=0, prepend=wrist[:1]) * fps
    palm_speeds = gaussian_smooth(quat.dot(velocities, quat.rotate(hand, -quat.Y)), 0.05 * fps)
    drag = MAX_FINGER_DRAG * np.tanh(palm_speeds / DRAG_SPEED)[:, None]
    frames, shapes = np.arange(len(shapes)), shapes.copy()
    shapes[:, _KNUCKLES] = np.maximum(shapes[:, _KNUCKLES] - drag, MIN_KNUCKLE_FLEXION)
    shapes[:, _MIDDLE_JOINTS] = np.maximum(shapes[:, _MIDDLE_JOINTS] - drag, 0)
    for column, lag in enumerate(FINGER_LAGS + FINGER_LAGS):  # the knuckles, then the middle joints
        shapes[:, column] = np.interp(frames - lag * fps, frames, shapes[:, column])
    return shapes


def _ramp(values: np.ndarray, zero: float, one: float) -> np.ndarray:
    """A smooth step from 0 where `values` are at `zero`, to 1 where they are at `one`."""
    return smoothstep((values - zero) / (one - zero))
