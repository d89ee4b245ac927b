"""How a model's own bones lie at rest, which converts between their original rotations and normalised ones.

A normalised rotation is the identity in the T-pose, as the humanoid's and VRM 0.x's are. VRM 1.0 lets each bone keep
axes of its own, and its original rotation is then its node's.
"""

from dataclasses import dataclass

import numpy as np
import scipy

from viewer.motion import quaternions as quat
from viewer.motion.humanoid import BONE, HUMANOID, SIDES
from viewer.motion.skeleton import NO_PARENT

ALONG = np.cos(np.radians(15))  # of a limb and the axis that it lies along
SAME_PLACE = 0.002  # metres
_LIMBS = [[BONE[side + bone] for bone in ("LowerLeg", "Foot", "LowerArm", "Hand")] for side in SIDES]
_THIGHS = [BONE[side + "UpperLeg"] for side in SIDES]


@dataclass(frozen=True, eq=False)
class RestPose:
    """Each array has a row for each of the humanoid's bones. The model faces +Z."""

    has: np.ndarray  # whether the model has that bone
    offsets: np.ndarray  # (bones, 3) metres in its parent node's axes
    axes: np.ndarray  # (bones, 4) its node's world rotation
    parent_axes: np.ndarray  # (bones, 4) and that of the node above, which need not be a bone
    above_hips: np.ndarray  # (3, 4) from the space of the hips' parent node to the world
    scale: float = 1.0  # from the model's size to the stage's
    hips_shift: tuple[float, ...] = (0, 0, 0)  # on the stage at rest, from the humanoid's hips to the model's

    def normalised(self, rotations: np.ndarray, hips: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The humanoid's local rotations (bones, 4) and hips, from the original ones and the hips' own translation."""
        turns = quat.multiply(self.parent_axes, rotations, quat.inverse(self.axes))
        return turns, self.scale * self.above_hips @ [*hips, 1] - quat.rotate(turns[0], np.array(self.hips_shift))

    def original(self, rotations: np.ndarray, hips: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The reverse of `normalised`."""
        in_world = (hips + quat.rotate(rotations[0], np.array(self.hips_shift))) / self.scale
        own_hips = np.linalg.pinv(self.above_hips[:, :3]) @ (in_world - self.above_hips[:, 3])
        return quat.multiply(quat.inverse(self.parent_axes), rotations, self.axes), own_hips

    def fits(self, has: np.ndarray, offsets: np.ndarray) -> bool:
        """Whether these are this model's limbs."""
        return bool(has[_LIMBS].all() and np.abs(offsets - self.offsets)[_LIMBS].max() < SAME_PLACE)


def normalised_rest(has: np.ndarray, offsets: np.ndarray) -> RestPose:
    """Of a model whose bones all have the world's axes."""
    axes = np.tile(quat.IDENTITY, (len(HUMANOID), 1))
    return RestPose(has, offsets, axes, axes, np.eye(3, 4))


def parents_among(has: np.ndarray) -> np.ndarray:
    """(bones,) the nearest bone above each that a model has."""
    lineages = ([above for above in HUMANOID.lineage(bone)[:-1] if has[above]] for bone in range(len(HUMANOID)))
    return np.array([lineage[-1] if lineage else NO_PARENT for lineage in lineages])


def estimated_rest(has: np.ndarray, offsets: np.ndarray, rotations: np.ndarray) -> RestPose | None:
    """From one pose of an unknown model, or None if nothing shows that its rotations are not normalised.

    A child's offset tells which way a bone points in its own axes. Its roll is the quarter turn that twists it least in
    this pose, and a bone with no child, but for the head, is taken to be at rest.
    """
    if not _has_own_axes(has, offsets, rotations):
        return None
    turns, parents = scipy.spatial.transform.Rotation.create_group("O").as_quat(), parents_among(has)
    axes = np.tile(quat.IDENTITY, (len(HUMANOID), 1))
    parent_axes, rest = axes.copy(), HUMANOID.rest_positions
    up = _nearest_axis(quat.rotate(rotations[0], offsets[BONE["spine"]] - offsets[_THIGHS].mean(axis=0)))
    if abs(up[2]) and offsets[0] @ up > abs(offsets[0, 1]):  # the hips hang from a node that is Z up
        parent_axes[0] = quat.between(up, quat.Y)
    for bone in np.flatnonzero(has):
        parent_axes[bone] = axes[parents[bone]] if bone else parent_axes[0]
        posed = quat.multiply(parent_axes[bone], rotations[bone])  # its axes, if it is at rest now
        children = np.flatnonzero(has & (parents == bone) & offsets.any(axis=1))
        theirs, ours = quat.normalise(offsets[children]), quat.normalise(rest[children] - rest[bone])
        if bone == BONE["head"] and len(children) < 2:
            axes[bone] = _nearest(turns, posed)
        elif len(children) > 1:
            axes[bone] = turns[quat.dot(quat.rotate(turns[:, None], theirs), ours).sum(axis=1).argmax()]
        elif len(children) == 1:
            own, usual = _nearest_axis(theirs[0]), _nearest_axis(ours[0])
            rolls = turns[quat.rotate(turns, own) @ usual > 0.9]
            rolls = quat.multiply(quat.between(usual, ours[0]), rolls, quat.between(theirs[0], own))
            axes[bone] = _nearest(rolls, posed)
        else:
            axes[bone] = posed
    return RestPose(has, offsets, axes, parent_axes, np.column_stack([quat.to_matrix(parent_axes[0]), np.zeros(3)]))


def _has_own_axes(has: np.ndarray, offsets: np.ndarray, rotations: np.ndarray) -> bool:
    """Whether the offsets are a real skeleton's, unlike a T-pose's, and go with the rotations. Some are junk."""
    lengths, directions = quat.length(offsets[_LIMBS]), quat.normalise(offsets[_LIMBS])
    is_skeleton = (
        has[[0, BONE["spine"], *_THIGHS, *np.ravel(_LIMBS)]].all()
        and lengths.max() < 4 * lengths.min()
        and np.allclose(lengths[0], lengths[1], rtol=0.1)
        and np.abs(directions).max(axis=-1).min() > ALONG
        and quat.length(np.subtract(*offsets[_THIGHS])) > 0.1 * lengths.min()
    )
    is_t_pose = (directions[:, :2, 1] < -ALONG).all() and (np.abs(directions[:, 2:, 0]) > ALONG).all()
    thighs = quat.rotate(rotations[_THIGHS], directions[:, 0])
    trunk = quat.normalise(offsets[BONE["spine"]] - offsets[_THIGHS].mean(axis=0))
    return bool(is_skeleton and not is_t_pose and (thighs @ trunk).mean() < 0.5)


def _nearest_axis(direction: np.ndarray) -> np.ndarray:
    return np.sign(direction) * np.eye(3)[np.abs(direction).argmax()]


def _nearest(rotations: np.ndarray, rotation: np.ndarray) -> np.ndarray:
    return rotations[np.abs(rotations @ rotation).argmax()]
