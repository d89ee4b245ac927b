"""The plain glTF that both versions share: nodes, a skin, meshes and materials, packed as GLB."""

import json
import struct
from functools import cache

import numpy as np

from tests.support.avatar import body, face, hair
from tests.support.avatar.materials import MATERIALS, linear, png
from tests.support.avatar.rig import PARENT, POSITION

NODE_INDEX = {name: index for index, name in enumerate(PARENT)}
MATERIAL_INDEX = {name: index for index, name in enumerate(MATERIALS)}
TEXTURE_INDEX = {name: index for index, name in enumerate(name for name, toon in MATERIALS.items() if toon.texture)}
MORPHS = sorted({name for expression in face.EXPRESSIONS.values() for name in expression.morphs})
FACE_MESH = 1
FACE_NODE = len(NODE_INDEX) + FACE_MESH

VERTICES, INDICES = 34962, 34963  # a buffer view's targets
COMPONENTS = {"uint16": 5123, "uint32": 5125, "float32": 5126}
TYPES = {(): "SCALAR", (2,): "VEC2", (3,): "VEC3", (4,): "VEC4", (16,): "MAT4"}


@cache
def _meshes():
    return {"Body": body.surfaces(), "Face": face.surfaces(), "Hair": hair.surfaces()}


class AvatarDocument:
    """The avatar as plain glTF, to which `vrm0` and `vrm1` add their extensions."""

    def __init__(self, facing, rest_rotations, sparse):
        """`facing` scales model space into the file's. `rest_rotations` are scipy's, by bone, in the file's space."""
        self.facing, self.rest_rotations, self.sparse = np.array(facing), rest_rotations, sparse
        self.binary = bytearray()
        self.json = {"asset": {"version": "2.0", "generator": "Beatstage's tests"}, "bufferViews": [], "accessors": []}
        self._add_nodes()
        self._add_materials()
        self.json["meshes"] = [self._mesh(name, parts) for name, parts in _meshes().items()]

    def local(self, bone, point):
        """A point of model space, in a bone's own space."""
        return self.rest_rotations[bone].inv().apply((point - POSITION[bone]) * self.facing).tolist()

    def to_glb(self):
        text = json.dumps(self.json | {"buffers": [{"byteLength": len(self.binary)}]}).encode()
        chunks = {b"JSON": text + b" " * (-len(text) % 4), b"BIN\0": self.binary}
        content = b"".join(struct.pack("<I4s", len(data), kind) + data for kind, data in chunks.items())
        return struct.pack("<4sII", b"glTF", 2, 12 + len(content)) + content

    def _view(self, data, target=None):
        view = {"buffer": 0, "byteOffset": len(self.binary), "byteLength": len(data)}
        self.json["bufferViews"].append(view | ({"target": target} if target else {}))
        self.binary += data + bytes(-len(data) % 4)
        return len(self.json["bufferViews"]) - 1

    def _accessor(self, values, dtype="float32", target=VERTICES, sparse=False):
        values = np.asarray(values, dtype)
        accessor = {"componentType": COMPONENTS[dtype], "count": len(values), "type": TYPES[values.shape[1:]]}
        if accessor["type"] == "VEC3":
            accessor |= {"min": values.min(0).tolist(), "max": values.max(0).tolist()}
        if not sparse:
            accessor["bufferView"] = self._view(values.tobytes(), target)
        elif len(moved := np.flatnonzero(values.any(1)).astype("uint32")):  # with neither, an accessor is all zeros
            indices = {"bufferView": self._view(moved.tobytes()), "componentType": COMPONENTS["uint32"]}
            changes = {"bufferView": self._view(values[moved].tobytes())}
            accessor["sparse"] = {"count": len(moved), "indices": indices, "values": changes}
        self.json["accessors"].append(accessor)
        return len(self.json["accessors"]) - 1

    def _add_nodes(self):
        nodes, inverse_binds = [], np.tile(np.eye(4), (len(NODE_INDEX), 1, 1))
        for (name, parent), inverse_bind in zip(PARENT.items(), inverse_binds, strict=True):
            rotation, position = self.rest_rotations[name], POSITION[name] * self.facing
            inverse_bind[:3] = np.column_stack([rotation.inv().as_matrix(), -rotation.inv().apply(position)])
            if parent:
                rotation, position = self.rest_rotations[parent].inv() * rotation, self.local(parent, POSITION[name])
                nodes[NODE_INDEX[parent]].setdefault("children", []).append(NODE_INDEX[name])
            nodes.append(
                {"name": f"Pip_{name}", "translation": list(position), "rotation": rotation.as_quat().tolist()}
            )
        nodes += [{"name": name, "mesh": index, "skin": 0} for index, name in enumerate(_meshes())]
        matrices = self._accessor(inverse_binds.transpose(0, 2, 1).reshape(-1, 16), target=None)
        self.json |= {"nodes": nodes, "scene": 0, "scenes": [{"nodes": [0, *range(len(NODE_INDEX), len(nodes))]}]}
        self.json["skins"] = [{"joints": list(NODE_INDEX.values()), "inverseBindMatrices": matrices, "skeleton": 0}]

    def _add_materials(self):
        images = [
            {"bufferView": self._view(png(MATERIALS[name].texture)), "mimeType": "image/png"} for name in TEXTURE_INDEX
        ]
        textures = [{"source": index, "sampler": int(name == "lace")} for name, index in TEXTURE_INDEX.items()]
        clamp, repeat, smooth = 33071, 10497, {"magFilter": 9729, "minFilter": 9987}
        samplers = [smooth | {"wrapS": across, "wrapT": clamp} for across in (clamp, repeat)]
        self.json |= {"images": images, "textures": textures, "samplers": samplers, "materials": []}
        for name, toon in MATERIALS.items():
            surface = {"baseColorFactor": linear(toon.lit), "metallicFactor": 0, "roughnessFactor": 0.9}
            if toon.texture:
                surface["baseColorTexture"] = {"index": TEXTURE_INDEX[name]}
            material = {"name": name, "pbrMetallicRoughness": surface, "alphaMode": toon.alpha}
            fallback = {"KHR_materials_unlit": {}}  # for readers that know no MToon
            self.json["materials"].append(material | {"doubleSided": toon.double_sided, "extensions": fallback})

    def _mesh(self, name, parts):
        morphs = MORPHS if any(part.morphs for part in parts) else []
        groups = [[part for part in parts if part.material == material] for material in MATERIALS]
        mesh = {"name": name, "primitives": [self._primitive(group, morphs) for group in groups if group]}
        return mesh | ({"extras": {"targetNames": morphs}} if morphs else {})

    def _primitive(self, parts, morphs):
        starts = np.cumsum([0, *(len(part.points) for part in parts)])
        indices = np.concatenate([part.triangles + start for part, start in zip(parts, starts, strict=False)])
        joints, weights = map(np.concatenate, zip(*map(_four_heaviest, parts), strict=True))
        attributes = {
            "POSITION": self._accessor(np.concatenate([part.points for part in parts]) * self.facing),
            "NORMAL": self._accessor(np.concatenate([part.normals for part in parts]) * self.facing),
            "TEXCOORD_0": self._accessor(np.concatenate([part.uvs for part in parts])),
            "JOINTS_0": self._accessor(joints, "uint16"),
            "WEIGHTS_0": self._accessor(weights),
        }
        primitive = {"attributes": attributes, "material": MATERIAL_INDEX[parts[0].material]}
        primitive["indices"] = self._accessor(indices.ravel(), "uint16", INDICES)
        for name in morphs:
            deltas = np.concatenate([part.morphs.get(name, 0 * part.points) for part in parts]) * self.facing
            primitive.setdefault("targets", []).append({"POSITION": self._accessor(deltas, sparse=self.sparse)})
        return primitive


def _four_heaviest(part):
    """Each vertex's joints and their weights, both (vertices, 4)."""
    table = np.zeros((len(part.points), len(NODE_INDEX)), "float32")
    for bone, weight in part.weights.items():
        table[:, NODE_INDEX[bone]] = weight
    joints = np.argsort(-table, axis=1, kind="stable")[:, :4]
    weights = np.take_along_axis(table, joints, 1)
    return joints * (weights > 0), weights / weights.sum(1, keepdims=True)
