"""Finds the unit and the up axis that a motion file was written in, which BVH does not state."""

import re
from typing import Literal

import numpy as np

from viewer.math import quaternions as quat
from viewer.motion.clip import Clip
from viewer.motion.humanoid import SHIN_LENGTH, THIGH_LENGTH, BoneMap
from viewer.motion.retarget.bone_map import is_upright, leg_length, pair_midpoint

UnitName = Literal["auto", "m", "dm", "cm", "mm", "in", "ft", "cmu"]
UpAxis = Literal["auto", "x", "y", "z", "-x", "-y", "-z"]

UNITS = {"m": 1.0, "dm": 0.1, "cm": 0.01, "mm": 0.001, "in": 0.0254, "ft": 0.3048, "cmu": 0.0254 / 0.45}
_SPELT_OUT = {"millim": "mm", "centim": "cm", "decim": "dm", "inch": "in", "inches": "in", "foot": "ft", "feet": "ft"}
HUMAN_LEGS = (0.6, 1.08)  # metres from hip to ankle, for people of about 1.3 to 2.2 m
ON_THE_FLOOR = 0.3  # leg lengths from it, within which the lowest joint stays on average
CHILD_LEG, DOLL_LEG, GIANT_LEG = 0.48, 0.1, 3.0

# The rotation that brings each axis to +Y. Row 1 is that axis itself.
TO_Y_UP = {
    "y": np.array([[1, 0, 0], [0, 1, 0], [0, 0, 1]]),
    "z": np.array([[1, 0, 0], [0, 0, 1], [0, -1, 0]]),
    "x": np.array([[0, -1, 0], [1, 0, 0], [0, 0, 1]]),
    "-y": np.array([[1, 0, 0], [0, -1, 0], [0, 0, -1]]),
    "-z": np.array([[1, 0, 0], [0, 0, -1], [0, 1, 0]]),
    "-x": np.array([[0, 1, 0], [-1, 0, 0], [0, 0, 1]]),
}


def find_unit(actor: Clip, bones: BoneMap | None, stated: float | None) -> float:
    """Metres in one of the file's units."""
    if bones is None:
        skeleton = actor.skeleton
        tips = skeleton.rest_positions[skeleton.tip_parents] + skeleton.tip_offsets
        size = float(np.ptp(np.concatenate([skeleton.rest_positions, tips]), axis=0).max())
        return stated or (1.0 if size < 5 else 0.01 if size < 1000 else 0.001)
    leg = leg_length(actor, bones)
    # A character may be any size. But inches are only ASF's default, and glTF's metres are often really centimetres.
    if stated and stated != UNITS["in"] and DOLL_LEG <= leg * stated <= GIANT_LEG:
        return stated
    for unit in (stated, *UNITS.values()):
        if unit is not None and HUMAN_LEGS[0] <= leg * unit <= HUMAN_LEGS[1]:
            return unit
    metric = (unit for unit in (1.0, 0.01, 0.001) if CHILD_LEG <= leg * unit <= HUMAN_LEGS[0])
    return next(metric, (THIGH_LENGTH + SHIN_LENGTH) / leg)


def unit_called(word: str) -> float | None:
    """Metres in the unit of length that a file names so, such as "mm", "Meters" or "[inches]"."""
    word = re.sub(r"met(er|re)s?$", "m", word.strip(" ()[].").lower())
    return UNITS.get(_SPELT_OUT.get(word, word))


def unit_name(unit: float) -> str:
    return next((name for name, metres in UNITS.items() if np.isclose(unit, metres)), f"{unit:.4g} m")


def find_up_axis(actor: Clip, bones: BoneMap | None) -> str:
    """The rest pose may mislead, and so may a take spent lying down. If they disagree, the floor decides."""
    if bones is None:
        return "y"
    positions, rest = actor.subsample(200).world_positions(), actor.skeleton.rest_positions

    def longest_axis(poses: np.ndarray) -> str:
        up = quat.normalise(pair_midpoint(poses, bones, "UpperArm") - pair_midpoint(poses, bones, "Foot")).mean(axis=0)
        return max(TO_Y_UP, key=lambda axis: up @ TO_Y_UP[axis][1])

    def distance_from_floor(axis: str) -> float:
        lowest = (positions[:, list(bones.values())] @ TO_Y_UP[axis][1]).min(axis=1)
        return float(np.abs(lowest).mean() / leg_length(actor, bones) + (0 if axis == "y" else 0.1))

    in_motion = longest_axis(positions)
    at_rest = longest_axis(rest[None]) if is_upright(rest, bones) else "y"
    # One who stands near the origin along another axis also lies near the floor along this one, so standing wins.
    is_standing = distance_from_floor(in_motion) < ON_THE_FLOOR
    return in_motion if is_standing else min((at_rest, in_motion), key=distance_from_floor)
