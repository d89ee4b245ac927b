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

# Metres in each unit.
UNITS = {"m": 1.0, "dm": 0.1, "cm": 0.01, "mm": 0.001, "in": 0.0254, "ft": 0.3048, "cmu": 0.0254 / 0.45}
_UNIT_WORDS = {"millim": "mm", "centim": "cm", "decim": "dm", "inch": "in", "inches": "in", "foot": "ft", "feet": "ft"}
HUMAN_LEG_RANGE = (0.6, 1.08)  # metres from hip to ankle, for people of about 1.3 to 2.2 m
MAX_FLOOR_DISTANCE = 0.3  # leg lengths from the floor, within which a standing body's lowest joint stays on average
MIN_CHILD_LEG = 0.48  # metres
MIN_STATED_LEG, MAX_STATED_LEG = 0.1, 3.0  # metres; a stated unit is believed for anything from a doll to a giant

# The rotation matrix that brings each axis to +Y. Row 1 is that axis itself.
TO_Y_UP = {
    "y": np.array([[1, 0, 0], [0, 1, 0], [0, 0, 1]]),
    "z": np.array([[1, 0, 0], [0, 0, 1], [0, -1, 0]]),
    "x": np.array([[0, -1, 0], [1, 0, 0], [0, 0, 1]]),
    "-y": np.array([[1, 0, 0], [0, -1, 0], [0, 0, -1]]),
    "-z": np.array([[1, 0, 0], [0, 0, -1], [0, 1, 0]]),
    "-x": np.array([[0, 1, 0], [-1, 0, 0], [0, 0, 1]]),
}


def find_unit(clip: Clip, bones: BoneMap | None, stated_unit: float | None) -> float:
    """The metres in one of the file's units.

    For a humanoid it is the stated unit if that is believable; then the first usual one that gives an adult's legs, or
    a metric one that gives a child's; and last the one that gives it our humanoid's legs. For any other skeleton it is
    the stated unit, or else metres, centimetres or millimetres by its size.
    """
    if bones is None:
        skeleton = clip.skeleton
        tips = skeleton.rest_positions[skeleton.tip_parents] + skeleton.tip_offsets
        size = float(np.ptp(np.concatenate([skeleton.rest_positions, tips]), axis=0).max())
        return stated_unit or (1.0 if size < 5 else 0.01 if size < 1000 else 0.001)
    leg = leg_length(clip, bones)
    # A stated unit is not always meant: inches are only ASF's default, and glTF's metres are often really centimetres.
    if stated_unit and stated_unit != UNITS["in"] and MIN_STATED_LEG <= leg * stated_unit <= MAX_STATED_LEG:
        return stated_unit
    for unit in (stated_unit, *UNITS.values()):
        if unit is not None and HUMAN_LEG_RANGE[0] <= leg * unit <= HUMAN_LEG_RANGE[1]:
            return unit
    child_units = (unit for unit in (1.0, 0.01, 0.001) if MIN_CHILD_LEG <= leg * unit <= HUMAN_LEG_RANGE[0])
    return next(child_units, (THIGH_LENGTH + SHIN_LENGTH) / leg)


def parse_unit(word: str) -> float | None:
    """The metres in a unit of length as a file names it, such as "mm", "Meters" or "[inches]", if it is known."""
    word = re.sub(r"met(er|re)s?$", "m", word.strip(" ()[].").lower())
    return UNITS.get(_UNIT_WORDS.get(word, word))


def unit_name(unit: float) -> str:
    """The short name of a unit of that many metres, or else the length itself."""
    return next((name for name, metres in UNITS.items() if np.isclose(unit, metres)), f"{unit:.4g} m")


def find_up_axis(clip: Clip, bones: BoneMap | None) -> str:
    """The axis along which a humanoid stands, as a key of `TO_Y_UP`. Any other skeleton is taken as Y up.

    The rest pose may mislead, and so may a take spent lying down. If the two disagree, the floor decides.
    """
    if bones is None:
        return "y"
    positions, rest = clip.subsample(200).world_positions(), clip.skeleton.rest_positions

    def body_axis(poses: np.ndarray) -> str:
        up = quat.normalise(pair_midpoint(poses, bones, "UpperArm") - pair_midpoint(poses, bones, "Foot")).mean(axis=0)
        return max(TO_Y_UP, key=lambda axis: up @ TO_Y_UP[axis][1])

    def distance_from_floor(axis: str) -> float:
        lowest = (positions[:, list(bones.values())] @ TO_Y_UP[axis][1]).min(axis=1)
        return float(np.abs(lowest).mean() / leg_length(clip, bones) + (0 if axis == "y" else 0.1))

    in_motion = body_axis(positions)
    at_rest = body_axis(rest[None]) if is_upright(rest, bones) else "y"
    # A body that stands near the origin also seems to lie on the floor of another axis, so standing is tested first.
    is_standing = distance_from_floor(in_motion) < MAX_FLOOR_DISTANCE
    return in_motion if is_standing else min((at_rest, in_motion), key=distance_from_floor)
