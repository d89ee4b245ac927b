"""Joins all the meshes of a file into one, in its default pose, sorted by material."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from viewer.avatar.reading.materials import Material
from viewer.avatar.reading.patches import Patch, flat_shaded, read_patch, read_triangles
from viewer.motion.formats.gltf.animation import default_weights, target_names
from viewer.motion.formats.gltf.document import Document
from viewer.motion.formats.gltf.nodes import Tree
from viewer.scene.dress import Dress
from viewer.scene.meshes import Mesh, smooth_mesh

MAX_VERTICES, MAX_TRIANGLES = 1_000_000, 2_000_000
MAX_MOVES = 4_000_000  # of a vertex by a morph target
MAX_MATERIALS, MAX_TARGETS = 200, 2000
TRIANGLE_MODES = (4, 5, 6)


@dataclass(frozen=True, eq=False)
class Surfaces:
    mesh: Mesh
    materials: list[int | None]  # the file's, for each panel
    targets: tuple[tuple[int, int], ...]  # a node, and a place among its mesh's targets
    target_names: list[str]
    resting: np.ndarray  # (targets,)
    skipped: list[str]  # in words, what is not drawn


def read_surfaces(document: Document, tree: Tree, material_of: Callable[[int | None], Material]) -> Surfaces:
    targets: list[tuple[int, int]] = []
    names, resting, drawn, skipped = list[str](), list[float](), [], set[str]()
    for node in tree.joints:
        if (index := document.gltf.nodes[node].mesh) is not None:
            mesh, own = document.item("meshes", index), target_names(document, index)
            for primitive in mesh.primitives:
                if primitive.mode not in TRIANGLE_MODES:
                    skipped.add("points and lines")
                elif primitive.attributes.POSITION is None or not _total(document, [primitive.attributes.POSITION]):
                    skipped.add("primitives with no positions")
                else:
                    drawn.append((node, primitive, len(targets)))
            targets += [(node, place) for place in range(len(own))]
            names, resting = names + own, [*resting, *default_weights(document, document.gltf.nodes[node])]
    if not drawn:
        raise document.error("it has no mesh, so it cannot be an avatar.", "If it is an animation, open it as motion.")
    sources = {_source(node, primitive): primitive for node, primitive, _ in drawn}  # VRM's share their vertices
    counted = [it.attributes.POSITION if it.indices is None else it.indices for _, it, _ in drawn]
    _check(document, "vertices", _total(document, [it.attributes.POSITION for it in sources.values()]), MAX_VERTICES)
    _check(document, "triangles", _total(document, counted) // 3, MAX_TRIANGLES)
    _check(document, "materials", len({it.material for _, it, _ in drawn}), MAX_MATERIALS)
    _check(document, "morph targets", len(targets), MAX_TARGETS)

    patches: dict[tuple, Patch] = {}
    for node, primitive, first_target in drawn:
        if (source := _source(node, primitive)) not in patches:
            patches[source] = read_patch(document, tree, node, primitive, material_of(primitive.material), first_target)
            _check(document, "morphed vertices", sum(len(patch.moves) for patch in patches.values()), MAX_MOVES)
    pieces = [(patches[_source(node, it)], it) for node, it, _ in drawn]
    starts: dict[Patch, int] = {}  # the place of each one's first vertex
    triangles: dict[int | None, list[np.ndarray]] = {}
    room = np.array([3 * MAX_VERTICES, MAX_MOVES])  # for flat shading; what would go past it is shaded smoothly
    for patch, primitive in pieces:
        own_triangles = read_triangles(document, primitive, patch)
        needs = (own_triangles.size, 3 * patch.move_counts[own_triangles].max(axis=1, initial=0).sum())
        if primitive.attributes.NORMAL is None and len(own_triangles) and (needs <= room).all():
            patch, own_triangles = flat_shaded(patch, own_triangles), np.arange(own_triangles.size).reshape(-1, 3)
            room -= (len(patch.vertices), len(patch.moves))
        if patch not in starts:
            starts[patch] = sum(len(each.vertices) for each in starts)
        triangles.setdefault(primitive.material, []).append(own_triangles + starts[patch])
    order = sorted(triangles, key=lambda index: material_of(index).order)
    runs = [(material_of(index), np.concatenate(triangles[index])) for index in order]
    if not any(len(run) for _, run in runs):
        raise document.error("its meshes have no triangles.")
    joined = _joined([*starts], runs)
    return Surfaces(joined, order, tuple(targets), names, np.array(resting), sorted(skipped))


def _joined(patches: list[Patch], runs: list[tuple[Material, np.ndarray]]) -> Mesh:
    vertices, triangles = np.concatenate([it.vertices for it in patches]), np.concatenate([run for _, run in runs])
    if (bare := ~vertices["normal"].any(axis=1)).any():
        vertices["normal"][bare] = smooth_mesh("", vertices["position"], triangles).vertices["normal"][bare]
    ends = np.cumsum([len(run) for _, run in runs]).tolist()
    panels = tuple(
        replace(it.panel, triangles=range(end - len(run), end)) for (it, run), end in zip(runs, ends, strict=True)
    )
    counts = np.concatenate([it.move_counts for it in patches])
    details = np.column_stack([np.concatenate([it.coordinates for it in patches]), np.cumsum(counts) - counts, counts])
    styles, moves = np.array([material.style for material, _ in runs]), np.concatenate([it.moves for it in patches])
    arrays = [
        vertices,
        triangles,
        details,
        styles,
        moves,
        *(it.pixels for panel in panels for it in panel.maps.values()),
    ]
    key = "avatar " + " ".join(f"{zlib.crc32(array.tobytes()):x}" for array in arrays)
    return Mesh(key, vertices, triangles, dress=Dress(panels, styles, details.astype("f4"), moves))


def _source(node: int, primitive: Any) -> tuple:
    return node, repr(primitive.attributes), repr(primitive.targets)


def _total(document: Document, accessors: list[int]) -> int:
    return sum(document.item("accessors", index).count for index in accessors)


def _check(document: Document, things: str, count: int, most: int) -> None:
    if count > most:
        raise document.error(f"its {count:,} {things} are over the limit of {most:,}.", "Simplify the model.")
