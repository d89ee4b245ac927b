"""Decides whether a skeleton is a humanoid, and which of its joints is which bone."""

import numpy as np

from viewer.motion import quaternions as quat
from viewer.motion.clip import Clip
from viewer.motion.humanoid import BONE, FINGERS, REQUIRED, SIDES, BoneMap, finger_bones
from viewer.motion.limbs_by_name import limbs_by_name, name_words
from viewer.motion.limbs_by_shape import Reach, limbs_by_shape
from viewer.motion.skeleton import Skeleton

_FINGER_WORDS = {"thumb": "Thumb", "index": "Index", "mid": "Middle", "ring": "Ring"}
_FINGER_WORDS |= {"pinky": "Little", "little": "Little"}
_TIP_WORDS = {"end", "nub", "tip", "site", "effector"}


def map_bones(actor: Clip) -> BoneMap | None:
    """The map of a clip with one root, or None if it is no humanoid. The limbs anchor all the rest."""
    skeleton, sample = actor.skeleton, actor.thinned(120)
    if set(skeleton.names).issuperset(REQUIRED):
        own = {name: joint for joint, name in enumerate(skeleton.names) if name in BONE}
        return own if _is_built_like_a_person(sample, own) else None
    limbs = limbs_by_name(skeleton) or limbs_by_shape(sample)
    if limbs is None:
        return None
    reach = Reach(sample)
    bones = limbs | _trunk(skeleton, limbs, reach)
    if not _is_built_like_a_person(sample, bones):
        return None
    for side in SIDES:
        bones |= _shoulder(skeleton, bones, side) | _toes(skeleton, bones, side, reach)
        bones |= _fingers(skeleton, bones, side, reach, sample.pose_at(0).positions)
    return bones | _face(skeleton, bones)


def middle(positions: np.ndarray, bones: BoneMap, bone: str) -> np.ndarray:
    """Halfway between a bone on the left and on the right, from `positions` (..., joints, 3)."""
    return (positions[..., bones["left" + bone], :] + positions[..., bones["right" + bone], :]) / 2


def across(positions: np.ndarray, bones: BoneMap, bone: str) -> np.ndarray:
    """From a bone on the right to its twin on the left."""
    return positions[..., bones["left" + bone], :] - positions[..., bones["right" + bone], :]


def leg_length(clip: Clip, bones: BoneMap) -> float:
    """From hip to ankle along the bones, the mean of both sides."""
    positions = clip.thinned(30).world_pose().positions
    joints = np.array([[bones[side + bone] for bone in ("UpperLeg", "LowerLeg", "Foot")] for side in SIDES])
    return float(np.median(quat.length(np.diff(positions[:, joints], axis=2)).sum(axis=2).mean(axis=1)))


def stands_upright(positions: np.ndarray, bones: BoneMap) -> np.ndarray:
    """Whether, in each pose, the legs carry on from the trunk with the hips and shoulders across it."""
    hips = middle(positions, bones, "UpperLeg")
    up = quat.normalise(middle(positions, bones, "UpperArm") - hips)
    down = quat.normalise(middle(positions, bones, "Foot") - hips)
    hip_line, shoulder_line = (quat.normalise(across(positions, bones, bone)) for bone in ("UpperLeg", "UpperArm"))
    squared = (quat.dot(hip_line, shoulder_line) > 0.5) & (np.abs(quat.dot(hip_line, up)) < 0.5)
    return squared & (quat.dot(up, down) < -0.75)


def _is_built_like_a_person(sample: Clip, bones: BoneMap) -> bool:
    """An animal's rig may have a person's names and branches, but it does not stand like one."""
    positions = sample.world_pose().positions
    trunk = np.median(quat.length(middle(positions, bones, "UpperArm") - middle(positions, bones, "UpperLeg")))
    if not 0 < 0.25 * trunk < leg_length(sample, bones) < 4 * trunk:
        return False
    at_rest = stands_upright(sample.skeleton.rest_positions, bones)
    return bool(at_rest or stands_upright(positions, bones).mean() > 0.1)


def _trunk(skeleton: Skeleton, limbs: BoneMap, reach: Reach) -> BoneMap:
    def is_named(joint: int, *words: str) -> bool:
        return any(word.endswith(words) for word in name_words(skeleton.names[joint]))

    hips = skeleton.common_ancestor(limbs["leftUpperLeg"], limbs["rightUpperLeg"])
    fork = skeleton.common_ancestor(limbs["leftUpperArm"], limbs["rightUpperArm"])
    # Biped hangs the thighs from the spine, and the collar bones from the neck.
    chest = int(skeleton.parents[fork]) if fork and is_named(fork, "neck") else fork
    if hips and is_named(hips, "spine") and is_named(skeleton.parents[hips], "pelvis"):
        hips = int(skeleton.parents[hips])
    bones = {"hips": hips, "upperChest": chest}
    back = [joint for joint in skeleton.lineage(chest)[:-1] if joint > hips]
    if back:
        along = np.cumsum(reach.bone[[*back, chest]])
        bones["spine"] = back[np.abs(along[:-1] - 0.27 * along[-1]).argmin()]
        if (middle_back := back[np.abs(along[:-1] - 0.64 * along[-1]).argmin()]) != bones["spine"]:
            bones["chest"] = middle_back

    arms = {*skeleton.lineage(limbs["leftHand"]), *skeleton.lineage(limbs["rightHand"])}
    if branches := [child for child in skeleton.children[fork] if child not in arms]:
        named = (joint for child in branches for joint in skeleton.subtree(child) if is_named(joint, "head"))
        head = next(named, None) or _head_by_shape(skeleton, max(branches, key=reach.of), reach)
        bones["head"] = head
        if neck := [joint for joint in skeleton.lineage(head)[:-1] if joint > chest]:
            bones["neck"] = neck[len(neck) // 2]
    return bones


def _head_by_shape(skeleton: Skeleton, neck: int, reach: Reach) -> int:
    """Where the neck's chain forks into a face, or else its last joint that turns a bone."""
    chain = reach.longest_chain(neck)
    turning = [joint for joint in chain if reach.beyond[joint] > 0.15 * reach.of(neck)] or chain
    return next((joint for joint in chain[1:] if len(skeleton.children[joint]) > 1), turning[-1])


def _shoulder(skeleton: Skeleton, bones: BoneMap, side: str) -> BoneMap:
    fork = skeleton.common_ancestor(bones["leftUpperArm"], bones["rightUpperArm"])
    collar = [joint for joint in skeleton.lineage(bones[side + "UpperArm"])[:-1] if joint > fork]
    return {side + "Shoulder": collar[0]} if collar else {}


def _toes(skeleton: Skeleton, bones: BoneMap, side: str, reach: Reach) -> BoneMap:
    """The joint that is nearest to where the ball of the foot should be, and is not named as its tip."""
    foot = bones[side + "Foot"]
    chain = reach.longest_chain(foot)[1:]
    shares = np.cumsum(reach.bone[chain]) / max(reach.beyond[foot], 1e-9)
    is_tip = [not _TIP_WORDS.isdisjoint(name_words(skeleton.names[joint])) for joint in chain]
    return {side + "Toes": chain[(np.abs(shares - 0.7) + is_tip).argmin()]} if chain and shares[-1] > 0.3 else {}


def _fingers(skeleton: Skeleton, bones: BoneMap, side: str, reach: Reach, pose: np.ndarray) -> BoneMap:
    """`pose` (joints, 3) is any frame, since a rest pose may not be shaped like a hand."""
    hand = bones[side + "Hand"]
    # CMU's thumb hangs from the wrist, beside the hand.
    wrist = int(skeleton.parents[hand])
    beside = [joint for joint in skeleton.children[wrist] if _finger_named(skeleton, [joint]) == "Thumb"]
    starts = [*skeleton.children[hand], *beside]
    while forked := [joint for joint in starts if len(skeleton.children[joint]) > 1]:  # a palm bone
        starts = [*(joint for joint in starts if joint != forked[0]), *skeleton.children[forked[0]]]
    chains = [reach.longest_chain(joint) for joint in starts]
    found = {name: chain for chain in chains if (name := _finger_named(skeleton, chain))}
    unnamed = [chain for chain in chains if chain not in found.values()]
    if len(unnamed) == 5:
        found = dict(zip(FINGERS, _thumb_first(pose, hand, unnamed), strict=True))
    elif len(unnamed) == 1 and found.keys() <= {"Thumb"}:
        found["Index"] = unnamed[0]
    mapped: BoneMap = {}
    for finger, chain in found.items():
        if finger != "Thumb" and len(chain) > 3 and reach.bone[chain[1]] > reach.bone[chain[0]]:
            chain = chain[1:]  # it starts inside the palm
        mapped |= dict(zip(finger_bones(side, finger), chain, strict=False))
    return mapped


def _finger_named(skeleton: Skeleton, chain: list[int]) -> str | None:
    name = skeleton.names[chain[-1]].rpartition(":")[2].lower()
    return next((finger for word, finger in _FINGER_WORDS.items() if word in name), None)


def _thumb_first(pose: np.ndarray, hand: int, chains: list[list[int]]) -> list[list[int]]:
    """Five fingers in order. The thumb is the one that stands apart."""
    points = pose[[chain[max(0, len(chain) - 3)] for chain in chains]]
    knuckles = pose[[chain[min(len(chain) - 1, max(1, len(chain) - 2))] for chain in chains]]
    thumb = quat.length(points - pose[hand]).argmin()
    return [chains[index] for index in quat.length(knuckles - knuckles[thumb]).argsort()]


def _face(skeleton: Skeleton, bones: BoneMap) -> BoneMap:
    face = {"jaw": ["jaw"]}
    face |= {f"{side}Eye": [side + "eye", side[0] + "eye", "eye" + side[0], "eye" + side] for side in SIDES}
    below = skeleton.subtree(bones["head"]) if "head" in bones else range(0)
    found: BoneMap = {}
    for joint in below:
        words = name_words(skeleton.names[joint])
        for bone, names in face.items():
            if "".join(words[-1:]) in names or "".join(words[-2:]) in names:
                found.setdefault(bone, joint)
    return found
