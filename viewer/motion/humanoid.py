"""The humanoid: the one skeleton that every person is retargeted to, and clips on it.

It has VRM 1.0's 55 bones, rests in VRM's T-pose, and is 1.77 m tall. Only its hips translate.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from viewer.math import quaternions as quat
from viewer.motion.clip import Clip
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
    """The names of a finger's three bones, from the hand outwards."""
    parts = ("Metacarpal", "Proximal", "Distal") if finger == "Thumb" else ("Proximal", "Intermediate", "Distal")
    return [side + finger + part for part in parts]


def _build_skeleton() -> Skeleton:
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


HUMANOID = _build_skeleton()
BONE = {name: index for index, name in enumerate(HUMANOID.names)}
MIRROR_BONES = [BONE[name.replace("left", "LEFT").replace("right", "left").replace("LEFT", "right")] for name in BONE]
"""For each bone, the one that it becomes in a mirror."""
BODY_BONES = [index for name, index in BONE.items() if not any(part in name for part in (*FINGERS, "Eye", "jaw"))]
THIGHS, SHINS, FEET, TOES = ([BONE[side + bone] for side in SIDES] for bone in ("UpperLeg", "LowerLeg", "Foot", "Toes"))

HEIGHT = float(HUMANOID.rest_positions[BONE["head"], 1] + HUMANOID.tip_offset(BONE["head"])[1])
THIGH_LENGTH = float(-HUMANOID.offsets[BONE["leftLowerLeg"], 1])
SHIN_LENGTH = float(-HUMANOID.offsets[BONE["leftFoot"], 1])
LEG_LENGTH = THIGH_LENGTH + SHIN_LENGTH
BALL_HEIGHT = float(HUMANOID.rest_positions[BONE["leftToes"], 1])  # of the toe joint of a foot that is flat

BoneMap = dict[str, int]
"""Which joint of some other skeleton stands for each humanoid bone. Only `REQUIRED_BONES` are always there."""

LIMB_BONES = ("UpperArm", "LowerArm", "Hand", "UpperLeg", "LowerLeg", "Foot")
REQUIRED_BONES = ("hips", "upperChest", *(side + bone for side in SIDES for bone in LIMB_BONES))

_INT16_ONE = 32767
_BODY = HUMANOID.pruned(BODY_BONES)


def relaxed_pose() -> np.ndarray:
    """The local rotations (bones, 4) of a figure that stands with its arms down."""
    rotations = np.tile(quat.IDENTITY, (len(HUMANOID), 1))
    for side, sign in SIDES.items():
        rotations[BONE[side + "UpperArm"]] = quat.about_axis(quat.Z, -sign * 1.36)
        rotations[BONE[side + "LowerArm"]] = quat.about_axis(quat.Y, -sign * 0.25)
    return rotations


def humanoid_clip(
    fps: float, local_rotations: np.ndarray, hips: np.ndarray, contacts: np.ndarray | None = None
) -> Clip:
    """A clip on the humanoid, from `local_rotations` (frames, bones, 4) and the world position of the `hips`."""
    translations = HUMANOID.offsets[None].repeat(len(hips), axis=0)
    translations[:, 0] = hips
    return Clip(HUMANOID, fps, local_rotations.astype(np.float32), translations, contacts)


def body_positions(clip: Clip) -> np.ndarray:
    """The world positions (frames, BODY_BONES, 3) of a humanoid clip. With no fingers, it takes half the time."""
    return Clip(_BODY, clip.fps, clip.rotations[:, BODY_BONES], clip.translations[:, BODY_BONES]).world_positions()


def mirror_rotations(rotations: np.ndarray) -> np.ndarray:
    """Mirrors the humanoid's local or world `rotations` (..., bones, 4) in the plane x = 0, swapping its sides."""
    return rotations[..., MIRROR_BONES, :] * quat.MIRROR_X


def mirror_positions(positions: np.ndarray) -> np.ndarray:
    """Mirrors the `positions` (..., bones, 3) of the humanoid's joints in the plane x = 0, swapping its sides."""
    return positions[..., MIRROR_BONES, :] * np.array([-1, 1, 1], np.float32)


def mirror_clip(clip: Clip) -> Clip:
    """Mirrors a humanoid clip in the plane x = 0."""
    contacts = None if clip.contacts is None else clip.contacts[:, ::-1]
    return humanoid_clip(clip.fps, mirror_rotations(clip.rotations), clip.translations[:, 0] * (-1, 1, 1), contacts)


@dataclass(frozen=True, eq=False)
class PackedClip:
    """A humanoid clip's poses, quantised to under a third of the memory, for the cache and for crossing processes."""

    fps: float
    rotations: np.ndarray  # (frames, bones, 4) local, as int16, which is good to 0.004 degrees
    hips: np.ndarray  # (frames, 3)

    @classmethod
    def of(cls, clip: Clip) -> "PackedClip":
        return cls(clip.fps, (clip.rotations * _INT16_ONE).round().astype(np.int16), clip.translations[:, 0].copy())

    @classmethod
    def concatenate(cls, parts: list["PackedClip"]) -> "PackedClip":
        rotations, hips = zip(*((part.rotations, part.hips) for part in parts), strict=True)
        return cls(parts[0].fps, np.concatenate(rotations), np.concatenate(hips))

    def __len__(self) -> int:
        return len(self.hips)

    def at(self, times: ArrayLike, fps: float | None = None) -> Clip:
        """The poses at `times` (count,), as the frames of a clip. Beyond either end the pose holds."""
        frames = np.clip(np.asarray(times) * self.fps, 0, len(self) - 1)
        before = frames.astype(int)
        after, weight = np.minimum(before + 1, len(self) - 1), (frames - before).astype(np.float32)[:, None]
        start, end = (self.rotations[which].astype(np.float32) for which in (before, after))
        # Neighbouring frames are so close that nlerp is as good as slerp.
        rotations = start * (1 - weight)[..., None] + end * np.copysign(weight, quat.dot(start, end))[..., None]
        hips = self.hips[before] * (1 - weight) + self.hips[after] * weight
        return humanoid_clip(fps or self.fps, quat.normalise(rotations), hips)
