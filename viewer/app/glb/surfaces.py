"""A mesh as glTF primitives, one for each of its finishes, in as many colourings as its actors need."""

from dataclasses import dataclass

import numpy as np
import pygltflib as gl

from viewer.app.glb.packing import Package, appended
from viewer.math import quaternions as quat
from viewer.scene.characters import Character, Finish
from viewer.scene.frame import Colour


@dataclass(frozen=True, eq=False)
class _Surface:
    finish: Finish
    colour: np.ndarray  # (3,) which the vertices' own colours, if they differ, darken
    attributes: dict[str, int]
    indices: int


class Wardrobe:
    """The vertices are stored once, however many actors and colours there are."""

    def __init__(self, package: Package, character: Character, is_skinned: bool) -> None:
        self._gltf, self._name = package.gltf, character.mesh.key
        vertices, triangles = character.mesh.vertices, character.mesh.triangles
        finishes, places = character.finishes, vertices["colour"][triangles[:, 0], 3]
        if not finishes:
            roughnesses, places = np.unique(places, return_inverse=True)
            finishes = [Finish(f"{self._name} {n}", float(each)) for n, each in enumerate(roughnesses, 1)]
        self._count = len(finishes)
        self._surfaces = {
            place: _surface(package, finish, vertices, triangles[places == place], is_skinned)
            for place, finish in enumerate(finishes)
            if place in places
        }
        self._meshes: dict[Colour | tuple[Colour, ...], int] = {}
        self._materials: dict[tuple[float, ...], int] = {}

    def mesh(self, tint: Colour | tuple[Colour, ...]) -> int:
        if tint not in self._meshes:
            tints = np.broadcast_to(tint, (self._count, 3))
            primitives = [
                gl.Primitive(attributes=it.attributes, indices=it.indices, material=self._material(place, tints[place]))
                for place, it in self._surfaces.items()
            ]
            self._meshes[tint] = appended(self._gltf.meshes, gl.Mesh(primitives=primitives, name=self._name))
        return self._meshes[tint]

    def _material(self, place: int, tint: np.ndarray) -> int:
        surface, key = self._surfaces[place], (place, *tint)
        if key not in self._materials:
            look = gl.PbrMetallicRoughness(
                baseColorFactor=[*np.clip(surface.colour * tint, 0, 1).round(5).tolist(), 1.0],
                metallicFactor=float(surface.finish.is_metal),
                roughnessFactor=round(surface.finish.roughness, 3),
            )
            material = gl.Material(name=surface.finish.name, pbrMetallicRoughness=look)
            self._materials[key] = appended(self._gltf.materials, material)
        return self._materials[key]


def _surface(package: Package, finish: Finish, vertices: np.ndarray, faces: np.ndarray, is_skinned: bool) -> _Surface:
    used, corners = np.unique(faces.ravel(), return_inverse=True)
    vertices = vertices[used]
    normals, colours = quat.normalise(vertices["normal"]), vertices["colour"][:, :3]
    arrays = {
        "POSITION": vertices["position"],
        "NORMAL": np.where(quat.length(normals)[:, None] > 0.9, normals, quat.Y),
    }
    # The material has the colour too, for engines whose shaders ignore the vertices'.
    brightest = np.maximum(colours.max(axis=0), 1e-6)
    if np.ptp(colours, axis=0).any():
        arrays["COLOR_0"] = np.maximum(colours / brightest, 0)
    if is_skinned:
        weights = vertices["weights"] / vertices["weights"].sum(axis=1, keepdims=True)
        arrays |= {"JOINTS_0": np.where(weights > 0, vertices["bones"], 0).astype("<u2"), "WEIGHTS_0": weights}
    attributes = {name: package.accessor(it, gl.ARRAY_BUFFER, name == "POSITION") for name, it in arrays.items()}
    indices = package.accessor(corners.astype("<u2" if len(used) < 65535 else "<u4"), gl.ELEMENT_ARRAY_BUFFER)
    return _Surface(finish, brightest, attributes, indices)
