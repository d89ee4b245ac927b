"""What any figure on the humanoid skeleton needs: binding its parts, posing them, and shade on the floor."""

from collections.abc import Sequence

import numpy as np

from viewer.math import quaternions as quat
from viewer.motion.clip import WorldPose
from viewer.motion.humanoid import BONE, HUMANOID, MIRROR_BONES, SIDES
from viewer.scene.frame import Model
from viewer.scene.meshes import Mesh, placed
from viewer.scene.studio import contact_shadows

_SHADING = {"hips": 0.6, "chest": 0.45, "head": 0.25} | {  # how widely each part shades the floor, in metres
    side + bone: radius
    for side in SIDES
    for bone, radius in {"Foot": 0.2, "Toes": 0.15, "LowerLeg": 0.18, "Hand": 0.15}.items()
}


def bind(mesh: Mesh, along: np.ndarray, bones: list[str], centres: Sequence[float]) -> None:
    """Shares each vertex between the two bones whose `centres` it lies between."""
    weights = np.column_stack([np.interp(along, centres, own) for own in np.eye(len(bones))])
    heaviest_first = np.argsort(-weights, axis=1)[:, :4]
    mesh.vertices["bones"][:, : len(bones)] = np.array([BONE[bone] for bone in bones])[heaviest_first]
    mesh.vertices["weights"][:, : len(bones)] = np.take_along_axis(weights, heaviest_first, axis=1)


def twin_of(part: Mesh) -> Mesh:
    """The right one of a left part."""
    twin = part.mirrored()
    twin.vertices["bones"] = np.take(MIRROR_BONES, part.vertices["bones"].astype(int))
    return twin


def skinning(pose: WorldPose, scale: float = 1.0) -> np.ndarray:
    """A figure's bone transforms (..., bones, 3, 4), with the pose scaled about the world's origin."""
    origins = pose.positions - quat.rotate(pose.rotations, HUMANOID.rest_positions)
    return placed(origins * scale, pose.rotations, scale)


def floor_shading(pose: WorldPose, scale: float = 1.0) -> Model:
    """Under each of the figures in `pose` (figures, bones)."""
    points = pose.positions[:, [BONE[bone] for bone in _SHADING]] * scale
    return contact_shadows(points.reshape(-1, 3), np.tile([*_SHADING.values()], len(points)) * scale)
