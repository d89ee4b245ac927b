"""Reads a GLB as the specification says, with none of the product's code, and asks Khronos's validator about it."""

import json
import shutil
import struct
import subprocess
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

VALIDATOR = Path(__file__).parents[2] / ".tools" / "node_modules" / "gltf-validator"
_VALIDATE = """
const [validator, file] = process.argv.slice(1);
require(validator).validateBytes(new Uint8Array(require("fs").readFileSync(file)), {maxIssues: 0})
    .then(report => console.log(JSON.stringify(report.issues.messages.filter(it => it.severity < 2))));
"""
_COMPONENT_TYPES = {5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
_WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}


def validator_issues(path):
    """The validator's errors and warnings. Where it is not installed the test ends here, as skipped."""
    if not (VALIDATOR.is_dir() and shutil.which("node")):
        pytest.skip("gltf-validator is not installed; `.ci/setup tests` does that")
    report = subprocess.run(["node", "-e", _VALIDATE, VALIDATOR, path], capture_output=True, check=True)
    return [("error", "warning")[it["severity"]] + " " + it["code"] for it in json.loads(report.stdout)]


class Glb:
    """A GLB file's JSON and binary chunk, and the poses that its one animation gives."""

    def __init__(self, path):
        content = path.read_bytes()
        length = struct.unpack_from("<I", content, 12)[0]
        self.json, self.binary = json.loads(content[20 : 20 + length]), content[28 + length :]
        self.nodes = self.json["nodes"]

    def view(self, index):
        view = self.json["bufferViews"][index]
        return self.binary[view.get("byteOffset", 0) :][: view["byteLength"]]

    def array(self, index):
        accessor = self.json["accessors"][index]
        view, kind = (
            self.json["bufferViews"][accessor["bufferView"]],
            np.dtype(_COMPONENT_TYPES[accessor["componentType"]]),
        )
        shape, start = (accessor["count"], _WIDTHS[accessor["type"]]), view.get("byteOffset", 0)
        strides = view.get("byteStride", shape[1] * kind.itemsize), kind.itemsize
        values = np.ndarray(shape, kind, self.binary, start + accessor.get("byteOffset", 0), strides)
        return values / np.iinfo(kind).max if accessor.get("normalized") else values

    def channels(self):
        """Each channel's times and values, by node and path."""
        (animation,) = self.json["animations"]
        samplers = [(self.array(it["input"])[:, 0], self.array(it["output"])) for it in animation["samplers"]]
        return {
            (it["target"].get("node"), it["target"]["path"]): samplers[it["sampler"]] for it in animation["channels"]
        }

    def matrices(self, times=None):
        """World matrices (times, nodes, 4, 4) at the keys nearest to `times`. With none, the default pose."""
        channels, count = ({}, 1) if times is None else (self.channels(), len(times))
        world = np.zeros((count, len(self.nodes), 4, 4))

        def value(index, path, default):
            if (index, path) not in channels:
                return np.tile(self.nodes[index].get(path, default), (count, 1))
            keys, values = channels[index, path]
            return values[np.abs(keys - times[:, None]).argmin(axis=1)]

        def visit(index, parent_matrices):
            local = np.tile(np.reshape(self.nodes[index].get("matrix", np.eye(4)), (4, 4)).T, (count, 1, 1)).astype(
                float
            )
            if "matrix" not in self.nodes[index]:
                rotation = Rotation.from_quat(value(index, "rotation", (0, 0, 0, 1))).as_matrix()
                local[:, :3, :3] = rotation * value(index, "scale", (1, 1, 1))[:, None]
                local[:, :3, 3] = value(index, "translation", (0, 0, 0))
            world[:, index] = parent_matrices @ local
            for child in self.nodes[index].get("children", []):
                visit(child, world[:, index])

        for root in self.json["scenes"][self.json.get("scene", 0)]["nodes"]:
            visit(root, np.eye(4))
        return world

    def joints(self, names, times):
        """The world positions (times, skins, names, 3) of the joints with these names."""
        skins = [{self.nodes[joint]["name"]: joint for joint in skin["joints"]} for skin in self.json["skins"]]
        return self.matrices(times)[..., :3, 3][:, [[skin[name] for name in names] for skin in skins]]

    def skinned(self, skin, time):
        """The positions (count, 3) of the vertices that one skin moves."""
        node = next(node for node in self.nodes if node.get("skin") == skin)
        skin = self.json["skins"][skin]
        inverse_binds = self.array(skin["inverseBindMatrices"]).reshape(-1, 4, 4).swapaxes(1, 2)
        bones, pieces = self.matrices(np.array([time]))[0, skin["joints"]] @ inverse_binds, []
        for primitive in self.json["meshes"][node["mesh"]]["primitives"]:
            positions, joints, weights = (
                self.array(primitive["attributes"][it]) for it in ("POSITION", "JOINTS_0", "WEIGHTS_0")
            )
            pieces.append(np.einsum("vk,vkab,vb->va", weights, bones[joints, :3], np.insert(positions, 3, 1, axis=1)))
        return np.concatenate(pieces)
