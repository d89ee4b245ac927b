"""Figures that show a pose: the mannequin for the humanoid skeleton, and bare bones for any other.

The functions that bind, mirror and skin the mannequin's parts serve any mesh modelled in the humanoid's rest pose.
"""

import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from viewer.errors import UserError
from viewer.kit.stages import contact_shadows
from viewer.math import quaternions as quat
from viewer.motion.clip import Clip, WorldPose
from viewer.motion.humanoid import BONE, FINGERS, HUMANOID, MIRROR_BONES, SIDES, finger_bones
from viewer.motion.skeleton import Skeleton
from viewer.scene.frame import Model
from viewer.scene.meshes import Mesh, compose_trs, merge_meshes, round_profile, sphere, tube
from viewer.storage.folders import ASSETS

FINGER_RADII = np.array([0.0105, 0.0098, 0.0086, 0.0076])  # metres, at the knuckle, the two joints and the tip
DISTANT_LODS = {260: (8, 0), 170: (6, -1), 60: (4, -1)}  # the mannequin's `sides` and `passes` below so many pixels
BONE_PROFILE = [(0.02, 0.35), (0.18, 1.2), (0.6, 0.62), (0.98, 0.32)]  # fraction of a bare bone's length, and radius
_LIMB_SHADOW_RADII = {"Foot": 0.2, "Toes": 0.15, "LowerLeg": 0.18, "Hand": 0.15}
SHADOW_RADII = {"hips": 0.6, "chest": 0.45, "head": 0.25}  # of the contact shadow under each joint, in metres
SHADOW_RADII |= {side + bone: radius for side in SIDES for bone, radius in _LIMB_SHADOW_RADII.items()}


@cache
def mannequin() -> Mesh:
    """The mannequin's skinned mesh, with its levels of detail. Its shape is in assets/mannequin.toml."""
    shape = tomllib.loads((ASSETS / "mannequin.toml").read_text(encoding="utf-8"))
    fine = _build_mannequin("mannequin", shape, sides=24, passes=2)
    coarse = _build_mannequin("coarse mannequin", shape, sides=12, passes=1)
    lods = [(size, _build_mannequin(f"mannequin under {size}", shape, *lod)) for size, lod in DISTANT_LODS.items()]
    return replace(fine, coarse=coarse, lods=((420, coarse), *lods))


def skinning_matrices(pose: WorldPose, scale: ArrayLike = 1.0) -> np.ndarray:
    """Transforms (..., bones, 3, 4) from the humanoid's rest pose to `pose`.

    The figures are scaled about the world's origin, all by one `scale` or each by its own.
    """
    scales = np.asarray(scale)[..., None, None]
    origins = pose.positions - quat.rotate(pose.rotations, HUMANOID.rest_positions)
    return compose_trs(origins * scales, pose.rotations, scales)


def figure_shadows(pose: WorldPose, scale: ArrayLike = 1.0) -> Model:
    """Contact shadows under the humanoids in `pose` (figures, bones), with one `scale` or one for each."""
    scales = np.broadcast_to(scale, len(pose.positions))
    positions = pose.positions[:, [BONE[bone] for bone in SHADOW_RADII]] * scales[:, None, None]
    return contact_shadows(positions.reshape(-1, 3), np.outer(scales, [*SHADOW_RADII.values()]).ravel())


def bind_to_bones(mesh: Mesh, along: np.ndarray, bones: list[str], centres: Sequence[float]) -> None:
    """Sets the skin weights of a limb, in place, to blend linearly between up to four humanoid bones.

    `along` is each vertex's coordinate along the limb. `centres`, which rise, are where each bone has full weight.
    """
    weights = np.column_stack([np.interp(along, centres, one_hot) for one_hot in np.eye(len(bones))])
    heaviest_first = np.argsort(-weights, axis=1)[:, :4]
    mesh.vertices["bones"][:, : len(bones)] = np.array([BONE[bone] for bone in bones])[heaviest_first]
    mesh.vertices["weights"][:, : len(bones)] = np.take_along_axis(weights, heaviest_first, axis=1)


def mirror_part(part: Mesh) -> Mesh:
    """The mirror image of a part of a humanoid, bound to the other side's bones."""
    mirrored = part.mirror()
    mirrored.vertices["bones"] = np.take(MIRROR_BONES, part.vertices["bones"].astype(int))
    return mirrored


def _build_mannequin(key: str, shape: dict[str, Any], sides: int, passes: int) -> Mesh:
    """One level of detail. `passes` smooth each part's profile; at -1, every other ring is dropped instead."""
    parts = []
    for part, material, bone in _left_and_middle_parts(shape, sides, passes):
        part.vertices["colour"] = shape["materials"][material]
        parts.append(part)
        if bone.startswith("left"):
            parts.append(mirror_part(part))
    return merge_meshes(key, parts)


def _left_and_middle_parts(shape: dict[str, Any], sides: int, passes: int) -> Iterator[tuple[Mesh, str, str]]:
    """Yields each part's mesh, its material and its first bone."""
    for name, part in shape["parts"].items():
        axis, bones = "xyz".index(part["axis"]), list(part["bones"])
        rings = np.array(part["rings"])
        rings = np.vstack([rings[:-2:2], rings[-1]]) if passes < 0 else rings
        mesh = tube(name, round_profile(rings, passes), axis, sides, part.get("squareness", 2))
        bind_to_bones(mesh, mesh.vertices["position"][:, axis], bones, list(part["bones"].values()))
        yield mesh, part.get("material", "shell"), bones[0]
    for bone, radius in shape["balls"].items():
        ball = sphere(bone, HUMANOID.rest_positions[BONE[bone]], radius, max(sides - 2, 4))
        ball.vertices["bones"] = BONE[bone]
        yield ball, "joint", bone
    for finger in FINGERS if passes > 0 else ():  # in the distant levels they would be under a pixel thick
        bones = finger_bones("left", finger)
        yield _finger(bones, 1.2 if finger == "Thumb" else 1.0, sides // 2 - 1, passes - 1), "shell", bones[0]


def _finger(bones: list[str], thickness: float, sides: int, passes: int) -> Mesh:
    """A finger, modelled along +X and then moved onto its three bones."""
    offsets = [*HUMANOID.offsets[[BONE[bone] for bone in bones[1:]]], HUMANOID.tip_offset(BONE[bones[-1]])]
    joint_xs = np.concatenate([[0], np.cumsum(quat.length(np.array(offsets)))])
    ring_xs = np.array([-0.012, 0, joint_xs[1], joint_xs[2], joint_xs[3] - 0.008, joint_xs[3]])
    radii = np.interp(ring_xs, joint_xs, FINGER_RADII * thickness) * (0.7, 1, 1, 1, 1, 0.6)
    rings = np.column_stack([ring_xs, 0 * radii, 0 * radii, radii, radii])
    mesh = tube(bones[0], round_profile(rings, passes), 0, sides)
    bind_to_bones(mesh, mesh.vertices["position"][:, 0], bones, (joint_xs[:-1] + joint_xs[1:]) / 2)
    rotation = quat.between(quat.X, offsets[0])
    for field in ("position", "normal"):
        mesh.vertices[field] = quat.rotate(rotation, mesh.vertices[field])
    mesh.vertices["position"] += HUMANOID.rest_positions[BONE[bones[0]]]
    return mesh


@cache
def bone_mesh() -> Mesh:
    """A bare bone: a spindle from the origin to y = 1."""
    rings = np.array([(0, along, 0, radius, radius) for along, radius in BONE_PROFILE])
    coarse = tube("coarse spindle", round_profile(rings, 1), 1, 8)
    return replace(tube("spindle", round_profile(rings, 2), 1, 16), coarse=coarse)


@cache
def joint_mesh() -> Mesh:
    """A bare joint or a marker: a sphere of radius 1."""
    return replace(sphere("ball", np.zeros(3), 1, 18), coarse=sphere("coarse ball", np.zeros(3), 1, 8))


def bone_transforms(skeleton: Skeleton, pose: WorldPose, size: float) -> tuple[np.ndarray, np.ndarray]:
    """Transforms (..., count, 1, 3, 4) for `bone_mesh` and for `joint_mesh`, for a figure `size` metres tall."""
    parents = np.concatenate([skeleton.parents[1:], skeleton.tip_parents])
    starts = pose.positions[..., parents, :]
    ends = np.concatenate([pose.positions[..., 1:, :], pose.tip_positions(skeleton)], axis=-2)
    lengths = quat.length(ends - starts)
    radii = np.minimum(0.2 * lengths, 0.008 * size + 0.045 * lengths)
    bones = compose_trs(starts, quat.between(quat.Y, ends - starts), np.stack([radii, lengths, radii], axis=-1))

    longest_bones = np.zeros(len(skeleton))  # from each joint; they set its size
    np.maximum.at(longest_bones, parents, quat.length(np.concatenate([skeleton.offsets[1:], skeleton.tip_offsets])))
    joints = compose_trs(pose.positions, scales=np.clip(0.18 * longest_bones, 0.002 * size, 0.014 * size)[:, None])
    return bones[..., None, :, :], joints[..., None, :, :]


def check_humanoid(clip: Clip) -> None:
    """Refuses a clip that the mannequin cannot perform, since it may be a user's."""
    if not (isinstance(clip, Clip) and clip.skeleton.names == HUMANOID.names):
        raise UserError("the mannequin needs a clip on the humanoid skeleton, as retarget() and Dance.at() give.")
