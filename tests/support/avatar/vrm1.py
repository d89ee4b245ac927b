"""The avatar as VRM 1.0: it faces +Z, its bones are turned at rest, and its morph targets are sparse."""

import numpy as np
from scipy.spatial.transform import Rotation

from tests.support.avatar.face import EXPRESSIONS
from tests.support.avatar.gltf import FACE_NODE, MATERIAL_INDEX, MORPHS, NODE_INDEX, TEXTURE_INDEX, AvatarDocument
from tests.support.avatar.materials import MATERIALS, linear
from tests.support.avatar.rig import COLLIDERS, EYE_HEIGHT, HUMAN_BONES, PARENT, POSITION, SPRINGS

META = {"name": "Pip", "version": "1", "authors": ["Beatstage"], "licenseUrl": "https://vrm.dev/licenses/1.0/"}
META |= {"avatarPermission": "everyone", "allowRedistribution": True, "modification": "allowModificationRedistribution"}


def document():
    file = AvatarDocument((1, 1, 1), {bone: _rest_rotation(bone) for bone in PARENT}, sparse=True)
    for material in file.json["materials"]:
        material["extensions"]["VRMC_materials_mtoon"] = _mtoon(material["name"])
    expressions = {name: _expression(name) for name in EXPRESSIONS}
    vrm = {"specVersion": "1.0", "meta": META, "expressions": {"preset": expressions}, "lookAt": _look_at(file)}
    vrm["humanoid"] = {"humanBones": {bone: {"node": NODE_INDEX[bone]} for bone in HUMAN_BONES}}
    file.json["extensions"] = {"VRMC_vrm": vrm, "VRMC_springBone": _springs(file)}
    file.json["extensionsUsed"] = [*file.json["extensions"], "VRMC_materials_mtoon", "KHR_materials_unlit"]
    return file


def _rest_rotation(bone):
    """Y runs to the bone's first child, as in Blender, and each bone has a roll of its own."""
    direction = next(
        (POSITION[child] - POSITION[bone] for child, parent in PARENT.items() if parent == bone), (0, 0.3, 1)
    )
    aim, _ = Rotation.align_vectors([direction], [(0, 1, 0)])
    return aim * Rotation.from_rotvec((0, 0.5 + 0.9 * NODE_INDEX[bone], 0))


def _mtoon(name):
    toon = MATERIALS[name]
    mtoon = {"specVersion": "1.0", "shadeColorFactor": linear(toon.shade)[:3], "giEqualizationFactor": 0.9}
    mtoon |= {"shadingShiftFactor": toon.shift, "shadingToonyFactor": toon.toony, "rimLightingMixFactor": 1.0}
    mtoon |= {"parametricRimColorFactor": linear(toon.rim)[:3], "parametricRimFresnelPowerFactor": 4.0}
    if toon.texture:
        mtoon["shadeMultiplyTexture"] = {"index": TEXTURE_INDEX[name]}
    if toon.outline:
        mtoon |= {"outlineWidthMode": "worldCoordinates", "outlineWidthFactor": toon.outline_width}
        mtoon |= {"outlineColorFactor": linear(toon.outline)[:3], "outlineLightingMixFactor": 0.0}
    return mtoon


def _expression(name):
    morphs, colours = EXPRESSIONS[name]
    binds = [{"node": FACE_NODE, "index": MORPHS.index(morph), "weight": weight} for morph, weight in morphs.items()]
    expression = {"morphTargetBinds": binds, "isBinary": False}
    if colours:
        tints = [
            {"material": MATERIAL_INDEX[toon], "type": "color", "targetValue": linear(lit)} for toon, lit in colours
        ]
        expression["materialColorBinds"] = tints
    return expression | ({"overrideBlink": "blend"} if name == "happy" else {})  # its eyes are shut already


def _look_at(file):
    ranges = {"HorizontalInner": 12, "HorizontalOuter": 12, "VerticalDown": 8, "VerticalUp": 8}
    maps = {
        f"rangeMap{direction}": {"inputMaxValue": 60, "outputScale": degrees} for direction, degrees in ranges.items()
    }
    return {"type": "bone", "offsetFromHeadBone": file.local("head", np.array([0, EYE_HEIGHT, 0.05]))} | maps


def _springs(file):
    colliders, groups = [], []
    for name, members in COLLIDERS.items():
        groups.append({"name": name, "colliders": [len(colliders) + index for index in range(len(members))]})
        for bone, centre, radius, tail in members:
            ball = {"offset": file.local(bone, centre), "radius": radius}
            shape = {"capsule": ball | {"tail": file.local(bone, tail)}} if tail else {"sphere": ball}
            colliders.append({"node": NODE_INDEX[bone], "shape": shape})
    springs = []
    for name, spring in SPRINGS.items():
        joint = {"hitRadius": spring.radius, "stiffness": spring.stiffness, "dragForce": spring.drag}
        joint |= {"gravityPower": spring.gravity, "gravityDir": [0, -1, 0]}
        springs.append({"name": name, "joints": [{"node": NODE_INDEX[bone]} | joint for bone in spring.bones]})
        if spring.colliders:
            springs[-1]["colliderGroups"] = [list(COLLIDERS).index(group) for group in spring.colliders]
    return {"specVersion": "1.0", "colliders": colliders, "colliderGroups": groups, "springs": springs}
