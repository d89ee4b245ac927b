"""The avatar as VRM 0.x: it faces -Z, no bone is turned at rest, and the extension speaks in Unity's terms."""

import numpy as np
from scipy.spatial.transform import Rotation

from tests.support.avatar.face import EXPRESSIONS
from tests.support.avatar.gltf import FACE_MESH, MORPHS, NODE_INDEX, TEXTURE_INDEX, AvatarDocument
from tests.support.avatar.materials import MATERIALS, srgb
from tests.support.avatar.rig import COLLIDERS, EYE_HEIGHT, HUMAN_BONES, PARENT, SPRINGS

META = {"title": "Pip", "version": "1", "author": "Beatstage", "allowedUserName": "Everyone", "licenseName": "CC0"}
META |= {f"{use}UssageName": "Disallow" for use in ("violent", "sexual")} | {"commercialUssageName": "Allow"}
PRESETS = {"aa": "a", "ih": "i", "ou": "u", "ee": "e", "oh": "o", "blinkLeft": "blink_l", "blinkRight": "blink_r"}
PRESETS |= {"blink": "blink", "happy": "joy", "angry": "angry", "sad": "sorrow", "relaxed": "fun"}
MODES = {"OPAQUE": (0, 2000, "Opaque"), "MASK": (1, 2450, "TransparentCutout"), "BLEND": (2, 3000, "Transparent")}


def document():
    file = AvatarDocument((-1, 1, -1), dict.fromkeys(PARENT, Rotation.identity()), sparse=False)
    bones = [{"bone": _bone_name(bone), "node": NODE_INDEX[bone], "useDefaultValues": True} for bone in HUMAN_BONES]
    vrm = {"exporterVersion": "Beatstage", "specVersion": "0.0", "meta": META, "humanoid": {"humanBones": bones}}
    vrm["firstPerson"] = _first_person(file)
    vrm["blendShapeMaster"] = {"blendShapeGroups": [_blend_shape(name) for name in EXPRESSIONS]}
    vrm["secondaryAnimation"] = {"boneGroups": _bone_groups(), "colliderGroups": _collider_groups(file)}
    vrm["materialProperties"] = [_mtoon(name) for name in MATERIALS]
    file.json |= {"extensions": {"VRM": vrm}, "extensionsUsed": ["VRM", "KHR_materials_unlit"]}
    return file


def _bone_name(bone):
    return bone.replace("ThumbProximal", "ThumbIntermediate").replace("ThumbMetacarpal", "ThumbProximal")


def _unity(vector):
    """The extension's vectors stay left-handed: their z is the opposite of the nodes'."""
    return {"x": vector[0], "y": vector[1], "z": -vector[2]}


def _first_person(file):
    ranges = {"HorizontalInner": 12, "HorizontalOuter": 12, "VerticalDown": 8, "VerticalUp": 8}
    straight = [0, 0, 0, 1, 1, 1, 1, 0]  # two keys, each a time, a value and two tangents
    maps = {
        f"lookAt{direction}": {"curve": straight, "xRange": 60, "yRange": degrees}
        for direction, degrees in ranges.items()
    }
    eyes = _unity(file.local("head", np.array([0, EYE_HEIGHT, 0.05])))
    return {"firstPersonBone": NODE_INDEX["head"], "firstPersonBoneOffset": eyes, "lookAtTypeName": "Bone"} | maps


def _blend_shape(name):
    morphs, colours = EXPRESSIONS[name]
    binds = [{"mesh": FACE_MESH, "index": MORPHS.index(morph), "weight": 100 * part} for morph, part in morphs.items()]
    tints = [
        {"materialName": toon, "propertyName": "_Color", "targetValue": srgb(lit).tolist()} for toon, lit in colours
    ]
    names = {"name": PRESETS.get(name, name).title(), "presetName": PRESETS.get(name, "unknown")}
    return names | {"binds": binds, "materialValues": tints, "isBinary": False}


def _bone_groups():
    """A group names only the root of each chain. "stiffiness" is the specification's spelling."""
    return [
        {"comment": name, "bones": [NODE_INDEX[spring.bones[0]]], "center": -1, "hitRadius": spring.radius}
        | {"stiffiness": spring.stiffness, "dragForce": spring.drag}
        | {"gravityPower": spring.gravity, "gravityDir": _unity((0, -1, 0))}
        | {"colliderGroups": [list(COLLIDERS).index(group) for group in spring.colliders]}
        for name, spring in SPRINGS.items()
    ]


def _collider_groups(file):
    """There are only spheres, so a capsule becomes a row of them."""
    groups = []
    for members in COLLIDERS.values():
        spheres = [
            {"offset": _unity(file.local(bone, position)), "radius": radius}
            for bone, centre, radius, tail in members
            for position in (np.linspace(centre, tail, 4) if tail else [centre])
        ]
        groups.append({"node": NODE_INDEX[members[0].bone], "colliders": spheres})
    return groups


def _mtoon(name):
    toon = MATERIALS[name]
    mode, queue, render_type = MODES[toon.alpha]
    # Shade turns to light between two cosines. Here the shift is the lower, and toony brings the upper down from 1.
    dark, bright = -toon.shift - (1 - toon.toony), -toon.shift + (1 - toon.toony)
    floats = {"_ShadeShift": dark, "_ShadeToony": (1 - bright) / (1 - dark), "_IndirectLightIntensity": 0.1}
    floats |= {"_BlendMode": mode, "_Cutoff": 0.5, "_CullMode": 0 if toon.double_sided else 2, "_ZWrite": int(mode < 2)}
    floats |= {"_RimFresnelPower": 4, "_RimLift": 0, "_RimLightingMix": 1, "_OutlineColorMode": 0}
    floats |= {"_OutlineWidthMode": int(bool(toon.outline)), "_OutlineWidth": 100 * toon.outline_width}  # centimetres
    colours = {"_Color": toon.lit, "_ShadeColor": toon.shade, "_RimColor": toon.rim, "_EmissionColor": "black"}
    vectors = {
        key: srgb(colour).tolist() for key, colour in (colours | {"_OutlineColor": toon.outline or "black"}).items()
    }
    textures = dict.fromkeys(("_MainTex", "_ShadeTexture"), TEXTURE_INDEX[name]) if toon.texture else {}
    keywords = {
        "_ALPHATEST_ON": mode == 1,
        "_ALPHABLEND_ON": mode == 2,
        "MTOON_OUTLINE_WIDTH_WORLD": bool(toon.outline),
    }
    return {
        "name": name,
        "shader": "VRM/MToon",
        "renderQueue": queue,
        "floatProperties": floats,
        "vectorProperties": vectors | {key: [0, 0, 1, 1] for key in textures},  # offset, then scale
        "textureProperties": textures,
        "keywordMap": {keyword: True for keyword, on in keywords.items() if on},
        "tagMap": {"RenderType": render_type},
    }
