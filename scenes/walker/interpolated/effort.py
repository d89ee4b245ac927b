"""The effort of a motion, which is the integral of its squared joint torques, by Newton-Euler inverse dynamics."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from viewer.math import quaternions as quat
from viewer.math.ground import ground_steps
from viewer.motion.clip import Clip, WorldPose
from viewer.motion.contacts import detect_contacts
from viewer.motion.graph.graph import FPS
from viewer.motion.humanoid import BONE, FEET, HUMANOID, SIDES, TOES
from viewer.motion.skeleton import NO_PARENT

GRAVITY = np.array([0, -9.81, 0])
BODY_MASS = 72.0  # kilograms
CONTACT_HEIGHT, CONTACT_SPEED = 0.08, 0.3  # of a ball or a heel: metres over the floor, and metres a second
HEEL_OFFSET = np.array([0, -0.07, -0.05])  # from the ankle
PHASE_SAMPLES = 12  # of the torques in each contact phase
EFFORT_UNIT = 1e4  # squared newton metres times seconds in one unit of cost

# Each segment is a cylinder: its fraction of the body's mass (Dempster's, with the thorax halved); its axis from the
# joint, in metres and on the left side; its radius; and how far along the axis its centre of mass lies.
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
class SegmentModel:
    """A body as rigid segments, parents first. Vectors and tensors are in each one's own space, from its joint."""

    bones: np.ndarray  # (segments,) that each follows in a pose
    parents: np.ndarray  # (segments,)
    masses: np.ndarray  # (segments,) kilograms
    centres: np.ndarray  # (segments, 3) of mass
    inertias: np.ndarray  # (segments, 3, 3) about those
    feet: tuple[int, ...] = ()  # two segments, or none if the root is held


@dataclass(frozen=True, eq=False)
class ContactPhases:
    """A humanoid clip, cut wherever its contacts change, with the torques in each part."""

    contacts: tuple[int, ...]  # in each phase: 1 for the left foot, plus 2 for the right
    boundaries: np.ndarray  # (phases + 1,) frames, from the first to the last
    torques: np.ndarray  # (phases, samples * joints * 3), scaled so that their sum of squares is the cost of a second

    @classmethod
    def from_clip(cls, clip: Clip) -> "ContactPhases":
        pose, body = clip.world_pose(), humanoid_segments()
        heels = pose.positions[:, FEET] + quat.rotate(pose.rotations[:, FEET], HEEL_OFFSET)
        soles = np.stack([pose.positions[:, TOES], heels], axis=2)
        contacts = detect_contacts(soles[1:, ..., 1], ground_steps(soles) * clip.fps, CONTACT_HEIGHT, CONTACT_SPEED)
        codes = contacts @ (1, 2)  # between each frame and the next
        boundaries = np.flatnonzero(np.diff(codes, prepend=-1, append=-1))
        frame_contacts = np.vstack([contacts, contacts[-1:]]) | np.vstack([contacts[:1], contacts])
        world_torques = joint_torques(body, pose, clip.fps, frame_contacts)
        local_torques = quat.rotate(quat.inverse(pose.rotations[:, body.bones]), world_torques)[:, 1:]
        frames = boundaries[:-1, None] + np.diff(boundaries)[:, None] * (np.arange(PHASE_SAMPLES) + 0.5) / PHASE_SAMPLES
        samples = local_torques[frames.round().astype(int)].reshape(len(frames), -1)
        return cls(tuple(codes[boundaries[:-1]].tolist()), boundaries, samples / np.sqrt(PHASE_SAMPLES * EFFORT_UNIT))


def blend_efforts(clips: list[ContactPhases], first: np.ndarray, second: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The efforts of blends of pairs of `clips`, which have equal contacts. `weights` are those of the `first`.

    To first order a blend's torques are the blend of its clips' torques, so only their dot products are needed.
    """
    torques = np.stack([clip.torques for clip in clips], axis=1)
    products = torques @ torques.swapaxes(1, 2)  # (phases, clips, clips)
    durations, other_weights = np.diff([clip.boundaries for clip in clips]).T / FPS, 1 - weights
    squares = weights**2 * products[:, first, first] + other_weights**2 * products[:, second, second]
    squares += 2 * weights * other_weights * products[:, first, second]
    return (squares * (weights * durations[:, first] + other_weights * durations[:, second])).sum(axis=0)


@cache
def humanoid_segments() -> SegmentModel:
    """The humanoid as a body of `BODY_MASS`."""
    parts: dict[int, tuple] = {BONE[name]: (*part, 1) for name, part in _TRUNK.items()}
    parts |= {BONE[side + name]: (*part, sign) for side, sign in SIDES.items() for name, part in _LIMBS.items()}
    bones = sorted(parts)
    mass_fractions, spans, radii, centre_fractions, signs = map(np.array, zip(*map(parts.get, bones), strict=True))
    spans[:, 0] *= signs
    masses, axes = BODY_MASS * mass_fractions, quat.normalise(spans)
    axial, transverse = masses * radii**2 / 2, masses * (3 * radii**2 + quat.length(spans) ** 2) / 12
    inertias = transverse[:, None, None] * np.eye(3) + np.einsum("s,si,sj->sij", axial - transverse, axes, axes)

    def parent_segment(bone: int) -> int:
        parent = int(HUMANOID.parents[bone])
        return parent if parent == NO_PARENT else bones.index(parent) if parent in parts else parent_segment(parent)

    parents, feet = np.array([*map(parent_segment, bones)]), tuple(bones.index(BONE[side + "Foot"]) for side in SIDES)
    return SegmentModel(np.array(bones), parents, masses, spans * centre_fractions[:, None], inertias, feet)


def joint_torques(body: SegmentModel, pose: WorldPose, fps: float, contacts: np.ndarray | None = None) -> np.ndarray:
    """The newton metres (frames, segments, 3) that each segment's parent applies to it, in world space.

    `contacts` (frames, 2) says which feet are down. The root's torque is the residual that the ground cannot supply.
    """
    rotations, joints = pose.rotations[:, body.bones].astype(float), pose.positions[:, body.bones].astype(float)
    centres, matrices = joints + quat.rotate(rotations, body.centres), quat.to_matrix(rotations)
    changes = quat.multiply(rotations[1:], quat.inverse(rotations[:-1]))
    angular_velocities = 2 * fps * changes[..., :3] * np.sign(changes[..., 3:])
    inertias = matrices @ body.inertias @ matrices.swapaxes(-1, -2)
    momenta = np.einsum("fsij,fsj->fsi", (inertias[1:] + inertias[:-1]) / 2, angular_velocities)
    # Each segment's net force and moment. Moments are about the origin, so that a whole limb's are plain sums.
    forces = body.masses[:, None] * (_derivative(np.diff(centres, axis=0) * fps, fps) - GRAVITY)
    moments = _derivative(momenta, fps) + np.cross(centres, forces)
    if contacts is not None:
        reactions = ground_reactions(forces.sum(axis=1), moments.sum(axis=1), centres[:, body.feet], contacts)
        forces[:, body.feet] -= reactions[0]
        moments[:, body.feet] -= reactions[1]
    for segment in range(len(body.bones) - 1, 0, -1):
        forces[:, body.parents[segment]] += forces[:, segment]
        moments[:, body.parents[segment]] += moments[:, segment]
    return moments - np.cross(joints, forces)


def ground_reactions(
    force: np.ndarray, moment: np.ndarray, feet: np.ndarray, contacts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Divides a force and a moment about the origin (frames, 3) between the `feet` (frames, 2, 3).

    With both down, the foot nearer to the centre of pressure takes more, as the supports of a beam do.
    """
    soles = feet * (1, 0, 1)
    pressure_centre, beam = np.cross(quat.Y, moment) / np.maximum(force[:, 1:2], 1), soles[:, 1] - soles[:, 0]
    right = np.clip(quat.dot(pressure_centre - soles[:, 0], beam) / (quat.dot(beam, beam) + 1e-9), 0, 1)
    loads = np.where(contacts[:, :1] & contacts[:, 1:], np.stack([1 - right, right], axis=1), contacts)[..., None]
    forces = loads * force[:, None]
    moments = np.cross(soles, forces)
    return forces, moments + loads * (moment - moments.sum(axis=1))[:, None]


def _derivative(between_frames: np.ndarray, fps: float) -> np.ndarray:
    """The rate of change at each frame, of values that lie between frames. The ends repeat their neighbours."""
    return np.pad(np.diff(between_frames, axis=0) * fps, ((1, 1), (0, 0), (0, 0)), mode="edge")
