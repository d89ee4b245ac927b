"""Inverse dynamics by Newton and Euler's equations: the joint torques that a motion needs."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from viewer.math import quaternions as quat
from viewer.motion.clip import WorldPose
from viewer.motion.humanoid import BONE, HUMANOID, SIDES
from viewer.motion.skeleton import NO_PARENT

GRAVITY = np.array([0, -9.81, 0])
MASS = 72.0  # kilograms

# Dempster's share of the body's mass, with the thorax halved; a cylinder from the joint, in metres, on the left; its
# radius; and how far along it the mass is centred.
_TRUNK = {
    "hips": (0.142, (0, -0.1, 0), 0.14, 0.1),
    "spine": (0.139, (0, 0.12, 0), 0.13, 0.5),
    "chest": (0.108, (0, 0.12, 0), 0.14, 0.5),
    "upperChest": (0.108, (0, 0.18, 0), 0.14, 0.45),
    "neck": (0.081, (0, 0.29, 0), 0.08, 0.6),
}
_LIMBS = {
    "UpperArm": (0.028, (0.285, 0, 0), 0.045, 0.436),
    "LowerArm": (0.016, (0.25, 0, 0), 0.035, 0.43),
    "Hand": (0.006, (0.18, 0, 0), 0.03, 0.4),
    "UpperLeg": (0.1, (0, -0.42, 0), 0.075, 0.433),
    "LowerLeg": (0.0465, (0, -0.42, 0), 0.05, 0.433),
    "Foot": (0.0145, (0, -0.07, 0.18), 0.035, 0.4),
}


@dataclass(frozen=True, eq=False)
class Body:
    """Rigid segments, parents first. Vectors and tensors are in each one's own axes, from its joint."""

    bones: np.ndarray  # (segments,) that each follows in a pose
    parents: np.ndarray  # (segments,)
    masses: np.ndarray  # (segments,) kilograms
    centres: np.ndarray  # (segments, 3) of mass
    inertias: np.ndarray  # (segments, 3, 3) about those
    feet: tuple[int, ...] = ()  # two segments, or none if the root is held


@cache
def human() -> Body:
    parts: dict[int, tuple] = {BONE[name]: (*part, 1) for name, part in _TRUNK.items()}
    parts |= {BONE[side + name]: (*part, sign) for side, sign in SIDES.items() for name, part in _LIMBS.items()}
    bones = sorted(parts)
    shares, spans, radii, middles, signs = map(np.array, zip(*map(parts.get, bones), strict=True))
    spans[:, 0] *= signs
    masses, axes = MASS * shares, quat.normalise(spans)
    along, across = masses * radii**2 / 2, masses * (3 * radii**2 + quat.length(spans) ** 2) / 12
    inertias = across[:, None, None] * np.eye(3) + np.einsum("s,si,sj->sij", along - across, axes, axes)

    def carrier(bone: int) -> int:
        parent = int(HUMANOID.parents[bone])
        return parent if parent == NO_PARENT else bones.index(parent) if parent in parts else carrier(parent)

    feet = tuple(bones.index(BONE[side + "Foot"]) for side in SIDES)
    return Body(np.array(bones), np.array([*map(carrier, bones)]), masses, spans * middles[:, None], inertias, feet)


def joint_torques(body: Body, pose: WorldPose, fps: float, contacts: np.ndarray | None = None) -> np.ndarray:
    """(frames, segments, 3) newton metres that each segment's parent puts on it, in the world's axes.

    `contacts` (frames, 2) says which feet are down. The root's torque is what the ground leaves unexplained.
    """
    rotations, joints = pose.rotations[:, body.bones].astype(float), pose.positions[:, body.bones].astype(float)
    centres, axes = joints + quat.rotate(rotations, body.centres), quat.to_matrix(rotations)
    turns = quat.multiply(rotations[1:], quat.inverse(rotations[:-1]))
    spins = 2 * fps * turns[..., :3] * np.sign(turns[..., 3:])
    inertias = axes @ body.inertias @ axes.swapaxes(-1, -2)
    momenta = np.einsum("fsij,fsj->fsi", (inertias[1:] + inertias[:-1]) / 2, spins)

    # What each segment needs, with moments about the origin, so that a limb's needs are plain sums.
    forces = body.masses[:, None] * (_rate(np.diff(centres, axis=0) * fps, fps) - GRAVITY)
    moments = _rate(momenta, fps) + np.cross(centres, forces)
    if contacts is not None:
        pushes, twists = ground_reaction(forces.sum(axis=1), moments.sum(axis=1), centres[:, body.feet], contacts)
        forces[:, body.feet] -= pushes
        moments[:, body.feet] -= twists
    for segment in range(len(body.bones) - 1, 0, -1):
        forces[:, body.parents[segment]] += forces[:, segment]
        moments[:, body.parents[segment]] += moments[:, segment]
    return moments - np.cross(joints, forces)


def ground_reaction(
    force: np.ndarray, moment: np.ndarray, feet: np.ndarray, contacts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Shares a force and a moment about the origin (frames, 3) between `feet` (frames, 2, 3).

    With both down, the foot nearer to the centre of pressure takes more, as the ends of a beam do.
    """
    soles = feet * (1, 0, 1)
    pressure = np.cross(quat.Y, moment) / np.maximum(force[:, 1:2], 1)
    beam = soles[:, 1] - soles[:, 0]
    second = np.clip(quat.dot(pressure - soles[:, 0], beam) / (quat.dot(beam, beam) + 1e-9), 0, 1)
    shares = np.where(contacts[:, :1] & contacts[:, 1:], np.stack([1 - second, second], axis=1), contacts)[..., None]
    pushes = shares * force[:, None]
    levered = np.cross(soles, pushes)
    return pushes, levered + shares * (moment - levered.sum(axis=1))[:, None]


def _rate(between_frames: np.ndarray, fps: float) -> np.ndarray:
    """At each frame. The first and the last repeat their neighbours."""
    return np.pad(np.diff(between_frames, axis=0) * fps, ((1, 1), (0, 0), (0, 0)), mode="edge")
