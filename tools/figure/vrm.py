"""Writes a figure as a VRM 1.0 file, in metres."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from io import BytesIO

import numpy as np
from PIL import Image

from tools.figure.expressions import CUSTOM, PRESETS
from tools.figure.painting import Colour, pack_atlas
from tools.figure.rig import Rig
from tools.figure.surfaces import MaterialName, Part
from viewer.gltf.document import Json
from viewer.gltf.writer import ARRAY_BUFFER, ELEMENT_ARRAY_BUFFER, GlbWriter
from viewer.media.pictures import srgb_to_linear
from viewer.motion.humanoid import BONE

METRES = 0.001  # in a millimetre
MORPHS = [*PRESETS, *CUSTOM]
FACE_MATERIALS: tuple[MaterialName, ...] = ("face", "features")  # of the mesh that has the morph targets
GAZE_RANGES = {"HorizontalInner": 32, "HorizontalOuter": 32, "VerticalUp": 25, "VerticalDown": 25}  # degrees
LICENCE = {  # the settings of VRM's public licence
    "authors": ["Beatstage"],
    "licenseUrl": "https://vrm.dev/licenses/1.0/",
    "avatarPermission": "everyone",
    "commercialUsage": "corporation",
    "creditNotation": "unnecessary",
    "allowRedistribution": True,
    "modification": "allowModificationRedistribution",
}
_SAMPLER = {"magFilter": 9729, "minFilter": 9987, "wrapS": 33071, "wrapT": 33071}  # trilinear and clamped


@dataclass(frozen=True, eq=False)
class Toon:
    """An MToon material, less its texture."""

    shade: Colour  # multiplies the texture where it is in shade
    shift: float  # how far round the surface the light reaches
    toony: float  # how sharp the edge of the shade is
    outline: Colour | None = None
    outline_width: float = 1.0
    double_sided: bool = False


def write_vrm(
    name: str,
    parts: Sequence[Part],
    toons: dict[MaterialName, Toon],
    rig: Rig,
    warp: Callable[[np.ndarray], np.ndarray],
) -> bytes:
    """The file's content. `warp` is applied to the parts and the rig alike."""
    writer, nodes = GlbWriter(name, BytesIO()), {joint: node for node, joint in enumerate(rig.parents)}

    def in_metres(points: np.ndarray) -> np.ndarray:
        return warp(points) * METRES

    def local(joint: str | None, point: np.ndarray) -> list[float]:
        return (in_metres(point) - (in_metres(rig.positions[joint]) if joint else 0)).round(5).tolist()

    _add_skeleton(writer, rig, nodes, local)
    inverse_binds = np.tile(np.eye(4, dtype="<f4"), (len(nodes), 1, 1))
    inverse_binds[:, 3, :3] = -in_metres(np.array(list(rig.positions.values())))
    writer.add("skins", {"joints": list(nodes.values()), "inverseBindMatrices": writer.add_accessor(inverse_binds)})
    writer.add("samplers", _SAMPLER)
    primitives = {
        material: _add_primitive(writer, [p.warped(in_metres) for p in parts if p.material == material], toon, nodes)
        for material, toon in toons.items()
    }
    face = {"primitives": [primitives.pop(each) for each in FACE_MATERIALS], "extras": {"targetNames": MORPHS}}
    for label, mesh in (("Face", face), ("Body", {"primitives": list(primitives.values())})):
        node = {"name": label, "mesh": writer.add("meshes", {"name": label, **mesh}), "skin": 0}
        writer.scene_nodes.append(writer.add("nodes", node))

    between_eyes = local("head", rig.positions["leftEye"] * (0, 1, 1))
    ranges = {f"rangeMap{way}": {"inputMaxValue": angle, "outputScale": 1} for way, angle in GAZE_RANGES.items()}
    vrm = {
        "specVersion": "1.0",
        "meta": {"name": name, "version": "1", **LICENCE},
        "humanoid": {"humanBones": {bone: {"node": nodes[bone]} for bone in BONE if bone in nodes}},
        "expressions": _expressions(face_node=len(nodes)),
        "lookAt": {"type": "expression", "offsetFromHeadBone": between_eyes, **ranges},
    }
    writer.json["extensions"] = {"VRMC_vrm": vrm, "VRMC_springBone": _springs(rig, nodes, local)}
    constraints = ["VRMC_node_constraint"] if rig.constraints else []
    writer.json["extensionsUsed"] = [*writer.json["extensions"], "VRMC_materials_mtoon", *constraints]
    writer.save(file := BytesIO())
    return file.getvalue()


_Local = Callable[[str | None, np.ndarray], list[float]]  # from a point on the model to a joint's space


def _add_skeleton(writer: GlbWriter, rig: Rig, nodes: dict[str, int], local: _Local) -> None:
    for joint, parent in rig.parents.items():
        children = [nodes[child] for child, its_parent in rig.parents.items() if its_parent == joint]
        node: Json = {"name": joint, "translation": local(parent, rig.positions[joint]), "children": children}
        if joint in rig.constraints:
            source, weight = rig.constraints[joint]
            constraint = {"rotation": {"source": nodes[source], "weight": round(weight, 3)}}
            node["extensions"] = {"VRMC_node_constraint": {"specVersion": "1.0", "constraint": constraint}}
        writer.add("nodes", node)
    writer.scene_nodes.append(nodes["hips"])


def _expressions(face_node: int) -> Json:
    def expression(name: str) -> Json:
        return {"morphTargetBinds": [{"node": face_node, "index": MORPHS.index(name), "weight": 1}]}

    custom = {name: expression(name) | {"overrideBlink": "blend"} for name in CUSTOM}
    return {"preset": {name: expression(name) for name in PRESETS}, "custom": custom}


def _springs(rig: Rig, nodes: dict[str, int], local: _Local) -> Json:
    colliders, groups, springs = [], dict[str, list[int]](), []
    for index, collider in enumerate(rig.colliders):
        offset, tail = (local(collider.joint, end) for end in collider.ends)
        capsule = {"offset": offset, "tail": tail, "radius": round(collider.radius * METRES, 5)}
        colliders.append({"node": nodes[collider.joint], "shape": {"capsule": capsule}})
        groups.setdefault(collider.group, []).append(index)
    for chain in rig.chains:
        spring = chain.spring
        settings = {"dragForce": spring.drag, "gravityPower": spring.gravity}
        stiffnesses = spring.stiffness * (1 + 0.5 ** np.arange(len(chain.joints)))  # a chain is stiffest at its root
        radii = np.linspace(*spring.radii, len(chain.joints)) * METRES
        joints = [
            {"node": nodes[joint], "stiffness": round(stiffness, 3), "hitRadius": round(radius, 4), **settings}
            for joint, stiffness, radius in zip(chain.joints, stiffnesses, radii, strict=True)
        ]
        springs.append({"joints": joints, "colliderGroups": [list(groups).index(name) for name in spring.colliders]})
    named_groups = [{"name": name, "colliders": members} for name, members in groups.items()]
    return {"specVersion": "1.0", "colliders": colliders, "colliderGroups": named_groups, "springs": springs}


def _add_primitive(writer: GlbWriter, parts: list[Part], toon: Toon, nodes: dict[str, int]) -> Json:
    """Merges the parts of one material, and packs their canvases into its texture."""
    atlas, ranges = pack_atlas([part.canvas for part in parts])
    starts = np.cumsum([0, *(len(part.positions) for part in parts)])
    triangles = np.concatenate([part.triangles + start for part, start in zip(parts, starts, strict=False)])
    positions = np.concatenate([part.positions for part in parts])
    uvs = np.concatenate([ranges[part.canvas][0] + part.uvs * np.ptp(ranges[part.canvas], axis=0) for part in parts])
    joints, weights = map(np.concatenate, zip(*(_heaviest_joints(part, nodes) for part in parts), strict=True))
    arrays = {
        "POSITION": positions.astype("<f4"),
        "NORMAL": np.concatenate([part.normals for part in parts]).astype("<f4"),
        "TEXCOORD_0": np.rint(uvs * 65535).astype("<u2"),
        "JOINTS_0": joints,
        "WEIGHTS_0": weights,
    }
    attributes = {name: writer.add_accessor(array, ARRAY_BUFFER, name == "POSITION") for name, array in arrays.items()}
    for name in ("TEXCOORD_0", "WEIGHTS_0"):
        writer.json["accessors"][attributes[name]]["normalized"] = True
    targets = [np.concatenate([part.morphs[name] for part in parts]) - positions for name in parts[0].morphs]
    return {
        "attributes": attributes,
        "indices": writer.add_accessor(triangles.ravel().astype("<u2"), ELEMENT_ARRAY_BUFFER),
        "material": _add_material(writer, parts[0].material, toon, atlas),
        "targets": [{"POSITION": _add_sparse(writer, deltas)} for deltas in targets],
    }


def _heaviest_joints(part: Part, nodes: dict[str, int]) -> tuple[np.ndarray, np.ndarray]:
    """Each vertex's four heaviest joints, and their weights as bytes that add up to exactly 255."""
    table = np.zeros((len(part.positions), len(nodes)))
    for joint, weight in part.weights.items():
        table[:, nodes[joint]] = weight
    joints = np.argsort(-table, axis=1, kind="stable")[:, :4]
    shares = np.take_along_axis(table, joints, axis=1).cumsum(axis=1)
    weights = np.diff(np.rint(255 * shares / shares[:, -1:]), axis=1, prepend=0)
    return np.where(weights > 0, joints, 0).astype("u1"), weights.astype("u1")


def _add_sparse(writer: GlbWriter, deltas: np.ndarray) -> int:
    """An accessor that stores only the `deltas` of a fiftieth of a millimetre or more."""
    is_moved = np.abs(deltas).max(axis=1) >= 0.02 * METRES
    deltas = (deltas * is_moved[:, None]).astype("<f4")
    accessor: Json = {"componentType": 5126, "type": "VEC3", "count": len(deltas)}
    accessor |= {"min": deltas.min(axis=0).tolist(), "max": deltas.max(axis=0).tolist()}
    if is_moved.any():
        indices = writer.add_buffer_view(np.flatnonzero(is_moved).astype("<u2").tobytes())
        accessor["sparse"] = {
            "count": int(is_moved.sum()),
            "indices": {"bufferView": indices, "componentType": 5123},
            "values": {"bufferView": writer.add_buffer_view(deltas[is_moved].tobytes())},
        }
    return writer.add("accessors", accessor)


def _add_material(writer: GlbWriter, name: str, toon: Toon, atlas: Image.Image) -> int:
    if name not in FACE_MATERIALS:  # a palette halves the size, but its steps would show in a close shot of the face
        atlas = atlas.quantize(96, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE)
    atlas.save(png := BytesIO(), "PNG", optimize=True)
    image = {"name": name, "mimeType": "image/png", "bufferView": writer.add_buffer_view(png.getvalue())}
    texture = {"index": writer.add("textures", {"sampler": 0, "source": writer.add("images", image)})}
    mtoon = {
        "specVersion": "1.0",
        "shadeColorFactor": _linear(toon.shade),
        "shadeMultiplyTexture": texture,
        "shadingShiftFactor": toon.shift,
        "shadingToonyFactor": toon.toony,
    }
    if toon.outline is not None:
        mtoon |= {"outlineWidthMode": "worldCoordinates", "outlineWidthFactor": round(toon.outline_width * METRES, 5)}
        mtoon |= {"outlineColorFactor": _linear(toon.outline), "outlineLightingMixFactor": 1}
    material: Json = {"name": name, "doubleSided": toon.double_sided, "extensions": {"VRMC_materials_mtoon": mtoon}}
    material["pbrMetallicRoughness"] = {"baseColorTexture": texture, "metallicFactor": 0}
    return writer.add("materials", material)


def _linear(colour: Colour) -> list[float]:
    return srgb_to_linear(colour).astype(float).round(4).tolist()
