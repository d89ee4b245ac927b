"""The planar body's poses and states, as plain arrays.

A pose is `Rig.positions`: height, travel, pitch, then each arm's two angles and each leg's three. A state is a pose
and its rates. A point in the plane is complex: metres ahead, plus i times metres up.
"""

import numpy as np

from scenes.biped.body import ANKLE_HEIGHT, HEEL, SOLE_RADIUS, TOE
from viewer.motion.humanoid import SHIN_LENGTH, THIGH_LENGTH

HEIGHT, TRAVEL, PITCH = range(3)
HINGES, LEGS, HIPS = slice(3, 13), slice(7, 13), slice(7, 13, 3)
POSE = 13
_OTHER_SIDE = np.array([0, 1, 2, 5, 6, 3, 4, 10, 11, 12, 7, 8, 9])
_SOLE = np.array([HEEL, TOE]) + 1j * (SOLE_RADIUS - ANKLE_HEIGHT)  # from the ankle
_MOMENTS = np.array([0.19j, *[-0.04j, -0.013j, 0] * 2])  # the centre of mass that each segment adds, when upright

TOLERANCES = np.array([0.04, 0.07, *[0.15, 0.2, 0.25] * 2, *[0.03] * 4, 0.2, 0.3, 0.7, *[2, 3, 5] * 2])
"""How far each of the `features` may stray for the same cost."""
FEATURES, SPEED = len(TOLERANCES), 12
FEATURES_SWAPPED = np.array([0, 1, 5, 6, 7, 2, 3, 4, 10, 11, 8, 9, 12, 13, 14, 18, 19, 20, 15, 16, 17])


def swapped(values: np.ndarray, times: int = 1) -> np.ndarray:
    """Poses or states, with left and right exchanged."""
    order = _OTHER_SIDE if times % 2 else np.arange(POSE)
    return values[..., np.concatenate([order, order + POSE])[: values.shape[-1]]]


def pitches(poses: np.ndarray) -> np.ndarray:
    """(..., 7) in the world: the trunk, and each side's thigh, shin and foot."""
    trunk = poses[..., PITCH, None]
    return np.concatenate([trunk, trunk + poses[..., 7:10].cumsum(-1), trunk + poses[..., 10:13].cumsum(-1)], -1)


def sole_heights(ankle_heights: np.ndarray, foot_pitches: np.ndarray) -> np.ndarray:
    """With one more axis, of the heel and the toe."""
    return (ankle_heights - SOLE_RADIUS)[..., None] + (np.exp(1j * foot_pitches)[..., None] * _SOLE).imag


def soles(poses: np.ndarray) -> np.ndarray:
    """(..., 4) the heights of each heel and toe."""
    angles = pitches(poses)
    ankles = (
        poses[..., HEIGHT, None] - THIGH_LENGTH * np.cos(angles[..., 1::3]) - SHIN_LENGTH * np.cos(angles[..., 2::3])
    )
    return sole_heights(ankles, angles[..., 3::3]).reshape(*poses.shape[:-1], 4)


def features(states: np.ndarray) -> np.ndarray:
    """What a controller sees, in `TOLERANCES`: height, `pitches`, `soles`, the mass's velocity, the pitches' rates."""
    angles, rates = pitches(states), pitches(states[..., POSE:])
    velocity = states[..., POSE + TRAVEL] + 1j * (states[..., POSE + HEIGHT] + (rates * np.exp(1j * angles)) @ _MOMENTS)
    parts = [states[..., :1], angles, soles(states), velocity.real[..., None], velocity.imag[..., None], rates]
    return np.concatenate(parts, -1) / TOLERANCES


def lean(seen: np.ndarray) -> np.ndarray:
    """Metres by which the centre of mass is ahead of the ankles, from features. Both feet are side by side."""
    angles = seen[..., 1:8] * TOLERANCES[1:8]
    return (np.exp(1j * angles) @ (_MOMENTS + 0.5j * np.array([0, *[THIGH_LENGTH, SHIN_LENGTH, 0] * 2]))).real
