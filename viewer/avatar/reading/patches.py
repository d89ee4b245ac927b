"""The vertices and triangles of one glTF primitive."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from viewer.avatar.reading.materials import Material
from viewer.math import quaternions as quat
from viewer.motion.formats.gltf.document import Document
from viewer.motion.formats.gltf.nodes import Tree, joint_of
from viewer.scene.meshes import VERTEX

STRIP, FAN = 5, 6
UNMOVED = 1e-6  # of a patch's size, or of a normal's length a thousand times over


@dataclass(frozen=True, eq=False)
class Patch:
    vertices: np.ndarray  # of VERTEX, where the file's default pose puts them
    coordinates: np.ndarray  # (vertices, 2)
    moves: np.ndarray  # as a Dress has them, by vertex
    move_counts: np.ndarray  # (vertices,)
    is_mirrored: bool


def read_patch(
    document: Document, tree: Tree, node: int, primitive: Any, material: Material, first_target: int
) -> Patch:
    attributes, positions = vars(primitive.attributes), document.array(primitive.attributes.POSITION)

    def values(name: str, default: tuple[float, ...], table: dict[str, Any] = attributes) -> np.ndarray:
        filled = np.tile(np.array(default, "f4"), (len(positions), 1))
        if table.get(name) is not None:
            if len(found := document.array(table[name])) != len(positions):
                raise document.error(
                    f"{name} of node {node} has {len(found):,} values for {len(positions):,} vertices."
                )
            filled[:, : found.shape[1]] = found
        return filled

    vertices, skin = np.zeros(len(positions), VERTEX), document.gltf.nodes[node].skin
    if skin is None or attributes.get("JOINTS_0") is None:
        vertices["bones"], vertices["weights"] = tree.joints[node], (1, 0, 0, 0)
        matrices = np.broadcast_to(tree.world[tree.joints[node], :3], (len(positions), 3, 4))
    else:
        slots, weights = (
            np.hstack([values(f"{name}_{n}", (0, 0, 0, 0)) for n in (0, 1)]) for name in ("JOINTS", "WEIGHTS")
        )
        matrices = _bind(document, tree, document.item("skins", skin), slots.astype(int), weights, vertices)
    axes = matrices[..., :3]
    cofactors = np.cross(axes[:, [1, 2, 0]], axes[:, [2, 0, 1]])
    volumes = quat.dot(axes[:, 0], cofactors[:, 0])
    normals = _times(cofactors, values("NORMAL", (0, 0, 0)))
    cofactors *= (np.sign(volumes) / np.maximum(quat.length(normals), 1e-30) * normals.any(axis=1))[:, None, None]
    vertices["position"] = _times(axes, positions) + matrices[..., 3]
    vertices["normal"] = _times(cofactors, values("NORMAL", (0, 0, 0)))
    vertices["colour"] = 1 if material.panel.lighting == "toon" else values("COLOR_0", (1, 1, 1, 1))

    owners, moves = [np.zeros(0, int)], [np.zeros((0, 8), "f4")]
    least = UNMOVED * float(np.ptp(positions, axis=0).max())
    for number, target in enumerate(primitive.targets, first_target):
        shifts, tilts = (values(name, (0, 0, 0), target) for name in ("POSITION", "NORMAL"))
        owners.append(own := np.flatnonzero((quat.length(shifts) > least) | (quat.length(tilts) > 1000 * UNMOVED)))
        moves.append(rows := np.zeros((len(own), 8), "f4"))
        rows[:, :3], rows[:, 3], rows[:, 4:7] = (
            _times(axes[own], shifts[own]),
            number,
            _times(cofactors[own], tilts[own]),
        )
    coordinates = values(f"TEXCOORD_{material.coordinates}", (0, 0))
    return Patch(vertices, coordinates, *_by_vertex(owners, moves, len(vertices)), np.median(volumes) < 0)


def read_triangles(document: Document, primitive: Any, patch: Patch) -> np.ndarray:
    count = len(patch.vertices)
    corners = np.arange(count) if primitive.indices is None else document.array(primitive.indices)[:, 0].astype(int)
    if (stray := corners[(corners < 0) | (corners >= count)]).size:
        raise document.error(
            f"index {stray[0]} in accessor {primitive.indices} is out of range: there are {count} vertices."
        )
    if primitive.mode in (STRIP, FAN):
        triangles = np.column_stack([corners[:-2], corners[1:-1], corners[2:]])
        if primitive.mode == FAN:
            triangles[:, 0] = corners[:1]
        else:
            triangles[1::2] = triangles[1::2, ::-1]
    else:
        triangles = corners[: len(corners) // 3 * 3].reshape(-1, 3)
    return triangles[:, ::-1] if patch.is_mirrored else triangles


def flat_shaded(patch: Patch, triangles: np.ndarray) -> Patch:
    """Three vertices of its own for each triangle, with the triangle's normal under each morph target too.

    That is glTF's rule for a primitive with no normals.
    """
    vertices = patch.vertices[triangles.ravel()]
    corners = vertices["position"].reshape(-1, 3, 3).astype(float)
    normals = _face_normals(corners)
    vertices["normal"] = normals.repeat(3, axis=0)
    movers = np.arange(len(patch.vertices)).repeat(patch.move_counts)
    owners, moves = [np.zeros(0, int)], [np.zeros((0, 8), "f4")]
    for target in np.unique(patch.moves[:, 3]):
        shifts, is_own = np.zeros((len(patch.vertices), 3)), patch.moves[:, 3] == target
        shifts[movers[is_own]] = patch.moves[is_own, :3]
        faces = np.flatnonzero((quat.length(shifts) > 0)[triangles].any(axis=1))
        owners.append((3 * faces[:, None] + range(3)).ravel())
        moves.append(rows := np.zeros((3 * len(faces), 8), "f4"))
        tilts = _face_normals(corners[faces] + shifts[triangles[faces]]) - normals[faces]
        rows[:, :3], rows[:, 3], rows[:, 4:7] = shifts[triangles[faces].ravel()], target, tilts.repeat(3, axis=0)
    return Patch(vertices, patch.coordinates[triangles.ravel()], *_by_vertex(owners, moves, len(vertices)), False)


def _face_normals(corners: np.ndarray) -> np.ndarray:
    edges = quat.normalise(corners[:, 1:] - corners[:, :1])
    return quat.normalise(np.cross(edges[:, 0], edges[:, 1]))


def _by_vertex(owners: list[np.ndarray], moves: list[np.ndarray], count: int) -> tuple[np.ndarray, np.ndarray]:
    """A patch's `moves` and `move_counts`, from each morph target's vertices and its rows for them."""
    moved = np.concatenate(owners)
    return np.concatenate(moves)[moved.argsort(kind="stable")], np.bincount(moved, minlength=count)


def _bind(
    document: Document, tree: Tree, skin: Any, slots: np.ndarray, weights: np.ndarray, vertices: np.ndarray
) -> np.ndarray:
    """Gives `vertices` their four heaviest joints. Returns each one's matrix (3, 4) into the default pose."""
    joints = np.array([joint_of(document, tree, node) for node in skin.joints])
    heaviest = np.argsort(-weights, axis=1, kind="stable")[:, :4]
    slots, weights = np.take_along_axis(slots, heaviest, 1), np.take_along_axis(weights, heaviest, 1).clip(0)
    slots[weights == 0] = 0
    if (stray := slots[(slots < 0) | (slots >= len(joints))]).size:
        raise document.error(f"joint index {stray[0]} is out of range: its skin has {len(joints)} joints.")
    weights[weights[:, 0] == 0, 0] = 1
    weights /= weights.sum(axis=1, keepdims=True)
    vertices["bones"], vertices["weights"] = joints[slots], weights
    matrices = tree.world[joints, :3]
    if skin.inverseBindMatrices is not None:
        matrices = matrices @ document.array(skin.inverseBindMatrices).reshape(-1, 4, 4)[: len(joints)].swapaxes(1, 2)
    return sum(matrices[slots[:, slot]] * weights[:, slot, None, None] for slot in range(4))  # type: ignore[return-value]


def _times(matrices: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    return np.einsum("vij,vj->vi", matrices, vectors)
