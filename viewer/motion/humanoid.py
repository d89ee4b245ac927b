"""The one skeleton that every humanoid is retargeted to: VRM 1.0's 55 bones, in its T-pose, 1.77 m tall."""

import numpy as np

from viewer.motion import quaternions as quat
from viewer.motion.skeleton import NO_PARENT, Skeleton

SIDES = {"left": 1, "right": -1}  # and the sign of x there
FINGERS = ("Thumb", "Index", "Middle", "Ring", "Little")

_Vector = tuple[float, float, float]

# Where each finger starts, from the left wrist; the way it points; the lengths of its three bones.
_FINGER_SHAPES: dict[str, tuple[_Vector, _Vector, _Vector]] = {
    "Thumb": ((0.022, -0.008, 0.020), (0.7071, 0, 0.7071), (0.042, 0.032, 0.026)),
    "Index": ((0.092, 0, 0.028), (1, 0, 0), (0.040, 0.023, 0.020)),
    "Middle": ((0.095, 0, 0.009), (1, 0, 0), (0.044, 0.026, 0.021)),
    "Ring": ((0.091, 0, -0.010), (1, 0, 0), (0.041, 0.025, 0.021)),
    "Little": ((0.084, 0, -0.028), (1, 0, 0), (0.033, 0.018, 0.019)),
}


def finger_bones(side: str, finger: str) -> list[str]:
    """From the hand outwards."""
    parts = ("Metacarpal", "Proximal", "Distal") if finger == "Thumb" else ("Proximal", "Intermediate", "Distal")
    return [side + finger + part for part in parts]


def _build() -> Skeleton:
    names: list[str] = []
    parents: list[int] = []
    offsets: list[np.ndarray] = []
    tips: dict[int, np.ndarray] = {}

    def chain(parent: str | None, bones: dict[str, _Vector], tip: _Vector | None = None, sign: int = 1) -> None:
        for name, offset in bones.items():
            parents.append(NO_PARENT if parent is None else names.index(parent))
            names.append(name)
            offsets.append(np.multiply(offset, (sign, 1, 1)))
            parent = name
        if tip is not None:
            tips[len(names) - 1] = np.multiply(tip, (sign, 1, 1))

    chain(None, {"hips": (0, 0.97, 0), "spine": (0, 0.09, 0), "chest": (0, 0.12, 0), "upperChest": (0, 0.12, 0)})
    chain("upperChest", {"neck": (0, 0.18, -0.015), "head": (0, 0.10, 0.01)}, tip=(0, 0.19, 0))
    chain("head", {"jaw": (0, 0.02, 0.02)}, tip=(0, -0.05, 0.06))
    for side, sign in SIDES.items():
        chain("head", {f"{side}Eye": (0.032, 0.075, 0.07)}, (0, 0, 0.02), sign)
    for side, sign in SIDES.items():
        arm = {"Shoulder": (0.03, 0.135, -0.01), "UpperArm": (0.15, -0.01, 0), "LowerArm": (0.285, 0, 0)}
        chain("upperChest", {side + bone: at for bone, at in (arm | {"Hand": (0.25, 0, 0)}).items()}, None, sign)
        for finger, (start, direction, lengths) in _FINGER_SHAPES.items():
            *steps, tip = (tuple(np.multiply(direction, length)) for length in lengths)
            chain(f"{side}Hand", dict(zip(finger_bones(side, finger), [start, *steps], strict=True)), tip, sign)
    for side, sign in SIDES.items():
        leg: dict[str, _Vector] = {"UpperLeg": (0.09, -0.05, 0), "LowerLeg": (0, -0.42, 0), "Foot": (0, -0.42, 0)}
        leg |= {"Toes": (0, -0.058, 0.13)}
        chain("hips", {side + bone: at for bone, at in leg.items()}, (0, 0, 0.065), sign)
    tip_offsets = np.array(list(tips.values()), np.float32)
    return Skeleton(tuple(names), np.array(parents), np.array(offsets, np.float32), np.array([*tips]), tip_offsets)


HUMANOID = _build()
BONE = {name: index for index, name in enumerate(HUMANOID.names)}
TWINS = [BONE[name.replace("left", "LEFT").replace("right", "left").replace("LEFT", "right")] for name in BONE]
"""For each bone, the one that it becomes in a mirror."""
BODY = [index for name, index in BONE.items() if not any(part in name for part in (*FINGERS, "Eye", "jaw"))]

HEIGHT = float(HUMANOID.rest_positions[BONE["head"], 1] + HUMANOID.tip_offset(BONE["head"])[1])
THIGH = float(-HUMANOID.offsets[BONE["leftLowerLeg"], 1])
SHIN = float(-HUMANOID.offsets[BONE["leftFoot"], 1])
BALL_HEIGHT = float(HUMANOID.rest_positions[BONE["leftToes"], 1])

BoneMap = dict[str, int]
"""Which joint of some other skeleton stands for each humanoid bone. Only `REQUIRED` bones are always there."""

LIMB_BONES = ("UpperArm", "LowerArm", "Hand", "UpperLeg", "LowerLeg", "Foot")
REQUIRED = ("hips", "upperChest", *(side + bone for side in SIDES for bone in LIMB_BONES))


def at_ease() -> np.ndarray:
    """Local rotations (bones, 4) of a figure that stands with its arms down."""
    rotations = np.tile(quat.IDENTITY, (len(HUMANOID), 1))
    for side, sign in SIDES.items():
        rotations[BONE[side + "UpperArm"]] = quat.about_axis(quat.Z, -sign * 1.36)
        rotations[BONE[side + "LowerArm"]] = quat.about_axis(quat.Y, -sign * 0.25)
    return rotations
