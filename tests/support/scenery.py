"""Builds small glTF files of places, for tests."""

import numpy as np

from tests.support.models import GltfBuilder
from viewer.music.structure import steady_structure
from viewer.performance.stages.context import StageArea
from viewer.performance.stages.frame import stage_frame
from viewer.performance.stages.imported import read_stage
from viewer.scene.camera import Camera
from viewer.scene.meshes import sphere, subdivided_cube

CUBE = subdivided_cube([-0.5, 0.5])
BALL = sphere("ball", np.zeros(3), 0.5, 16)
SHOT = Camera()
AREA = StageArea(np.array([-1.0, 0, -1]), np.array([1, 1.8, 1]))


class SceneryBuilder(GltfBuilder):
    """Boxes and balls under one root node, which is node 0."""

    def __init__(self, **root):
        super().__init__()
        self.json |= {"nodes": [{"children": [], **root}], "meshes": [], "materials": []}

    def add(self, **node):
        self.json["nodes"][0]["children"].append(len(self.json["nodes"]))
        self.json["nodes"].append(node)
        return self

    def box(self, centre, size, shape=CUBE, inward=False, **material):
        indices = self.accessor(shape.triangles[:, :: -1 if inward else 1].ravel(), "u2")
        primitive = {"attributes": {"POSITION": self.accessor(shape.vertices["position"])}, "indices": indices}
        self.json["meshes"].append({"primitives": [primitive | {"material": len(self.json["materials"])}]})
        self.json["materials"].append({"pbrMetallicRoughness": {"metallicFactor": 0}} | material)
        return self.add(mesh=len(self.json["meshes"]) - 1, translation=[*map(float, centre)], scale=[*map(float, size)])

    def room(self, width=8, height=3, depth=8):
        """A closed room of thick slabs, with its floor at y = 0."""
        size = np.array([width, height, depth])
        for axis in np.eye(3):
            for side in (-1, 1):
                self.box((0, height / 2, 0) + side * axis * (size + 0.2) / 2, np.where(axis, 0.2, size + 0.4))
        return self

    def light(self, node, **light):
        lights = self.json.setdefault("extensions", {}).setdefault("KHR_lights_punctual", {"lights": []})["lights"]
        lights.append(light)
        return self.add(**node, extensions={"KHR_lights_punctual": {"light": len(lights) - 1}})


def write_camera(path):
    """A file with only a camera, which slides."""
    file = GltfBuilder()
    file.json |= {
        "nodes": [{"camera": 0}],
        "cameras": [{"type": "perspective", "perspective": {"yfov": 1, "znear": 1}}],
    }
    return file.animate([0, 1], {(0, "translation"): [(0, 1, 4), (1, 1, 4)]}).write(path)


def staged_frame(settings, time=0.0, camera=SHOT):
    """The frame of the stage that the settings name, for one performer at the origin."""
    stage = settings.stage and read_stage(settings.stage)
    return stage_frame(settings, steady_structure(60), AREA, time, np.array([[0, 1.0, 0]]), camera, stage)
