"""Reads VRM's expressions. Any morph target is an expression too, under its own name."""

import logging
import re
from collections.abc import Container
from typing import Any

import numpy as np

from viewer.avatar.avatar import GROUPS, Expressions
from viewer.avatar.reading.surfaces import Surfaces
from viewer.errors import about, quoted
from viewer.motion.face import expression_name
from viewer.motion.formats.gltf.document import Document
from viewer.scene.dress import STYLE

log = logging.getLogger(__name__)

BLOCKING = 1e6  # so that any weight at all subdues wholly
MAX_EXPRESSIONS = 1000

_COLOURS = {"color": "base", "emissionColor": "glow", "shadeColor": "shade", "matcapColor": "matcap"}
_COLOURS |= {"rimColor": "rim", "outlineColor": "outline"}
_STAND_INS = {  # for VRM's expressions, the targets of ARKit's and Oculus's sets that do the same, the best first
    "blink": ["eyeblinkleft eyeblinkright", "eyesclosed", "blinkleft blinkright"],
    "blinkleft": ["eyeblinkleft"],
    "blinkright": ["eyeblinkright"],
    "aa": ["viseme_aa", "v_aa", "jawopen", "mouthopen"],
    "ih": ["viseme_i", "v_ih", "mouthstretchleft mouthstretchright"],
    "ou": ["viseme_u", "v_ou", "mouthpucker"],
    "ee": ["viseme_e", "v_ee", "v_e", "mouthsmileleft mouthsmileright"],
    "oh": ["viseme_o", "v_oh", "mouthfunnel"],
    "happy": ["mouthsmileleft mouthsmileright", "mouthsmile"],
    "sad": ["mouthfrownleft mouthfrownright"],
}


def read_expressions(document: Document, vrm: dict[str, Any], surfaces: Surfaces) -> Expressions:
    assert surfaces.mesh.dress is not None
    listed = vrm.get("expressions", {})
    tables = {expression_name(name): it for kind in ("custom", "preset") for name, it in listed.get(kind, {}).items()}
    if len(tables) > MAX_EXPRESSIONS:
        raise document.error(f"it is over the limit of {MAX_EXPRESSIONS:,} expressions.", "Remove some.")
    columns = {target: column for column, target in enumerate(surfaces.targets)}
    tables = _without_stale_binds(document, tables, columns)
    tables = _of_targets(surfaces) | {
        name: it for name, it in tables.items() if any(it.get(key) for key in it if "Binds" in key)
    }
    morphs, styles = (
        np.zeros((len(tables), len(surfaces.targets))),
        np.zeros((len(tables), len(surfaces.materials)), STYLE),
    )
    overrides, own = np.zeros((len(tables), len(GROUPS))), surfaces.mesh.dress.styles
    for row, (name, table) in enumerate(tables.items()):
        for bind in table.get("morphTargetBinds", []):
            morphs[row, columns[bind["node"], bind["index"]]] += document.numbers(bind.get("weight"), (1,))[0]
        changes = [
            (it["material"], _COLOURS[it["type"]], it["targetValue"]) for it in table.get("materialColorBinds", [])
        ]
        for it in table.get("textureTransformBinds", []):
            changes.append((it["material"], "tiling", [*it.get("scale", (1, 1)), *it.get("offset", (0, 0))]))
        for material, field, value in (change for change in changes if change[0] in surfaces.materials):
            usual = own[field][panel := surfaces.materials.index(material)]
            styles[field][row, panel] = document.numbers(value[: len(usual)], tuple(usual)) - usual
        for column, (key, group) in enumerate(zip(("Mouth", "Blink", "LookAt"), GROUPS, strict=True)):
            overrides[row, column] = {"block": BLOCKING, "blend": 1}.get(table.get("override" + key), 0) * (
                name not in group
            )
    is_binary = np.array([bool(table.get("isBinary")) for table in tables.values()], bool)
    names = {name: row for row, name in enumerate(tables)}
    return Expressions(
        names, morphs, styles, is_binary, overrides, surfaces.resting, *_gaze(document, vrm.get("lookAt", {}))
    )


def _without_stale_binds(
    document: Document, tables: dict[str, dict[str, Any]], targets: Container[tuple[int, int]]
) -> dict[str, dict[str, Any]]:
    """Editors leave a bind behind when its morph target or its mesh is deleted."""
    kept, stale = {}, []
    for name, table in tables.items():
        binds = table.get("morphTargetBinds", [])
        found = [bind for bind in binds if (bind.get("node"), bind.get("index")) in targets]
        kept[name] = table | {"morphTargetBinds": found}
        stale += [quoted(name)] * (len(found) < len(binds))
    if stale:
        names = ", ".join(stale[:5]) + ", ..." * (len(stale) > 5)
        log.warning(about(document.path, f"morph targets that it lacks are skipped in the expressions {names}."))
    return kept


def _of_targets(surfaces: Surfaces) -> dict[str, dict[str, Any]]:
    binds: dict[str, list[dict[str, Any]]] = {}
    for name, (node, index), resting in zip(surfaces.target_names, surfaces.targets, surfaces.resting, strict=True):
        bare = re.sub(r"^\w*[a-zA-Z]\w*\.", "", name)  # exporters lead with the name of a set, such as "blendShape1."
        for alias in {expression_name(name), expression_name(bare)}:
            binds.setdefault(alias, []).append({"node": node, "index": index, "weight": 1 - resting})
    for name, choices in _STAND_INS.items():
        if parts := next((each.split() for each in choices if binds.keys() >= set(each.split())), None):
            binds.setdefault(name, [bind for part in parts for bind in binds[part]])
    return {name: {"morphTargetBinds": own} for name, own in binds.items()}


def _gaze(document: Document, look: dict[str, Any]) -> tuple[bool, np.ndarray]:
    turns_eyes, ranges = look.get("type", "bone") == "bone", []
    for name in ("HorizontalOuter", "HorizontalInner", "VerticalUp", "VerticalDown"):
        curve = look.get("rangeMap" + name, {})
        most, result = document.numbers(
            [curve.get("inputMaxValue", 90), curve.get("outputScale", 10 if turns_eyes else 1)], (0, 0)
        )
        ranges.append((np.radians(max(most, 0.01)), np.radians(result) if turns_eyes else result))
    outer, inner, up, down = ranges
    inner = inner if turns_eyes else outer  # an expression moves both eyes as one
    return turns_eyes, np.array([[outer, inner, up, down], [inner, outer, up, down]])
