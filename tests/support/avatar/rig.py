"""The bones, springs and colliders, in model space: metres, a T-pose that faces +Z, the left hand at +X."""

from typing import NamedTuple

import numpy as np

PARENT, POSITION = {}, {}
"""By node name, parents first. Humanoid bones go by VRM 1.0's names."""
SIDES = {"left": 1, "right": -1}
FINGERS = {  # the knuckle, and the vector from there to the tip
    "Thumb": ((0.528, 1.104, 0.012), (0.050, -0.006, 0.056)),
    "Index": ((0.582, 1.11, 0.0255), (0.064, 0, 0.005)),
    "Middle": ((0.585, 1.11, 0.0085), (0.070, 0, 0)),
    "Ring": ((0.583, 1.11, -0.0085), (0.064, 0, -0.004)),
    "Little": ((0.578, 1.11, -0.0245), (0.053, 0, -0.008)),
}
EYE_HEIGHT = 1.305
SKIRT_PANELS = 8


class Spring(NamedTuple):
    bones: list  # the last only marks the tip
    stiffness: float
    gravity: float
    drag: float
    radius: float
    colliders: tuple  # names of groups


class Collider(NamedTuple):
    bone: str
    centre: tuple
    radius: float
    tail: tuple | None = None  # makes it a capsule


def _chain(parent, positions, sign=1):
    for name, position in positions.items():
        PARENT[name], POSITION[name], parent = parent, np.multiply(position, (sign, 1.0, 1.0)), name
    return list(positions)


def _strand(name, parent, positions, sign=1):
    return _chain(parent, {f"{name}{index}": position for index, position in enumerate(positions)}, sign)


def finger_bones(side, finger):
    parts = ("Metacarpal", "Proximal", "Distal") if finger == "Thumb" else ("Proximal", "Intermediate", "Distal")
    return [side + finger + part for part in parts]


def skirt_point(angle, down):
    """`angle` runs from the front to the left, and `down` from 0 at the waist to 1 at the hem."""
    flare = down**0.72
    across, deep = 0.092 + 0.118 * flare, 0.072 + 0.108 * flare
    return np.stack(np.broadcast_arrays(across * np.sin(angle), 0.88 - 0.27 * down, deep * np.cos(angle)), -1)


TRUNK = _chain(None, {"hips": (0, 0.79, 0), "spine": (0, 0.86, 0), "chest": (0, 0.95, 0), "upperChest": (0, 1.04, 0)})
_chain("upperChest", {"neck": (0, 1.15, -0.008), "head": (0, 1.215, -0.005)})
for side, sign in SIDES.items():
    _chain("head", {f"{side}Eye": (0.027, EYE_HEIGHT + 0.012, 0.052)}, sign)
    reaches = {"Shoulder": 0.025, "UpperArm": 0.125, "LowerArm": 0.325, "Hand": 0.51}
    _chain("upperChest", {side + bone: (x, 1.11, 0) for bone, x in reaches.items()}, sign)
    for finger, (knuckle, direction) in FINGERS.items():
        joints = np.add(knuckle, np.outer((0, 0.42, 0.72), direction))
        _chain(f"{side}Hand", dict(zip(finger_bones(side, finger), joints, strict=True)), sign)
    leg = {"UpperLeg": (0.74, 0), "LowerLeg": (0.42, 0.004), "Foot": (0.09, -0.01), "Toes": (0.028, 0.085)}
    _chain("hips", {side + bone: (0.064, y, z) for bone, (y, z) in leg.items()}, sign)
HUMAN_BONES = list(PARENT)

TAIL = [(0.150, 1.425, -0.05), (0.205, 1.37, -0.065), (0.222, 1.28, -0.08), (0.218, 1.19, -0.095)]
TAIL += [(0.205, 1.10, -0.11), (0.215, 1.02, -0.12)]
CURL = [(0, 1.475, 0.02), (0.004, 1.52, 0.03), (0.045, 1.535, 0.05)]
SPRINGS = {"curl": Spring(_strand("curl", "head", CURL), 2.0, 0.0, 0.4, 0.005, ())}
for side, sign in SIDES.items():
    SPRINGS[f"{side}Tail"] = Spring(_strand(f"{side}Tail", "head", TAIL, sign), 0.7, 0.1, 0.3, 0.03, ("head", "trunk"))
for panel in range(SKIRT_PANELS):
    seam = skirt_point(2 * np.pi * panel / SKIRT_PANELS, np.array([0.2, 0.6, 1.0]))
    bones = _strand(f"skirt{panel}_", "hips", seam)
    SPRINGS[f"skirt{panel}"] = Spring(bones, 1.6, 0.05, 0.5, 0.025, ("leftThigh", "rightThigh"))

COLLIDERS = {  # in groups, each on one bone, as VRM 0.x needs
    "head": [Collider("head", (0, 1.335, -0.01), 0.135)],
    "trunk": [Collider("upperChest", (x, 1.06, 0.01), 0.075) for x in (-0.06, 0.06)],
} | {
    f"{side}Thigh": [Collider(f"{side}UpperLeg", (sign * 0.064, 0.68, 0.004), 0.062, (sign * 0.064, 0.48, 0.004))]
    for side, sign in SIDES.items()
}
