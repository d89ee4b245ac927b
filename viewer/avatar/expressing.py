"""From a face to an avatar's morph weights, material changes and eyes."""

import math

import numpy as np

from viewer.avatar.avatar import GROUPS, Expressions
from viewer.math import quaternions as quat
from viewer.motion.clip import WorldPose
from viewer.motion.face import Face
from viewer.motion.humanoid import BONE

BLINK_EVERY, BLINK_SECONDS = 3.7, 0.2
LOOKS = GROUPS[2]
_EYES, _HEAD = [BONE["leftEye"], BONE["rightEye"]], BONE["head"]


def blinking(time: float) -> Face:
    """The face of a figure whose motion has none."""
    count, since = divmod(time, BLINK_EVERY)
    closing = (since - 1.8 - 1.3 * math.sin(2.4 * count)) / BLINK_SECONDS
    return {"blink": min(1.3 * math.sin(math.pi * closing), 1)} if 0 < closing < 1 else {}


def gazing(expressions: Expressions, pose: WorldPose, face: Face) -> tuple[WorldPose, Face]:
    """Gaze comes as eye bones, or as the four looks in right angles. It leaves as whichever the avatar has."""
    angles = np.array([face.get(name, 0) for name in LOOKS]) * np.pi / 2
    if not expressions.turns_eyes and not angles.any():
        head, eye = quat.to_matrix(pose.rotations[0, [_HEAD, _EYES[0]]])
        x, y, _ = np.arcsin(np.clip(eye[:, 2] @ head, -1, 1))
        angles = np.maximum([x, -x, y, -y], 0) * 3  # eyes turn less than the gaze that they stand for
    if angles.max() < 1e-3:
        return pose, face
    amounts = np.minimum(angles / expressions.gaze[..., 0], 1) * expressions.gaze[..., 1]
    if not expressions.turns_eyes:
        return pose, {**face, **dict(zip(LOOKS, amounts[0], strict=True))}
    rotations, (left, right, up, down) = pose.rotations.copy(), amounts.T
    rotations[:, _EYES] = quat.multiply(
        rotations[:, [_HEAD]], quat.from_euler(np.column_stack([left - right, down - up]), "YX")
    )
    return WorldPose(rotations, pose.positions), {name: it for name, it in face.items() if name not in LOOKS}


def weights_of(expressions: Expressions, face: Face) -> np.ndarray:
    """(expressions,) by VRM's rules for those that are all or nothing, and those that override others."""
    weights = np.zeros(len(expressions.names))
    for name in face.keys() & expressions.names.keys():
        weights[expressions.names[name]] = face[name]
    weights = np.where(expressions.is_binary, weights > 0.5, weights.clip(0, 1))
    for group, subdued in zip(GROUPS, weights @ expressions.overrides, strict=True):
        if subdued:
            rows = [expressions.names[name] for name in group if name in expressions.names]
            weights[rows] *= np.where(expressions.is_binary[rows], 0, max(1 - subdued, 0))
    return weights


def morphs_of(expressions: Expressions, weights: np.ndarray) -> np.ndarray:
    """(targets,). Senders often close the lids by two names at once, and they must not close twice as far."""
    return np.minimum(expressions.resting + weights @ expressions.morphs, np.maximum(expressions.resting, 1))


def styles_of(expressions: Expressions, weights: np.ndarray, usual: np.ndarray) -> np.ndarray:
    changes = weights.astype("f4") @ expressions.styles.view("f4").reshape(len(weights), usual.nbytes // 4)
    return (usual.view("f4") + changes).view(usual.dtype)
