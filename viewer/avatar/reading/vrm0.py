"""Restates VRM 0.x in VRM 1.0's terms, so that one reader serves both. Its numbers are Unity's own."""

from typing import Any

import numpy as np

from viewer.motion.formats.gltf.document import Document

Table = dict[str, Any]

_ALPHA_MODES = ("OPAQUE", "MASK", "BLEND", "BLEND")  # the last also writes depth
_UNLIT = {"VRM/UnlitTexture": 0, "VRM/UnlitCutout": 1, "VRM/UnlitTransparent": 2, "VRM/UnlitTransparentZWrite": 3}
_COLOURS = {"_Color": "color", "_EmissionColor": "emissionColor", "_ShadeColor": "shadeColor"}
_COLOURS |= {"_RimColor": "rimColor", "_OutlineColor": "outlineColor"}
_RANGES = ("HorizontalInner", "HorizontalOuter", "VerticalDown", "VerticalUp")


def body(document: Document) -> Table:
    """As VRMC_vrm, less its bones. Empty for a file that is no VRM 0.x."""
    if not (vrm := document.extension("VRM")):
        return {}
    eyes, meta = vrm.get("firstPerson", {}), vrm.get("meta", {})
    look: Table = {"type": "expression" if eyes.get("lookAtTypeName") == "BlendShape" else "bone"}
    for name in _RANGES:
        if curve := eyes.get("lookAt" + name):
            look["rangeMap" + name] = {"inputMaxValue": curve.get("xRange", 90), "outputScale": curve.get("yRange", 10)}
    groups = vrm.get("blendShapeMaster", {}).get("blendShapeGroups", [])
    expressions = {_name_of(group): _expression(document, group) for group in groups}
    credit = {"name": meta.get("title"), "authors": [meta.get("author")]}
    return {"meta": credit, "lookAt": look, "expressions": {"custom": expressions}}


def springs(document: Document) -> Table:
    """As VRMC_springBone. Each bone below a group's roots swings towards its first child, or has no tail."""
    motion = document.extension("VRM").get("secondaryAnimation", {})
    colliders: list[Table] = []
    groups, chains = [], []
    for group in motion.get("colliderGroups", []):
        own = group.get("colliders", []) if group.get("node", -1) != -1 else []
        groups.append({"colliders": [*range(len(colliders), len(colliders) + len(own))]})
        for each in own:
            sphere = {"offset": _vector(each.get("offset", {})), "radius": each.get("radius", 0)}
            colliders.append({"node": group["node"], "shape": {"sphere": sphere}})
    for group in motion.get("boneGroups", []):
        joint = {name: group[name] for name in ("hitRadius", "gravityPower", "dragForce") if name in group}
        joint |= {"stiffness": group.get("stiffiness", 1), "gravityDir": _vector(group.get("gravityDir", {"y": -1}))}
        shared = {"colliderGroups": [index for index in group.get("colliderGroups", []) if index != -1]}
        shared |= {"center": group["center"]} if group.get("center", -1) != -1 else {}
        waiting = [node for node in group.get("bones", []) if node != -1]
        while waiting:
            children = document.item("nodes", node := waiting.pop()).children
            chains.append(shared | {"joints": [joint | {"node": node}, {"node": next(iter(children), None)}]})
            waiting += children
    return {"colliders": colliders, "colliderGroups": groups, "springs": chains}


def material(document: Document, index: int, plain: Table) -> Table:
    """`plain` is glTF's own, which stands in for any shader that is not known."""
    listed = document.extension("VRM").get("materialProperties", [])
    unity = listed[index] if index < len(listed) else {}
    if (shader := unity.get("shader")) not in ("VRM/MToon", *_UNLIT):
        return plain
    numbers, vectors = unity.get("floatProperties", {}), unity.get("vectorProperties", {})
    maps = {name: {"index": texture} for name, texture in unity.get("textureProperties", {}).items()}
    mode, colours = int(_UNLIT.get(shader, numbers.get("_BlendMode", 0))), {}
    for name in _COLOURS.keys() & vectors.keys():
        colours[name] = _linear(name, vectors[name])
    if "_MainTex" in maps and "_MainTex" in vectors:
        maps["_MainTex"]["extensions"] = {"KHR_texture_transform": _tiling(*np.roll(vectors["_MainTex"], 2))}
    start = numbers.get("_ShadeShift", 0)
    end = 1 + (start - 1) * numbers.get("_ShadeToony", 0.9)  # the range of N.L in which shade turns to light
    width_mode = ("none", "worldCoordinates", "screenCoordinates")[int(numbers.get("_OutlineWidthMode", 0))]
    toon = {
        "transparentWithZWrite": mode == 3,
        "renderQueueOffsetNumber": unity.get("renderQueue", 0),
        "shadeColorFactor": colours.get("_ShadeColor", [0.93, 0.62, 0.71])[:3],
        "shadeMultiplyTexture": maps.get("_ShadeTexture", maps.get("_MainTex")),
        "shadingShiftFactor": -(start + end) / 2,
        "shadingToonyFactor": 1 - (end - start) / 2,
        "matcapTexture": maps.get("_SphereAdd"),
        "parametricRimColorFactor": colours.get("_RimColor", [0, 0, 0])[:3],
        "parametricRimFresnelPowerFactor": numbers.get("_RimFresnelPower", 1),
        "parametricRimLiftFactor": numbers.get("_RimLift", 0),
        "outlineWidthMode": width_mode,
        "outlineWidthFactor": numbers.get("_OutlineWidth", 0) / (200 if width_mode == "screenCoordinates" else 100),
        "outlineWidthMultiplyTexture": maps.get("_OutlineWidthTexture"),
        "outlineColorFactor": colours.get("_OutlineColor", [0, 0, 0])[:3],
        "outlineLightingMixFactor": numbers.get("_OutlineLightingMix", 1) * numbers.get("_OutlineColorMode", 0),
    }
    return {
        "pbrMetallicRoughness": {"baseColorFactor": colours.get("_Color"), "baseColorTexture": maps.get("_MainTex")},
        "emissiveFactor": colours.get("_EmissionColor", [0, 0, 0])[:3],
        "emissiveTexture": maps.get("_EmissionMap"),
        "normalTexture": "_BumpMap" in maps and maps["_BumpMap"] | {"scale": numbers.get("_BumpScale", 1)},
        "alphaMode": _ALPHA_MODES[mode],
        "alphaCutoff": numbers.get("_Cutoff"),
        "doubleSided": numbers.get("_CullMode", 2) != 2,
        "extensions": {"KHR_materials_unlit": {}} if shader in _UNLIT else {"VRMC_materials_mtoon": toon},
    }


def _name_of(group: Table) -> str:
    preset = group.get("presetName") or "unknown"
    return str(group.get("name", "") if preset.lower() == "unknown" else preset)


def _expression(document: Document, group: Table) -> Table:
    binds = [
        {"node": node, "index": bind["index"], "weight": bind.get("weight", 100) / 100}
        for bind in group.get("binds", [])
        if bind["index"] != -1
        for node in [node for node, holder in enumerate(document.gltf.nodes) if holder.mesh == bind["mesh"]] or [-1]
    ]
    colours, tilings = [], []
    for value in group.get("materialValues", []):
        name = value["propertyName"]
        for index in (index for index, it in enumerate(document.gltf.materials) if it.name == value["materialName"]):
            if name in _COLOURS:
                colours.append(
                    {"material": index, "type": _COLOURS[name], "targetValue": _linear(name, value["targetValue"])}
                )
            elif name == "_MainTex_ST":
                tilings.append({"material": index} | _tiling(*value["targetValue"]))
    binds_by_kind = {"morphTargetBinds": binds, "materialColorBinds": colours, "textureTransformBinds": tilings}
    return binds_by_kind | {"isBinary": group.get("isBinary", False)}


def _tiling(wide: float, high: float, x: float, y: float) -> Table:
    """Unity counts from the bottom of a texture."""
    return {"scale": [wide, high], "offset": [x, 1 - y - high]}


def _linear(name: str, colour: list[float]) -> list[float]:
    """Unity keeps all but emission as sRGB."""
    rgb = np.maximum(colour[:3], 0)
    linear = np.where(rgb < 0.04045, rgb / 12.92, ((rgb + 0.055) / 1.055) ** 2.4)
    return colour if name == "_EmissionColor" else [*linear, *colour[3:]]


def _vector(unity: Table) -> list[float]:
    return [unity.get("x", 0), unity.get("y", 0), -unity.get("z", 0)]
