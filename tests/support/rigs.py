"""The built-in moves on other people's kinds of skeleton, so that the right retargeting is known."""

from dataclasses import replace
from functools import cache

import numpy as np

from tests.support.moves import posed_routine
from viewer.math import quaternions as quat
from viewer.motion.clip import Clip
from viewer.motion.formats.bvh import write_bvh
from viewer.motion.humanoid import BONE, FINGERS, HUMANOID, SIDES, finger_bones
from viewer.motion.skeleton import Skeleton


@cache
def dance():
    """Eight seconds of built-in moves on the humanoid, at 120 bpm and 30 fps."""
    return posed_routine(["step_touch", "knees", "point"], tempo=120, fps=30)


def _bone_names(trunk, limbs, with_side, fingers=None):
    names = dict(zip(("hips", "spine", "chest", "upperChest", "neck", "head"), trunk.split(","), strict=True))
    bones = ("Shoulder", "UpperArm", "LowerArm", "Hand", "UpperLeg", "LowerLeg", "Foot", "Toes")
    for side in SIDES:
        names |= {side + bone: with_side(side, name) for bone, name in zip(bones, limbs.split(), strict=True)}
        for index, finger in enumerate(FINGERS if fingers else ()):
            names |= {bone: with_side(side, fingers(index, n)) for n, bone in enumerate(finger_bones(side, finger))}
    return names


def _mixamo(prefix):
    fingers = ("Thumb", "Index", "Middle", "Ring", "Pinky")
    names = _bone_names(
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
    "biped": _bone_names(
        "Bip01 Pelvis,Bip01 Spine,Bip01 Spine1,Bip01 Spine2,Bip01 Neck,Bip01 Head",
        "Clavicle UpperArm Forearm Hand Thigh Calf Foot Toe0",
        lambda side, name: f"Bip01 {side[0].upper()} {name}",
        lambda finger, joint: f"Finger{finger}{joint or ''}",
    ),
    "mocopi": _bone_names(
        "root,torso_1,torso_4,torso_7,neck_1,head",
        "shoulder up_arm low_arm hand up_leg low_leg foot toes",
        lambda side, name: f"{side[0]}_{name}",
    ),
    "daz": _bone_names(
        "hip,abdomen,abdomen2,chest,neck,head",
        "Collar Shldr ForeArm Hand Thigh Shin Foot Toe",
        lambda side, name: side[0] + name,
    ),
    "unreal": _bone_names(
        "pelvis,spine_01,spine_02,spine_03,neck_01,head",
        "clavicle upperarm lowerarm hand thigh calf foot ball",
        lambda side, name: f"{name}_{side[0]}",
    ),
}
NAMINGS["nameless"] = {bone: f"j{index}" for index, bone in enumerate(NAMINGS["mixamo"])}


def renamed(clip, names):
    """The clip with only the bones in `names`, which maps them to their new names."""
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


def with_rest_pose(clip, rest_rotations):
    """The same motion, on a skeleton whose bones have `rest_rotations` (joints, 4) in the world at rest."""
    old = clip.skeleton
    parent_rotations = rest_rotations[old.parents]
    parent_rotations[0] = quat.IDENTITY
    offsets, tips = (
        quat.rotate(parent_rotations, old.offsets),
        quat.rotate(rest_rotations[old.tip_parents], old.tip_offsets),
    )
    rotations = quat.multiply(parent_rotations, clip.rotations, quat.inverse(rest_rotations))
    return Clip(
        replace(old, offsets=offsets, tip_offsets=tips),
        clip.fps,
        rotations,
        quat.rotate(parent_rotations, clip.translations),
    )


def arms_lowered(degrees):
    """The rest rotations of an A-pose."""
    rest_rotations = np.tile(quat.IDENTITY, (len(HUMANOID), 1))
    for side, sign in SIDES.items():
        rest_rotations[HUMANOID.subtree(BONE[side + "UpperArm"])] = quat.about_axis(quat.Z, -sign * np.radians(degrees))
    return rest_rotations


def random_rest_rotations(seed):
    """Rest rotations as in game rigs, whose rest pose is no pose at all."""
    return quat.normalise(np.random.default_rng(seed).normal(size=(len(HUMANOID), 4))).astype("f4")


def write_dance(path, naming="mixamo"):
    """Writes `dance` as a BVH in centimetres, with one of the `NAMINGS`."""
    write_bvh(path, renamed(dance(), NAMINGS[naming]).change_basis(np.eye(3), 100))
    return path
