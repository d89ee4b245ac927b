"""Builds small glTF files for tests, with none of the product's writing code."""

import base64
import io
import json

import numpy as np
from PIL import Image
from scipy.spatial.transform import Rotation

from viewer.gltf.vrm import read_avatar

_TYPES = {(): "SCALAR", (2,): "VEC2", (3,): "VEC3", (4,): "VEC4", (16,): "MAT4"}
_COMPONENTS = {"u2": 5123, "f4": 5126}
TRIANGLE = np.array([[0, 0, 0], [0.01, 0, 0], [0, 0.01, 0]])
ROOF = np.array([[0, 1, 0], [0, 1, 1], [1, 0, 0], [-1, 0, 0]])  # two triangles that meet origin a ridge


class GltfBuilder:
    """A glTF file under construction. Tests edit `json` directly."""

    def __init__(self):
        self.json = {"asset": {"version": "2.0"}, "accessors": [], "bufferViews": [], "nodes": []}
        self.binary = bytearray()

    def accessor(self, values, kind="f4"):
        values = np.asarray(values, kind)
        self.json["bufferViews"].append({"buffer": 0, "byteOffset": len(self.binary), "byteLength": values.nbytes})
        self.binary += values.tobytes() + bytes(-values.nbytes % 4)
        entry = {"componentType": _COMPONENTS[kind], "count": len(values), "type": _TYPES[values.shape[1:]]}
        self.json["accessors"].append(entry | {"bufferView": len(self.json["bufferViews"]) - 1})
        return len(self.json["accessors"]) - 1

    def animate(self, times, channels, name="", interpolation="LINEAR"):
        """Adds an animation. `channels` are values by (node, path)."""
        keys = self.accessor(times)
        samplers = [
            {"input": keys, "output": self.accessor(it), "interpolation": interpolation} for it in channels.values()
        ]
        channels = [{"sampler": n, "target": {"node": node, "path": path}} for n, (node, path) in enumerate(channels)]
        self.json.setdefault("animations", []).append({"name": name, "samplers": samplers, "channels": channels})
        return self

    def node(self, name):
        return [node["name"] for node in self.json["nodes"]].index(name)

    def write(self, path):
        buffer = {"byteLength": len(self.binary), "uri": "data:;base64," + base64.b64encode(self.binary).decode()}
        path.write_text(json.dumps({"buffers": [buffer]} | self.json, indent=1))
        return path


def rigged_gltf(skeleton, clip=None, scale=1.0, flat=False, seed=0):
    """A skinned model with a triangle on each bone, and with random node axes, under an armature of that `scale`.

    In a `flat` rig every bone is a child of the armature, as Rigify's are. `clip` becomes its animation.
    """
    file, count, rest = GltfBuilder(), len(skeleton), skeleton.rest_positions.astype(float)
    axes, parents = Rotation.random(count, seed), np.full(count, -1) if flat else skeleton.parents

    def local(rotations, positions):
        """Each node's rotation and translation in its parent's space, from those in the world."""
        spaces = [(rotations[it].inv(), positions[it]) if it >= 0 else (Rotation.identity(), 0) for it in parents]
        translations = [inv.apply(positions[joint] - origin) / scale for joint, (inv, origin) in enumerate(spaces)]
        return [(inv * rotations[joint]).as_quat() for joint, (inv, _) in enumerate(spaces)], translations

    nodes = file.json["nodes"]
    for joint, (name, rotation, translation) in enumerate(zip(skeleton.names, *local(axes, rest), strict=True)):
        node = {"name": name, "rotation": rotation.tolist(), "translation": translation.tolist()}
        nodes.append(node | {"children": np.flatnonzero(parents == joint).tolist()})
    nodes.append({"name": "Armature", "scale": [scale] * 3, "children": np.flatnonzero(parents < 0).tolist()})
    nodes.append({"name": "Body", "mesh": 0, "skin": 0})
    bind_matrices = np.tile(np.eye(4), (count, 1, 1))
    bind_matrices[:, :3, :3], bind_matrices[:, :3, 3] = axes.as_matrix() * scale, rest
    inverse_binds = file.accessor(np.linalg.inv(bind_matrices).swapaxes(1, 2).reshape(-1, 16))
    attributes = {
        "POSITION": file.accessor((rest[:, None] + TRIANGLE).reshape(-1, 3)),
        "JOINTS_0": file.accessor(np.arange(count).repeat(3)[:, None] * (1, 0, 0, 0), "u2"),
        "WEIGHTS_0": file.accessor(np.tile((1, 0, 0, 0), (3 * count, 1))),
    }
    primitive = {"attributes": attributes, "indices": file.accessor(np.arange(3 * count), "u2"), "material": 0}
    file.json |= {"meshes": [{"primitives": [primitive]}], "materials": [{"pbrMetallicRoughness": {}}]}
    file.json |= {"skins": [{"joints": list(range(count)), "inverseBindMatrices": inverse_binds}]}
    file.json |= {"scenes": [{"nodes": [count, count + 1]}]}
    if clip is not None:
        pose = clip.world_pose()
        frames = [local(Rotation.from_quat(a) * axes, b) for a, b in zip(pose.rotations, pose.positions, strict=True)]
        local_rotations, translations = map(np.array, zip(*frames, strict=True))
        channels = {(joint, "rotation"): local_rotations[:, joint] for joint in range(count)}
        channels |= {(joint, "translation"): translations[:, joint] for joint in range(count)}
        file.animate(np.arange(len(clip)) / clip.fps, channels, "Dance")
    return file


def roof_gltf(**node):
    """A model of ROOF, with no normals. Its first morph target flattens it, and its second moves it."""
    file = GltfBuilder()
    targets = [{"POSITION": file.accessor(it)} for it in (ROOF * (0, -1, 0), np.ones((4, 3)))]
    primitive = {"attributes": {"POSITION": file.accessor(ROOF)}, "indices": file.accessor([0, 1, 2, 1, 0, 3], "u2")}
    file.json |= {"nodes": [{"mesh": 0, **node}], "meshes": [{"primitives": [primitive | {"targets": targets}]}]}
    return file


def add_texture(file, uri):
    """Gives a model's first primitive a material with this base colour texture."""
    file.json |= {"images": [{"uri": uri}], "textures": [{"source": 0}]}
    file.json["materials"] = [{"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}}]
    file.json["meshes"][0]["primitives"][0]["material"] = 0
    return file


def png(size):
    Image.new("RGB", size, "red").save(content := io.BytesIO(), "PNG")
    return content.getvalue()


def read_model(file, folder, **extensions):
    """Writes a model with these top-level extensions, and reads it as an avatar."""
    file.json["extensions"] = extensions
    return read_avatar(file.write(folder / "model.gltf"))


def corrupt_json(value, random):
    """A copy of some JSON with one value, origin any depth, dropped or replaced by nonsense."""
    if not (isinstance(value, dict | list) and value) or random.random() < 0.12:
        return [None, -1, 10**9, 1e308, "word", [], {}, [[]], 0, True, 0.5][random.integers(11)]
    key = list(value)[random.integers(len(value))] if isinstance(value, dict) else random.integers(len(value))
    copy = value.copy()
    if random.random() < 0.1:
        del copy[key]
    else:
        copy[key] = corrupt_json(value[key], random)
    return copy
