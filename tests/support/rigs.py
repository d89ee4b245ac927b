"""The built-in moves on other people's kinds of skeleton, so that the right retargeting is known."""

from dataclasses import replace
from functools import cache

import numpy as np

from viewer.math import quaternions as quat
from viewer.motion.clip import Clip
from viewer.motion.formats.bvh_writer import write_bvh
from viewer.motion.humanoid import BONE, FINGERS, HUMANOID, SIDES, finger_bones
from viewer.motion.keyframes import perform_routine
from viewer.motion.skeleton import Skeleton


@cache
def dance():
    return perform_routine(["step_touch", "knees", "point"], tempo=120, fps=30)


def _names(trunk, limbs, sided, fingers=None):
    names = dict(zip(("hips", "spine", "chest", "upperChest", "neck", "head"), trunk.split(","), strict=True))
    bones = ("Shoulder", "UpperArm", "LowerArm", "Hand", "UpperLeg", "LowerLeg", "Foot", "Toes")
    for side in SIDES:
        names |= {side + bone: sided(side, name) for bone, name in zip(bones, limbs.split(), strict=True)}
        for index, finger in enumerate(FINGERS if fingers else ()):
            names |= {bone: sided(side, fingers(index, n)) for n, bone in enumerate(finger_bones(side, finger))}
    return names


def _mixamo(prefix):
    fingers = ("Thumb", "Index", "Middle", "Ring", "Pinky")
    names = _names(
        "Hips,Spine,Spine1,Spine2,Neck,Head",
        "Shoulder Arm ForeArm Hand UpLeg Leg Foot ToeBase",
        lambda side, name: side.capitalize() + name,
        lambda finger, joint: f"Hand{fingers[finger]}{joint + 1}",
    )
    return {bone: prefix + name for bone, name in names.items()}


NAMINGS = {
    "mixamo": _mixamo("mixamorig:"),
    "mixamo with a bare prefix": _mixamo("mixamorig"),
    "mixamo with a prefix like a side": _mixamo("R_Character1_"),
    "biped": _names(
        "Bip01 Pelvis,Bip01 Spine,Bip01 Spine1,Bip01 Spine2,Bip01 Neck,Bip01 Head",
        "Clavicle UpperArm Forearm Hand Thigh Calf Foot Toe0",
        lambda side, name: f"Bip01 {side[0].upper()} {name}",
        lambda finger, joint: f"Finger{finger}{joint or ''}",
    ),
    "mocopi": _names(
        "root,torso_1,torso_4,torso_7,neck_1,head",
        "shoulder up_arm low_arm hand up_leg low_leg foot toes",
        lambda side, name: f"{side[0]}_{name}",
    ),
    "daz": _names(
        "hip,abdomen,abdomen2,chest,neck,head",
        "Collar Shldr ForeArm Hand Thigh Shin Foot Toe",
        lambda side, name: side[0] + name,
    ),
    "unreal": _names(
        "pelvis,spine_01,spine_02,spine_03,neck_01,head",
        "clavicle upperarm lowerarm hand thigh calf foot ball",
        lambda side, name: f"{name}_{side[0]}",
    ),
}
NAMINGS["nameless"] = {bone: f"j{index}" for index, bone in enumerate(NAMINGS["mixamo"])}


def renamed(clip, names):
    """Only the named bones, under those names."""
    kept = sorted(BONE[bone] for bone in names)
    old = clip.skeleton
    leaves = [joint for joint in kept if not set(old.children[joint]) & set(kept)]
    tips = [old.tip_offset(leaf) if leaf in old.tip_parents else old.offsets[old.children[leaf][2]] for leaf in leaves]
    skeleton = Skeleton(
        tuple(names[old.names[joint]] for joint in kept),
        np.array([-1, *(kept.index(old.parents[joint]) for joint in kept[1:])]),
        old.offsets[kept],
        np.array([kept.index(leaf) for leaf in leaves]),
        np.array(tips),
    )
    return Clip(skeleton, clip.fps, clip.rotations[:, kept], clip.translations[:, kept])


def with_rest_pose(clip, turns):
    """The same motion, on a skeleton whose bones at rest are turned by `turns` (joints, 4) in the world."""
    old = clip.skeleton
    above = turns[old.parents]
    above[0] = quat.IDENTITY
    offsets, tips = quat.rotate(above, old.offsets), quat.rotate(turns[old.tip_parents], old.tip_offsets)
    rotations = quat.multiply(above, clip.rotations, quat.inverse(turns))
    return Clip(
        replace(old, offsets=offsets, tip_offsets=tips), clip.fps, rotations, quat.rotate(above, clip.translations)
    )


def arms_lowered(degrees):
    turns = np.tile(quat.IDENTITY, (len(HUMANOID), 1))
    for side, sign in SIDES.items():
        turns[HUMANOID.subtree(BONE[side + "UpperArm"])] = quat.about_axis(quat.Z, -sign * np.radians(degrees))
    return turns


def random_turns(seed):
    """As in game rigs, whose rest pose is no pose at all."""
    return quat.normalise(np.random.default_rng(seed).normal(size=(len(HUMANOID), 4))).astype("f4")


def write_dance(path, naming="mixamo"):
    """Eight seconds at 30 fps, in centimetres."""
    write_bvh(path, renamed(dance(), NAMINGS[naming]).change_basis(np.eye(3), 100))
    return path
